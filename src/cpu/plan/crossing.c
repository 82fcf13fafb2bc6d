#include "cpu/plan/crossing.h"

#include <stdlib.h>

enum {
    FEWEST_ROWS = 8, /* With fewer, packing or plain stores do as well. */
    FEW_TILES = 4,   /* Transposing all the rows for each of so many tiles is quicker than picking out each one's. */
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

/* Returns whether a pass takes narrow tiles down many rows of the mask, and not one row after another. */
static bool goes_down(const tr_planned_pass *planned, const tr_crossing *crossing)
{
    return planned->levels->block > crossing->columns && planned->levels->tile_width < planned->levels->width;
}

/* A sum down columns sees 16 rows side by side, so each of its tiles takes every 16th row, and a panel should hold only
 * those. But if one panel has all the rows, and one thread takes all 16 tiles, it serves them all. Tiles whose rows do
 * not share cache lines of the mask at even steps gain nothing from panels. */
static int choose_step(const tr_planned_pass *planned, const tr_crossing *crossing)
{
    const int64_t width = planned->levels->width;
    if (!goes_down(planned, crossing))
        return 1;
    const int64_t step = width / crossing->columns;
    if (step >= crossing->rows)
        return 0;
    if (width % crossing->columns != 0)
        return step == 0 && !tr_has_trait(planned, TR_ORDERED);
    if (width <= FEW_TILES * planned->levels->tile_width ||
        (crossing->rows <= crossing->height && planned->shared_level < 0))
        return 1;
    return step <= TR_ORDER_LANES ? (int)step : 0;
}

ptrdiff_t tr_plan_crossed_mask(tr_crossing *crossing, const tr_layout *mask, tr_planned_pass *passes, int pass_count,
                               ptrdiff_t used)
{
    int64_t height = find_crossing(crossing, mask);
    if (height > 0 && goes_down(&passes[pass_count - 1], crossing))
        height = tr_min(COLUMN_BYTES, tr_round_up(crossing->rows, FEWEST_ROWS));
    crossing->height = height;
    int64_t widest_step = 1;
    for (int i = 0; i < pass_count; i++) {
        passes[i].panel_step = height > 0 ? choose_step(&passes[i], crossing) : 0;
        widest_step = tr_max(widest_step, passes[i].panel_step);
    }
    if (height == 0)
        return used;
    crossing->width = tr_min(crossing->columns, TR_PANEL_WIDTH);
    const int64_t panel_bytes = tr_padded(height * crossing->width);
    crossing->panels =
        tr_min(widest_step * tr_ceil_div(crossing->columns, crossing->width), MOST_BYTES / (height * crossing->width));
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
