#include "cpu/grouped/grouped.h"

#include <inttypes.h>
#include <string.h>

#include "core/status.h"
#include "core/types.h"
#include "cpu/grouped/execute.h"
#include "cpu/ops/parts.h"

/* Empty groups */

tr_empty_rule tr_rule_for_empty(const tr_groups *groups, tr_dtype result, bool has_identity)
{
    tr_empty_rule rule = {groups->fill_value || (!has_identity && tr_is_float(result)), false,
                          tr_infinity_bits(result) | tr_infinity_bits(result) >> 1};
    rule.refuses = !has_identity && !rule.fills;
    if (groups->fill_value)
        memcpy(&rule.value, groups->fill_value, tr_dtype_size(result));
    return rule;
}

tr_empty_rule tr_operator_rule(const tr_grouped_call *call)
{
    const tr_request *request = call->request;
    const unsigned traits = tr_ops[request->op].traits;
    const bool gives_float = tr_is_float(call->problem.result_dtype);

    /* An average of nothing is NaN of its own accord, and so is a float from an operator that leaves NaNs out. */
    const bool needs_elements = traits & (TR_NEEDS_ELEMENTS | TR_AVERAGES) || request->norm == TR_NORM_MINUS_INF;
    const bool gives_nan = gives_float && traits & (TR_AVERAGES | TR_SKIPS_NAN);
    return tr_rule_for_empty(call->groups, call->problem.result_dtype,
                             !needs_elements || gives_nan || request->initial);
}

tr_status tr_check_sizes(tr_empty_rule rule, const int64_t *sizes, int64_t groups, const char *what)
{
    for (int64_t group = 0; rule.refuses && group < groups; group++)
        if (sizes[group] == 0)
            return TR_FAIL(TR_EMPTY_REDUCTION,
                           "group %" PRId64 " is empty, and the %s of no elements is not defined: give a fill value",
                           group, what);
    return TR_OK;
}

static int64_t output_distance(const tr_grouped_call *call, int64_t stride)
{
    const int64_t size = (int64_t)tr_dtype_size(call->problem.result_dtype);
    return stride ? stride : call->problem.kept_count * call->groups->count * size;
}

void tr_apply_rule(const tr_grouped_call *call, tr_empty_rule rule, const int64_t *sizes, void *output, int outputs,
                   int64_t stride)
{
    if (!rule.fills)
        return;
    tr_group_axes axes;
    tr_find_group_axes(&axes, call->request, &call->problem, call->groups->count);
    for (int i = 0; i < outputs; i++) {
        tr_output_view view;
        tr_view_output(&view, &axes, (char *)output + i * output_distance(call, stride), call->request->output_strides,
                       (int)tr_dtype_size(call->problem.result_dtype));
        tr_fill_empty_groups(&view, call->machine.isa, sizes, call->groups->count, call->problem.kept_count,
                             &rule.value);
    }
}

/* Reducing */

/* Sets all of a plan that comes before its batches, except for the views of its outputs. The fields are set one by one,
 * as clearing them all would show in the time of a small call. */
static tr_status start_plan(tr_group_plan *plan, const tr_grouped_call *call, tr_state_format *format,
                            tr_group_axes *axes)
{
    const tr_request *request = call->request;
    const tr_isa *isa = call->machine.isa;
    plan->machine = call->machine;
    plan->slices = call->problem.kept_count;
    plan->result_dtype = call->problem.result_dtype;
    plan->means_given = request->means_given;
    plan->stores_counts = false;
    plan->format = format;
    plan->roster = (tr_roster){0};
    tr_open_labels(&plan->labels, request, &call->problem, call->groups, isa);
    tr_find_group_axes(axes, request, &call->problem, call->groups->count);
    tr_view_operand(&plan->operands[TR_DATA], axes, call->input, axes->strides, (int)tr_dtype_size(request->dtype),
                    request->byte_swapped, isa);
    if (request->mask_strides)
        tr_view_operand(&plan->operands[TR_MASK], axes, call->mask, request->mask_strides, 1, false, isa);
    return tr_write_group_program(&plan->program, request, &call->problem, format);
}

static tr_status run_plan(tr_group_plan *plan, const tr_grouped_call *call, void *output)
{
    tr_empty_rule rule = tr_operator_rule(call);
    if ((rule.fills || rule.refuses) && tr_all_groups_show_early(&plan->labels))
        rule.fills = rule.refuses = false;
    TR_TRY(tr_plan_batches(plan, rule.fills || rule.refuses));
    TR_TRY(tr_check_sizes(rule, plan->roster.sizes, plan->labels.groups, tr_op_name(call->request->op)));
    TR_TRY(tr_execute_groups(plan));
    tr_apply_rule(call, rule, plan->roster.sizes, output, tr_output_count(call->request->op),
                  call->request->pair_stride);
    return TR_OK;
}

tr_status tr_cpu_grouped(const tr_grouped_call *call, void *output)
{
    tr_group_plan plan;
    tr_group_axes axes;
    TR_TRY(start_plan(&plan, call, NULL, &axes));
    int64_t least_groups = 0;
    if (plan.slices == 0 || plan.labels.groups == 0)
        return tr_least_groups(&plan.labels, &call->machine, plan.labels.groups, &least_groups);

    const tr_request *request = call->request;
    const int size = (int)tr_dtype_size(plan.result_dtype);
    for (int i = 0; i < tr_output_count(request->op); i++)
        tr_view_output(&plan.views[i], &axes, (char *)output + i * output_distance(call, request->pair_stride),
                       request->output_strides, size);
    if (plan.means_given)
        plan.views[TR_MEANS_VIEW] = plan.views[0];
    const tr_status status = run_plan(&plan, call, output);
    tr_free_roster(&plan.roster);
    return status;
}

tr_status tr_cpu_summarize_groups(const tr_grouped_call *call, const void *means, tr_partials summary, int64_t **sizes)
{
    tr_group_plan plan;
    tr_group_axes axes;
    tr_state_format format;
    TR_TRY(start_plan(&plan, call, &format, &axes));
    if (plan.slices == 0 || plan.labels.groups == 0)
        return tr_size_groups(&plan.labels, &call->machine, sizes);

    for (int plane = 0; plane < format.planes; plane++)
        tr_view_output(&plan.views[plane], &axes, summary.planes.data + plane * summary.planes.plane_stride, NULL,
                       tr_plane_bytes(&format, plane));
    plan.stores_counts = summary.counts != NULL;
    tr_view_output(&plan.views[TR_COUNTS_VIEW], &axes, summary.counts, NULL, sizeof(double));
    tr_view_output(&plan.views[TR_MEANS_VIEW], &axes, (void *)means, NULL, (int)tr_dtype_size(plan.result_dtype));
    tr_status status = tr_plan_batches(&plan, true);
    if (status == TR_OK)
        status = tr_execute_groups(&plan);
    if (status == TR_OK) {
        *sizes = plan.roster.sizes;
        plan.roster.sizes = NULL;
    }
    tr_free_roster(&plan.roster);
    return status;
}
