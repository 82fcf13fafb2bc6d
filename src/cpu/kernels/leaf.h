/* A leaf: one vector from each of up to TR_LEAF_ROWS rows, merged in registers. */
#ifndef TR_CPU_KERNELS_LEAF_H
#define TR_CPU_KERNELS_LEAF_H

#include "core/arithmetic.h"
#include "cpu/kernels/state.h"

typedef bool columns_fn(const tr_tile *tile);

typedef struct leaf {
    reader from;
    ptrdiff_t row_stride;
} leaf;

INLINE int64_t row_width(const kernel *f)
{
    return f->accumulator->traits & TR_ORDERED ? TR_ORDER_LANES : lanes_of(f);
}

/* Returns whether each block is simply a row of the tensor: adjacent elements, seen as rows of row_width. */
INLINE bool is_row(const kernel *f, const tr_tile *tile)
{
    return tile->width == row_width(f) && tile->row_stride == row_width(f) * f->input_bytes && tile->trees == 1;
}

INLINE state read_row(const kernel *f, const leaf *at, int64_t row)
{
    /* With the offset as a count of elements, one index register serves both the data and the mask. */
    const ptrdiff_t elements = row * (at->row_stride >> __builtin_ctz((unsigned)f->input_bytes));
    const ptrdiff_t offset = f->traits & TR_MASKED ? elements * f->input_bytes : row * at->row_stride;
    return numbered(f, load_input(f, &at->from, offset), row);
}

INLINE state load_row(const kernel *f, const leaf *at, int64_t row)
{
    return f->load_row(at, row);
}

/* Prefetches so many adjacent loads. If their number is not a constant, it is rounded up to four cache lines, to save
 * branches. */
INLINE void prefetch(const kernel *f, const char *p, int64_t vectors)
{
    const int64_t bytes = vectors * load_bytes(f);
    if (!__builtin_constant_p(bytes) || bytes > TR_CACHE_LINE_BYTES)
        __asm__("" : "+r"(p)); /* gcc would otherwise keep the offset of each line in a register of its own. */
    UNROLLED
    for (int line = 0; line < 16 * TR_CACHE_LINE_BYTES; line += TR_CACHE_LINE_BYTES) {
        if (line >= bytes && (__builtin_constant_p(bytes) || line % (4 * TR_CACHE_LINE_BYTES) == 0))
            break;
        __builtin_prefetch(p + line);
    }
}

INLINE state merge_two(const kernel *f, const leaf *at, int64_t row, int64_t other)
{
    return merge(f, load_row(f, at, row), load_row(f, at, other));
}

INLINE state merge_four(const kernel *f, const leaf *at, int64_t row, int64_t step)
{
    return merge(f, merge_two(f, at, row, row + step), merge_two(f, at, row + 2 * step, row + 3 * step));
}

INLINE state merge_eight(const kernel *f, const leaf *at)
{
    return merge(f, merge_four(f, at, 0, 1), merge_four(f, at, 4, 1));
}

/* Merges `rows` rows as a tree of neighbouring pairs. The caller has loaded the last, which may be incomplete. */
INLINE state merge_in_one_tree(const kernel *f, const leaf *at, int rows, state last)
{
    const int before = rows - 1;
    if (before & 1)
        last = merge(f, load_row(f, at, before - 1), last);
    if (before & 2)
        last = merge(f, merge_two(f, at, before & 4, (before & 4) + 1), last);
    if (before & 4)
        last = merge(f, merge_four(f, at, 0, 1), last);
    return last;
}

/* The order in which an ordered accumulator merges a leaf whose rows are dealt in turn to 1, 2 or 4 trees. Each is a
 * complete tree of eight places, of which some may be empty. With four trees and six rows:
 *
 *     ((0 4) (2 -)) ((1 5) (3 -))
 *
 * Merging commutes, so it can start from the last row, here 5. That takes in its neighbour, then the pair beside those
 * two, and then the other four. `others` lists the rows of those seven places, here 1, 3 7, 0 4 2 6. */
typedef struct leaf_order {
    int rows;
    int others[TR_LEAF_ROWS - 1];
    bool is_one_tree; /* This is set only if it is a constant. The rows then need fewer tests. */
    int filled;       /* Bit i is set if the leaf has the row others[i]. */
} leaf_order;

INLINE leaf_order order_of(int rows, int trees)
{
    static const uint8_t row_at[3][TR_LEAF_ROWS] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {0, 2, 4, 6, 1, 3, 5, 7}, {0, 4, 2, 6, 1, 5, 3, 7}};
    static const uint8_t place_of[3][TR_LEAF_ROWS] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {0, 4, 1, 5, 2, 6, 3, 7}, {0, 4, 2, 6, 1, 5, 3, 7}};
    const int way = trees >> 1;
    const int last = place_of[way][rows - 1];
    const int pair = (last ^ 2) & 6;
    const int four = (last ^ 4) & 4;
    const int r[] = {row_at[way][last ^ 1], row_at[way][pair],     row_at[way][pair + 1], row_at[way][four],
                     row_at[way][four + 1], row_at[way][four + 2], row_at[way][four + 3]};
    return (leaf_order){rows,
                        {r[0], r[1], r[2], r[3], r[4], r[5], r[6]},
                        __builtin_constant_p(trees) && trees == 1,
                        (r[0] < rows) | (r[1] < rows) << 1 | (r[2] < rows) << 2 | (r[3] < rows) << 3 |
                            (r[4] < rows) << 4 | (r[5] < rows) << 5 | (r[6] < rows) << 6};
}

/* Merges the row others[i] with the next, if the leaf has that. */
INLINE state merge_pair(const kernel *f, const leaf *at, const leaf_order *order, int i)
{
    const state s = load_row(f, at, order->others[i]);
    return order->filled & 2 << i ? merge(f, s, load_row(f, at, order->others[i + 1])) : s;
}

/* The caller has loaded the last row, which may be incomplete. */
INLINE state merge_rows(const kernel *f, const leaf *at, const leaf_order *order, state last)
{
    if (!(f->accumulator->traits & TR_ORDERED) || order->is_one_tree)
        return merge_in_one_tree(f, at, order->rows, last);
    if (order->filled & 1)
        last = merge(f, load_row(f, at, order->others[0]), last);
    if (order->filled & 1 << 1)
        last = merge(f, merge_pair(f, at, order, 1), last);
    if (!(order->filled & 1 << 3))
        return last;
    const state s = merge_pair(f, at, order, 3);
    return merge(f, order->filled & 1 << 5 ? merge(f, s, merge_pair(f, at, order, 5)) : s, last);
}

/* Returns all ones in the lanes that no further input can change. */
INLINE vec final_lanes(const kernel *f, state s, vec limit)
{
    if (f->accumulator->traits & TR_KEYED)
        return vec_greater(s.plane[0], limit, f->accumulator->lane_bytes);
    return VEC_INT(s.plane[0], ==, (vec){0}, f->accumulator->lane_bytes);
}

INLINE vec limit_of(const kernel *f, const tr_tile *t)
{
    return vec_splat(f->accumulator->traits & TR_KEYED ? t->source.key->limit : 0, f->accumulator->lane_bytes);
}

/* Room for a leaf that lies too near the end of the source to load whole vectors from. */
typedef struct padded_leaf {
    _Alignas(VEC_BYTES) char rows[TR_LEAF_ROWS][VEC_BYTES];
    char mask[TR_LEAF_ROWS * VEC_BYTES];
} padded_leaf;

/* Copies such a leaf, with zeros for what lies past `end`. One plane is enough: buffers of states have room to spare,
 * so this is needed only for a caller's tensor. */
static __attribute__((noinline, unused)) void pad_leaf(padded_leaf *copy, const char *first, ptrdiff_t row_stride,
                                                       int rows, const char *last, const char *end)
{
    for (int row = 0; row < rows; row++) {
        const char *p = row < rows - 1 ? first + row * row_stride : last;
        vec_store(copy->rows[row], end - p >= VEC_BYTES ? vec_load(p) : (vec){0});
        if (end - p < VEC_BYTES)
            memcpy(copy->rows[row], p, (size_t)(end - p));
    }
}

/* Does for the mask what pad_leaf does for the data, and returns the mask base of the copy. */
static __attribute__((noinline, unused)) uintptr_t pad_mask(padded_leaf *copy, const char *first, ptrdiff_t row_stride,
                                                            int rows, const char *last, const char *end,
                                                            uintptr_t mask_base, int element_bytes)
{
    const int64_t row_length = VEC_BYTES / element_bytes;
    memset(copy->mask, 0, (size_t)(rows * row_length));
    for (int row = 0; row < rows; row++) {
        const char *p = row < rows - 1 ? first + row * row_stride : last;
        memcpy(copy->mask + row * row_length, mask_of(p, mask_base, element_bytes),
               (size_t)tr_min(row_length, (end - p) / element_bytes));
    }
    return tr_mask_base(copy->rows[0], (uintptr_t)copy->mask, element_bytes);
}

/* Points `at` to a copy of one column of vectors in a leaf, and returns the address of its last row, which was `last`.
 */
INLINE const char *pad(kernel_sizes k, leaf *at, int rows, const char *last, const char *end, padded_leaf *copy)
{
    pad_leaf(copy, at->from.at, at->row_stride, rows, last, end);
    if (k.masked)
        at->from.key.mask_base =
            pad_mask(copy, at->from.at, at->row_stride, rows, last, end, at->from.key.mask_base, k.input_bytes);
    at->from.at = copy->rows[0];
    at->row_stride = VEC_BYTES;
    return copy->rows[rows - 1];
}

/* Returns the state of a leaf's last row, which has only `left` more columns. If loading the leaf would pass `end`,
 * this first points `at` to a copy. */
INLINE state open_leaf(const kernel *f, leaf *at, int rows, int64_t left, const char *end, padded_leaf *copy)
{
    if (left <= 0 && rows == 1)
        return identity(f);
    const char *last = left <= 0 ? at->from.at : at->from.at + (rows - 1) * at->row_stride;
    const char *highest = at->from.at + tr_max(0, (rows - 2) * at->row_stride);
    if (left < lanes_of(f) && UNLIKELY(end - last < load_bytes(f) || end - highest < load_bytes(f)))
        last = pad(sizes_of(f), at, rows, last, end, copy);
    const state s = numbered(f, load_input(f, &at->from, last - at->from.at), rows - 1);
    return left < lanes_of(f) ? only(f, vec_first_bytes(tr_max(left, 0) * f->accumulator->lane_bytes), s) : s;
}

#endif
