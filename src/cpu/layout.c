#include "cpu/layout.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/axes.h"

void tr_layout_init(tr_layout *layout, const int64_t *shape, const int64_t *strides, const int *order, int order_count,
                    uint64_t backwards, int element_bytes, bool swapped)
{
    tr_dim *dims = layout->dims;
    int rank = 0;
    layout->origin = layout->lowest = 0;
    layout->highest = element_bytes;
    dims[0] = dims[1] = (tr_dim){1, element_bytes};
    for (int i = order_count - 1; i >= 0; i--) {
        tr_dim dim = {shape[order[i]], strides[order[i]]};
        const ptrdiff_t reach = (dim.size - 1) * dim.stride;
        *(reach < 0 ? &layout->lowest : &layout->highest) += reach;
        if (tr_has_axis(backwards, order[i])) {
            layout->origin += reach;
            dim.stride = -dim.stride;
        }
        if (rank > 0 && dim.stride == dims[rank - 1].size * dims[rank - 1].stride)
            dims[rank - 1].size *= dim.size;
        else
            dims[rank++] = dim;
    }
    layout->rank = rank < 2 ? 2 : rank;
    layout->element_bytes = element_bytes;
    layout->swapped = swapped && element_bytes > 1;
    layout->dense = rank < 2 && dims[0].stride == element_bytes && !layout->swapped;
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
    const bool plain_copy = inner.stride == size && !layout->swapped && (!packing->whole_rows || items == 1);
    packing->items = plain_copy || items * columns < 3 ? 0 : (int)items;
    if (packing->items == 0)
        return;

    packing->item_bytes = (int)columns * size;
    packing->whole_words = size >= 4 && !layout->swapped && stride % 4 == 0 && inner.stride % 4 == 0;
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

/* Covers a flat range with patches of the two innermost dimensions. */
static void copy(const tr_layout *layout, const tr_isa *isa, char *tensor, int64_t first, int64_t count, char *dense,
                 bool inward)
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

    tr_patch patch = {.begin = tensor + layout->lowest,
                      .end = tensor + layout->highest,
                      .row_stride = dims[1].stride,
                      .column_stride = dims[0].stride,
                      .size = layout->element_bytes,
                      .swapped = layout->swapped};
    while (count > 0) {
        patch.data = tensor + offset;
        patch.columns = tr_min(count, dims[0].size - index[0]);
        patch.rows = patch.columns < dims[0].size ? 1 : dims[1].size - index[1];
        if (patch.rows * patch.columns > count)
            patch.rows = count / patch.columns;
        if (inward)
            isa->copy->gather(dense, &patch, &layout->packing);
        else
            isa->copy->scatter(dense, &patch);
        count -= patch.rows * patch.columns;
        dense += patch.rows * patch.columns * patch.size;

        offset += patch.rows * dims[1].stride - index[0] * dims[0].stride;
        index[0] = 0;
        index[1] += patch.rows;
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
    copy(layout, isa, (char *)tensor, first, count, dense, true);
}

void tr_layout_scatter(const tr_layout *layout, const tr_isa *isa, char *tensor, int64_t first, int64_t count,
                       const char *dense)
{
    copy(layout, isa, tensor, first, count, (char *)dense, false);
}
