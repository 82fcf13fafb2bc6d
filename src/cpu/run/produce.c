#include "cpu/run/produce.h"

#include <string.h>

#include "cpu/run/crossing.h"
#include "cpu/run/fused.h"
#include "cpu/run/positions.h"
#include "cpu/run/stage.h"

/* Where a tile lies in the flat array below its level. It is several whole subblocks, or some columns of one. */
typedef struct bounds {
    int64_t start;  /* The tile's first element. */
    int64_t length; /* The elements in each subblock. */
    int64_t block;  /* The block that holds the first subblock. */
    int64_t subblocks, column, columns;
    bool of_segments;   /* `subblocks` counts the segments of one subblock, which the loop treats as blocks. */
    const char *shifts; /* For a TR_SHIFTED kernel. */
} bounds;

static tr_kernel kernel_of(const tr_worker *worker, int index)
{
    const tr_kernel rescue = worker->planned->first_kernel[worker->tier];
    return worker->tier == 0 ? worker->planned->levels[index].kernel
           : index == 0      ? rescue
                             : tr_kernels[rescue].accumulator;
}

static const tr_kernel_loops *loops_of(const tr_worker *worker, int index)
{
    return worker->plan->isa->kernels[kernel_of(worker, index)];
}

static bool is_decided(const tr_worker *worker)
{
    return worker->decided && atomic_load_explicit(worker->decided, memory_order_relaxed);
}

/* Fills a level's buffer from byte `offset` on. Zeros follow, so that spare lanes raise no floating-point flag. */
static void fetch(tr_worker *worker, int index, int64_t first, int64_t count, ptrdiff_t offset)
{
    const tr_level *level = &worker->planned->levels[index];
    const tr_kernel_facts *facts = &tr_kernels[level->kernel];
    char *target = worker->scratch + level->buffer + offset;
    if (index > 0)
        tr_produce(worker, index - 1, first, count, (tr_states){target, level->buffer_bytes});
    else if (count > 0)
        tr_stage(worker, first, count, target);
    memset(target + count * facts->input_bytes, 0, TR_MAX_VECTOR_BYTES);
    if (facts->traits & TR_MASKED) {
        char *mask = worker->scratch + level->buffer + level->buffer_bytes + offset / facts->input_bytes;
        if (count > 0)
            tr_gather_mask(worker, first, count, mask);
        memset(mask + count, 0, TR_MAX_VECTOR_BYTES);
    }
}

/* The next three set a source's fields one by one, as building it elsewhere and copying it would stall a small tile. */
static void start_source(tr_source *source, const tr_worker *worker, int index, const char *shifts)
{
    source->key = index == 0 ? &worker->planned->pass.args.key : &worker->planned->pass.state_key;
    source->shifts = shifts;
    source->ahead = source->plane_stride = 0;
    source->mask_base = 0;
}

/* Points a source at the first `bytes` of a level's buffer. */
static void read_buffer(tr_source *source, const tr_worker *worker, const tr_level *level, int64_t bytes)
{
    const char *buffer = worker->scratch + level->buffer;
    source->data = buffer;
    source->plane_stride = level->buffer_bytes;
    source->end = buffer + bytes + TR_MAX_VECTOR_BYTES;
    source->mask_base =
        tr_mask_base(buffer, (uintptr_t)buffer + (uintptr_t)level->buffer_bytes, tr_kernels[level->kernel].input_bytes);
}

/* Points a source at a direct level's input from element `start` on: the caller's tensor, or a shared level's slots. */
static void read_in_place(tr_source *source, const tr_worker *worker, int index, int64_t start)
{
    const tr_planned_pass *planned = worker->planned;
    if (index == 0) {
        source->data = worker->input + tr_layout_offset(&planned->input, start);
        source->end = worker->input + planned->input.highest;
        source->ahead = planned->input.ahead;
        source->mask_base = tr_mask_base(worker->input, (uintptr_t)worker->mask, planned->input.element_bytes);
        return;
    }
    const char *slots = worker->shared + tr_shared(planned, index - 1)->slots;
    const tr_level *level = &planned->levels[index];
    const int64_t size = tr_kernels[level->kernel].input_bytes;
    source->data = slots + start * size;
    source->plane_stride = planned->shared_bytes;
    source->end = slots + level[-1].outputs * size + TR_MAX_VECTOR_BYTES;
}

/* Narrows a tile to the rest of one segment, or to as many whole segments as are evenly spaced and equally tall. */
static void take_segments(const tr_level *level, bounds *at)
{
    const int64_t segment = at->column / level->segment;
    const int64_t inside = at->column - segment * level->segment;
    const int64_t last_width = (at->length - 1) % level->width + 1;
    const int64_t even = at->column < last_width ? tr_min(at->columns, last_width - at->column) : at->columns;
    at->of_segments = inside == 0 && even >= 2 * level->segment;
    if (at->of_segments)
        at->subblocks = tr_min(even / level->segment, level->period - at->start / level->segment % level->period);
    at->columns = tr_min(at->columns, level->segment - inside);
}

/* Returns the largest tile that gives the level's outputs from `first` on, but no more than `count` of them. */
static bounds next_tile(const tr_level *level, int64_t first, int64_t count)
{
    const int64_t row = first < level->width ? 0 : first / level->width;
    const int64_t subblock = level->subblocks == 1 ? 0 : row % level->subblocks;
    bounds at = {.block = level->subblocks == 1 ? row : row / level->subblocks, .subblocks = 1};
    at.column = first - row * level->width;
    at.start = at.block * level->block + subblock * level->subblock + at.column;
    at.length = tr_min(level->subblock, level->block - subblock * level->subblock);
    at.columns = tr_min(count, level->width - at.column);
    if (at.columns < level->width || level->tile_blocks == 0) {
        at.columns = tr_min(at.columns, level->tile_width);
        if (level->direct && level->segment < level->width)
            take_segments(level, &at);
        return at;
    }
    at.subblocks = tr_min(count == level->width ? 1 : count / level->width, level->tile_blocks);
    if (level->subblocks > 1)
        at.subblocks = tr_min(at.subblocks, tr_max(1, level->subblocks - 1 - subblock));
    else if (level->direct && level->period < INT64_MAX)
        at.subblocks = tr_min(at.subblocks, level->period - at.block % level->period);
    return at;
}

static void run_fold(tr_worker *worker, int index, bounds at, tr_states target)
{
    const tr_level *level = &worker->planned->levels[index];
    const tr_kernel_facts *facts = &tr_kernels[level->kernel];
    const int64_t start = at.start - at.column;
    tr_source source;
    start_source(&source, worker, index, at.shifts);
    if (level->direct) {
        read_in_place(&source, worker, index, start);
    } else {
        fetch(worker, index, start, at.subblocks * level->block, 0);
        read_buffer(&source, worker, level, at.subblocks * level->block * facts->input_bytes);
    }
    if (at.columns == level->width) {
        loops_of(worker, index)->fold(level->fold, &source, at.subblocks, target);
        return;
    }
    /* Only part of one block's results is wanted. */
    _Alignas(TR_MAX_VECTOR_BYTES) char whole[TR_MAX_PLANES][TR_MAX_VECTOR_BYTES];
    loops_of(worker, index)->fold(level->fold, &source, 1, (tr_states){whole[0], sizeof whole[0]});
    for (int plane = 0; plane < tr_kernels[kernel_of(worker, index)].planes; plane++)
        memcpy(target.data + plane * target.plane_stride, whole[plane] + at.column * facts->lane_bytes,
               (size_t)(at.columns * facts->lane_bytes));
}

/* Makes a tile of as many whole leaves as lie in evenly spaced runs from element `start` on, within `rows` rows.
 * Returns false if there is none. */
static bool read_over_gaps(tr_tile *tile, const tr_worker *worker, int64_t start, int64_t rows)
{
    const tr_dim *dims = worker->planned->input.dims;
    const int64_t evenly_spaced = dims[0].size * dims[1].size;
    const int size = worker->planned->input.element_bytes;
    const ptrdiff_t run = dims[0].size * size;
    tile->rows = tr_round_down(tr_min(rows, (evenly_spaced - start % evenly_spaced) / tile->width), TR_LEAF_ROWS);
    if (tile->rows == 0)
        return false;
    tile->unfinished = true;
    tile->gaps = (tr_gaps){run, dims[1].stride - dims[0].size * dims[0].stride, run - start % dims[0].size * size,
                           dims[0].stride == 0};
    read_in_place(&tile->source, worker, 0, start);
    return true;
}

/* Feeds a tile that is too tall for the level's buffer through it, in whole leaves. Returns whether it ended early. */
static bool feed_by_leaves(tr_worker *worker, int index, bounds at, tr_tile *tile)
{
    const tr_level *level = &worker->planned->levels[index];
    const int64_t size = tr_kernels[level->kernel].input_bytes;
    const bool whole_rows = at.columns == level->width;
    int64_t rows = tile->rows;
    const int64_t last_width = tile->last_width;
    tile->row_stride = whole_rows ? at.columns * size : tr_padded(at.columns * size);
    const int64_t room = level->buffer_bytes - (whole_rows ? TR_MAX_VECTOR_BYTES : 0);
    const bool over_gaps = level->steps_over_gaps && whole_rows;
    const int64_t rows_at_once = over_gaps ? TR_LEAF_ROWS : tr_round_down(room / tile->row_stride, TR_LEAF_ROWS);

    for (int64_t done = 0; done < rows && !is_decided(worker); done += tile->rows) {
        if (index > 0 && worker->horizon && tr_is_past_horizon(worker, index - 1, at.start + done * level->width))
            rows = done + 1;
        const int64_t start = at.start + done * level->width;
        tile->leaves_before = done / TR_LEAF_ROWS;
        if (over_gaps && read_over_gaps(tile, worker, start, rows - done - 1)) {
            loops_of(worker, index)->columns(tile);
            tile->gaps.run = 0;
            continue;
        }
        tile->rows = tr_min(rows - done, rows_at_once);
        tile->unfinished = done + tile->rows < rows;
        tile->last_width = tile->unfinished ? at.columns : last_width;
        const int64_t full_rows = tile->rows - 1;
        for (int64_t row = 0; !whole_rows && row < full_rows; row++)
            fetch(worker, index, start + row * level->width, at.columns, row * tile->row_stride);
        if (whole_rows)
            fetch(worker, index, start, full_rows * at.columns + tile->last_width, 0);
        else
            fetch(worker, index, start + full_rows * level->width, tile->last_width, full_rows * tile->row_stride);
        read_buffer(&tile->source, worker, level, full_rows * tile->row_stride + tile->last_width * size);
        if (loops_of(worker, index)->columns(tile))
            return true;
    }
    return false;
}

/* Runs the columns loop or the rows loop. Returns whether the tile's last block ended early. */
static bool run_tile(tr_worker *worker, int index, bounds at, tr_states target)
{
    const tr_level *level = &worker->planned->levels[index];
    /* The fields are set one by one, as gcc would first clear them all with an instruction that is slow to start. */
    tr_tile tile;
    start_source(&tile.source, worker, index, at.shifts);
    tile.target = target;
    tile.blocks = at.subblocks;
    tile.rows = at.length - at.column <= 0 ? 1 : tr_ceil_div(at.length - at.column, level->width);
    tile.width = at.columns;
    tile.trees = level->trees;
    tile.block_stride = tile.leaves_before = 0;
    tile.unfinished = false;
    tile.gaps.run = 0;
    tile.cache_tree = worker->scratch + level->cache_tree;
    tile.cache_tree_stride = level->cache_tree_bytes;
    tile.one_result = level->one_result;
    tile.decided = worker->decided;
    tile.last_width = tr_max(0, tr_min(at.length - at.column - (tile.rows - 1) * level->width, at.columns));

    if (level->direct) {
        /* A tile past the end of a short last subblock has no elements, but still needs a place to point at. */
        read_in_place(&tile.source, worker, index, tile.last_width > 0 ? at.start : 0);
        tile.row_stride = level->row_stride;
        tile.block_stride =
            level->subblocks > 1 && !at.of_segments ? tile.rows * level->row_stride : level->block_stride;
    } else if (at.columns == level->width && level->tile_blocks > 0) {
        const int64_t size = tr_kernels[level->kernel].input_bytes;
        fetch(worker, index, at.start, at.subblocks * at.length, 0);
        read_buffer(&tile.source, worker, level, at.subblocks * at.length * size);
        tile.row_stride = level->width * size;
        tile.block_stride = at.length * size;
    } else {
        return feed_by_leaves(worker, index, at, &tile);
    }
    if (!level->along_rows)
        return loops_of(worker, index)->columns(&tile);
    loops_of(worker, index)->rows(&tile);
    return false;
}

void tr_produce(tr_worker *worker, int level, int64_t first, int64_t count, tr_states target)
{
    if (tr_is_fused(worker, level)) {
        const int64_t fused = tr_produce_fused(worker, first, count, target);
        first += fused;
        count -= fused;
        target.data += fused * tr_state_bytes(worker->planned->levels);
    }
    const tr_planned_pass *planned = worker->planned;
    const tr_level *own = &planned->levels[level];
    const bool locates = level == 0 && planned->positions.locates;
    while (count > 0 && !is_decided(worker)) {
        if (worker->horizon && tr_is_past_horizon(worker, level, first)) {
            tr_fill_with_losers(own, target, count);
            return;
        }
        bounds at = next_tile(own, first, count);
        const int64_t done = at.subblocks * at.columns;
        if (level == 0 && tr_kernel_takes_shifts(planned)) /* The fold loop takes whole blocks. */
            at.shifts = own->fold ? tr_stage_shifts(worker, first - at.column, at.subblocks * own->width)
                                  : tr_stage_shifts(worker, first, done);
        const tr_states states = locates ? tr_keys_and_rows(worker) : target;
        if (own->fold)
            run_fold(worker, level, at, states);
        else if (run_tile(worker, level, at, states) && locates)
            tr_lower_horizon(worker, at.start - at.column);
        if (locates)
            tr_locate(worker, first, done, target);
        first += done;
        count -= done;
        target.data += done * tr_state_bytes(own);
    }
}
