/* A CPU plan: everything about a reduction that does not depend on its data. */
#ifndef TR_CPU_PLAN_H
#define TR_CPU_PLAN_H

#include "cpu/pipeline.h"
#include "cpu/repeats.h"

/* What a plan may use. */
typedef struct tr_machine {
    const tr_isa *isa;
    int threads;
    tr_schedule schedule;
} tr_machine;

struct tr_plan {
    const tr_isa *isa;
    int threads;
    tr_schedule schedule;
    bool worth_waking;
    bool masked;
    int64_t results, reduced_count; /* that are computed, which a broadcast input makes fewer */
    int outputs;
    ptrdiff_t pair_stride;
    bool means_given;

    /* In a Base plan each task takes pieces of the results through all the pipelines, and the divisors and centres that
     * they hand on are a worker's own. If any is Group they run one after another, and those arrays are shared. */
    int pipeline_count;
    bool group;
    int64_t piece; /* results finished at a time */

    /* The workspace holds the shared memory, then each worker's scratch memory. */
    ptrdiff_t shared_bytes, worker_bytes;
    ptrdiff_t states, states_bytes, staging, divisors, centres;

    tr_layout output;
    tr_pipeline pipelines[TR_MAX_PASSES];
    tr_layout mask;
    tr_repeats repeats;
};

tr_status tr_cpu_plan(tr_plan *plan, const tr_request *request, const tr_problem *problem, const tr_machine *machine);

/* The one that gives the last output. */
static inline const tr_pipeline *tr_main_pipeline(const tr_plan *plan)
{
    return &plan->pipelines[plan->pipeline_count - 1];
}

static inline size_t tr_cpu_workspace_bytes(const tr_plan *plan)
{
    return (size_t)(plan->shared_bytes + plan->worker_bytes * plan->threads) + TR_MAX_VECTOR_BYTES;
}

#endif
