#include "cpu/plan/layout.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

void tr_layout_start(tr_layout *layout, int element_bytes, bool swapped)
{
    layout->rank = 0;
    layout->element_bytes = element_bytes;
    layout->swapped = swapped && element_bytes > 1;
    layout->dense = !layout->swapped;
    layout->origin = layout->lowest = layout->ahead = 0;
    layout->highest = element_bytes;
    layout->dims[0] = layout->dims[1] = (tr_dim){1, element_bytes};
}

void tr_layout_wrap(tr_layout *layout, tr_dim dim, bool backwards)
{
    if (dim.size == 1)
        return;
    const ptrdiff_t reach = (dim.size - 1) * dim.stride;
    *(reach < 0 ? &layout->lowest : &layout->highest) += reach;
    if (backwards) {
        layout->origin += reach;
        dim.stride = -dim.stride;
    }
    tr_dim *outer = &layout->dims[tr_max(layout->rank - 1, 0)];
    if (layout->rank > 0 && dim.stride == outer->size * outer->stride)
        outer->size *= dim.size;
    else
        layout->dims[layout->rank++] = dim;
    layout->dense &= layout->rank == 1 && layout->dims[0].stride == layout->element_bytes;
}

void tr_layout_resize(tr_layout *layout, const tr_layout *from, int element_bytes)
{
    tr_layout_start(layout, element_bytes, false);
    for (int d = 0; d < from->rank; d++)
        tr_layout_wrap(layout, (tr_dim){from->dims[d].size, from->dims[d].stride / from->element_bytes * element_bytes},
                       false);
    layout->origin = from->origin / from->element_bytes * element_bytes;
    tr_layout_read_exactly(layout);
}

bool tr_layout_follows(const tr_layout *mask, const tr_layout *data)
{
    bool follows = mask->rank == data->rank;
    for (int d = 0; follows && d < data->rank; d++)
        follows = mask->dims[d].size == data->dims[d].size &&
                  mask->dims[d].stride * data->element_bytes == data->dims[d].stride;
    return follows;
}

void tr_layout_plan_packing(tr_layout *layout, int vector_bytes)
{
    tr_packing *packing = &layout->packing;
    const int size = layout->element_bytes;
    const tr_dim inner = layout->dims[0];
    const int64_t window = 2 * (int64_t)vector_bytes;
    const int64_t row_span = (inner.size - 1) * llabs(inner.stride) + size;
    packing->whole_rows =
        layout->dims[1].size > 1 && inner.size > 0 && inner.size * size <= vector_bytes && row_span <= window;

    const int64_t columns = packing->whole_rows ? inner.size : 1;
    const int64_t span = packing->whole_rows ? row_span : size;
    const int64_t stride = layout->dims[packing->whole_rows].stride;
    int64_t items = vector_bytes / (columns * size);
    if (stride != 0)
        items = tr_min(items, (window - span) / llabs(stride) + 1);
    const bool plain_copy =
        (inner.stride == size || inner.stride == 0) && !layout->swapped && (!packing->whole_rows || items == 1);
    packing->items = plain_copy || items * columns < 3 ? 0 : (int)items;
    if (packing->items == 0)
        return;

    packing->item_bytes = (int)columns * size;
    packing->whole_words = size >= 4 && !layout->swapped && stride % 4 == 0 && inner.stride % 4 == 0;
    packing->one_vector = (items - 1) * llabs(stride) + span <= vector_bytes;
    packing->lowest = tr_min(0, (items - 1) * stride) + tr_min(0, (columns - 1) * inner.stride);
    memset(packing->table, 0, sizeof packing->table);
    uint8_t *entry = packing->table;
    for (int64_t item = 0; item < items; item++)
        for (int64_t column = 0; column < columns; column++)
            for (int byte = 0; byte < size; byte++)
                *entry++ = (uint8_t)(item * stride + column * inner.stride - packing->lowest +
                                     (layout->swapped ? size - 1 - byte : byte));
}

ptrdiff_t tr_layout_offset(const tr_layout *layout, int64_t index)
{
    ptrdiff_t offset = layout->origin;
    const tr_dim *dim = layout->dims;
    for (; index >= dim->size; index /= dim->size, dim++)
        offset += index % dim->size * dim->stride;
    return offset + index * dim->stride;
}

typedef enum transfer { GATHER, SCATTER, NUMBER } transfer;

/* Covers a flat range with rectangles of the two innermost dimensions. */
static void copy(const tr_layout *layout, const tr_isa *isa, char *tensor, int64_t first, int64_t count, char *dense,
                 transfer kind)
{
    const tr_dim *dims = layout->dims;
    int64_t index[TR_MAX_RANK];
    ptrdiff_t offset = layout->origin;
    index[0] = index[1] = 0;
    for (int d = 0; d < layout->rank; d++) {
        index[d] = first % dims[d].size;
        first /= dims[d].size;
        offset += index[d] * dims[d].stride;
    }

    tr_rectangle rectangle = {.row_stride = dims[1].stride,
                              .column_stride = dims[0].stride,
                              .ahead = layout->ahead,
                              .size = kind == NUMBER ? (int)sizeof(int64_t) : layout->element_bytes,
                              .swapped = layout->swapped};
    if (tensor) {
        rectangle.begin = tensor + layout->lowest;
        rectangle.end = tensor + layout->highest;
    }
    while (count > 0) {
        rectangle.data = tensor ? tensor + offset : NULL;
        rectangle.columns = tr_min(count, dims[0].size - index[0]);
        rectangle.rows = rectangle.columns < dims[0].size ? 1 : dims[1].size - index[1];
        if (rectangle.rows * rectangle.columns > count)
            rectangle.rows = count / rectangle.columns;
        if (kind == GATHER)
            isa->copy->gather(dense, &rectangle, &layout->packing);
        else if (kind == SCATTER)
            isa->copy->scatter(dense, &rectangle);
        else
            isa->copy->number(dense, &rectangle, offset);
        count -= rectangle.rows * rectangle.columns;
        dense += rectangle.rows * rectangle.columns * rectangle.size;

        offset += rectangle.rows * dims[1].stride - index[0] * dims[0].stride;
        index[0] = 0;
        index[1] += rectangle.rows;
        for (int d = 1; d + 1 < layout->rank && index[d] == dims[d].size; d++) {
            offset += dims[d + 1].stride - dims[d].size * dims[d].stride;
            index[d] = 0;
            index[d + 1]++;
        }
    }
}

void tr_layout_gather(const tr_layout *layout, const tr_isa *isa, const char *tensor, int64_t first, int64_t count,
                      char *dense)
{
    copy(layout, isa, (char *)tensor, first, count, dense, GATHER);
}

void tr_layout_scatter(const tr_layout *layout, const tr_isa *isa, char *tensor, int64_t first, int64_t count,
                       const char *dense)
{
    copy(layout, isa, tensor, first, count, (char *)dense, SCATTER);
}

void tr_layout_number(const tr_layout *layout, const tr_isa *isa, int64_t first, int64_t count, char *dense)
{
    copy(layout, isa, NULL, first, count, dense, NUMBER);
}
