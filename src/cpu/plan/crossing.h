/* A layout is crossed if the plan visits it across its grain, as with a Fortran mask or output on C data. Each element
 * then lies in a cache line of its own, and shares that line with elements that are visited much later:
 *
 *     visited   0  1  2  3  4      at offsets   0  8 16 24 32
 *               5  6  7  8  9                   1  9 17 25 33      rows of `columns` elements, of which `rows` in turn
 *              10 11 12 13 14                   2 10 18 26 34      lie side by side in memory
 *
 * Such a mask is read, and such an output written, many rows at a time through a buffer. */
#ifndef TR_CPU_PLAN_CROSSING_H
#define TR_CPU_PLAN_CROSSING_H

#include "cpu/plan/layout.h"

/* The mask's buffer is a cache of panels, each of which holds up to this many columns of some rows. */
enum { TR_PANEL_WIDTH = 256 };

typedef struct tr_crossing {
    int64_t rows, columns; /* `rows` is 0 if the layout is not crossed. */
    ptrdiff_t buffer;      /* An offset into a worker's scratch memory. */

    /* For the mask: the size of a panel, and how many the buffer holds. A number for each says which panel that is. */
    int64_t height, width, panels;
    ptrdiff_t numbers;

    int64_t capacity; /* For the output: the results that the buffer holds. */
} tr_crossing;

/* Each of these places what it needs at `used` in a worker's scratch memory, and returns where that ends. */
ptrdiff_t tr_plan_crossed_mask(tr_crossing *crossing, const tr_layout *mask, ptrdiff_t used);
ptrdiff_t tr_plan_crossed_output(tr_crossing *crossing, const tr_layout *output, int64_t batch, ptrdiff_t used);

#endif
