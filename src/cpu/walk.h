/* The order and direction in which a plan visits the axes, and the layouts of its tensors in that order. */
#ifndef TR_CPU_WALK_H
#define TR_CPU_WALK_H

#include "core/request.h"
#include "cpu/layout.h"

typedef struct tr_walk {
    const tr_request *request;
    int64_t strides[TR_MAX_RANK]; /* of the input */
    int order[TR_MAX_RANK];
    int count;
    tr_axis_set reduced, backwards;
} tr_walk;

/* `in_order` says that each reduced axis must be taken from its first element to its last. */
void tr_walk_init(tr_walk *walk, const tr_request *request, const tr_problem *problem, bool in_order);

/* Visits the reduced axes outermost, if they lie so close together that no vector would be full otherwise. The first
 * level then packs each of their rows. Only for operators whose order is free. */
void tr_walk_spread_small_blocks(tr_walk *walk);

void tr_walk_input(const tr_walk *walk, tr_layout *layout);
void tr_walk_mask(const tr_walk *walk, tr_layout *layout);
void tr_walk_output(const tr_walk *walk, int result_bytes, tr_layout *layout);

/* For each element, its result's place in a dense array of the results as they are visited. */
void tr_walk_centres(const tr_walk *walk, int centre_bytes, tr_layout *layout);

/* For each element, as its offset, its index in the C-order flattening of the reduced axes. */
void tr_walk_indices(const tr_walk *walk, tr_layout *layout);

#endif
