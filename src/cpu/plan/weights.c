#include "cpu/plan/weights.h"

enum {
    /* One thread adds the weights, and prepares them, before the others start. Each thread must then have this many
     * times as much to do. */
    RESULTS_FOR_TOTAL = 4,
    READS_TO_PREPARE = 2,

    MOST_PREPARED_BYTES = 4 * KIB * KIB,

    /* A weight that serves fewer adjacent results is copied for each, if the blocks share their weights. */
    FEWEST_RESULTS_FOR_ONE_COPY = 16,

    /* The narrow loop has work to start and end each block. */
    FEWEST_NARROW_ROWS = 256,

    /* The rows loop takes rows that do not share their weights one at a time, which for shorter ones is slower than
       staging. */
    LEAST_UNSHARED_ROW_BYTES = 4 * KIB,

    /* A loop that folds the lanes reads every 16th row of a tall block, which is slow if the rows are shorter. */
    LEAST_LONE_ROW_BYTES = 1 * KIB
};

bool tr_results_share_weights(const tr_request *request, const tr_problem *problem, int threads)
{
    bool shared = request->weight_strides && problem->reduced_count > 0 &&
                  problem->kept_count >= (int64_t)RESULTS_FOR_TOTAL * threads;
    for (int axis = 0; shared && axis < request->rank; axis++)
        shared = tr_has_axis(problem->reduced, axis) || request->shape[axis] == 1 || request->weight_strides[axis] == 0;
    return shared;
}

/* Returns the dimension that lies just outside the first `inner` elements of a layout. Those must fill some of its
 * axes. */
static tr_dim dim_outside(const tr_layout *layout, int64_t inner)
{
    for (const tr_dim *dim = layout->dims; dim < layout->dims + layout->rank; inner /= dim++->size)
        if (inner < dim->size)
            return (tr_dim){dim->size / inner, dim->stride * inner};
    return (tr_dim){1, 0};
}

/* Returns false if the rows of a block are not evenly spaced. */
static bool find_spacing(tr_fused_level *fused, const tr_layout *layout, int64_t rows, tr_spacing *spacing)
{
    const tr_dim down = dim_outside(layout, fused->columns);
    const tr_dim across = dim_outside(layout, fused->columns * rows);
    *spacing = (tr_spacing){across.stride, down.stride};
    fused->period = tr_min(fused->period, across.size);
    fused->segment = tr_min(fused->segment, layout->dims[0].size);
    return down.size >= rows && !layout->swapped;
}

/* Returns the elements in each row of the first level's blocks, which are the kept runs inside the innermost reduced
 * one. */
static int64_t columns_of(const tr_walk *walk)
{
    int64_t columns = 1;
    for (int i = walk->count - 1; i >= 0 && !tr_has_axis(walk->reduced, walk->order[i]); i--)
        columns *= walk->shape[walk->order[i]];
    return columns;
}

/* Returns the last level up to which one task takes the first level's states, and only folds their lanes. */
static int last_to_fold_lanes(const tr_planned_pass *planned, int64_t columns)
{
    const tr_level *level = planned->levels;
    while (level->width > columns && level->subblocks == 1 && !tr_shared(planned, (int)(level - planned->levels)) &&
           level[1].block == level->width && level[1].subblocks == 1)
        level++;
    return (int)(level - planned->levels);
}

/* Chooses among the loops that take evenly spaced rows. Returns false if none can leave the first level's outputs. */
static bool choose_loop(tr_fused_level *fused, const tr_planned_pass *planned, int size, int vector_bytes)
{
    const tr_level *level = planned->levels;
    const int64_t rows = level->block / fused->columns;
    const int64_t row_bytes = fused->segment * size;
    const bool has_all_lanes = fused->lanes == TR_ORDER_LANES;
    const bool rows_follow = fused->segment == fused->columns &&
                             fused->elements.row_stride == fused->columns * planned->input.element_bytes &&
                             fused->weights.row_stride == (fused->weight_per_row ? size : row_bytes);
    if (fused->columns == 1) {
        fused->loop = TR_FUSED_ROWS;
        return (fused->lanes == 1 || has_all_lanes) &&
               (fused->weights.block_stride == 0 || rows * size >= LEAST_UNSHARED_ROW_BYTES);
    }
    if (row_bytes < (int64_t)TR_NARROW_VECTORS * vector_bytes && rows_follow && has_all_lanes &&
        rows >= FEWEST_NARROW_ROWS) {
        fused->loop = TR_FUSED_NARROW;
        return true;
    }
    fused->loop = TR_FUSED_COLUMNS;
    if (row_bytes >= LEAST_LONE_ROW_BYTES || tr_weighted_leaves(rows) == 1)
        fused->level = last_to_fold_lanes(planned, fused->columns);
    return row_bytes >= vector_bytes && (has_all_lanes || tr_rows_of(level) <= TR_LEAF_ROWS);
}

/* The weights of the layout must have the pass's type. */
static bool fuse(tr_planned_weights *weights, const tr_planned_pass *planned, const tr_walk *walk, const tr_isa *isa)
{
    tr_fused_level *fused = &weights->fused;
    const tr_layout *layout = &weights->layout;
    const tr_weighted_kernel *kernel =
        isa->weighted->kernels[planned->pass.weighing.element][planned->pass.weighing.terms];
    const tr_layout *input = &planned->input;
    const tr_level *level = planned->levels;
    const int size = layout->element_bytes;
    const int64_t columns = columns_of(walk);
    const int64_t rows = level->block / columns;
    *fused = (tr_fused_level){.loop = TR_FUSED_FOLD,
                              .lanes = (int)(level->width / columns),
                              .columns = columns,
                              .segment = columns,
                              .period = INT64_MAX,
                              .weight_per_row = columns > 1 && layout->dims[0].stride == 0};
    if (!kernel || walk->repeats_first)
        return false;
    /* Every load of the fold loop starts at a block, so the first vector of prepared weights serves them all. */
    const bool fits = level->fold ? kernel->fold && input->dense && weights->repeated * size >= isa->vector_bytes &&
                                        level->block % layout->dims[0].size == 0
                                  : input->dims[0].stride == input->element_bytes &&
                                        (layout->dims[0].stride == size || fused->weight_per_row) &&
                                        find_spacing(fused, input, rows, &fused->elements) &&
                                        find_spacing(fused, layout, rows, &fused->weights) &&
                                        choose_loop(fused, planned, size, isa->vector_bytes);
    fused->kernel = fits ? kernel : NULL;
    return fits;
}

/* Plans to prepare one cycle of the weights, if that pays. A weight that serves many adjacent results is copied once.
 */
static bool prepare(tr_planned_weights *weights, const tr_planned_pass *planned, const tr_walk *walk, int64_t threads)
{
    const tr_layout *given = &weights->layout;
    const int size = (int)tr_dtype_size(planned->pass.staged);
    const int64_t elements = walk->results * walk->reduced_count;
    const bool blocks_share = given->dims[tr_max(given->rank - 1, 0)].stride == 0 && given->rank > 2;
    const int inside = given->dims[0].stride == 0 && columns_of(walk) >= given->dims[0].size &&
                       !(blocks_share && given->dims[0].size < FEWEST_RESULTS_FOR_ONE_COPY);
    const int64_t copies = inside ? given->dims[0].size : 1;
    int64_t cycle = 1;
    int64_t seen = 1;
    tr_layout_start(&weights->source, given->element_bytes, given->swapped);
    for (int d = inside; d < given->rank; d++) {
        tr_layout_wrap(&weights->source, given->dims[d], false);
        seen *= given->dims[d].size;
        cycle = given->dims[d].stride ? seen : cycle;
    }
    weights->source.origin = given->origin;
    weights->source.lowest = given->lowest;
    weights->source.highest = given->highest;

    const bool is_ready =
        planned->pass.weighing.casts.length == 0 && !given->swapped &&
        (inside || (given->dims[0].stride == size && given->dims[0].size >= tr_min(TR_MAP_LENGTH, elements)));
    if (is_ready || cycle * size > MOST_PREPARED_BYTES || elements / cycle < READS_TO_PREPARE * threads)
        return false;
    weights->repeated = inside || cycle >= TR_MAP_LENGTH ? 0 : tr_min(TR_MAP_LENGTH, elements - cycle);
    weights->prepared_count = cycle + weights->repeated;
    tr_layout_start(&weights->layout, size, false);
    tr_layout_wrap(&weights->layout, (tr_dim){copies, 0}, false);
    tr_layout_wrap(&weights->layout, (tr_dim){cycle, size}, false);
    tr_layout_wrap(&weights->layout, (tr_dim){elements / copies / cycle, 0}, false);
    return true;
}

static void size_tiles(tr_fused_level *fused, const tr_planned_pass *planned, tr_caches caches, ptrdiff_t *worker_bytes)
{
    const tr_kernel_facts *facts = &tr_kernels[planned->pass.kernel];
    const tr_level *level = &planned->levels[fused->level];
    fused->is_cached = planned->input.highest - planned->input.lowest < caches.l3_bytes / 100 * TR_CACHED_PERCENT_OF_L3;
    fused->widest = TR_WEIGHTED_TILE_BYTES / facts->lane_bytes;
    const int64_t width =
        fused->loop == TR_FUSED_ROWS ? (int64_t)TR_ROWS_TOGETHER * TR_ORDER_LANES : tr_min(level->width, fused->widest);
    fused->cache_tree = *worker_bytes;
    fused->cache_tree_bytes = tr_padded(width * facts->lane_bytes);
    *worker_bytes +=
        fused->cache_tree_bytes * facts->planes * tr_weighted_tree_rows(planned->levels->subblock / fused->columns);
}

void tr_plan_weights(tr_planned_weights *weights, const tr_planned_pass *planned, const tr_walk *walk,
                     const tr_isa *isa, tr_demand demand, ptrdiff_t *shared_bytes, ptrdiff_t *worker_bytes)
{
    weights->notes = *shared_bytes;
    weights->prepared = *shared_bytes += TR_CACHE_LINE_BYTES;
    weights->prepared_count = weights->repeated = 0;
    weights->fused.kernel = NULL;
    if (walk->reduced_count == 0)
        return;

    tr_walk_weights(walk, &weights->layout);
    const bool fuses_as_given = planned->pass.weighing.casts.length == 0 && fuse(weights, planned, walk, isa);
    if (!fuses_as_given && prepare(weights, planned, walk, demand.threads)) {
        tr_layout_plan_packing(&weights->source, isa->vector_bytes);
        *shared_bytes += tr_padded(weights->prepared_count * weights->layout.element_bytes);
        fuse(weights, planned, walk, isa);
    }
    tr_layout_plan_packing(&weights->layout, isa->vector_bytes);
    if (weights->fused.kernel)
        size_tiles(&weights->fused, planned, demand.caches, worker_bytes);
}
