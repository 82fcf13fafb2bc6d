#include <float.h>
#include <stdio.h>

#include "ascend/branch.h"
#include "ascend/cost.h"
#include "ascend/methods.h"
#include "ascend/verify.h"
#include "core/status.h"

/* `balanced` keeps to Base and Group, which most kernels have, unless they are this much dearer than another plan. */
static const double most_loss = 1.1;

/* A last run below this size makes bursts that Dense may improve on. */
enum { SHORT_RUN_BYTES = 512 };

enum { ERROR_BYTES = 512 };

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

static void plan_dense(const tr_ascend_job *job, const tr_ascend_request *request, tr_ascend_plan *plan)
{
    const tr_schedule schedule = request->schedule == TR_DEFAULT_SCHEDULE ? TR_BLOCK : request->schedule;
    const tr_ascend_dense_choice choice = tr_ascend_choose_dense(job, schedule, request->combine);
    const tr_ascend_dense dense = tr_ascend_dense_of(job, &choice);
    *plan = (tr_ascend_plan){.a_total = job->total[TR_SIDE_A]};
    tr_ascend_fill_dense(job, &dense, plan);
    plan->workspace_bytes = job->platform.system_workspace_bytes + plan->user_workspace_bytes;
}

/* DBL_MAX for a plan that is not safe. */
static double cost_us(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    if (tr_ascend_check_plan(job, plan) != TR_OK)
        return DBL_MAX;
    const tr_ascend_work work = tr_ascend_work_of(job, plan);
    return tr_ascend_cost_of(job->chip->speeds, &work).total_us;
}

/* Replaces a Base or Group plan that is too dear. Dense comes before a branch, whose sums are not pairwise. */
static void try_other_templates(const tr_ascend_job *job, const tr_ascend_request *request, tr_ascend_plan *plan)
{
    tr_ascend_plan rival = *plan;
    tr_ascend_plan other;
    const double tree_us = cost_us(job, plan);
    double rival_us = tree_us;
    for (tr_ascend_method method = TR_ASCEND_BINARY; method <= TR_ASCEND_BRANCH; method++) {
        const double us = run_method(job, method, &other) == TR_OK ? cost_us(job, &other) : DBL_MAX;
        if (us < rival_us) {
            rival = other;
            rival_us = us;
        }
    }
    const bool beaten = tree_us / most_loss > rival_us;
    if (!beaten && job->axes[job->axis_count - 1].size >= SHORT_RUN_BYTES / job->element_bytes)
        return;
    plan_dense(job, request, &other);
    const double dense_us = cost_us(job, &other);
    if (beaten)
        *plan = dense_us / most_loss <= rival_us ? other : rival;
    else if (tree_us / most_loss > dense_us)
        *plan = other;
}

static bool has_own_schedule(const tr_ascend_request *request)
{
    return (request->schedule != TR_DEFAULT_SCHEDULE && request->schedule != TR_BLOCK) ||
           request->combine != TR_ASCEND_FLAT_COMBINE;
}

static tr_status check_choices(const tr_ascend_job *job, const tr_ascend_request *request)
{
    if (!tr_ascend_method_name(request->method))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a tiling method", (int)request->method);
    const tr_schedule schedule = request->schedule == TR_DEFAULT_SCHEDULE ? TR_BLOCK : request->schedule;
    TR_TRY(tr_ascend_check_schedule(job, (int)schedule, (int)request->combine));
    const char *method = tr_ascend_method_name(request->method);
    const bool balanced = request->method == TR_ASCEND_BALANCED;
    if (has_own_schedule(request) && (!balanced || job->own_kernel))
        return TR_FAIL(TR_UNSUPPORTED,
                       "the %s schedule with the %s combine needs the Dense template, which %s%s does not plan",
                       tr_schedule_name(schedule), tr_ascend_combine_name(request->combine), method,
                       balanced ? " with buffer counts" : "");
    if (job->kernel.dense_only && !balanced && !job->own_kernel)
        return TR_FAIL(TR_UNSUPPORTED,
                       "no kernel runs %s of %s by %s, whose templates keep one float32 for each result; "
                       "use balanced, or give the buffer counts of a kernel of your own",
                       tr_op_name(job->op), tr_dtype_name(request->dtype), method);
    return TR_OK;
}

/* Restates the verifier's complaint as a method's refusal. */
static tr_status refuse(const tr_ascend_job *job, tr_ascend_method method, tr_status status)
{
    char fault[ERROR_BYTES];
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
    TR_TRY(check_choices(&job, request));
    if (!plan)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the plan is NULL");
    const bool any_template = request->method == TR_ASCEND_BALANCED && !job.own_kernel && job.axis_count > 0;
    tr_ascend_plan draft;
    if (any_template && (job.kernel.dense_only || has_own_schedule(request))) {
        plan_dense(&job, request, &draft);
    } else {
        TR_TRY(run_method(&job, request->method, &draft));
        if (any_template) {
            /* A candidate that is refused is no failure of this call, so the caller's last error must outlive it. */
            char last_error[ERROR_BYTES];
            (void)snprintf(last_error, sizeof last_error, "%s", tr_last_error());
            try_other_templates(&job, request, &draft);
            tr_set_error("%s", last_error);
        }
    }
    const tr_status status = tr_ascend_check_plan(&job, &draft);
    if (status != TR_OK)
        return refuse(&job, request->method, status);
    *plan = draft;
    return TR_OK;
}
