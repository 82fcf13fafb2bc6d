#include "runtime/pool.h"

#include <stdatomic.h>
#include <string.h>

#include <tilereduce/tilereduce.h>

#include "core/split.h"
#include "runtime/fp_state.h"
#include "runtime/sleeper.h"
#include "system/machine.h"

enum {
    CACHE_LINE = 128, /* or the pair that a prefetcher fetches together */
    CHILDREN = 4,     /* that each thread wakes: ringing an alarm takes a fraction of the time that waking does */
    TASK_BITS = 20
};

/* A worker's unstarted tasks, in one word: the job's number, the end, and the next. The owner takes from the front and
 * others from the back. Taking one proves that the job is still running, so only then is the job looked at. */
typedef uint64_t queue;
#define TASK_MASK (((queue)1 << TASK_BITS) - 1)

typedef struct worker {
    _Alignas(CACHE_LINE) _Atomic queue tasks;
    atomic_int threads;
    _Atomic tr_schedule schedule;
    _Atomic uint32_t woke_children_for; /* a job's number */
    const tr_job *job;
    bool has_alarm;
    _Alignas(CACHE_LINE) tr_sleeper sleeper;
} worker;

static struct {
    _Alignas(CACHE_LINE) atomic_bool held;
    atomic_int size; /* the workers started */
    uint32_t jobs;
    int64_t declined_ns;
    bool survives_fork;
    _Alignas(CACHE_LINE) _Atomic int64_t unfinished;
    worker workers[TR_MAX_THREADS];
} pool;

static uint32_t job_of(queue tasks)
{
    return (uint32_t)(tasks >> 2 * TASK_BITS);
}

/* Returns a task of job number `job`, or -1. */
static int64_t take(worker *from, uint32_t job, bool own)
{
    queue tasks = atomic_load_explicit(&from->tasks, memory_order_relaxed);
    for (;;) {
        const queue next = tasks & TASK_MASK;
        const queue end = tasks >> TASK_BITS & TASK_MASK;
        if (job_of(tasks) != job || next == end)
            return -1;
        if (atomic_compare_exchange_weak_explicit(&from->tasks, &tasks, own ? tasks + 1 : tasks - (TASK_MASK + 1),
                                                  memory_order_acquire, memory_order_relaxed))
            return (int64_t)(own ? next : end - 1);
    }
}

/* Waking spreads down a tree: the caller wakes workers 1 to 4, worker 1 wakes 5 to 8, and so on. */
static void wake_children(int index, uint32_t job_number, int threads)
{
    for (int child = CHILDREN * index + 1; child <= CHILDREN * (index + 1) && child < threads; child++)
        tr_wake(&pool.workers[child].sleeper);
    atomic_store_explicit(&pool.workers[index].woke_children_for, job_number, memory_order_relaxed);
}

static void finished(int64_t tasks)
{
    if (tasks > 0 && atomic_fetch_sub(&pool.unfinished, tasks) == tasks)
        tr_wake(&pool.workers[0].sleeper);
}

static void run_task(const tr_job *job, int64_t task, int index, int owner, int threads)
{
    const int64_t start = job->events ? tr_now_ns() : 0;
    job->run(job->context, index, task);
    if (job->events)
        job->events[task] = (tr_event){.worker = index,
                                       .owner = owner,
                                       .core = tr_current_core(),
                                       .threads = threads,
                                       .task = task,
                                       .start_ns = start,
                                       .end_ns = tr_now_ns()};
}

static bool all_finished(const void *context)
{
    (void)context;
    return atomic_load(&pool.unfinished) == 0;
}

/* The schedules differ only in how the queues are filled, and in which of them a worker visits. */
static void work(int index, uint32_t job_number, int threads, tr_schedule schedule)
{
    const bool steals = schedule == TR_STEAL || schedule == TR_DEFAULT_SCHEDULE;
    for (int turn = 0; turn < (steals ? threads : 1); turn++) {
        /* Each queue that is visited costs a cache miss, which the caller need not pay once the job is over. */
        if (index == 0 && turn > 0 && all_finished(NULL))
            return;
        const int owner = (index + turn) % threads;
        worker *holder = &pool.workers[schedule == TR_DYNAMIC ? 0 : owner];
        int64_t done = 0;
        for (int64_t task = 0; (task = take(holder, job_number, turn == 0)) >= 0;) {
            /* A worker that is waiting for a core must not keep its whole branch of the tree asleep. */
            if (turn > 0 && atomic_load_explicit(&holder->woke_children_for, memory_order_relaxed) != job_number)
                wake_children(owner, job_number, threads);
            const tr_job *job = holder->job;
            run_task(job, schedule == TR_CYCLIC ? task * threads + index : task, index, owner, threads);
            done++;
            if (!job->report)
                continue;
            if (index == 0)
                job->report(job->context, job->tasks - atomic_load(&pool.unfinished) + 1);
            finished(done);
            done = 0;
        }
        finished(done);
    }
}

typedef struct watch {
    const worker *worker;
    uint32_t last_job;
} watch;

static bool has_new_job(const void *context)
{
    const watch *w = context;
    return job_of(atomic_load(&w->worker->tasks)) != w->last_job;
}

static void *worker_main(void *argument)
{
    worker *self = argument;
    const int index = (int)(self - pool.workers);
    watch w = {self, 0};
    tr_fp_enter();
    for (;;) {
        while (!tr_spin(has_new_job, &w))
            tr_doze(&self->sleeper, has_new_job, &w);
        w.last_job = job_of(atomic_load(&self->tasks));
        const int threads = atomic_load_explicit(&self->threads, memory_order_relaxed);
        wake_children(index, w.last_job, threads);
        work(index, w.last_job, threads, atomic_load_explicit(&self->schedule, memory_order_relaxed));
    }
    return NULL;
}

static void forget_workers(void)
{
    /* The caller's place, and that of a worker which may have started but is not counted yet. */
    memset(pool.workers, 0, (size_t)tr_min(atomic_load(&pool.size) + 2, TR_MAX_THREADS) * sizeof(worker));
    atomic_store(&pool.size, 0);
    atomic_store(&pool.held, false);
}

static void set_up(void)
{
    tr_stay_loaded();
    pool.survives_fork = tr_after_fork(forget_workers);
}

/* An alarm outlives a failure to start its worker, so that trying again makes no second one. */
static bool prepare_alarm(worker *w)
{
    w->has_alarm = w->has_alarm || tr_init_alarm(&w->sleeper.alarm);
    return w->has_alarm;
}

void tr_pool_reserve(int threads)
{
    static tr_once once = TR_ONCE_INIT;
    if (threads - 1 <= atomic_load_explicit(&pool.size, memory_order_relaxed))
        return;
    tr_run_once(&once, set_up);
    if (!pool.survives_fork || atomic_exchange(&pool.held, true))
        return;

    int size = atomic_load(&pool.size);
    if (prepare_alarm(&pool.workers[0]))
        while (size < threads - 1 && prepare_alarm(&pool.workers[size + 1]) &&
               tr_start_worker(worker_main, &pool.workers[size + 1]))
            atomic_store(&pool.size, ++size);
    atomic_store(&pool.held, false);
}

/* A small job would be over before a sleeping worker arrived; but if they come one after another, the next gains. */
static bool should_share(const tr_job *job)
{
    if (job->worth_waking || !atomic_load_explicit(&pool.workers[1].sleeper.asleep, memory_order_relaxed))
        return true;
    const int64_t before = pool.declined_ns;
    pool.declined_ns = tr_now_ns();
    return pool.declined_ns - before < TR_SPIN_NS;
}

static void deal(const tr_job *job, int threads, int index)
{
    worker *w = &pool.workers[index];
    tr_range range = tr_even_split(job->tasks, threads, index);
    if (job->schedule == TR_CYCLIC)
        range.first = 0;
    if (job->schedule == TR_DYNAMIC)
        range = (tr_range){0, index == 0 ? job->tasks : 0};
    w->job = job;
    atomic_store_explicit(&w->threads, threads, memory_order_relaxed);
    atomic_store_explicit(&w->schedule, job->schedule, memory_order_relaxed);
    const queue tasks =
        (queue)pool.jobs << 2 * TASK_BITS | (queue)(range.first + range.count) << TASK_BITS | (queue)range.first;
    /* A stronger order would make the caller wait for each worker's cache line before it asks for the next. */
    atomic_store_explicit(&w->tasks, tasks, memory_order_release);
}

static void share(const tr_job *job, int threads)
{
    /* The workers use the caller's stack, so it must not end before they do. */
    const int cancel_state = tr_hold_cancellation();
    pool.jobs = pool.jobs % ((1U << (64 - 2 * TASK_BITS)) - 1) + 1;
    atomic_store_explicit(&pool.unfinished, job->tasks, memory_order_relaxed);
    /* A worker that sees its queue must find the caller's filled, and those of the workers that it wakes. */
    deal(job, threads, 0);
    for (int index = threads - 1; index > 0; index--)
        deal(job, threads, index);
    wake_children(0, pool.jobs, threads);
    work(0, pool.jobs, threads, job->schedule);
    if (!tr_spin(all_finished, NULL))
        while (!all_finished(NULL))
            tr_doze(&pool.workers[0].sleeper, all_finished, NULL);
    tr_release_cancellation(cancel_state);
}

void tr_pool_run(const tr_job *job)
{
    const int size = atomic_load_explicit(&pool.size, memory_order_relaxed);
    const int threads = (int)tr_min(tr_min(job->threads, size + 1), job->tasks);
    if (threads > 1 && !atomic_exchange_explicit(&pool.held, true, memory_order_acquire)) {
        const bool shared = should_share(job);
        if (shared)
            share(job, threads);
        atomic_store_explicit(&pool.held, false, memory_order_release);
        if (shared)
            return;
    }
    for (int64_t task = 0; task < job->tasks; task++) {
        run_task(job, task, 0, 0, 1);
        if (job->report)
            job->report(job->context, task + 1);
    }
}
