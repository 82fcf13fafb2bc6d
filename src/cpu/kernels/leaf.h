/* A leaf: one vector from each of up to TR_LEAF_ROWS rows, merged in registers. */
#ifndef TR_CPU_KERNELS_LEAF_H
#define TR_CPU_KERNELS_LEAF_H

#include "core/arithmetic.h"
#include "cpu/kernels/state.h"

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

INLINE state load_row(const kernel *f, const leaf *at, int64_t row)
{
    /* With the offset as a count of elements, one index register serves both the data and the mask. */
    if (f->traits & TR_MASKED) {
        const ptrdiff_t elements = row * (at->row_stride >> __builtin_ctz((unsigned)f->input_bytes));
        return numbered(f, load_input(f, &at->from, elements * f->input_bytes), row);
    }
    return numbered(f, load_input(f, &at->from, row * at->row_stride), row);
}

/* Prefetches so many adjacent loads. If their number is not a constant, it is rounded up to four cache lines, to save
 * branches. */
INLINE void prefetch(const kernel *f, const char *p, int64_t vectors)
{
    const int64_t bytes = vectors * load_bytes(f);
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

/* Merges the even rows in one tree, the odd rows in another, and then the two. Merging commutes, so this can start from
 * the last row, whichever tree it is in. */
INLINE state merge_in_two_trees(const kernel *f, const leaf *at, int rows, state last)
{
    const int before = rows - 1;
    const int own = before & 1;
    const int other = own ^ 1;
    if (before & 2)
        last = merge(f, load_row(f, at, before - 2), last);
    if (before & 4)
        last = merge(f, merge_two(f, at, own, own + 2), last);
    if (other >= before)
        return last;
    state rest = load_row(f, at, other);
    if (other + 2 < before)
        rest = merge(f, rest, load_row(f, at, other + 2));
    if (other + 6 < before)
        rest = merge(f, rest, merge_two(f, at, other + 4, other + 6));
    else if (other + 4 < before)
        rest = merge(f, rest, load_row(f, at, other + 4));
    return merge(f, rest, last);
}

INLINE state tree_of_four(const kernel *f, const leaf *at, int tree, int before)
{
    const state first = load_row(f, at, tree);
    return tree + 4 < before ? merge(f, first, load_row(f, at, tree + 4)) : first;
}

/* Row r goes to tree r mod 4. This needs five rows or more; with fewer, two trees give the same order. */
INLINE state merge_in_four_trees(const kernel *f, const leaf *at, int rows, state last)
{
    const int before = rows - 1;
    const int own = before & 3;
    last = merge(f, merge(f, load_row(f, at, own), last), tree_of_four(f, at, own ^ 2, before));
    return merge(f, merge(f, tree_of_four(f, at, own ^ 1, before), tree_of_four(f, at, own ^ 3, before)), last);
}

INLINE state merge_rows(const kernel *f, const leaf *at, int rows, int trees, state last)
{
    if (!(f->accumulator->traits & TR_ORDERED) || trees == 1)
        return merge_in_one_tree(f, at, rows, last);
    return trees == 2 || rows <= 4 ? merge_in_two_trees(f, at, rows, last) : merge_in_four_trees(f, at, rows, last);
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

/* Points `at` to one column of vectors in a leaf, or to a copy if loading that would pass `end`. Returns the state of
 * the last row, which has only `last_width` columns. */
INLINE state open_leaf(const kernel *f, leaf *at, int rows, int64_t column, int64_t last_width, const char *end,
                       padded_leaf *copy)
{
    if (column + lanes_of(f) <= last_width) {
        at->from.at += column * f->input_bytes;
        return load_row(f, at, rows - 1);
    }
    const bool absent = column >= last_width;
    at->from.at += column * f->input_bytes;
    const char *last = absent ? at->from.at : at->from.at + (rows - 1) * at->row_stride;
    if (absent && rows == 1)
        return identity(f);
    const char *highest = at->from.at + tr_max(0, (rows - 2) * at->row_stride);
    if (UNLIKELY(end - last < load_bytes(f) || (rows > 1 && end - highest < load_bytes(f)))) {
        pad_leaf(copy, at->from.at, at->row_stride, rows, last, end);
        if (f->traits & TR_MASKED)
            at->from.key.mask_base =
                pad_mask(copy, at->from.at, at->row_stride, rows, last, end, at->from.key.mask_base, f->input_bytes);
        at->from.at = copy->rows[0];
        at->row_stride = VEC_BYTES;
        last = copy->rows[rows - 1];
    }
    const vec present = vec_first_bytes(absent ? 0 : (last_width - column) * f->accumulator->lane_bytes);
    return only(f, present, numbered(f, load_input(f, &at->from, last - at->from.at), rows - 1));
}

#endif
