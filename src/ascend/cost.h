/* The cost model. It ranks plans; its times are not measurements. */
#ifndef TR_ASCEND_COST_H
#define TR_ASCEND_COST_H

#include "ascend/tree.h"

/* What a launch asks of the hardware. The `core_` fields are those of the busiest core. */
typedef struct tr_ascend_work {
    double read_bytes, written_bytes;
    int64_t burst_bytes;
    int64_t burst_starts; /* the OR of the byte steps between bursts, whose lowest bit is their alignment */
    double core_read_bytes, core_copy_calls;
    double core_waits; /* loads that nothing overlaps */
    double core_vector_cycles;
    double core_stores, core_written_bytes;
    bool double_buffered;
    double second_phase_ns; /* 0 without a barrier */
} tr_ascend_work;

tr_ascend_work tr_ascend_tree_work(const tr_ascend_job *job, const tr_ascend_tile *tile, const tr_ascend_load *load,
                                   int64_t cores);
tr_ascend_work tr_ascend_branch_work(const tr_ascend_job *job, const tr_ascend_branch_tiling *tiling);
tr_ascend_work tr_ascend_empty_work(const tr_ascend_job *job, const tr_ascend_empty_tiling *tiling);

/* The share of the platform's cores that would be busy if time went by input read. */
static inline double tr_ascend_balance(const tr_ascend_job *job, const tr_ascend_work *work)
{
    return work->read_bytes > 0 ? work->read_bytes / (work->core_read_bytes * (double)job->platform.cores) : 0;
}

tr_ascend_cost tr_ascend_cost_of(const tr_ascend_speeds *speeds, const tr_ascend_work *work);

#endif
