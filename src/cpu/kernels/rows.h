/* The rows loop, for blocks that are plain rows of the tensor. Each row is merged in registers down to one vector. A
 * vector's worth of those are then halved together, which leaves one state for each row. */
#ifndef TR_CPU_KERNELS_ROWS_H
#define TR_CPU_KERNELS_ROWS_H

#include "cpu/kernels/leaf.h"

enum {
    MOST_VECTORS = TR_ORDER_LANES * 8 / VEC_BYTES, /* The most vectors that the lanes of the summation order take. */
    ROW_TREE_LEVELS = 4,
    MERGED_VECTORS = 128 /* Room for a step of rows, or for 16, with all their planes. */
};
_Static_assert(TR_MAX_ROW_LENGTH <= TR_ORDER_LANES * TR_LEAF_ROWS << ROW_TREE_LEVELS, "a row's cache tree is too low");

/* Loads of the last elements of a row may pass the end of the source. Those that start after `limit` read a padded copy
 * instead, which lies `moved` bytes further on. */
typedef struct detour {
    uintptr_t limit, moved, mask_base;
    _Alignas(VEC_BYTES) char elements[2 * MOST_VECTORS * VEC_BYTES];
    char mask[2 * TR_MAX_VECTOR_BYTES];
} detour;

/* A row is read as lines of row_width elements; or if it has no more than a leaf of vectors, as those. The last line or
 * vector may be incomplete. */
typedef struct row_shape {
    int64_t whole; /* The lines or vectors before the last. */
    vec present[MOST_VECTORS];
    ptrdiff_t offsets[MOST_VECTORS]; /* Of the last line's vectors. One that has no elements reads the first again. */
    const detour *detour;
} row_shape;

/* These two keep vectors of states in an array of `vec`, each with its planes side by side. */
INLINE void put(const kernel *f, vec *array, int64_t index, state s)
{
    store_state(f, (char *)(array + index * f->accumulator->planes), VEC_BYTES, s);
}

INLINE state get(const kernel *f, const vec *array, int64_t index)
{
    return load_state(f, (const char *)(array + index * f->accumulator->planes), VEC_BYTES);
}

INLINE int vectors_per_line(const kernel *f)
{
    return (int)row_width(f) / lanes_of(f);
}

/* Returns whether a kernel takes all the vectors of a line together. The others would run out of registers. */
INLINE bool takes_whole_lines(const kernel *f)
{
    return f->accumulator->planes == 1 && !is_compact(f);
}

/* Returns whether the last vector of a row can end with the row, and so overlap the vector before it. */
INLINE bool overlaps(const kernel *f)
{
    return f->accumulator->traits & TR_IDEMPOTENT;
}

INLINE state last_vector(const kernel *f, const reader *last, vec present, ptrdiff_t offset)
{
    const state s = load_input(f, last, offset);
    return overlaps(f) ? s : only(f, present, s);
}

/* Merges 1, 2, 4 or 8 lines, in the vector that lies `vector` vectors along each. */
INLINE state merge_lines(const kernel *f, reader from, int vector, int lines)
{
    from.at += (ptrdiff_t)vector * load_bytes(f);
    const leaf at = {from, row_width(f) * f->input_bytes};
    return lines == 1   ? load_row(f, &at, 0)
           : lines == 2 ? merge_two(f, &at, 0, 1)
           : lines == 4 ? merge_four(f, &at, 0, 1)
                        : merge_eight(f, &at);
}

/* Prefetches for `count` vectors of each of some lines. Other calls, for the other vectors, cover the rest of them. */
INLINE void prefetch_lines(const kernel *f, const reader *from, int first, int count, int lines)
{
    prefetch(f, from->at + from->ahead + (ptrdiff_t)first * lines * load_bytes(f), (int64_t)count * lines);
}

/* Takes the whole leaves of a row into a cache tree, for `count` vectors from `first` on. */
INLINE void take_leaves(const kernel *f, reader from, int64_t leaves, int first, int count, vec *tree)
{
    for (int64_t i = 0; i < leaves; i++, from.at += TR_LEAF_ROWS * row_width(f) * f->input_bytes) {
        state s[MOST_VECTORS];
        prefetch_lines(f, &from, first, count, TR_LEAF_ROWS);
        UNROLLED
        for (int v = 0; v < count; v++)
            s[v] = merge_lines(f, from, first + v, TR_LEAF_ROWS);
        int level = 0;
        for (; i >> level & 1; level++) {
            UNROLLED
            for (int v = 0; v < count; v++)
                s[v] = merge(f, get(f, tree, level * count + v), s[v]);
        }
        UNROLLED
        for (int v = 0; v < count; v++)
            put(f, tree, level * count + v, s[v]);
    }
}

/* Merges the whole leaves of a row into `s`, if the accumulator does not round and so needs no tree. */
INLINE state add_leaves(const kernel *f, reader from, int64_t leaves, vec limit, state s)
{
    for (; leaves > 0; leaves--, from.at += (ptrdiff_t)TR_LEAF_ROWS * load_bytes(f)) {
        prefetch_lines(f, &from, 0, 1, TR_LEAF_ROWS);
        s = merge(f, s, merge_lines(f, from, 0, TR_LEAF_ROWS));
        if (f->accumulator->traits & TR_CAN_END_EARLY && vec_any(final_lanes(f, s, limit)))
            break;
    }
    return s;
}

/* Merges all the lines of a row as a tree of neighbouring pairs, in `count` vectors from `first` on, and leaves them in
 * `s`. `last` reads the last line. */
INLINE void merge_row(const kernel *f, const reader *from, const reader *last, const row_shape *shape, int first,
                      int count, vec limit, state *s)
{
    const int64_t before = shape->whole;
    const ptrdiff_t line_bytes = row_width(f) * f->input_bytes;
    vec tree[ROW_TREE_LEVELS * MOST_VECTORS * TR_MAX_PLANES];
    const bool ordered = f->accumulator->traits & TR_ORDERED;
    const int64_t leaves = (int64_t)((uint64_t)before / TR_LEAF_ROWS);
    state running = identity(f);
    if (ordered && leaves > 0)
        take_leaves(f, *from, leaves, first, count, tree);
    else if (!ordered)
        running = add_leaves(f, *from, leaves, limit, running);

    reader at = *from;
    at.at += before * line_bytes;
    prefetch_lines(f, &at, first, count, 1);
    UNROLLED
    for (int v = 0; v < count; v++)
        s[v] = last_vector(f, last, shape->present[first + v], first + v == 0 ? 0 : shape->offsets[first + v]);
    UNROLLED
    for (int round = 0; round < 3; round++) {
        const int lines = 1 << round;
        if (!(before & lines))
            continue;
        at.at -= lines * line_bytes;
        prefetch_lines(f, &at, first, count, lines);
        UNROLLED
        for (int v = 0; v < count; v++)
            s[v] = merge(f, merge_lines(f, at, first + v, lines), s[v]);
    }
    if (!ordered)
        s[0] = merge(f, running, s[0]);
    for (int64_t in_tree = ordered ? leaves : 0; in_tree; in_tree &= in_tree - 1) {
        UNROLLED
        for (int v = 0; v < count; v++)
            s[v] = merge(f, get(f, tree, __builtin_ctzll((uint64_t)in_tree) * count + v), s[v]);
    }
}

/* Merges a row of any length, and folds the vectors of its lanes in half until one is left. */
INLINE state long_row(const kernel *f, const reader *from, const reader *last, const row_shape *shape, vec limit)
{
    const int vectors = vectors_per_line(f);
    state s[MOST_VECTORS];
    const int together = takes_whole_lines(f) ? vectors : 1;
    vec columns[MOST_VECTORS * TR_MAX_PLANES];
    NOT_UNROLLED
    for (int v = 0; v < vectors; v += together) {
        merge_row(f, from, last, shape, v, together, limit, s);
        if (together < vectors)
            put(f, columns, v, s[0]);
    }
    if (together < vectors) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            s[v] = get(f, columns, v);
    }
    UNROLLED
    for (int round = 1; round <= __builtin_ctz((unsigned)vectors); round++) {
        const int half = vectors >> round;
        UNROLLED
        for (int v = 0; v < half; v++)
            s[v] = merge(f, s[v], s[v + half]);
    }
    return s[0];
}

/* Does the same for a row of up to a leaf of vectors. The vectors at one place in each line make one tree. */
INLINE state short_row(const kernel *f, const reader *from, const reader *last, vec present, const leaf_order *order)
{
    const int vectors = order->rows;
    const leaf at = {*from, load_bytes(f)};
    prefetch(f, from->at + from->ahead, __builtin_constant_p(vectors) ? vectors : TR_LEAF_ROWS);
    return merge_rows(f, &at, order, last_vector(f, last, present, 0));
}

/* Prepares for loads of `reach` bytes, the first of which is `offset` bytes into each block. */
static __attribute__((noinline, unused)) void plan_detour(detour *d, kernel_sizes k, const tr_tile *t, ptrdiff_t offset,
                                                          ptrdiff_t reach)
{
    const char *end = t->source.end;
    const ptrdiff_t span = (t->blocks - 1) * t->block_stride;
    d->limit = (uintptr_t)end - (uintptr_t)reach;
    d->moved = d->mask_base = 0;
    if (end - t->source.data >= tr_max(span, 0) + offset + reach)
        return;
    const ptrdiff_t bytes = tr_min(reach, end - t->source.data - tr_min(span, 0) - offset);
    for (int i = 0; i < 2 * MOST_VECTORS; i++)
        vec_store(d->elements + (ptrdiff_t)i * VEC_BYTES, (vec){0});
    memcpy(d->elements, end - bytes, (size_t)bytes);
    d->moved = (uintptr_t)d->elements - (uintptr_t)(end - bytes);
    if (k.masked) {
        memset(d->mask, 0, sizeof d->mask);
        memcpy(d->mask, mask_of(end - bytes, t->source.mask_base, k.input_bytes), (size_t)(bytes / k.input_bytes));
        d->mask_base = tr_mask_base(d->elements, (uintptr_t)d->mask, k.input_bytes);
    }
}

/* Reduces each of `rows` rows from `block` on to one vector. If they are short, each has so many `vectors`. */
INLINE void rows_to_vectors(const kernel *f, const tr_tile *t, const row_shape *shape, bool is_short, int vectors,
                            int64_t block, int64_t rows, vec *merged)
{
    const int lane_bytes = f->accumulator->lane_bytes;
    const ptrdiff_t last_offset = overlaps(f)
                                      ? (t->rows - lanes_of(f)) * f->input_bytes
                                      : (is_short ? vectors - 1 : shape->whole * vectors_per_line(f)) * load_bytes(f);
    const leaf_order order = order_of(is_short ? vectors : 1, vectors_per_line(f));
    const uintptr_t safe_limit = overlaps(f) ? UINTPTR_MAX : shape->detour->limit;
    const vec limit = limit_of(f, t);
    reader from = reader_of(f, &t->source);
    from.at += block * t->block_stride;
    for (int64_t row = 0; row < rows; row++, from.at += t->block_stride) {
        if (f->traits & TR_SHIFTED && t->source.shifts)
            from.key.shift = vec_load_repeated(t->source.shifts + (block + row) * lane_bytes, lane_bytes);
        reader last = from;
        last.at += last_offset;
        if (UNLIKELY((uintptr_t)last.at > safe_limit)) {
            last.at = (const char *)((uintptr_t)last.at + shape->detour->moved); // NOLINT(performance-no-int-to-ptr)
            last.key.mask_base = shape->detour->mask_base;
        }
        put(f, merged, row,
            is_short ? short_row(f, &from, &last, shape->present[0], &order) : long_row(f, &from, &last, shape, limit));
    }
}

/* A short row's length matters the more, the shorter it is and the less the kernel does with each vector. So some
 * lengths have a loop of their own. */
INLINE void short_rows_to_vectors(const kernel *f, const tr_tile *t, const row_shape *shape, int64_t block,
                                  int64_t rows, vec *merged)
{
    const int most = is_light(f) ? TR_LEAF_ROWS : f->accumulator->planes == 1 ? 3 : 1;
    UNROLLED
    for (int vectors = 2; vectors <= most; vectors++)
        if (vectors == shape->whole + 1)
            rows_to_vectors(f, t, shape, true, vectors, block, rows, merged);
    if (most < TR_LEAF_ROWS && shape->whole >= most)
        rows_to_vectors(f, t, shape, true, (int)shape->whole + 1, block, rows, merged);
}

/* These three merge 2, 4 or 8 vectors that lie `step` apart, in the rounds of `halve` that end with `round`. */
INLINE state halve_two(const kernel *f, const vec *merged, int first, int step, int round)
{
    return halve(f, get(f, merged, first), get(f, merged, first + step), round);
}

INLINE state halve_four(const kernel *f, const vec *merged, int first, int step, int round)
{
    return halve(f, halve_two(f, merged, first, 2 * step, round - 1),
                 halve_two(f, merged, first + step, 2 * step, round - 1), round);
}

INLINE state halve_eight(const kernel *f, const vec *merged, int first, int step, int round)
{
    return halve(f, halve_four(f, merged, first, 2 * step, round - 1),
                 halve_four(f, merged, first + step, 2 * step, round - 1), round);
}

/* Folds the lanes of each of a vector's worth of vectors in half, until one lane is left of each. The rounds are done
 * in registers, three at a time if a state has one plane. */
INLINE state fold_lanes(const kernel *f, vec *merged)
{
    const int rounds = __builtin_ctz((unsigned)lanes_of(f));
    const int together = f->accumulator->planes == 1 ? 3 : 1;
    const int before = (rounds - 1) / together * together;
    UNROLLED
    for (int round = together - 1; round < before; round += together) {
        const int left = lanes_of(f) / 2 >> round;
        NOT_UNROLLED
        for (int i = 0; i < left; i++)
            put(f, merged, i,
                together == 1 ? halve_two(f, merged, i, left, round) : halve_eight(f, merged, i, left, round));
    }
    return rounds - before == 1   ? halve_two(f, merged, 0, 1, rounds - 1)
           : rounds - before == 2 ? halve_four(f, merged, 0, 1, rounds - 1)
                                  : halve_eight(f, merged, 0, 1, rounds - 1);
}

INLINE void reduce_rows(const kernel *f, const tr_tile *tile)
{
    const tr_tile t = *tile;
    const int lanes = lanes_of(f);
    const bool is_short = !is_compact(f) && t.rows <= (int64_t)TR_LEAF_ROWS * lanes;
    const int64_t last_width = ((t.rows - 1) & ((is_short ? lanes : row_width(f)) - 1)) + 1;
    detour around_end;
    if (!overlaps(f))
        plan_detour(&around_end, sizes_of(f), tile, (t.rows - last_width) * f->input_bytes,
                    ((last_width + lanes - 1) & -lanes) * f->input_bytes);
    row_shape shape;
    shape.whole = is_short ? (t.rows - 1) / lanes : (t.rows - 1) / row_width(f);
    shape.detour = &around_end;
    memset(shape.offsets, 0, sizeof shape.offsets);
    UNROLLED
    for (int v = 0; v < vectors_per_line(f); v++) {
        const int64_t width = tr_max(0, tr_min(last_width - (int64_t)v * lanes, lanes));
        shape.present[v] = vec_first_bytes(width * f->accumulator->lane_bytes);
        shape.offsets[v] = width > 0 ? v * load_bytes(f) : 0;
    }

    const int64_t at_once = tr_max(lanes, f->accumulator->planes <= 2 ? 32 : 16);
    for (int64_t block = 0; block < t.blocks; block += at_once) {
        vec merged[MERGED_VECTORS];
        const int64_t rows = tr_min(at_once, t.blocks - block);
        if (is_short)
            short_rows_to_vectors(f, &t, &shape, block, rows, merged);
        else
            rows_to_vectors(f, &t, &shape, false, 0, block, rows, merged);
        for (int64_t row = rows; row & (lanes - 1); row++)
            put(f, merged, row, identity(f));
        for (int64_t row = 0; row < rows; row += lanes)
            store_state(f, t.target.data + (block + row) * f->accumulator->lane_bytes, t.target.plane_stride,
                        fold_lanes(f, merged + row * f->accumulator->planes));
    }
}

#endif
