#include "cpu/grouped/views.h"

#include <string.h>

#include "core/types.h"
#include "cpu/grouped/tuning.h"
#include "cpu/kernels/chain.h"

void tr_find_group_axes(tr_group_axes *axes, const tr_request *request, const tr_problem *problem, int64_t groups)
{
    axes->request = request;
    axes->reduced = problem->reduced;
    axes->groups = groups;
    int64_t dense_stride = (int64_t)tr_dtype_size(request->dtype);
    for (int axis = request->rank - 1; axis >= 0; axis--) {
        axes->strides[axis] = request->strides ? request->strides[axis] : dense_stride;
        dense_stride *= tr_max(request->shape[axis], 1);
    }
    axes->count = tr_axes_in_memory_order(request->rank, request->shape, axes->strides, axes->order);
}

static void lay_out_columns(tr_layout *layout, const tr_group_axes *axes, const int64_t *strides, int size,
                            bool swapped)
{
    tr_layout_start(layout, size, swapped);
    for (int i = axes->count - 1; i >= 0; i--) {
        const int axis = axes->order[i];
        if (!tr_has_axis(axes->reduced, axis))
            tr_layout_wrap(layout, (tr_dim){axes->request->shape[axis], strides[axis]}, false);
    }
}

void tr_view_operand(tr_operand_view *view, const tr_group_axes *axes, const void *data, const int64_t *strides,
                     int size, bool swapped, const tr_isa *isa)
{
    lay_out_columns(&view->columns, axes, strides, size, swapped);
    tr_layout_start(&view->rows, size, swapped);
    for (int axis = axes->request->rank - 1; axis >= 0; axis--)
        if (tr_has_axis(axes->reduced, axis) && axes->request->shape[axis] > 0)
            tr_layout_wrap(&view->rows, (tr_dim){axes->request->shape[axis], strides[axis]}, false);
    tr_layout_plan_packing(&view->columns, isa->vector_bytes);
    tr_layout_plan_packing(&view->rows, isa->vector_bytes);
    view->rows.ahead = view->columns.ahead = TR_SLICE_AHEAD_BYTES;
    view->data = data;
    view->end = data ? view->data + view->rows.highest + view->columns.highest - size : NULL;
}

static int group_axis(const tr_group_axes *axes)
{
    return __builtin_ctzll(axes->reduced);
}

void tr_find_output_strides(const tr_group_axes *axes, const int64_t *given, int size, int64_t *strides)
{
    int own_axis = axes->request->rank - __builtin_popcountll(axes->reduced) + 1;
    int64_t dense_stride = size;
    for (int axis = axes->request->rank - 1; axis >= 0; axis--) {
        strides[axis] = 0;
        if (tr_has_axis(axes->reduced, axis) && axis != group_axis(axes))
            continue;
        strides[axis] = given ? given[--own_axis] : dense_stride;
        dense_stride *= axis == group_axis(axes) ? axes->groups : axes->request->shape[axis];
    }
}

void tr_view_output(tr_output_view *view, const tr_group_axes *axes, void *data, const int64_t *given, int size)
{
    int64_t strides[TR_MAX_RANK];
    tr_find_output_strides(axes, given, size, strides);
    view->data = data;
    view->group_stride = axes->groups > 1 ? strides[group_axis(axes)] : 0;
    lay_out_columns(&view->columns, axes, strides, size, false);
    tr_layout_read_exactly(&view->columns); /* Given means are read from it while other threads store results. */
}

char *tr_dense_rows(const tr_output_view *view, tr_range groups, tr_range slices, int64_t pitch)
{
    const bool rows_follow = pitch == slices.count && view->group_stride == pitch * view->columns.element_bytes;
    if ((groups.count > 1 && !rows_follow) || (slices.count > 1 && !tr_are_adjacent(&view->columns, slices)))
        return NULL;
    return view->data + groups.first * view->group_stride + tr_layout_offset(&view->columns, slices.first);
}

void tr_store_rows(const tr_output_view *view, const tr_isa *isa, tr_range groups, tr_range slices, int64_t pitch,
                   const char *dense)
{
    const tr_layout *columns = &view->columns;
    const int size = columns->element_bytes;
    const tr_dim inner = columns->dims[0];
    char *first_group = view->data + groups.first * view->group_stride;
    if (pitch == 1) {
        char *data = first_group + tr_layout_offset(columns, slices.first);
        isa->copy->scatter(
            dense,
            &(tr_rectangle){
                .data = data, .rows = 1, .columns = groups.count, .column_stride = view->group_stride, .size = size});
    } else if (view->group_stride == size) {
        int64_t offsets[TR_MAP_LENGTH + TR_MAX_VECTOR_BYTES / 8];
        tr_layout_number(columns, isa, slices.first, slices.count, (char *)offsets);
        isa->copy->scatter_columns(dense, pitch * size,
                                   &(tr_columns){first_group, NULL, offsets, groups.count, slices.count, size, 1});
    } else if (slices.first % inner.size + slices.count <= inner.size) {
        tr_rectangle rows = {.data = first_group + tr_layout_offset(columns, slices.first),
                             .rows = pitch == slices.count ? groups.count : 1,
                             .columns = slices.count,
                             .row_stride = view->group_stride,
                             .column_stride = inner.stride,
                             .size = size};
        for (int64_t done = 0; done < groups.count; done += rows.rows, rows.data += rows.row_stride)
            isa->copy->scatter(dense + done * pitch * size, &rows);
    } else {
        for (int64_t i = 0; i < groups.count; i++)
            tr_layout_scatter(columns, isa, first_group + i * view->group_stride, slices.first, slices.count,
                              dense + i * pitch * size);
    }
}

void tr_fill_empty_groups(const tr_output_view *view, const tr_isa *isa, const int64_t *sizes, int64_t groups,
                          int64_t slices, const void *value)
{
    const size_t size = (size_t)view->columns.element_bytes;
    char values[TR_MAP_BYTES];
    int64_t copies = 0;

    /* Which groups are empty cannot be predicted, so some are listed without a branch, and then filled. */
    for (int64_t first = 0; first < groups; first += TR_MAP_LENGTH) {
        int64_t offsets[TR_MAP_LENGTH];
        int64_t empty = 0;
        for (int64_t group = first; group < tr_min(first + TR_MAP_LENGTH, groups); group++) {
            offsets[empty] = group * view->group_stride;
            empty += sizes[group] == 0;
        }
        for (; empty > 0 && copies < tr_min(slices, TR_MAP_LENGTH); copies++)
            memcpy(values + (size_t)copies * size, value, size);
        for (int64_t i = 0; i < empty && slices == 1; i++)
            memcpy(view->data + offsets[i], value, size);
        for (int64_t done = 0; done < slices && slices > 1; done += TR_MAP_LENGTH)
            for (int64_t i = 0; i < empty; i++)
                tr_layout_scatter(&view->columns, isa, view->data + offsets[i], done,
                                  tr_min(slices - done, TR_MAP_LENGTH), values);
    }
}
