// Copies between global memory and UB, and within UB.
#include "core.h"

#include <cstring>

namespace tilereduce::check::detail
{
using AscendC::PaddingMode;

namespace
{
constexpr int64_t kMaxBursts = 4095;
constexpr int64_t kMaxBurstBytes = (1 << 21) - 1;
constexpr TypeSupport kCopyTypes = {kIntegers | kFloats | set_of(TR_BFLOAT16, TR_FLOAT64), set_of(TR_BOOL)};

// A copy once its fields are checked, all in bytes. A row in UB is `left` + `length` + `right`.
struct Rows {
    int64_t count, length, global_pitch, local_pitch;
    int64_t left = 0, right = 0;

    int64_t global_extent() const { return (count - 1) * global_pitch + length; }
    int64_t local_extent() const { return (count - 1) * local_pitch + left + length + right; }
};

struct Fill {
    const uint8_t *value; // one element; null for the row's first element or for nothing in particular
    Origin origin;
};

void add_traffic(Traffic &traffic, const Rows &rows)
{
    traffic.shortest_burst = traffic.copies == 0 ? rows.length : std::min(traffic.shortest_burst, rows.length);
    traffic.longest_burst = std::max(traffic.longest_burst, rows.length);
    traffic.copies++;
    traffic.bursts += rows.count;
    traffic.bytes += rows.count * rows.length;
}

void touch_rows(Core &core, Access access, int64_t address, const Rows &rows)
{
    const int64_t width = rows.left + rows.length + rows.right;
    if (rows.local_pitch <= tr_round_up(width, kBlock))
        return core.ub.touch(access, address, rows.local_extent());
    for (int64_t row = 0; row < rows.count; row++)
        core.ub.touch(access, address + row * rows.local_pitch, width);
}

// Fills up to two blocks with copies of one element.
void pad(Core &core, int64_t address, int64_t bytes, const uint8_t *element, int64_t size, Origin origin)
{
    if (bytes == 0)
        return;
    uint64_t word = ~uint64_t{0};
    if (element) {
        std::memcpy(&word, element, size);
        for (int64_t filled = size; filled < 8; filled *= 2)
            word = (word & ((uint64_t{1} << 8 * filled) - 1)) | word << 8 * filled;
    }
    const uint64_t words[8] = {word, word, word, word, word, word, word, word};
    std::memcpy(core.ub.data(address), words, bytes);
    std::memset(core.ub.origins(address), origin, bytes);
}

// `last_right` is the padding after the last row, which alone has any in a compact copy.
void copy_in(Core &core, const Local &dst, const Global &src, const Rows &rows, const Fill &fill, int64_t last_right)
{
    core.pipes.issue(PIPE_MTE2);
    const int64_t size = size_of(dst.type);
    const int64_t address = core.ub.locate(dst, "dst", rows.local_extent() - rows.right + last_right);
    const Place place = core.machine.memory.visit(core, PIPE_MTE2, src, rows.global_extent(), false);
    touch_rows(core, Access::CopyIn, address, rows);
    const bool repeats_first = fill.origin != 0 && fill.origin <= kLastFirstElement;
    for (int64_t row = 0; row < rows.count; row++) {
        const int64_t start = address + row * rows.local_pitch + rows.left;
        core.machine.caches.bypass(core, place + row * rows.global_pitch, rows.length, false);
        core.machine.memory.read(core, place + row * rows.global_pitch, rows.length, core.ub.data(start),
                                 core.ub.origins(start));
        const uint8_t *element = repeats_first ? core.ub.data(start) : fill.value;
        pad(core, start - rows.left, rows.left, element, size, fill.origin);
        pad(core, start + rows.length, row + 1 == rows.count ? last_right : rows.right, element, size, fill.origin);
    }
    add_traffic(core.summary.in, rows);
}

void copy_out(Core &core, const Global &dst, const Local &src, const Rows &rows)
{
    core.pipes.issue(PIPE_MTE3);
    const int64_t address = core.ub.locate(src, "src", rows.local_extent());
    const Place place = core.machine.memory.visit(core, PIPE_MTE3, dst, rows.global_extent(), true);
    touch_rows(core, Access::CopyOut, address, rows);
    const bool atomic = core.atomic.set_by != kNoCall;
    if (atomic && core.atomic.type != dst.type)
        core.error("mode",
                   {"of ", tr_dtype_name(dst.type), " is combined as ", tr_dtype_name(core.atomic.type),
                    ", because of ", core.log.describe(core.atomic.set_by)},
                   "give that call the tensor's type, or call SetAtomicNone before this copy");
    for (int64_t row = 0; row < rows.count; row++) {
        const int64_t start = address + row * rows.local_pitch;
        const Place to = place + row * rows.global_pitch;
        core.machine.caches.bypass(core, to, rows.length, true);
        if (atomic)
            core.machine.memory.update(core, to, rows.length, core.atomic, core.ub.data(start), core.ub.origins(start));
        else
            core.machine.memory.write(core, to, rows.length, core.ub.data(start), core.ub.origins(start));
    }
    add_traffic(core.summary.out, rows);
}

void check_bursts(Core &core, const Local &local, const Bursts &bursts, bool inbound)
{
    core.require_type(local.type, kCopyTypes);
    core.require_range("blockCount", bursts.count, 0, kMaxBursts, "split it into several copies");
    core.require_range("blockLen", bursts.bytes, 0, kMaxBurstBytes, "blockLen is in bytes; split a longer row");
    if (bursts.bytes % size_of(local.type) != 0)
        core.stop("range",
                  {"has blockLen ", bursts.bytes, ", which is not a whole number of ", tr_dtype_name(local.type),
                   " elements"},
                  "blockLen is in bytes: multiply the element count by sizeof(T)");
    if (bursts.mode == PaddingMode::Compact && !core.is_950())
        core.fault("range", {"uses PaddingMode::Compact, which only the 950 has"}, "pad each row to 32 bytes");

    const int64_t most_32_bits = (int64_t{1} << 32) - 1;
    core.require_range(inbound ? "srcStride" : "dstStride", inbound ? bursts.source_gap : bursts.destination_gap,
                       core.is_950() && inbound ? -bursts.bytes : 0,
                       core.is_950() ? (int64_t{1} << 40) - 1 : most_32_bits,
                       "in global memory a stride is the gap after a row, in bytes; for a longer one, copy row by row");
    core.require_range(inbound ? "dstStride" : "srcStride", inbound ? bursts.destination_gap : bursts.source_gap, 0,
                       core.is_950() ? 65535 : most_32_bits,
                       "in UB a stride is the gap after a row, in 32-byte blocks");

    if (core.ub.buffer(local.buffer).position == AscendC::TPosition::VECCALC && !(inbound && core.is_950()))
        core.warn("position",
                  {inbound ? "into" : "out of", " a VECCALC buffer is not among the paths that the manual lists for ",
                   tr_ascend_chip_name(core.machine.platform.chip)},
                  "use a buffer at VECIN or VECOUT");
}

Fill choose_fill(Core &core, const Padding &padding, bool explicit_width, int64_t size)
{
    if (explicit_width && padding.given) {
        uint64_t bits = 0;
        std::memcpy(&bits, padding.value, size);
        if (size == 8 && bits != 0)
            core.fault("range", {"has a paddingValue other than 0 for an 8-byte type"},
                       "fill the padding with Duplicate");
        return {static_cast<const uint8_t *>(padding.value), 0};
    }
    if (explicit_width && core.pad_value_bytes == size)
        return {core.pad_value, 0};
    // With isPad and no widths, the manual gives the first element too. An account from a 950 disagrees, so there
    // neither is relied on.
    const bool first_element = !explicit_width && !(padding.given && core.is_950());
    return {nullptr, core.log.origin(first_element ? Cause::FirstElement : Cause::ArbitraryPadding, core.call)};
}

// Checks DataCopy's fields. False if it moves nothing.
bool check_blocks(Core &core, tr_dtype type, const BlockBursts &bursts)
{
    core.require_type(type, {kCopyTypes.everywhere | kCopyTypes.only_950, 0});
    core.require_range("blockCount", bursts.count, 0, kMaxBursts, "split it into several copies");
    return bursts.count > 0 && bursts.blocks > 0;
}

bool check_global_blocks(Core &core, const Global &tensor, const BlockBursts &bursts)
{
    core.warn("banned", {"moves only whole 32-byte blocks, so an unaligned length loses or overruns data"},
              "use DataCopyPad for all global traffic");
    if ((reinterpret_cast<uintptr_t>(tensor.base) + tensor.offset) % size_of(tensor.type) != 0)
        core.fault("alignment", {"needs a global address that is a multiple of ", size_of(tensor.type)},
                   "use DataCopyPad");
    return check_blocks(core, tensor.type, bursts);
}

// The byte at which each burst of a sliced copy starts.
std::vector<int64_t> burst_offsets(Core &core, const AscendC::SliceInfo *slices, int64_t rank, int64_t size)
{
    std::vector<int64_t> offsets{0};
    int64_t pitch = size;
    for (int64_t axis = 0; axis < rank; axis++) {
        const AscendC::SliceInfo &slice = slices[axis];
        core.require_range("burstLen", slice.burstLen, 1, axis == 0 ? UINT16_MAX : 1, "only the first axis has bursts");
        if (axis + 1 < rank)
            core.require_range("shapeValue", slice.shapeValue, 1, (int64_t{1} << 40) / pitch,
                               "give each axis its size");
        const int64_t length = axis == 0 ? slice.burstLen * kBlock / size : 1, step = length + slice.stride;
        const int64_t count = tr_max(int64_t{slice.endIndex} + 1 - slice.startIndex + slice.stride, 0) / step;
        const auto inner = static_cast<int64_t>(offsets.size());
        core.require_range("a burst count of", count * inner, 0, core.machine.platform.ub_bytes / kBlock,
                           "copy a smaller slice");
        std::vector<int64_t> outer(count * inner);
        for (int64_t i = 0; i < count * inner; i++)
            outer[i] = (slice.startIndex + i / inner * step) * pitch + offsets[i % inner];
        offsets = std::move(outer);
        pitch *= slice.shapeValue;
    }
    return offsets;
}

Rows block_rows(const BlockBursts &bursts, int64_t global_gap, int64_t local_gap)
{
    return {bursts.count, bursts.blocks * kBlock, (bursts.blocks + global_gap) * kBlock,
            (bursts.blocks + local_gap) * kBlock};
}
} // namespace

void copy_padded(const Call &call, const Local &dst, const Global &src, const Bursts &bursts, const Padding &padding)
{
    Core &core = enter(call);
    check_bursts(core, dst, bursts, true);
    const int64_t size = size_of(dst.type);
    const char *padding_cure = "paddings are in elements, and cover at most 32 bytes; fill the rest with Duplicate";
    core.require_range("leftPadding", padding.left, 0, kBlock / size, padding_cure);
    core.require_range("rightPadding", padding.right, 0, kBlock / size, padding_cure);
    if (bursts.count == 0 || bursts.bytes == 0)
        return;

    Rows rows{bursts.count, bursts.bytes, bursts.bytes + bursts.source_gap, bursts.bytes};
    if (bursts.mode == PaddingMode::Compact) {
        const int64_t packed = rows.count * rows.length;
        return copy_in(core, dst, src, rows, choose_fill(core, padding, true, size),
                       tr_round_up(packed, kBlock) - packed);
    }
    rows.left = padding.left * size;
    const int64_t width = tr_round_up(rows.left + rows.length + padding.right * size, kBlock);
    rows.right = width - rows.left - rows.length;
    rows.local_pitch = width + bursts.destination_gap * kBlock;
    copy_in(core, dst, src, rows, choose_fill(core, padding, padding.left + padding.right > 0, size), rows.right);
}

void copy_padded(const Call &call, const Global &dst, const Local &src, const Bursts &bursts)
{
    Core &core = enter(call);
    check_bursts(core, src, bursts, false);
    if (bursts.count == 0 || bursts.bytes == 0)
        return;
    const int64_t local_pitch = bursts.mode == PaddingMode::Compact
                                    ? bursts.bytes
                                    : tr_round_up(bursts.bytes, kBlock) + bursts.source_gap * kBlock;
    copy_out(core, dst, src, {bursts.count, bursts.bytes, bursts.bytes + bursts.destination_gap, local_pitch});
}

void copy_slices(const Call &call, bool inbound, const Local &local, const Global &global, const Slices &slices)
{
    Core &core = enter(call);
    core.require_range("dimValue", slices.rank, 1, AscendC::ShapeInfo::kMaxRank, "merge neighbouring axes");
    const std::vector<int64_t> near = burst_offsets(core, slices.local, slices.rank, size_of(local.type));
    const std::vector<int64_t> far = burst_offsets(core, slices.global, slices.rank, size_of(local.type));
    const BlockBursts burst{1, slices.local[0].burstLen, 0, 0};
    if (near.size() != far.size() || burst.blocks != slices.global[0].burstLen)
        core.stop("range",
                  {"has ", near.size(), " bursts of ", burst.blocks, " blocks in UB, and ", far.size(), " of ",
                   slices.global[0].burstLen, " in global memory"},
                  "make both slices the same size");
    for (size_t i = 0; i < near.size(); i++) {
        Local here = local;
        Global there = global;
        here.offset += near[i];
        there.offset += far[i];
        if (inbound)
            copy_blocks(call, here, there, burst);
        else
            copy_blocks(call, there, here, burst);
    }
}

void copy_run_out(Core &core, const Global &dst, const Local &src, int64_t bytes)
{
    copy_out(core, dst, src, {1, bytes, bytes, bytes});
}

void set_pad_value(const Call &call, tr_dtype type, const void *value)
{
    Core &core = enter(call);
    core.require_type(type, kCopyTypes);
    core.pad_value_bytes = size_of(type);
    std::memcpy(core.pad_value, value, size_of(type));
}

BlockBursts whole_blocks(const Call &call, tr_dtype type, int64_t elements)
{
    const int64_t bytes = elements * size_of(type);
    if (bytes % kBlock != 0)
        enter(call).warn("alignment", {"is asked for ", bytes, " bytes and moves only ", tr_round_down(bytes, kBlock)},
                         "use DataCopyPad, or round the count up to 32 bytes");
    return {1, bytes / kBlock, 0, 0};
}

void copy_blocks(const Call &call, const Local &dst, const Global &src, const BlockBursts &bursts)
{
    Core &core = enter(call);
    if (check_global_blocks(core, src, bursts))
        copy_in(core, dst, src, block_rows(bursts, bursts.source_gap, bursts.destination_gap), {}, 0);
}

void copy_blocks(const Call &call, const Global &dst, const Local &src, const BlockBursts &bursts)
{
    Core &core = enter(call);
    if (check_global_blocks(core, dst, bursts))
        copy_out(core, dst, src, block_rows(bursts, bursts.destination_gap, bursts.source_gap));
}

void copy_blocks(const Call &call, const Local &dst, const Local &src, const BlockBursts &bursts)
{
    Core &core = enter(call);
    if (!check_blocks(core, dst.type, bursts))
        return;
    const Rows read = block_rows(bursts, 0, bursts.source_gap), written = block_rows(bursts, 0, bursts.destination_gap);
    const int64_t from = core.ub.locate(src, "src", read.local_extent());
    const int64_t to = core.ub.locate(dst, "dst", written.local_extent());
    core.start_vector_call(tr_ceil_div(read.count * read.length, kRepeat));
    touch_rows(core, Access::VectorRead, from, read);
    touch_rows(core, Access::VectorWrite, to, written);
    for (int64_t row = 0; row < read.count; row++) {
        const int64_t source = from + row * read.local_pitch, destination = to + row * written.local_pitch;
        std::memmove(core.ub.data(destination), core.ub.data(source), read.length);
        std::memmove(core.ub.origins(destination), core.ub.origins(source), read.length);
    }
}
} // namespace tilereduce::check::detail
