#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/tilereduce.h>

#include "core/split.h"
#include "runtime/clock.h"
#include "runtime/fp_state.h"
#include "runtime/placement.h"
#include "runtime/sleeper.h"

enum {
    CACHE_LINE = 128, /* or the pair that a prefetcher fetches together */
    LONGEST_NAP_NS = 100000000,
    DETOURS = 32, /* wake-ups steered after a bad one: each costs up to 10 us, and a bad one the worker's whole share */
    ANY_CORE = -1, /* as the caller's core: the job leaves placement to the kernel */
    TASK_BITS = 20,
    LEAST_STACK_BYTES = 256 << 10 /* for a worker, however small the program has made the default */
};

/* A worker's unstarted tasks, in one word: the job's number, the end, and the next. The owner takes from the front and
 * others from the back. Taking one proves that the job is still running, so only then is the job looked at. */
typedef uint64_t queue;
#define TASK_MASK (((queue)1 << TASK_BITS) - 1)

typedef struct worker {
    _Alignas(CACHE_LINE) _Atomic queue tasks;
    atomic_int threads, callers_core;
    _Atomic tr_schedule schedule;
    const tr_job *job;
    _Alignas(CACHE_LINE) tr_sleeper sleeper;
    int detours_left; /* these two belong to whoever claims the sleeper, until it posts the alarm */
    bool on_detour;
    _Alignas(CACHE_LINE) atomic_bool working;
    tr_detour detour;
} worker;

static struct {
    _Alignas(CACHE_LINE) atomic_bool held;
    atomic_int size; /* the workers started */
    uint32_t jobs;
    int64_t declined_ns;
    bool keep_affinity, survives_fork;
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

/* Waking spreads down a binary tree, so that the caller pays for only one. */
static void wake_children(int index, int threads, int callers_core)
{
    for (int child = index ? 2 * index : 1; child <= 2 * index + 1 && child < threads; child++) {
        worker *w = &pool.workers[child];
        if (!tr_claim(&w->sleeper))
            continue;
        if (w->detours_left > 0 && callers_core != ANY_CORE) {
            w->detours_left--;
            w->on_detour = tr_detour_avoid(&w->detour, callers_core, sched_getcpu(), child + 1);
        }
        sem_post(&w->sleeper.alarm);
    }
}

/* Workers beyond the count of cores stay where they are. */
static bool move_off(worker *w, int core)
{
    const bool moved = tr_detour_avoid(&w->detour, core, core, (int)(w - pool.workers) + 1);
    if (moved)
        tr_detour_end(&w->detour);
    return moved;
}

static void finished(int64_t tasks)
{
    tr_sleeper *caller = &pool.workers[0].sleeper;
    if (tasks > 0 && atomic_fetch_sub(&pool.unfinished, tasks) == tasks && tr_claim(caller))
        sem_post(&caller->alarm);
}

static void run_task(const tr_job *job, int64_t task, int index, int owner, int threads)
{
    const int64_t start = job->events ? tr_now_ns() : 0;
    job->run(job->context, index, task);
    if (job->events)
        job->events[task] = (tr_event){.worker = index,
                                       .owner = owner,
                                       .core = sched_getcpu(),
                                       .threads = threads,
                                       .task = task,
                                       .start_ns = start,
                                       .end_ns = tr_now_ns()};
}

/* The schedules differ only in how the queues are filled, and in which of them a worker visits. */
static void work(int index, uint32_t job_number, int threads, tr_schedule schedule)
{
    const bool steals = schedule == TR_STEAL || schedule == TR_DEFAULT_SCHEDULE;
    int64_t done = 0;
    for (int turn = 0; turn < (steals ? threads : 1); turn++) {
        const int owner = (index + turn) % threads;
        worker *holder = &pool.workers[schedule == TR_DYNAMIC ? 0 : owner];
        for (int64_t task = 0; (task = take(holder, job_number, turn == 0)) >= 0;) {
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
    }
    finished(done);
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
        while (!tr_spin(has_new_job, &w)) {
            tr_doze(&self->sleeper, has_new_job, &w, 0);
            if (self->on_detour)
                tr_detour_end(&self->detour);
            self->on_detour = false;
        }
        w.last_job = job_of(atomic_load(&self->tasks));
        const int threads = atomic_load_explicit(&self->threads, memory_order_relaxed);
        const int callers_core = atomic_load_explicit(&self->callers_core, memory_order_relaxed);
        if (callers_core != ANY_CORE && sched_getcpu() == callers_core && move_off(self, callers_core))
            self->detours_left = DETOURS;
        wake_children(index, threads, callers_core);
        atomic_store_explicit(&self->working, true, memory_order_release);
        work(index, w.last_job, threads, atomic_load_explicit(&self->schedule, memory_order_relaxed));
        atomic_store_explicit(&self->working, false, memory_order_release);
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
    const char *keep = getenv("TILEREDUCE_KEEP_AFFINITY"); // NOLINT(concurrency-mt-unsafe)
    pool.keep_affinity = keep && *keep && strcmp(keep, "0") != 0;
    pool.survives_fork = pthread_atfork(NULL, NULL, forget_workers) == 0;
}

static bool start_worker(worker *w)
{
    pthread_attr_t attributes;
    if (sem_init(&w->sleeper.alarm, 0, 0) != 0 || pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    size_t stack_bytes = 0;
    if (pthread_attr_getstacksize(&attributes, &stack_bytes) == 0 && stack_bytes < LEAST_STACK_BYTES)
        pthread_attr_setstacksize(&attributes, LEAST_STACK_BYTES);
    const bool started = pthread_create(&w->detour.thread, &attributes, worker_main, w) == 0;
    pthread_attr_destroy(&attributes);
    /* A new thread is often queued behind its creator, and would sit out the first milliseconds of the first job. */
    if (started && !pool.keep_affinity)
        move_off(w, sched_getcpu());
    return started;
}

void tr_pool_reserve(int threads)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (threads - 1 <= atomic_load_explicit(&pool.size, memory_order_relaxed))
        return;
    pthread_once(&once, set_up);
    if (!pool.survives_fork || atomic_exchange(&pool.held, true))
        return;

    /* Workers inherit this mask. The program's signals are not theirs to take, but their own faults are. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int size = atomic_load(&pool.size);
    if (size > 0 || sem_init(&pool.workers[0].sleeper.alarm, 0, 0) == 0)
        while (size < threads - 1 && start_worker(&pool.workers[size + 1]))
            atomic_store(&pool.size, ++size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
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

static bool all_finished(const void *context)
{
    (void)context;
    return atomic_load(&pool.unfinished) == 0;
}

static void deal(const tr_job *job, int threads, int index, int callers_core)
{
    worker *w = &pool.workers[index];
    tr_range range = tr_even_split(job->tasks, threads, index);
    if (job->schedule == TR_CYCLIC)
        range.first = 0;
    if (job->schedule == TR_DYNAMIC)
        range = (tr_range){0, index == 0 ? job->tasks : 0};
    w->job = job;
    atomic_store_explicit(&w->threads, threads, memory_order_relaxed);
    atomic_store_explicit(&w->callers_core, callers_core, memory_order_relaxed);
    atomic_store_explicit(&w->schedule, job->schedule, memory_order_relaxed);
    atomic_store(&w->tasks, (queue)pool.jobs << 2 * TASK_BITS | (queue)(range.first + range.count) << TASK_BITS |
                                (queue)range.first);
}

/* A worker that is preempted in a task would hold up the job for a whole time slice, so the caller, which is about to
 * sleep, hands it its own core. Returns that worker, if there is one. */
static worker *lend_core(int threads)
{
    for (worker *w = pool.workers + 1; w < pool.workers + threads && !all_finished(NULL); w++) {
        if (atomic_load_explicit(&w->working, memory_order_acquire) && !tr_is_running(w->detour.thread) &&
            tr_detour_visit(&w->detour, sched_getcpu())) {
            tr_detour_end(&w->detour);
            return w;
        }
    }
    return NULL;
}

/* The caller looks for a stalled worker again and again, but ever less often. */
static void sleep_until_finished(int threads, bool may_lend)
{
    worker *guest = NULL;
    for (int64_t nap_ns = TR_SPIN_NS; !all_finished(NULL); nap_ns = tr_min(nap_ns + nap_ns / 4, LONGEST_NAP_NS)) {
        guest = may_lend && !guest ? lend_core(threads) : guest;
        tr_doze(&pool.workers[0].sleeper, all_finished, NULL, may_lend && !guest ? nap_ns : 0);
    }
    if (guest)
        move_off(guest, sched_getcpu());
}

static void share(const tr_job *job, int threads)
{
    /* The workers use the caller's stack, so it must not end before they do. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pool.jobs = pool.jobs % ((1U << (64 - 2 * TASK_BITS)) - 1) + 1;
    atomic_store_explicit(&pool.unfinished, job->tasks, memory_order_relaxed);
    /* The core that a worker moves to may be busy, which does no harm only if others can take its tasks. */
    const bool tied = job->schedule == TR_BLOCK || job->schedule == TR_CYCLIC;
    const int core = tied || pool.keep_affinity ? ANY_CORE : sched_getcpu();
    /* A worker that sees its queue must find the caller's filled, and those of the workers that it wakes. */
    deal(job, threads, 0, core);
    for (int index = threads - 1; index > 0; index--)
        deal(job, threads, index, core);
    wake_children(0, threads, core);
    work(0, pool.jobs, threads, job->schedule);
    if (!tr_spin(all_finished, NULL))
        sleep_until_finished(threads, core != ANY_CORE);
    pthread_setcancelstate(cancel_state, &cancel_state);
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
