#include "cpu/run/produce.h"

#include <string.h>

#include "cpu/run/crossing.h"
#include "cpu/run/fused.h"
#include "cpu/run/positions.h"
#include "cpu/run/stage.h"
#include "cpu/run/tile.h"

/* Where a tile lies in the flat array below its level. It is several whole subblocks, or some columns of one. */
typedef struct bounds {
    int64_t start;  /* The tile's first element. */
    int64_t length; /* The elements in each subblock. */
    int64_t block;  /* The block that holds the first subblock. */
    int64_t subblocks, column, columns;
    bool of_segments;   /* `subblocks` counts the segments of one subblock, which the loop treats as blocks. */
    const char *shifts; /* For a TR_SHIFTED kernel. */
} bounds;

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
        tr_read_input(source, worker, tr_layout_offset(&planned->input, start));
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
static inline bounds next_tile(const tr_level *level, int64_t first, int64_t count)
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

    /* If only part of one block's results is wanted, all of them go here first. */
    _Alignas(TR_MAX_VECTOR_BYTES) char whole[TR_MAX_PLANES][TR_MAX_VECTOR_BYTES];
    const bool is_part = at.columns < level->width;
    tr_tile tile;
    tr_start_tile(&tile, worker, index, (tr_block_shape){.blocks = at.subblocks},
                  is_part ? (tr_states){whole[0], sizeof whole[0]} : target);
    tile.source.shifts = at.shifts;
    if (level->direct) {
        read_in_place(&tile.source, worker, index, start);
    } else {
        fetch(worker, index, start, at.subblocks * level->block, 0);
        read_buffer(&tile.source, worker, level, at.subblocks * level->block * facts->input_bytes);
    }
    tr_run_loop(worker, index, &tile);
    for (int plane = 0; is_part && plane < tr_kernels[tr_kernel_of(worker, index)].planes; plane++)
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
            tr_loops_of(worker, index)->columns(tile);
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
        if (tr_loops_of(worker, index)->columns(tile))
            return true;
    }
    return false;
}

/* Starts the tile for the columns loop or the rows loop, and points it at the input if the level is direct. */
static inline void start_tile(tr_tile *tile, const tr_worker *worker, int index, bounds at, tr_states target)
{
    const tr_level *level = &worker->planned->levels[index];
    const int64_t rows = at.length - at.column <= 0 ? 1 : tr_ceil_div(at.length - at.column, level->width);
    tr_start_tile(tile, worker, index, (tr_block_shape){at.subblocks, rows, at.columns}, target);
    tile->source.shifts = at.shifts;
    tile->last_width = tr_max(0, tr_min(at.length - at.column - (rows - 1) * level->width, at.columns));
    if (!level->direct)
        return;
    /* A tile past the end of a short last subblock has no elements, but still needs a place to point at. */
    read_in_place(&tile->source, worker, index, tile->last_width > 0 ? at.start : 0);
    if (level->subblocks > 1 && !at.of_segments)
        tile->block_stride = rows * level->row_stride;
}

/* Runs the columns loop or the rows loop. Returns whether the tile's last block ended early. */
static bool run_tile(tr_worker *worker, int index, bounds at, tr_states target)
{
    const tr_level *level = &worker->planned->levels[index];
    tr_tile tile;
    start_tile(&tile, worker, index, at, target);
    if (!level->direct) {
        if (at.columns < level->width || level->tile_blocks == 0)
            return feed_by_leaves(worker, index, at, &tile);
        const int64_t size = tr_kernels[level->kernel].input_bytes;
        fetch(worker, index, at.start, at.subblocks * at.length, 0);
        read_buffer(&tile.source, worker, level, at.subblocks * at.length * size);
        tile.row_stride = level->width * size;
        tile.block_stride = at.length * size;
    }
    return tr_run_loop(worker, index, &tile);
}

/* A sum of bytes cuts each long row into subblocks, of which the last may be shorter, and so takes two small tiles for
 * each. Finding those anew would take as long as reading them. So this takes as many whole blocks of the first level as
 * it can with the same two, if `first` starts one. Returns the outputs that it made. */
static int64_t run_cut_blocks(const tr_worker *worker, int64_t first, int64_t count, tr_states target)
{
    const tr_level *level = worker->planned->levels;
    const int64_t outputs = level->subblocks * level->width;
    if (count < 2 * outputs || first % outputs != 0)
        return 0;
    const int64_t before_last = outputs - level->width;
    const int state_bytes = tr_state_bytes(level);
    tr_tile tiles[2];
    start_tile(&tiles[0], worker, 0, next_tile(level, first, before_last), target);
    start_tile(&tiles[1], worker, 0, next_tile(level, first + before_last, level->width),
               (tr_states){target.data + before_last * state_bytes, target.plane_stride});
    const tr_kernel_loops *loops = tr_loops_of(worker, 0);
    for (int64_t blocks = count / outputs;;) {
        loops->columns(&tiles[0]);
        loops->columns(&tiles[1]);
        if (--blocks == 0)
            return tr_round_down(count, outputs);
        for (int i = 0; i < 2; i++) {
            tiles[i].source.data += level->block_stride;
            tiles[i].target.data += outputs * state_bytes;
        }
    }
}

/* Returns the outputs that the tile made. */
static int64_t run_next_tile(tr_worker *worker, int index, int64_t first, int64_t count, tr_states target)
{
    const tr_planned_pass *planned = worker->planned;
    const tr_level *level = &planned->levels[index];
    const bool locates = index == 0 && planned->positions.locates;
    bounds at = next_tile(level, first, count);
    const int64_t done = at.subblocks * at.columns;
    if (index == 0 && tr_kernel_takes_shifts(planned)) /* The fold loop takes whole blocks. */
        at.shifts = level->fold ? tr_stage_shifts(worker, first - at.column, at.subblocks * level->width)
                                : tr_stage_shifts(worker, first, done);
    const tr_states states = locates ? tr_keys_and_rows(worker) : target;
    if (level->fold)
        run_fold(worker, index, at, states);
    else if (run_tile(worker, index, at, states) && locates)
        tr_lower_horizon(worker, at.start - at.column);
    if (locates)
        tr_locate(worker, first, done, target);
    return done;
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
    const bool has_cut_blocks = level == 0 && own->subblocks > 1 && planned->pass.value_bits > 0 && own->direct &&
                                planned->input.dense && own->tile_blocks == INT64_MAX;
    while (count > 0 && !is_decided(worker)) {
        if (worker->horizon && tr_is_past_horizon(worker, level, first)) {
            tr_fill_with_losers(own, target, count);
            return;
        }
        int64_t done = has_cut_blocks ? run_cut_blocks(worker, first, count, target) : 0;
        if (done == 0)
            done = run_next_tile(worker, level, first, count, target);
        first += done;
        count -= done;
        target.data += done * tr_state_bytes(own);
    }
}
