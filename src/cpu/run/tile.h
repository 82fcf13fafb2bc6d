/* Describing a level's tiles to its loops. The fields are set one by one: gcc would first clear a whole structure with
 * an instruction that is slow to start, and building one elsewhere and copying it would stall a small tile. */
#ifndef TR_CPU_RUN_TILE_H
#define TR_CPU_RUN_TILE_H

#include "cpu/run/turns.h"
#include "cpu/run/worker.h"

static inline tr_kernel tr_kernel_of(const tr_worker *worker, int index)
{
    const tr_kernel rescue = worker->planned->first_kernel[worker->tier];
    return worker->tier == 0 ? worker->planned->levels[index].kernel
           : index == 0      ? rescue
                             : tr_kernels[rescue].accumulator;
}

static inline const tr_kernel_loops *tr_loops_of(const tr_worker *worker, int index)
{
    return worker->plan->isa->kernels[tr_kernel_of(worker, index)];
}

/* Starts a tile of level `index`, whose blocks and rows are spaced as in a direct level's input. It has yet to be
 * pointed at that input, or at a buffer. */
static inline void tr_start_tile(tr_tile *tile, const tr_worker *worker, int index, tr_block_shape shape,
                                 tr_states target)
{
    const tr_level *level = &worker->planned->levels[index];
    tile->source.key = index == 0 ? &worker->planned->pass.args.key : &worker->planned->pass.state_key;
    tile->source.shifts = NULL;
    tile->source.ahead = tile->source.plane_stride = 0;
    tile->source.mask_base = 0;
    tile->target = target;
    tile->blocks = shape.blocks;
    tile->rows = shape.rows;
    tile->width = tile->last_width = shape.columns;
    tile->block_stride = level->block_stride;
    tile->row_stride = level->row_stride;
    tile->trees = level->trees;
    tile->row_ahead = level->row_ahead;
    tile->next = shape.columns < level->width ? shape.columns * worker->planned->input.element_bytes
                                              : shape.blocks * level->block_stride;
    tile->leaves_before = 0;
    tile->unfinished = false;
    tile->gaps.run = 0;
    tile->cache_tree = worker->scratch + level->cache_tree;
    tile->cache_tree_stride = level->cache_tree_bytes;
    tile->one_result = level->one_result;
    tile->decided = worker->decided;
}

/* Points a source at the caller's tensor, `offset` bytes from the caller's pointer. */
static inline void tr_read_input(tr_source *source, const tr_worker *worker, ptrdiff_t offset)
{
    const tr_layout *input = &worker->planned->input;
    source->data = worker->input + offset;
    source->end = worker->input + input->highest;
    source->ahead = input->ahead;
    source->mask_base = tr_mask_base(worker->input, (uintptr_t)worker->mask, input->element_bytes);
}

/* Gives a tile to the level's loop. Returns whether its last block ended early. */
static inline bool tr_run_loop(const tr_worker *worker, int index, const tr_tile *tile)
{
    const tr_level *level = &worker->planned->levels[index];
    const tr_kernel_loops *loops = tr_loops_of(worker, index);
    if (tr_uses_columns(level) && level->turns == 1)
        return loops->columns(tile);
    if (level->turns > 1)
        tr_run_in_turns(level, tr_kernel_of(worker, index), loops, tile);
    else if (level->fold)
        loops->fold(level->fold, &tile->source, tile->blocks, tile->target);
    else
        loops->rows(tile);
    return false;
}

#endif
