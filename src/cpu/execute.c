/* Running a plan: its tasks, the two phases of Group, the rescues, and finishing results. */
#include "cpu/execute.h"

#include <string.h>

#include "cpu/family.h"
#include "cpu/produce.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"
#include "runtime/trace.h"

typedef struct execution {
    const tr_plan *plan;
    tr_operands operands;
    char *workspace;
    int pipeline, level; /* the shared level that is being computed */
    int tier;            /* that tasks start in */
    int64_t steps_before, steps;

    /* Written while tasks run, so kept off the cache line of the rest. */
    _Alignas(TR_MAX_VECTOR_BYTES) atomic_bool decided;
    atomic_bool start_over; /* a Group plan needs the next tier */
    atomic_int rescues;     /* pieces of a Base plan that have needed the next tier */
} execution;

static tr_producer producer_for(execution *e, int pipeline, int worker)
{
    const tr_plan *plan = e->plan;
    const tr_pipeline *p = &plan->pipelines[pipeline];
    const bool can_end_early = tr_families[p->recipe.family].traits & TR_CAN_END_EARLY;
    return (tr_producer){.plan = plan,
                         .pipeline = p,
                         .tier = pipeline == TR_VALUES ? e->tier : 0,
                         .input = pipeline == TR_VALUES ? e->operands.input : e->operands.mask,
                         .mask = e->operands.mask,
                         .shared = e->workspace,
                         .scratch = e->workspace + plan->shared_bytes + worker * plan->worker_bytes,
                         .decided = plan->results == 1 && can_end_early ? &e->decided : NULL};
}

static tr_states states_of(const tr_producer *p)
{
    return (tr_states){p->scratch + p->plan->states, p->plan->states_bytes};
}

/* Clears the flags either way. */
static bool needs_rescue(const tr_producer *p)
{
    const int watched = p->pipeline->recipe.fp_flags;
    return watched && tr_fp_take_flags(watched) && p->tier + 1 < p->pipeline->tiers;
}

static const tr_tasks *shared_tasks_of(const tr_pipeline *pipeline, int level)
{
    return level == pipeline->shared_level ? &pipeline->shared_tasks : &pipeline->merge_tasks;
}

/* Kernels write past their last state, so a task's part of the shared array is copied there. */
static void run_shared_task(void *context, int worker, int64_t task)
{
    execution *e = context;
    const tr_producer p = producer_for(e, e->pipeline, worker);
    const tr_pipeline *pipeline = p.pipeline;
    const tr_family family = p.tier > 0 ? pipeline->first_family[p.tier] : pipeline->levels[e->level].family;
    const tr_family_facts *facts = &tr_families[family];
    const tr_states states = states_of(&p);
    const tr_range range = tr_task_range(shared_tasks_of(pipeline, e->level), task);
    const int64_t piece = (states.plane_stride - TR_MAX_VECTOR_BYTES) / facts->lane_bytes;

    tr_fp_take_flags(pipeline->recipe.fp_flags);
    for (int64_t done = 0; done < range.count && !atomic_load_explicit(&e->start_over, memory_order_relaxed);
         done += piece) {
        const int64_t count = tr_min(range.count - done, piece);
        tr_produce(&p, e->level, range.first + done, count, states);
        char *shared = p.shared + tr_slots_of(pipeline, e->level) + (range.first + done) * facts->lane_bytes;
        for (int plane = 0; plane < facts->planes; plane++)
            memcpy(shared + plane * pipeline->shared_bytes, states.data + plane * states.plane_stride,
                   (size_t)(count * facts->lane_bytes));
        if (needs_rescue(&p))
            atomic_store_explicit(&e->start_over, true, memory_order_relaxed);
    }
}

/* Reduces a range of results and runs the finishing steps, into `tensor` as `layout` lays it out or else densely. */
static void finish(const tr_producer *p, tr_range range, const double *divisors, const tr_layout *layout, char *tensor)
{
    const tr_plan *plan = p->plan;
    const tr_pipeline *pipeline = p->pipeline;
    const tr_recipe *recipe = &pipeline->recipe;
    const tr_family_facts *facts = &tr_families[pipeline->levels[pipeline->level_count - 1].family];
    const tr_states states = states_of(p);
    tr_produce(p, pipeline->level_count - 1, range.first, range.count, states);
    if (p->decided && atomic_load_explicit(p->decided, memory_order_relaxed))
        memcpy(states.data, &(uint64_t){facts->traits & TR_KEYED ? recipe->key.limit + 1 : 0}, sizeof(uint64_t));

    tr_family initial = recipe->initial_family;
    for (int tier = 0; initial && tier < p->tier; tier++)
        initial = tr_rescue_family(initial);
    if (initial)
        plan->isa->families[initial].include(&(tr_source){.data = recipe->initial, .key = &recipe->key}, states,
                                             range.count);

    const tr_chain *chain = &pipeline->finish[p->tier];
    const bool in_place = !layout || layout->dense;
    const int64_t size = layout ? layout->element_bytes : (int64_t)sizeof(double);
    const int64_t block = chain->length == 0 || (chain->length == 1 && in_place) ? range.count : TR_CHAIN_BLOCK;
    tr_staging *room = (tr_staging *)(p->scratch + plan->staging);
    tr_step_args args = recipe->finish_args;
    args.plane_stride = states.plane_stride;
    for (int64_t done = 0; done < range.count; done += block) {
        const int64_t count = tr_min(range.count - done, block);
        const char *results = states.data + done * facts->lane_bytes;
        char *target = !in_place ? room->elements
                       : layout  ? tensor + layout->origin + (range.first + done) * size
                                 : tensor + done * size;
        args.divisors = divisors ? divisors + done : NULL;
        tr_chain_run(chain, plan->isa, target, results, count, &args, room->chain);
        if (!in_place)
            tr_layout_scatter(layout, plan->isa, tensor, range.first + done, count, chain->length ? target : results);
        else if (chain->length == 0)
            memcpy(target, results, (size_t)(count * size));
    }
}

static void run_result_task(void *context, int worker, int64_t task)
{
    execution *e = context;
    const tr_plan *plan = e->plan;
    const tr_range range = tr_task_range(&plan->tasks, task);
    tr_producer p = producer_for(e, TR_VALUES, worker);
    double *divisors = plan->pipeline_count > 1 ? (double *)(p.scratch + plan->divisors) : NULL;

    tr_fp_take_flags(p.pipeline->recipe.fp_flags);
    for (int64_t done = 0; done < range.count; done += plan->piece) {
        const tr_range piece = {range.first + done, tr_min(range.count - done, plan->piece)};
        if (divisors) {
            const tr_producer counter = producer_for(e, TR_COUNTS, worker);
            finish(&counter, piece, NULL, NULL, (char *)divisors);
        }
        /* Where rescues are the rule, the plain attempt is only a waste. Every tier gives the same bits. */
        p.tier = e->tier + (atomic_load_explicit(&e->rescues, memory_order_relaxed) >= 2);
        finish(&p, piece, divisors, &plan->output, e->operands.output);
        while (needs_rescue(&p)) {
            if (p.pipeline->shared_level >= 0) {
                atomic_store_explicit(&e->start_over, true, memory_order_relaxed);
                return;
            }
            if (p.tier++ == 0)
                atomic_fetch_add_explicit(&e->rescues, 1, memory_order_relaxed);
            finish(&p, piece, divisors, &plan->output, e->operands.output);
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

static void run_phases(execution *e)
{
    const tr_plan *plan = e->plan;
    e->steps_before = 0;
    e->steps = plan->tasks.count + plan->pipelines[TR_VALUES].merge_tasks.count;
    for (int i = 0; i < plan->pipeline_count; i++)
        e->steps += plan->pipelines[i].shared_level >= 0 ? plan->pipelines[i].shared_tasks.count : 0;

    for (e->pipeline = 0; e->pipeline < plan->pipeline_count; e->pipeline++) {
        const tr_pipeline *pipeline = &plan->pipelines[e->pipeline];
        for (e->level = pipeline->shared_level; e->level >= 0 && tr_is_shared(pipeline, e->level); e->level++) {
            const tr_level *level = &pipeline->levels[e->level];
            char *slots = e->workspace + tr_slots_of(pipeline, e->level);
            memset(slots + level->outputs * tr_families[level->family].lane_bytes, 0, TR_MAX_VECTOR_BYTES);
            run_tasks(e, run_shared_task, shared_tasks_of(pipeline, e->level)->count,
                      e->level == pipeline->shared_level ? TR_REDUCING : TR_COMBINING);
            if (atomic_load_explicit(&e->start_over, memory_order_relaxed))
                return;
        }
    }
    run_tasks(e, run_result_task, plan->tasks.count,
              plan->pipelines[TR_VALUES].shared_level >= 0 ? TR_COMBINING : TR_REDUCING);
}

void tr_cpu_execute(const tr_plan *plan, const tr_operands *operands)
{
    if (plan->results == 0)
        return;
    execution e = {.plan = plan, .operands = *operands, .workspace = operands->workspace};
    e.workspace += -(uintptr_t)e.workspace % TR_MAX_VECTOR_BYTES;
    const tr_fp_state callers = tr_fp_enter();
    run_phases(&e);
    while (atomic_load_explicit(&e.start_over, memory_order_relaxed)) {
        atomic_store_explicit(&e.start_over, false, memory_order_relaxed);
        e.tier++;
        run_phases(&e);
    }
    tr_fp_leave(callers);
}
