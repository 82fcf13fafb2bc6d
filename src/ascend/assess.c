#include "ascend/branch.h"
#include "ascend/cost.h"
#include "ascend/ub_map.h"
#include "ascend/verify.h"
#include "core/status.h"

static tr_ascend_work assess_tree(const tr_ascend_job *job, const tr_ascend_plan *plan, tr_ascend_assessment *result)
{
    const tr_ascend_tile tile = tr_ascend_tile_of(job, plan);
    const tr_ascend_load load = tr_ascend_tile_load(job, &tile);
    result->tile_bytes = tr_ascend_tile_elements(&tile) * job->element_bytes;
    result->bursts_per_copy = load.copy.bursts;
    result->copies_per_tile = load.calls;
    result->tree_levels = tr_ascend_tree_levels(&tile);
    return tr_ascend_tree_work(job, &tile, &load, plan->block_dim);
}

static tr_ascend_work assess_branch(const tr_ascend_job *job, const tr_ascend_plan *plan, tr_ascend_assessment *result)
{
    const tr_ascend_copy copy = tr_ascend_branch_copy(job, &plan->tiling.branch);
    result->tile_bytes = copy.bursts * copy.burst_bytes;
    result->bursts_per_copy = copy.bursts;
    result->copies_per_tile = 1;
    return tr_ascend_branch_work(job, &plan->tiling.branch);
}

tr_status tr_ascend_assess(const tr_ascend_platform *platform, const tr_ascend_request *request,
                           const tr_ascend_plan *plan, tr_ascend_assessment *result)
{
    tr_ascend_job job;
    TR_TRY(tr_ascend_prepare(platform, request, &job));
    TR_TRY(tr_ascend_check_plan(&job, plan));
    if (!result)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the assessment is NULL");
    *result = (tr_ascend_assessment){0};
    tr_ascend_map_ub(&job, plan, &result->ub);
    tr_ascend_work work;
    if (plan->tiling_key == TR_ASCEND_EMPTY)
        work = tr_ascend_empty_work(&job, &plan->tiling.empty);
    else
        work =
            tr_ascend_has_tree(plan->tiling_key) ? assess_tree(&job, plan, result) : assess_branch(&job, plan, result);
    result->burst_bytes = work.burst_bytes;
    result->busiest_core_bytes = (int64_t)work.core_read_bytes;
    result->balance = tr_ascend_balance(&job, &work);
    result->cost = tr_ascend_cost_of(job.chip->speeds, &work);
    return TR_OK;
}
