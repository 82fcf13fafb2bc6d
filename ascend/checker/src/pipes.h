// The order among one core's pipes, as vector clocks.
//
// The checker runs calls in program order, but a chip runs its pipes at once. So each pipe counts its calls, and keeps
// the latest call of each pipe that is sure to be complete before its own next one starts. A hazard is then found
// whatever the data, and whatever timing a chip happens to have.
#ifndef TILEREDUCE_CHECKER_PIPES_H
#define TILEREDUCE_CHECKER_PIPES_H

#include <tilereduce/checker/language.h>

#include <algorithm>
#include <array>

namespace tilereduce::check::detail
{
constexpr int kPipeCount = PIPE_ALL;
constexpr const char *kPipeNames[kPipeCount] = {"S", "V", "MTE2", "MTE3"};

using Clock = uint64_t;
using Clocks = std::array<Clock, kPipeCount>;

class Pipes
{
public:
    void issue(pipe_t pipe) { issued_[pipe]++; }
    Clock now(pipe_t pipe) const { return issued_[pipe]; }

    // The latest call of `earlier` that is complete before `pipe` goes on. The scalar pipe issues every call, so what
    // it has waited for holds for all.
    Clock completed(pipe_t earlier, pipe_t pipe) const
    {
        return std::max(known_[pipe][earlier], known_[PIPE_S][earlier]);
    }

    // What a flag that `pipe` sets now tells whoever waits for it.
    Clocks signal(pipe_t pipe) const
    {
        Clocks clocks = known_[pipe];
        clocks[pipe] = issued_[pipe];
        return clocks;
    }

    void wait(pipe_t pipe, const Clocks &signalled)
    {
        for (int other = 0; other < kPipeCount; other++)
            known_[pipe][other] = std::max(known_[pipe][other], signalled[other]);
    }

    void barrier(pipe_t pipe)
    {
        if (pipe == PIPE_ALL)
            wait(PIPE_S, issued_);
        else
            wait(pipe, signal(pipe));
    }

private:
    Clocks issued_{};
    Clocks known_[kPipeCount]{};
};

inline int event_between(pipe_t setter, pipe_t waiter)
{
    return setter * kPipeCount + waiter;
}

// How a kernel orders a call on `later` after one on `earlier`.
const char *ordering_cure(pipe_t earlier, pipe_t later);
} // namespace tilereduce::check::detail

#endif
