#include "ascend/branch.h"

#include "core/status.h"

enum {
    LEAST_SCRATCH_BYTES = 4096,

    /* The most elements that the least scratch serves. No real UB holds more, and it keeps the formulas closed. */
    MOST_TILE_ELEMENTS = LEAST_SCRATCH_BYTES / (2 * TR_ASCEND_LANE_BYTES) * TR_ASCEND_REPEAT_LANES,

    /* Two input buffers and the wider copies: 4 + 4, or 2 + 2 + 4, or 1 + 1 + 2 + 4. */
    BYTES_PER_ELEMENT = 8,

    /* The published limit on a row that is loaded whole. */
    MOST_FULL_ROW = 12000
};

tr_status tr_ascend_check_branch_job(const tr_ascend_job *job)
{
    const tr_ascend_buffers *buffers = &job->buffers;
    if (job->axis_count > 3)
        return TR_FAIL(TR_UNSUPPORTED,
                       "branch takes one run of reduced axes, and these make %d runs with kept axes between them; "
                       "use balanced or binary",
                       job->axis_count / 2);
    const tr_ascend_buffers usual = TR_ASCEND_DEFAULT_BUFFERS;
    if (buffers->pre != usual.pre || buffers->pre_ext != usual.pre_ext || buffers->post != usual.post)
        return TR_FAIL(TR_UNSUPPORTED, "branch has fixed buffers, so counts of %d,%d,%d need balanced or binary",
                       buffers->pre, buffers->pre_ext, buffers->post);
    return TR_OK;
}

static int64_t columns_of(const tr_ascend_job *job)
{
    return job->axis_count == 3 ? job->axes[2].size : 1;
}

void tr_ascend_fill_branch(const tr_ascend_job *job, tr_ascend_template branch, int64_t r_chunk, int64_t width,
                           int64_t items_per_copy, tr_ascend_branch_tiling *tiling)
{
    const int64_t e = job->element_bytes;
    const int64_t r = job->total[TR_SIDE_R];
    const int64_t a0 = columns_of(job);
    const bool split = branch == TR_ASCEND_AR_COLUMN_SPLIT || branch == TR_ASCEND_ARA_ROW_SPLIT;
    const int64_t elements = a0 == 1 ? items_per_copy * tr_round_up(r_chunk, job->block_elements) : r_chunk * width;
    const int64_t lanes = items_per_copy * width;
    const int64_t strips = tr_ceil_div(a0, width);
    const int64_t items = job->axes[0].size * strips;
    const int64_t per_core = tr_ceil_div(items, job->platform.cores);
    const int64_t cores = tr_ceil_div(items, per_core);
    const int64_t scratch = tr_ascend_row_bytes(job, tr_round_up(2 * tr_ceil_div(elements, TR_ASCEND_REPEAT_LANES), 8));
    *tiling =
        (tr_ascend_branch_tiling){.a1 = job->axes[0].size,
                                  .r = r,
                                  .a0 = a0,
                                  .r_chunk = r_chunk,
                                  .r_chunk_cnt = tr_ceil_div(r, r_chunk),
                                  .tile_a0_len = width,
                                  .a0_tile_cnt = strips,
                                  .item_cnt = items,
                                  .items_per_core = per_core,
                                  .last_core_items = items - per_core * (cores - 1),
                                  .used_core_num = (int32_t)cores,
                                  .inv_r_total = tr_ascend_mean_scale(job),
                                  .in_buf_size = elements * e,
                                  .half_buf_size = e == 1 ? elements * 2 : 0,
                                  .float_buf_size = e < TR_ASCEND_LANE_BYTES ? elements * TR_ASCEND_LANE_BYTES : 0,
                                  .running_buf_size = tr_ascend_row_bytes(job, lanes),
                                  .chunk_buf_size = split ? tr_ascend_row_bytes(job, width) : 0,
                                  .out_buf_size = tr_ascend_whole_blocks(job, lanes * e),
                                  .tmp_buf_size = tr_max(scratch, LEAST_SCRATCH_BYTES),
                                  .items_per_copy = items_per_copy};
}

tr_ascend_copy tr_ascend_branch_copy(const tr_ascend_job *job, const tr_ascend_branch_tiling *tiling)
{
    const int64_t e = job->element_bytes;
    if (tiling->a0 == 1)
        return (tr_ascend_copy){.bursts = tiling->items_per_copy, .burst_bytes = tiling->r_chunk * e};
    tr_ascend_copy copy = {.bursts = tiling->r_chunk, .burst_bytes = tr_min(tiling->tile_a0_len, tiling->a0) * e};
    const int64_t narrowest = tiling->a0 - (tiling->a0_tile_cnt - 1) * tiling->tile_a0_len;
    if (copy.bursts > 1) {
        copy.gm_gap_bytes = (tiling->a0 - narrowest) * e;
        copy.ub_gap_blocks = (tiling->tile_a0_len - narrowest) / job->block_elements;
    }
    return copy;
}

/* The longest row that fits beside `result_blocks` blocks of results. */
static int64_t longest_row(const tr_ascend_job *job, int64_t result_blocks)
{
    const int64_t room = job->platform.ub_bytes - LEAST_SCRATCH_BYTES - result_blocks * job->platform.block_bytes;
    const int64_t elements = tr_min(room / BYTES_PER_ELEMENT, MOST_TILE_ELEMENTS);
    return tr_max(tr_round_down(elements, job->block_elements), job->block_elements);
}

/* As many whole rows as UB holds with their results, evened out over the copies that a core then needs. */
static int64_t rows_per_copy(const tr_ascend_job *job)
{
    const int64_t padded = tr_round_up(job->total[TR_SIDE_R], job->block_elements);
    const int64_t room = job->platform.ub_bytes - LEAST_SCRATCH_BYTES - 3 * job->platform.block_bytes;
    const int64_t by_ub = room / (padded * BYTES_PER_ELEMENT + TR_ASCEND_LANE_BYTES + 2 * job->element_bytes);
    const int64_t most = tr_max(tr_min(tr_min(by_ub, MOST_TILE_ELEMENTS / padded), TR_ASCEND_MAX_BURSTS), 1);
    const int64_t share = tr_ceil_div(job->total[TR_SIDE_A], job->platform.cores);
    return tr_ceil_div(share, tr_ceil_div(share, most));
}

static tr_ascend_template plan_rows(const tr_ascend_job *job, tr_ascend_branch_tiling *tiling)
{
    /* Two outputs and the running value; a split adds the chunk's result. Rows that are past the published limit
     * take the split kernel even if they make one chunk. */
    const int64_t r = job->total[TR_SIDE_R];
    const bool full = r <= tr_min(longest_row(job, 3), MOST_FULL_ROW);
    const tr_ascend_template branch = full ? TR_ASCEND_AR_FULL_LOAD : TR_ASCEND_AR_COLUMN_SPLIT;
    tr_ascend_fill_branch(job, branch, full ? r : tr_min(r, longest_row(job, 4)), 1, full ? rows_per_copy(job) : 1,
                          tiling);
    return branch;
}

static tr_ascend_template plan_strips(const tr_ascend_job *job, tr_ascend_branch_tiling *tiling)
{
    const int64_t e = job->element_bytes;
    const int64_t r = job->total[TR_SIDE_R];
    const int64_t a0 = columns_of(job);
    const int64_t base = TR_ASCEND_VECTOR_BYTES / e;
    const int64_t room = (job->platform.ub_bytes - LEAST_SCRATCH_BYTES) / base; /* per column of the narrowest strip */

    /* Rows too far apart for one copy are read one at a time. */
    const bool far_apart = (a0 - 1) * e > job->chip->max_gm_gap_bytes;
    const int64_t most_rows = far_apart ? 1 : tr_min(TR_ASCEND_MAX_REPEATS, MOST_TILE_ELEMENTS / base);

    int64_t result_bytes = 2 * e + TR_ASCEND_LANE_BYTES;
    if (r > tr_min((room - result_bytes) / BYTES_PER_ELEMENT, most_rows))
        result_bytes += TR_ASCEND_LANE_BYTES;
    const int64_t rows = tr_max(tr_min(tr_min((room - result_bytes) / BYTES_PER_ELEMENT, most_rows), r), 1);

    const int64_t by_ub = tr_min(room / (rows * BYTES_PER_ELEMENT + result_bytes), MOST_TILE_ELEMENTS / (rows * base));
    const int64_t by_size = tr_ceil_div(a0, base);
    const int64_t by_cores = tr_ceil_div(job->axes[0].size * by_size, job->platform.cores);
    const tr_ascend_template branch = rows == r ? TR_ASCEND_ARA_FULL_LOAD : TR_ASCEND_ARA_ROW_SPLIT;
    tr_ascend_fill_branch(job, branch, rows, base * tr_max(tr_min(tr_min(by_ub, by_size), by_cores), 1), 1, tiling);
    return branch;
}

tr_ascend_template tr_ascend_plan_branch(const tr_ascend_job *job, tr_ascend_branch_tiling *tiling)
{
    return columns_of(job) == 1 ? plan_rows(job, tiling) : plan_strips(job, tiling);
}
