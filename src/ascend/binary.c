/* The vendor's binary-base method, and its Empty template. */
#include "ascend/methods.h"
#include "core/split.h"

/* Step 1: enough A that a tile spans one cache line of the input. */
static tr_ascend_cut fill_cache_line(const tr_ascend_job *job)
{
    const int64_t line = tr_round_down(job->platform.cache_line_bytes / job->element_bytes, job->block_elements);
    int64_t spanned = 1;
    for (int i = job->axis_count - 1; i >= 0; i--) {
        const int64_t padded = tr_round_up(job->axes[i].size, job->axes[i].step);
        if (padded > line / spanned)
            return i % 2 == TR_SIDE_A ? tr_ascend_cut_at(job, i, line / spanned) : tr_ascend_cut_at(job, i - 1, 1);
        spanned *= padded;
    }
    return tr_ascend_cut_at(job, 0, job->axes[0].size);
}

/* Step 3: all of R fits, so the rest of UB goes to A. */
static tr_ascend_cut widen_a(const tr_ascend_job *job, const tr_ascend_cut *narrow, int64_t r_unit)
{
    const int64_t step = job->axes[tr_ascend_innermost(job, TR_SIDE_A)].step;
    int64_t lanes = tr_min(tr_min(tr_ascend_room_for_a(job, r_unit), job->total[TR_SIDE_A]), TR_ASCEND_MAX_LANES);
    while ((lanes = tr_round_down(lanes, step)) > narrow->unit) {
        const tr_ascend_cut wide = tr_ascend_largest_cut(job, TR_SIDE_A, lanes);
        /* As published, the step forgets that output rows are whole blocks, and can overrun UB by a few of them. */
        if (tr_ascend_room_for_r(job, wide.unit) >= r_unit)
            return wide;
        lanes = wide.unit - 1;
    }
    return *narrow;
}

tr_ascend_tile tr_ascend_binary_tile(const tr_ascend_job *job)
{
    tr_ascend_cut a = fill_cache_line(job);
    const tr_ascend_cut r = tr_ascend_largest_cut(job, TR_SIDE_R, tr_ascend_room_for_r(job, a.unit)); /* step 2 */
    if (r.loops == 1)
        a = widen_a(job, &a, r.unit);
    tr_ascend_tile tile = {.cuts = {a, r}};
    tile.groups = tr_min(tr_group_count(a.loops, r.loops, job->platform.cores),
                         tr_ascend_max_groups(job, tr_ascend_tile_bytes(&tile)));
    return tile;
}

void tr_ascend_plan_empty(const tr_ascend_job *job, tr_ascend_empty_tiling *tiling)
{
    enum { LEAST_CHUNK_BYTES = 4096, MOST_CHUNK_BYTES = 65536 };
    const int64_t outputs = job->total[TR_SIDE_A];
    const int64_t cores = job->platform.cores;
    *tiling = (tr_ascend_empty_tiling){0};
    if (outputs == 0)
        return;
    const int64_t room = tr_min(job->platform.ub_bytes / job->buffers.post, MOST_CHUNK_BYTES);
    const int64_t wanted = tr_max(LEAST_CHUNK_BYTES / TR_ASCEND_LANE_BYTES, tr_ceil_div(outputs, cores));
    int64_t factor = tr_min(tr_min(wanted, room / TR_ASCEND_LANE_BYTES), outputs);
    if (job->buffers.post * tr_ascend_row_bytes(job, factor) > job->platform.ub_bytes)
        factor = tr_max(tr_round_down(room, job->platform.block_bytes) / TR_ASCEND_LANE_BYTES, 1);
    const int64_t chunks = tr_ceil_div(outputs, factor);
    *tiling = (tr_ascend_empty_tiling){.used_core_num = (int32_t)tr_min(chunks, cores),
                                       .a_total = outputs,
                                       .a_ub_factor = factor,
                                       .a_big_core_cnt = (int32_t)(chunks % cores),
                                       .a_big_core_loop_cnt = tr_even_split(chunks, cores, 0).count,
                                       .a_small_core_loop_cnt = tr_even_split(chunks, cores, cores - 1).count,
                                       .post_buf_size = tr_ascend_row_bytes(job, factor)};
}
