// The addresses that a vector call covers, in its count form or its repeat forms.
#ifndef TILEREDUCE_CHECKER_WALK_H
#define TILEREDUCE_CHECKER_WALK_H

#include "core.h"

namespace tilereduce::check::detail
{
// Neighbouring elements of one repeat, which are neighbours in every operand too.
struct Run {
    int64_t first, count;
};

// An operand whose place in UB has been checked.
struct Stream {
    int64_t address, size, block_stride, repeat_stride;
    int64_t end; // of all that the call covers

    int64_t at(int64_t repeat, int64_t element) const
    {
        const int64_t byte = element * size;
        return address + (repeat * repeat_stride + byte / kBlock * block_stride) * kBlock + byte % kBlock;
    }
};

// The count form is one repeat with one long run.
class Walk
{
public:
    // `size` is that of the call's widest element. Starts the call on the vector pipe.
    Walk(Core &core, const Extent &extent, int64_t size, int64_t max_repeats = AscendC::MAX_REPEAT_TIMES);

    bool empty() const { return repeats_ == 0 || run_count_ == 0; }
    bool counted() const { return counted_; }
    int64_t repeats() const { return repeats_; }
    const Run *begin() const { return runs_; }
    const Run *end() const { return runs_ + run_count_; }

    Stream locate(const Operand &operand, const char *role) const;

private:
    void add_masked(const Extent &extent, int64_t size);

    Core &core_;
    const bool counted_;
    int64_t repeats_ = 1;
    int run_count_ = 0;
    Run runs_[64];
};
} // namespace tilereduce::check::detail

#endif
