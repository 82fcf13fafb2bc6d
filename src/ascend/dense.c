#include "ascend/dense.h"

#include "core/cache_tree.h"

/* The float32 numbers in a block. Every row that a vector call starts at is a multiple of this. */
static int64_t block_lanes(const tr_ascend_job *job)
{
    return job->platform.block_bytes / TR_ASCEND_LANE_BYTES;
}

static int64_t padded(const tr_ascend_job *job, int64_t elements)
{
    return tr_round_up(elements, tr_max(job->block_elements, block_lanes(job)));
}

static void place_fold(const tr_ascend_job *job, tr_ascend_dense *dense)
{
    const tr_ascend_dense_choice *choice = &dense->choice;
    const tr_ascend_axis *inner = &job->axes[choice->row_axis + 1];
    const bool rows_are_reduced = choice->row_axis % 2 == TR_SIDE_R;
    dense->slabs = rows_are_reduced ? 1 : choice->rows;
    dense->fold_count = rows_are_reduced ? choice->rows : choice->factor;
    dense->fold_width = rows_are_reduced ? dense->pitch : inner->stride;

    const int64_t lanes = block_lanes(job);
    const int64_t fewest = lanes / tr_min(dense->fold_width & -dense->fold_width, lanes);
    const bool slabs_are_aligned = dense->slabs == 1 || dense->pitch % lanes == 0;
    dense->fold_len = choice->folds && slabs_are_aligned ? tr_min(fewest, dense->fold_count) : dense->fold_count;

    const bool in_order = rows_are_reduced && choice->row_axis + 2 == job->axis_count && dense->fold_len == 1;
    dense->gathers = in_order ? 0 : dense->fold_len * job->axes[dense->tile.cuts[TR_SIDE_R].axis].inner;
}

/* A strip is as wide as the input buffer holds anyway, or a block. */
static void place_strip(const tr_ascend_job *job, tr_ascend_dense *dense)
{
    dense->strip_rows = dense->choice.combine == TR_ASCEND_TREE_COMBINE ? 2 : dense->choice.groups;
    const int64_t column_bytes = job->kernel.planes * dense->strip_rows * job->kernel.number_bytes;
    const int64_t fitting = tr_round_down(dense->length * job->element_bytes / column_bytes, block_lanes(job));
    dense->strip = tr_min(tr_max(fitting, block_lanes(job)), dense->lane_pitch);
}

tr_ascend_dense tr_ascend_dense_of(const tr_ascend_job *job, const tr_ascend_dense_choice *choice)
{
    const int outer = choice->row_axis;
    tr_ascend_dense dense = {.choice = *choice, .tile.groups = choice->groups};
    dense.tile.cuts[outer % 2] = tr_ascend_cut_at(job, outer, choice->rows);
    dense.tile.cuts[1 - outer % 2] = tr_ascend_cut_at(job, outer + 1, choice->factor);
    dense.row_length = choice->factor * job->axes[outer + 1].stride;
    dense.pitch = choice->packed ? dense.row_length : padded(job, dense.row_length);
    dense.choice.packed = choice->factor == job->axes[outer + 1].size && dense.pitch == dense.row_length;
    dense.length = padded(job, choice->rows * dense.pitch);
    dense.lanes = dense.tile.cuts[TR_SIDE_A].positions;
    dense.lane_pitch = tr_round_up(dense.lanes, block_lanes(job));
    dense.levels = tr_cache_tree_rows(tr_ascend_tiles_per_result(&dense.tile));
    dense.items = dense.tile.cuts[TR_SIDE_A].loops * choice->groups;
    dense.cores = tr_min(dense.items, job->platform.cores);
    place_fold(job, &dense);
    if (choice->groups > 1)
        place_strip(job, &dense);
    return dense;
}

tr_ascend_dense_choice tr_ascend_choice_of(const tr_ascend_job *job, const tr_ascend_dense_tiling *tiling)
{
    const tr_ascend_axis *inner = &job->axes[tiling->row_axis + 1];
    return (tr_ascend_dense_choice){
        .row_axis = tiling->row_axis,
        .rows = tiling->row_cnt,
        .factor = tiling->row_factor,
        .packed = tiling->row_factor == inner->size && tiling->row_pitch == inner->size * inner->stride,
        .folds = tiling->fold_len < (tiling->row_axis % 2 == TR_SIDE_R ? tiling->row_cnt : tiling->row_factor),
        .groups = tiling->r_group_cnt,
        .schedule = (tr_schedule)tiling->schedule,
        .combine = (tr_ascend_combine)tiling->combine};
}

tr_ascend_copy tr_ascend_dense_copy(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const tr_ascend_dense_choice *choice = &dense->choice;
    const int64_t e = job->element_bytes;
    if (choice->packed || choice->rows == 1)
        return (tr_ascend_copy){.bursts = 1, .burst_bytes = choice->rows * dense->row_length * e};
    const tr_ascend_axis *inner = &job->axes[choice->row_axis + 1];
    const int64_t shortest = ((inner->size - 1) % choice->factor + 1) * inner->stride;
    return (tr_ascend_copy){.bursts = choice->rows,
                            .burst_bytes = dense->row_length * e,
                            .gm_gap_bytes = (job->axes[choice->row_axis].stride - shortest) * e,
                            .ub_gap_blocks = (dense->pitch - shortest) / job->block_elements};
}

/* A round of the tree reads two rows that lie half of the groups apart. */
tr_ascend_copy tr_ascend_partials_copy(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const int64_t groups = dense->choice.groups;
    const int64_t apart = dense->choice.combine == TR_ASCEND_TREE_COMBINE ? tr_ceil_div(groups, 2) : 1;
    if (groups == 1)
        return (tr_ascend_copy){0};
    return (tr_ascend_copy){.bursts = dense->strip_rows,
                            .burst_bytes = dense->strip * job->kernel.number_bytes,
                            .gm_gap_bytes = apart * job->total[TR_SIDE_A] * job->kernel.number_bytes};
}

/* Two masks, with a bit for each value that Compare takes. */
static int64_t mask_bytes(const tr_ascend_job *job, int64_t values)
{
    return 2 * tr_ascend_whole_blocks(job, tr_round_up(values, TR_ASCEND_REPEAT_LANES) / 8);
}

/* A carry needs a row. Indices need masks for a tile, or masks and the better values for the rows that are merged. */
static int64_t spare_bytes(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    if (job->kernel.arithmetic != TR_ASCEND_INDEXED)
        return job->kernel.arithmetic == TR_ASCEND_DIGITS ? dense->lane_pitch * TR_ASCEND_LANE_BYTES : 0;
    const int64_t merged =
        tr_round_up(tr_max(dense->strip_rows / 2 * dense->strip, dense->lane_pitch), TR_ASCEND_REPEAT_LANES);
    return tr_max(mask_bytes(job, dense->length), mask_bytes(job, merged) + merged * job->kernel.number_bytes);
}

static void size_buffers(const tr_ascend_job *job, const tr_ascend_dense *dense, tr_ascend_dense_tiling *tiling)
{
    const tr_ascend_kernel *kernel = &job->kernel;
    const int64_t e = job->element_bytes;
    const bool indexed = kernel->arithmetic == TR_ASCEND_INDEXED;
    const int64_t element_bytes = kernel->tile_planes * kernel->number_bytes;
    const int64_t lane_bytes = kernel->planes * kernel->number_bytes;

    /* Compare takes whole vectors, so it reads past the end of a plane. */
    const int64_t slack = indexed ? TR_ASCEND_REPEAT_LANES * kernel->number_bytes : 0;
    const int64_t lane_table = dense->gathers ? dense->lane_pitch * TR_ASCEND_LANE_BYTES : 0;
    const int64_t word_table =
        kernel->arithmetic == TR_ASCEND_DIGITS ? 2 * dense->lane_pitch * TR_ASCEND_LANE_BYTES : 0;
    const int64_t planes = element_bytes > e ? dense->length * element_bytes + slack : 0;
    const int64_t gathered = dense->gathers * dense->lane_pitch * kernel->folded_planes * kernel->number_bytes;

    tiling->in_buf_size = tr_max(dense->length * e, dense->strip_rows * dense->strip * lane_bytes + slack);
    tiling->tile_buf_size = tr_max(planes, 2 * tr_max(lane_table, word_table));
    tiling->spread_buf_size = tr_max(gathered, e == 1 ? 2 * dense->length : 0);
    tiling->offset_buf_size = lane_table + word_table;
    tiling->index_buf_size = indexed ? 2 * dense->length * TR_ASCEND_LANE_BYTES : 0;
    tiling->spare_buf_size = spare_bytes(job, dense);
    tiling->tree_buf_size = dense->levels * dense->lane_pitch * lane_bytes + slack;
    tiling->out_buf_size =
        tr_ascend_whole_blocks(job, dense->lane_pitch * (dense->strip ? lane_bytes : kernel->result_bytes));
}

void tr_ascend_fill_dense(const tr_ascend_job *job, const tr_ascend_dense *dense, tr_ascend_plan *plan)
{
    const tr_ascend_dense_choice *choice = &dense->choice;
    tr_ascend_dense_tiling *tiling = &plan->tiling.dense;
    *tiling = (tr_ascend_dense_tiling){.axis_num = job->axis_count,
                                       .used_core_num = (int32_t)dense->cores,
                                       .row_axis = choice->row_axis,
                                       .row_cnt = choice->rows,
                                       .row_factor = choice->factor,
                                       .row_pitch = dense->pitch,
                                       .fold_len = dense->fold_len,
                                       .a_loop_cnt_total = dense->tile.cuts[TR_SIDE_A].loops,
                                       .r_loop_cnt_total = dense->tile.cuts[TR_SIDE_R].loops,
                                       .r_group_cnt = choice->groups,
                                       .strip_len = dense->strip,
                                       .schedule = (int32_t)choice->schedule,
                                       .combine = (int32_t)choice->combine,
                                       .inv_r_total = tr_ascend_mean_scale(job)};
    tr_ascend_list_axes(job, tiling->axis_shape, tiling->axis_stride);
    size_buffers(job, dense, tiling);

    const int64_t counters = tr_ascend_is_claimed(choice->schedule) ? dense->cores : 0;
    const int64_t partials = choice->groups > 1 ? job->kernel.planes * choice->groups * job->total[TR_SIDE_A] : 0;
    plan->tiling_key = TR_ASCEND_DENSE;
    plan->block_dim = tiling->used_core_num;
    plan->schedule_mode = counters > 0 || partials > 0;
    plan->user_workspace_bytes = counters * TR_ASCEND_COUNTER_BYTES + partials * job->kernel.number_bytes;
}
