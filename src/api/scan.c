/* The entry points for moving statistics and running totals. */
#include <inttypes.h>
#include <string.h>

#include "api/settings.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/scan/cumsum.h"
#include "cpu/scan/moving.h"

/* Checks what all scans share. Their results are checked as those of a reduction over no axes, which also has one for
 * each element, by the operator `typed_as` that gives their type. */
static tr_status check_scan(const tr_request *request, const char *name, tr_op typed_as, tr_problem *problem)
{
    const char *unwanted = request->initial        ? "initial value"
                           : request->mask_strides ? "mask"
                           : request->means_given  ? "means"
                                                   : NULL;
    if (unwanted)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s takes no %s", name, unwanted);
    tr_request each = *request;
    each.axes = &each.axis_count;
    each.axis_count = 0;
    each.output_strides = NULL;
    tr_problem results;
    TR_TRY(tr_check_request(&each, &results));
    if (request->output_strides) {
        each.op = typed_as;
        each.ddof = 0;
        each.output_strides = request->output_strides;
        TR_TRY(tr_check_request(&each, &results));
    }
    problem->result_dtype = request->cast_to ? request->cast_to : tr_result_dtype(typed_as, request->dtype);
    return TR_OK;
}

static tr_status check_window(const tr_window *window)
{
    if (!window)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the window is NULL");
    if (window->length < 1)
        return TR_FAIL(TR_INVALID_ARGUMENT, "window %" PRId64 " is less than 1", window->length);
    if (window->min_count_given && (window->min_count < 0 || window->min_count > window->length))
        return TR_FAIL(TR_INVALID_ARGUMENT, "min_count %" PRId64 " is not between 0 and the window, %" PRId64,
                       window->min_count, window->length);
    if (!window->min_count_given && window->min_count)
        return TR_FAIL(TR_INVALID_ARGUMENT, "min_count is %" PRId64 ", but min_count_given is not set",
                       window->min_count);
    return TR_OK;
}

static tr_status check_moving(const tr_request *request, const tr_window *window, tr_problem *problem)
{
    TR_TRY(tr_check_shape(request, problem));
    if (!tr_moves(request->op))
        return TR_FAIL(TR_INVALID_ARGUMENT,
                       "there is no moving %s; choose from sum, mean, var, std, max, min and their nan forms",
                       tr_op_name(request->op));
    const int axes = __builtin_popcountll(problem->reduced);
    if (axes != 1)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a window moves along one axis, not %d", axes);
    if (request->cast_to)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a moving window takes no type to cast to");
    TR_TRY(check_window(window));
    return check_scan(request, "a moving window", TR_MEAN, problem);
}

static tr_status check_cumsum(const tr_request *request, tr_problem *problem)
{
    TR_TRY(tr_check_shape(request, problem));
    if (tr_ops[request->op].plain != TR_SUM)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a running total is a sum or a nansum, not a %s", tr_op_name(request->op));
    if (request->axes && request->axis_count != 1)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a running total moves along one axis, not %d", request->axis_count);
    return check_scan(request, "a running total", TR_SUM, problem);
}

static tr_status describe(const tr_request *request, const tr_problem *problem, tr_result_info *result)
{
    if (!result)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the result's description is NULL");
    result->dtype = problem->result_dtype;
    result->rank = request->rank;
    result->count = problem->kept_count * problem->reduced_count;
    result->outputs = 1;
    for (int axis = 0; axis < request->rank; axis++)
        result->shape[axis] = request->shape[axis];
    return TR_OK;
}

static bool has_elements(const tr_scan_call *call)
{
    return call->problem.kept_count > 0 && call->problem.reduced_count > 0;
}

static tr_status complete_call(tr_scan_call *call, bool needs_output)
{
    if (has_elements(call) && (!call->input || (needs_output && !call->output)))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", call->input ? "output" : "input");
    return tr_machine_for(call->request, &call->machine);
}

tr_status tr_describe_moving(const tr_request *request, const tr_window *window, tr_result_info *result)
{
    tr_problem problem;
    TR_TRY(check_moving(request, window, &problem));
    return describe(request, &problem, result);
}

tr_status tr_moving(const tr_request *request, const tr_window *window, const void *input, void *output)
{
    tr_scan_call call = {.request = request, .input = input, .output = output};
    TR_TRY(check_moving(request, window, &call.problem));
    TR_TRY(complete_call(&call, true));
    return has_elements(&call) ? tr_cpu_moving(&call, window) : TR_OK;
}

tr_status tr_describe_cumsum(const tr_request *request, tr_result_info *result)
{
    tr_problem problem;
    TR_TRY(check_cumsum(request, &problem));
    return describe(request, &problem, result);
}

tr_status tr_cumsum(const tr_request *request, const void *input, void *output)
{
    tr_scan_call call = {.request = request, .input = input, .output = output};
    TR_TRY(check_cumsum(request, &call.problem));
    TR_TRY(complete_call(&call, true));
    return has_elements(&call) ? tr_cpu_cumsum(&call, NULL, NULL) : TR_OK;
}

tr_status tr_cumsum_chunk(const tr_request *request, const tr_carry *before, const void *input, void *output,
                          tr_carry *after)
{
    tr_scan_call call = {.request = request, .input = input, .output = output};
    TR_TRY(check_cumsum(request, &call.problem));
    TR_TRY(complete_call(&call, false));
    if (before && before == after)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the carries before and after are at the same address");
    if (has_elements(&call))
        return tr_cpu_cumsum(&call, before, after);
    for (int64_t i = 0; after && i < call.problem.kept_count; i++)
        after[i] = before ? before[i] : (tr_carry){0};
    return TR_OK;
}
