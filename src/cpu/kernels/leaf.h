/* A leaf: one vector from each of up to TR_LEAF_ROWS rows, merged in registers. */
#ifndef TR_CPU_KERNELS_LEAF_H
#define TR_CPU_KERNELS_LEAF_H

#include "core/arithmetic.h"
#include "cpu/kernels/state.h"

typedef struct leaf {
    const char *first;
    ptrdiff_t row_stride, plane_stride;
} leaf;

INLINE state load_row(const family *f, leaf at, int64_t row)
{
    return load_input(f, at.first + row * at.row_stride, at.plane_stride);
}

/* Which row stands at each place of the pairwise tree, when the rows are dealt to 1, 2 or 4 lanes. */
INLINE int row_at(int lanes, int place)
{
    if (lanes == 1)
        return place;
    if (lanes == 2)
        return (place & 3) * 2 + (place >> 2);
    return (place & 1) * 4 + (place & 2) + (place >> 2);
}

/* Merges `rows` rows, of which the last is given. With constant `rows` and `lanes` this is straight-line code. */
INLINE state merge_rows(const family *f, leaf at, int rows, int lanes, state last)
{
    state v[TR_LEAF_ROWS];
    UNROLLED
    for (int place = 0; place < TR_LEAF_ROWS; place++) {
        const int row = row_at(lanes, place);
        v[place] = row < rows - 1 ? load_row(f, at, row) : last;
    }
    /* Every subtree starts with its lowest row, so it is empty just when that row is missing. */
    UNROLLED
    for (int span = 1; span < TR_LEAF_ROWS; span *= 2) {
        UNROLLED
        for (int place = 0; place < TR_LEAF_ROWS; place += 2 * span)
            if (row_at(lanes, place + span) < rows)
                v[place] = merge(f, v[place], v[place + span]);
    }
    return v[0];
}

INLINE state merge_two(const family *f, leaf at, int64_t row)
{
    return merge(f, load_row(f, at, row), load_row(f, at, row + 1));
}

INLINE state merge_four(const family *f, leaf at, int64_t row)
{
    return merge(f, merge_two(f, at, row), merge_two(f, at, row + 2));
}

INLINE state merge_eight(const family *f, leaf at)
{
    return merge(f, merge_four(f, at, 0), merge_four(f, at, 4));
}

/* merge_rows in one lane, with only three tests on a count that is not constant. */
INLINE state merge_some(const family *f, leaf at, int rows, state last)
{
    const int before = rows - 1;
    if (before & 1)
        last = merge(f, load_row(f, at, before - 1), last);
    if (before & 2)
        last = merge(f, merge_two(f, at, before & 4), last);
    if (before & 4)
        last = merge(f, merge_four(f, at, 0), last);
    return last;
}

/* Room for a leaf that lies too near the end of the source to load whole vectors from. */
typedef struct padded_leaf {
    _Alignas(VEC_BYTES) char rows[TR_LEAF_ROWS][VEC_BYTES];
} padded_leaf;

/* Only a caller's tensor ends without slack, and that has one plane. */
static __attribute__((noinline, cold)) void pad_leaf(padded_leaf *copy, const char *first, ptrdiff_t row_stride,
                                                     int rows, const char *last, const char *end)
{
    memset(copy, 0, sizeof *copy);
    for (int row = 0; row < rows; row++) {
        const char *p = row < rows - 1 ? first + row * row_stride : last;
        memcpy(copy->rows[row], p, (size_t)tr_min(VEC_BYTES, end - p));
    }
}

/* Readies the vector at `column` of a leaf whose last row is `last_width` wide, and returns that row's state. */
INLINE state open_leaf(const family *f, leaf *at, int rows, int64_t column, int64_t last_width, const char *end,
                       padded_leaf *copy)
{
    const int64_t last_column = tr_min(column, last_width);
    const char *last = at->first + (rows - 1) * at->row_stride + last_column * f->input_bytes;
    at->first += column * f->input_bytes;
    const char *highest = at->first + tr_max(0, (rows - 2) * at->row_stride);
    if (UNLIKELY(end - last < load_bytes(f) || (rows > 1 && end - highest < load_bytes(f)))) {
        pad_leaf(copy, at->first, at->row_stride, rows, last, end);
        *at = (leaf){copy->rows[0], VEC_BYTES, 0};
        last = copy->rows[rows - 1];
    }
    const vec present = vec_first_bytes(tr_min(last_width - last_column, lanes_of(f)) * f->algebra->lane_bytes);
    return only(f, present, load_input(f, last, at->plane_stride));
}

#endif
