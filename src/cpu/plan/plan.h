/* A CPU plan: everything about a reduction that does not depend on its data. */
#ifndef TR_CPU_PLAN_PLAN_H
#define TR_CPU_PLAN_PLAN_H

#include "cpu/plan/crossing.h"
#include "cpu/plan/planned_pass.h"
#include "cpu/plan/weights.h"

/* What a plan may use. */
typedef struct tr_machine {
    const tr_isa *isa;
    int threads;
    tr_schedule schedule;
    tr_caches caches;
} tr_machine;

/* What the last pass of a plan makes: the results, or a summary to merge into a partial state. */
typedef enum tr_goal { TR_RESULTS, TR_SUMMARY } tr_goal;

/* A worker's scratch memory for up to TR_MAP_LENGTH elements on their way through a chain of maps. */
typedef struct tr_staging {
    char chain[TR_CHAIN_SCRATCH_BYTES];
    char elements[TR_MAP_BYTES];
    char arguments[TR_MAP_BYTES]; /* The shift, the divisor or the weight of each element. */
    char mask[TR_MAP_LENGTH + TR_MAX_VECTOR_BYTES];
} tr_staging;

struct tr_plan {
    const tr_isa *isa;
    int threads;
    tr_schedule schedule;
    bool worth_waking;
    bool masked, weighted;
    bool shifts_given; /* The caller supplies the shifts of the last pass. */

    /* The results that are computed, and the elements that are read for each. Broadcasting may make both fewer. */
    int64_t results, reduced_count;
    int64_t elements_shown; /* The elements behind each result, broadcast or not. */

    tr_goal goal;
    tr_dtype result_dtype;
    int outputs;
    ptrdiff_t pair_stride;
    tr_state_format format; /* This is set only if the goal is TR_SUMMARY. */

    /* In a Base plan each task takes a batch of results through all the passes, so each worker has its own counts and
     * shifts. In a Group plan some pass has a shared level. Each pass then ends before the next begins, and the counts
     * and shifts of all the results lie in shared memory. */
    int pass_count;
    bool group;
    int64_t batch; /* The most results that are finalized at a time. */

    /* The workspace holds the shared memory, and then the scratch memory of each worker. */
    ptrdiff_t shared_bytes, worker_bytes;

    /* Offsets into scratch memory, or for the counts and shifts of a Group plan, into shared memory. `states`,
     * `summary` and `held` each have planes of `states_bytes`. `held` is for a copy of part of the caller's partial
     * state. */
    ptrdiff_t states, summary, held, states_bytes;
    ptrdiff_t staging, counts, shifts;

    tr_crossing crossed_mask, crossed_output;

    bool is_direct; /* Each pass is one call of a kernel. See run/direct.h. */

    /* If this is not 0, the calling thread first searches so many elements of each row. See run/probe.h. */
    int64_t probed;

    tr_layout output;
    tr_planned_pass passes[TR_MAX_PASSES];
    tr_layout mask;
    tr_repeats repeats;
    tr_planned_weights weights;
};

tr_status tr_cpu_plan(tr_plan *plan, const tr_request *request, const tr_problem *problem, const tr_machine *machine,
                      tr_goal goal);

static inline const tr_planned_pass *tr_last_pass(const tr_plan *plan)
{
    return &plan->passes[plan->pass_count - 1];
}

static inline size_t tr_cpu_workspace_bytes(const tr_plan *plan)
{
    return (size_t)(plan->shared_bytes + plan->worker_bytes * plan->threads) + TR_MAX_VECTOR_BYTES;
}

#endif
