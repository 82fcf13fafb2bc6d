/* A plan may hold anything, so each field is bounded before any arithmetic uses it. Messages spell fields as the
 * formatter does. */
#include "ascend/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "ascend/branch.h"
#include "ascend/dense.h"
#include "ascend/ub_map.h"
#include "core/request.h"
#include "core/status.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static const char by_request[] = "to match the request";
static const char by_coverage[] = "to cover every element once";
static const char by_layout[] = "to match the tile's layout";

typedef struct expectation {
    const char *name;
    int64_t value, wanted;
} expectation;

static tr_status check_equal(const expectation *fields, int count, const char *why)
{
    for (int i = 0; i < count; i++)
        if (fields[i].value != fields[i].wanted)
            return TR_FAIL(TR_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be %" PRId64 " %s", fields[i].name,
                           fields[i].value, fields[i].wanted, why);
    return TR_OK;
}

static tr_status check_one(const char *name, int64_t value, int64_t wanted, const char *why)
{
    return check_equal(&(expectation){name, value, wanted}, 1, why);
}

static tr_status check_range(const char *name, int64_t value, int64_t least, int64_t most)
{
    if (value >= least && value <= most)
        return TR_OK;
    return TR_FAIL(TR_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be between %" PRId64 " and %" PRId64, name, value,
                   least, most);
}

static tr_status check_multiple(const char *name, int64_t value, int64_t step)
{
    if (value % step == 0)
        return TR_OK;
    return TR_FAIL(TR_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be a multiple of %" PRId64 " to stay aligned",
                   name, value, step);
}

static tr_status check_scale(const tr_ascend_job *job, float scale)
{
    /* 1.0f / (float)count rounds twice, and is as good. */
    const float wanted = tr_ascend_mean_scale(job);
    if (job->op != TR_MEAN || fabsf(scale - wanted) <= wanted * 0x1p-22F)
        return TR_OK;
    return TR_FAIL(TR_INVALID_ARGUMENT, "invRTotal is %.9g, but a mean of %" PRId64 " elements needs %.9g",
                   (double)scale, job->total[TR_SIDE_R], (double)wanted);
}

/* Each buffer is large enough and aligned, and together they fit. */
static tr_status check_ub(const tr_ascend_job *job, const tr_ascend_plan *plan, const expectation *buffers, int count)
{
    for (int i = 0; i < count; i++) {
        if (buffers[i].value < buffers[i].wanted)
            return TR_FAIL(TR_INVALID_ARGUMENT, "%s is %" PRId64 ", but that buffer must hold %" PRId64 " bytes",
                           buffers[i].name, buffers[i].value, buffers[i].wanted);
        if (tr_ascend_capped_product(buffers[i].value, 1) < buffers[i].value)
            return TR_FAIL(TR_TOO_LARGE, "%s is %" PRId64 ", but UB has %" PRId64 " bytes", buffers[i].name,
                           buffers[i].value, job->platform.ub_bytes);
        TR_TRY(check_multiple(buffers[i].name, buffers[i].value, job->platform.block_bytes));
    }
    tr_ascend_ub_map map;
    tr_ascend_map_ub(job, plan, &map);
    if (map.total_bytes <= job->platform.ub_bytes)
        return TR_OK;
    char tally[TR_ASCEND_MAX_REGIONS * 40] = "";
    size_t length = 0;
    for (int i = 0; i < map.region_count; i++)
        length += (size_t)snprintf(tally + length, sizeof tally - length, "%s%s %d x %" PRId64, i ? ", " : "",
                                   map.regions[i].name, map.regions[i].count, map.regions[i].bytes);
    return TR_FAIL(TR_TOO_LARGE, "the buffers need %" PRId64 " bytes (%s), but UB has %" PRId64, map.total_bytes, tally,
                   job->platform.ub_bytes);
}

static tr_status check_copy(const tr_ascend_job *job, const char *what, tr_ascend_copy copy)
{
    const expectation limits[] = {
        {"bursts", copy.bursts, TR_ASCEND_MAX_BURSTS},
        {"bytes in a burst", copy.burst_bytes, TR_ASCEND_MAX_BURST_BYTES},
        {"bytes between bursts in global memory", copy.gm_gap_bytes, job->chip->max_gm_gap_bytes},
        {"blocks between bursts in UB", copy.ub_gap_blocks, job->chip->max_ub_gap_blocks},
    };
    for (int i = 0; i < COUNT(limits); i++)
        if (limits[i].value > limits[i].wanted)
            return TR_FAIL(TR_TOO_LARGE, "the copy of %s needs %" PRId64 " %s, but chip %s allows %" PRId64, what,
                           limits[i].value, limits[i].name, job->chip->name, limits[i].wanted);
    return TR_OK;
}

typedef struct core_split {
    int64_t cores, big_cores, big_share, small_share;
} core_split;

static tr_status check_split(core_split split, int64_t tiles)
{
    TR_TRY(check_range("aBigCoreCnt", split.big_cores, 0, split.cores));
    TR_TRY(check_range("aSmallCoreLoopCnt", split.small_share, 0, tiles / split.cores));
    if (split.big_cores > 0)
        TR_TRY(check_one("aBigCoreLoopCnt", split.big_share, split.small_share + 1, "for an even split"));
    return check_one("the count of tiles dealt to cores", split.cores * split.small_share + split.big_cores, tiles,
                     by_coverage);
}

static tr_status check_launch(const tr_ascend_job *job, const tr_ascend_plan *plan, int64_t used_cores)
{
    TR_TRY(check_range("usedCoreNum", used_cores, job->total[TR_SIDE_A] > 0, job->platform.cores));
    return check_one("blockDim", plan->block_dim, tr_max(used_cores, 1), "to launch the cores that the tiling uses");
}

static tr_status check_empty(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_empty_tiling *tiling = &plan->tiling.empty;
    const int64_t outputs = job->total[TR_SIDE_A];
    TR_TRY(check_launch(job, plan, tiling->used_core_num));
    TR_TRY(check_one("the tiling's aTotal", tiling->a_total, outputs, by_request));
    if (outputs == 0) {
        TR_TRY(check_one("usedCoreNum", tiling->used_core_num, 0, "when there is no output"));
        return check_one("postBufSize", tiling->post_buf_size, 0, "when there is no output");
    }
    TR_TRY(check_range("aUbFactor", tiling->a_ub_factor, 1, outputs));
    TR_TRY(check_split((core_split){tiling->used_core_num, tiling->a_big_core_cnt, tiling->a_big_core_loop_cnt,
                                    tiling->a_small_core_loop_cnt},
                       tr_ceil_div(outputs, tiling->a_ub_factor)));
    const expectation buffer = {"postBufSize", tiling->post_buf_size, tr_ascend_row_bytes(job, tiling->a_ub_factor)};
    TR_TRY(check_ub(job, plan, &buffer, 1));
    return check_copy(job, "results", (tr_ascend_copy){1, tiling->a_ub_factor * job->element_bytes, 0, 0});
}

static tr_status check_axes(const tr_ascend_job *job, int count, const int64_t *sizes, const int64_t *strides)
{
    TR_TRY(check_one("axisNum", count, job->axis_count, by_request));
    for (int i = 0; i < job->axis_count; i++)
        if (sizes[i] != job->axes[i].size || strides[i] != job->axes[i].stride)
            return TR_FAIL(TR_INVALID_ARGUMENT,
                           "axisShape[%d] and axisStride[%d] are %" PRId64 " and %" PRId64 ", but must be %" PRId64
                           " and %" PRId64 " %s",
                           i, i, sizes[i], strides[i], job->axes[i].size, job->axes[i].stride, by_request);
    return TR_OK;
}

static tr_status check_cut(const tr_ascend_job *job, tr_ascend_side side, int axis, int64_t factor)
{
    const bool reduced = side == TR_SIDE_R;
    if (axis < 0 || axis >= job->axis_count || axis % 2 != (int)side)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%s is %d, but must be an %s axis below %d",
                       reduced ? "rSplitIdx" : "aSplitIdx", axis, reduced ? "odd" : "even", job->axis_count);
    const char *name = reduced ? "rUbFactor" : "aUbFactor";
    TR_TRY(check_range(name, factor, 1, job->axes[axis].size));
    return reduced && factor == job->axes[axis].size ? TR_OK : check_multiple(name, factor, job->axes[axis].step);
}

static tr_status check_tree_loops(const tr_ascend_tree_tiling *tiling, const tr_ascend_tree_tiling *wanted)
{
    const expectation layout[] = {
        {"rUbFactorAlign", tiling->r_ub_factor_align, wanted->r_ub_factor_align},
        {"innerAProdAlign", tiling->inner_a_prod_align, wanted->inner_a_prod_align},
        {"innerRProdAlign", tiling->inner_r_prod_align, wanted->inner_r_prod_align},
    };
    const expectation loops[] = {
        {"aSplitChunkCnt", tiling->a_split_chunk_cnt, wanted->a_split_chunk_cnt},
        {"aLoopCntTotal", tiling->a_loop_cnt_total, wanted->a_loop_cnt_total},
        {"rLoopCntTotal", tiling->r_loop_cnt_total, wanted->r_loop_cnt_total},
    };
    TR_TRY(check_equal(layout, COUNT(layout), by_layout));
    return check_equal(loops, COUNT(loops), by_coverage);
}

static tr_status check_tile(const tr_ascend_job *job, const tr_ascend_tile *tile, int64_t tree_bytes)
{
    const tr_ascend_cut *a = &tile->cuts[TR_SIDE_A];
    const int levels = tr_ascend_tree_levels(tile);
    const int64_t row_bytes = tr_ascend_row_bytes(job, a->unit);
    if (levels * row_bytes > tree_bytes)
        return TR_FAIL(TR_TOO_LARGE,
                       "the cache tree needs %" PRId64 " bytes (%d levels of %" PRId64 " for %" PRId64
                       " tiles), but its buffer has %" PRId64,
                       levels * row_bytes, levels, row_bytes, tr_ascend_tiles_per_result(tile), tree_bytes);
    if (tr_ascend_row_sum_is_doubtful(job, tile))
        return TR_FAIL(TR_UNSUPPORTED,
                       "ReduceSum on chip %s may be wrong for %" PRId64 " rows of %" PRId64
                       ": keep to 248 rows when they are longer than 64, and to 16 rows of 2048",
                       job->chip->name, a->unit, tile->cuts[TR_SIDE_R].unit);
    TR_TRY(check_copy(job, "a tile", tr_ascend_tile_load(job, tile).copy));

    /* Results leave in one burst, unless padding separates the runs of a last axis that is kept. */
    const int last = job->axis_count - 1;
    const int64_t run = tr_ascend_tail(job) == TR_SIDE_A && a->axis != last ? job->axes[last].size : a->positions;
    return check_copy(job, "results", (tr_ascend_copy){a->positions / run, run * TR_ASCEND_LANE_BYTES, 0, 0});
}

static tr_status check_group(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_tree_tiling *tiling = &plan->tiling.tree;
    const int64_t groups = tiling->r_group_cnt;
    TR_TRY(check_range("aLoopCntTotal of a Group", tiling->a_loop_cnt_total, 1, job->platform.cores));
    TR_TRY(check_one("usedCoreNum", tiling->used_core_num, tiling->a_loop_cnt_total * groups, by_coverage));
    TR_TRY(check_one("scheduleMode", plan->schedule_mode, 1, "so that every core reaches the barrier"));
    if (groups > tr_ascend_max_groups(job, tiling->pre_buf_size))
        return TR_FAIL(TR_TOO_LARGE,
                       "the second phase needs %" PRId64 " bytes for %" PRId64 " groups, but preBufSize is %" PRId64,
                       groups * job->platform.block_bytes, groups, tiling->pre_buf_size);
    const int64_t partials = groups * job->total[TR_SIDE_A] * TR_ASCEND_LANE_BYTES;
    if (plan->user_workspace_bytes < partials)
        return TR_FAIL(TR_INVALID_ARGUMENT,
                       "userWorkspace is %" PRId64 ", but %" PRId64 " groups need %" PRId64 " bytes",
                       plan->user_workspace_bytes, groups, partials);
    const int64_t columns = tr_ascend_strip_columns(job, groups, tiling->pre_buf_size, tiling->post_buf_size);
    return check_copy(job, "partial results",
                      (tr_ascend_copy){groups, columns * TR_ASCEND_LANE_BYTES, partials / groups, 0});
}

static tr_status check_tree(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_tree_tiling *tiling = &plan->tiling.tree;
    const bool grouped = plan->tiling_key == TR_ASCEND_GROUP;
    TR_TRY(check_launch(job, plan, tiling->used_core_num));
    TR_TRY(check_axes(job, tiling->axis_num, tiling->axis_shape, tiling->axis_stride));
    TR_TRY(check_cut(job, TR_SIDE_A, tiling->a_split_idx, tiling->a_ub_factor));
    TR_TRY(check_cut(job, TR_SIDE_R, tiling->r_split_idx, tiling->r_ub_factor));
    TR_TRY(check_scale(job, tiling->inv_r_total));

    const tr_ascend_tile tile = tr_ascend_tile_of(job, plan);
    if (grouped)
        TR_TRY(check_range("rGroupCnt", tile.groups, 2, tr_min(tile.cuts[TR_SIDE_R].loops, job->platform.cores)));
    else
        TR_TRY(check_one("rGroupCnt", tiling->r_group_cnt, 0, "in the Base template"));

    tr_ascend_tree_tiling wanted;
    tr_ascend_fill_tree(job, &tile, &wanted);
    TR_TRY(check_tree_loops(tiling, &wanted));
    const expectation buffers[] = {{"preBufSize", tiling->pre_buf_size, wanted.pre_buf_size},
                                   {"postBufSize", tiling->post_buf_size, wanted.post_buf_size},
                                   {"cacheBufUbSize", tiling->cache_buf_ub_size, 0}};
    TR_TRY(check_ub(job, plan, buffers, COUNT(buffers)));
    TR_TRY(check_tile(job, &tile, tiling->cache_buf_ub_size));
    if (grouped)
        return check_group(job, plan);
    return check_split((core_split){tiling->used_core_num, tiling->a_big_core_cnt, tiling->a_big_core_loop_cnt,
                                    tiling->a_small_core_loop_cnt},
                       tiling->a_loop_cnt_total);
}

static tr_status check_branch_tile(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_branch_tiling *tiling = &plan->tiling.branch;
    const tr_ascend_template key = plan->tiling_key;
    const bool rows = key == TR_ASCEND_AR_FULL_LOAD || key == TR_ASCEND_AR_COLUMN_SPLIT;
    if (rows != (tr_ascend_tail(job) == TR_SIDE_R))
        return TR_FAIL(TR_INVALID_ARGUMENT, "tilingKey is %d (%s), but the last axis is %s", (int)key,
                       tr_ascend_template_name(key), rows ? "kept" : "reduced");
    TR_TRY(check_range("rChunk", tiling->r_chunk, 1, job->total[TR_SIDE_R]));
    if (key == TR_ASCEND_AR_FULL_LOAD || key == TR_ASCEND_ARA_FULL_LOAD)
        TR_TRY(check_one("rChunk", tiling->r_chunk, job->total[TR_SIDE_R], "under full load"));
    const int64_t fitting = tr_max(job->platform.ub_bytes / tiling->r_chunk, 1);
    TR_TRY(check_range("itemsPerCopy", tiling->items_per_copy, 1,
                       key == TR_ASCEND_AR_FULL_LOAD ? tr_min(job->total[TR_SIDE_A], fitting) : 1));
    if (rows)
        return check_one("tileA0Len", tiling->tile_a0_len, 1, "when the last axis is reduced");
    TR_TRY(check_range("rChunk, a repeat count,", tiling->r_chunk, 1, TR_ASCEND_MAX_REPEATS));
    TR_TRY(check_range("tileA0Len", tiling->tile_a0_len, 1, job->platform.ub_bytes));
    return check_multiple("tileA0Len", tiling->tile_a0_len, job->block_elements);
}

static tr_status check_branch_work(const tr_ascend_branch_tiling *tiling, const tr_ascend_branch_tiling *wanted)
{
    const expectation sizes[] = {
        {"a1", tiling->a1, wanted->a1}, {"r", tiling->r, wanted->r}, {"a0", tiling->a0, wanted->a0}};
    TR_TRY(check_equal(sizes, COUNT(sizes), by_request));
    TR_TRY(check_range("itemsPerCore", tiling->items_per_core, 1, wanted->item_cnt));
    const int64_t cores = tr_ceil_div(wanted->item_cnt, tiling->items_per_core);
    const expectation loops[] = {
        {"rChunkCnt", tiling->r_chunk_cnt, wanted->r_chunk_cnt},
        {"a0TileCnt", tiling->a0_tile_cnt, wanted->a0_tile_cnt},
        {"itemCnt", tiling->item_cnt, wanted->item_cnt},
        {"usedCoreNum", tiling->used_core_num, cores},
        {"lastCoreItems", tiling->last_core_items, wanted->item_cnt - tiling->items_per_core * (cores - 1)},
    };
    return check_equal(loops, COUNT(loops), by_coverage);
}

static tr_status check_branch(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_branch_tiling *tiling = &plan->tiling.branch;
    TR_TRY(tr_ascend_check_branch_job(job));
    TR_TRY(check_launch(job, plan, tiling->used_core_num));
    TR_TRY(check_branch_tile(job, plan));
    TR_TRY(check_scale(job, tiling->inv_r_total));

    tr_ascend_branch_tiling wanted;
    tr_ascend_fill_branch(job, plan->tiling_key, tiling->r_chunk, tiling->tile_a0_len, tiling->items_per_copy, &wanted);
    TR_TRY(check_branch_work(tiling, &wanted));
    const expectation buffers[] = {
        {"inBufSize", tiling->in_buf_size, wanted.in_buf_size},
        {"halfBufSize", tiling->half_buf_size, wanted.half_buf_size},
        {"floatBufSize", tiling->float_buf_size, wanted.float_buf_size},
        {"runningBufSize", tiling->running_buf_size, wanted.running_buf_size},
        {"chunkBufSize", tiling->chunk_buf_size, wanted.chunk_buf_size},
        {"outBufSize", tiling->out_buf_size, wanted.out_buf_size},
        {"tmpBufSize", tiling->tmp_buf_size, wanted.tmp_buf_size},
    };
    TR_TRY(check_ub(job, plan, buffers, COUNT(buffers)));
    return check_copy(job, "a tile", tr_ascend_branch_copy(job, tiling));
}

tr_status tr_ascend_check_schedule(const tr_ascend_job *job, int schedule, int combine)
{
    if (schedule < TR_BLOCK || schedule > TR_STEAL)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a schedule", schedule);
    if (!tr_ascend_combine_name((tr_ascend_combine)combine))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a way to combine groups", combine);
    if (tr_ascend_is_claimed((tr_schedule)schedule) && !job->chip->has_fetch_add)
        return TR_FAIL(TR_UNSUPPORTED,
                       "the %s schedule needs an atomic addition that returns the old value, and chip %s "
                       "has none; use block or cyclic",
                       tr_schedule_name((tr_schedule)schedule), job->chip->name);
    return TR_OK;
}

static tr_status check_dense_choice(const tr_ascend_job *job, const tr_ascend_dense_tiling *tiling)
{
    TR_TRY(check_axes(job, tiling->axis_num, tiling->axis_shape, tiling->axis_stride));
    TR_TRY(tr_ascend_check_schedule(job, tiling->schedule, tiling->combine));
    TR_TRY(check_range("rowAxis", tiling->row_axis, 0, job->axis_count - 2));
    const tr_ascend_axis *outer = &job->axes[tiling->row_axis];
    const tr_ascend_axis *inner = outer + 1;
    TR_TRY(check_range("rowCnt", tiling->row_cnt, 1, outer->size));
    TR_TRY(check_range("rowFactor", tiling->row_factor, 1, inner->size));
    TR_TRY(check_range("a tile's element count", tiling->row_cnt * tiling->row_factor * inner->stride, 1,
                       TR_ASCEND_MAX_DENSE_TILE));

    const tr_ascend_cut cuts[] = {tr_ascend_cut_at(job, tiling->row_axis, tiling->row_cnt),
                                  tr_ascend_cut_at(job, tiling->row_axis + 1, tiling->row_factor)};
    const int64_t a_loops = cuts[tiling->row_axis % 2].loops;
    const int64_t r_loops = cuts[1 - tiling->row_axis % 2].loops;
    TR_TRY(check_one("aLoopCntTotal", tiling->a_loop_cnt_total, a_loops, by_coverage));
    TR_TRY(check_one("rLoopCntTotal", tiling->r_loop_cnt_total, r_loops, by_coverage));
    const int64_t most_groups = tr_max(TR_ASCEND_CLAIMS_PER_CORE * job->platform.cores / a_loops, 1);
    return check_range("rGroupCnt", tiling->r_group_cnt, 1, tr_min(r_loops, most_groups));
}

static tr_status check_dense(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_dense_tiling *tiling = &plan->tiling.dense;
    TR_TRY(check_launch(job, plan, tiling->used_core_num));
    TR_TRY(check_dense_choice(job, tiling));
    TR_TRY(check_scale(job, tiling->inv_r_total));

    const tr_ascend_dense_choice choice = tr_ascend_choice_of(job, tiling);
    const tr_ascend_dense dense = tr_ascend_dense_of(job, &choice);
    tr_ascend_plan model;
    tr_ascend_fill_dense(job, &dense, &model);
    const tr_ascend_dense_tiling *wanted = &model.tiling.dense;
    const expectation layout[] = {{"rowPitch", tiling->row_pitch, wanted->row_pitch},
                                  {"foldLen", tiling->fold_len, wanted->fold_len},
                                  {"stripLen", tiling->strip_len, wanted->strip_len}};
    TR_TRY(check_equal(layout, COUNT(layout), by_layout));
    TR_TRY(check_one("usedCoreNum", tiling->used_core_num, wanted->used_core_num, "to share out the items"));
    TR_TRY(check_range("scheduleMode", plan->schedule_mode, model.schedule_mode, 1));
    TR_TRY(check_range("userWorkspace", plan->user_workspace_bytes, model.user_workspace_bytes, TR_MAX_EXTENT));
    const expectation buffers[] = {
        {"inBufSize", tiling->in_buf_size, wanted->in_buf_size},
        {"tileBufSize", tiling->tile_buf_size, wanted->tile_buf_size},
        {"spreadBufSize", tiling->spread_buf_size, wanted->spread_buf_size},
        {"offsetBufSize", tiling->offset_buf_size, wanted->offset_buf_size},
        {"indexBufSize", tiling->index_buf_size, wanted->index_buf_size},
        {"spareBufSize", tiling->spare_buf_size, wanted->spare_buf_size},
        {"treeBufSize", tiling->tree_buf_size, wanted->tree_buf_size},
        {"outBufSize", tiling->out_buf_size, wanted->out_buf_size},
    };
    TR_TRY(check_ub(job, plan, buffers, COUNT(buffers)));
    TR_TRY(check_copy(job, "a tile", tr_ascend_dense_copy(job, &dense)));
    return check_copy(job, "partial results", tr_ascend_partials_copy(job, &dense));
}

tr_status tr_ascend_check_plan(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    if (!plan)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the plan is NULL");
    const tr_ascend_template key = plan->tiling_key;
    if (!tr_ascend_template_name(key))
        return TR_FAIL(TR_INVALID_ARGUMENT, "tilingKey is %d, which names no template", (int)key);
    if ((key == TR_ASCEND_EMPTY) != (job->axis_count == 0))
        return TR_FAIL(TR_INVALID_ARGUMENT, "tilingKey is %d (%s), but the tensor is %s", (int)key,
                       tr_ascend_template_name(key), job->axis_count ? "not empty" : "empty");
    TR_TRY(check_one("aTotal", plan->a_total, job->total[TR_SIDE_A], by_request));
    TR_TRY(check_range("scheduleMode", plan->schedule_mode, 0, 1));
    TR_TRY(check_range("userWorkspace", plan->user_workspace_bytes, 0, TR_MAX_EXTENT));
    if (plan->workspace_bytes < plan->user_workspace_bytes + job->platform.system_workspace_bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT,
                       "workspace is %" PRId64 ", but must hold the system's %" PRId64
                       " bytes and the kernel's %" PRId64,
                       plan->workspace_bytes, job->platform.system_workspace_bytes, plan->user_workspace_bytes);
    if (key == TR_ASCEND_EMPTY)
        return check_empty(job, plan);
    if (key == TR_ASCEND_DENSE ? !job->kernel.exists : job->kernel.dense_only && !job->own_kernel)
        return TR_FAIL(TR_UNSUPPORTED, "tilingKey is %d (%s), which has no kernel for this operator and type", (int)key,
                       tr_ascend_template_name(key));
    if (key == TR_ASCEND_DENSE)
        return check_dense(job, plan);
    return tr_ascend_has_tree(key) ? check_tree(job, plan) : check_branch(job, plan);
}

tr_status tr_ascend_verify(const tr_ascend_platform *platform, const tr_ascend_request *request,
                           const tr_ascend_plan *plan)
{
    tr_ascend_job job;
    TR_TRY(tr_ascend_prepare(platform, request, &job));
    return tr_ascend_check_plan(&job, plan);
}
