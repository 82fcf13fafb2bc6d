/* Choosing how one level looks at its input. */
#ifndef TR_CPU_PLAN_VIEW_H
#define TR_CPU_PLAN_VIEW_H

#include "cpu/plan/planned_pass.h"

/* Chooses the loop and the row width of a level whose kernel is set, and returns how many rows it leaves of each block.
 * `in_place` is the layout of the caller's tensor if the level may read that directly, and otherwise NULL. `fold` is
 * room for the shuffles of the fold loop, or NULL to rule that loop out. */
int64_t tr_choose_view(tr_level *level, tr_block_shape shape, int vector_bytes, const tr_layout *in_place,
                       tr_fold *fold);

#endif
