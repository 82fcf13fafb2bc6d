#include "cpu/plan/plan.h"

#include "core/status.h"
#include "core/types.h"
#include "cpu/ops/operators.h"
#include "cpu/plan/buffers.h"
#include "cpu/plan/levels.h"
#include "cpu/plan/positions.h"
#include "cpu/plan/sample.h"
#include "cpu/plan/tuning.h"

/* The shifts have this much room on either side, since packing them loads whole vectors and folds take whole blocks. */
enum { SHIFT_MARGIN_BYTES = 8 * TR_MAX_VECTOR_BYTES };

/* Splits an innermost reduced run that has gaps in memory, such as a[:, :100] of a wider array, at those gaps. Each
 * part can then be read in place. Only an accumulator that does not round may be regrouped like this. */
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

static void find_pattern(const tr_plan *plan, tr_planned_pass *planned, const tr_walk *walk, tr_pattern *pattern)
{
    if (plan->reduced_count == 0) {
        pattern->count = 2;
        pattern->runs[0] = (tr_run){0, true};
        pattern->runs[1] = (tr_run){plan->results, false};
    } else if (tr_has_trait(planned, TR_POSITIONS)) {
        tr_begin_positions(planned, walk, plan->isa, pattern);
    } else {
        const bool ordered = tr_has_trait(planned, TR_ORDERED);
        tr_walk_pattern(walk, ordered, pattern);
        if (!ordered && pattern->count > 0 && planned->pass.staging.length == 0)
            split_at_gaps(pattern, &planned->input);
    }
}

/* Cuts the tasks of a level that follows a shared one. The size of the slots decides how many threads they are worth.
 */
static tr_tasks cut_combine(const tr_plan *plan, const tr_level *shared, const tr_level *level, tr_demand demand)
{
    demand.enough = demand.wanted =
        tr_min(plan->threads, shared->outputs * tr_state_bytes(shared) / TR_BYTES_PER_THREAD);
    return tr_cut_tasks(level->outputs, level->width, (tr_task_size){TR_MAX_VECTOR_BYTES, TR_MAX_VECTOR_BYTES}, demand);
}

static void plan_result_tasks(const tr_plan *plan, tr_planned_pass *planned, tr_demand demand)
{
    const tr_level *last = tr_last_level(planned);
    if (planned->shared_level < 0) {
        planned->tasks = tr_cut_tasks(last->outputs, last->width, planned->task_size, demand);
        return;
    }
    const tr_level *shared = &planned->levels[planned->shared_level];
    planned->tasks = cut_combine(plan, shared, last, demand);
    if (shared + 1 >= last)
        return;
    /* The next level may leave up to 16 states for each result, and so make many more tasks than the results would. */
    const tr_tasks merge_tasks = cut_combine(plan, shared, shared + 1, demand);
    if (merge_tasks.count >= TR_MIN_MERGE_GAIN * planned->tasks.count) {
        planned->shared[planned->shared_count++].tasks = merge_tasks;
        planned->tasks = cut_combine(plan, shared + 1, last, demand);
    }
}

static tr_kernel rescue_of(const tr_pass *pass, tr_kernel kernel)
{
    return kernel == pass->kernel && pass->weighing.rescue_kernel ? pass->weighing.rescue_kernel
                                                                  : tr_rescue_kernel(kernel);
}

/* Lists the kernels that rescue the pass, and has the operator give the maps of each outlet in each tier. */
static bool plan_tiers(tr_planned_pass *planned)
{
    const tr_kernel last = tr_last_level(planned)->accumulator;
    bool complete = true;
    planned->tiers = 0;
    planned->planes = tr_kernels[last].planes;
    for (tr_kernel kernel = planned->pass.kernel; kernel; kernel = rescue_of(&planned->pass, kernel)) {
        const int tier = planned->tiers++;
        assert(tier < TR_MAX_TIERS);
        planned->first_kernel[tier] = kernel;
        planned->planes = (int)tr_max(planned->planes, tr_kernels[kernel].planes);
        complete &= tr_write_chains(&planned->pass, tier, tier > 0 ? tr_kernels[kernel].accumulator : last);
    }
    return complete;
}

static void plan_pass(tr_plan *plan, tr_planned_pass *planned, const tr_walk *walk, tr_demand demand)
{
    tr_pattern pattern;
    planned->positions.locates = planned->positions.has_horizon = false;
    planned->outermost_first = walk->repeats_first;
    find_pattern(plan, planned, walk, &pattern);
    tr_plan_levels(planned, &pattern, plan->isa, demand);
    plan_result_tasks(plan, planned, demand);
    plan->group |= planned->shared_level >= 0;
}

/* A sample is too little work to be cut up, unless the passes after it are taken one by one anyway. */
static void plan_sampling_pass(tr_plan *plan, tr_planned_pass *planned, const tr_sample *sample, tr_demand demand)
{
    tr_walk walk;
    tr_walk_init(&walk, &sample->request, &sample->problem, tr_kernels[planned->pass.kernel].traits, false);
    tr_walk_input(&walk, &planned->input);
    demand.wanted = plan->group ? demand.wanted / (plan->reduced_count / walk.reduced_count) : 0;
    demand.enough = demand.wanted = tr_min(demand.wanted, demand.enough);
    demand.threads = tr_max(1, tr_min(demand.threads, demand.wanted));
    plan_pass(plan, planned, &walk, demand);
}

/* The calling thread adds the weights of one result by itself, in the same order as the main pass would. */
static void plan_total(tr_plan *plan, tr_walk one, tr_demand demand)
{
    tr_planned_pass *total = &plan->weights.total;
    tr_walk *walk = &one;
    for (int axis = 0; axis < walk->request->rank; axis++)
        walk->shape[axis] = tr_has_axis(walk->reduced, axis) ? walk->shape[axis] : 1;
    walk->results = demand.threads = 1;
    demand.enough = demand.wanted = 0;
    tr_walk_weights(walk, &total->input);
    total->mask_follows_data = false;
    plan_pass(plan, total, walk, demand);
    total->tiers = total->planes = 1;
    total->first_kernel[0] = total->pass.kernel;
    plan->worker_bytes = tr_place_buffers(total, demand);
}

/* Estimates the work as the bytes of state that the kernels make. Packing, and each staging map, adds one plane more.
 */
static int64_t work_bytes_of(const tr_plan *plan, const tr_problem *problem)
{
    int64_t per_element = 0;
    for (const tr_planned_pass *p = plan->passes; p < plan->passes + plan->pass_count; p++) {
        const tr_kernel_facts *facts = &tr_kernels[p->pass.kernel];
        if (!p->pass.samples)
            per_element += facts->lane_bytes * (facts->planes + !p->input.dense + p->pass.staging.length);
    }
    const int per_result = plan->goal == TR_SUMMARY ? tr_planes_bytes(&plan->format) : plan->output.element_bytes;
    return plan->results * plan->reduced_count * tr_min(per_element, 64) + problem->kept_count * per_result;
}

static tr_demand choose_threads(tr_plan *plan, int64_t work_bytes, int threads)
{
    plan->threads = (int)tr_max(1, tr_min(threads, work_bytes / TR_BYTES_PER_THREAD));
    plan->worth_waking = work_bytes >= TR_BYTES_TO_WAKE;

    /* However few the threads, a long reduction has tasks enough to report progress by. */
    const int64_t reports = tr_min(work_bytes / TR_PROGRESS_BYTES, TR_MAX_PROGRESS_TASKS);
    if (plan->threads == 1)
        return (tr_demand){
            .threads = plan->threads, .enough = tr_min(reports, TR_MIN_TASKS_PER_THREAD), .wanted = reports};
    const int64_t share = work_bytes / plan->threads;
    const int64_t enough = share < (int64_t)TR_MIN_TASKS_PER_THREAD * TR_TASK_BYTES ? 1 : TR_MIN_TASKS_PER_THREAD;
    const int64_t spare = tr_min(TR_MIN_TASKS_PER_THREAD, share / TR_SMALL_TASK_BYTES);
    const int64_t wanted = tr_min(TR_MAX_TASKS_PER_THREAD, share / TR_TASK_BYTES);
    return (tr_demand){.threads = plan->threads,
                       .enough = enough * plan->threads,
                       .wanted =
                           tr_max(tr_max(enough, spare), tr_max(wanted, reports / plan->threads)) * plan->threads};
}

/* A size that is unknown counts as the least. */
static tr_caches plausible(tr_caches caches)
{
    return (tr_caches){tr_max(TR_MIN_L1_BYTES, tr_min(caches.l1_bytes, TR_MAX_L1_BYTES)),
                       tr_max(TR_MIN_L2_BYTES, tr_min(caches.l2_bytes, TR_MAX_L2_BYTES)),
                       tr_max(TR_MIN_L3_BYTES, tr_min(caches.l3_bytes, TR_MAX_L3_BYTES))};
}

/* A huge input may be a file larger than memory. The system reads ahead of a narrow tile's rows, so each tile would
 * bring the whole file from the disk. Such an input gets wide tiles. */
static void choose_tile_widths(tr_demand *demand, int64_t span_bytes, int64_t threads)
{
    const bool huge = span_bytes >= (int64_t)TR_HUGE_MIB * KIB * KIB;
    const int64_t share = span_bytes / tr_max(TR_HUGE_TILES, threads * TR_HUGE_TILES_PER_THREAD);
    const int64_t huge_width =
        tr_min((int64_t)1 << tr_floor_log2(tr_max(TR_HUGE_MIN_TILE_WIDTH_BYTES, share)), TR_HUGE_TILE_WIDTH_BYTES);
    const int64_t cached_width =
        tr_min(demand->caches.l1_bytes / TR_L1_PER_BUFFER, demand->caches.l2_bytes / TR_L2_PER_TILE_ROW);
    demand->narrowest_tile = huge ? huge_width : TR_MIN_TILE_WIDTH_BYTES;
    demand->widest_tile = huge ? huge_width : tr_round_down(cached_width, TR_MIN_TILE_WIDTH_BYTES);
}

static int64_t choose_batch(const tr_plan *plan, tr_demand demand)
{
    const tr_planned_pass *planned = tr_last_pass(plan);
    const tr_level *last = tr_last_level(planned);
    const int64_t bytes =
        plan->reduced_count >= TR_RATIO_FOR_L2 ? 2 * demand.widest_tile : demand.caches.l1_bytes / TR_L1_PER_BATCH;
    int64_t batch = bytes / tr_state_bytes(last);
    if (plan->pass_count > 1 && !plan->group) {
        const int64_t bytes_per_result = tr_max(1, plan->reduced_count * planned->input.element_bytes);
        const int64_t cached = tr_max(demand.caches.l2_bytes / TR_L2_PER_REREAD / bytes_per_result, 1);
        const int64_t least = planned->task_size.least;
        const int64_t in_l3 = demand.caches.l3_bytes / TR_L3_PER_REREAD / plan->threads / bytes_per_result;
        if (cached >= least / 2 || (in_l3 >= least / 2 && !plan->passes->pass.samples))
            batch = tr_min(batch, tr_round_up(cached >= least / 2 ? cached : in_l3, least));
    }
    if (batch >= plan->results)
        return plan->results;
    const int64_t vector = last->width * last->step_blocks;
    return batch > vector        ? tr_round_down(batch, vector)
           : batch > last->width ? tr_round_down(batch, last->width)
                                 : batch;
}

static ptrdiff_t take(ptrdiff_t *used, ptrdiff_t bytes)
{
    *used += bytes;
    return *used - bytes;
}

static void plan_workspace(tr_plan *plan, tr_demand demand)
{
    int64_t most_states = plan->batch;
    int planes = 1;
    for (tr_planned_pass *p = plan->passes; p < plan->passes + plan->pass_count; p++) {
        /* A worker is in one pass at a time, and those that have slots run one after another. */
        plan->worker_bytes = tr_max(plan->worker_bytes, tr_place_buffers(p, demand));
        planes = (int)tr_max(planes, p->planes);
        if (p->shared_level < 0)
            continue;
        const tr_level *shared = &p->levels[p->shared_level];
        most_states = tr_max(most_states, tr_min(shared->outputs, demand.widest_tile / 4));
        p->shared_bytes = 0;
        for (int i = 0; i < p->shared_count; i++)
            p->shared[i].slots = take(&p->shared_bytes, tr_padded(shared[i].outputs * tr_state_bytes(&shared[i])));
        plan->shared_bytes = tr_max(plan->shared_bytes, p->shared_bytes * p->planes);
    }
    plan->states_bytes = tr_padded(most_states * 8);
    plan->states = take(&plan->worker_bytes, plan->states_bytes * planes);
    plan->staging = take(&plan->worker_bytes, sizeof(tr_staging));

    const tr_pass *last = &tr_last_pass(plan)->pass;
    if (plan->goal == TR_SUMMARY) {
        const ptrdiff_t summary_bytes = plan->states_bytes * plan->format.planes;
        plan->summary = last->outlet_count == 0 ? plan->states : take(&plan->worker_bytes, summary_bytes);
        plan->held = take(&plan->worker_bytes, plan->output.dense ? 0 : summary_bytes + plan->states_bytes);
    }
    if (plan->masked)
        plan->worker_bytes =
            tr_plan_crossed_mask(&plan->crossed_mask, &plan->mask, plan->passes, plan->pass_count, plan->worker_bytes);
    if (plan->goal == TR_RESULTS && plan->outputs == 1)
        plan->worker_bytes =
            tr_plan_crossed_output(&plan->crossed_output, &plan->output, plan->batch, plan->worker_bytes);
    ptrdiff_t *home = plan->group ? &plan->shared_bytes : &plan->worker_bytes;
    const ptrdiff_t bytes = tr_padded((plan->group ? plan->results : plan->batch) * 8);
    plan->counts = take(home, last->counts_vary ? bytes : 0);
    plan->shifts =
        take(home, last->shifted ? bytes + 2 * SHIFT_MARGIN_BYTES : 0) + (last->shifted ? SHIFT_MARGIN_BYTES : 0);
}

static bool is_one_tile(const tr_planned_pass *planned, int64_t results)
{
    const tr_pass *pass = &planned->pass;
    const tr_level *level = planned->levels;
    return planned->level_count == 1 && level->direct && level->tile_blocks >= results / level->width &&
           planned->input.dense && !planned->positions.locates && !pass->initial_kernel && !pass->samples;
}

static void plan_shortcuts(tr_plan *plan)
{
    if (plan->goal != TR_RESULTS || !plan->output.dense || plan->results > plan->batch || plan->repeats.repeated ||
        plan->masked || plan->weighted || plan->shifts_given)
        return;
    plan->probed = tr_plan_probe(plan->passes, plan->results, plan->threads);
    plan->is_direct = plan->threads == 1 && !plan->group && plan->results <= TR_MAP_LENGTH;
    for (int i = 0; i < plan->pass_count; i++)
        plan->is_direct &= is_one_tile(&plan->passes[i], plan->results);

    /* If a rescue is needed, the direct path will have been for nothing, which only a search can rule out. */
    plan->is_direct &=
        plan->results * plan->reduced_count <= TR_MOST_DIRECT_ELEMENTS || tr_has_trait(plan->passes, TR_SEARCHES);
}

static void lay_out_tensors(tr_plan *plan, const tr_walk *walk, const tr_problem *problem)
{
    const int result_bytes = (int)tr_dtype_size(problem->result_dtype);
    tr_walk_output(walk, result_bytes, &plan->output);
    plan->pair_stride = walk->request->pair_stride ? walk->request->pair_stride : problem->kept_count * result_bytes;
    tr_layout_read_exactly(&plan->output); /* Given shifts are read from it while other threads store results. */
    tr_walk_repeats(walk, result_bytes, &plan->repeats);
    if (plan->masked) {
        tr_walk_mask(walk, &plan->mask);
        tr_layout_plan_packing(&plan->mask, plan->isa->vector_bytes);
    }
    for (tr_planned_pass *p = plan->passes; p < plan->passes + plan->pass_count; p++) {
        (p->pass.reads == TR_MASK ? tr_walk_mask : tr_walk_input)(walk, &p->input);
        p->mask_follows_data = p->pass.masked && tr_layout_follows(&plan->mask, &p->input);
        if (p->mask_follows_data && p->pass.masked_kernel) {
            p->pass.kernel = p->pass.masked_kernel;
            p->pass.staging.length = 0;
        }
    }
}

static tr_status write_passes(tr_plan *plan, const tr_request *request, const tr_problem *problem, int64_t sample_count,
                              int threads)
{
    tr_state_ending ending;
    tr_program program = {
        .format = plan->goal == TR_SUMMARY ? &plan->format : NULL, .ending = &ending, .sample_count = sample_count};
    for (int i = 0; i < TR_MAX_PASSES; i++)
        program.passes[i] = &plan->passes[i].pass;
    if (tr_results_share_weights(request, problem, threads))
        program.total = &plan->weights.total.pass;
    TR_TRY(tr_write_program(&program, request, problem));
    plan->pass_count = program.pass_count;
    return TR_OK;
}

tr_status tr_cpu_plan(tr_plan *plan, const tr_request *request, const tr_problem *problem, const tr_machine *machine,
                      tr_goal goal)
{
    plan->isa = machine->isa;
    plan->schedule = machine->schedule;
    plan->masked = request->mask_strides != NULL;
    plan->weighted = request->weight_dtype != TR_NO_DTYPE;
    plan->shifts_given = request->means_given;
    plan->results = problem->kept_count;
    plan->reduced_count = plan->elements_shown = problem->reduced_count;
    plan->goal = goal;
    plan->result_dtype = problem->result_dtype;
    plan->outputs = tr_outputs_of(request);
    plan->pass_count = 0;
    plan->group = plan->is_direct = false;
    plan->threads = 1;
    plan->crossed_mask.rows = plan->crossed_output.rows = plan->probed = 0;
    plan->shared_bytes = plan->worker_bytes = 0;
    if (plan->results == 0)
        return TR_OK;

    tr_sample sample;
    TR_TRY(write_passes(plan, request, problem, tr_find_sample(&sample, request, problem), machine->threads));
    tr_planned_pass *last = &plan->passes[plan->pass_count - 1];
    tr_walk walk;
    tr_walk_init(&walk, request, problem, tr_kernels[last->pass.kernel].traits,
                 plan->shifts_given || goal == TR_SUMMARY);
    plan->results = walk.results;
    plan->reduced_count = walk.reduced_count;
    lay_out_tensors(plan, &walk, problem);

    tr_demand demand = choose_threads(plan, work_bytes_of(plan, problem), machine->threads);
    demand.caches = plausible(machine->caches);
    choose_tile_widths(&demand, last->input.highest - last->input.lowest, plan->threads);
    for (int i = plan->pass_count - 1; i >= 0; i--) {
        if (plan->passes[i].pass.samples)
            plan_sampling_pass(plan, &plan->passes[i], &sample, demand);
        else
            plan_pass(plan, &plan->passes[i], &walk, demand);
        if (!plan_tiers(&plan->passes[i]))
            return tr_refuse_request(request);
    }
    /* In this case one task may move its shifts, in shared memory, while another is reading those next to them. */
    if (plan->group && last->shared_level < 0 && last->pass.reshifter)
        tr_layout_read_exactly(&last->shifts);
    plan->batch = choose_batch(plan, demand);
    if (plan->weighted && last->pass.args.weights.has_total)
        plan_total(plan, walk, demand);
    plan_workspace(plan, demand);
    if (plan->weighted)
        tr_plan_weights(&plan->weights, last, &walk, plan->isa, demand, &plan->shared_bytes, &plan->worker_bytes);
    plan_shortcuts(plan);
    return TR_OK;
}
