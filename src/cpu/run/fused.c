#include "cpu/run/fused.h"

#include <string.h>

#include "cpu/plan/tuning.h"

/* A leaf of whole rows up to this size is prefetched as one stream. The rows of a larger one are streams of their own.
 */
enum { STREAM_LEAF_BYTES = 64 * KIB };

/* Room for a few states of each plane, of which only some are wanted. */
typedef struct spare_states {
    _Alignas(TR_MAX_VECTOR_BYTES) char planes[2][TR_ORDER_LANES * 8];
} spare_states;

static void point_at(tr_weighted_source *source, const char *tensor, const tr_layout *layout, tr_spacing spacing,
                     int64_t element)
{
    source->data = tensor + tr_layout_offset(layout, element);
    source->end = tensor + layout->highest;
    source->block_stride = spacing.block_stride;
    source->row_stride = spacing.row_stride;
}

static void run_loop(const tr_worker *worker, tr_weighted_tile *tile, int64_t element)
{
    const tr_planned_weights *weights = &worker->plan->weights;
    const tr_fused_level *fused = &weights->fused;
    point_at(&tile->elements, worker->input, &worker->planned->input, fused->elements, element);
    point_at(&tile->weights, tr_weight_notes_of(worker)->weights, &weights->layout, fused->weights, element);
    (fused->columns == 1 ? fused->kernel->rows : fused->kernel->columns)(tile);
}

/* Runs a tile that leaves a vector or a line of states, and keeps `count` of them from number `skipped` on. */
static void run_loop_for_some(const tr_worker *worker, tr_weighted_tile *tile, int64_t element, int64_t skipped,
                              int64_t count)
{
    const tr_kernel_facts *facts = &tr_kernels[worker->planned->pass.kernel];
    const tr_states target = tile->target;
    spare_states spare;
    tile->target = (tr_states){spare.planes[0], sizeof spare.planes[0]};
    run_loop(worker, tile, element);
    for (int plane = 0; plane < facts->planes; plane++)
        memcpy(target.data + plane * target.plane_stride, spare.planes[plane] + skipped * facts->lane_bytes,
               (size_t)(count * facts->lane_bytes));
}

/* The next two run one tile of the subblock that starts at `element`. It gives up to `count` outputs, from number
 * `output` of that subblock on. They return how many. */
static int64_t run_rows(const tr_worker *worker, tr_weighted_tile *tile, int64_t element, int64_t output, int64_t count)
{
    tile->ahead = TR_NEAR_AHEAD_BYTES;
    if (output == 0 && count >= tile->lanes) {
        run_loop(worker, tile, element);
        return tile->blocks * tile->lanes;
    }
    count = tr_min(count, tile->lanes - output);
    run_loop_for_some(worker, tile, element, output, count);
    return count;
}

static int64_t run_columns(const tr_worker *worker, tr_weighted_tile *tile, int64_t element, int64_t output,
                           int64_t count)
{
    const tr_fused_level *fused = &worker->plan->weights.fused;
    const int size = tr_kernels[worker->planned->pass.kernel].lane_bytes;
    const int64_t widest = TR_WEIGHTED_TILE_BYTES / size;
    const int64_t vector = worker->plan->isa->vector_bytes / size;
    const int64_t column = output % fused->columns;
    const int64_t in_segment = column % fused->segment;
    tile->first_lane = (int)(output / fused->columns);
    tile->columns = tr_min(tr_min(count, widest), fused->segment - in_segment);
    tile->lane_count = tile->columns < fused->columns
                           ? 1
                           : (int)tr_min(tr_min(count, widest) / fused->columns, tile->lanes - tile->first_lane);
    const bool whole_rows = tile->columns == fused->columns && tile->lane_count == tile->lanes;
    const ptrdiff_t leaf_bytes =
        tr_min(tile->rows, (int64_t)TR_LEAF_ROWS * TR_ORDER_LANES) * fused->elements.row_stride;
    const bool one_stream = whole_rows &&
                            fused->elements.row_stride == fused->columns * worker->planned->input.element_bytes &&
                            leaf_bytes <= STREAM_LEAF_BYTES;
    tile->ahead = one_stream ? tr_max(leaf_bytes, TR_NEAR_AHEAD_BYTES) : 0;
    tile->blocks = whole_rows ? tile->blocks : 1;
    count = tile->blocks * tile->lane_count * tile->columns;
    if (tile->columns >= vector) {
        run_loop(worker, tile, element + column);
        return count;
    }
    const int64_t skipped = tr_max(0, in_segment + vector - fused->segment);
    tile->columns = vector;
    run_loop_for_some(worker, tile, element + column - skipped, skipped, count);
    return count;
}

void tr_produce_fused(const tr_worker *worker, int64_t first, int64_t count, tr_states target)
{
    const tr_level *level = worker->planned->levels;
    const tr_fused_level *fused = &worker->plan->weights.fused;
    tr_weighted_tile tile;
    tile.weight_per_row = fused->weight_per_row;
    tile.lanes = (int)(level->width / fused->columns);
    tile.cache_tree = worker->scratch + fused->cache_tree;
    tile.cache_tree_stride = fused->cache_tree_bytes;
    tr_begin_products();
    while (count > 0) {
        const int64_t block = first / level->width / level->subblocks;
        const int64_t start = first / level->width % level->subblocks * level->subblock;
        tile.rows = tr_min(level->subblock, level->block - start) / fused->columns;
        tile.blocks = level->subblocks > 1 || first % level->width
                          ? 1
                          : tr_max(1, tr_min(count / level->width, fused->period - block % fused->period));
        tile.target = target;
        const int64_t done = (fused->columns == 1 ? run_rows : run_columns)(worker, &tile, block * level->block + start,
                                                                            first % level->width, count);
        first += done;
        count -= done;
        target.data += done * tr_state_bytes(level);
    }
    tr_end_products(worker);
}
