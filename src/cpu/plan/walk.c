#include "cpu/plan/walk.h"

#include <string.h>

#include "core/arithmetic.h"
#include "cpu/plan/tuning.h"

/* Gives the strides of C order, with a stride of 0 along the axes that are absent. */
static void dense_strides(const tr_request *request, tr_axis_set absent, int64_t size, int64_t *strides)
{
    for (int axis = request->rank - 1; axis >= 0; axis--) {
        strides[axis] = tr_has_axis(absent, axis) ? 0 : size;
        size *= tr_has_axis(absent, axis) ? 1 : tr_max(request->shape[axis], 1);
    }
}

static bool is_broadcast(const tr_walk *walk, int axis)
{
    const int64_t *mask_strides = walk->request->mask_strides;
    return walk->shape[axis] > 1 && walk->strides[axis] == 0 && (!mask_strides || mask_strides[axis] == 0) &&
           (!walk->request->weight_dtype || walk->weight_strides[axis] == 0);
}

/* Gives size 1 to each broadcast axis that need be read only once. It keeps its place in the order, because a kept axis
 * separates the reduced runs on either side even then. */
static void shrink_broadcast_axes(tr_walk *walk, bool idempotent, bool every_result)
{
    walk->results = walk->reduced_count = 1;
    for (int axis = 0; axis < walk->request->rank; axis++) {
        const bool reduced = tr_has_axis(walk->reduced, axis);
        walk->shape[axis] = walk->request->shape[axis];
        if (is_broadcast(walk, axis) && (reduced ? idempotent : !every_result))
            walk->shape[axis] = 1;
        *(reduced ? &walk->reduced_count : &walk->results) *= walk->shape[axis];
    }
}

static void take_repeats_first(tr_walk *walk, bool ordered)
{
    int place = walk->count - 1;
    while (place > 0 && walk->shape[walk->order[place]] == 1)
        place--;
    walk->repeats_first = false;
    if (place <= 0 || walk->strides[walk->order[place - 1]] == 0)
        return;
    const int axis = walk->order[place];
    if (!tr_has_axis(walk->reduced, axis) || !is_broadcast(walk, axis) ||
        walk->results * walk->reduced_count / walk->shape[axis] < TR_MAX_VECTOR_BYTES)
        return;
    tr_pattern last_two;
    tr_merge_axes(walk->shape, walk->reduced, walk->order + place - 1, 2, true, &last_two);
    if (ordered && last_two.count == 1)
        return;
    memmove(walk->order + 1, walk->order, (size_t)place * sizeof *walk->order);
    walk->order[0] = axis;
    walk->repeats_first = true;
}

void tr_walk_init(tr_walk *walk, const tr_request *request, const tr_problem *problem, int traits, bool every_result)
{
    const bool in_order = traits & (TR_ORDERED | TR_POSITIONS);
    const int64_t size = (int64_t)tr_dtype_size(request->dtype);
    walk->request = request;
    walk->reduced = problem->reduced;
    if (request->strides)
        memcpy(walk->strides, request->strides, (size_t)request->rank * sizeof *walk->strides);
    else
        dense_strides(request, 0, size, walk->strides);
    if (request->weight_strides)
        memcpy(walk->weight_strides, request->weight_strides, (size_t)request->rank * sizeof *walk->weight_strides);
    else if (request->weight_dtype)
        dense_strides(request, 0, (int64_t)tr_dtype_size(request->weight_dtype), walk->weight_strides);
    walk->count = tr_axes_in_memory_order(request->rank, request->shape, request->strides, walk->order);
    shrink_broadcast_axes(walk, traits & TR_IDEMPOTENT, every_result);
    take_repeats_first(walk, traits & TR_ORDERED);

    /* Reversed input is best read forwards. For a kept axis that reverses the output instead, which pays once that is
     * much the smaller. */
    walk->backwards = 0;
    for (int i = 0; i < walk->count; i++) {
        const int axis = walk->order[i];
        const bool pays =
            tr_has_axis(walk->reduced, axis) ? !in_order : walk->reduced_count * size >= TR_BYTES_TO_REVERSE_OUTPUT;
        walk->backwards |= (tr_axis_set)(pays && walk->strides[axis] < 0) << axis;
    }
}

void tr_walk_pattern(const tr_walk *walk, bool ordered, tr_pattern *pattern)
{
    const int apart = walk->repeats_first;
    tr_merge_axes(walk->shape, walk->reduced, walk->order + apart, walk->count - apart, ordered, pattern);
    if (!apart)
        return;
    memmove(pattern->runs + 1, pattern->runs, (size_t)pattern->count++ * sizeof *pattern->runs);
    pattern->runs[0] = (tr_run){walk->shape[walk->order[0]], true};
}

static void lay_out(const tr_walk *walk, const int64_t *strides, tr_axis_set absent, tr_layout *layout)
{
    for (int i = walk->count - 1; i >= 0; i--) {
        const int axis = walk->order[i];
        if (!tr_has_axis(absent, axis))
            tr_layout_wrap(layout, (tr_dim){walk->shape[axis], strides[axis]}, tr_has_axis(walk->backwards, axis));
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

void tr_walk_weights(const tr_walk *walk, tr_layout *layout)
{
    tr_layout_start(layout, (int)tr_dtype_size(walk->request->weight_dtype), walk->request->weights_byte_swapped);
    lay_out(walk, walk->weight_strides, 0, layout);
}

static void output_strides(const tr_walk *walk, int result_bytes, int64_t *strides)
{
    dense_strides(walk->request, walk->reduced, result_bytes, strides);
    const int64_t *given = walk->request->output_strides;
    for (int axis = 0; given && axis < walk->request->rank; axis++)
        if (!tr_has_axis(walk->reduced, axis))
            strides[axis] = *given++;
}

void tr_walk_output(const tr_walk *walk, int result_bytes, tr_layout *layout)
{
    int64_t strides[TR_MAX_RANK];
    output_strides(walk, result_bytes, strides);
    tr_layout_start(layout, result_bytes, false);
    lay_out(walk, strides, walk->reduced, layout);
}

void tr_walk_repeats(const tr_walk *walk, int result_bytes, tr_repeats *repeats)
{
    const tr_request *request = walk->request;
    int64_t strides[TR_MAX_RANK];
    int order[TR_MAX_RANK];
    output_strides(walk, result_bytes, strides);
    repeats->repeated = 0;
    repeats->rank = 0;
    for (int i = tr_axes_in_memory_order(request->rank, request->shape, strides, order) - 1; i >= 0; i--) {
        const int axis = order[i];
        if (tr_has_axis(walk->reduced, axis))
            continue;
        repeats->repeated |= (tr_axis_set)(walk->shape[axis] != request->shape[axis]) << repeats->rank;
        repeats->dims[repeats->rank++] = (tr_dim){request->shape[axis], strides[axis]};
    }
}

void tr_walk_indices(const tr_walk *walk, tr_layout *layout)
{
    int64_t strides[TR_MAX_RANK];
    dense_strides(walk->request, ~walk->reduced, 1, strides);
    tr_layout_start(layout, 1, false);
    lay_out(walk, strides, 0, layout);
}
