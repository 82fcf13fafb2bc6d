// Compare, Select, the gathers and CreateVecIndex.
#include "walk.h"

#include <cstring>

namespace tilereduce::check::detail
{
using AscendC::CMPMODE;
using AscendC::SELMODE;

namespace
{
constexpr TypeSet kHalfwordsAndWords = kFloats | kSigned | kUnsigned | set_of(TR_BFLOAT16);
constexpr TypeSupport kCompared = {kFloats | set_of(TR_INT32), kIntegers | set_of(TR_BFLOAT16)};

// On A2 and A3, Select works in the top of UB.
constexpr int64_t kSelectScratchStart = 184 * 1024;

// The 8-bit and 64-bit types have only the count form.
TypeSupport in_form(TypeSupport support, const Extent &extent)
{
    return {support.everywhere,
            extent.form == Extent::Count ? support.only_950 : support.only_950 & ~(kBytes | kLongs)};
}

template <typename Value> bool holds(CMPMODE mode, tr_dtype type, const uint8_t *left, const uint8_t *right)
{
    Value a, b;
    load(type, left, 1, &a);
    load(type, right, 1, &b);
    if constexpr (std::is_integral_v<Value>) {
        const Value flip = type == TR_UINT64 ? INT64_MIN : 0;
        a ^= flip;
        b ^= flip;
    }
    const bool by_mode[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
    return by_mode[static_cast<int>(mode)];
}

void move_element(UnifiedBuffer &ub, int64_t to, int64_t from, int64_t size)
{
    std::memmove(ub.data(to), ub.data(from), size);
    std::memmove(ub.origins(to), ub.origins(from), size);
}

bool bit_at(UnifiedBuffer &ub, int64_t address, int64_t bit)
{
    return (*ub.data(address + bit / 8) >> bit % 8 & 1) != 0;
}

// The elements that Compare covers: whole repeats in the count form, and on A2 whatever the mask is.
Extent compared_extent(Core &core, const Extent &extent, int64_t size)
{
    const int64_t lanes = kRepeat / size;
    if (extent.form != Extent::Count)
        return core.is_950() || core.mask.counter ? extent : Extent::of(lanes, extent.count);
    if (extent.count % lanes == 0 || core.is_950())
        return extent;
    core.warn("alignment",
              {"is given ", extent.count, " elements and compares only ", tr_round_down(extent.count, lanes)},
              "round the count up to 256 bytes");
    return Extent::of(tr_round_down(extent.count, lanes));
}
} // namespace

void compare(const Call &call, CMPMODE mode, const Extent &extent, const Local *dst, const Operand &src0,
             const Operand &src1, const void *scalar)
{
    Core &core = enter(call);
    UnifiedBuffer &ub = core.ub;
    const tr_dtype type = src0.tensor->type;
    core.require_type(type, in_form(kCompared, extent));
    core.require_range("CMPMODE", static_cast<int>(mode), 0, static_cast<int>(CMPMODE::NE), "pass an enumerator");
    if (type == TR_INT32 && mode != CMPMODE::EQ && !core.is_950())
        core.fault("type", {"takes int32 only with CMPMODE::EQ on A2 and A3"},
                   "Cast to float, or compare a Min with EQ");
    const int64_t size = size_of(type);
    const Walk walk(core, compared_extent(core, extent, size), size);
    if (walk.empty())
        return;
    const Stream a = walk.access(src0, "src0", Access::VectorRead);
    const Stream b = scalar ? a : walk.access(src1, "src1", Access::VectorRead);
    const int64_t bytes = tr_ceil_div(walk.span(), 8);

    // A byte has one origin for its eight bits. It counts as data if any of them is, so that padding spoils no result.
    std::vector<uint8_t> bits(bytes);
    std::vector<Origin> origins(bytes, UINT8_MAX);
    std::vector<bool> covered(bytes);
    const auto test = is_floating(type) ? holds<float> : holds<int64_t>;
    walk.for_each_element([&](int64_t repeat, int64_t lane, int64_t index) {
        const int64_t left = a.at(repeat, lane), right = b.at(repeat, lane);
        const auto *other = scalar ? static_cast<const uint8_t *>(scalar) : ub.data(right);
        bits[index / 8] |= test(mode, type, ub.data(left), other) << index % 8;
        const Origin origin =
            std::max(greatest_origin(ub.origins(left), size), greatest_origin(ub.origins(right), size));
        origins[index / 8] = std::min(origins[index / 8], origin);
        covered[index / 8] = true;
    });
    if (!dst) {
        core.compare_register = bits;
        return;
    }
    const int64_t to = ub.locate(*dst, "dst", bytes);
    ub.touch(Access::VectorWrite, to, bytes);
    for (int64_t i = 0; i < bytes; i++) {
        *ub.data(to + i) = bits[i];
        *ub.origins(to + i) = covered[i] ? origins[i] : 0;
    }
}

void read_compare_register(const Call &call, const Local &dst)
{
    constexpr int64_t kBytesOfRegister = 16;
    Core &core = enter(call);
    if (core.compare_register.empty())
        core.error("mode", {"reads a register that nothing has set"}, "call the Compare that has no dst first");
    core.start_vector_call(1);
    const int64_t to = core.ub.locate(dst, "dst", kBytesOfRegister, kBytesOfRegister);
    core.ub.touch(Access::VectorWrite, to, kBytesOfRegister);
    core.compare_register.resize(kBytesOfRegister);
    std::memcpy(core.ub.data(to), core.compare_register.data(), kBytesOfRegister);
    std::memset(core.ub.origins(to), 0, kBytesOfRegister);
}

void select(const Call &call, SELMODE mode, const Extent &extent, const Operand &dst, const Local &bits,
            const Operand &src0, const Operand &src1, const void *scalar)
{
    Core &core = enter(call);
    UnifiedBuffer &ub = core.ub;
    const int64_t size = size_of(dst.tensor->type);
    core.require_type(dst.tensor->type, in_form({kFloats, kIntegers | set_of(TR_BFLOAT16)}, extent));
    if (!scalar && mode == SELMODE::VSEL_TENSOR_SCALAR_MODE)
        core.fault("range", {"has VSEL_TENSOR_SCALAR_MODE with two tensors"}, "use VSEL_TENSOR_TENSOR_MODE");
    const bool same_bits = mode == SELMODE::VSEL_CMPMASK_SPR;
    if (!same_bits && !core.is_950() && ub.used_bytes() > kSelectScratchStart)
        core.warn("ub-budget",
                  {"in this mode works in the top 8 KiB of UB, and the buffers reach byte ", ub.used_bytes()},
                  "keep the buffers within 184 KiB");
    const Walk walk(core, extent, size);
    if (walk.empty())
        return;
    const Stream a = walk.access(src0, "src0", Access::VectorRead);
    const Stream b = scalar ? a : walk.access(src1, "src1", Access::VectorRead);
    const int64_t lanes = kRepeat / size, bytes = tr_ceil_div(same_bits ? tr_min(lanes, walk.span()) : walk.span(), 8);
    const int64_t choices = ub.locate(bits, "selMask", bytes);
    ub.touch(Access::VectorRead, choices, bytes);
    const Stream to = walk.access(dst, "dst", Access::VectorWrite);
    walk.check_overlap("src0", to, a, false);
    walk.check_overlap("src1", to, b, false);
    walk.for_each_element([&](int64_t repeat, int64_t lane, int64_t index) {
        const int64_t bit = same_bits ? index % lanes : index, at = to.at(repeat, lane);
        const Origin doubt = *ub.origins(choices + bit / 8);
        const bool first = bit_at(ub, choices, bit);
        if (first || !scalar) {
            move_element(ub, at, (first ? a : b).at(repeat, lane), size);
        } else {
            std::memcpy(ub.data(at), scalar, size);
            std::memset(ub.origins(at), 0, size);
        }
        if (doubt != 0)
            std::memset(ub.origins(at), doubt, size);
    });
}

void gather(const Call &call, const Extent &extent, const Operand &dst, const Local &src, const Local &offsets,
            int64_t base)
{
    Core &core = enter(call);
    UnifiedBuffer &ub = core.ub;
    const int64_t size = size_of(src.type);
    core.require_type(src.type, in_form({kHalfwordsAndWords, kBytes | kLongs}, extent));
    const Walk walk(core, extent, size);
    if (walk.empty())
        return;
    const int64_t table = ub.locate(offsets, "srcOffset", walk.span() * 4), start = ub.locate(src, "src", 0);
    ub.touch(Access::VectorRead, table, walk.span() * 4);
    const Stream to = walk.access(dst, "dst", Access::VectorWrite);
    if (to.address == start)
        core.fault("overlap", {"has dst and src at one address"}, "gather into another tensor");
    walk.for_each_element([&](int64_t repeat, int64_t lane, int64_t index) {
        const int64_t at = to.at(repeat, lane);
        if (const Origin doubt = greatest_origin(ub.origins(table + 4 * index), 4)) {
            std::memset(ub.origins(at), doubt, size);
            return;
        }
        uint32_t offset = 0;
        std::memcpy(&offset, ub.data(table + 4 * index), sizeof offset);
        Local element = src;
        element.offset += base + offset;
        const int64_t from = ub.locate(element, "an element of src", size, size);
        ub.touch(Access::VectorRead, from, size);
        move_element(ub, at, from, size);
    });
}

void gather_blocks(const Call &call, int repeats, const Operand &dst, const Local &src, const Local &offsets)
{
    Core &core = enter(call);
    UnifiedBuffer &ub = core.ub;
    core.require_type(src.type, {kHalfwordsAndWords, kBytes | kLongs});
    core.start_vector_call(repeats);
    const int64_t per_repeat = kRepeat / kBlock, blocks = repeats * per_repeat;
    const int64_t table = ub.locate(offsets, "offset", 4 * blocks);
    ub.touch(Access::VectorRead, table, 4 * blocks);
    core.check_scalar(ub.origins(table), 4 * blocks);
    for (int64_t i = 0; i < blocks; i++) {
        uint32_t offset = 0;
        std::memcpy(&offset, ub.data(table + 4 * i), sizeof offset);
        Local source = src, destination = *dst.tensor;
        source.offset += offset;
        destination.offset +=
            (i / per_repeat * dst.repeat_stride + i % per_repeat * tr_max(dst.block_stride, 1)) * kBlock;
        const int64_t from = ub.locate(source, "a block of src", kBlock), to = ub.locate(destination, "dst", kBlock);
        ub.touch(Access::VectorRead, from, kBlock);
        ub.touch(Access::VectorWrite, to, kBlock);
        move_element(ub, to, from, kBlock);
    }
}

uint64_t gather_mask(const Call &call, const Local &dst, const Local &src, const Local *pattern, int built_in,
                     bool counted, int64_t count, const AscendC::GatherMaskParams &params)
{
    // Which of every eight elements each fixed pattern keeps, from 1.
    static constexpr uint8_t kBuiltIn[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};
    Core &core = enter(call);
    UnifiedBuffer &ub = core.ub;
    core.require_type(src.type, {kHalfwordsAndWords, kBytes});
    if (!pattern)
        core.require_range("src1Pattern", built_in, 1, 7, "pass a tensor for any other pattern");
    const int64_t size = size_of(src.type), repeats = params.repeatTimes, lanes = counted ? count : kRepeat / size;
    core.require_range("mask", lanes, 1, core.machine.platform.ub_bytes,
                       "with reduceMode, it counts a repeat's elements");
    core.start_vector_call(repeats * tr_ceil_div(lanes * size, kRepeat));
    if (repeats == 0)
        return 0;
    Stream from{0, size, params.src0BlockStride, params.src0RepeatStride, 0};
    from.address = ub.locate(src, "src0", from.at(repeats - 1, lanes - 1) + size);
    const int64_t pitch = params.src1RepeatStride * kBlock,
                  pattern_bytes = (repeats - 1) * pitch + tr_ceil_div(lanes, 8);
    const int64_t choices = pattern ? ub.locate(*pattern, "src1Pattern", pattern_bytes) : 0;
    ub.touch(Access::VectorRead, choices, pattern ? pattern_bytes : 0);

    std::vector<int64_t> kept;
    for (int64_t repeat = 0; repeat < repeats; repeat++) {
        for (int64_t lane = 0; lane < lanes; lane++) {
            if (lane * size % kBlock == 0)
                ub.touch(Access::VectorRead, from.at(repeat, lane), size);
            if (pattern ? bit_at(ub, choices + repeat * pitch, lane) : kBuiltIn[built_in] >> lane % 8 & 1)
                kept.push_back(from.at(repeat, lane));
        }
    }
    const auto bytes = static_cast<int64_t>(kept.size()) * size;
    int64_t to = ub.locate(dst, "dst", bytes);
    ub.touch(Access::VectorWrite, to, bytes);
    for (const int64_t element : kept) {
        move_element(ub, to, element, size);
        to += size;
    }
    return kept.size();
}

void create_index(const Call &call, const Extent &extent, const Operand &dst, const void *first)
{
    Core &core = enter(call);
    const tr_dtype type = dst.tensor->type;
    core.require_type(type, in_form({kFloats | kSigned, set_of(TR_INT8, TR_INT64)}, extent));
    const int64_t size = size_of(type);
    const Walk walk(core, extent, size);
    if (walk.empty())
        return;
    const Stream to = walk.access(dst, "dst", Access::VectorWrite);
    walk.for_each_element([&](int64_t repeat, int64_t lane, int64_t index) {
        uint8_t *element = core.ub.data(to.at(repeat, lane));
        convert(TR_INT64, reinterpret_cast<const uint8_t *>(&index), 1, AscendC::RoundMode::CAST_RINT, type, element);
        combine(Op::Add, type, element, static_cast<const uint8_t *>(first), 1);
        std::memset(core.ub.origins(to.at(repeat, lane)), 0, size);
    });
}
} // namespace tilereduce::check::detail
