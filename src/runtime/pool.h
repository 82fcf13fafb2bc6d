/* The thread pool. Workers start when first needed, spin briefly between jobs and then sleep. The caller works too,
 * and waits for tasks rather than workers, so unless the schedule ties tasks to it, a late worker costs only its help.
 */
#ifndef TR_RUNTIME_POOL_H
#define TR_RUNTIME_POOL_H

#include <tilereduce/insight.h>

/* `worker` is below the job's thread count, and no two running tasks share it. The caller is worker 0. */
typedef void tr_task_fn(void *context, int worker, int64_t task);

typedef struct tr_job {
    tr_task_fn *run;
    void (*report)(void *context, int64_t tasks_done); /* on the calling thread; may be NULL */
    void *context;
    int64_t tasks; /* at most 2^20 - 1 */
    int threads;
    tr_schedule schedule; /* 0 steals */
    bool worth_waking;    /* sleeping workers, for this job alone */
    tr_event *events;     /* NULL, or room for each task */
} tr_job;

/* Starts workers, as far as the system allows, so that jobs can have this many threads. */
void tr_pool_reserve(int threads);

/* Returns when every task has run. If another job holds the pool, the caller runs them all. Never allocates. */
void tr_pool_run(const tr_job *job);

#endif
