/* What one thread knows while it works on one pass. */
#ifndef TR_CPU_RUN_WORKER_H
#define TR_CPU_RUN_WORKER_H

#include "cpu/plan/plan.h"

typedef struct tr_worker {
    const tr_plan *plan;
    const tr_planned_pass *planned;
    int tier;
    const char *input; /* The operand that the pass reads. */
    const char *mask;
    char *shared, *scratch; /* The memory that all the workers share, and this one's own. */

    /* If there is one result, and some state would be final: whether a thread has reached that state. Otherwise NULL.
     */
    atomic_bool *decided;

    /* The counts and shifts that earlier passes found. Element 0 of each belongs to result number `first_known`. */
    double *counts;
    char *shifts;
    int64_t first_known;

    int64_t first_pending; /* The first result in the buffer of a crossed output. */

    /* For positions.h: the horizon, or NULL if the pass has none; and the origins that are in scratch memory. */
    _Atomic int64_t *horizon;
    tr_range origins;
} tr_worker;

/* Starts a worker in tier 0, with nothing decided and no horizon. The fields are set one by one, as clearing a whole
 * structure would show in the time of a small reduction. */
static inline void tr_start_worker(tr_worker *worker, const tr_plan *plan, int pass, const void *const *operands,
                                   char *workspace, int thread)
{
    char *scratch = workspace + plan->shared_bytes + thread * plan->worker_bytes;
    char *home = plan->group ? workspace : scratch;
    worker->plan = plan;
    worker->planned = &plan->passes[pass];
    worker->tier = 0;
    worker->input = operands[worker->planned->pass.reads];
    worker->mask = operands[TR_MASK];
    worker->shared = workspace;
    worker->scratch = scratch;
    worker->decided = NULL;
    worker->counts = (double *)(home + plan->counts);
    worker->shifts = home + plan->shifts;
    worker->first_known = 0;
    worker->horizon = NULL;
    worker->origins = (tr_range){0, 0};
}

static inline tr_staging *tr_staging_of(const tr_worker *worker)
{
    return (tr_staging *)(worker->scratch + worker->plan->staging);
}

/* Returns the room for the final states of one batch. */
static inline tr_states tr_states_of(const tr_worker *worker)
{
    return (tr_states){worker->scratch + worker->plan->states, worker->plan->states_bytes};
}

/* Returns the summary of one batch, in a plan for a partial state. It may be the final states themselves. */
static inline tr_states tr_summary_of(const tr_worker *worker)
{
    return (tr_states){worker->scratch + worker->plan->summary, worker->plan->states_bytes};
}

/* Returns the counts of the results from `first` on, or NULL if every result of the pass has the same count. */
static inline const double *tr_counts_of(const tr_worker *worker, int64_t first)
{
    return worker->planned->pass.counts_vary ? worker->counts + (first - worker->first_known) : NULL;
}

#endif
