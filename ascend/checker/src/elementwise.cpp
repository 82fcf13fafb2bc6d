// Element-wise calls: the types that each chip takes, the rules of overlap, and the passing on of origins.
#include "walk.h"

#include <cstring>
#include <utility>

namespace tilereduce::check::detail
{
using AscendC::RoundMode;

namespace
{
constexpr int64_t kBatch = 1024;
constexpr TypeSet kBFloat16 = set_of(TR_BFLOAT16);

TypeSupport types_of(Op op, bool with_scalar)
{
    const TypeSet unsigned_too = with_scalar ? 0 : kUnsigned;
    switch (op) {
    case Op::Duplicate:
        return {kFloats | kBFloat16 | kSigned | kUnsigned, set_of(TR_BOOL) | kBytes | kLongs};
    case Op::Add:
    case Op::Sub:
    case Op::Max:
    case Op::Min:
        return {kFloats | kSigned, kBFloat16 | kBytes | kLongs | unsigned_too};
    case Op::Mul:
        return {kFloats | kSigned, kBFloat16 | kLongs | unsigned_too};
    case Op::Div:
        return {kFloats, kSigned | kUnsigned | kLongs};
    case Op::Abs:
        return {kFloats, kSigned | set_of(TR_INT8, TR_INT64)};
    case Op::Relu:
        return {kFloats | set_of(TR_INT32), set_of(TR_INT64)};
    case Op::Copy:
        return {kFloats | kBFloat16 | kSigned | kUnsigned, 0};
    case Op::AddRelu:
    case Op::SubRelu:
        return {kFloats | set_of(TR_INT16), 0};
    case Op::And:
    case Op::Or:
    case Op::Not:
        return {set_of(TR_INT16, TR_UINT16), kIntegers};
    case Op::ShiftLeft:
    case Op::ShiftRight:
        return {kSigned | kUnsigned, kIntegers};
    case Op::Reciprocal:
        return {kFloats, kLongs};
    default:
        return {kFloats, 0};
    }
}

// Sets of RoundMode.
constexpr int kNone = 1 << static_cast<int>(RoundMode::CAST_NONE);
constexpr int kOdd = 1 << static_cast<int>(RoundMode::CAST_ODD);
constexpr int kRounding = kOdd - 1 - kNone;

struct Conversion {
    tr_dtype from;
    TypeSupport to;
    int modes;
};

constexpr Conversion kConversions[] = {
    {TR_INT8, {set_of(TR_FLOAT16), kSigned}, kNone},
    {TR_UINT8, {set_of(TR_FLOAT16), kUnsigned}, kNone},
    {TR_INT16, {set_of(TR_FLOAT16), 0}, kRounding | kNone},
    {TR_INT16, {set_of(TR_FLOAT32), set_of(TR_UINT8, TR_INT32, TR_UINT32)}, kNone},
    {TR_UINT16, {0, set_of(TR_UINT8, TR_UINT32)}, kNone},
    {TR_INT32, {set_of(TR_INT16, TR_INT64), set_of(TR_UINT8, TR_UINT16)}, kNone},
    {TR_INT32, {set_of(TR_FLOAT16, TR_FLOAT32), 0}, kRounding | kNone},
    {TR_UINT32, {0, set_of(TR_UINT8, TR_INT16, TR_UINT16)}, kNone},
    {TR_INT64, {set_of(TR_INT32), 0}, kNone},
    {TR_INT64, {set_of(TR_FLOAT32), 0}, kRounding},
    {TR_FLOAT16, {kBytes, 0}, kRounding | kNone},
    {TR_FLOAT16, {kSigned, kBFloat16}, kRounding},
    {TR_FLOAT16, {set_of(TR_FLOAT32), 0}, kNone},
    {TR_BFLOAT16, {set_of(TR_INT32), set_of(TR_FLOAT16)}, kRounding},
    {TR_BFLOAT16, {set_of(TR_FLOAT32), 0}, kNone},
    {TR_FLOAT32, {set_of(TR_FLOAT16), 0}, kRounding | kNone | kOdd},
    {TR_FLOAT32, {kSigned | set_of(TR_INT64, TR_BFLOAT16, TR_FLOAT32), 0}, kRounding},
};

void require_conversion(Core &core, tr_dtype from, tr_dtype to, RoundMode mode)
{
    static constexpr const char *kModeNames[] = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                                 "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"};
    core.require_range("RoundMode", static_cast<int>(mode), 0, static_cast<int>(RoundMode::CAST_ODD), "");
    for (const Conversion &known : kConversions) {
        if (known.from != from || !((known.to.everywhere | (core.is_950() ? known.to.only_950 : 0)) & set_of(to)))
            continue;
        if (known.modes >> static_cast<int>(mode) & 1)
            return;
        return core.fault(
            "type",
            {"from ", tr_dtype_name(from), " to ", tr_dtype_name(to), " has no ", kModeNames[static_cast<int>(mode)]},
            from == to             ? "between floats, Cast rounds to whole numbers; to copy, use DataCopy or Muls by 1"
            : known.modes == kNone ? "use CAST_NONE"
                                   : "use CAST_RINT");
    }
    core.stop("type",
              {"has no conversion from ", tr_dtype_name(from), " to ", tr_dtype_name(to), " that the checker knows on ",
               tr_ascend_chip_name(core.machine.platform.chip)},
              "go through another type: half joins the 8-bit types to float, and float joins the rest");
}

// Calls `compute(to, from, count)` with the addresses of each batch of elements, and keeps the shadows.
template <typename Compute>
void for_each_batch(Core &core, const Walk &walk, const Stream &dst, const Stream *sources, int source_count,
                    Compute compute)
{
    UnifiedBuffer &ub = core.ub;
    Origin origins[kBatch];
    for (int64_t repeat = 0; repeat < walk.repeats(); repeat++) {
        for (const Run &run : walk.runs(repeat)) {
            for (int64_t first = run.first; first < run.first + run.count; first += kBatch) {
                const int64_t count = std::min(kBatch, run.first + run.count - first);
                int64_t from[3] = {};
                const uint8_t *operands[3] = {};
                bool clean = true;
                for (int i = 0; i < source_count; i++) {
                    from[i] = sources[i].at(repeat, first);
                    operands[i] = ub.data(from[i]);
                    ub.touch(Access::VectorRead, from[i], count * sources[i].size);
                    if (all_data(ub.origins(from[i]), count * sources[i].size))
                        continue;
                    if (std::exchange(clean, false))
                        std::memset(origins, 0, count);
                    gather_origins(ub.origins(from[i]), sources[i].size, count, origins);
                }
                const int64_t to = dst.at(repeat, first);
                ub.touch(Access::VectorWrite, to, count * dst.size);
                compute(ub.data(to), operands, count);
                if (clean)
                    std::memset(ub.origins(to), 0, count * dst.size);
                else
                    spread_origins(origins, dst.size, count, ub.origins(to));
            }
        }
    }
}

template <typename Value>
void compute_all(Core &core, const Walk &walk, Op op, tr_dtype type, const Stream &dst, const Stream *sources,
                 int source_count, const void *scalar)
{
    Value a[kBatch], b[kBatch];
    if (scalar) {
        load(type, static_cast<const uint8_t *>(scalar), 1, b);
        std::fill_n(b, std::min(kBatch, walk.counted() ? walk.span() : kBlock), b[0]);
    }
    for_each_batch(core, walk, dst, sources, source_count, [&](uint8_t *to, const uint8_t *const *from, int64_t count) {
        if (op == Op::Duplicate)
            return store(type, b, count, to);
        if (op == Op::Copy)
            return void(std::memmove(to, from[0], count * dst.size));
        load(type, from[0], count, a);
        if (source_count == 2)
            load(type, from[1], count, b);
        apply(op, type, a, b, count);
        store(type, a, count, to);
    });
}
} // namespace

void elementwise(const Call &call, Op op, const Extent &extent, const Operand &dst, const Operand &src0,
                 const Operand &src1, const void *scalar)
{
    Core &core = enter(call);
    const tr_dtype type = dst.tensor->type;
    TypeSupport support = types_of(op, scalar != nullptr);
    if (extent.form != Extent::Count && extent.form != Extent::CountRegister)
        support.only_950 &= ~(set_of(TR_BOOL) | kBytes | kLongs);
    if ((op == Op::And || op == Op::Or) && size_of(type) == 4 && extent.form == Extent::Count && !core.is_950()) {
        core.warn("type", {"counts 16-bit halves of ", tr_dtype_name(type), " on A2 and A3, and whole elements on 950"},
                  "ReinterpretCast the tensors to uint16_t, and count those");
        Local halves[] = {*dst.tensor, *src0.tensor, *src1.tensor};
        for (Local &tensor : halves)
            tensor.type = TR_UINT16;
        return elementwise(call, op, extent, {&halves[0]}, {&halves[1]}, {&halves[2]}, nullptr);
    }
    core.require_type(type, support);
    const Walk walk(core, extent, size_of(type));
    if (walk.empty())
        return;

    const Stream to = walk.locate(dst, "dst");
    Stream sources[2] = {};
    const int source_count = (src0.tensor != nullptr) + (src1.tensor != nullptr);
    for (int i = 0; i < source_count; i++) {
        const char *role = source_count == 1 ? "src" : i == 0 ? "src0" : "src1";
        sources[i] = walk.locate(i == 0 ? src0 : src1, role);
        const bool accumulates = i == 1 && op != Op::Div && (set_of(type) & (kFloats | set_of(TR_INT32))) &&
                                 (to.repeat_stride == 0 || sources[i].repeat_stride == 0);
        walk.check_overlap(role, to, sources[i], accumulates);
    }
    if (is_floating(type))
        compute_all<float>(core, walk, op, type, to, sources, source_count, scalar);
    else
        compute_all<int64_t>(core, walk, op, type, to, sources, source_count, scalar);
}

void cast(const Call &call, RoundMode mode, const Extent &extent, const Operand &dst, const Operand &src)
{
    Core &core = enter(call);
    const tr_dtype from_type = src.tensor->type, to_type = dst.tensor->type;
    require_conversion(core, from_type, to_type, mode);
    const Walk walk(core, extent, std::max(size_of(from_type), size_of(to_type)));
    if (walk.empty())
        return;
    const Stream to = walk.locate(dst, "dst"), from = walk.locate(src, "src");
    walk.check_overlap("src", to, from, false);
    const bool scaled = from_type == TR_INT32 && to_type == TR_FLOAT16;
    if (scaled && !core.dequantize_scale)
        core.error("mode", {"from int32 to half multiplies by a register that nothing has set"},
                   "call SetDeqScale first");
    for_each_batch(core, walk, to, &from, 1, [&](uint8_t *result, const uint8_t *const *source, int64_t count) {
        if (!scaled)
            return convert(from_type, source[0], count, mode, to_type, result);
        int64_t integers[kBatch];
        load(from_type, source[0], count, integers);
        for (int64_t i = 0; i < count; i++) {
            const float value = static_cast<float>(integers[i]) * core.dequantize_scale.value_or(1);
            store(to_type, &value, 1, result + i * to.size);
        }
    });
}

void set_dequantize_scale(const Call &call, float scale)
{
    enter(call).dequantize_scale = scale;
}

void multiply_add(const Call &call, bool scales_dst, const Extent &extent, const Operand &dst, const Operand &src0,
                  const Operand &src1, const void *scalar)
{
    Core &core = enter(call);
    const tr_dtype type = dst.tensor->type, source_type = src0.tensor->type;
    if (!is_floating(type) || !is_floating(source_type) || size_of(source_type) > size_of(type))
        core.stop("type", {"does not take ", tr_dtype_name(source_type), " into ", tr_dtype_name(type)},
                  "use half or float throughout, or half sources with a float dst");
    core.require_type(type, {kFloats, kBFloat16});
    const Walk walk(core, extent, size_of(type));
    if (walk.empty())
        return;
    const Stream to = walk.locate(dst, "dst"), first = walk.locate(src0, "src0");
    const Stream sources[] = {to, first, scalar ? first : walk.locate(src1, "src1")};
    walk.check_overlap("src0", to, sources[1], false);
    walk.check_overlap("src1", to, sources[2], false);
    for_each_batch(core, walk, to, sources, 3, [&](uint8_t *result, const uint8_t *const *from, int64_t count) {
        float old[kBatch], a[kBatch], b[kBatch];
        load(type, from[0], count, old);
        load(source_type, from[1], count, a);
        load(source_type, scalar ? static_cast<const uint8_t *>(scalar) : from[2], scalar ? 1 : count, b);
        for (int64_t i = 0; i < count; i++)
            old[i] = scales_dst ? a[i] * old[i] + b[i] : a[i] * b[scalar ? 0 : i] + old[i];
        store(type, old, count, result);
    });
}

void broadcast_blocks(const Call &call, int repeats, const Operand &dst, const Local &src)
{
    Core &core = enter(call);
    core.require_type(src.type, {kFloats | kBFloat16 | kSigned | kUnsigned, kBytes | kLongs});
    core.require_range("dstBlkStride", dst.block_stride, 1, UINT16_MAX, "use 1 for blocks without gaps");
    const int64_t size = size_of(src.type), blocks = kRepeat / kBlock;
    // Brcb has no mask. It writes whole blocks, so any element size describes them.
    const MaskRegister mask = std::exchange(core.mask, {});
    const Walk walk(core, Extent::of(kRepeat / 2, repeats), 2);
    core.mask.counter = mask.counter;
    if (walk.empty())
        return;
    Local halfwords = *dst.tensor;
    halfwords.type = TR_UINT16;
    const Stream to = walk.locate({&halfwords, dst.block_stride, dst.repeat_stride}, "dst");
    const int64_t bytes = repeats * blocks * size;
    const int64_t from = core.ub.locate(src, "src", bytes);
    if (to.address < from + bytes && from < to.end)
        report_overlap(core, "src", to, {from, size, 1, 1, from + bytes});
    core.ub.touch(Access::VectorRead, from, bytes);
    for (int64_t i = 0; i < repeats * blocks; i++) {
        const int64_t block = to.at(i / blocks, i % blocks * kBlock / 2);
        core.ub.touch(Access::VectorWrite, block, kBlock);
        for (int64_t byte = 0; byte < kBlock; byte += size) {
            std::memcpy(core.ub.data(block + byte), core.ub.data(from + i * size), size);
            std::memcpy(core.ub.origins(block + byte), core.ub.origins(from + i * size), size);
        }
    }
}
} // namespace tilereduce::check::detail
