/* The cost model. It ranks plans; its times are not measurements. */
#ifndef TR_ASCEND_COST_H
#define TR_ASCEND_COST_H

#include "ascend/dense.h"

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
    double exposed_share; /* of the lesser pipes' time that double buffering cannot hide: the first and last tile */
    bool starts_with_barrier;
    double second_phase_ns; /* 0 with one group */
} tr_ascend_work;

tr_ascend_work tr_ascend_tree_work(const tr_ascend_job *job, const tr_ascend_tile *tile, const tr_ascend_load *load,
                                   int64_t cores);
tr_ascend_work tr_ascend_dense_work(const tr_ascend_job *job, const tr_ascend_dense *dense);

/* The same for any plan that has been verified. */
tr_ascend_work tr_ascend_work_of(const tr_ascend_job *job, const tr_ascend_plan *plan);

/* The share of the platform's cores that would be busy if time went by input read. */
static inline double tr_ascend_balance(const tr_ascend_job *job, const tr_ascend_work *work)
{
    return work->read_bytes > 0 ? work->read_bytes / (work->core_read_bytes * (double)job->platform.cores) : 0;
}

/* Nanoseconds: all traffic at the shared bandwidth, and each pipe of the busiest core. */
typedef struct tr_ascend_times {
    double memory, load, vector, store;
} tr_ascend_times;

tr_ascend_times tr_ascend_times_of(const tr_ascend_speeds *speeds, const tr_ascend_work *work);
tr_ascend_cost tr_ascend_cost_of(const tr_ascend_speeds *speeds, const tr_ascend_work *work);

/* What the searches rank by. The model is rough, so a plan that fills the cores may be 10% dearer than one that leaves
 * them all idle. */
static inline double tr_ascend_score(const tr_ascend_job *job, const tr_ascend_work *work)
{
    return tr_ascend_cost_of(job->chip->speeds, work).total_us * (1 + 0.1 * (1 - tr_ascend_balance(job, work)));
}

#endif
