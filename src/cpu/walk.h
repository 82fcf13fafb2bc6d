/* The order and direction in which a plan visits the axes, and the layouts of its tensors in that order. */
#ifndef TR_CPU_WALK_H
#define TR_CPU_WALK_H

#include "core/request.h"
#include "cpu/repeats.h"

typedef struct tr_walk {
    const tr_request *request;
    int64_t strides[TR_MAX_RANK]; /* of the input */
    int64_t shape[TR_MAX_RANK];   /* 1 along a broadcast axis whose other elements would add nothing */
    int64_t results, reduced_count;
    int order[TR_MAX_RANK];
    int count;
    tr_axis_set reduced, backwards;

    /* A broadcast axis counts as innermost, where it would have to be copied out. If it is a reduced run by itself, it
     * is visited outermost, as rows that all lie in one place, and still reduced first. */
    bool repeats_first;
} tr_walk;

/* `traits` are those of the family that gives the results. */
void tr_walk_init(tr_walk *walk, const tr_request *request, const tr_problem *problem, int traits);

void tr_walk_pattern(const tr_walk *walk, bool ordered, tr_pattern *pattern);

void tr_walk_input(const tr_walk *walk, tr_layout *layout);
void tr_walk_mask(const tr_walk *walk, tr_layout *layout);
void tr_walk_output(const tr_walk *walk, int result_bytes, tr_layout *layout);
void tr_walk_repeats(const tr_walk *walk, int result_bytes, tr_repeats *repeats);

/* For each element, as its offset, its index in the C-order flattening of the reduced axes. */
void tr_walk_indices(const tr_walk *walk, tr_layout *layout);

#endif
