/* A leaf of the weighted loops down columns.
 *
 * Every leaf adds its slots as ((0 + 1) + (2 + 3)) + ((4 + 5) + (6 + 7)). Other orders come from putting the rows in
 * other slots, and a slot with no row reads zeros. So only this loop is compiled for each kernel, and it knows no
 * shape. */
#ifndef TR_CPU_KERNELS_WEIGHTED_LEAF_H
#define TR_CPU_KERNELS_WEIGHTED_LEAF_H

#include "cpu/kernels/weighted/terms.h"

/* What the pointer to a slot's weights leads to. */
typedef enum weight_form {
    ONE_WEIGHT,
    WEIGHT_PER_COLUMN,
    WEIGHT_PER_LANE, /* The slot has TR_ORDER_LANES short rows side by side, and each has one weight. */
    WEIGHT_FORM_END
} weight_form;

/* For WEIGHT_PER_LANE: where each vector of a slot finds its weights, and the shuffle that spreads them. */
typedef struct weight_spread {
    uint8_t offsets[TR_NARROW_VECTORS * TR_ORDER_LANES];
    uint8_t shuffles[TR_NARROW_VECTORS * TR_ORDER_LANES * VEC_BYTES];
} weight_spread;

typedef struct weighted_leaf {
    const char *elements[TR_LEAF_ROWS], *weights[TR_LEAF_ROWS];
    const weight_spread *spread;
    int64_t columns;
    ptrdiff_t ahead; /* Each slot is prefetched this far ahead, unless this is 0. */

    /* The leaf merges with the rows of the cache tree whose bits are set in `merges`, and goes to `target`. */
    tr_states cache_tree;
    uint64_t merges;
    tr_states target;
} weighted_leaf;

typedef void weighted_leaf_fn(const weighted_leaf *at);

/* A copy of a leaf that can stay in registers. */
typedef struct open_leaf_slots {
    const char *elements[TR_LEAF_ROWS], *weights[TR_LEAF_ROWS];
    vec repeated[TR_LEAF_ROWS];
    const weight_spread *spread;
    ptrdiff_t ahead;
    tr_states cache_tree, target;
    uint64_t merges;
} open_leaf_slots;

INLINE state weigh_slot(const weigher *f, const open_leaf_slots *at, weight_form form, int slot, int64_t column)
{
    const int bytes = weight_bytes(f);
    vec weights = at->repeated[slot];
    if (form == WEIGHT_PER_COLUMN)
        weights = vec_load(at->weights[slot] + column * bytes);
    if (form == WEIGHT_PER_LANE)
        weights = vec_permute(
            vec_load(at->weights[slot] + at->spread->offsets[(uint64_t)column * (unsigned)bytes / VEC_BYTES]),
            vec_permuter_load(at->spread->shuffles + column * bytes, bytes), bytes);
    return weigh(f, load_elements(f, at->elements[slot] + column * f->sums.input_bytes), weights);
}

INLINE state weigh_two_slots(const weigher *f, const open_leaf_slots *at, weight_form form, int slot, int64_t column)
{
    return merge(&f->sums, weigh_slot(f, at, form, slot, column), weigh_slot(f, at, form, slot + 1, column));
}

INLINE state weigh_four_slots(const weigher *f, const open_leaf_slots *at, weight_form form, int slot, int64_t column)
{
    const state low = weigh_two_slots(f, at, form, slot, column);
    return merge(&f->sums, low, weigh_two_slots(f, at, form, slot + 2, column));
}

/* Takes one or two vectors of each slot. */
INLINE void weigh_across(const weigher *f, const open_leaf_slots *at, weight_form form, int height, int64_t column,
                         int vectors)
{
    const kernel *k = &f->sums;
    const ptrdiff_t offset = column * weight_bytes(f);
    const ptrdiff_t stride = at->cache_tree.plane_stride;
    if (at->ahead &&
        (vectors * load_bytes(k) >= TR_CACHE_LINE_BYTES || column * k->input_bytes % TR_CACHE_LINE_BYTES == 0)) {
        UNROLLED
        for (int slot = 0; slot < height; slot++)
            __builtin_prefetch(at->elements[slot] + column * k->input_bytes + at->ahead);
    }
    state s[2];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        const int64_t own = column + (int64_t)v * lanes_of(k);
        s[v] = height == 2 ? weigh_two_slots(f, at, form, 0, own) : weigh_four_slots(f, at, form, 0, own);
        if (height == TR_LEAF_ROWS)
            s[v] = merge(k, s[v], weigh_four_slots(f, at, form, 4, own));
    }
    for (uint64_t left = at->merges; left; left &= left - 1) {
        const char *row =
            at->cache_tree.data + offset + (ptrdiff_t)__builtin_ctzll(left) * k->accumulator->planes * stride;
        UNROLLED
        for (int v = 0; v < vectors; v++)
            s[v] = merge(k, load_state(k, row + (ptrdiff_t)v * VEC_BYTES, stride), s[v]);
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        store_state(k, at->target.data + offset + (ptrdiff_t)v * VEC_BYTES, at->target.plane_stride, s[v]);
}

/* Adds the first `height` slots: 2, 4 or 8. The last vector of a row overlaps the one before it. That is harmless, as
 * no leaf reads what it writes. */
INLINE void weigh_leaf(const weigher *f, const weighted_leaf *given, weight_form form, int height)
{
    const int64_t lanes = lanes_of(&f->sums);
    const int64_t columns = given->columns;
    open_leaf_slots at;
    at.spread = given->spread;
    at.ahead = given->ahead;
    at.cache_tree = given->cache_tree;
    at.target = given->target;
    at.merges = given->merges;
    UNROLLED
    for (int slot = 0; slot < height; slot++) {
        at.elements[slot] = given->elements[slot];
        at.weights[slot] = given->weights[slot];
        at.repeated[slot] = form == ONE_WEIGHT ? vec_load_repeated(at.weights[slot], weight_bytes(f)) : (vec){0};
    }

    /* Where reading sets the pace, fewer instructions for each cache line keep more lines on their way. */
    const bool in_twos = form == ONE_WEIGHT && f->sums.accumulator->planes == 1 && load_bytes(&f->sums) == VEC_BYTES &&
                         VEC_BYTES < TR_CACHE_LINE_BYTES;
    int64_t column = 0;
    for (; in_twos && column + 2 * lanes <= columns; column += 2 * lanes)
        weigh_across(f, &at, form, height, column, 2);
    for (; column < columns; column += lanes)
        weigh_across(f, &at, form, height, tr_min(column, columns - lanes), 1);
}

#endif
