#include "cpu/plan/levels.h"

#include "cpu/plan/positions.h"
#include "cpu/plan/tuning.h"
#include "cpu/plan/view.h"

typedef struct builder {
    tr_planned_pass *planned;
    const tr_isa *isa;
    tr_demand demand;
    int value_bits; /* In an integer sum, the states so far are below 2^value_bits in magnitude. */
} builder;

/* Returns log2 of the most rows that a kernel can merge before an integer sum, or a row number, could overflow. */
static int spare_bits(const builder *b, tr_kernel kernel)
{
    const tr_kernel_facts *facts = &tr_kernels[kernel];
    if (facts->traits & TR_POSITIONS)
        return (int)tr_min(8 * facts->lane_bytes, 62);
    if (b->value_bits == 0 || facts->accumulator == b->planned->pass.widest)
        return 62;
    return 8 * facts->lane_bytes - 1 - b->value_bits;
}

static tr_kernel next_kernel(const builder *b, int64_t rows)
{
    const tr_planned_pass *p = b->planned;
    if (p->level_count == 0)
        return p->pass.kernel;
    const tr_kernel accumulator = tr_last_level(p)->accumulator;
    if (p->pass.late_kernel && accumulator == p->levels->accumulator &&
        tr_last_level(p)->outputs <= tr_element_count(p) / TR_LATE_RATIO)
        return p->pass.late_kernel;
    return spare_bits(b, accumulator) >= tr_ceil_log2(rows) ? accumulator : tr_wider_kernel(accumulator);
}

static void cut_subblocks(tr_level *level, tr_block_shape shape, int64_t subblock_rows)
{
    level->subblock = subblock_rows < tr_rows_of(level) ? subblock_rows * level->width : level->subblock;
    level->subblocks = level->subblock < level->block ? tr_ceil_div(level->block, level->subblock) : 1;
    level->outputs = shape.blocks * level->subblocks * level->width;
}

/* Returns the fewest outputs of a level that make a good task: a tile that is wide enough, or enough whole subblocks.
 */
static tr_task_size task_size_of(const builder *b, const tr_level *level)
{
    const tr_planned_pass *p = b->planned;
    const int size = tr_kernels[p->pass.kernel].input_bytes;
    const bool first = level == p->levels;
    const tr_task_size below =
        first ? (tr_task_size){b->demand.narrowest_tile / size, TR_MAX_VECTOR_BYTES} : p->task_size;
    if (below.least < level->width)
        return below;
    const int64_t inputs = first ? tr_max(TR_MIN_TASK_BYTES, b->demand.narrowest_tile) / size : below.least;
    return (tr_task_size){level->width * tr_ceil_div(inputs, tr_max(level->subblock, 1)), level->width};
}

/* Returns whether a level has outputs enough to keep the threads busy. */
static bool fills_threads(const builder *b, const tr_level *level)
{
    const int64_t task_size = task_size_of(b, level).least;
    const int64_t a_tiles = tr_max(1, level->outputs / task_size);
    return a_tiles >= b->demand.enough && (task_size < level->width || tr_shares_evenly(a_tiles, b->demand));
}

/* Finds the first level whose outputs are too few to keep the threads busy. That level is cut into subblocks and
 * shared; or if it has too few rows to cut, the level below it is shared as it stands. */
static void consider_group(builder *b, tr_level *level, tr_block_shape shape)
{
    tr_planned_pass *p = b->planned;
    if (p->shared_level >= 0 || fills_threads(b, level))
        return;
    const int64_t task_size = task_size_of(b, level).least;
    const int64_t a_tiles = tr_max(1, level->outputs / task_size);
    const int index = (int)(level - p->levels);
    const int64_t rows = tr_rows_of(level);
    const int64_t input_bytes = shape.blocks * level->block * tr_kernels[level->kernel].input_bytes;
    const bool small = input_bytes <= tr_min(b->demand.wanted * TR_MIN_TILE_WIDTH_BYTES, TR_SHARED_BYTES);
    if (!tr_uses_columns(level) || rows <= TR_LEAF_ROWS || (index > 0 && small)) {
        /* If the slots would be too large, the next level is asked again, and its input is smaller. */
        p->shared_level = input_bytes <= (b->demand.threads + 1) * TR_SHARED_BYTES ? index - 1 : -1;
    } else {
        const int64_t affordable = TR_SHARED_BYTES / (task_size * tr_state_bytes(level));
        const bool narrow = level->width * tr_state_bytes(level) <= TR_MIN_DIRECT_BYTES;
        const int64_t wanted = tr_max(b->demand.wanted, narrow ? TR_MIN_TASKS_PER_THREAD * b->demand.threads : 0);
        const int64_t slots = tr_max(tr_min(wanted, affordable), tr_max(b->demand.enough, 2 * a_tiles));
        const int64_t groups = tr_group_count(a_tiles, tr_ceil_div(rows, TR_LEAF_ROWS), slots);
        cut_subblocks(level, shape, tr_max(TR_LEAF_ROWS, (int64_t)1 << tr_floor_log2(tr_ceil_div(rows, groups))));
        p->shared_level = index;
    }
    if (p->shared_level < 0)
        return;
    const tr_level *shared = &p->levels[p->shared_level];
    p->shared[p->shared_count++].tasks = tr_cut_tasks(
        shared->outputs, shared->width, shared == level ? task_size_of(b, level) : p->task_size, b->demand);
}

/* A level that takes its lanes in turn leaves only one row of each block, and cannot be cut into subblocks. */
static bool consider_turns(const builder *b, tr_level *level, tr_block_shape shape, const tr_view_choices *choices)
{
    if (shape.blocks * level->block * tr_kernels[level->kernel].input_bytes <= b->demand.caches.l2_bytes)
        return false;
    const tr_level side_by_side = *level;
    level->outputs = shape.blocks * shape.columns;
    if (tr_take_lanes_in_turn(level, shape, choices) && fills_threads(b, level))
        return true;
    *level = side_by_side;
    return false;
}

/* Returns the rows that are left of each block. */
static int64_t add_level(builder *b, tr_block_shape shape, tr_kernel kernel)
{
    tr_planned_pass *p = b->planned;
    const tr_kernel_facts *facts = &tr_kernels[kernel];
    const bool in_place = p->level_count == 0 && p->pass.staging.length == 0 && shape.rows > 0 &&
                          (p->mask_follows_data || !tr_has_trait(p, TR_MASKED));
    const bool locates = facts->traits & TR_POSITIONS;
    const tr_view_choices choices = {b->isa, in_place ? &p->input : NULL,
                                     p->fold_count < TR_MAX_FOLDS ? &p->folds[p->fold_count] : NULL,
                                     (int64_t)1 << spare_bits(b, kernel)};
    assert(kernel && p->level_count < TR_MAX_LEVELS);
    tr_level *level = &p->levels[p->level_count++];
    *level = (tr_level){.kernel = kernel, .accumulator = facts->accumulator, .width = shape.columns};
    if (locates)
        level->accumulator = p->pass.located;
    int64_t rows_left = tr_choose_view(level, shape, &choices);
    p->fold_count += level->fold != NULL;

    level->subblock = level->block;
    cut_subblocks(level, shape, choices.most_rows);
    if (consider_turns(b, level, shape, &choices))
        rows_left = 1;
    consider_group(b, level, shape);
    if (b->value_bits > 0)
        b->value_bits += level->fold ? level->fold->halvings : tr_ceil_log2(tr_rows_of(level));
    if (locates)
        tr_plan_origins(p, shape, rows_left);
    p->task_size = task_size_of(b, level);
    return rows_left * level->subblocks;
}

/* The shifts are a dense array with one for each result. This broadcasts it over the reduced runs of a pattern. */
static void plan_shifts(tr_planned_pass *p, const tr_pattern *pattern, int vector_bytes)
{
    int64_t stride = tr_kernels[p->pass.kernel].lane_bytes;
    tr_layout_start(&p->shifts, (int)stride, false);
    for (int i = pattern->count - 1; i >= 0; i--) {
        const tr_run run = pattern->runs[i];
        tr_layout_wrap(&p->shifts, (tr_dim){run.size, run.reduced ? 0 : stride}, false);
        stride *= run.reduced ? 1 : run.size;
    }
    p->shifts.highest += 2 * TR_MAX_VECTOR_BYTES;
    tr_layout_plan_packing(&p->shifts, vector_bytes);
}

static tr_block_shape shape_at(const tr_pattern *pattern, int run)
{
    tr_block_shape shape = {1, 1, 1};
    for (int i = 0; i < pattern->count; i++)
        *(i < run ? &shape.blocks : i == run ? &shape.rows : &shape.columns) *= pattern->runs[i].size;
    return shape;
}

/* Returns the run to reduce next, or -1 if none is left. The summation order demands the innermost. An accumulator that
 * does not round may start with the run that shrinks the data most, unless the innermost is long enough to run at full
 * speed. A run whose rows fill vectors needs no shuffles, and counts three times. */
static int next_run(const builder *b, const tr_pattern *pattern)
{
    const bool ordered = tr_has_trait(b->planned, TR_ORDERED | TR_SEARCHES);
    if (b->planned->outermost_first && pattern->runs[0].size > 1)
        return 0;
    int best = -1;
    int64_t best_gain = -1;
    for (int i = pattern->count - 1; i >= 0; i--) {
        const tr_run run = pattern->runs[i];
        if (!run.reduced || run.size == 1)
            continue;
        if (best < 0 && (ordered || run.size * b->planned->input.element_bytes >= TR_MIN_TILE_WIDTH_BYTES / 2))
            return i;
        const bool fills_vectors =
            shape_at(pattern, i).columns * b->planned->input.element_bytes >= 2 * (int64_t)TR_MAX_VECTOR_BYTES;
        const int64_t gain = run.size * (fills_vectors ? 3 : 1);
        if (gain > best_gain) {
            best = i;
            best_gain = gain;
        }
    }
    return best;
}

static void add_levels(builder *b, tr_pattern *pattern)
{
    tr_planned_pass *p = b->planned;
    if (p->pass.shifted)
        plan_shifts(p, pattern, b->isa->vector_bytes);
    /* If the map `locate` applies the mask, it must see every element, so the first level reduces nothing. */
    if (tr_has_trait(p, TR_POSITIONS) && tr_maps_take_mask(p))
        add_level(b, shape_at(pattern, -1), p->pass.kernel);
    for (int run = next_run(b, pattern); run >= 0; run = next_run(b, pattern)) {
        for (int64_t *rows = &pattern->runs[run].size; *rows != 1;) {
            *rows = add_level(b, shape_at(pattern, run), next_kernel(b, *rows));
            if (p->level_count == 1 && tr_kernel_takes_shifts(p))
                plan_shifts(p, pattern, b->isa->vector_bytes);
        }
    }

    /* A level of one row turns elements into states if no axis is reduced, or moves a sum to a wider accumulator. */
    const tr_block_shape results = shape_at(pattern, -1);
    if (p->level_count == 0)
        add_level(b, results, p->pass.kernel);
    while (p->pass.ends_widest && tr_last_level(p)->accumulator != p->pass.widest)
        add_level(b, results, tr_wider_kernel(tr_last_level(p)->accumulator));
}

void tr_plan_levels(tr_planned_pass *planned, tr_pattern *pattern, const tr_isa *isa, tr_demand demand)
{
    builder b = {planned, isa, demand, planned->pass.value_bits};
    planned->level_count = planned->fold_count = 0;
    planned->shared_level = -1;
    planned->shared_count = 0;
    add_levels(&b, pattern);
    if (!planned->levels[0].direct)
        tr_layout_plan_packing(&planned->input, isa->vector_bytes);
    if (tr_has_trait(planned, TR_POSITIONS))
        tr_end_positions(planned);
}
