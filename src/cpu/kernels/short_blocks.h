/* The columns loop for blocks of up to four leaves, where the cost of starting and ending each block matters most. */
#ifndef TR_CPU_KERNELS_SHORT_BLOCKS_H
#define TR_CPU_KERNELS_SHORT_BLOCKS_H

#include "cpu/kernels/leaf.h"

enum {
    MEDIUM_ROWS = 4 * TR_LEAF_ROWS,
    MEDIUM_STREAMS = 2 * TR_LEAF_ROWS /* The limit for rows that lie apart, as the hardware prefetches only so many. */
};

/* Loads the last of `rows` rows, which has only `left` more columns. */
INLINE state load_last_row(const kernel *f, const leaf *at, int rows, int64_t left)
{
    if (left >= lanes_of(f))
        return load_row(f, at, rows - 1);
    return left > 0 ? only(f, vec_first_bytes(left * f->accumulator->lane_bytes), load_row(f, at, rows - 1))
                    : identity(f);
}

/* Reduces blocks of one leaf that are at most a vector wide. */
INLINE void narrow_blocks(const kernel *f, const tr_tile *tile, int rows, int trees)
{
    const tr_tile t = *tile;
    const vec present = vec_first_bytes(t.last_width * f->accumulator->lane_bytes);
    leaf at = {reader_of(f, &t.source), t.row_stride};
    char *to = t.target.data;
    for (int64_t b = 0; b < t.blocks; b++, at.from.at += t.block_stride, to += t.width * f->accumulator->lane_bytes) {
        prefetch(f, at.from.at + at.from.ahead, rows);
        shift_on(f, &at.from, t.source.shifts, to - t.target.data);
        const state last = only(f, present, load_row(f, &at, rows - 1));
        store_state(f, to, t.target.plane_stride, merge_rows(f, &at, rows, trees, last));
    }
}

/* Reduces blocks of one leaf that are wider than a vector. */
INLINE void wide_blocks(const kernel *f, const tr_tile *tile, int rows, int trees)
{
    const tr_tile t = *tile;
    const int lane_bytes = f->accumulator->lane_bytes;

    leaf at = {reader_of(f, &t.source), t.row_stride};
    for (int64_t b = 0; b < t.blocks; b++) {
        at.from.at = t.source.data + b * t.block_stride;
        char *to = t.target.data + b * t.width * lane_bytes;
        const char *end = to + t.width * lane_bytes;
        for (int64_t left = t.last_width; to < end; left -= lanes_of(f), at.from.at += load_bytes(f), to += VEC_BYTES) {
            if (__builtin_constant_p(rows) && rows == 1)
                prefetch(f, at.from.at + at.from.ahead, 1);
            shift_on(f, &at.from, t.source.shifts, to - t.target.data);
            const state last = load_last_row(f, &at, rows, left);
            store_state(f, to, t.target.plane_stride, merge_rows(f, &at, rows, trees, last));
        }
    }
}

/* Reduces one column of vectors in registers: up to three whole leaves, and then `last_rows` rows. The last row has
 * only `left` more columns. If it has none, the row before it is loaded and discarded, so as to stay in bounds. */
INLINE state medium_column(const kernel *f, leaf at, bool prefetches, const char *ahead, int leaves, int last_rows,
                           int64_t left)
{
    state first_two = identity(f);
    state third = first_two;
    for (int i = 0; i < leaves; i++, at.from.at += TR_LEAF_ROWS * at.row_stride) {
        if (prefetches)
            prefetch(f, ahead + (ptrdiff_t)i * TR_LEAF_ROWS * load_bytes(f), TR_LEAF_ROWS);
        third = merge_eight(f, &at);
        first_two = i == 0 ? third : i == 1 ? merge(f, first_two, third) : first_two;
    }
    if (prefetches)
        prefetch(f, ahead + (ptrdiff_t)leaves * TR_LEAF_ROWS * load_bytes(f), last_rows);
    const vec present = vec_first_bytes(tr_max(0, tr_min(left, lanes_of(f))) * f->accumulator->lane_bytes);
    const state s =
        merge_in_one_tree(f, &at, last_rows, only(f, present, load_row(f, &at, last_rows - 1 - (left <= 0))));
    return merge(f, first_two, leaves == 3 ? merge(f, third, s) : s);
}

/* Reduces blocks of 2 to MEDIUM_ROWS rows. `rows_follow` is as for long_blocks. */
INLINE void medium_blocks(const kernel *f, const tr_tile *tile, bool rows_follow, int last_rows)
{
    const tr_tile t = *tile;
    const int64_t width = rows_follow ? TR_ORDER_LANES : t.width;
    const int leaves = (int)(t.rows - 1) / TR_LEAF_ROWS;
    leaf at = {reader_of(f, &t.source), rows_follow ? width * f->input_bytes : t.row_stride};
    for (int64_t b = 0; b < t.blocks; b++) {
        const char *block = t.source.data + b * t.block_stride;
        for (int64_t column = 0; column < width; column += lanes_of(f)) {
            const ptrdiff_t offset = (b * width + column) * f->accumulator->lane_bytes;
            const char *ahead = block + t.source.ahead + column * t.rows * f->input_bytes;
            at.from.at = block + column * f->input_bytes;
            shift_on(f, &at.from, t.source.shifts, offset);
            store_state(f, t.target.data + offset, t.target.plane_stride,
                        medium_column(f, at, rows_follow, ahead, leaves, last_rows, t.last_width - column));
        }
    }
}

/* Plain float32 and float64 sums do so little with each vector that a branch on the height of the last leaf would slow
 * them, so they get a loop for each height. */
INLINE void medium_rows(const kernel *f, const tr_tile *tile, int last_rows)
{
    if (f->load || f->accumulator->planes > 1) {
        medium_blocks(f, tile, true, last_rows);
        return;
    }
    UNROLLED
    for (int rows = 1; rows <= TR_LEAF_ROWS; rows++)
        if (rows == last_rows)
            medium_blocks(f, tile, true, rows);
}

/* The caller has checked that every load is in bounds. The fewer the rows, the more it pays to make them a constant. */
INLINE void short_blocks(const kernel *f, const tr_tile *tile)
{
    const int rows = (int)tile->rows;
    const int trees = f->accumulator->traits & TR_ORDERED && rows > 2 ? tile->trees : 1;
    const int last_rows = (rows - 1) % TR_LEAF_ROWS + 1;
    const bool ordered = f->accumulator->traits & TR_ORDERED;
    if (ordered && is_row(f, tile) && rows > (lanes_of(f) < TR_ORDER_LANES ? 1 : TR_LEAF_ROWS)) {
        medium_rows(f, tile, last_rows);
    } else if (ordered && rows > TR_LEAF_ROWS) {
        medium_blocks(f, tile, false, last_rows);
    } else if (tile->width <= lanes_of(f)) {
        if (rows == 2)
            narrow_blocks(f, tile, 2, 1);
        else if (rows == 3)
            narrow_blocks(f, tile, 3, trees == 1 ? 1 : 2);
        else if (rows == 4)
            narrow_blocks(f, tile, 4, trees == 1 ? 1 : 2);
        else
            narrow_blocks(f, tile, rows, trees);
    } else if (rows == 1) {
        wide_blocks(f, tile, 1, 1);
    } else if (rows == 2) {
        wide_blocks(f, tile, 2, 1);
    } else if (rows == 3 && trees == 1) {
        wide_blocks(f, tile, 3, 1);
    } else if (trees == 1) {
        wide_blocks(f, tile, rows, 1);
    } else {
        wide_blocks(f, tile, rows, trees);
    }
}

/* Gives a tile of few rows to short_blocks, except for any blocks at the end whose loads would pass the end of the
 * source. long_blocks takes those, and every other tile. */
static __attribute__((noinline, unused)) bool share_tile(const kernel *f, void (*run_short)(const tr_tile *),
                                                         bool (*run_long)(const tr_tile *), const tr_tile *tile)
{
    const int64_t most_rows = !(f->accumulator->traits & TR_ORDERED) ? TR_LEAF_ROWS
                              : is_row(f, tile)                      ? MEDIUM_ROWS
                                                                     : MEDIUM_STREAMS;
    if (tile->rows > most_rows || tile->leaves_before > 0 || tile->unfinished)
        return run_long(tile);
    const int64_t spare = load_bytes(f) - 1; /* Rows are read in whole loads, and even an empty last row takes one. */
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
    rest.target.data += safe.blocks * tile->width * f->accumulator->lane_bytes;
    if (rest.source.shifts)
        rest.source.shifts += rest.target.data - tile->target.data;
    return run_long(&rest);
}

#endif
