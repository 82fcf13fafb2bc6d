/* Choosing how one level looks at its input. */
#ifndef TR_CPU_PLAN_VIEW_H
#define TR_CPU_PLAN_VIEW_H

#include "cpu/plan/planned_pass.h"

typedef struct tr_view_choices {
    const tr_isa *isa;
    const tr_layout *in_place; /* The caller's tensor, if the level may read that directly. Otherwise NULL. */
    tr_fold *fold;             /* Room for the shuffles of the fold loop, or NULL to rule that loop out. */
    int64_t most_rows;         /* More rows than this could overflow a state. */
} tr_view_choices;

/* Chooses the loop and the row width of a level whose kernel is set, and returns how many rows it leaves of each block.
 */
int64_t tr_choose_view(tr_level *level, tr_block_shape shape, const tr_view_choices *choices);

/* Changes a view that has the lanes of the summation order side by side into one that takes them in turn. Returns
 * whether that is possible and pays. If not, the level is spoilt. */
bool tr_take_lanes_in_turn(tr_level *level, tr_block_shape shape, const tr_view_choices *choices);

#endif
