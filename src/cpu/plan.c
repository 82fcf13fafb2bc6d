#include "cpu/plan.h"

#include <stdlib.h>

#include "core/status.h"
#include "cpu/family.h"
#include "cpu/produce.h"
#include "cpu/tuning.h"

/* The order and direction in which the plan visits the axes. All of its tensors share them. */
typedef struct walk {
    const int64_t *shape;
    int order[TR_MAX_RANK];
    int count;
    tr_axis_set reduced, backwards;
    bool ordered;
} walk;

static void dense_strides(int rank, const int64_t *shape, tr_axis_set absent, int64_t size, int64_t *strides)
{
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = size;
        size *= tr_has_axis(absent, axis) ? 1 : tr_max(shape[axis], 1);
    }
}

/* Reversed input is best read forwards. That is free for a reduced axis unless order matters; for a kept axis it
 * reverses the output instead, which pays once that is much the smaller. */
static tr_axis_set axes_to_reverse(const walk *w, const int64_t *strides, int64_t bytes_per_result)
{
    tr_axis_set backwards = 0;
    for (int i = 0; i < w->count; i++) {
        const int axis = w->order[i];
        if (strides[axis] < 0 && (tr_has_axis(w->reduced, axis) ? !w->ordered : bytes_per_result >= 128))
            backwards |= (tr_axis_set)1 << axis;
    }
    return backwards;
}

static void plan_output(tr_plan *plan, const tr_request *request, const walk *w, int size)
{
    int64_t strides[TR_MAX_RANK];
    dense_strides(request->rank, w->shape, w->reduced, size, strides);
    const int64_t *given = request->output_strides;
    for (int axis = 0; given && axis < request->rank; axis++)
        if (!tr_has_axis(w->reduced, axis))
            strides[axis] = *given++;

    int order[TR_MAX_RANK];
    int count = 0;
    for (int i = 0; i < w->count; i++)
        if (!tr_has_axis(w->reduced, w->order[i]))
            order[count++] = w->order[i];
    tr_layout_init(&plan->output, w->shape, strides, order, count, w->backwards, size, false);
}

/* When order is free, a run of cropped rows is reduced row by row in place, which saves packing them. */
static void split_at_gaps(tr_pattern *pattern, const tr_layout *input)
{
    tr_run *inner = &pattern->runs[pattern->count - 1];
    const tr_dim row = input->dims[0];
    if (inner->reduced && inner->size > row.size && row.stride == input->element_bytes &&
        row.size * row.stride >= 2 * (int64_t)TR_MAX_VECTOR_BYTES) {
        inner->size /= row.size;
        pattern->runs[pattern->count++] = (tr_run){row.size, true};
    }
}

static void plan_pipeline(tr_plan *plan, tr_pipeline *pipeline, const walk *w, tr_demand demand)
{
    tr_pattern pattern;
    if (plan->reduced_count == 0) {
        pattern.count = 2;
        pattern.runs[0] = (tr_run){0, true};
        pattern.runs[1] = (tr_run){plan->results, false};
    } else {
        const bool ordered = tr_families[pipeline->recipe.family].traits & TR_ORDERED;
        tr_merge_axes(w->shape, w->reduced, w->order, w->count, ordered, &pattern);
        if (!ordered && !pipeline->input.dense && pipeline->recipe.staging.length == 0)
            split_at_gaps(&pattern, &pipeline->input);
    }
    tr_pipeline_plan(pipeline, &pattern, plan->isa, demand);

    const tr_family last = pipeline->levels[pipeline->level_count - 1].family;
    for (int tier = 0; tier < pipeline->tiers; tier++) {
        const tr_family algebra = tr_families[tier > 0 ? pipeline->first_family[tier] : last].algebra;
        pipeline->finish[tier] = tr_recipe_finish(&pipeline->recipe, algebra);
    }
}

static tr_status plan_counts(tr_plan *plan, const walk *w, tr_demand demand)
{
    tr_pipeline *counts = &plan->pipelines[TR_COUNTS];
    const tr_request request = {.op = TR_SUM, .dtype = TR_BOOL};
    const tr_problem problem = {w->reduced, plan->results, plan->reduced_count, TR_FLOAT64};
    counts->input = plan->mask;
    const tr_status status = tr_recipe_init(&counts->recipe, &request, &problem);
    plan_pipeline(plan, counts, w, demand);
    return status;
}

static tr_demand choose_threads(tr_plan *plan, int64_t work_bytes, int threads)
{
    plan->threads = (int)tr_max(1, tr_min(threads, work_bytes / TR_BYTES_PER_THREAD));
    plan->worth_waking = work_bytes >= TR_BYTES_TO_WAKE;

    /* However few the threads, a long run has tasks enough to report progress by. */
    const int64_t steps = tr_min(work_bytes / TR_PROGRESS_BYTES, TR_MAX_PROGRESS_STEPS);
    if (plan->threads == 1)
        return (tr_demand){.enough = tr_min(steps, TR_MAX_TASKS_PER_THREAD), .wanted = steps};
    const int64_t threads_used = plan->threads;
    const int64_t enough = tr_min(threads_used * TR_MIN_TASKS_PER_THREAD, work_bytes / TR_MIN_TASK_BYTES);
    const int64_t wanted = tr_min(threads_used * TR_MAX_TASKS_PER_THREAD, work_bytes / TR_TASK_BYTES);
    return (tr_demand){.enough = tr_round_down(enough, threads_used),
                       .wanted = tr_round_down(tr_max(tr_max(enough, wanted), steps), threads_used)};
}

/* An input this large may be a file larger than memory. Narrow strips would read all of it from the disk, once for
 * each strip, because the system reads ahead of them. */
static void choose_strips(tr_demand *demand, int64_t span_bytes, int64_t threads)
{
    const bool huge = span_bytes >= (int64_t)TR_HUGE_MIB * KIB * KIB;
    const int64_t share = span_bytes / tr_max(TR_HUGE_STRIPS, threads * TR_HUGE_STRIPS_PER_THREAD);
    const int64_t huge_strip =
        tr_min((int64_t)1 << tr_floor_log2(tr_max(TR_MAX_STRIP_BYTES, share)), TR_HUGE_STRIP_BYTES);
    demand->shortest_strip = huge ? huge_strip : TR_MIN_STRIP_BYTES;
    demand->longest_strip = huge ? huge_strip : TR_MAX_STRIP_BYTES;
}

/* Little is left after a shared level, so only its size says how many threads the rest is worth. */
static tr_tasks cut_combine(const tr_plan *plan, const tr_level *shared, const tr_level *level, tr_demand demand)
{
    const int64_t bytes = shared->outputs * tr_families[shared->family].lane_bytes;
    demand.enough = demand.wanted = tr_min(plan->threads, bytes / TR_BYTES_PER_THREAD);
    return tr_cut_tasks(level, TR_MAX_VECTOR_BYTES, demand);
}

/* The level after the shared one still has the lanes of each result apart, so it may make many more tasks. */
static void plan_combine(tr_plan *plan, tr_pipeline *values, tr_demand demand)
{
    const tr_level *shared = &values->levels[values->shared_level];
    const tr_level *last = &values->levels[values->level_count - 1];
    plan->tasks = cut_combine(plan, shared, last, demand);
    if (shared + 1 >= last)
        return;
    const tr_tasks merge_tasks = cut_combine(plan, shared, shared + 1, demand);
    if (merge_tasks.count >= TR_MIN_MERGE_GAIN * plan->tasks.count) {
        values->merge_tasks = merge_tasks;
        plan->tasks = cut_combine(plan, shared + 1, last, demand);
    }
}

static void plan_tasks(tr_plan *plan, tr_demand demand)
{
    tr_pipeline *values = &plan->pipelines[TR_VALUES];
    const tr_level *last = &values->levels[values->level_count - 1];
    if (values->shared_level >= 0 && plan->pipeline_count == 1)
        plan_combine(plan, values, demand);
    else
        plan->tasks = tr_cut_tasks(last, values->grain, demand);

    const int64_t piece_bytes =
        plan->reduced_count >= TR_RATIO_FOR_L2 ? 2 * demand.longest_strip : TR_L1_PIECE_BYTES / 2;
    plan->piece = tr_min(plan->results, piece_bytes / tr_families[last->family].lane_bytes);
    if (plan->piece > last->width)
        plan->piece = tr_round_down(plan->piece, last->width * (last->fold && plan->piece < plan->results
                                                                    ? last->fold->blocks_per_load << last->fold->steps
                                                                    : 1));
}

static void plan_workspace(tr_plan *plan, tr_demand demand)
{
    plan->shared_bytes = 0;
    plan->states = 0;
    int64_t most_states = plan->piece;
    for (int i = 0; i < plan->pipeline_count; i++)
        if (plan->pipelines[i].shared_level >= 0)
            most_states =
                tr_max(most_states, tr_min(plan->pipelines[i].shared_tasks.outputs, demand.longest_strip / 4));
    plan->states_bytes = tr_padded(most_states * 8);
    plan->divisors = plan->states_bytes * plan->pipelines[TR_VALUES].planes;
    plan->staging = plan->divisors + (plan->pipeline_count > 1 ? plan->states_bytes : 0);
    plan->worker_bytes = plan->staging + (ptrdiff_t)sizeof(tr_staging);
    for (int i = 0; i < plan->pipeline_count; i++) {
        tr_pipeline *pipeline = &plan->pipelines[i];
        plan->worker_bytes = tr_pipeline_place_buffers(pipeline, demand, plan->worker_bytes);
        if (pipeline->shared_level >= 0) {
            const tr_level *level = &pipeline->levels[pipeline->shared_level];
            pipeline->shared = plan->shared_bytes;
            pipeline->shared_bytes = tr_padded(level->outputs * tr_families[level->family].lane_bytes);
            pipeline->merged = pipeline->shared_bytes;
            if (pipeline->merge_tasks.count > 0)
                pipeline->shared_bytes += tr_padded(level[1].outputs * tr_families[level[1].family].lane_bytes);
            plan->shared_bytes += pipeline->shared_bytes * pipeline->planes;
        }
    }
}

tr_status tr_cpu_plan(tr_plan *plan, const tr_request *request, const tr_problem *problem, const tr_machine *machine)
{
    tr_pipeline *values = &plan->pipelines[TR_VALUES];
    plan->isa = machine->isa;
    plan->schedule = machine->schedule;
    plan->masked = request->mask_strides != NULL;
    plan->results = problem->kept_count;
    plan->reduced_count = problem->reduced_count;
    plan->pipeline_count = plan->masked && request->op == TR_MEAN ? 2 : 1;
    plan->threads = 1;
    plan->shared_bytes = plan->worker_bytes = 0;
    if (plan->results == 0)
        return TR_OK;
    TR_TRY(tr_recipe_init(&values->recipe, request, problem));

    const int size = (int)tr_dtype_size(request->dtype);
    const int result_size = (int)tr_dtype_size(problem->result_dtype);
    int64_t dense[TR_MAX_RANK];
    if (!request->strides)
        dense_strides(request->rank, request->shape, 0, size, dense);
    const int64_t *strides = request->strides ? request->strides : dense;

    walk w;
    w.shape = request->shape;
    w.reduced = problem->reduced;
    w.ordered = tr_families[values->recipe.family].traits & TR_ORDERED;
    w.count = tr_axes_in_memory_order(request->rank, request->shape, request->strides, w.order);
    w.backwards = axes_to_reverse(&w, strides, plan->reduced_count * size);
    tr_layout_init(&values->input, w.shape, strides, w.order, w.count, w.backwards, size, request->byte_swapped);
    plan_output(plan, request, &w, result_size);
    if (plan->masked) {
        tr_layout_init(&plan->mask, w.shape, request->mask_strides, w.order, w.count, w.backwards, 1, false);
        tr_layout_plan_packing(&plan->mask, plan->isa->vector_bytes);
    }

    /* Work goes by the lanes that the kernels fill, and doubles when they must be staged. */
    const int lane_bytes = tr_families[values->recipe.family].lane_bytes;
    const int passes = values->input.dense && values->recipe.staging.length == 0 ? 1 : 2;
    const int64_t work_bytes = plan->results * (plan->reduced_count * lane_bytes * passes + result_size);
    tr_demand demand = choose_threads(plan, work_bytes, machine->threads);
    choose_strips(&demand, values->input.highest - values->input.lowest, plan->threads);
    plan_pipeline(plan, values, &w, demand);
    if (plan->pipeline_count > 1)
        TR_TRY(plan_counts(plan, &w, demand));
    plan_tasks(plan, demand);
    plan_workspace(plan, demand);
    return TR_OK;
}
