// What the reductions share.
#ifndef TILEREDUCE_CHECKER_SRC_REDUCE_H
#define TILEREDUCE_CHECKER_SRC_REDUCE_H

#include "core.h"

namespace tilereduce::check::detail
{
Op step_of(tr_op op);

// The origin of a result, given the greatest among its inputs. Copies of a row's first element change no max or min.
Origin surviving(Core &core, Origin origin, Op step);

// Checks the size of a scratch tensor, spoils that much of it, and gives its address.
int64_t use_scratch(Core &core, const Local &scratch, int64_t bytes);
} // namespace tilereduce::check::detail

#endif
