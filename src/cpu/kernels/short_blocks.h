/* Tiles whose blocks are a single leaf, where any work for each block would show. */
#ifndef TR_CPU_KERNELS_SHORT_BLOCKS_H
#define TR_CPU_KERNELS_SHORT_BLOCKS_H

#include "cpu/kernels/leaf.h"

/* At most a vector wide. */
INLINE void narrow_blocks(const family *f, const tr_tile *tile, int rows, int lanes)
{
    const tr_tile t = *tile;
    const vec present = vec_first_bytes(t.last_width * f->algebra->lane_bytes);
    leaf at = {reader_of(f, &t.source), t.row_stride};
    char *to = t.target.data;
    for (int64_t b = 0; b < t.blocks; b++, at.from.at += t.block_stride, to += t.width * f->algebra->lane_bytes) {
        prefetch_beyond(f, at.from.at, rows);
        centre_on(f, &at.from, t.source.centres, to - t.target.data);
        const state last = only(f, present, load_row(f, &at, rows - 1));
        store_state(f, to, t.target.plane_stride, merge_rows(f, &at, rows, lanes, last));
    }
}

INLINE void wide_blocks(const family *f, const tr_tile *tile, int rows, int lanes)
{
    const tr_tile t = *tile;
    const int lane_bytes = f->algebra->lane_bytes;

    leaf at = {reader_of(f, &t.source), t.row_stride};
    for (int64_t b = 0; b < t.blocks; b++) {
        at.from.at = t.source.data + b * t.block_stride;
        char *to = t.target.data + b * t.width * lane_bytes;
        const char *end = to + t.width * lane_bytes;
        for (int64_t left = t.last_width; to < end; left -= lanes_of(f), at.from.at += load_bytes(f), to += VEC_BYTES) {
            if (__builtin_constant_p(rows) && rows == 1)
                prefetch_beyond(f, at.from.at, 1);
            centre_on(f, &at.from, t.source.centres, to - t.target.data);
            state last = identity(f);
            if (left >= lanes_of(f))
                last = load_row(f, &at, rows - 1);
            else if (left > 0)
                last = only(f, vec_first_bytes(left * lane_bytes), load_row(f, &at, rows - 1));
            store_state(f, to, t.target.plane_stride, merge_rows(f, &at, rows, lanes, last));
        }
    }
}

/* The caller has seen that every load is in bounds. The fewer the rows, the more it pays to make them a constant. */
INLINE void short_blocks(const family *f, const tr_tile *tile)
{
    const int rows = (int)tile->rows;
    const int lanes = f->algebra->traits & TR_ORDERED && rows > 2 ? tile->lanes : 1;
    if (tile->width <= lanes_of(f)) {
        if (rows == 2)
            narrow_blocks(f, tile, 2, 1);
        else if (rows == 3)
            narrow_blocks(f, tile, 3, lanes == 1 ? 1 : 2);
        else if (rows == 4)
            narrow_blocks(f, tile, 4, lanes == 1 ? 1 : 2);
        else
            narrow_blocks(f, tile, rows, lanes);
    } else if (rows == 1) {
        wide_blocks(f, tile, 1, 1);
    } else if (rows == 2) {
        wide_blocks(f, tile, 2, 1);
    } else if (rows == 3 && lanes == 1) {
        wide_blocks(f, tile, 3, 1);
    } else if (lanes == 1) {
        wide_blocks(f, tile, rows, 1);
    } else {
        wide_blocks(f, tile, rows, lanes);
    }
}

/* Gives single leaves to the short kernel, as far as whole vectors can be loaded, and the rest to the long one. */
static __attribute__((noinline, unused)) bool share_tile(const family *f, void (*run_short)(const tr_tile *),
                                                         bool (*run_long)(const tr_tile *), const tr_tile *tile)
{
    if (tile->rows > TR_LEAF_ROWS || tile->leaves_before > 0 || tile->unfinished)
        return run_long(tile);
    const int64_t spare = load_bytes(f) - 1; /* rows are read in whole loads, and the last one always once */
    const int64_t last_row_reach =
        (tile->rows - 1) * tile->row_stride + ((tr_max(tile->last_width, 1) * f->input_bytes + spare) & ~spare);
    const int64_t other_rows_reach =
        tr_max(0, (tile->rows - 2) * tile->row_stride) + ((tile->width * f->input_bytes + spare) & ~spare);
    const int64_t last_block = tr_max(0, (tile->blocks - 1) * tile->block_stride);
    const int64_t excess =
        last_block + tr_max(last_row_reach, other_rows_reach) - (tile->source.end - tile->source.data);
    if (excess <= 0) {
        run_short(tile);
        return false;
    }

    tr_tile safe = *tile;
    tr_tile rest = *tile;
    safe.blocks = tile->block_stride > 0 ? tr_max(0, tile->blocks - tr_ceil_div(excess, tile->block_stride)) : 0;
    run_short(&safe);
    rest.blocks -= safe.blocks;
    rest.source.data += safe.blocks * tile->block_stride;
    rest.target.data += safe.blocks * tile->width * f->algebra->lane_bytes;
    if (rest.source.centres)
        rest.source.centres += rest.target.data - tile->target.data;
    return run_long(&rest);
}

#endif
