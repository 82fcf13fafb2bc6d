#include "walk.h"

namespace tilereduce::check::detail
{
Walk::Walk(Core &core, const Extent &extent, int64_t size, int64_t max_repeats)
    : core_(core), counted_(extent.form == Extent::Count)
{
    if (counted_) {
        core.require_range("count", extent.count, 0, INT32_MAX, "clamp the count at 0");
        runs_[0] = {0, extent.count};
        run_count_ = extent.count > 0;
    } else {
        core.require_range("repeatTimes", extent.count, 0, max_repeats, "split the call");
        repeats_ = extent.count;
        add_masked(extent, size);
    }
    if (empty() && core.is_950())
        core.error("range", {"covers no elements, which the 950 does not promise to ignore"},
                   "skip the call when its count, mask or repeatTimes is 0; a repeatTimes of 256 wraps to 0");
    else if (!counted_ && repeats_ == 0)
        core.warn("range", {"has repeatTimes 0, and does nothing"}, "repeatTimes has 8 bits, so 256 wraps to 0");
    core.start_vector_call(counted_ ? tr_ceil_div(extent.count * size, kRepeat) : repeats_);
}

void Walk::add_masked(const Extent &extent, int64_t size)
{
    const int64_t lanes = kRepeat / size;
    if (extent.form == Extent::MaskLength)
        core_.require_range("mask", static_cast<int64_t>(extent.mask[0]), 0, lanes,
                            "a repeat covers 256 bytes; use the count form for more");
    for (int64_t lane = 0; lane < lanes; lane++) {
        const bool chosen = extent.form == Extent::MaskLength ? lane < static_cast<int64_t>(extent.mask[0])
                                                              : (extent.mask[lane / 64] >> lane % 64 & 1) != 0;
        if (!chosen)
            continue;
        if (run_count_ > 0 && runs_[run_count_ - 1].first + runs_[run_count_ - 1].count == lane &&
            (lane * size) % kBlock != 0)
            runs_[run_count_ - 1].count++;
        else
            runs_[run_count_++] = {lane, 1};
    }
}

Stream Walk::locate(const Operand &operand, const char *role) const
{
    const char *cure = "strides count 32-byte blocks";
    core_.require_range("a block stride of", operand.block_stride, 0, UINT16_MAX, cure);
    core_.require_range("a repeat stride of", operand.repeat_stride, 0, UINT16_MAX, cure);
    Stream stream{0, size_of(operand.tensor->type), operand.block_stride, operand.repeat_stride, 0};
    for (const Run &run : *this)
        stream.end = std::max(stream.end, stream.at(repeats_ - 1, run.first) + run.count * stream.size);
    stream.address = core_.ub.locate(*operand.tensor, role, stream.end);
    stream.end += stream.address;
    return stream;
}
} // namespace tilereduce::check::detail
