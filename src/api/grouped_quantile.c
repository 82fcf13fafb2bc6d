/* The entry points for the quantiles of groups. */
#include "api/grouped.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/grouped/census.h"
#include "cpu/grouped/views.h"
#include "cpu/quantile/quantile.h"

static tr_status check_call(tr_grouped_call *call, const tr_quantiles *quantiles, tr_result_info *result)
{
    tr_plain_request plain;
    TR_TRY(tr_make_plain_request(call->request, TR_SUM, &plain));
    TR_TRY(tr_check_quantiles(&plain.request, quantiles, &call->problem));
    if (quantiles->weights || quantiles->weight_strides)
        return TR_FAIL(TR_UNSUPPORTED, "the quantiles of groups take no weights");
    if (quantiles->count > 1 && call->request->output_strides && !quantiles->output_stride)
        return TR_FAIL(TR_INVALID_ARGUMENT, "several quantiles with output strides need an output stride");
    TR_TRY(tr_check_groups(call, result));
    if (result->count > 0 && quantiles->count > TR_MAX_EXTENT / result->count)
        return TR_FAIL(TR_TOO_LARGE, "%d quantiles take the output past 2^56 elements", quantiles->count);
    result->outputs = quantiles->count;
    return TR_OK;
}

tr_status tr_describe_grouped_quantiles(const tr_request *request, const tr_groups *groups,
                                        const tr_quantiles *quantiles, tr_result_info *result)
{
    return check_call(&(tr_grouped_call){.request = request, .groups = groups}, quantiles, result);
}

static tr_status select_by_roster(const tr_grouped_call *call, tr_quantiles quantiles, const tr_roster *roster,
                                  const tr_result_info *result, void *output)
{
    const int size = (int)tr_dtype_size(result->dtype);
    const int64_t count = call->groups->count;
    const tr_empty_rule rule = tr_rule_for_empty(call->groups, result->dtype, false);
    TR_TRY(tr_check_sizes(rule, roster->sizes, count, "quantile"));

    /* The quantiles want the stride of the group axis apart from those of the kept axes. */
    tr_group_axes axes;
    int64_t strides[TR_MAX_RANK];
    tr_find_group_axes(&axes, call->request, &call->problem, count);
    tr_find_output_strides(&axes, call->request->output_strides, size, strides);
    const tr_quantile_groups groups = {count, roster->starts, roster->members,
                                       strides[__builtin_ctzll(call->problem.reduced)]};
    for (int axis = 0, kept = 0; axis < call->request->rank; axis++)
        if (!tr_has_axis(call->problem.reduced, axis))
            strides[kept++] = strides[axis];
    tr_request request = *call->request;
    request.output_strides = strides;
    quantiles.output_stride = quantiles.output_stride ? quantiles.output_stride : result->count * size;
    if (call->problem.reduced_count > 0)
        TR_TRY(tr_cpu_quantile(&request, &quantiles, &call->problem, &call->machine, &groups, call->input, call->mask,
                               output, NULL));
    tr_apply_rule(call, rule, roster->sizes, output, quantiles.count, quantiles.output_stride);
    return TR_OK;
}

tr_status tr_grouped_quantile(const tr_request *request, const tr_groups *groups, const tr_quantiles *quantiles,
                              const void *input, const void *mask, void *output)
{
    tr_grouped_call call = {.request = request, .groups = groups, .input = input, .mask = mask};
    tr_result_info result;
    TR_TRY(check_call(&call, quantiles, &result));
    TR_TRY(tr_prepare_grouped(&call, quantiles->count > 0 ? output : &result));
    tr_labels labels;
    tr_open_labels(&labels, request, &call.problem, groups, call.machine.isa);
    if (result.count == 0 || quantiles->count == 0)
        return tr_least_groups(&labels, &call.machine, groups->count, &result.count);
    tr_roster roster = {0};
    tr_status status = tr_make_roster(&labels, &roster);
    if (status == TR_OK)
        status = select_by_roster(&call, *quantiles, &roster, &result, output);
    tr_free_roster(&roster);
    return status;
}
