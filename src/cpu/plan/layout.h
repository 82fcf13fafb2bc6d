/* A caller's strided tensor, seen as a flat array in the order that the plan visits it. */
#ifndef TR_CPU_PLAN_LAYOUT_H
#define TR_CPU_PLAN_LAYOUT_H

#include <tilereduce/tilereduce.h>

#include "cpu/kernels/kernels.h"

typedef struct tr_dim {
    int64_t size;
    ptrdiff_t stride;
} tr_dim;

typedef struct tr_layout {
    int rank; /* there are always two dims, padded with size 1 */
    int element_bytes;
    bool swapped;
    bool dense;                /* one stretch of native elements */
    ptrdiff_t origin;          /* of flat element 0, from the caller's pointer */
    ptrdiff_t lowest, highest; /* the bytes that the tensor spans, likewise */
    tr_dim dims[TR_MAX_RANK];  /* innermost first, merged where the strides allow */
    ptrdiff_t ahead;           /* from an element to one that is read soon after it */
    tr_packing packing;
} tr_layout;

/* A single element, to which tr_layout_wrap adds dimensions from the inside out. */
void tr_layout_start(tr_layout *layout, int element_bytes, bool swapped);
void tr_layout_wrap(tr_layout *layout, tr_dim dim, bool backwards);

/* Gives the layout of an array like `from`, but whose elements have `element_bytes`. It is read exactly. */
void tr_layout_resize(tr_layout *layout, const tr_layout *from, int element_bytes);

/* Returns whether every element of `mask` lies at the offset of its element in `data`, divided by that one's size. */
bool tr_layout_follows(const tr_layout *mask, const tr_layout *data);

/* Needed before tr_layout_gather. */
void tr_layout_plan_packing(tr_layout *layout, int vector_bytes);

/* Instead of that, for a tensor that other threads are writing to: nothing around its elements is loaded. */
static inline void tr_layout_read_exactly(tr_layout *layout)
{
    layout->highest = layout->lowest;
    layout->packing.items = 0;
}

ptrdiff_t tr_layout_offset(const tr_layout *layout, int64_t index);

/* May write up to a vector past the `count` elements. */
void tr_layout_gather(const tr_layout *layout, const tr_isa *isa, const char *tensor, int64_t first, int64_t count,
                      char *dense);

void tr_layout_scatter(const tr_layout *layout, const tr_isa *isa, char *tensor, int64_t first, int64_t count,
                       const char *dense);

/* The offsets of the elements, as 64-bit integers. May write up to a vector more. */
void tr_layout_number(const tr_layout *layout, const tr_isa *isa, int64_t first, int64_t count, char *dense);

#endif
