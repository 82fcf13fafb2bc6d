/* The order and direction in which a plan visits the axes, and the layouts of its tensors in that order. */
#ifndef TR_CPU_PLAN_WALK_H
#define TR_CPU_PLAN_WALK_H

#include "core/request.h"
#include "cpu/plan/layout.h"

typedef struct tr_walk {
    const tr_request *request;
    int64_t strides[TR_MAX_RANK];        /* The input's, even if the request leaves them out. */
    int64_t weight_strides[TR_MAX_RANK]; /* The same for the weights, if there are any. */
    int64_t shape[TR_MAX_RANK];          /* The request's, but 1 along a broadcast axis that need be read only once. */
    int64_t results, reduced_count;
    int order[TR_MAX_RANK]; /* The first `count` are the axes to visit, outermost first. */
    int count;
    tr_axis_set reduced, backwards;

    /* A broadcast axis has stride 0, so it sorts innermost, where each element would have to be copied many times. If
     * it is a reduced run by itself, it is visited outermost instead, as rows that all lie in one place. It is still
     * the first run to be reduced, which keeps the summation order. */
    bool repeats_first;
} tr_walk;

/* Along a kept axis that the input is broadcast over, every result is the same. Only the first is computed, and it is
 * then copied to the others. */
typedef struct tr_repeats {
    tr_axis_set repeated; /* Bit d is set if dims[d] is such an axis. */
    int rank;
    tr_dim dims[TR_MAX_RANK]; /* The axes of the output, innermost first. */
} tr_repeats;

/* `traits` are those of the last pass's kernel. With `every_result`, no result is left to be copied from another. */
void tr_walk_init(tr_walk *walk, const tr_request *request, const tr_problem *problem, int traits, bool every_result);

void tr_walk_pattern(const tr_walk *walk, bool ordered, tr_pattern *pattern);

void tr_walk_input(const tr_walk *walk, tr_layout *layout);
void tr_walk_mask(const tr_walk *walk, tr_layout *layout);
void tr_walk_weights(const tr_walk *walk, tr_layout *layout);
void tr_walk_output(const tr_walk *walk, int result_bytes, tr_layout *layout);
void tr_walk_repeats(const tr_walk *walk, int result_bytes, tr_repeats *repeats);

/* Gives a layout in which the offset of each element is its index in the C-order flattening of the reduced axes. */
void tr_walk_indices(const tr_walk *walk, tr_layout *layout);

#endif
