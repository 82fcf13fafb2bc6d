/* The entry points for partial states. */
#include "api/partial.h"

#include <inttypes.h>

#include "api/plan_cache.h"
#include "api/settings.h"
#include "api/state_header.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/run/weighted.h"
#include "runtime/pool.h"

tr_status tr_partial_size(const tr_request *request, size_t *bytes)
{
    tr_state_kind kind;
    TR_TRY(tr_find_state_kind(request, &kind));
    if (!bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the state's size is NULL");
    *bytes = tr_state_size(&kind, request->mask_strides != NULL);
    return TR_OK;
}

tr_status tr_partial_start(const tr_request *request, void *state, size_t bytes)
{
    tr_state_kind kind;
    TR_TRY(tr_find_state_kind(request, &kind));
    const tr_state empty = {.bytes = state, .takes_masks = request->mask_strides != NULL};
    if (!state)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the state is NULL");
    if (bytes < tr_state_size(&kind, empty.takes_masks))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the state has %zu bytes, and needs %zu", bytes,
                       tr_state_size(&kind, empty.takes_masks));
    tr_write_header(&kind, &empty);
    return TR_OK;
}

/* Checks that a state can take `elements` more for each result. `whole_elements` is as in tr_state. */
static tr_status check_addition(const tr_state_kind *kind, const tr_state *state, int64_t elements,
                                int64_t whole_elements)
{
    const int64_t most = kind->format.most_elements;
    if (elements > most - state->partials.elements)
        return TR_FAIL(TR_TOO_LARGE, "the %s of %" PRId64 " %s values is past the limit of 2^%d for one result",
                       tr_op_name(kind->request->op), state->partials.elements + elements,
                       tr_dtype_name(kind->request->dtype), tr_floor_log2(most));
    if (state->partials.elements == 0 || state->whole_elements == whole_elements)
        return TR_OK;
    if (state->whole_elements == 0 || whole_elements == 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "some chunks have an origin, and others have none");
    return TR_FAIL(TR_INVALID_ARGUMENT,
                   "the chunks' whole shapes differ: one has %" PRId64 " elements for each result, another %" PRId64,
                   state->whole_elements, whole_elements);
}

static void record_addition(const tr_state_kind *kind, tr_state *state, int64_t elements, int64_t whole_elements)
{
    state->partials.elements += elements;
    state->whole_elements = whole_elements;
    tr_write_header(kind, state);
}

/* Updating */

tr_status tr_place_chunk(const tr_state_kind *kind, const tr_chunk *chunk, tr_placement *placement, int64_t *whole)
{
    if (!chunk->whole_shape || !chunk->origin)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the chunk has %s",
                       chunk->origin ? "an origin, but no whole shape" : "a whole shape, but no origin");
    placement->first = 0;
    placement->rank = 1;
    placement->dims[0] = (tr_dim){1, 1};
    *whole = 1;
    for (int axis = kind->request->rank - 1; axis >= 0; axis--) {
        if (!tr_has_axis(kind->problem.reduced, axis))
            continue;
        const int64_t size = kind->request->shape[axis];
        const int64_t origin = chunk->origin[axis];
        const int64_t whole_size = chunk->whole_shape[axis];
        if (origin < 0 || whole_size < size || origin > whole_size - size)
            return TR_FAIL(TR_INVALID_ARGUMENT,
                           "a chunk of size %" PRId64 " at %" PRId64 " does not fit in axis %d, of size %" PRId64, size,
                           origin, axis, whole_size);
        const int64_t stride = *whole;
        if (__builtin_mul_overflow(stride, whole_size, whole) || *whole > TR_MAX_EXTENT)
            return TR_FAIL(TR_TOO_LARGE, "size %" PRId64 " of axis %d takes the whole tensor past 2^56 elements",
                           whole_size, axis);
        placement->first += origin * stride;
        tr_dim *outer = &placement->dims[placement->rank - 1];
        if (outer->size == 1)
            *outer = (tr_dim){size, size == 1 ? 1 : stride};
        else if (outer->size * outer->stride == stride)
            outer->size *= size;
        else if (size > 1)
            placement->dims[placement->rank++] = (tr_dim){size, stride};
    }
    return TR_OK;
}

static tr_status check_chunk(const tr_request *request, const tr_chunk *chunk, const tr_state *state, bool has_elements)
{
    const char *fault =
        chunk->mask && !request->mask_strides      ? "a mask was given, but the request has no mask strides"
        : chunk->mask && !state->takes_masks       ? "a mask was given, but the state was started without mask strides"
        : chunk->means && !request->means_given    ? "means were given, but the request has no means_given"
        : chunk->weights && !request->weight_dtype ? "weights were given, but the request has no weight_dtype"
        : has_elements && request->weight_dtype && !chunk->weights ? "the weights are NULL"
        : has_elements && !chunk->input                            ? "the input is NULL"
        : has_elements && request->means_given && !chunk->means    ? "the means are NULL"
                                                                   : NULL;
    return fault ? TR_FAIL(TR_INVALID_ARGUMENT, "%s", fault) : TR_OK;
}

static tr_status summarize(const tr_request *request, const tr_chunk *chunk, const tr_update *update)
{
    tr_request own = *request;
    own.mask_strides = chunk->mask ? request->mask_strides : NULL;
    own.gives_weight_sums = false;
    tr_problem problem;
    TR_TRY(tr_check_weighted_request(&own, &problem));
    tr_machine machine;
    TR_TRY(tr_machine_for(&own, &machine));
    const tr_plan *plan = NULL;
    tr_call call = {.operands = {chunk->input, chunk->mask, chunk->weights}, .shifts = chunk->means, .update = update};
    TR_TRY(tr_borrow_plan(&own, &problem, &machine, TR_SUMMARY, &plan, &call.workspace));
    tr_pool_reserve(plan->threads);
    (plan->weighted ? tr_execute_weighted : tr_cpu_execute)(plan, &call);
    tr_return_plan(plan);
    return TR_OK;
}

tr_status tr_partial_update(const tr_request *request, const tr_chunk *chunk, void *state, size_t bytes)
{
    tr_state_kind kind;
    tr_problem problem;
    tr_state held;
    TR_TRY(tr_find_state_kind(request, &kind));
    TR_TRY(tr_check_shape(request, &problem));
    TR_TRY(tr_open_state(&kind, "state", state, bytes, &held));
    if (!chunk)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the chunk is NULL");
    const int64_t elements = problem.reduced_count;
    TR_TRY(check_chunk(request, chunk, &held, elements > 0 && problem.kept_count > 0));
    if (elements == 0)
        return TR_OK;

    tr_placement placement;
    int64_t whole_elements = 0;
    if (kind.format.holds_indices && (chunk->whole_shape || chunk->origin))
        TR_TRY(tr_place_chunk(&kind, chunk, &placement, &whole_elements));
    TR_TRY(check_addition(&kind, &held, elements, whole_elements));
    TR_TRY(summarize(request, chunk, &(tr_update){held.partials, elements, whole_elements ? &placement : NULL}));
    record_addition(&kind, &held, elements, whole_elements);
    return TR_OK;
}

/* Merging and finalizing */

tr_status tr_partial_merge(const tr_request *request, void *state, size_t bytes, const void *later, size_t later_bytes)
{
    tr_state_kind kind;
    tr_state held;
    tr_state added;
    tr_machine machine;
    TR_TRY(tr_find_state_kind(request, &kind));
    TR_TRY(tr_open_state(&kind, "state", state, bytes, &held));
    TR_TRY(tr_open_state(&kind, "later state", later, later_bytes, &added));
    TR_TRY(tr_machine_for(request, &machine));
    if ((uintptr_t)later - (uintptr_t)state < tr_state_size(&kind, held.takes_masks) ||
        (uintptr_t)state - (uintptr_t)later < tr_state_size(&kind, added.takes_masks))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the state and the later state overlap");
    if (added.takes_masks && !held.takes_masks)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the later state was started with mask strides, and the state without");
    const int64_t elements = added.partials.elements;
    if (elements == 0)
        return TR_OK;
    TR_TRY(check_addition(&kind, &held, elements, added.whole_elements));
    const int64_t index_offset = added.whole_elements ? 0 : held.partials.elements;
    tr_merge_partials(&machine, &(tr_merging){&kind.format, held.partials, added.partials, index_offset},
                      kind.problem.kept_count);
    record_addition(&kind, &held, elements, added.whole_elements);
    return TR_OK;
}

static tr_status reduce_nothing(const tr_state_kind *kind, void *output)
{
    tr_request nothing = *kind->request;
    nothing.rank = 2;
    nothing.shape = (const int64_t[]){0, kind->problem.kept_count};
    nothing.axes = (const int[]){0};
    nothing.axis_count = 1;
    nothing.strides = nothing.mask_strides = nothing.weight_strides = NULL;
    nothing.means_given = false;
    const tr_status status = tr_reduce(&nothing, NULL, NULL, output);
    return status == TR_EMPTY_REDUCTION
               ? TR_FAIL(status, "the state has no elements, and the %s of none is not defined", tr_op_name(nothing.op))
               : status;
}

tr_status tr_partial_result(const tr_request *request, const void *state, size_t bytes, void *output, int64_t *fewest)
{
    tr_state_kind kind;
    tr_state held;
    tr_machine machine;
    TR_TRY(tr_find_state_kind(request, &kind));
    TR_TRY(tr_open_state(&kind, "state", state, bytes, &held));
    TR_TRY(tr_machine_for(request, &machine));
    const int64_t results = kind.problem.kept_count;
    if (!output && results > 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the output is NULL");
    int64_t least = 0;
    if (held.partials.elements == 0)
        TR_TRY(reduce_nothing(&kind, output));
    else
        least = tr_finalize_partials(&machine, &kind.format, &kind.ending, held.partials, results, output);
    if (fewest)
        *fewest = results > 0 ? least : INT64_MAX;
    return TR_OK;
}
