/* The entry points for reductions on the CPU. */
#include "api/plan_cache.h"
#include "api/settings.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/run/weighted.h"
#include "runtime/pool.h"

tr_status tr_describe_result(const tr_request *request, tr_result_info *result)
{
    tr_problem problem;
    TR_TRY(tr_check_weighted_request(request, &problem));
    if (!result)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the result's description is NULL");
    result->dtype = problem.result_dtype;
    result->count = problem.kept_count;
    result->outputs = tr_outputs_of(request);
    result->rank = 0;
    for (int axis = 0; axis < request->rank; axis++)
        if (!tr_has_axis(problem.reduced, axis))
            result->shape[result->rank++] = request->shape[axis];
    return TR_OK;
}

static tr_status execute(const tr_plan *plan, const tr_call *call)
{
    const void *mask = call->operands[TR_MASK];
    const void *weights = call->operands[TR_WEIGHTS];
    if (mask && !plan->masked)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a mask was given, but the request has no mask strides");
    if (weights && !plan->weighted)
        return TR_FAIL(TR_INVALID_ARGUMENT, "weights were given, but the request has no weight_dtype");
    const bool has_elements = plan->results > 0 && plan->reduced_count > 0;
    const char *missing = has_elements && !call->operands[TR_DATA]     ? "input is"
                          : has_elements && plan->masked && !mask      ? "mask is"
                          : has_elements && plan->weighted && !weights ? "weights are"
                          : plan->results > 0 && !call->output         ? "output is"
                          : !call->workspace                           ? "workspace is"
                                                                       : NULL;
    if (missing)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s NULL", missing);
    if (call->fewest)
        *call->fewest = plan->results > 0 ? plan->elements_shown : INT64_MAX;
    (plan->weighted ? tr_execute_weighted : tr_cpu_execute)(plan, call);
    return TR_OK;
}

tr_status tr_plan_execute_weighted(const tr_plan *plan, const void *input, const void *weights, const void *mask,
                                   void *output, int64_t *fewest, void *workspace, size_t workspace_bytes,
                                   tr_progress_fn *progress, void *context)
{
    if (!plan)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the plan is NULL");
    if (workspace && workspace_bytes < tr_cpu_workspace_bytes(plan))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the workspace has %zu bytes, and the plan needs %zu", workspace_bytes,
                       tr_cpu_workspace_bytes(plan));
    return execute(plan,
                   &(tr_call){{input, mask, weights}, output, output, NULL, workspace, fewest, progress, context});
}

tr_status tr_plan_execute_with_progress(const tr_plan *plan, const void *input, const void *mask, void *output,
                                        void *workspace, size_t workspace_bytes, tr_progress_fn *progress,
                                        void *context)
{
    return tr_plan_execute_weighted(plan, input, NULL, mask, output, NULL, workspace, workspace_bytes, progress,
                                    context);
}

tr_status tr_plan_execute(const tr_plan *plan, const void *input, const void *mask, void *output, void *workspace,
                          size_t workspace_bytes)
{
    return tr_plan_execute_with_progress(plan, input, mask, output, workspace, workspace_bytes, NULL, NULL);
}

tr_status tr_reduce_weighted(const tr_request *request, const void *input, const void *weights, const void *mask,
                             void *output, int64_t *fewest)
{
    tr_problem problem;
    TR_TRY(tr_check_weighted_request(request, &problem));
    tr_machine machine;
    TR_TRY(tr_machine_for(request, &machine));
    const tr_plan *plan = NULL;
    void *workspace = NULL;
    TR_TRY(tr_borrow_plan(request, &problem, &machine, TR_RESULTS, &plan, &workspace));
    tr_pool_reserve(plan->threads);
    const tr_status status =
        execute(plan, &(tr_call){{input, mask, weights}, output, output, NULL, workspace, fewest, NULL, NULL});
    tr_return_plan(plan);
    return status;
}

tr_status tr_reduce_counting(const tr_request *request, const void *input, const void *mask, void *output,
                             int64_t *fewest)
{
    return tr_reduce_weighted(request, input, NULL, mask, output, fewest);
}

tr_status tr_reduce(const tr_request *request, const void *input, const void *mask, void *output)
{
    return tr_reduce_weighted(request, input, NULL, mask, output, NULL);
}
