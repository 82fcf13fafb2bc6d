#include "ascend/branch.h"
#include "ascend/cost.h"
#include "ascend/grid.h"
#include "ascend/ub_map.h"
#include "ascend/verify.h"
#include "core/status.h"

static void describe_tile(const tr_ascend_job *job, const tr_ascend_plan *plan, tr_ascend_assessment *result)
{
    tr_ascend_load load = {.calls = 1};
    if (tr_ascend_has_tree(plan->tiling_key)) {
        const tr_ascend_tile tile = tr_ascend_tile_of(job, plan);
        load = tr_ascend_tile_load(job, &tile);
        result->tree_levels = tr_ascend_tree_levels(&tile);
    } else if (plan->tiling_key == TR_ASCEND_DENSE) {
        const tr_ascend_dense_choice choice = tr_ascend_choice_of(job, &plan->tiling.dense);
        const tr_ascend_dense dense = tr_ascend_dense_of(job, &choice);
        load.copy = tr_ascend_dense_copy(job, &dense);
        result->tree_levels = dense.levels;
    } else {
        load.copy = tr_ascend_branch_copy(job, &plan->tiling.branch);
    }
    result->burst_bytes = load.copy.burst_bytes;
    result->bursts_per_copy = load.copy.bursts;
    result->copies_per_tile = load.calls;
    result->tile_bytes = load.calls * load.copy.bursts * load.copy.burst_bytes;
}

/* Our kernels have the default buffers, and blocks of 32 bytes. */
static bool has_kernel(const tr_ascend_job *job, tr_ascend_template key)
{
    const tr_ascend_buffers usual = TR_ASCEND_DEFAULT_BUFFERS;
    return job->kernel.exists && job->platform.block_bytes == 32 && job->buffers.pre >= usual.pre &&
           (!job->kernel.dense_only || key == TR_ASCEND_DENSE || key == TR_ASCEND_EMPTY);
}

tr_status tr_ascend_assess(const tr_ascend_platform *platform, const tr_ascend_request *request,
                           const tr_ascend_plan *plan, tr_ascend_assessment *result)
{
    tr_ascend_job job;
    TR_TRY(tr_ascend_prepare(platform, request, &job));
    TR_TRY(tr_ascend_check_plan(&job, plan));
    if (!result)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the assessment is NULL");
    const tr_ascend_grid grid = tr_ascend_grid_of(plan);
    *result = (tr_ascend_assessment){.a_tiles = grid.a_tiles,
                                     .r_tiles = grid.r_tiles,
                                     .groups = grid.groups,
                                     .combine_rounds = tr_ascend_combine_rounds(grid.combine, grid.groups),
                                     .has_kernel = has_kernel(&job, plan->tiling_key)};
    tr_ascend_map_ub(&job, plan, &result->ub);
    if (plan->tiling_key != TR_ASCEND_EMPTY)
        describe_tile(&job, plan, result);
    const tr_ascend_work work = tr_ascend_work_of(&job, plan);
    result->busiest_core_bytes = (int64_t)work.core_read_bytes;
    result->balance = tr_ascend_balance(&job, &work);
    result->cost = tr_ascend_cost_of(job.chip->speeds, &work);
    return TR_OK;
}
