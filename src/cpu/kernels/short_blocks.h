/* The columns loop for blocks of up to two leaves, where the cost of starting and ending each block matters most. */
#ifndef TR_CPU_KERNELS_SHORT_BLOCKS_H
#define TR_CPU_KERNELS_SHORT_BLOCKS_H

#include "cpu/kernels/wide_blocks.h"

/* A block whose rows follow each other is prefetched all at once, if it has at most so many bytes. */
enum { MOST_PREFETCHED = 1024, MOST_PREFETCHED_FROM_DRAM = 16384 };

/* The rows of a block may lie far apart, and the hardware prefetches only so many streams. A kernel of several planes
 * that does not round would gain too little from a second leaf to pay for its code. */
INLINE int most_short_rows(const kernel *f)
{
    return f->accumulator->planes == 1 || f->accumulator->traits & TR_ORDERED ? 2 * TR_LEAF_ROWS : TR_LEAF_ROWS;
}

/* Loads the last of `rows` rows, which has only `left` more columns. */
INLINE state load_last_row(const kernel *f, const leaf *at, int rows, int64_t left)
{
    if (left <= 0)
        return identity(f);
    const state s = load_row(f, at, rows - 1);
    return UNLIKELY(left < lanes_of(f)) ? only(f, vec_first_bytes(left * f->accumulator->lane_bytes), s) : s;
}

/* Reduces blocks of one leaf that are at most a vector wide. */
INLINE void narrow_blocks(const kernel *f, const tr_tile *tile, int rows, int trees)
{
    const tr_tile t = *tile;
    const vec present = vec_first_bytes(t.last_width * f->accumulator->lane_bytes);
    leaf at = {reader_of(f, &t.source), t.row_stride};
    const leaf_order order = order_of(rows, trees);
    char *to = t.target.data;
    for (int64_t b = 0; b < t.blocks; b++, at.from.at += t.block_stride, to += t.width * f->accumulator->lane_bytes) {
        prefetch(f, at.from.at + at.from.ahead, rows);
        shift_on(f, &at.from, t.source.shifts, to - t.target.data);
        const state last = only(f, present, load_row(f, &at, rows - 1));
        store_state(f, to, t.target.plane_stride, merge_rows(f, &at, &order, last));
    }
}

/* Reduces blocks of `rows` rows, which come after a whole leaf if `leaves` is 1. */
INLINE void wide_blocks(const kernel *f, const tr_tile *tile, int leaves, int rows, int trees, ptrdiff_t prefetched)
{
    const tr_tile t = *tile;
    const int lane_bytes = f->accumulator->lane_bytes;
    const ptrdiff_t leaf_bytes = (ptrdiff_t)leaves * TR_LEAF_ROWS * t.row_stride;
    const leaf_order order = order_of(rows, trees);

    leaf at = {reader_of(f, &t.source), t.row_stride};
    for (int64_t b = 0; b < t.blocks; b++) {
        at.from.at = t.source.data + b * t.block_stride;
        char *to = t.target.data + b * t.width * lane_bytes;
        const char *end = to + t.width * lane_bytes;
        for (ptrdiff_t line = 0; line < prefetched; line += TR_CACHE_LINE_BYTES)
            __builtin_prefetch(at.from.at + at.from.ahead + line);
        for (int64_t left = t.last_width; to < end; left -= lanes_of(f), at.from.at += load_bytes(f), to += VEC_BYTES) {
            if (__builtin_constant_p(rows) && rows == 1 && leaves == 0)
                prefetch(f, at.from.at + at.from.ahead, 1);
            shift_on(f, &at.from, t.source.shifts, to - t.target.data);
            leaf rest = at;
            rest.from.at += leaf_bytes;
            const state s = merge_rows(f, &rest, &order, load_last_row(f, &rest, rows, left));
            store_state(f, to, t.target.plane_stride, leaves ? merge(f, merge_eight(f, &at), s) : s);
        }
    }
}

/* Has a loop for each height from `lowest` to `highest`. Returns whether `rows` is one of those. */
INLINE bool wide_blocks_between(const kernel *f, const tr_tile *tile, int lowest, int highest, int leaves, int rows,
                                int trees, ptrdiff_t prefetched)
{
    UNROLLED
    for (int height = lowest; height <= highest; height++)
        if (height == rows)
            wide_blocks(f, tile, leaves, height, trees, prefetched);
    return rows >= lowest && rows <= highest;
}

INLINE bool narrow_blocks_between(const kernel *f, const tr_tile *tile, int lowest, int highest, int rows, int trees)
{
    UNROLLED
    for (int height = lowest; height <= highest; height++)
        if (height == rows)
            narrow_blocks(f, tile, height, trees);
    return rows >= lowest && rows <= highest;
}

/* The caller has checked that every load is in bounds. A wide block is prefetched as one stream of `prefetched` bytes.
 *
 * The fewer the rows, and the less a kernel does with each, the more it pays to make their number a constant. Up to
 * two rows merge alike in any number of trees, and up to four alike in two trees or four. */
INLINE void short_blocks(const kernel *f, const tr_tile *tile, ptrdiff_t prefetched)
{
    const int rows = (int)tile->rows;
    const bool ordered = f->accumulator->traits & TR_ORDERED;
    const bool bare = is_bare(f);
    const bool simple = f->accumulator->planes == 1;
    const int trees = !ordered || rows <= 2 ? 1 : rows <= 4 ? (int)tr_min(tile->trees, 2) : tile->trees;
    if (most_short_rows(f) > TR_LEAF_ROWS && rows > TR_LEAF_ROWS) {
        if (bare && ordered)
            wide_blocks_between(f, tile, 1, TR_LEAF_ROWS, 1, rows - TR_LEAF_ROWS, 1, prefetched);
        else
            wide_blocks(f, tile, 1, rows - TR_LEAF_ROWS, 1, prefetched);
    } else if (tile->width <= lanes_of(f)) {
        if (!simple || trees != (ordered && rows > 2 ? 2 : 1) ||
            !narrow_blocks_between(f, tile, 2, 4, rows, ordered ? 2 : 1))
            narrow_blocks(f, tile, rows, trees);
    } else if (bare && trees == 4) {
        wide_blocks_between(f, tile, 5, TR_LEAF_ROWS, 0, rows, 4, prefetched);
    } else if (bare && trees == 2) {
        wide_blocks_between(f, tile, 3, TR_LEAF_ROWS, 0, rows, 2, prefetched);
    } else if (bare) {
        wide_blocks_between(f, tile, 1, TR_LEAF_ROWS, 0, rows, 1, prefetched);
    } else if (trees > 1 ||
               !wide_blocks_between(f, tile, simple ? 1 : 2, simple && !ordered ? 3 : 2, 0, rows, 1, prefetched)) {
        if (is_light(f) && trees == 1)
            wide_blocks(f, tile, 0, rows, 1, prefetched);
        else
            wide_blocks(f, tile, 0, rows, trees, prefetched);
    }
}

/* Gives a tile of few rows to short_blocks, except for any blocks at the end whose loads would pass the end of the
 * source. long_blocks takes those, and every other tile. */
static __attribute__((noinline, unused)) bool share_tile(kernel_sizes k, int most_rows,
                                                         void (*run_short)(const tr_tile *, ptrdiff_t),
                                                         columns_fn *run_long, wide_leaf_fn *take_wide,
                                                         const tr_tile *tile)
{
    const bool is_wide = tile->row_ahead > 0 && tile->last_width == tile->width && tile->rows > 0;
    const bool is_short = tile->rows <= most_rows && tile->leaves_before == 0;
    if (tile->unfinished || !(is_wide || is_short))
        return run_long(tile);
    const int64_t spare = k.load_bytes - 1; /* Rows are read in whole loads, and even an empty last row takes one. */
    const int64_t last_row_reach =
        (tile->rows - 1) * tile->row_stride + ((tr_max(tile->last_width, 1) * k.input_bytes + spare) & ~spare);
    const int64_t other_rows_reach =
        tr_max(0, (tile->rows - 2) * tile->row_stride) + ((tile->width * k.input_bytes + spare) & ~spare);
    const int64_t last_block = tr_max(0, (tile->blocks - 1) * tile->block_stride);
    const int64_t excess =
        last_block + tr_max(last_row_reach, other_rows_reach) - (tile->source.end - tile->source.data);
    if (is_wide && excess + k.load_bytes <= 0)
        return wide_blocks_by_leaves(k, take_wide, tile);
    if (!is_short)
        return run_long(tile);
    const ptrdiff_t block_bytes = tile->rows * tile->row_stride;
    const ptrdiff_t ahead = tile->source.ahead;
    const ptrdiff_t most = ahead >= TR_FAR_AHEAD_BYTES ? tr_min(ahead, MOST_PREFETCHED_FROM_DRAM) : MOST_PREFETCHED;
    const bool one_stream = tile->row_stride == tile->width * k.input_bytes && block_bytes <= most;
    const ptrdiff_t prefetched = one_stream && ahead ? block_bytes : 0;
    if (excess <= 0) {
        run_short(tile, prefetched);
        return false;
    }

    tr_tile safe = *tile;
    tr_tile rest = *tile;
    safe.blocks = tile->block_stride > 0 ? tr_max(0, tile->blocks - tr_ceil_div(excess, tile->block_stride)) : 0;
    run_short(&safe, prefetched);
    rest.blocks -= safe.blocks;
    rest.source.data += safe.blocks * tile->block_stride;
    rest.target.data += safe.blocks * tile->width * k.lane_bytes;
    if (rest.source.shifts)
        rest.source.shifts += rest.target.data - tile->target.data;
    return run_long(&rest);
}

#endif
