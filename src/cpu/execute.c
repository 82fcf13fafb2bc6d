/* Running a plan: its tasks, the two phases of Group, and the rescues. */
#include "cpu/execute.h"

#include <string.h>

#include "cpu/finish.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"
#include "runtime/trace.h"

/* Why work must be redone. The tasks of a Group pipeline may report both. */
typedef enum setback { NO_SETBACK = 0, CENTRES_MOVED = 1, TIER_FAILED = 2 } setback;

typedef struct execution {
    const tr_plan *plan;
    tr_operands operands;
    char *workspace;
    int first_pipeline, last_pipeline; /* that tasks run */
    int level;                         /* the shared one that they compute */
    int tier;                          /* that they start in */
    bool recentred;                    /* in that tier, if it is that of a Group pipeline */
    int64_t steps_before, steps;

    /* Written while tasks run, so kept off the cache line of the rest. */
    _Alignas(TR_CACHE_LINE_BYTES) atomic_bool decided;
    _Atomic int64_t horizon;
    atomic_int setbacks;                              /* that make a Group pipeline start over */
    atomic_int failures[TR_MAX_PASSES][TR_MAX_TIERS]; /* pieces that each tier could not do */
} execution;

static tr_producer producer_for(execution *e, int pipeline, int worker)
{
    const tr_plan *plan = e->plan;
    const tr_pipeline *p = &plan->pipelines[pipeline];
    char *scratch = e->workspace + plan->shared_bytes + worker * plan->worker_bytes;
    char *home = plan->group ? e->workspace : scratch;
    const bool can_be_decided =
        plan->results == 1 && tr_has_trait(p, TR_CAN_END_EARLY) && !tr_has_trait(p, TR_POSITIONS);
    return (tr_producer){.plan = plan,
                         .pipeline = p,
                         .tier = e->tier,
                         .input = p->recipe.reads_mask ? e->operands.mask : e->operands.input,
                         .mask = e->operands.mask,
                         .shared = e->workspace,
                         .scratch = scratch,
                         .decided = can_be_decided ? &e->decided : NULL,
                         .horizon = p->has_horizon ? &e->horizon : NULL,
                         .divisors = (double *)(home + plan->divisors),
                         .centres = home + plan->centres};
}

/* Clears the flags either way. */
static bool needs_rescue(const tr_producer *p)
{
    return tr_fp_take_flags(p->pipeline->recipe.fp_flags) && p->tier + 1 < p->pipeline->tiers;
}

/* Kernels write past their last state, so a task's part of the shared array is copied there. */
static void run_shared_task(void *context, int worker, int64_t task)
{
    execution *e = context;
    tr_producer p = producer_for(e, e->first_pipeline, worker);
    const tr_pipeline *pipeline = p.pipeline;
    const tr_family_facts *facts =
        &tr_families[p.tier > 0 ? pipeline->first_family[p.tier] : pipeline->levels[e->level].algebra];
    const tr_states states = tr_states_of(&p);
    const tr_range range = tr_task_range(&tr_shared(pipeline, e->level)->tasks, task);
    const int64_t piece = (states.plane_stride - TR_MAX_VECTOR_BYTES) / facts->lane_bytes;

    tr_fp_take_flags(pipeline->recipe.fp_flags);
    for (int64_t done = 0; done < range.count && !atomic_load_explicit(&e->setbacks, memory_order_relaxed);
         done += piece) {
        const int64_t count = tr_min(range.count - done, piece);
        tr_produce(&p, e->level, range.first + done, count, states);
        char *shared = p.shared + tr_shared(pipeline, e->level)->slots + (range.first + done) * facts->lane_bytes;
        for (int plane = 0; plane < facts->planes; plane++)
            memcpy(shared + plane * pipeline->shared_bytes, states.data + plane * states.plane_stride,
                   (size_t)(count * facts->lane_bytes));
        if (needs_rescue(&p))
            atomic_fetch_or_explicit(&e->setbacks, TIER_FAILED, memory_order_relaxed);
    }
}

/* A result that is itself out of range needs no rescue, unless it comes from squares, which are rescued by how they are
 * divided too; but float16 can hold nothing that this would save. Centres need to move only once. */
static setback try_piece(const execution *e, tr_producer *p, tr_range piece, bool recentred)
{
    const tr_recipe *recipe = &p->pipeline->recipe;
    tr_fp_take_flags(recipe->fp_flags);
    tr_reduce_piece(p, piece);
    if (needs_rescue(p))
        return TIER_FAILED;
    const bool accurate = tr_finish_piece(p, piece, e->operands.output);
    if ((recipe->is_variance || recipe->args.root) && recipe->outlets[0].dtype != TR_FLOAT16 && needs_rescue(p))
        return TIER_FAILED;
    if (accurate || recentred)
        return NO_SETBACK;
    return tr_move_centres(p, piece) ? CENTRES_MOVED : TIER_FAILED;
}

static void finish_piece(execution *e, tr_producer *p, tr_range piece)
{
    /* Where a tier keeps failing, trying it is only a waste. Every tier gives the same bits. */
    atomic_int *failures = e->failures[p->pipeline - e->plan->pipelines];
    for (p->tier = e->tier; atomic_load_explicit(&failures[p->tier], memory_order_relaxed) >= 2;)
        p->tier++;
    for (bool recentred = e->recentred;;) {
        const setback found = try_piece(e, p, piece, recentred);
        if (found == NO_SETBACK)
            return;
        if (p->pipeline->shared_level >= 0) {
            atomic_fetch_or_explicit(&e->setbacks, (int)found, memory_order_relaxed);
            return;
        }
        if (found == CENTRES_MOVED)
            recentred = true;
        else
            atomic_fetch_add_explicit(&failures[p->tier++], 1, memory_order_relaxed);
    }
}

static void run_result_task(void *context, int worker, int64_t task)
{
    execution *e = context;
    const tr_plan *plan = e->plan;
    const tr_range range = tr_task_range(&plan->pipelines[e->last_pipeline].tasks, task);
    tr_producer producers[TR_MAX_PASSES];
    for (int i = e->first_pipeline; i <= e->last_pipeline; i++)
        producers[i] = producer_for(e, i, worker);

    for (int64_t done = 0; done < range.count; done += plan->piece) {
        const tr_range piece = {range.first + done, tr_min(range.count - done, plan->piece)};
        for (int i = e->first_pipeline; i <= e->last_pipeline; i++) {
            producers[i].first_known = plan->group ? 0 : piece.first;
            if (plan->means_given && !plan->group && i == e->last_pipeline)
                tr_load_centres(&producers[i], piece, e->operands.output);
            finish_piece(e, &producers[i], piece);
        }
    }
}

static void report(void *context, int64_t tasks_done)
{
    const execution *e = context;
    e->operands.progress(e->operands.progress_context, e->steps_before + tasks_done, e->steps);
    tr_fp_enter();
}

static void run_tasks(execution *e, tr_task_fn *run, int64_t tasks, tr_activity activity)
{
    const tr_job job = {.run = run,
                        .report = e->operands.progress ? report : NULL,
                        .context = e,
                        .tasks = tasks,
                        .threads = e->plan->threads,
                        .schedule = e->plan->schedule,
                        .worth_waking = e->plan->worth_waking,
                        .events = tr_trace_open_phase(tasks)};
    tr_pool_run(&job);
    if (job.events)
        tr_trace_close_phase(tasks, activity);
    e->steps_before += tasks;
}

static int64_t steps_of(const tr_pipeline *pipeline)
{
    int64_t steps = pipeline->tasks.count;
    for (int i = 0; i < pipeline->shared_count; i++)
        steps += pipeline->shared[i].tasks.count;
    return steps;
}

/* Returns false if the pipeline must start over. */
static bool run_phases(execution *e, const tr_pipeline *pipeline)
{
    for (e->level = pipeline->shared_level; tr_shared(pipeline, e->level); e->level++) {
        const tr_level *level = &pipeline->levels[e->level];
        memset(e->workspace + tr_shared(pipeline, e->level)->slots + level->outputs * tr_state_bytes(level), 0,
               TR_MAX_VECTOR_BYTES);
        run_tasks(e, run_shared_task, tr_shared(pipeline, e->level)->tasks.count,
                  e->level == pipeline->shared_level ? TR_REDUCING : TR_COMBINING);
        if (atomic_load_explicit(&e->setbacks, memory_order_relaxed))
            return false;
    }
    run_tasks(e, run_result_task, pipeline->tasks.count, pipeline->shared_level >= 0 ? TR_COMBINING : TR_REDUCING);
    return !atomic_load_explicit(&e->setbacks, memory_order_relaxed);
}

static void run_alone(execution *e, int index)
{
    const int64_t steps_before = e->steps_before;
    e->first_pipeline = e->last_pipeline = index;
    e->tier = 0;
    e->recentred = false;
    while (!run_phases(e, &e->plan->pipelines[index])) {
        e->recentred = atomic_exchange_explicit(&e->setbacks, NO_SETBACK, memory_order_relaxed) == CENTRES_MOVED;
        e->tier += !e->recentred;
        e->steps_before = steps_before;
    }
}

static void run_group(execution *e)
{
    const tr_plan *plan = e->plan;
    if (plan->means_given) {
        const tr_producer p = producer_for(e, 0, 0);
        tr_load_centres(&p, (tr_range){0, plan->results}, e->operands.output);
    }
    for (int i = 0; i < plan->pipeline_count; i++)
        e->steps += steps_of(&plan->pipelines[i]);
    for (int i = 0; i < plan->pipeline_count; i++)
        run_alone(e, i);
}

/* Field by field, which a small reduction notices. */
static void begin(execution *e, const tr_plan *plan, const tr_operands *operands)
{
    e->plan = plan;
    e->operands = *operands;
    e->workspace = (char *)operands->workspace + -(uintptr_t)operands->workspace % TR_MAX_VECTOR_BYTES;
    e->first_pipeline = e->last_pipeline = e->level = e->tier = 0;
    e->steps_before = e->steps = 0;
    atomic_init(&e->decided, false);
    atomic_init(&e->horizon, INT64_MAX);
    e->recentred = false;
    atomic_init(&e->setbacks, NO_SETBACK);
    memset(e->failures, 0, sizeof e->failures);
}

void tr_cpu_execute(const tr_plan *plan, const tr_operands *operands)
{
    if (plan->results == 0)
        return;
    execution e;
    begin(&e, plan, operands);
    const tr_fp_state callers = tr_fp_enter();
    if (plan->group) {
        run_group(&e);
    } else {
        e.last_pipeline = plan->pipeline_count - 1;
        e.steps = steps_of(tr_main_pipeline(plan));
        run_tasks(&e, run_result_task, e.steps, TR_REDUCING);
    }
    for (int i = 0; plan->repeats.repeated && i < plan->outputs; i++)
        tr_repeat_results(plan, (char *)operands->output + i * plan->pair_stride, e.workspace + plan->shared_bytes);
    tr_fp_leave(callers);
}
