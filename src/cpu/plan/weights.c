#include "cpu/plan/weights.h"

#include "core/cache_tree.h"

enum {
    /* One thread adds the weights, and prepares them, before the others start. Each thread must then have this many
     * times as much to do. */
    RESULTS_FOR_TOTAL = 4,
    READS_TO_PREPARE = 2,

    MOST_PREPARED_BYTES = 4 * KIB * KIB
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

/* Returns whether the weighted loops can leave the level's outputs. */
static bool suits_loops(const tr_level *level, int64_t columns)
{
    const int64_t lanes = level->width / columns;
    if (level->fold)
        return false;
    if (columns == 1)
        return lanes == 1 || lanes == TR_ORDER_LANES;
    return lanes == TR_ORDER_LANES || tr_rows_of(level) <= TR_LEAF_ROWS;
}

/* The weights of `layout` must have the pass's type. */
static bool fuse(tr_fused_level *fused, const tr_layout *layout, const tr_planned_pass *planned, const tr_walk *walk,
                 const tr_isa *isa)
{
    const tr_weighing *weighing = &planned->pass.weighing;
    const tr_layout *input = &planned->input;
    const int size = layout->element_bytes;
    const int64_t columns = columns_of(walk);
    const int64_t rows = planned->levels->block / columns;
    *fused = (tr_fused_level){.columns = columns,
                              .segment = columns,
                              .period = INT64_MAX,
                              .weight_per_row = columns > 1 && layout->dims[0].stride == 0};
    const bool fits =
        !walk->repeats_first && suits_loops(planned->levels, columns) &&
        input->dims[0].stride == input->element_bytes && (layout->dims[0].stride == size || fused->weight_per_row) &&
        find_spacing(fused, input, rows, &fused->elements) && find_spacing(fused, layout, rows, &fused->weights) &&
        (columns == 1 || fused->segment * size >= isa->vector_bytes);
    fused->kernel = fits ? isa->weighted->kernels[weighing->element][weighing->terms] : NULL;
    return fused->kernel != NULL;
}

/* Plans to prepare one cycle of the weights, if that pays. A weight that serves many adjacent results is copied once.
 */
static bool prepare(tr_planned_weights *weights, const tr_planned_pass *planned, const tr_walk *walk, int threads)
{
    const tr_layout *given = &weights->layout;
    const int size = (int)tr_dtype_size(planned->pass.staged);
    const int64_t elements = walk->results * walk->reduced_count;
    const int inside = given->dims[0].stride == 0 && columns_of(walk) >= given->dims[0].size;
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
    if (is_ready || cycle * size > MOST_PREPARED_BYTES || elements / cycle < (int64_t)READS_TO_PREPARE * threads)
        return false;
    weights->repeated = inside || cycle >= TR_MAP_LENGTH ? 0 : tr_min(TR_MAP_LENGTH, elements - cycle);
    weights->prepared_count = cycle + weights->repeated;
    tr_layout_start(&weights->layout, size, false);
    tr_layout_wrap(&weights->layout, (tr_dim){copies, 0}, false);
    tr_layout_wrap(&weights->layout, (tr_dim){cycle, size}, false);
    tr_layout_wrap(&weights->layout, (tr_dim){elements / copies / cycle, 0}, false);
    return true;
}

void tr_plan_weights(tr_planned_weights *weights, const tr_planned_pass *planned, const tr_walk *walk,
                     const tr_isa *isa, int threads, ptrdiff_t *shared_bytes, ptrdiff_t *worker_bytes)
{
    tr_fused_level *fused = &weights->fused;
    const int64_t size = (int64_t)tr_dtype_size(planned->pass.staged);
    weights->notes = *shared_bytes;
    weights->prepared = *shared_bytes += TR_CACHE_LINE_BYTES;
    weights->prepared_count = weights->repeated = 0;
    fused->kernel = NULL;
    if (walk->reduced_count == 0)
        return;

    tr_walk_weights(walk, &weights->layout);
    const bool fuses_as_given =
        planned->pass.weighing.casts.length == 0 && fuse(fused, &weights->layout, planned, walk, isa);
    if (!fuses_as_given && prepare(weights, planned, walk, threads)) {
        tr_layout_plan_packing(&weights->source, isa->vector_bytes);
        *shared_bytes += tr_padded(weights->prepared_count * size);
        fuse(fused, &weights->layout, planned, walk, isa);
    }
    tr_layout_plan_packing(&weights->layout, isa->vector_bytes);

    const int64_t leaves = (tr_rows_of(planned->levels) - 1) / TR_LEAF_ROWS;
    if (fused->kernel && fused->columns > 1 && leaves > 0) {
        fused->cache_tree = *worker_bytes;
        fused->cache_tree_bytes = tr_padded(tr_min(planned->levels->width * size, TR_WEIGHTED_TILE_BYTES));
        *worker_bytes += fused->cache_tree_bytes * tr_kernels[planned->pass.kernel].planes * tr_cache_tree_rows(leaves);
    }
}
