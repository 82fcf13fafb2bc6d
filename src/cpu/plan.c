#include "cpu/plan.h"

#include "core/status.h"
#include "core/types.h"
#include "cpu/produce.h"
#include "cpu/tuning.h"
#include "cpu/walk.h"

/* Around the centres: packing them loads whole vectors, and a fold finishes whole blocks. */
enum { CENTRE_MARGIN_BYTES = 8 * TR_MAX_VECTOR_BYTES };

/* When order is free, a run of cropped rows is reduced row by row in place, which saves packing them. */
static void split_at_gaps(tr_pattern *pattern, const tr_layout *input)
{
    tr_run *inner = &pattern->runs[pattern->count - 1];
    const tr_dim row = input->dims[0];
    if (inner->reduced && inner->size > row.size && !input->swapped && row.stride == input->element_bytes &&
        row.size * row.stride >= 2 * (int64_t)TR_MAX_VECTOR_BYTES) {
        inner->size /= row.size;
        pattern->runs[pattern->count++] = (tr_run){row.size, true};
    }
}

static void find_pattern(const tr_plan *plan, tr_pipeline *pipeline, const tr_walk *walk, tr_pattern *pattern)
{
    if (plan->reduced_count == 0) {
        pattern->count = 2;
        pattern->runs[0] = (tr_run){0, true};
        pattern->runs[1] = (tr_run){plan->results, false};
    } else if (tr_has_trait(pipeline, TR_POSITIONS)) {
        /* Reduced axes merge only where the index runs on evenly. */
        const tr_layout *indices = &pipeline->companion;
        tr_walk_indices(walk, &pipeline->companion);
        pattern->count = indices->rank;
        for (int d = 0; d < indices->rank; d++)
            pattern->runs[indices->rank - 1 - d] = (tr_run){indices->dims[d].size, indices->dims[d].stride != 0};
    } else {
        const bool ordered = tr_has_trait(pipeline, TR_ORDERED);
        tr_walk_pattern(walk, ordered, pattern);
        if (!ordered && pattern->count > 0 && pipeline->recipe.staging.length == 0)
            split_at_gaps(pattern, &pipeline->input);
    }
}

/* Little is left after a shared level, so only its size says how many threads the rest is worth. */
static tr_tasks cut_combine(const tr_plan *plan, const tr_level *shared, const tr_level *level, tr_demand demand)
{
    demand.enough = demand.wanted =
        tr_min(plan->threads, shared->outputs * tr_state_bytes(shared) / TR_BYTES_PER_THREAD);
    return tr_cut_tasks(level->outputs, level->width, (tr_grain){TR_MAX_VECTOR_BYTES, TR_MAX_VECTOR_BYTES}, demand);
}

static void plan_result_tasks(const tr_plan *plan, tr_pipeline *pipeline, tr_demand demand)
{
    const tr_level *last = tr_last_level(pipeline);
    if (pipeline->shared_level < 0) {
        pipeline->tasks = tr_cut_tasks(last->outputs, last->width, pipeline->grain, demand);
        return;
    }
    const tr_level *shared = &pipeline->levels[pipeline->shared_level];
    pipeline->tasks = cut_combine(plan, shared, last, demand);
    if (shared + 1 >= last)
        return;
    /* The level after the shared one still has the lanes of each result apart, so it may make many more tasks. */
    const tr_tasks merge_tasks = cut_combine(plan, shared, shared + 1, demand);
    if (merge_tasks.count >= TR_MIN_MERGE_GAIN * pipeline->tasks.count) {
        pipeline->shared[pipeline->shared_count++].tasks = merge_tasks;
        pipeline->tasks = cut_combine(plan, shared + 1, last, demand);
    }
}

static void plan_pipeline(tr_plan *plan, tr_pipeline *pipeline, const tr_walk *walk, tr_demand demand)
{
    tr_pattern pattern;
    find_pattern(plan, pipeline, walk, &pattern);
    pipeline->has_horizon = tr_has_trait(pipeline, TR_POSITIONS) && tr_has_trait(pipeline, TR_KEYED) &&
                            plan->results == 1 && pattern.count == 1 && !plan->masked;
    pipeline->outermost_first = walk->repeats_first;
    tr_pipeline_plan(pipeline, &pattern, plan->isa, demand);
    plan_result_tasks(plan, pipeline, demand);
    plan->group |= pipeline->shared_level >= 0;
}

/* Work goes by the lanes that the kernels fill, and each pass through a buffer adds as much again. */
static int64_t work_bytes_of(const tr_plan *plan, const tr_problem *problem)
{
    int64_t per_element = 0;
    for (const tr_pipeline *p = plan->pipelines; p < plan->pipelines + plan->pipeline_count; p++) {
        const tr_family_facts *facts = &tr_families[p->recipe.family];
        per_element += facts->lane_bytes * (facts->planes + !p->input.dense + p->recipe.staging.length);
    }
    return plan->results * plan->reduced_count * tr_min(per_element, 64) +
           problem->kept_count * plan->output.element_bytes;
}

static tr_demand choose_threads(tr_plan *plan, int64_t work_bytes, int threads)
{
    plan->threads = (int)tr_max(1, tr_min(threads, work_bytes / TR_BYTES_PER_THREAD));
    plan->worth_waking = work_bytes >= TR_BYTES_TO_WAKE;

    /* However few the threads, a long run has tasks enough to report progress by. */
    const int64_t steps = tr_min(work_bytes / TR_PROGRESS_BYTES, TR_MAX_PROGRESS_STEPS);
    if (plan->threads == 1)
        return (tr_demand){.threads = plan->threads, .enough = tr_min(steps, TR_MIN_TASKS_PER_THREAD), .wanted = steps};
    const int64_t share = work_bytes / plan->threads;
    const int64_t enough = share < (int64_t)TR_MIN_TASKS_PER_THREAD * TR_TASK_BYTES ? 1 : TR_MIN_TASKS_PER_THREAD;
    const int64_t spare = tr_min(TR_MIN_TASKS_PER_THREAD, share / TR_SMALL_TASK_BYTES);
    const int64_t wanted = tr_min(TR_MAX_TASKS_PER_THREAD, share / TR_TASK_BYTES);
    return (tr_demand){.threads = plan->threads,
                       .enough = enough * plan->threads,
                       .wanted = tr_max(tr_max(enough, spare), tr_max(wanted, steps / plan->threads)) * plan->threads};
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

static int64_t choose_piece(const tr_plan *plan, tr_demand demand)
{
    const tr_pipeline *pipeline = tr_main_pipeline(plan);
    const tr_level *last = tr_last_level(pipeline);
    const int64_t bytes = plan->reduced_count >= TR_RATIO_FOR_L2 ? 2 * demand.longest_strip : TR_RESULT_PIECE_BYTES;
    int64_t piece = bytes / tr_state_bytes(last);
    if (plan->pipeline_count > 1 && !plan->group) {
        const int64_t bytes_per_result = tr_max(1, plan->reduced_count * pipeline->input.element_bytes);
        const int64_t cached = tr_max(TR_REREAD_BYTES / bytes_per_result, 1);
        piece = cached >= pipeline->grain.least / 2 ? tr_min(piece, tr_round_up(cached, pipeline->grain.least)) : piece;
    }
    if (piece >= plan->results)
        return plan->results;
    const int64_t batch = last->width * (last->fold ? tr_fold_batch(last->fold) : 1);
    return piece > batch         ? tr_round_down(piece, batch)
           : piece > last->width ? tr_round_down(piece, last->width)
                                 : piece;
}

static ptrdiff_t take(ptrdiff_t *used, ptrdiff_t bytes)
{
    *used += bytes;
    return *used - bytes;
}

static void plan_workspace(tr_plan *plan, tr_demand demand)
{
    int64_t most_states = plan->piece;
    int planes = 1;
    for (tr_pipeline *p = plan->pipelines; p < plan->pipelines + plan->pipeline_count; p++) {
        /* A worker is in one pipeline at a time, and those that have slots run one after another. */
        plan->worker_bytes = tr_max(plan->worker_bytes, tr_pipeline_place_buffers(p, demand));
        planes = (int)tr_max(planes, p->planes);
        if (p->shared_level < 0)
            continue;
        const tr_level *shared = &p->levels[p->shared_level];
        most_states = tr_max(most_states, tr_min(shared->outputs, demand.longest_strip / 4));
        p->shared_bytes = 0;
        for (int i = 0; i < p->shared_count; i++)
            p->shared[i].slots = take(&p->shared_bytes, tr_padded(shared[i].outputs * tr_state_bytes(&shared[i])));
        plan->shared_bytes = tr_max(plan->shared_bytes, p->shared_bytes * p->planes);
    }
    plan->states_bytes = tr_padded(most_states * 8);
    plan->states = take(&plan->worker_bytes, plan->states_bytes * planes);
    plan->staging = take(&plan->worker_bytes, sizeof(tr_staging));

    const tr_recipe *last = &tr_main_pipeline(plan)->recipe;
    ptrdiff_t *home = plan->group ? &plan->shared_bytes : &plan->worker_bytes;
    const ptrdiff_t bytes = tr_padded((plan->group ? plan->results : plan->piece) * 8);
    plan->divisors = take(home, last->divisors_vary ? bytes : 0);
    plan->centres =
        take(home, last->centred ? bytes + 2 * CENTRE_MARGIN_BYTES : 0) + (last->centred ? CENTRE_MARGIN_BYTES : 0);
}

static void lay_out_tensors(tr_plan *plan, const tr_walk *walk, const tr_problem *problem)
{
    const int result_bytes = (int)tr_dtype_size(problem->result_dtype);
    tr_walk_output(walk, result_bytes, &plan->output);
    plan->pair_stride = walk->request->pair_stride ? walk->request->pair_stride : problem->kept_count * result_bytes;
    tr_layout_read_exactly(&plan->output); /* for given means */
    tr_walk_repeats(walk, result_bytes, &plan->repeats);
    if (plan->masked) {
        tr_walk_mask(walk, &plan->mask);
        tr_layout_plan_packing(&plan->mask, plan->isa->vector_bytes);
    }
    for (tr_pipeline *p = plan->pipelines; p < plan->pipelines + plan->pipeline_count; p++)
        (p->recipe.reads_mask ? tr_walk_mask : tr_walk_input)(walk, &p->input);
}

tr_status tr_cpu_plan(tr_plan *plan, const tr_request *request, const tr_problem *problem, const tr_machine *machine)
{
    plan->isa = machine->isa;
    plan->schedule = machine->schedule;
    plan->masked = request->mask_strides != NULL;
    plan->means_given = request->means_given;
    plan->results = problem->kept_count;
    plan->reduced_count = problem->reduced_count;
    plan->outputs = tr_output_count(request->op);
    plan->pipeline_count = 0;
    plan->group = false;
    plan->threads = 1;
    plan->shared_bytes = plan->worker_bytes = 0;
    if (plan->results == 0)
        return TR_OK;

    tr_recipe *recipes[TR_MAX_PASSES];
    for (int i = 0; i < TR_MAX_PASSES; i++)
        recipes[i] = &plan->pipelines[i].recipe;
    TR_TRY(tr_write_recipes(request, problem, recipes, &plan->pipeline_count));
    tr_pipeline *last = &plan->pipelines[plan->pipeline_count - 1];
    tr_walk walk;
    tr_walk_init(&walk, request, problem, tr_families[last->recipe.family].traits);
    plan->results = walk.results;
    plan->reduced_count = walk.reduced_count;
    lay_out_tensors(plan, &walk, problem);

    tr_demand demand = choose_threads(plan, work_bytes_of(plan, problem), machine->threads);
    choose_strips(&demand, last->input.highest - last->input.lowest, plan->threads);
    for (int i = 0; i < plan->pipeline_count; i++)
        plan_pipeline(plan, &plan->pipelines[i], &walk, demand);
    /* Here tasks may move their centres in shared memory while others are still reading theirs. */
    if (plan->group && last->shared_level < 0 && last->recipe.args.corrects)
        tr_layout_read_exactly(&last->companion);
    plan->piece = choose_piece(plan, demand);
    plan_workspace(plan, demand);
    return TR_OK;
}
