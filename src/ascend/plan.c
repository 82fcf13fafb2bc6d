#include <stdio.h>

#include "ascend/branch.h"
#include "ascend/methods.h"
#include "ascend/verify.h"
#include "core/status.h"

static void plan_tree(const tr_ascend_job *job, tr_ascend_method method, tr_ascend_plan *plan)
{
    const tr_ascend_tile tile = method == TR_ASCEND_BINARY ? tr_ascend_binary_tile(job) : tr_ascend_balanced_tile(job);
    tr_ascend_fill_tree(job, &tile, &plan->tiling.tree);
    plan->tiling_key = tile.groups > 1 ? TR_ASCEND_GROUP : TR_ASCEND_BASE;
    plan->block_dim = plan->tiling.tree.used_core_num;
    plan->schedule_mode = tile.groups > 1;
    plan->user_workspace_bytes = plan->tiling.tree.r_group_cnt * plan->a_total * TR_ASCEND_LANE_BYTES;
}

static tr_status run_method(const tr_ascend_job *job, tr_ascend_method method, tr_ascend_plan *plan)
{
    *plan = (tr_ascend_plan){.a_total = job->total[TR_SIDE_A]};
    if (job->axis_count == 0) {
        tr_ascend_plan_empty(job, &plan->tiling.empty);
        plan->tiling_key = TR_ASCEND_EMPTY;
        plan->block_dim = (int32_t)tr_max(plan->tiling.empty.used_core_num, 1);
    } else if (method == TR_ASCEND_BRANCH) {
        TR_TRY(tr_ascend_check_branch_job(job));
        plan->tiling_key = tr_ascend_plan_branch(job, &plan->tiling.branch);
        plan->block_dim = plan->tiling.branch.used_core_num;
    } else {
        plan_tree(job, method, plan);
    }
    plan->workspace_bytes = job->platform.system_workspace_bytes + plan->user_workspace_bytes;
    return TR_OK;
}

/* Restates the verifier's complaint as a method's refusal. */
static tr_status refuse(const tr_ascend_job *job, tr_ascend_method method, tr_status status)
{
    char fault[400];
    (void)snprintf(fault, sizeof fault, "%s", tr_last_error());
    tr_ascend_plan other;
    const bool avoidable = method != TR_ASCEND_BALANCED && run_method(job, TR_ASCEND_BALANCED, &other) == TR_OK &&
                           tr_ascend_check_plan(job, &other) == TR_OK;
    return TR_FAIL(status, "%s has no safe plan: %s%s", tr_ascend_method_name(method), fault,
                   avoidable ? "; balanced has one" : "");
}

tr_status tr_ascend_make_plan(const tr_ascend_platform *platform, const tr_ascend_request *request,
                              tr_ascend_plan *plan)
{
    tr_ascend_job job;
    TR_TRY(tr_ascend_prepare(platform, request, &job));
    if (!tr_ascend_method_name(request->method))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a tiling method", (int)request->method);
    if (!plan)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the plan is NULL");
    tr_ascend_plan draft;
    TR_TRY(run_method(&job, request->method, &draft));
    const tr_status status = tr_ascend_check_plan(&job, &draft);
    if (status != TR_OK)
        return refuse(&job, request->method, status);
    *plan = draft;
    return TR_OK;
}
