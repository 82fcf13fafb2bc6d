/* The weighted loop along rows of the tensor. A row is read as lines of TR_ORDER_LANES elements, which merge as a tree
 * of neighbouring pairs. */
#ifndef TR_CPU_KERNELS_WEIGHTED_ROWS_H
#define TR_CPU_KERNELS_WEIGHTED_ROWS_H

#include "cpu/kernels/weighted/terms.h"

enum { MOST_LINE_VECTORS = TR_ORDER_LANES * 8 / VEC_BYTES, MOST_TREE_ROWS = 50 /* for 2^56 elements */ };

typedef struct weighted_line {
    const char *elements, *weights;
} weighted_line;

typedef struct line_copy {
    char bytes[TR_ORDER_LANES * 8];
} line_copy;

INLINE int line_vectors(const weigher *f)
{
    return TR_ORDER_LANES / lanes_of(&f->sums);
}

INLINE weighted_line lines_on(const weigher *f, weighted_line at, int64_t lines)
{
    return (weighted_line){at.elements + lines * TR_ORDER_LANES * f->sums.input_bytes,
                           at.weights + lines * TR_ORDER_LANES * weight_bytes(f)};
}

/* These four merge 1, 2, 4 or 8 lines, in the vector that lies `vector` vectors along each. */
INLINE state weigh_line(const weigher *f, weighted_line at, int vector)
{
    return weigh(f, load_elements(f, at.elements + (ptrdiff_t)vector * load_bytes(&f->sums)),
                 vec_load(at.weights + (ptrdiff_t)vector * VEC_BYTES));
}

INLINE state weigh_two_lines(const weigher *f, weighted_line at, int vector)
{
    return merge(&f->sums, weigh_line(f, at, vector), weigh_line(f, lines_on(f, at, 1), vector));
}

INLINE state weigh_four_lines(const weigher *f, weighted_line at, int vector)
{
    return merge(&f->sums, weigh_two_lines(f, at, vector), weigh_two_lines(f, lines_on(f, at, 2), vector));
}

INLINE state weigh_eight_lines(const weigher *f, weighted_line at, int vector)
{
    return merge(&f->sums, weigh_four_lines(f, at, vector), weigh_four_lines(f, lines_on(f, at, 4), vector));
}

INLINE void prefetch_weighted_lines(const weigher *f, const tr_weighted_tile *t, weighted_line at, int lines)
{
    UNROLLED
    for (int line = 0; line < lines * TR_ORDER_LANES * f->sums.input_bytes; line += TR_CACHE_LINE_BYTES)
        __builtin_prefetch(at.elements + t->ahead + line);
}

static __attribute__((noinline, unused)) const char *copy_line(line_copy *copy, const char *p, const char *end)
{
    *copy = (line_copy){0};
    return memcpy(copy->bytes, p, (size_t)(end - p));
}

/* Returns `p`, or a padded copy of what lies there if a whole line would pass `end`. */
INLINE const char *whole_line(line_copy *copy, const char *p, const char *end, int element_bytes)
{
    return UNLIKELY(end - p < (ptrdiff_t)TR_ORDER_LANES * element_bytes) ? copy_line(copy, p, end) : p;
}

INLINE void weigh_row_leaves(const weigher *f, const tr_weighted_tile *t, weighted_line at, int64_t leaves, vec *tree)
{
    const kernel *k = &f->sums;
    const int vectors = line_vectors(f);
    for (int64_t i = 0; i < leaves; i++, at = lines_on(f, at, TR_LEAF_ROWS)) {
        state s[MOST_LINE_VECTORS];
        prefetch_weighted_lines(f, t, at, TR_LEAF_ROWS);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            s[v] = weigh_eight_lines(f, at, v);
        int level = 0;
        for (; i >> level & 1; level++) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                s[v] = merge(k, get(k, tree, level * vectors + v), s[v]);
        }
        UNROLLED
        for (int v = 0; v < vectors; v++)
            put(k, tree, level * vectors + v, s[v]);
    }
}

/* Leaves the lanes of a row in `s`. `last` is its last line, in which only the lanes `present` count. */
INLINE void weigh_row(const weigher *f, const tr_weighted_tile *t, weighted_line at, weighted_line last,
                      const vec *present, state *s)
{
    const kernel *k = &f->sums;
    const int vectors = line_vectors(f);
    const int64_t before = (t->rows - 1) / TR_ORDER_LANES;
    vec tree[MOST_TREE_ROWS * MOST_LINE_VECTORS * 2];
    weigh_row_leaves(f, t, at, before / TR_LEAF_ROWS, tree);

    at = lines_on(f, at, before);
    prefetch_weighted_lines(f, t, at, 1);
    UNROLLED
    for (int v = 0; v < vectors; v++)
        s[v] = weigh(f, load_elements(f, last.elements + (ptrdiff_t)v * load_bytes(k)) & present[v],
                     vec_load(last.weights + (ptrdiff_t)v * VEC_BYTES) & present[v]);
    UNROLLED
    for (int round = 0; round < 3; round++) {
        if (!(before >> round & 1))
            continue;
        at = lines_on(f, at, -(1 << round));
        prefetch_weighted_lines(f, t, at, 1 << round);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            s[v] = merge(k,
                         round == 0   ? weigh_line(f, at, v)
                         : round == 1 ? weigh_two_lines(f, at, v)
                                      : weigh_four_lines(f, at, v),
                         s[v]);
    }
    for (uint64_t left = (uint64_t)before / TR_LEAF_ROWS; left; left &= left - 1) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            s[v] = merge(k, get(k, tree, __builtin_ctzll(left) * vectors + v), s[v]);
    }
}

/* Folds the vectors of a line in half until one is left. */
INLINE state fold_line(const weigher *f, state *s)
{
    UNROLLED
    for (int round = 1; round <= __builtin_ctz((unsigned)line_vectors(f)); round++) {
        const int half = line_vectors(f) >> round;
        UNROLLED
        for (int v = 0; v < half; v++)
            s[v] = merge(&f->sums, s[v], s[v + half]);
    }
    return s[0];
}

INLINE void weigh_rows(const weigher *f, const tr_weighted_tile *tile)
{
    const tr_weighted_tile t = *tile;
    const kernel *k = &f->sums;
    const int lanes = lanes_of(k);
    const int64_t before = (t.rows - 1) / TR_ORDER_LANES;
    vec present[MOST_LINE_VECTORS];
    UNROLLED
    for (int v = 0; v < line_vectors(f); v++) {
        const int64_t width = t.rows - before * TR_ORDER_LANES - (int64_t)v * lanes;
        present[v] = vec_first_bytes(tr_max(0, tr_min(width, lanes)) * weight_bytes(f));
    }

    line_copy elements_copy;
    line_copy weights_copy;
    weighted_line last = {NULL, NULL};
    for (int64_t first = 0; first < t.blocks; first += lanes) {
        vec merged[2 * VEC_BYTES / 4];
        const int64_t count = tr_min(lanes, t.blocks - first);
        for (int64_t block = first; block < first + count; block++) {
            const weighted_line at = {t.elements.data + block * t.elements.block_stride,
                                      t.weights.data + block * t.weights.block_stride};
            const weighted_line end = lines_on(f, at, before);
            last.elements = whole_line(&elements_copy, end.elements, t.elements.end, k->input_bytes);
            if (block == 0 || t.weights.block_stride != 0)
                last.weights = whole_line(&weights_copy, end.weights, t.weights.end, weight_bytes(f));
            state s[MOST_LINE_VECTORS];
            weigh_row(f, &t, at, last, present, s);
            if (t.lanes == 1) {
                put(k, merged, block - first, fold_line(f, s));
                continue;
            }
            UNROLLED
            for (int v = 0; v < line_vectors(f); v++)
                store_state(k, t.target.data + (block * line_vectors(f) + v) * VEC_BYTES, t.target.plane_stride, s[v]);
        }
        if (t.lanes > 1)
            continue;
        for (int64_t row = count; row < lanes; row++)
            put(k, merged, row, identity(k));
        store_state(k, t.target.data + first * weight_bytes(f), t.target.plane_stride, fold_lanes(k, merged));
    }
}

#endif
