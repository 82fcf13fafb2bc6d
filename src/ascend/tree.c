#include "ascend/tree.h"

#include "core/cache_tree.h"
#include "core/split.h"

tr_ascend_cut tr_ascend_cut_at(const tr_ascend_job *job, int axis, int64_t factor)
{
    const tr_ascend_axis *at = &job->axes[axis];
    const int64_t aligned_factor = (factor + at->step - 1) & -at->step;
    const int64_t chunks = tr_ceil_div(at->size, factor);
    return (tr_ascend_cut){.axis = axis,
                           .factor = factor,
                           .aligned_factor = aligned_factor,
                           .positions = factor * at->inner,
                           .unit = tr_ascend_capped_product(aligned_factor, at->padded_inner),
                           .chunks = chunks,
                           .loops = chunks * at->outer};
}

tr_ascend_cut tr_ascend_cut_of(const tr_ascend_job *job, int axis, int64_t factor)
{
    if (factor < job->axes[axis].size)
        return tr_ascend_cut_at(job, axis, factor);
    /* The tiling has no aligned A factor, so a whole axis is written as one position of the next where there is one. */
    return axis >= 2 ? tr_ascend_cut_at(job, axis - 2, 1) : tr_ascend_cut_at(job, axis, job->axes[axis].size);
}

tr_ascend_cut tr_ascend_largest_cut(const tr_ascend_job *job, tr_ascend_side side, int64_t limit)
{
    int axis = tr_ascend_innermost(job, side);
    while (axis >= 2 && job->axes[axis - 2].padded_inner <= limit)
        axis -= 2;
    const tr_ascend_axis *at = &job->axes[axis];
    return tr_ascend_cut_of(job, axis, tr_max((limit / at->padded_inner) & -at->step, at->step));
}

int64_t tr_ascend_positions_before(const tr_ascend_job *job, const tr_ascend_cut *cut, int64_t tiles)
{
    const tr_ascend_axis *axis = &job->axes[cut->axis];
    return (tiles / cut->chunks * axis->size + tiles % cut->chunks * cut->factor) * axis->inner;
}

int64_t tr_ascend_room_for_r(const tr_ascend_job *job, int64_t a_unit)
{
    const int64_t outputs = job->buffers.post * tr_ascend_row_bytes(job, a_unit);
    const int64_t tiles = job->buffers.pre + job->buffers.pre_ext;
    return (job->platform.ub_bytes - TR_ASCEND_TREE_BYTES - outputs) / (tiles * a_unit * TR_ASCEND_LANE_BYTES);
}

int64_t tr_ascend_room_for_a(const tr_ascend_job *job, int64_t r_unit)
{
    const int64_t per_lane = (job->buffers.pre + job->buffers.pre_ext) * r_unit + job->buffers.post;
    return (job->platform.ub_bytes - TR_ASCEND_TREE_BYTES) / (per_lane * TR_ASCEND_LANE_BYTES);
}

int tr_ascend_tree_levels(const tr_ascend_tile *tile)
{
    /* Tiles are first paired up, which leaves the power of two just below their count. */
    return tr_cache_tree_rows(tr_max(tr_ascend_tiles_per_result(tile) - 1, 1));
}

int64_t tr_ascend_strip_columns(const tr_ascend_job *job, int64_t groups, int64_t tile_bytes, int64_t output_bytes)
{
    const int64_t fitting = ((tile_bytes / groups) & -job->platform.block_bytes) / TR_ASCEND_LANE_BYTES;
    return tr_min(tr_min(fitting, output_bytes / job->element_bytes), job->total[TR_SIDE_A]);
}

static int64_t extent_in_tile(const tr_ascend_job *job, const tr_ascend_cut *cut, int axis)
{
    return axis == cut->axis ? cut->factor : job->axes[axis].size;
}

/* In UB, the axes of the last axis's kind lie inside those of the other kind. */
static int find_burst_axis(const tr_ascend_job *job, const tr_ascend_tile *tile)
{
    const int last = job->axis_count - 1;
    const int starts[] = {last - 2, last - 1};
    for (int i = 0; i < 2; i++) {
        const tr_ascend_cut *cut = &tile->cuts[starts[i] & 1];
        for (int axis = starts[i]; axis >= cut->axis; axis -= 2)
            if (extent_in_tile(job, cut, axis) > 1)
                return axis;
    }
    return -1;
}

tr_ascend_load tr_ascend_tile_load(const tr_ascend_job *job, const tr_ascend_tile *tile)
{
    const int last = job->axis_count - 1;
    const tr_ascend_cut *tail = &tile->cuts[last % 2];
    const int64_t burst = extent_in_tile(job, tail, last);
    tr_ascend_load load = {.copy = {.bursts = 1, .burst_bytes = burst * job->element_bytes},
                           .calls = 1,
                           .burst_axis = find_burst_axis(job, tile)};
    if (load.burst_axis < 0)
        return load;
    const int64_t shortest = tail->axis == last ? job->axes[last].size - (tail->chunks - 1) * burst : burst;
    load.copy.bursts = extent_in_tile(job, &tile->cuts[load.burst_axis % 2], load.burst_axis);
    load.copy.gm_gap_bytes = (job->axes[load.burst_axis].stride - shortest) * job->element_bytes;
    load.copy.ub_gap_blocks = (burst - shortest) / job->block_elements;
    load.calls = tr_ascend_tile_elements(tile) / (burst * load.copy.bursts);
    return load;
}

bool tr_ascend_row_sum_is_doubtful(const tr_ascend_job *job, const tr_ascend_tile *tile)
{
    const int64_t rows = tile->cuts[TR_SIDE_A].unit;
    const int64_t columns = tile->cuts[TR_SIDE_R].unit;
    return job->chip->has_doubtful_row_sums && (job->op == TR_SUM || job->op == TR_MEAN) &&
           tr_ascend_tail(job) == TR_SIDE_R && ((rows > 248 && columns > 64) || (rows > 16 && columns == 2048));
}

int64_t tr_ascend_tile_cores(const tr_ascend_job *job, const tr_ascend_tile *tile)
{
    return tr_min(tile->cuts[TR_SIDE_A].loops * tile->groups, job->platform.cores);
}

void tr_ascend_fill_tree(const tr_ascend_job *job, const tr_ascend_tile *tile, tr_ascend_tree_tiling *tiling)
{
    const tr_ascend_cut *a = &tile->cuts[TR_SIDE_A];
    const tr_ascend_cut *r = &tile->cuts[TR_SIDE_R];
    const int64_t cores = job->platform.cores;
    *tiling = (tr_ascend_tree_tiling){.axis_num = job->axis_count,
                                      .a_loop_cnt_total = a->loops,
                                      .a_split_chunk_cnt = a->chunks,
                                      .a_big_core_loop_cnt = tr_even_split(a->loops, cores, 0).count,
                                      .a_small_core_loop_cnt = tr_even_split(a->loops, cores, cores - 1).count,
                                      .a_big_core_cnt = (int32_t)(a->loops % cores),
                                      .used_core_num = (int32_t)tr_ascend_tile_cores(job, tile),
                                      .a_split_idx = a->axis,
                                      .r_split_idx = r->axis,
                                      .a_ub_factor = a->factor,
                                      .r_ub_factor = r->factor,
                                      .r_ub_factor_align = r->aligned_factor,
                                      .inner_a_prod_align = job->axes[a->axis].padded_inner,
                                      .inner_r_prod_align = job->axes[r->axis].padded_inner,
                                      .r_loop_cnt_total = r->loops,
                                      .pre_buf_size = tr_ascend_tile_bytes(tile),
                                      .post_buf_size = tr_ascend_row_bytes(job, a->unit),
                                      .cache_buf_ub_size = TR_ASCEND_TREE_BYTES,
                                      .r_group_cnt = tile->groups > 1 ? tile->groups : 0,
                                      .inv_r_total = tr_ascend_mean_scale(job)};
    tr_ascend_list_axes(job, tiling->axis_shape, tiling->axis_stride);
}

tr_ascend_tile tr_ascend_tile_of(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    const tr_ascend_tree_tiling *tiling = &plan->tiling.tree;
    return (tr_ascend_tile){.cuts = {tr_ascend_cut_at(job, tiling->a_split_idx, tiling->a_ub_factor),
                                     tr_ascend_cut_at(job, tiling->r_split_idx, tiling->r_ub_factor)},
                            .groups = plan->tiling_key == TR_ASCEND_GROUP ? tiling->r_group_cnt : 1};
}
