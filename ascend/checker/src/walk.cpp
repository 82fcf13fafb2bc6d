#include "walk.h"

namespace tilereduce::check::detail
{
namespace
{
void set_length(uint64_t *bits, int64_t length)
{
    for (int64_t word = 0; word < 2; word++) {
        const int64_t ones = std::clamp<int64_t>(length - 64 * word, 0, 64);
        bits[word] = ones == 64 ? ~uint64_t{0} : (uint64_t{1} << ones) - 1;
    }
}
} // namespace

void Runs::set_count(int64_t elements)
{
    runs_[0] = {0, elements};
    count_ = elements > 0;
}

void Runs::set_bits(const uint64_t *bits, int64_t size)
{
    for (int64_t lane = 0; lane < tr_min(kRepeat / size, 128); lane++) {
        if (!(bits[lane / 64] >> lane % 64 & 1))
            continue;
        if (count_ > 0 && span() == lane && (lane * size) % kBlock != 0)
            runs_[count_ - 1].count++;
        else
            runs_[count_++] = {lane, 1};
    }
}

Walk::Walk(Core &core, const Extent &extent, int64_t size, int64_t max_repeats) : core_(core), lanes_(kRepeat / size)
{
    MaskRegister &mask = core.mask;
    const bool own_count = extent.form == Extent::Count || (extent.form == Extent::CountRegister && core.is_950());
    counted_ = own_count || (extent.form == Extent::CountRegister && mask.counter);
    if (counted_) {
        const int64_t count = own_count ? extent.count : static_cast<int64_t>(mask.bits[0]);
        core.require_range("count", count, 0, INT32_MAX, "clamp the count at 0");
        runs_.set_count(count);
        if (own_count && !core.is_950())
            mask = {};
    } else {
        if (extent.form == Extent::MaskLength && !mask.counter) {
            core.require_range("mask", static_cast<int64_t>(extent.mask[0]), 0, lanes_,
                               "a repeat covers 256 bytes; use the count form for more");
            set_length(mask.bits, static_cast<int64_t>(extent.mask[0]));
        } else if (extent.form == Extent::MaskLength || extent.form == Extent::MaskBits) {
            std::copy_n(extent.mask, 2, mask.bits);
        }
        follow_register(extent.form == Extent::CountRegister ? 1 : extent.count, size, max_repeats);
    }
    if (empty() && core.is_950())
        core.error("range", {"covers no elements, which the 950 does not promise to ignore"},
                   "skip the call when its count, mask or repeatTimes is 0; a repeatTimes of 256 wraps to 0");
    else if (!counted_ && repeats_ == 0 && !mask.counter)
        core.warn("range", {"has repeatTimes 0, and does nothing"}, "repeatTimes has 8 bits, so 256 wraps to 0");
    core.start_vector_call(!counted_ ? repeats_ : empty() ? 0 : tr_ceil_div(runs_.span(), lanes_));
}

void Walk::follow_register(int64_t repeats, int64_t size, int64_t max_repeats)
{
    if (!core_.mask.counter) {
        core_.require_range("repeatTimes", repeats, 0, max_repeats, "split the call");
        repeats_ = repeats;
        return runs_.set_bits(core_.mask.bits, size);
    }
    const auto count = static_cast<int64_t>(core_.mask.bits[0]);
    core_.require_range("a counter mask of", count, 0, core_.machine.platform.ub_bytes,
                        "after SetMaskCount, pass the count to SetVectorMask<T, MaskMode::COUNTER>");
    repeats_ = tr_ceil_div(count, lanes_);
    uint64_t bits[2];
    set_length(bits, lanes_);
    runs_.set_bits(bits, size);
    set_length(bits, count % lanes_);
    tail_.set_bits(bits, size);
}

Stream Walk::locate(const Operand &operand, const char *role) const
{
    const char *cure = "strides count 32-byte blocks";
    core_.require_range("a block stride of", operand.block_stride, 0, UINT16_MAX, cure);
    core_.require_range("a repeat stride of", operand.repeat_stride, 0, UINT16_MAX, cure);
    Stream stream{0, size_of(operand.tensor->type), operand.block_stride, operand.repeat_stride, 0};
    // A short last repeat may end before the one ahead of it.
    for (int64_t repeat = tr_max(repeats_ - 2, 0); repeat < repeats_; repeat++)
        for (const Run &run : runs(repeat))
            stream.end = std::max(stream.end, stream.at(repeat, run.first) + run.count * stream.size);
    stream.address = core_.ub.locate(*operand.tensor, role, stream.end);
    stream.end += stream.address;
    return stream;
}

Stream Walk::access(const Operand &operand, const char *role, Access how) const
{
    const Stream stream = locate(operand, role);
    for (int64_t repeat = 0; repeat < repeats_; repeat++)
        for (const Run &run : runs(repeat))
            core_.ub.touch(how, stream.at(repeat, run.first), run.count * stream.size);
    return stream;
}

void report_overlap(Core &core, const char *role, const Stream &dst, const Stream &src)
{
    core.fault("overlap",
               {"has dst (UB bytes ", dst.address, " to ", dst.end, ") overwrite part of ", role, " (", src.address,
                " to ", src.end, ") before it is read"},
               "dst and a source must coincide exactly or not overlap; a widening Cast needs a buffer of its own");
}

void Walk::check_overlap(const char *role, const Stream &dst, const Stream &src, bool accumulates) const
{
    if (dst.address >= src.end || src.address >= dst.end)
        return;
    const bool in_place = dst.address == src.address && dst.size <= src.size;
    if (counted_) {
        if (!in_place)
            report_overlap(core_, role, dst, src);
        return;
    }
    std::vector<bool> written(tr_ceil_div(dst.end - dst.address, kBlock) + 1);
    for (int64_t repeat = 0; repeat < repeats_; repeat++) {
        for (const Run &run : runs(repeat)) {
            const int64_t from = src.at(repeat, run.first);
            if (from < dst.address || from >= dst.end)
                continue;
            if (written[(from - dst.address) / kBlock] && !accumulates)
                return report_overlap(core_, role, dst, src);
            for (const Run &other : runs(repeat))
                if (dst.at(repeat, other.first) / kBlock == from / kBlock && dst.at(repeat, run.first) != from &&
                    !(in_place && dst.size < src.size))
                    return report_overlap(core_, role, dst, src);
        }
        for (const Run &run : runs(repeat))
            written[(dst.at(repeat, run.first) - dst.address) / kBlock] = true;
    }
}

void set_mask_mode(const Call &call, bool counter)
{
    Core &core = enter(call);
    core.mask.counter = counter ? core.call : kNoCall;
}

void set_mask(const Call &call, uint64_t high, uint64_t low)
{
    MaskRegister &mask = enter(call).mask;
    mask.bits[0] = low;
    mask.bits[1] = high;
}

void set_mask_length(const Call &call, int64_t length, int64_t element_bytes)
{
    Core &core = enter(call);
    core.require_range("a mask length of", length, 0, kRepeat / element_bytes,
                       "a repeat covers 256 bytes; for more, call SetMaskCount and pass MaskMode::COUNTER");
    set_length(core.mask.bits, length);
}
} // namespace tilereduce::check::detail
