#include "cpu/run/crossing.h"

#include <string.h>

/* Room for the offsets of a panel's columns, and the vector that tr_layout_number may write after them. */
typedef int64_t column_offsets[TR_PANEL_WIDTH + TR_MAX_VECTOR_BYTES / sizeof(int64_t)];

void tr_forget_panels(const tr_crossing *crossing, char *scratch)
{
    memset(scratch + crossing->numbers, 0xff, (size_t)crossing->panels * sizeof(int64_t));
}

/* Returns the panel whose first element is number `corner`, which is in column `column`. */
static const char *find_panel(const tr_worker *worker, int64_t corner, int64_t column, int64_t rows, int64_t columns)
{
    const tr_plan *plan = worker->plan;
    const tr_crossing *crossing = &plan->crossed_mask;
    int64_t slot = column / TR_PANEL_WIDTH;
    if (slot >= crossing->panels)
        slot %= crossing->panels;
    int64_t *number = (int64_t *)(worker->scratch + crossing->numbers) + slot;
    char *panel = worker->scratch + crossing->buffer + slot * tr_padded(crossing->height * crossing->width);
    if (*number != corner) {
        column_offsets offsets;
        tr_layout_number(&plan->mask, plan->isa, corner, columns, (char *)offsets);
        const tr_columns from = {(char *)worker->mask, worker->mask + plan->mask.highest, offsets, rows, columns, 1};
        plan->isa->copy->gather_columns(panel, &from);
        *number = corner;
    }
    return panel;
}

static void gather_from_panels(const tr_worker *worker, int64_t first, int64_t count, char *dense)
{
    const tr_crossing *crossing = &worker->plan->crossed_mask;
    while (count > 0) {
        const int64_t row = first / crossing->columns;
        const int64_t row_in_panel = row % crossing->rows % crossing->height;
        const int64_t rows = tr_min(crossing->height, crossing->rows - (row % crossing->rows - row_in_panel));

        /* If a panel holds whole rows, they follow each other in it. Otherwise this goes to the end of one row. */
        for (int64_t column = first % crossing->columns; column < crossing->columns && count > 0;) {
            const int64_t left_edge = tr_round_down(column, TR_PANEL_WIDTH);
            const int64_t columns = tr_min(TR_PANEL_WIDTH, crossing->columns - left_edge);
            const char *panel =
                find_panel(worker, (row - row_in_panel) * crossing->columns + left_edge, left_edge, rows, columns);
            const int64_t start = row_in_panel * columns + column - left_edge;
            const int64_t n = tr_min(count, (columns == crossing->columns ? rows : row_in_panel + 1) * columns - start);
            memcpy(dense, panel + start, (size_t)n);
            dense += n, column += n, first += n, count -= n;
        }
    }
}

void tr_gather_mask(const tr_worker *worker, int64_t first, int64_t count, char *dense)
{
    if (worker->plan->crossed_mask.rows > 0)
        gather_from_panels(worker, first, count, dense);
    else
        tr_layout_gather(&worker->plan->mask, worker->plan->isa, worker->mask, first, count, dense);
}

void tr_store_pending_results(tr_worker *worker, int64_t end, char *output)
{
    const tr_plan *plan = worker->plan;
    const tr_crossing *crossing = &plan->crossed_output;
    const int64_t side_by_side = crossing->rows * crossing->columns;
    const int size = plan->output.element_bytes;

    /* From any result on, every `columns`-th lies next to it, up to the end of the rows that lie side by side. */
    for (int64_t first = worker->first_pending, count = 0; first < end; first += count) {
        count = tr_min(end - first, side_by_side - first % side_by_side);
        const int64_t longer_columns = count % crossing->columns;
        for (int64_t column = 0, columns = 0; column < tr_min(count, crossing->columns); column += columns) {
            const bool is_longer = column < longer_columns;
            columns = tr_min(TR_PANEL_WIDTH, (is_longer ? longer_columns : crossing->columns) - column);
            column_offsets offsets;
            tr_layout_number(&plan->output, plan->isa, first + column, columns, (char *)offsets);
            const tr_columns to = {output, NULL, offsets, count / crossing->columns + is_longer, columns, size};
            plan->isa->copy->scatter_columns(tr_pending_result(worker, first + column), crossing->columns * size, &to);
        }
    }
    worker->first_pending = end;
}
