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
    int rank; /* Even if this is below 2, the first two dims are set, with size 1. */
    int element_bytes;
    bool swapped;
    bool dense;                /* The elements lie side by side, in order, and in the machine's byte order. */
    ptrdiff_t origin;          /* The offset of flat element 0 from the caller's pointer. */
    ptrdiff_t lowest, highest; /* The offsets of the tensor's first byte, and of the byte after its last. */
    tr_dim dims[TR_MAX_RANK];  /* Innermost first, and merged where the strides allow. */
    ptrdiff_t ahead;           /* How far past an element to prefetch, in bytes. */
    tr_packing packing;
} tr_layout;

/* Starts the layout of a single element, to which tr_layout_wrap adds dimensions from the inside out. */
void tr_layout_start(tr_layout *layout, int element_bytes, bool swapped);
void tr_layout_wrap(tr_layout *layout, tr_dim dim, bool backwards);

/* Gives the layout of an array like `from`, but whose elements have `element_bytes`. It is read exactly. */
void tr_layout_resize(tr_layout *layout, const tr_layout *from, int element_bytes);

/* Returns whether every element of `mask` lies at the offset of its element in `data`, divided by that one's size. */
bool tr_layout_follows(const tr_layout *mask, const tr_layout *data);

/* Works out the shuffle that tr_layout_gather uses. Either this or the next function must come before a gather. */
void tr_layout_plan_packing(tr_layout *layout, int vector_bytes);

/* Makes gathers load no byte but those of the elements asked for, as other threads may be writing the rest. */
static inline void tr_layout_read_exactly(tr_layout *layout)
{
    layout->highest = layout->lowest;
    layout->packing.items = 0;
}

/* Returns the offset of a flat element from the caller's pointer. */
ptrdiff_t tr_layout_offset(const tr_layout *layout, int64_t index);

/* Copies a range of flat elements to `dense`, and may write up to a vector past them. */
void tr_layout_gather(const tr_layout *layout, const tr_isa *isa, const char *tensor, int64_t first, int64_t count,
                      char *dense);

/* Copies from `dense` to a range of flat elements. */
void tr_layout_scatter(const tr_layout *layout, const tr_isa *isa, char *tensor, int64_t first, int64_t count,
                       const char *dense);

/* Writes the offsets of a range of flat elements, as 64-bit integers, and may write up to a vector past them. */
void tr_layout_number(const tr_layout *layout, const tr_isa *isa, int64_t first, int64_t count, char *dense);

#endif
