#include "cpu/pipeline.h"

#include "cpu/ending.h"
#include "cpu/tuning.h"
#include "cpu/view.h"

typedef struct builder {
    tr_pipeline *pipeline;
    const tr_isa *isa;
    tr_demand demand;
    int value_bits; /* of an integer sum so far */
} builder;

/* How many doublings the lanes of an integer sum, or of row numbers, have room for. */
static int spare_bits(const builder *b, tr_family family)
{
    const tr_family_facts *facts = &tr_families[family];
    if (facts->traits & TR_POSITIONS)
        return (int)tr_min(8 * facts->lane_bytes, 62);
    if (b->value_bits == 0 || facts->algebra == b->pipeline->recipe.widest)
        return 62;
    return 8 * facts->lane_bytes - 1 - b->value_bits;
}

static tr_family next_family(const builder *b, int64_t rows)
{
    const tr_pipeline *p = b->pipeline;
    if (p->level_count == 0)
        return p->recipe.family;
    const tr_family algebra = tr_last_level(p)->algebra;
    return spare_bits(b, algebra) >= tr_ceil_log2(rows) ? algebra : tr_wider_family(algebra);
}

static void cut_chunks(tr_level *level, tr_slab slab, int64_t chunk_rows)
{
    level->chunk = chunk_rows < tr_rows_of(level) ? chunk_rows * level->width : level->chunk;
    level->chunks = level->chunk < level->block ? tr_ceil_div(level->block, level->chunk) : 1;
    level->outputs = slab.blocks * level->chunks * level->width;
}

/* The fewest outputs worth asking of a level: a strip that is long enough, or else enough whole chunks. */
static tr_grain grain_of(const builder *b, const tr_level *level)
{
    const tr_pipeline *p = b->pipeline;
    const int size = tr_families[p->recipe.family].input_bytes;
    const bool first = level == p->levels;
    const tr_grain strip = first ? (tr_grain){b->demand.shortest_strip / size, TR_MAX_VECTOR_BYTES} : p->grain;
    if (strip.least < level->width)
        return strip;
    const int64_t inputs = first ? tr_max(TR_MIN_TASK_BYTES, b->demand.shortest_strip) / size : strip.least;
    return (tr_grain){level->width * tr_ceil_div(inputs, tr_max(level->chunk, 1)), level->width};
}

/* Group: at the first level whose outputs are too few to share out, split R as well, or else stop a level short. */
static void consider_group(builder *b, tr_level *level, tr_slab slab)
{
    tr_pipeline *p = b->pipeline;
    const int64_t grain = grain_of(b, level).least;
    const int64_t a_tiles = tr_max(1, level->outputs / grain);
    const bool even = grain < level->width || tr_shares_evenly(a_tiles, b->demand);
    if (p->shared_level >= 0 || (a_tiles >= b->demand.enough && even))
        return;
    const int index = (int)(level - p->levels);
    const int64_t rows = tr_rows_of(level);
    const int64_t input_bytes = slab.blocks * level->block * tr_families[level->family].input_bytes;
    const bool small = input_bytes <= tr_min(b->demand.wanted * TR_MIN_STRIP_BYTES, TR_SHARED_BYTES);
    if (level->fold || rows <= TR_LEAF_ROWS || (index > 0 && small)) {
        /* If that is too much to keep, the next level will offer less. */
        p->shared_level = input_bytes <= (b->demand.threads + 1) * TR_SHARED_BYTES ? index - 1 : -1;
    } else {
        const int64_t affordable = TR_SHARED_BYTES / (grain * tr_state_bytes(level));
        const bool narrow = level->width * tr_state_bytes(level) <= TR_MIN_DIRECT_BYTES;
        const int64_t wanted = tr_max(b->demand.wanted, narrow ? TR_MIN_TASKS_PER_THREAD * b->demand.threads : 0);
        const int64_t slots = tr_max(tr_min(wanted, affordable), tr_max(b->demand.enough, 2 * a_tiles));
        const int64_t groups = tr_group_count(a_tiles, tr_ceil_div(rows, TR_LEAF_ROWS), slots);
        cut_chunks(level, slab, tr_max(TR_LEAF_ROWS, (int64_t)1 << tr_floor_log2(tr_ceil_div(rows, groups))));
        p->shared_level = index;
    }
    if (p->shared_level < 0)
        return;
    const tr_level *shared = &p->levels[p->shared_level];
    p->shared[p->shared_count++].tasks =
        tr_cut_tasks(shared->outputs, shared->width, shared == level ? grain_of(b, level) : p->grain, b->demand);
}

/* The first level of an index leaves, in each column, a key and a row. That row's index is the column's origin plus
 * so many steps; the origins are the index layout with the reduced run replaced by the columns' places in it. */
static void plan_origins(tr_pipeline *p, tr_slab slab, int64_t side_by_side)
{
    const tr_level *level = p->levels;
    const tr_layout indices = p->companion;
    tr_layout_start(&p->companion, 1, false);
    int64_t inside = 1;
    for (int d = 0; d < indices.rank; inside *= indices.dims[d++].size) {
        const tr_dim dim = indices.dims[d];
        if (slab.rows == 1 || inside != slab.columns) {
            tr_layout_wrap(&p->companion, dim, false);
            continue;
        }
        /* A fold leaves each row the best of some neighbours, and the other kernel of rows that lie apart. */
        p->recipe.args.row_step = level->fold ? dim.stride : side_by_side * dim.stride;
        tr_layout_wrap(&p->companion,
                       (tr_dim){side_by_side, level->fold ? dim.stride << level->fold->steps : dim.stride}, false);
        tr_layout_wrap(&p->companion, (tr_dim){level->chunks, tr_rows_of(level) * p->recipe.args.row_step}, false);
    }
}

/* Returns the rows that are left of each block. */
static int64_t add_level(builder *b, tr_slab slab, tr_family family)
{
    tr_pipeline *p = b->pipeline;
    const tr_family_facts *facts = &tr_families[family];
    const bool in_place = p->level_count == 0 && p->recipe.staging.length == 0 && slab.rows > 0;
    const bool locates = facts->traits & TR_POSITIONS;
    const bool may_fold = b->isa->shuffles && p->fold_count < TR_MAX_FOLDS;
    tr_level *level = &p->levels[p->level_count++];
    *level = (tr_level){.family = family, .algebra = facts->algebra, .width = slab.columns};
    if (locates)
        level->algebra = p->recipe.located;
    const int64_t rows_left = tr_choose_view(level, slab, b->isa->vector_bytes, in_place ? &p->input : NULL,
                                             may_fold ? &p->folds[p->fold_count] : NULL);
    p->fold_count += level->fold != NULL;

    level->chunk = level->block;
    cut_chunks(level, slab, (int64_t)1 << spare_bits(b, family));
    consider_group(b, level, slab);
    if (b->value_bits > 0)
        b->value_bits += level->fold ? level->fold->steps : tr_ceil_log2(tr_rows_of(level));
    if (locates)
        plan_origins(p, slab, rows_left);
    p->grain = grain_of(b, level);
    return rows_left * level->chunks;
}

/* Which centre goes with each element of a pattern: its result's place among the results, as they are visited. */
static void plan_centres(tr_pipeline *p, const tr_pattern *pattern, int vector_bytes)
{
    int64_t stride = tr_families[p->recipe.family].lane_bytes;
    tr_layout_start(&p->companion, (int)stride, false);
    for (int i = pattern->count - 1; i >= 0; i--) {
        const tr_run run = pattern->runs[i];
        tr_layout_wrap(&p->companion, (tr_dim){run.size, run.reduced ? 0 : stride}, false);
        stride *= run.reduced ? 1 : run.size;
    }
    p->companion.highest += 2 * TR_MAX_VECTOR_BYTES;
    tr_layout_plan_packing(&p->companion, vector_bytes);
}

static tr_slab slab_at(const tr_pattern *pattern, int run)
{
    tr_slab slab = {1, 1, 1};
    for (int i = 0; i < pattern->count; i++)
        *(i < run ? &slab.blocks : i == run ? &slab.rows : &slab.columns) *= pattern->runs[i].size;
    return slab;
}

/* The summation order takes the innermost run. Other operators may start with whichever shrinks the data most,
 * unless the innermost is long enough to run at full speed. A run that needs no shuffles counts for more. */
static int next_run(const builder *b, const tr_pattern *pattern)
{
    const bool ordered = tr_has_trait(b->pipeline, TR_ORDERED);
    if (b->pipeline->outermost_first && pattern->runs[0].size > 1)
        return 0;
    int best = -1;
    int64_t best_gain = -1;
    for (int i = pattern->count - 1; i >= 0; i--) {
        const tr_run run = pattern->runs[i];
        if (!run.reduced || run.size == 1)
            continue;
        if (best < 0 && (ordered || run.size * b->pipeline->input.element_bytes >= TR_MIN_STRIP_BYTES / 2))
            return i;
        const bool fills_vectors =
            slab_at(pattern, i).columns * b->pipeline->input.element_bytes >= 2 * (int64_t)TR_MAX_VECTOR_BYTES;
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
    tr_pipeline *p = b->pipeline;
    if (p->recipe.centred)
        plan_centres(p, pattern, b->isa->vector_bytes);
    /* Every element gets its own index if a mask decides on each. */
    if (tr_has_trait(p, TR_POSITIONS) && p->recipe.masked)
        add_level(b, slab_at(pattern, -1), p->recipe.family);
    for (int run = next_run(b, pattern); run >= 0; run = next_run(b, pattern)) {
        for (int64_t *rows = &pattern->runs[run].size; *rows != 1;) {
            *rows = add_level(b, slab_at(pattern, run), next_family(b, *rows));
            if (p->level_count == 1 && tr_kernel_takes_centres(p))
                plan_centres(p, pattern, b->isa->vector_bytes);
        }
    }

    /* Results start as states even if nothing is reduced, and an integer sum's initial value needs full lanes. */
    const tr_slab results = slab_at(pattern, -1);
    if (p->level_count == 0)
        add_level(b, results, p->recipe.family);
    while (p->recipe.initial_family && b->value_bits > 0) {
        const tr_family algebra = tr_last_level(p)->algebra;
        if (algebra == p->recipe.initial_family)
            break;
        add_level(b, results, tr_wider_family(algebra));
    }
}

void tr_pipeline_plan(tr_pipeline *pipeline, tr_pattern *pattern, const tr_isa *isa, tr_demand demand)
{
    builder b = {pipeline, isa, demand, pipeline->recipe.value_bits};
    pipeline->level_count = pipeline->fold_count = 0;
    pipeline->shared_level = -1;
    pipeline->shared_count = 0;
    add_levels(&b, pattern);
    if (!pipeline->levels[0].direct)
        tr_layout_plan_packing(&pipeline->input, isa->vector_bytes);

    tr_recipe *recipe = &pipeline->recipe;
    const bool row_is_index =
        pipeline->level_count == 1 && pipeline->shared_level < 0 && !recipe->masked && recipe->args.row_step <= 1;
    pipeline->locates = tr_has_trait(pipeline, TR_POSITIONS) && !row_is_index;
    if (!pipeline->locates)
        pipeline->levels->algebra = tr_families[recipe->family].algebra;
    const tr_family last = tr_last_level(pipeline)->algebra;
    pipeline->tiers = 0;
    pipeline->planes = tr_families[last].planes;
    for (tr_family family = recipe->family; family; family = tr_rescue_family(family)) {
        const int tier = pipeline->tiers++;
        pipeline->first_family[tier] = family;
        pipeline->planes = (int)tr_max(pipeline->planes, tr_families[family].planes);
        for (tr_outlet *outlet = recipe->outlets; outlet < recipe->outlets + recipe->outlet_count; outlet++)
            outlet->finish[tier] = tr_ending_steps(recipe, outlet, tier > 0 ? tr_families[family].algebra : last);
    }
}
