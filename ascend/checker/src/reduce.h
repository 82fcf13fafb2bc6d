// What the reductions and the high-level calls share.
#ifndef TILEREDUCE_CHECKER_SRC_REDUCE_H
#define TILEREDUCE_CHECKER_SRC_REDUCE_H

#include "core.h"

namespace tilereduce::check::detail
{
Op step_of(tr_op op);

// The origin of a result, given the greatest among its inputs. Copies of a row's first element change no max or min.
Origin surviving(Core &core, Origin origin, Op step);

void warn_of_half_sum(Core &core, Op step, tr_dtype type);

// Checks the size of a scratch tensor, spoils that much of it, and gives its address.
int64_t use_scratch(Core &core, const Local &scratch, int64_t bytes);

// Bytes of UB.
struct Span {
    int64_t address, bytes;
};

// As use_scratch; without a tensor, checks that enough UB is free, and gives an empty span.
Span borrow_scratch(Core &core, const Local *scratch, int64_t bytes);

void require_apart(Core &core, const char *roles, const Span &a, const Span &b);
} // namespace tilereduce::check::detail

#endif
