/* The parts of the weighted loop along rows that are compiled for each kernel.
 *
 * A row is read as lines of TR_ORDER_LANES elements, which merge as a tree of neighbouring pairs. Each part takes a
 * group of rows that share their weights, so that it can load those once. */
#ifndef TR_CPU_KERNELS_WEIGHTED_ROW_PARTS_H
#define TR_CPU_KERNELS_WEIGHTED_ROW_PARTS_H

#include "core/cache_tree.h"
#include "cpu/kernels/weighted/terms.h"

enum { MOST_LINE_VECTORS = TR_ORDER_LANES * 8 / VEC_BYTES };

typedef struct row_group {
    const char *elements, *weights;
    int64_t rows;
    ptrdiff_t stride, ahead;
    vec *cache_tree; /* Each of its rows has a line of states for each of TR_ROWS_TOGETHER rows of the tensor. */
} row_group;

/* What is left of each row after its whole leaves: `count` vectors from number `start` on. They are those at one place
 * in each line, or with `is_whole_row` all that the row has. */
typedef struct row_end {
    int64_t start;
    int count, place;
    bool is_whole_row;
    uint64_t merges; /* The rows of the cache tree that are in use. */

    /* The last vector lies so many bytes into the row, and only its lanes `present` count. Its weights are 0 in the
     * others. */
    uintptr_t last;
    vec present, last_weights;
} row_end;

INLINE int line_vectors(const kernel *k)
{
    return TR_ORDER_LANES / lanes_of(k);
}

/* Returns the place in the cache tree of one vector of one row of a group. */
INLINE vec *tree_at(const kernel *k, vec *tree, int level, int64_t row, int place)
{
    return tree + (((ptrdiff_t)level * TR_ROWS_TOGETHER + row) * line_vectors(k) + place) * k->accumulator->planes;
}

/* Weighs `count` vectors that lie `step` vectors apart, of which the caller has loaded the last. They are dealt to
 * `trees` trees of neighbouring pairs, which then fold in half. */
INLINE state weigh_vectors(const weigher *f, const char *elements, const vec *weights, vec last, int count, int step,
                           int trees)
{
    state s[TR_LEAF_ROWS];
    UNROLLED
    for (int i = 0; i < count; i++)
        s[i] = weigh(f, i + 1 == count ? last : load_elements(f, elements + (ptrdiff_t)i * step * load_bytes(&f->sums)),
                     weights[i]);
    UNROLLED
    for (int round = 0; round < 3; round++) {
        const int dealt_rounds = 3 - __builtin_ctz((unsigned)trees);
        const int distance = round < dealt_rounds ? trees << round : trees >> (round - dealt_rounds + 1);
        UNROLLED
        for (int i = 0; i + distance < count; i++)
            if (round < dealt_rounds ? i % (2 * distance) < trees : i < distance)
                s[i] = merge(&f->sums, s[i], s[i + distance]);
    }
    return s[0];
}

INLINE void load_weights(vec *weights, const char *p, int count, int step)
{
    UNROLLED
    for (int i = 0; i < count; i++)
        weights[i] = vec_load(p + (ptrdiff_t)i * step * VEC_BYTES);
}

/* Takes the vectors at `places` places from `first` on, in the lines of leaf number `index`, into the cache tree. */
INLINE void weigh_row_leaf(const weigher *f, row_group group, int64_t index, int first, int places)
{
    const kernel *k = &f->sums;
    const int step = line_vectors(k);
    const int64_t start = index * TR_LEAF_ROWS * step + first;
    const int level = tr_cache_tree_level(index);
    const char *p = group.elements + start * load_bytes(k);
    vec weights[TR_LEAF_ROWS];
    load_weights(weights, group.weights + start * VEC_BYTES, TR_LEAF_ROWS, step);
    for (int64_t row = 0; row < group.rows; row++, p += group.stride) {
        prefetch(k, p + group.ahead + (ptrdiff_t)first * (TR_LEAF_ROWS - 1) * load_bytes(k),
                 (int64_t)places * TR_LEAF_ROWS);
        state s[MOST_LINE_VECTORS];
        UNROLLED
        for (int v = 0; v < places; v++) {
            const char *own = p + (ptrdiff_t)v * load_bytes(k);
            if (places > 1)
                load_weights(weights, group.weights + (start + v) * VEC_BYTES, TR_LEAF_ROWS, step);
            s[v] = weigh_vectors(f, own, weights,
                                 load_elements(f, own + (ptrdiff_t)(TR_LEAF_ROWS - 1) * step * load_bytes(k)),
                                 TR_LEAF_ROWS, step, 1);
        }
        for (int below = 0; below < level; below++) {
            UNROLLED
            for (int v = 0; v < places; v++)
                s[v] = merge(k, get(k, tree_at(k, group.cache_tree, below, row, first), v), s[v]);
        }
        UNROLLED
        for (int v = 0; v < places; v++)
            put(k, tree_at(k, group.cache_tree, level, row, first), v, s[v]);
    }
}

/* For many rows, it keeps the weights of one place in registers. For few, it reads each leaf in order. */
INLINE void weigh_row_leaves(const weigher *f, const row_group *given, int64_t leaves)
{
    const row_group group = *given;
    const int places = line_vectors(&f->sums);
    if (group.rows <= 2 && places > 1) {
        for (int64_t index = 0; index < leaves; index++)
            weigh_row_leaf(f, group, index, 0, places);
        return;
    }
    for (int64_t index = 0; index < leaves; index++) {
        NOT_UNROLLED
        for (int place = 0; place < places; place++)
            weigh_row_leaf(f, group, index, place, 1);
    }
}

/* The last two arguments are those of `end`, as constants. */
INLINE void weigh_ends_of(const weigher *f, const row_group *group, const row_end *end, vec *target, int count,
                          bool is_whole_row)
{
    const kernel *k = &f->sums;
    const int step = is_whole_row ? 1 : line_vectors(k);
    const ptrdiff_t start = is_whole_row ? 0 : end->start * load_bytes(k);
    const ptrdiff_t ahead = group->ahead + (ptrdiff_t)end->place * (count - 1) * load_bytes(k);
    const ptrdiff_t stride = group->stride;
    const uintptr_t last = end->last - (uintptr_t)start;
    const uint64_t merges = is_whole_row ? 0 : end->merges;
    const vec present = end->present;
    const vec *tree = tree_at(k, group->cache_tree, 0, 0, end->place);
    const vec *after = target + group->rows * step * k->accumulator->planes;
    vec weights[TR_LEAF_ROWS];
    load_weights(weights, group->weights + end->start * VEC_BYTES, count - 1, step);
    weights[count - 1] = end->last_weights;
    for (const char *p = group->elements + start; target < after; p += stride) {
        prefetch(k, p + ahead, count);
        const vec tail = load_elements(f, (const char *)((uintptr_t)p + last)); // NOLINT(performance-no-int-to-ptr)
        state s = weigh_vectors(f, p, weights, tail & present, count, step, is_whole_row ? line_vectors(k) : 1);
        for (uint64_t left = merges; left; left &= left - 1)
            s = merge(k, get(k, tree, (int64_t)__builtin_ctzll(left) * TR_ROWS_TOGETHER * step), s);
        put(k, target, 0, s);
        target += (ptrdiff_t)step * k->accumulator->planes;
        tree += (ptrdiff_t)step * k->accumulator->planes;
    }
}

/* Leaves a state for each row: side by side if `end` is the whole row, and otherwise a line apart. */
INLINE void weigh_row_ends(const weigher *f, const row_group *group, const row_end *end, vec *target)
{
    UNROLLED
    for (int count = 1; count <= TR_LEAF_ROWS; count++) {
        if (count == end->count && f->takes_short_rows && line_vectors(&f->sums) > 1 && end->is_whole_row)
            weigh_ends_of(f, group, end, target, count, true);
        else if (count == end->count)
            weigh_ends_of(f, group, end, target, count, false);
    }
}

/* Folds the vectors of each row's line in half until one is left. */
INLINE void fold_lines(const kernel *k, vec *lines, int64_t count)
{
    const int vectors = line_vectors(k);
    for (int64_t row = 0; vectors > 1 && row < count; row++) {
        state s[MOST_LINE_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++)
            s[v] = get(k, lines, row * vectors + v);
        UNROLLED
        for (int round = 1; round <= __builtin_ctz((unsigned)vectors); round++) {
            const int left = vectors >> round;
            UNROLLED
            for (int v = 0; v < left; v++)
                s[v] = merge(k, s[v], s[v + left]);
        }
        put(k, lines, row, s[0]);
    }
}

/* Stores the `vectors` of states that each of some rows has: as they are if `keeps_lanes`, and otherwise folded to one.
 */
INLINE void store_rows(const kernel *k, vec *states, int64_t rows, int vectors, bool keeps_lanes, tr_states target)
{
    if (keeps_lanes) {
        for (int64_t v = 0; v < rows * vectors; v++)
            store_state(k, target.data + v * VEC_BYTES, target.plane_stride, get(k, states, v));
        return;
    }
    if (vectors > 1)
        fold_lines(k, states, rows);
    for (int64_t row = rows; row & (lanes_of(k) - 1); row++)
        put(k, states, row, identity(k));
    for (int64_t row = 0; row < rows; row += lanes_of(k))
        store_state(k, target.data + row * k->accumulator->lane_bytes, target.plane_stride,
                    fold_lanes(k, states + row * k->accumulator->planes));
}

#endif
