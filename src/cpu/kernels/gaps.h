/* Walking the leaves of a tile whose elements lie in runs, as tr_gaps describes. A leaf within a run is read where it
 * lies, and one that spans two is first joined in a copy. */
#ifndef TR_CPU_KERNELS_GAPS_H
#define TR_CPU_KERNELS_GAPS_H

#include "cpu/kernels/leaf.h"

enum { JOINED_BYTES = 2 * TR_STREAM_LEAF_BYTES };

/* Leaves that lie `step` bytes apart, and are prefetched `ahead`. The first is number `index` of its block. */
typedef struct stretch {
    const char *first;
    int64_t index, leaves;
    ptrdiff_t step, ahead;
} stretch;

/* Takes into the cache tree a stretch of a block that is a row of the tensor. The block's target is `to`. */
typedef void take_along_fn(const tr_tile *tile, const stretch *s, char *to);

INLINE bool may_have_gaps(const kernel *f)
{
    return f->accumulator->traits & TR_ORDERED && !(f->traits & TR_MASKED);
}

/* Copies a leaf of `bytes`: the `left` that lie at `p`, and then those that follow a gap. It takes two vectors at a
 * time, each from one side of the gap, and then mends the one in which the sides meet. */
INLINE void join_leaf(char *copy, const char *p, ptrdiff_t bytes, ptrdiff_t left, ptrdiff_t gap, ptrdiff_t ahead)
{
    const ptrdiff_t seam = left & -VEC_BYTES;
    for (ptrdiff_t i = 0; i < bytes; i += (ptrdiff_t)2 * VEC_BYTES) {
        const char *side = i < seam ? p : p + gap;
        for (int line = 0; line < 2 * VEC_BYTES; line += TR_CACHE_LINE_BYTES)
            __builtin_prefetch(side + i + ahead + line);
        vec_store(copy + i, vec_load(side + i));
        vec_store(copy + i + VEC_BYTES, vec_load(side + i + VEC_BYTES));
    }
    vec_store(copy + seam, vec_select(vec_first_bytes(left - seam), vec_load(p + seam), vec_load(p + gap + seam)));
}

/* Writes a leaf of `bytes`, whose first `left` repeat the element `before`, and the others the element `after`. */
INLINE void join_repeats(char *copy, vec before, vec after, ptrdiff_t bytes, ptrdiff_t left)
{
    const ptrdiff_t seam = left & -VEC_BYTES;
    for (ptrdiff_t i = 0; i < bytes; i += VEC_BYTES)
        vec_store(copy + i, i < seam ? before : after);
    vec_store(copy + seam, vec_select(vec_first_bytes(left - seam), before, after));
}

typedef struct gap_walk {
    tr_gaps gaps;
    const char *next; /* The next leaf; or with repeats, the element of the present run. */
    ptrdiff_t leaf_bytes, ahead;
    int element_bytes;
} gap_walk;

/* Returns the next leaves, up to `most`: those that lie within one run, or else copies of those that span two. */
INLINE stretch next_stretch(gap_walk *w, int64_t most, char *copy)
{
    tr_gaps *gaps = &w->gaps;
    const ptrdiff_t bytes = w->leaf_bytes;
    const ptrdiff_t step = gaps->repeats ? 0 : bytes;
    if (gaps->left == 0) {
        w->next += gaps->gap;
        gaps->left = gaps->run;
    }
    stretch s = {.first = copy, .step = step};
    if (gaps->left >= bytes) {
        s.leaves = gaps->left < 2 * bytes ? 1 : tr_min(gaps->left / bytes, most);
        if (gaps->repeats) {
            const vec element = vec_load_repeated(w->next, w->element_bytes);
            join_repeats(copy, element, element, bytes, 0);
        } else {
            s.first = w->next;
            s.ahead = w->ahead;
        }
        w->next += s.leaves * step;
        gaps->left -= s.leaves * bytes;
        return s;
    }
    s.step = bytes;
    for (; gaps->left < bytes && s.leaves < most && (s.leaves + 1) * bytes <= JOINED_BYTES; s.leaves++) {
        if (gaps->repeats)
            join_repeats(copy + s.leaves * bytes, vec_load_repeated(w->next, w->element_bytes),
                         vec_load_repeated(w->next + gaps->gap, w->element_bytes), bytes, gaps->left);
        else
            join_leaf(copy + s.leaves * bytes, w->next, bytes, gaps->left, gaps->gap, w->ahead);
        w->next += step + gaps->gap;
        gaps->left += gaps->run - bytes;
    }
    return s;
}

/* Takes in a tile that has gaps. If `along` is NULL, `columns` gets each stretch as a tile without gaps; or where the
 * leaves of a stretch are all one copy, each leaf. */
static __attribute__((noinline, unused)) void take_over_gaps(const tr_tile *tile, int element_bytes,
                                                             take_along_fn *along, columns_fn *columns)
{
    _Alignas(VEC_BYTES) char copy[JOINED_BYTES];
    gap_walk w = {tile->gaps, tile->source.data, TR_LEAF_ROWS * tile->row_stride, tile->source.ahead, element_bytes};
    tr_tile part = *tile;
    part.gaps.run = 0;
    const int64_t end = tile->leaves_before + tile->rows / TR_LEAF_ROWS;
    for (int64_t index = tile->leaves_before; index < end;) {
        stretch s = next_stretch(&w, end - index, copy);
        s.index = index;
        index += s.leaves;
        if (along) {
            along(tile, &s, tile->target.data);
            continue;
        }
        part.source.data = s.first;
        part.source.ahead = s.ahead;
        part.rows = (s.step > 0 ? s.leaves : 1) * TR_LEAF_ROWS;
        for (part.leaves_before = s.index; part.leaves_before < index; part.leaves_before += part.rows / TR_LEAF_ROWS)
            columns(&part);
    }
}

#endif
