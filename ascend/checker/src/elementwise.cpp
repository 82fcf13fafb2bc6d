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
    {TR_INT32, {set_of(TR_FLOAT32), 0}, kRounding | kNone},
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
        core.stop(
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

[[noreturn]] void report_overlap(Core &core, const char *role, const Stream &dst, const Stream &src)
{
    core.stop("overlap",
              {"has dst (UB bytes ", dst.address, " to ", dst.end, ") overwrite part of ", role, " (", src.address,
               " to ", src.end, ") before it is read"},
              "dst and a source must coincide exactly or not overlap; a widening Cast needs a buffer of its own");
}

// Within a repeat, a block of both operands must be the same block of each. No repeat may read what an earlier one
// wrote, unless the call `accumulates`.
void check_overlap(Core &core, const Walk &walk, const char *role, const Stream &dst, const Stream &src,
                   bool accumulates)
{
    if (dst.address >= src.end || src.address >= dst.end)
        return;
    const bool in_place = dst.address == src.address && dst.size <= src.size;
    if (walk.counted()) {
        if (!in_place)
            report_overlap(core, role, dst, src);
        return;
    }
    std::vector<bool> written(tr_ceil_div(dst.end - dst.address, kBlock));
    for (int64_t repeat = 0; repeat < walk.repeats(); repeat++) {
        for (const Run &run : walk) {
            const int64_t from = src.at(repeat, run.first);
            if (from < dst.address || from >= dst.end)
                continue;
            if (written[(from - dst.address) / kBlock] && !accumulates)
                report_overlap(core, role, dst, src);
            for (const Run &other : walk)
                if (dst.at(repeat, other.first) / kBlock == from / kBlock && dst.at(repeat, run.first) != from &&
                    !(in_place && dst.size < src.size))
                    report_overlap(core, role, dst, src);
        }
        for (const Run &run : walk)
            written[(dst.at(repeat, run.first) - dst.address) / kBlock] = true;
    }
}

// Calls `compute(to, from0, from1, count)` with the addresses of each batch of elements, and keeps the shadows.
template <typename Compute>
void for_each_batch(Core &core, const Walk &walk, const Stream &dst, const Stream *sources, int source_count,
                    Compute compute)
{
    UnifiedBuffer &ub = core.ub;
    Origin origins[kBatch];
    for (int64_t repeat = 0; repeat < walk.repeats(); repeat++) {
        for (const Run &run : walk) {
            for (int64_t first = run.first; first < run.first + run.count; first += kBatch) {
                const int64_t count = std::min(kBatch, run.first + run.count - first);
                int64_t from[2] = {};
                bool clean = true;
                for (int i = 0; i < source_count; i++) {
                    from[i] = sources[i].at(repeat, first);
                    ub.touch(Access::VectorRead, from[i], count * sources[i].size);
                    if (all_data(ub.origins(from[i]), count * sources[i].size))
                        continue;
                    if (std::exchange(clean, false))
                        std::memset(origins, 0, count);
                    gather_origins(ub.origins(from[i]), sources[i].size, count, origins);
                }
                const int64_t to = dst.at(repeat, first);
                ub.touch(Access::VectorWrite, to, count * dst.size);
                compute(ub.data(to), ub.data(from[0]), ub.data(from[1]), count);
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
        std::fill_n(b, std::min(kBatch, walk.counted() ? walk.begin()->count : kBlock), b[0]);
    }
    for_each_batch(core, walk, dst, sources, source_count,
                   [&](uint8_t *to, const uint8_t *from0, const uint8_t *from1, int64_t count) {
                       if (op == Op::Duplicate)
                           return store(type, b, count, to);
                       load(type, from0, count, a);
                       if (source_count == 2)
                           load(type, from1, count, b);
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
    if (extent.form != Extent::Count)
        support.only_950 &= ~(set_of(TR_BOOL) | kBytes | kLongs);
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
        check_overlap(core, walk, role, to, sources[i], accumulates);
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
    check_overlap(core, walk, "src", to, from, false);
    for_each_batch(core, walk, to, &from, 1,
                   [&](uint8_t *result, const uint8_t *source, const uint8_t *, int64_t count) {
                       convert(from_type, source, count, mode, to_type, result);
                   });
}

void broadcast_blocks(const Call &call, int repeats, const Operand &dst, const Local &src)
{
    Core &core = enter(call);
    core.require_type(src.type, {kFloats | kBFloat16 | kSigned | kUnsigned, kBytes | kLongs});
    core.require_range("dstBlkStride", dst.block_stride, 1, UINT16_MAX, "use 1 for blocks without gaps");
    const int64_t size = size_of(src.type), blocks = kRepeat / kBlock;
    const Walk walk(core, Extent::of(kRepeat / size, repeats), size);
    if (walk.empty())
        return;
    const Stream to = walk.locate(dst, "dst");
    const int64_t bytes = repeats * blocks * size;
    const int64_t from = core.ub.locate(src, "src", bytes);
    if (to.address < from + bytes && from < to.end)
        report_overlap(core, "src", to, {from, size, 1, 1, from + bytes});
    core.ub.touch(Access::VectorRead, from, bytes);
    for (int64_t i = 0; i < repeats * blocks; i++) {
        const int64_t block = to.at(i / blocks, i % blocks * kBlock / size);
        core.ub.touch(Access::VectorWrite, block, kBlock);
        for (int64_t byte = 0; byte < kBlock; byte += size) {
            std::memcpy(core.ub.data(block + byte), core.ub.data(from + i * size), size);
            std::memcpy(core.ub.origins(block + byte), core.ub.origins(from + i * size), size);
        }
    }
}
} // namespace tilereduce::check::detail
