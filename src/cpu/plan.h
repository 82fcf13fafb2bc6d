/* A CPU plan: everything about a reduction that does not depend on its data. */
#ifndef TR_CPU_PLAN_H
#define TR_CPU_PLAN_H

#include "cpu/pipeline.h"

/* A masked mean runs a second pipeline, which counts the mask. */
enum { TR_VALUES, TR_COUNTS, TR_MAX_PIPELINES };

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
    int64_t results, reduced_count;
    int pipeline_count;

    tr_tasks tasks; /* over the results */
    int64_t piece;  /* results finished at a time */

    /* The workspace holds the shared memory of Group plans, then each worker's scratch memory. */
    ptrdiff_t shared_bytes, worker_bytes;
    ptrdiff_t states, states_bytes, divisors, staging;

    tr_layout output;
    tr_pipeline pipelines[TR_MAX_PIPELINES];
    tr_layout mask;
};

tr_status tr_cpu_plan(tr_plan *plan, const tr_request *request, const tr_problem *problem, const tr_machine *machine);

static inline size_t tr_cpu_workspace_bytes(const tr_plan *plan)
{
    return (size_t)(plan->shared_bytes + plan->worker_bytes * plan->threads) + TR_MAX_VECTOR_BYTES;
}

#endif
