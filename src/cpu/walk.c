#include "cpu/walk.h"

#include <string.h>

#include "core/arithmetic.h"
#include "cpu/tuning.h"

/* C order, with a stride of 0 along the axes that are absent. */
static void dense_strides(const tr_request *request, tr_axis_set absent, int64_t size, int64_t *strides)
{
    for (int axis = request->rank - 1; axis >= 0; axis--) {
        strides[axis] = tr_has_axis(absent, axis) ? 0 : size;
        size *= tr_has_axis(absent, axis) ? 1 : tr_max(request->shape[axis], 1);
    }
}

void tr_walk_init(tr_walk *walk, const tr_request *request, const tr_problem *problem, bool in_order)
{
    const int64_t size = (int64_t)tr_dtype_size(request->dtype);
    walk->request = request;
    walk->reduced = problem->reduced;
    if (request->strides)
        memcpy(walk->strides, request->strides, (size_t)request->rank * sizeof *walk->strides);
    else
        dense_strides(request, 0, size, walk->strides);
    walk->count = tr_axes_in_memory_order(request->rank, request->shape, request->strides, walk->order);

    /* Reversed input is best read forwards. For a kept axis that reverses the output instead, which pays once that is
     * much the smaller. */
    walk->backwards = 0;
    for (int i = 0; i < walk->count; i++) {
        const int axis = walk->order[i];
        const bool pays =
            tr_has_axis(walk->reduced, axis) ? !in_order : problem->reduced_count * size >= TR_BYTES_TO_REVERSE_OUTPUT;
        walk->backwards |= (tr_axis_set)(pays && walk->strides[axis] < 0) << axis;
    }
}

void tr_walk_spread_small_blocks(tr_walk *walk)
{
    int64_t block = 1;
    for (int i = walk->count - 1; i >= 0 && !tr_has_axis(walk->reduced, walk->order[i]); i--)
        block *= walk->request->shape[walk->order[i]];
    if (block * (int64_t)tr_dtype_size(walk->request->dtype) > TR_MAX_VECTOR_BYTES / 2)
        return;
    int order[TR_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < walk->request->rank; axis++)
        if (tr_has_axis(walk->reduced, axis) && walk->request->shape[axis] != 1)
            order[count++] = axis;
    for (int i = 0; i < walk->count; i++)
        if (!tr_has_axis(walk->reduced, walk->order[i]))
            order[count++] = walk->order[i];
    memcpy(walk->order, order, (size_t)count * sizeof *order);
}

static void lay_out(const tr_walk *walk, const int64_t *strides, tr_axis_set absent, tr_layout *layout)
{
    for (int i = walk->count - 1; i >= 0; i--) {
        const int axis = walk->order[i];
        if (!tr_has_axis(absent, axis))
            tr_layout_wrap(layout, (tr_dim){walk->request->shape[axis], strides[axis]},
                           tr_has_axis(walk->backwards, axis));
    }
}

void tr_walk_input(const tr_walk *walk, tr_layout *layout)
{
    tr_layout_start(layout, (int)tr_dtype_size(walk->request->dtype), walk->request->byte_swapped);
    lay_out(walk, walk->strides, 0, layout);
}

void tr_walk_mask(const tr_walk *walk, tr_layout *layout)
{
    tr_layout_start(layout, 1, false);
    lay_out(walk, walk->request->mask_strides, 0, layout);
}

void tr_walk_output(const tr_walk *walk, int result_bytes, tr_layout *layout)
{
    int64_t strides[TR_MAX_RANK];
    dense_strides(walk->request, walk->reduced, result_bytes, strides);
    const int64_t *given = walk->request->output_strides;
    for (int axis = 0; given && axis < walk->request->rank; axis++)
        if (!tr_has_axis(walk->reduced, axis))
            strides[axis] = *given++;
    tr_layout_start(layout, result_bytes, false);
    lay_out(walk, strides, walk->reduced, layout);
}

void tr_walk_centres(const tr_walk *walk, int centre_bytes, tr_layout *layout)
{
    tr_layout_start(layout, centre_bytes, false);
    int64_t stride = centre_bytes;
    for (int i = walk->count - 1; i >= 0; i--) {
        const int axis = walk->order[i];
        const bool kept = !tr_has_axis(walk->reduced, axis);
        tr_layout_wrap(layout, (tr_dim){walk->request->shape[axis], kept ? stride : 0}, false);
        stride *= kept ? walk->request->shape[axis] : 1;
    }
}

void tr_walk_indices(const tr_walk *walk, tr_layout *layout)
{
    int64_t strides[TR_MAX_RANK];
    dense_strides(walk->request, ~walk->reduced, 1, strides);
    tr_layout_start(layout, 1, false);
    lay_out(walk, strides, 0, layout);
}
