/* The entry points for reductions by group. */
#include "api/grouped.h"

#include <inttypes.h>

#include "api/settings.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/grouped/census.h"

tr_status tr_make_plain_request(const tr_request *request, tr_op op, tr_plain_request *plain)
{
    if (!request)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the request is NULL");
    tr_axis_set reduced = 0;
    plain->request = *request;
    plain->request.op = op;
    TR_TRY(tr_check_axes(&plain->request, &reduced));
    if (!reduced)
        return TR_FAIL(TR_INVALID_ARGUMENT, "groups need at least one reduced axis");
    for (int axis = 0; axis < request->rank; axis++)
        plain->shape[axis] = request->shape[axis] + (request->shape[axis] == 0 && tr_has_axis(reduced, axis));
    plain->request.shape = plain->shape;
    plain->request.output_strides = NULL;
    return TR_OK;
}

/* Checks the labels as the input of a request of their own, and gives their number. */
static tr_status check_labels(const tr_request *request, tr_axis_set reduced, const tr_groups *groups, int64_t *length)
{
    if (!groups)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the groups are NULL");
    if (!tr_is_dtype(groups->dtype))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not an element type for labels", (int)groups->dtype);
    if (tr_is_float(groups->dtype))
        return TR_FAIL(TR_INVALID_ARGUMENT, "labels must be integers, not %s", tr_dtype_name(groups->dtype));
    int64_t shape[TR_MAX_RANK];
    tr_request labels = {.op = TR_SUM, .dtype = groups->dtype, .shape = shape, .strides = groups->strides};
    for (int axis = 0; axis < request->rank; axis++)
        if (tr_has_axis(reduced, axis))
            shape[labels.rank++] = request->shape[axis];
    tr_problem problem;
    TR_TRY(tr_check_request(&labels, &problem));
    *length = problem.reduced_count;
    return TR_OK;
}

tr_status tr_check_groups(tr_grouped_call *call, tr_result_info *result)
{
    const tr_request *request = call->request;
    TR_TRY(check_labels(request, call->problem.reduced, call->groups, &call->problem.reduced_count));
    const int64_t count = call->groups->count;
    if (count < 0 || count > TR_MAX_GROUPS)
        return TR_FAIL(count < 0 ? TR_INVALID_ARGUMENT : TR_TOO_LARGE,
                       "the number of groups, %" PRId64 ", is not between 0 and %d", count, TR_MAX_GROUPS);
    if (!result)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the result's description is NULL");
    result->dtype = call->problem.result_dtype;
    result->rank = 0;
    for (int axis = 0; axis < request->rank; axis++) {
        if (axis == __builtin_ctzll(call->problem.reduced))
            result->shape[result->rank++] = count;
        else if (!tr_has_axis(call->problem.reduced, axis))
            result->shape[result->rank++] = request->shape[axis];
    }

    /* The output is checked as that of a reduction over no axes. */
    const tr_request output = {.op = TR_MAX,
                               .dtype = result->dtype,
                               .rank = result->rank,
                               .shape = result->shape,
                               .axes = &(int){0},
                               .output_strides = request->output_strides};
    tr_problem problem;
    TR_TRY(tr_check_request(&output, &problem));
    result->count = problem.kept_count;
    return TR_OK;
}

tr_status tr_check_grouped(tr_grouped_call *call, tr_result_info *result)
{
    const tr_request *request = call->request;
    tr_plain_request plain;
    TR_TRY(tr_make_plain_request(request, request ? request->op : TR_NO_OP, &plain));
    TR_TRY(tr_check_request(&plain.request, &call->problem));
    if (tr_output_count(request->op) == 2 && request->output_strides && !request->pair_stride)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s with output strides needs a pair stride", tr_op_name(request->op));
    TR_TRY(tr_check_groups(call, result));
    result->outputs = tr_output_count(request->op);
    return TR_OK;
}

tr_status tr_prepare_grouped(tr_grouped_call *call, const void *output)
{
    const bool masked = call->request->mask_strides != NULL;
    if (call->mask && !masked)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a mask was given, but the request has no mask strides");
    const bool has_labels = call->problem.reduced_count > 0;
    const bool has_elements = has_labels && call->problem.kept_count > 0;
    const char *missing = has_labels && !call->groups->labels                                  ? "labels are"
                          : has_elements && !call->input                                       ? "input is"
                          : has_elements && masked && !call->mask                              ? "mask is"
                          : call->problem.kept_count > 0 && call->groups->count > 0 && !output ? "output is"
                                                                                               : NULL;
    if (missing)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s NULL", missing);
    return tr_machine_for(call->request, &call->machine);
}

tr_status tr_count_groups(const tr_request *request, const tr_groups *groups, int64_t *count)
{
    tr_plain_request plain;
    tr_problem problem;
    tr_machine machine;
    TR_TRY(tr_make_plain_request(request, TR_SUM, &plain));
    TR_TRY(tr_check_shape(&plain.request, &problem));
    TR_TRY(tr_check_threads(request->threads));
    TR_TRY(tr_check_schedule(request->schedule));
    TR_TRY(check_labels(request, problem.reduced, groups, &problem.reduced_count));
    if (!count || (problem.reduced_count > 0 && !groups->labels))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s NULL", count ? "labels are" : "place for the count is");
    TR_TRY(tr_machine_for(request, &machine));
    tr_groups uncounted = *groups;
    uncounted.count = 0;
    tr_labels labels;
    tr_open_labels(&labels, request, &problem, &uncounted, machine.isa);
    return tr_least_groups(&labels, &machine, TR_MAX_GROUPS, count);
}

tr_status tr_describe_grouped(const tr_request *request, const tr_groups *groups, tr_result_info *result)
{
    return tr_check_grouped(&(tr_grouped_call){.request = request, .groups = groups}, result);
}

tr_status tr_grouped(const tr_request *request, const tr_groups *groups, const void *input, const void *mask,
                     void *output)
{
    tr_grouped_call call = {.request = request, .groups = groups, .input = input, .mask = mask};
    tr_result_info result;
    TR_TRY(tr_check_grouped(&call, &result));
    TR_TRY(tr_prepare_grouped(&call, output));
    return tr_cpu_grouped(&call, output);
}
