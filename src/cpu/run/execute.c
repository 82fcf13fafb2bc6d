/* A plan's tasks, the phases of Group, and the rescues. */
#include "cpu/run/execute.h"

#include <string.h>

#include "cpu/run/crossing.h"
#include "cpu/run/direct.h"
#include "cpu/run/finalize.h"
#include "cpu/run/probe.h"
#include "cpu/run/produce.h"
#include "cpu/run/repeats.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"
#include "runtime/trace.h"

/* Why work must be redone. The tasks of a pass that has a shared level may report both reasons. */
typedef enum setback { NO_SETBACK = 0, SHIFTS_MOVED = 1, TIER_FAILED = 2 } setback;

/* One move brings a shift within a few ulps of the mean, from however far, and a second brings it to the nearest float.
 */
enum { MOST_MOVES = 2 };

typedef struct execution {
    const tr_plan *plan;
    const tr_call *call;
    char *workspace;

    /* What the tasks of the current phase do. */
    int first_pass, last_pass;
    int level;      /* The shared level that they compute, if they compute one. */
    int tier;       /* The tier that they try first. */
    int moves;      /* How often the shifts have moved already. */
    bool rehearses; /* They only look for setbacks, and leave the caller's partial state alone. */

    int64_t tasks_before, task_total; /* The tasks of the earlier phases and of all, for progress reports. */

    /* Tasks write the fields from here on, so these have a cache line of their own. */
    _Alignas(TR_CACHE_LINE_BYTES) atomic_bool decided;
    _Atomic int64_t horizon;
    _Atomic int64_t fewest;
    atomic_int setbacks;                              /* Any of these makes a pass with a shared level start over. */
    atomic_int failures[TR_MAX_PASSES][TR_MAX_TIERS]; /* How many batches each tier has failed on. */
} execution;

static void start_worker(tr_worker *worker, execution *e, int pass, int thread)
{
    const tr_planned_pass *planned = &e->plan->passes[pass];
    tr_start_worker(worker, e->plan, pass, e->call->operands, e->workspace, thread);
    worker->tier = e->tier;
    if (e->plan->results == 1 && tr_has_trait(planned, TR_CAN_END_EARLY) && !tr_has_trait(planned, TR_POSITIONS))
        worker->decided = &e->decided;
    if (planned->positions.has_horizon)
        worker->horizon = &e->horizon;
}

/* Returns whether a flag calls for the next tier, and clears the flags. */
static bool needs_rescue(const tr_worker *worker)
{
    return tr_fp_take_flags(worker->planned->pass.fp_flags) && worker->tier + 1 < worker->planned->tiers;
}

/* Kernels write past their last state, so a task computes its states in scratch memory and copies them to the slots. */
static void run_shared_task(void *context, int thread, int64_t task)
{
    execution *e = context;
    tr_worker worker;
    start_worker(&worker, e, e->first_pass, thread);
    const tr_planned_pass *planned = worker.planned;
    const tr_shared_level *shared = tr_shared(planned, e->level);
    const tr_kernel_facts *facts =
        &tr_kernels[worker.tier > 0 ? planned->first_kernel[worker.tier] : planned->levels[e->level].accumulator];
    const tr_states states = tr_states_of(&worker);
    const tr_range range = tr_task_range(&shared->tasks, task);
    const int64_t at_once = (states.plane_stride - TR_MAX_VECTOR_BYTES) / facts->lane_bytes;

    tr_fp_take_flags(planned->pass.fp_flags);
    for (int64_t done = 0; done < range.count && !atomic_load_explicit(&e->setbacks, memory_order_relaxed);
         done += at_once) {
        const int64_t count = tr_min(range.count - done, at_once);
        tr_produce(&worker, e->level, range.first + done, count, states);
        char *slots = worker.shared + shared->slots + (range.first + done) * facts->lane_bytes;
        for (int plane = 0; plane < facts->planes; plane++)
            memcpy(slots + plane * planned->shared_bytes, states.data + plane * states.plane_stride,
                   (size_t)(count * facts->lane_bytes));
        if (needs_rescue(&worker))
            atomic_fetch_or_explicit(&e->setbacks, TIER_FAILED, memory_order_relaxed);
    }
}

static setback try_batch(const execution *e, tr_worker *worker, tr_range batch, int moves)
{
    const tr_pass *pass = &worker->planned->pass;
    assert(worker->tier < worker->planned->tiers);
    tr_fp_take_flags(pass->fp_flags);
    tr_reduce_batch(worker, batch);
    if (needs_rescue(worker))
        return TIER_FAILED;
    const bool accurate = tr_finalize_batch(worker, batch, e->call->output);
    if (pass->rescues_outlets && needs_rescue(worker))
        return TIER_FAILED;
    if (accurate || moves == MOST_MOVES)
        return NO_SETBACK;
    return tr_move_shifts(worker, batch) ? SHIFTS_MOVED : TIER_FAILED;
}

/* Takes a batch through one pass, with any rescue that it needs. Returns false if the whole pass must start over. */
static bool run_batch(execution *e, tr_worker *worker, tr_range batch)
{
    /* Every tier gives the same bits, so one that has failed twice is not tried again. */
    atomic_int *failures = e->failures[worker->planned - e->plan->passes];
    for (worker->tier = e->tier; atomic_load_explicit(&failures[worker->tier], memory_order_relaxed) >= 2;)
        worker->tier++;
    for (int moves = e->moves;;) {
        const setback found = try_batch(e, worker, batch, moves);
        if (found == NO_SETBACK)
            return true;
        if (worker->planned->shared_level >= 0) {
            atomic_fetch_or_explicit(&e->setbacks, (int)found, memory_order_relaxed);
            return false;
        }
        if (found == SHIFTS_MOVED)
            moves++;
        else
            atomic_fetch_add_explicit(&failures[worker->tier++], 1, memory_order_relaxed);
    }
}

static void lower_fewest(execution *e, const tr_worker *worker, tr_range batch)
{
    const double *counts = tr_counts_of(worker, batch.first);
    if (!counts)
        return;
    int64_t now = atomic_load_explicit(&e->fewest, memory_order_relaxed);
    double least = (double)tr_min(now, (int64_t)counts[0]);
    e->plan->isa->maps[TR_MAP_fewest]((char *)&least, (const char *)counts, batch.count, &worker->planned->pass.args);
    while ((int64_t)least < now && !atomic_compare_exchange_weak(&e->fewest, &now, (int64_t)least))
        continue;
}

static void run_result_task(void *context, int thread, int64_t task)
{
    execution *e = context;
    const tr_plan *plan = e->plan;
    const tr_range range = tr_task_range(&plan->passes[e->last_pass].tasks, task);
    tr_worker workers[TR_MAX_PASSES];
    for (int i = e->first_pass; i <= e->last_pass; i++)
        start_worker(&workers[i], e, i, thread);
    tr_worker *last = &workers[e->last_pass];
    const bool output_waits = plan->crossed_output.rows > 0 && e->last_pass == plan->pass_count - 1;
    last->first_pending = range.first;

    for (int64_t done = 0; done < range.count; done += plan->batch) {
        const tr_range batch = {range.first + done, tr_min(range.count - done, plan->batch)};
        for (int i = e->first_pass; i <= e->last_pass; i++) {
            const bool is_last = i == plan->pass_count - 1;
            workers[i].first_known = plan->group ? 0 : batch.first;
            if (plan->shifts_given && !plan->group && is_last)
                tr_load_shifts(&workers[i], batch, e->call->shifts);
            if (!run_batch(e, &workers[i], batch) || !is_last)
                continue;
            if (e->call->fewest)
                lower_fewest(e, &workers[i], batch);
            if (e->call->update && !e->rehearses)
                tr_merge_summary(&workers[i], batch, e->call->update);
        }
        const int64_t end = batch.first + batch.count;
        if (output_waits && (end == range.first + range.count ||
                             end + plan->batch - last->first_pending > plan->crossed_output.capacity))
            tr_store_pending_results(last, end, e->call->output);
    }
}

static void report(void *context, int64_t tasks_done)
{
    const execution *e = context;
    e->call->progress(e->call->progress_context, e->tasks_before + tasks_done, e->task_total);
    tr_fp_enter();
}

/* Returns false if the pass must start over. */
static bool run_phase(execution *e, tr_task_fn *run, int64_t tasks, tr_activity activity)
{
    const tr_job job = {.run = run,
                        .report = e->call->progress ? report : NULL,
                        .context = e,
                        .tasks = tasks,
                        .threads = e->plan->threads,
                        .schedule = e->plan->schedule,
                        .worth_waking = e->plan->worth_waking,
                        .events = tr_trace_open_phase(tasks)};
    tr_pool_run(&job);
    if (job.events)
        tr_trace_close_phase(tasks, activity);
    e->tasks_before += tasks;
    return !atomic_load_explicit(&e->setbacks, memory_order_relaxed);
}

static int64_t task_count_of(const tr_planned_pass *planned)
{
    int64_t tasks = planned->tasks.count;
    for (int i = 0; i < planned->shared_count; i++)
        tasks += planned->shared[i].tasks.count;
    return tasks;
}

/* A batch can be merged into a partial state only once, so none may be merged while another could still make the pass
 * start over. If that could happen, the last phase is rehearsed. It is short, as it reads only the slots. */
static bool needs_rehearsal(const execution *e, const tr_planned_pass *planned)
{
    const bool has_several_batches = planned->tasks.count > 1 || e->plan->results > e->plan->batch;
    return e->call->update && planned == tr_last_pass(e->plan) && planned->shared_level >= 0 && planned->tiers > 1 &&
           has_several_batches;
}

/* Returns false if the pass must start over. */
static bool run_phases(execution *e, const tr_planned_pass *planned)
{
    for (e->level = planned->shared_level; tr_shared(planned, e->level); e->level++) {
        const tr_level *level = &planned->levels[e->level];
        const tr_shared_level *shared = tr_shared(planned, e->level);
        memset(e->workspace + shared->slots + level->outputs * tr_state_bytes(level), 0, TR_MAX_VECTOR_BYTES);
        const tr_activity activity = e->level == planned->shared_level ? TR_REDUCING : TR_COMBINING;
        if (!run_phase(e, run_shared_task, shared->tasks.count, activity))
            return false;
    }
    const tr_activity activity = planned->shared_level >= 0 ? TR_COMBINING : TR_REDUCING;
    e->rehearses = needs_rehearsal(e, planned);
    if (e->rehearses && !run_phase(e, run_result_task, planned->tasks.count, activity))
        return false;
    const bool rehearsed = e->rehearses;
    e->rehearses = false;
    const bool succeeded = run_phase(e, run_result_task, planned->tasks.count, activity);
    assert(succeeded || !rehearsed);
    (void)rehearsed;
    return succeeded;
}

static void run_pass_alone(execution *e, int pass)
{
    const int64_t tasks_before = e->tasks_before;
    e->first_pass = e->last_pass = pass;
    e->tier = e->moves = 0;
    while (!run_phases(e, &e->plan->passes[pass])) {
        const bool moved = atomic_exchange_explicit(&e->setbacks, NO_SETBACK, memory_order_relaxed) == SHIFTS_MOVED;
        e->moves = moved ? e->moves + 1 : 0;
        e->tier += !moved;
        e->tasks_before = tasks_before;
    }
}

static void run_group(execution *e)
{
    const tr_plan *plan = e->plan;
    if (plan->shifts_given) {
        tr_worker worker;
        start_worker(&worker, e, 0, 0);
        tr_load_shifts(&worker, (tr_range){0, plan->results}, e->call->shifts);
    }
    for (int i = 0; i < plan->pass_count; i++)
        e->task_total += task_count_of(&plan->passes[i]);
    for (int i = 0; i < plan->pass_count; i++)
        run_pass_alone(e, i);
}

/* The fields are set one by one, as in tr_start_worker. */
static void begin(execution *e, const tr_plan *plan, const tr_call *call, char *workspace)
{
    e->plan = plan;
    e->call = call;
    e->workspace = workspace;
    e->first_pass = e->last_pass = e->level = e->tier = e->moves = 0;
    e->rehearses = false;
    e->tasks_before = e->task_total = 0;
    atomic_init(&e->decided, false);
    atomic_init(&e->horizon, INT64_MAX);
    atomic_init(&e->fewest, INT64_MAX);
    atomic_init(&e->setbacks, NO_SETBACK);
    memset(e->failures, 0, sizeof e->failures);
    for (int thread = 0; plan->crossed_mask.rows > 0 && thread < plan->threads; thread++)
        tr_forget_panels(&plan->crossed_mask, e->workspace + plan->shared_bytes + thread * plan->worker_bytes);
}

static __attribute__((noinline)) void run_tasks(const tr_plan *plan, const tr_call *call, char *workspace)
{
    execution e;
    begin(&e, plan, call, workspace);
    const tr_fp_state callers = tr_fp_enter();
    if (plan->group) {
        run_group(&e);
    } else {
        e.last_pass = plan->pass_count - 1;
        e.task_total = task_count_of(tr_last_pass(plan));
        run_phase(&e, run_result_task, e.task_total, TR_REDUCING);
    }
    for (int i = 0; plan->repeats.repeated && i < plan->outputs; i++)
        tr_repeat_results(plan, (char *)call->output + i * plan->pair_stride, e.workspace + plan->shared_bytes);
    if (call->fewest && tr_last_pass(plan)->pass.counts_vary)
        *call->fewest = atomic_load_explicit(&e.fewest, memory_order_relaxed);
    tr_fp_leave(callers);
}

void tr_cpu_execute(const tr_plan *plan, const tr_call *call)
{
    assert((plan->goal == TR_SUMMARY) == (call->update != NULL));
    if (plan->results == 0)
        return;
    char *workspace = (char *)call->workspace + -(uintptr_t)call->workspace % TR_MAX_VECTOR_BYTES;

    /* These two shortcuts have no tasks to report or to trace. */
    const bool may_cut_short = (plan->is_direct || plan->probed > 0) && !call->progress && !tr_trace_is_recording();
    if (may_cut_short && (plan->is_direct ? tr_run_directly(plan, call, workspace) : tr_probe(plan, call, workspace)))
        return;
    run_tasks(plan, call, workspace);
}
