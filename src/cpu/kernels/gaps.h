/* Walking the leaves of a tile whose elements lie in runs, as tr_gaps describes. A leaf within a run is read where it
 * lies, and one that spans two is first joined in a copy. */
#ifndef TR_CPU_KERNELS_GAPS_H
#define TR_CPU_KERNELS_GAPS_H

#include "cpu/kernels/leaf.h"

typedef struct leaf_copies {
    _Alignas(VEC_BYTES) char joined[TR_STREAM_LEAF_BYTES];
    char repeated[TR_STREAM_LEAF_BYTES]; /* If each run repeats one element: any leaf within the present run. */
    const char *element;
} leaf_copies;

/* Returns the address of a leaf of `bytes`: the `left` that lie at `p`, and then those that follow a gap. */
static __attribute__((noinline, unused)) const char *join_leaf(leaf_copies *copies, const char *p, ptrdiff_t bytes,
                                                               ptrdiff_t left, ptrdiff_t gap)
{
    if (left == 0)
        return p + gap;
    const ptrdiff_t seam = left & -VEC_BYTES;
    for (ptrdiff_t i = 0; i < seam; i += VEC_BYTES)
        vec_store(copies->joined + i, vec_load(p + i));
    vec_store(copies->joined + seam,
              vec_select(vec_first_bytes(left - seam), vec_load(p + seam), vec_load(p + gap + seam)));
    for (ptrdiff_t i = seam + VEC_BYTES; i < bytes; i += VEC_BYTES)
        vec_store(copies->joined + i, vec_load(p + gap + i));
    return copies->joined;
}

/* Does the same if each run repeats one element, and moves on to the element that lies `gap` bytes further. */
static __attribute__((noinline, unused)) const char *join_repeats(leaf_copies *copies, int element_bytes,
                                                                  ptrdiff_t bytes, ptrdiff_t left, ptrdiff_t gap)
{
    const vec before = vec_load_repeated(copies->element, element_bytes);
    copies->element += gap;
    const vec after = vec_load_repeated(copies->element, element_bytes);
    const ptrdiff_t seam = left & -VEC_BYTES;
    for (ptrdiff_t i = 0; i < bytes; i += VEC_BYTES) {
        vec_store(copies->joined + i, i < seam ? before : after);
        vec_store(copies->repeated + i, after);
    }
    vec_store(copies->joined + seam, vec_select(vec_first_bytes(left - seam), before, after));
    return copies->joined;
}

INLINE bool may_have_gaps(const kernel *f)
{
    return f->accumulator->traits & TR_ORDERED && !(f->traits & TR_MASKED);
}

/* Prepares to read the tile's first leaf, which is at `first`. */
INLINE void start_leaves(const kernel *f, const leaf *first, const tr_gaps *gaps, leaf_copies *copies)
{
    copies->element = first->from.at;
    if (may_have_gaps(f) && gaps->run > 0 && gaps->repeats)
        join_repeats(copies, f->input_bytes, TR_LEAF_ROWS * first->row_stride, 0, 0);
}

/* Returns the leaf at `next`, or a copy of it, and moves `next` and `gaps` on to the leaf after. */
INLINE leaf step_over_leaf(const kernel *f, leaf *next, tr_gaps *gaps, leaf_copies *copies)
{
    const ptrdiff_t bytes = TR_LEAF_ROWS * next->row_stride;
    leaf at = *next;
    if (!may_have_gaps(f) || gaps->run == 0) {
        next->from.at += bytes;
        return at;
    }
    const bool spans_runs = gaps->left < bytes;
    if (gaps->repeats) {
        at.from.at = spans_runs ? join_repeats(copies, f->input_bytes, bytes, gaps->left, gaps->gap) : copies->repeated;
        at.from.ahead = 0;
    } else if (UNLIKELY(spans_runs)) {
        at.from.at = join_leaf(copies, next->from.at, bytes, gaps->left, gaps->gap);
        at.from.ahead += (ptrdiff_t)((uintptr_t)next->from.at - (uintptr_t)at.from.at);
        next->from.at += bytes + gaps->gap;
    } else {
        next->from.at += bytes;
    }
    gaps->left += (spans_runs ? gaps->run : 0) - bytes;
    return at;
}

#endif
