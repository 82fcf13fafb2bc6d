#include "cpu/run/fused.h"

#include <string.h>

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
    const tr_weighted_kernel *kernel = fused->kernel;
    point_at(&tile->elements, worker->input, &worker->planned->input, fused->elements, element);
    point_at(&tile->weights, tr_weight_notes_of(worker)->weights, &weights->layout, fused->weights, element);
    (fused->loop == TR_FUSED_ROWS     ? kernel->rows
     : fused->loop == TR_FUSED_NARROW ? kernel->narrow
                                      : kernel->columns)(tile);
}

/* Runs a tile of one block that leaves few states, and keeps `count` of them from number `skipped` on. */
static void run_loop_for_some(const tr_worker *worker, tr_weighted_tile *tile, int64_t element, int64_t skipped,
                              int64_t count)
{
    const tr_kernel_facts *facts = &tr_kernels[worker->planned->pass.kernel];
    const tr_states target = tile->target;
    _Alignas(TR_MAX_VECTOR_BYTES) char spare[2][TR_NARROW_VECTORS * TR_ORDER_LANES * TR_MAX_VECTOR_BYTES];
    tile->target = (tr_states){spare[0], sizeof spare[0]};
    run_loop(worker, tile, element);
    for (int plane = 0; plane < facts->planes; plane++)
        memcpy(target.data + plane * target.plane_stride, spare[plane] + skipped * facts->lane_bytes,
               (size_t)(count * facts->lane_bytes));
}

/* The next two run one tile of the subblock that starts at `element`. It gives up to `count` outputs, from number
 * `output` of that subblock on. They return how many. */
static int64_t run_whole_rows(const tr_worker *worker, tr_weighted_tile *tile, int64_t element, int64_t output,
                              int64_t count)
{
    const int64_t width = worker->planned->levels->width;
    tile->columns = worker->plan->weights.fused.columns;
    if (output == 0 && count >= width) {
        run_loop(worker, tile, element);
        return tile->blocks * width;
    }
    count = tr_min(count, width - output);
    run_loop_for_some(worker, tile, element, output, count);
    return count;
}

static int64_t run_columns(const tr_worker *worker, tr_weighted_tile *tile, int64_t element, int64_t output,
                           int64_t count)
{
    const tr_fused_level *fused = &worker->plan->weights.fused;
    const int64_t vector = worker->plan->isa->vector_bytes / tr_state_bytes(worker->planned->levels);
    const int64_t column = output % fused->columns;
    const int64_t in_segment = column % fused->segment;
    const int64_t wanted = tr_min(count, fused->segment - in_segment);
    tile->columns = wanted <= fused->widest
                        ? wanted
                        : tr_round_up(tr_ceil_div(wanted, tr_ceil_div(wanted, fused->widest)), TR_ORDER_LANES);
    tile->first_lane = (int)(output / fused->columns);
    tile->lane_count = tile->columns < fused->columns ? 1
                                                      : (int)tr_min(tr_min(count, fused->widest) / fused->columns,
                                                                    tile->lanes_left - tile->first_lane);
    if (tile->columns < fused->columns || tile->lane_count < tile->lanes_left)
        tile->blocks = 1;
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

static int64_t run_tiles(const tr_worker *worker, int64_t first, int64_t count, tr_states target)
{
    const tr_level *level = worker->planned->levels;
    const tr_fused_level *fused = &worker->plan->weights.fused;
    const int64_t width = level[fused->level].width;
    tr_weighted_tile tile;
    tile.weight_per_row = fused->weight_per_row;
    tile.lanes = fused->lanes;
    tile.lanes_left = (int)(width / fused->columns);
    tile.cache_tree = worker->scratch + fused->cache_tree;
    tile.cache_tree_stride = fused->cache_tree_bytes;
    tile.is_cached = fused->is_cached;
    for (int64_t done = 0; done < count;) {
        const int64_t output = (first + done) % width;
        const int64_t block = (first + done) / width / level->subblocks;
        const int64_t start = (first + done) / width % level->subblocks * level->subblock;
        const int64_t blocks = tr_min((count - done) / width, fused->period - block % fused->period);
        tile.rows = tr_min(level->subblock, level->block - start) / fused->columns;
        tile.blocks = level->subblocks > 1 || output > 0 ? 1 : tr_max(1, blocks);
        tile.target = (tr_states){target.data + done * tr_state_bytes(level), target.plane_stride};
        done += (fused->loop == TR_FUSED_COLUMNS ? run_columns : run_whole_rows)(
            worker, &tile, block * level->block + start, output, count - done);
    }
    return count;
}

/* Takes whole vectors of states, and stops where a load would pass the end of the input. */
static int64_t run_fold(const tr_worker *worker, int64_t first, int64_t count, tr_states target)
{
    const tr_level *level = worker->planned->levels;
    const tr_layout *input = &worker->planned->input;
    const int64_t per_vector = tr_blocks_per_vector(level->fold);
    const int64_t block = first / level->width;
    const int64_t spare_blocks = tr_ceil_div(worker->plan->isa->vector_bytes / tr_state_bytes(level), level->block);
    const int64_t safe_blocks = tr_max(0, level->outputs / level->width - spare_blocks - block);
    const int64_t vectors = first % level->width ? 0 : tr_min(count / level->width, safe_blocks) / per_vector;
    worker->plan->weights.fused.kernel->fold(
        level->fold, worker->input + input->origin + block * level->block * input->element_bytes,
        tr_weight_notes_of(worker)->weights, vectors, target);
    return vectors * per_vector * level->width;
}

int64_t tr_produce_fused(const tr_worker *worker, int64_t first, int64_t count, tr_states target)
{
    tr_begin_products();
    const int64_t done =
        (worker->plan->weights.fused.loop == TR_FUSED_FOLD ? run_fold : run_tiles)(worker, first, count, target);
    tr_end_products(worker);
    return done;
}
