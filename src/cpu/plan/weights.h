/* How a plan reads its weights.
 *
 * Any weights can be staged beside the data. Two things are quicker. Weights that are read many times, but are not yet
 * side by side in the pass's type, are first *prepared*: copied once into shared memory. And if the first level's
 * blocks and rows are then evenly spaced in both the data and the weights, that level is *fused*: a weighted loop reads
 * both where they lie. */
#ifndef TR_CPU_PLAN_WEIGHTS_H
#define TR_CPU_PLAN_WEIGHTS_H

#include "cpu/plan/planned_pass.h"
#include "cpu/plan/walk.h"

/* The spacing of the first level's blocks and rows in one operand. */
typedef struct tr_spacing {
    ptrdiff_t block_stride, row_stride;
} tr_spacing;

/* The loops of tr_weighted_kernel. */
typedef enum tr_fused_loop { TR_FUSED_COLUMNS, TR_FUSED_NARROW, TR_FUSED_ROWS, TR_FUSED_FOLD } tr_fused_loop;

typedef struct tr_fused_level {
    const tr_weighted_kernel *kernel; /* This is NULL if the level is not fused. */
    tr_fused_loop loop;

    /* The level whose outputs the loop gives. Where later levels only fold the lanes that the first leaves, the loop
     * may do that too. */
    int level;
    int lanes; /* As in tr_weighted_tile. */
    bool is_cached;
    int64_t widest; /* The most states in a row of a tile. */

    int64_t columns; /* The elements in a row of the tensor's block, of which... */
    int64_t segment; /* ...so many lie side by side. */
    int64_t period;  /* So many blocks are evenly spaced. */
    tr_spacing elements, weights;
    bool weight_per_row;
    ptrdiff_t cache_tree, cache_tree_bytes; /* As in tr_level. */
} tr_fused_level;

typedef struct tr_planned_weights {
    /* Where the pass finds each element's weight: in the caller's tensor, or among the prepared weights. */
    tr_layout layout;

    /* If `prepared_count` is not 0, so many of `source` are prepared, at the offset `prepared` in the workspace. The
     * last `repeated` of them repeat the first, so that staging need not stop where a short cycle of weights ends. */
    int64_t prepared_count, repeated;
    ptrdiff_t prepared;
    tr_layout source;

    ptrdiff_t notes; /* The offset in the workspace of TR_CACHE_LINE_BYTES for run/weights.h. */
    tr_fused_level fused;

    /* If the pass's arguments say `has_total`, this pass has one result: the sum of the weights behind any of its. */
    tr_planned_pass total;
} tr_planned_weights;

/* Returns whether every result has the same weights, and there are enough results for one sum of them to pay. */
bool tr_results_share_weights(const tr_request *request, const tr_problem *problem, int threads);

/* Plans all but `total`, for a pass that has its levels. Adds what it needs to the two sizes. */
void tr_plan_weights(tr_planned_weights *weights, const tr_planned_pass *planned, const tr_walk *walk,
                     const tr_isa *isa, tr_demand demand, ptrdiff_t *shared_bytes, ptrdiff_t *worker_bytes);

#endif
