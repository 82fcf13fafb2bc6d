/* The Empty template, which every method uses for a tensor with no elements. */
#include "ascend/methods.h"
#include "core/split.h"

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
