#include "cpu/plan/crossing.h"

#include <stdlib.h>

#include "cpu/plan/planned_pass.h"

enum {
    FEWEST_ROWS = 8,        /* With fewer, packing or plain stores do as well. */
    FEWEST_ELEMENTS = 4096, /* A smaller array stays in L1, in whatever order it is visited. */

    /* A buffer holds this much of each column, which is two cache lines, if that keeps it within the other two sizes.
     */
    COLUMN_BYTES = 128,
    LEAST_BYTES = 16 * KIB,
    MOST_BYTES = 2 * KIB * KIB
};

/* Returns how many rows the buffer should hold, or 0 if the layout is not crossed. */
static int64_t find_crossing(tr_crossing *crossing, const tr_layout *layout)
{
    const int64_t size = layout->element_bytes;
    int64_t elements = 1;
    crossing->rows = 0;
    for (const tr_dim *dim = layout->dims; dim < layout->dims + layout->rank; elements *= dim++->size)
        if (dim->stride == size && dim->size >= FEWEST_ROWS)
            *crossing = (tr_crossing){.rows = dim->size, .columns = elements};
    if (elements < FEWEST_ELEMENTS || llabs(layout->dims[0].stride) < FEWEST_ROWS * size)
        crossing->rows = 0;
    if (crossing->rows == 0)
        return 0;
    const int64_t row_bytes = crossing->columns * size;
    const int64_t rows = tr_min(tr_max(COLUMN_BYTES / size, LEAST_BYTES / row_bytes), MOST_BYTES / row_bytes);
    return tr_min(tr_max(FEWEST_ROWS, tr_round_down(rows, FEWEST_ROWS)), tr_round_up(crossing->rows, FEWEST_ROWS));
}

ptrdiff_t tr_plan_crossed_mask(tr_crossing *crossing, const tr_layout *mask, ptrdiff_t used)
{
    const int64_t height = find_crossing(crossing, mask);
    if (height == 0)
        return used;
    crossing->height = height;
    crossing->width = tr_min(crossing->columns, TR_PANEL_WIDTH);
    const int64_t panel_bytes = tr_padded(height * crossing->width);
    crossing->panels = tr_min(tr_ceil_div(crossing->columns, crossing->width), MOST_BYTES / (height * crossing->width));
    crossing->numbers = used;
    crossing->buffer = used + tr_padded(crossing->panels * (int64_t)sizeof(int64_t));
    return crossing->buffer + crossing->panels * panel_bytes;
}

ptrdiff_t tr_plan_crossed_output(tr_crossing *crossing, const tr_layout *output, int64_t batch, ptrdiff_t used)
{
    const int64_t height = find_crossing(crossing, output);
    if (height == 0 || 2 * crossing->columns * output->element_bytes > MOST_BYTES) {
        crossing->rows = 0;
        return used;
    }
    crossing->capacity = tr_min(height * crossing->columns, MOST_BYTES / output->element_bytes) + batch;
    crossing->buffer = used;
    return used + tr_padded(crossing->capacity * output->element_bytes);
}
