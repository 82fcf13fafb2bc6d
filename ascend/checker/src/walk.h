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

// The runs of one repeat.
class Runs
{
public:
    const Run *begin() const { return runs_; }
    const Run *end() const { return runs_ + count_; }
    bool empty() const { return count_ == 0; }
    int64_t span() const { return end()[-1].first + end()[-1].count; }

    void set_count(int64_t elements);
    void set_bits(const uint64_t *bits, int64_t size);

private:
    int count_ = 0;
    Run runs_[64];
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

// The count form is one repeat with one long run. In the mask register's counter mode, the last repeat may be short.
class Walk
{
public:
    // `size` is that of the call's widest element. Starts the call on the vector pipe, and leaves the mask register as
    // the call does.
    Walk(Core &core, const Extent &extent, int64_t size, int64_t max_repeats = AscendC::MAX_REPEAT_TIMES);

    bool empty() const { return repeats_ == 0 || runs_.empty(); }
    bool counted() const { return counted_; }
    int64_t repeats() const { return repeats_; }
    const Runs &runs(int64_t repeat) const { return repeat + 1 == repeats_ && !tail_.empty() ? tail_ : runs_; }

    // One more than the index of the last element, where an element's index counts the lanes of the repeats before it.
    int64_t span() const { return (repeats_ - 1) * lanes_ + runs(repeats_ - 1).span(); }

    // Calls `visit(repeat, lane, index)`.
    template <typename Visit> void for_each_element(Visit visit) const
    {
        for (int64_t repeat = 0; repeat < repeats_; repeat++)
            for (const Run &run : runs(repeat))
                for (int64_t lane = run.first; lane < run.first + run.count; lane++)
                    visit(repeat, lane, repeat * lanes_ + lane);
    }

    Stream locate(const Operand &operand, const char *role) const;

    // Locates an operand, and records the access to all of it.
    Stream access(const Operand &operand, const char *role, Access how) const;

    // Within a repeat, a block of both operands must be the same block of each. No repeat may read what an earlier one
    // wrote, unless the call `accumulates`.
    void check_overlap(const char *role, const Stream &dst, const Stream &src, bool accumulates) const;

private:
    void follow_register(int64_t repeats, int64_t size, int64_t max_repeats);

    Core &core_;
    const int64_t lanes_;
    bool counted_ = false;
    int64_t repeats_ = 1;
    Runs runs_, tail_;
};

void report_overlap(Core &core, const char *role, const Stream &dst, const Stream &src);
} // namespace tilereduce::check::detail

#endif
