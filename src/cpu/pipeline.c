#include "cpu/pipeline.h"

#include "core/cache_tree.h"
#include "cpu/family.h"
#include "cpu/tuning.h"
#include "cpu/view.h"

typedef struct builder {
    tr_pipeline *pipeline;
    const tr_isa *isa;
    tr_demand demand;
    int value_bits; /* of an integer sum so far */
} builder;

static int64_t rows_of(const tr_level *level)
{
    return tr_ceil_div(level->chunk, level->width);
}

/* How many doublings the lanes of an integer sum have room for. */
static int spare_bits(const builder *b, tr_family family)
{
    const tr_family_facts *facts = &tr_families[family];
    if (b->value_bits == 0 || facts->algebra == b->pipeline->recipe.widest)
        return 62;
    return 8 * facts->lane_bytes - 1 - b->value_bits;
}

static tr_family next_family(const builder *b, int64_t rows)
{
    const tr_pipeline *p = b->pipeline;
    if (p->level_count == 0)
        return p->recipe.family;
    const tr_family algebra = tr_families[p->levels[p->level_count - 1].family].algebra;
    return spare_bits(b, algebra) >= tr_ceil_log2(rows) ? algebra : tr_wider_family(algebra);
}

static void cut_chunks(tr_level *level, tr_slab slab, int64_t chunk_rows)
{
    level->chunk = chunk_rows < rows_of(level) ? chunk_rows * level->width : level->chunk;
    level->chunks = level->chunk < level->block ? tr_ceil_div(level->block, level->chunk) : 1;
    level->outputs = slab.blocks * level->chunks * level->width;
}

/* The fewest outputs worth asking of a level: a strip that is long enough, or else enough whole chunks. */
static int64_t grain_of(const builder *b, const tr_level *level)
{
    const tr_pipeline *p = b->pipeline;
    const int size = p->input.element_bytes;
    const bool first = level == p->levels;
    const int64_t strip = first ? b->demand.shortest_strip / size : p->grain;
    if (strip < level->width)
        return strip;
    return level->width * tr_ceil_div(first ? tr_max(TR_MIN_TASK_BYTES, b->demand.shortest_strip) / size : p->grain,
                                      tr_max(level->chunk, 1));
}

/* Group: at the first level whose outputs are too few to share out, split R as well, or else stop a level short. */
static void consider_group(builder *b, tr_level *level, tr_slab slab)
{
    tr_pipeline *p = b->pipeline;
    const int64_t a_tiles = tr_max(1, level->outputs / grain_of(b, level));
    if (p->shared_level >= 0 || a_tiles >= b->demand.enough)
        return;
    const int index = (int)(level - p->levels);
    const int64_t rows = rows_of(level);
    const int64_t input_bytes = slab.blocks * level->block * tr_families[level->family].input_bytes;
    if (level->fold || rows <= TR_LEAF_ROWS || (index > 0 && input_bytes <= b->demand.wanted * TR_MIN_STRIP_BYTES)) {
        p->shared_level = index - 1;
    } else {
        const int64_t affordable = TR_SHARED_BYTES / (grain_of(b, level) * tr_families[level->family].lane_bytes);
        const int64_t slots = tr_max(tr_min(b->demand.wanted, affordable), tr_max(b->demand.enough, 2 * a_tiles));
        const int64_t groups = tr_group_count(a_tiles, tr_ceil_div(rows, TR_LEAF_ROWS), slots);
        cut_chunks(level, slab, tr_max(TR_LEAF_ROWS, (int64_t)1 << tr_floor_log2(tr_ceil_div(rows, groups))));
        p->shared_level = index;
    }
    if (p->shared_level >= 0)
        p->shared_tasks = tr_cut_tasks(&p->levels[p->shared_level],
                                       p->shared_level == index ? grain_of(b, level) : p->grain, b->demand);
}

/* Returns the rows that are left of each block. */
static int64_t add_level(builder *b, tr_slab slab, tr_family family)
{
    tr_pipeline *p = b->pipeline;
    const bool in_place = p->level_count == 0 && p->recipe.staging.length == 0 && slab.rows > 0;
    tr_level *level = &p->levels[p->level_count++];
    *level = (tr_level){.family = family};
    const int64_t rows_left =
        tr_choose_view(level, slab, b->isa->vector_bytes, in_place ? &p->input : NULL,
                       b->isa->shuffles && p->fold_count < TR_MAX_FOLDS ? &p->folds[p->fold_count] : NULL);
    p->fold_count += level->fold != NULL;

    level->chunk = level->block;
    cut_chunks(level, slab, (int64_t)1 << spare_bits(b, family));
    consider_group(b, level, slab);
    if (b->value_bits > 0)
        b->value_bits += level->fold ? level->fold->steps : tr_ceil_log2(rows_of(level));
    p->grain = grain_of(b, level);
    return rows_left * level->chunks;
}

/* The summation order takes the innermost run. Other operators may start with whichever shrinks the data most,
 * unless the innermost is long enough to run at full speed. */
static int next_run(const builder *b, const tr_pattern *pattern)
{
    const bool ordered = tr_families[b->pipeline->recipe.family].traits & TR_ORDERED;
    int best = -1;
    for (int i = pattern->count - 1; i >= 0; i--) {
        const tr_run run = pattern->runs[i];
        if (!run.reduced || run.size == 1)
            continue;
        if (best < 0 && (ordered || run.size * b->pipeline->input.element_bytes >= TR_MIN_STRIP_BYTES / 2))
            return i;
        if (best < 0 || run.size > pattern->runs[best].size)
            best = i;
    }
    return best;
}

static tr_slab slab_at(const tr_pattern *pattern, int run)
{
    tr_slab slab = {1, 1, 1};
    for (int i = 0; i < pattern->count; i++)
        *(i < run ? &slab.blocks : i == run ? &slab.rows : &slab.columns) *= pattern->runs[i].size;
    return slab;
}

static void add_levels(builder *b, tr_pattern *pattern)
{
    tr_pipeline *p = b->pipeline;
    for (int run = next_run(b, pattern); run >= 0; run = next_run(b, pattern)) {
        tr_slab slab = slab_at(pattern, run);
        while (slab.rows != 1)
            slab.rows = add_level(b, slab, next_family(b, slab.rows));
        pattern->runs[run].size = 1;
    }

    /* Results start as states even if nothing is reduced, and an integer sum's initial value needs full lanes. */
    const tr_slab results = slab_at(pattern, -1);
    if (p->level_count == 0)
        add_level(b, results, p->recipe.family);
    while (p->recipe.initial_family && b->value_bits > 0) {
        const tr_family algebra = tr_families[p->levels[p->level_count - 1].family].algebra;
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
    pipeline->merge_tasks.count = 0;
    add_levels(&b, pattern);
    if (!pipeline->levels[0].direct)
        tr_layout_plan_packing(&pipeline->input, isa->vector_bytes);

    pipeline->tiers = 0;
    pipeline->planes = tr_families[pipeline->levels[pipeline->level_count - 1].family].planes;
    for (tr_family family = pipeline->recipe.family; family; family = tr_rescue_family(family)) {
        pipeline->first_family[pipeline->tiers++] = family;
        pipeline->planes = (int)tr_max(pipeline->planes, tr_families[family].planes);
    }
}

static int64_t even_strip(int64_t width, int64_t longest)
{
    return width <= longest ? width : tr_round_up(tr_ceil_div(width, tr_ceil_div(width, longest)), TR_MAX_VECTOR_BYTES);
}

static void size_buffer(tr_level *level, int64_t inputs, int64_t elements, tr_demand demand)
{
    const int64_t size = tr_families[level->family].input_bytes;
    const int64_t piece =
        (elements / TR_RATIO_FOR_L2 >= inputs ? TR_LEAF_ROWS * demand.longest_strip : TR_L1_PIECE_BYTES) / size;
    level->batch = tr_min(piece, tr_max(inputs, 1)) / tr_max(level->chunk, 1);
    if (level->fold) {
        const int64_t whole = (int64_t)level->fold->blocks_per_load << level->fold->steps;
        level->batch = inputs <= piece ? level->batch : tr_round_down(level->batch, whole);
    }
    level->strip = even_strip(level->width, tr_max(piece / TR_LEAF_ROWS, demand.shortest_strip / size));
    level->buffer_bytes =
        tr_max(tr_padded(tr_min(piece, inputs) * size), TR_LEAF_ROWS * tr_padded(level->strip * size));
}

ptrdiff_t tr_pipeline_place_buffers(tr_pipeline *pipeline, tr_demand demand, ptrdiff_t used)
{
    const tr_level *first = pipeline->levels;
    const int64_t elements = first->outputs / (first->chunks * first->width) * first->block;
    for (int i = 0; i < pipeline->level_count; i++) {
        tr_level *level = &pipeline->levels[i];
        const tr_family_facts *facts = &tr_families[level->family];
        const int64_t leaves = level->fold ? 0 : (rows_of(level) - 1) / TR_LEAF_ROWS;
        if (i > 0 && tr_is_shared(pipeline, i - 1)) {
            level->direct = true;
            level->period = level->segment = INT64_MAX;
            level->row_stride = level->width * facts->input_bytes;
            level->block_stride = level->block * facts->input_bytes;
        }
        if (level->direct) {
            level->strip =
                leaves > 0 ? even_strip(level->width, demand.longest_strip / facts->lane_bytes) : level->width;
            level->batch = level->strip == level->width && level->segment >= level->width ? INT64_MAX : 0;
        } else {
            size_buffer(level, i > 0 ? level[-1].outputs : elements, elements, demand);
            level->buffer = used;
            used += level->buffer_bytes * pipeline->planes;
        }
        if (leaves > 0 && facts->traits & TR_ORDERED) {
            level->cache_tree = used;
            level->cache_tree_bytes = tr_padded((level->batch > 0 ? level->width : level->strip) * facts->lane_bytes);
            used += level->cache_tree_bytes * TR_MAX_PLANES * tr_cache_tree_rows(leaves);
        }
    }
    return used;
}

tr_tasks tr_cut_tasks(const tr_level *level, int64_t grain, tr_demand demand)
{
    tr_tasks tasks = {1, level->outputs, level->outputs, level->outputs, 1, 1};
    if (demand.wanted <= 1)
        return tasks;

    /* Many short rows go 64 at a time, which fills vectors and keeps tasks off each other's cache lines. */
    int64_t rows = level->outputs / level->width;
    tasks.row = tasks.strip = level->width * (rows >= 512 * demand.wanted ? 64 : 1);
    rows = tr_ceil_div(level->outputs, tasks.row);
    if (rows < demand.wanted && grain < level->width) {
        const int64_t most = level->width / grain;
        const int64_t needed = tr_min(tr_ceil_div(demand.enough, rows), most);
        const int64_t free =
            tr_min(tr_ceil_div(demand.wanted, rows), most / (demand.longest_strip / demand.shortest_strip));
        const int64_t strips = tr_max(needed, tr_round_down(free, needed));
        tasks.strip = tr_round_up(tr_ceil_div(level->width, strips), grain >= TR_MAX_VECTOR_BYTES ? 16 : 1);
        tasks.strips = tr_ceil_div(level->width, tasks.strip);
    }
    tasks.pieces = rows * tasks.strips;
    tasks.count = tasks.pieces <= 2 * demand.wanted ? tasks.pieces : demand.wanted;
    return tasks;
}

static int64_t piece_start(const tr_tasks *tasks, int64_t piece)
{
    return tr_min(piece / tasks->strips * tasks->row + piece % tasks->strips * tasks->strip, tasks->outputs);
}

tr_range tr_task_range(const tr_tasks *tasks, int64_t task)
{
    const tr_range pieces = tr_even_split(tasks->pieces, tasks->count, task);
    const int64_t first = piece_start(tasks, pieces.first);
    return (tr_range){first, piece_start(tasks, pieces.first + pieces.count) - first};
}
