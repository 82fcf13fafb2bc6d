#include "core/request.h"

#include <inttypes.h>

#include "core/status.h"
#include "core/types.h"

static tr_status find_reduced_axes(const tr_request *request, tr_axis_set *reduced)
{
    const int rank = request->rank;
    if (request->axis_count < 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "axis count %d is negative", request->axis_count);
    if (!request->axes && request->axis_count > 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "axis count is %d, but axes is NULL", request->axis_count);
    *reduced = request->axes || rank == 0 ? 0 : ~(tr_axis_set)0 >> (TR_MAX_RANK - rank);
    for (int i = 0; i < request->axis_count; i++) {
        const int given = request->axes[i];
        if (given < -rank || given >= rank)
            return TR_FAIL(TR_AXIS_OUT_OF_RANGE, "axis %d is out of range for rank %d", given, rank);
        const int axis = given < 0 ? given + rank : given;
        if (tr_has_axis(*reduced, axis))
            return TR_FAIL(TR_INVALID_ARGUMENT, "axis %d is named twice", axis);
        *reduced |= (tr_axis_set)1 << axis;
    }
    return TR_OK;
}

static tr_status count_elements(const tr_request *request, tr_problem *problem)
{
    /* Empty axes are left out of the limit, so that no partial product can overflow either. */
    int64_t product = 1;
    problem->kept_count = problem->reduced_count = 1;
    for (int axis = 0; axis < request->rank; axis++) {
        const int64_t size = request->shape[axis];
        if (size < 0)
            return TR_FAIL(TR_INVALID_ARGUMENT, "size %" PRId64 " of axis %d is negative", size, axis);
        if (size > 0 && (__builtin_mul_overflow(product, size, &product) || product > TR_MAX_EXTENT))
            return TR_FAIL(TR_TOO_LARGE, "size %" PRId64 " of axis %d takes the tensor past 2^56 elements", size, axis);
        *(tr_has_axis(problem->reduced, axis) ? &problem->reduced_count : &problem->kept_count) *= size;
    }
    return TR_OK;
}

tr_status tr_check_axes(const tr_request *request, tr_axis_set *reduced)
{
    if (!request)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the request is NULL");
    if (!tr_is_op(request->op))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not an operator", (int)request->op);
    if (!tr_is_dtype(request->dtype))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not an element type", (int)request->dtype);
    if (request->weight_dtype && !tr_is_dtype(request->weight_dtype))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not an element type for weights", (int)request->weight_dtype);
    if (request->rank < 0 || request->rank > TR_MAX_RANK)
        return TR_FAIL(TR_INVALID_ARGUMENT, "rank %d is not between 0 and %d", request->rank, TR_MAX_RANK);
    if (request->rank > 0 && !request->shape)
        return TR_FAIL(TR_INVALID_ARGUMENT, "rank is %d, but shape is NULL", request->rank);
    return find_reduced_axes(request, reduced);
}

tr_status tr_check_shape(const tr_request *request, tr_problem *problem)
{
    TR_TRY(tr_check_axes(request, &problem->reduced));
    problem->result_dtype = request->cast_to        ? request->cast_to
                            : request->weight_dtype ? tr_weighted_dtype(request->dtype, request->weight_dtype)
                                                    : tr_result_dtype(request->op, request->dtype);
    return count_elements(request, problem);
}

/* `strides` has an entry for each axis that is not in `absent`. */
static tr_status check_strides(const tr_request *request, const char *what, const int64_t *strides, tr_axis_set absent)
{
    uint64_t span = 0;
    for (int axis = 0; strides && axis < request->rank; axis++) {
        if (tr_has_axis(absent, axis))
            continue;
        const int64_t stride = *strides++;
        const int64_t size = request->shape[axis];
        if (size == 1)
            continue;
        uint64_t reach = stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
        if (__builtin_mul_overflow(reach, (uint64_t)(size ? size - 1 : 1), &reach) || reach > TR_MAX_EXTENT - span)
            return TR_FAIL(TR_TOO_LARGE, "stride %" PRId64 " of axis %d takes the %s past 2^56 bytes", stride, axis,
                           what);
        span += reach;
    }
    return TR_OK;
}

static tr_status check_results_are_apart(const tr_request *request, const tr_problem *problem)
{
    const int64_t size = (int64_t)tr_dtypes[problem->result_dtype].size;
    const int64_t pair = request->pair_stride;
    if (pair && problem->kept_count > 0 &&
        ((pair > -size && pair < size) || pair < -TR_MAX_EXTENT || pair > TR_MAX_EXTENT))
        return TR_FAIL(TR_INVALID_ARGUMENT, "pair stride %" PRId64 " is not between one result and 2^56 bytes", pair);
    const int64_t *next = problem->kept_count > 0 ? request->output_strides : NULL;
    for (int axis = 0; next && axis < request->rank; axis++) {
        if (tr_has_axis(problem->reduced, axis))
            continue;
        const int64_t stride = *next++;
        if (request->shape[axis] > 1 && stride > -size && stride < size)
            return TR_FAIL(TR_INVALID_ARGUMENT, "output stride %" PRId64 " of axis %d makes %s results overlap", stride,
                           axis, tr_dtype_name(problem->result_dtype));
    }
    return TR_OK;
}

tr_status tr_check_threads(int threads)
{
    if (threads < 0 || threads > TR_MAX_THREADS)
        return TR_FAIL(TR_INVALID_ARGUMENT, "thread count %d is not between 0 and %d", threads, TR_MAX_THREADS);
    return TR_OK;
}

tr_status tr_check_schedule(tr_schedule schedule)
{
    if (schedule && !tr_schedule_name(schedule))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a schedule", (int)schedule);
    return TR_OK;
}

static tr_status check_options(const tr_request *request)
{
    const tr_op op = request->op;
    const unsigned traits = tr_ops[op].traits;
    const bool pair = tr_outputs_of(request) == 2;
    const char *unwanted = request->cast_to && !(traits & TR_TAKES_CAST)            ? "type to cast to"
                           : request->initial && !(traits & TR_TAKES_INITIAL)       ? "initial value"
                           : request->ddof != 0 && !(traits & TR_TAKES_DDOF)        ? "ddof"
                           : request->means_given && !(traits & TR_TAKES_MEANS)     ? "means"
                           : request->norm && !(traits & TR_TAKES_NORM)             ? "norm"
                           : request->pair_stride && !pair                          ? "pair stride"
                           : request->mask_strides && !(traits & TR_TAKES_MASK)     ? "mask"
                           : request->fill_index && !(traits & TR_TAKES_FILL_INDEX) ? "fill index"
                                                                                    : NULL;
    if (unwanted)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s takes no %s", tr_op_name(op), unwanted);
    if (request->cast_to && !tr_dtype_name(request->cast_to))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not an element type to cast to", (int)request->cast_to);
    const bool needs_float =
        traits & TR_CASTS_TO_FLOAT || (traits & TR_AVERAGES && traits & TR_SKIPS_NAN && tr_is_float(request->dtype));
    if (request->cast_to && needs_float && !tr_is_float(request->cast_to))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s needs a float type to cast to, not %s", tr_op_name(op),
                       tr_dtype_name(request->cast_to));
    if ((unsigned)request->norm > TR_NORM_MINUS_INF)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a norm", (int)request->norm);
    if (pair && request->output_strides && !request->pair_stride)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s with output strides needs a pair stride", tr_op_name(op));
    TR_TRY(tr_check_threads(request->threads));
    return tr_check_schedule(request->schedule);
}

static tr_status check_weights(const tr_request *request)
{
    const char *op = tr_op_name(request->op);
    const unsigned traits = tr_ops[request->op].traits;
    if (!request->weight_dtype)
        return request->weight_strides || request->gives_weight_sums
                   ? TR_FAIL(TR_INVALID_ARGUMENT, "the request has %s, but no weight_dtype",
                             request->weight_strides ? "weight_strides" : "gives_weight_sums")
                   : TR_OK;
    if (!(traits & TR_TAKES_WEIGHTS))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s takes no weights", op);
    if (request->initial)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a weighted %s takes no initial value", op);
    if (request->gives_weight_sums && !(traits & TR_AVERAGES))
        return TR_FAIL(TR_INVALID_ARGUMENT, "a weighted %s gives no weight sums, as only a mean does", op);
    if (request->cast_to && !tr_is_float(request->cast_to))
        return TR_FAIL(TR_INVALID_ARGUMENT, "a weighted %s needs a float type to cast to, not %s", op,
                       tr_dtype_name(request->cast_to));
    return check_strides(request, "weights", request->weight_strides, 0);
}

static tr_status check_result_is_defined(const tr_request *request, const tr_problem *problem)
{
    const tr_op op = request->op;
    if (request->initial || !(tr_ops[op].traits & TR_NEEDS_ELEMENTS || request->norm == TR_NORM_MINUS_INF))
        return TR_OK;
    if (request->mask_strides && tr_ops[op].traits & TR_TAKES_INITIAL)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s with a mask needs an initial value", tr_op_name(op));
    for (int axis = 0; problem->reduced_count == 0 && axis < request->rank; axis++)
        if (request->shape[axis] == 0 && tr_has_axis(problem->reduced, axis))
            return TR_FAIL(TR_EMPTY_REDUCTION, "axis %d has size 0, and the %s of no elements is not defined", axis,
                           tr_op_name(op));
    return TR_OK;
}

tr_status tr_check_weighted_request(const tr_request *request, tr_problem *problem)
{
    TR_TRY(tr_check_shape(request, problem));
    TR_TRY(check_options(request));
    TR_TRY(check_weights(request));
    TR_TRY(check_result_is_defined(request, problem));
    TR_TRY(check_strides(request, "input", request->strides, 0));
    TR_TRY(check_strides(request, "mask", request->mask_strides, 0));
    TR_TRY(check_strides(request, "output", request->output_strides, problem->reduced));
    return check_results_are_apart(request, problem);
}

tr_status tr_check_request(const tr_request *request, tr_problem *problem)
{
    if (request && request->weight_dtype)
        return TR_FAIL(TR_UNSUPPORTED, "this call takes no weights: only plain sums and means on the CPU do");
    return tr_check_weighted_request(request, problem);
}
