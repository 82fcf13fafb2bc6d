/* Reducing a tile down its columns. Long rows come here too, seen as blocks one or a few vectors wide. */
#ifndef TR_CPU_KERNELS_COLUMNS_H
#define TR_CPU_KERNELS_COLUMNS_H

#include "core/cache_tree.h"
#include "cpu/kernels/leaf.h"

/* Blocks of a single leaf, with `rows` and `lanes` constant. The caller has seen that every load is in bounds. */
INLINE void short_blocks(const family *f, const tr_tile *tile, int rows, int lanes)
{
    const tr_tile t = *tile;
    const int lane_bytes = f->algebra->lane_bytes;
    const ptrdiff_t last_row = (rows - 1) * t.row_stride;
    const char *block = t.source.data;
    char *to = t.target.data;

    if (t.width <= lanes_of(f)) {
        const vec present = vec_first_bytes(t.last_width * lane_bytes);
        for (int64_t b = 0; b < t.blocks; b++, block += t.block_stride, to += t.width * lane_bytes) {
            const leaf at = {block, t.row_stride, t.source.plane_stride};
            const state last = only(f, present, load_row(f, at, rows - 1));
            store_state(f, to, t.target.plane_stride, merge_rows(f, at, rows, lanes, last));
        }
        return;
    }
    for (int64_t b = 0; b < t.blocks; b++, block += t.block_stride, to += t.width * lane_bytes) {
        for (int64_t column = 0; column < t.width; column += lanes_of(f)) {
            const leaf at = {block + column * f->input_bytes, t.row_stride, t.source.plane_stride};
            const int64_t last_column = tr_min(column, t.last_width);
            const vec present = vec_first_bytes(tr_min(t.last_width - last_column, lanes_of(f)) * lane_bytes);
            const state last = load_input(f, block + last_row + last_column * f->input_bytes, at.plane_stride);
            store_state(f, to + column * lane_bytes, t.target.plane_stride,
                        merge_rows(f, at, rows, lanes, only(f, present, last)));
        }
    }
}

INLINE void any_short_blocks(const family *f, const tr_tile *tile)
{
    const int lanes = f->algebra->traits & TR_ORDERED ? tile->lanes : 1;
    switch (tile->rows) {
    case 1:
        short_blocks(f, tile, 1, 1);
        break;
    case 2:
        short_blocks(f, tile, 2, 1);
        break;
#define UP_TO_TWO_LANES(rows)                                                                                          \
    case rows:                                                                                                         \
        lanes == 1 ? short_blocks(f, tile, rows, 1) : short_blocks(f, tile, rows, 2);                                  \
        break;
#define UP_TO_FOUR_LANES(rows)                                                                                         \
    case rows:                                                                                                         \
        lanes == 1   ? short_blocks(f, tile, rows, 1)                                                                  \
        : lanes == 2 ? short_blocks(f, tile, rows, 2)                                                                  \
                     : short_blocks(f, tile, rows, 4);                                                                 \
        break;
        UP_TO_TWO_LANES(3)
        UP_TO_TWO_LANES(4)
        UP_TO_FOUR_LANES(5)
        UP_TO_FOUR_LANES(6)
        UP_TO_FOUR_LANES(7)
        UP_TO_FOUR_LANES(8)
    default:
        __builtin_unreachable();
    }
}

/* Takes in leaf number `index` at byte `offset` of the row. Ordered algebras use the cache tree; the others need
 * only one running row, which is the target. */
INLINE state push_leaf(const family *f, const tr_tile *t, int64_t index, char *to, ptrdiff_t offset, state s)
{
    if (!(f->algebra->traits & TR_ORDERED)) {
        if (index > 0)
            s = merge(f, load_state(f, to + offset, t->target.plane_stride), s);
        store_state(f, to + offset, t->target.plane_stride, s);
        return s;
    }
    char *row = t->cache_tree + offset;
    for (int level = tr_cache_tree_level(index); level > 0; level--, row += TR_MAX_PLANES * t->cache_tree_stride)
        s = merge(f, load_state(f, row, t->cache_tree_stride), s);
    store_state(f, row, t->cache_tree_stride, s);
    return s;
}

/* Merges the `leaves` taken in so far with the last one. */
INLINE state close_tree(const family *f, const tr_tile *t, int64_t leaves, const char *to, ptrdiff_t offset, state s)
{
    if (!(f->algebra->traits & TR_ORDERED))
        return leaves > 0 ? merge(f, load_state(f, to + offset, t->target.plane_stride), s) : s;
    for (; leaves; leaves &= leaves - 1) {
        const ptrdiff_t row = (ptrdiff_t)__builtin_ctzll((uint64_t)leaves) * TR_MAX_PLANES;
        s = merge(f, load_state(f, t->cache_tree + row * t->cache_tree_stride + offset, t->cache_tree_stride), s);
    }
    return s;
}

/* Lanes that no further input can change. */
INLINE vec final_lanes(const family *f, state s)
{
    const vec zero = VEC_INT(s.plane[0], ==, (vec){0}, f->algebra->lane_bytes);
    return f->algebra->traits & TR_ENDS_AT_ZERO ? zero : ~zero;
}

/* Takes in a whole leaf across `width`, and returns whether the block's result is now final. */
INLINE bool sweep_leaf(const family *f, const tr_tile *t, int64_t width, leaf row, int64_t index, char *to)
{
    const int lane_bytes = f->algebra->lane_bytes;
    vec some_final = {0};
    vec all_final = ~some_final;
    int64_t column = 0;
    for (; column + lanes_of(f) <= width; column += lanes_of(f)) {
        const leaf at = {row.first + column * f->input_bytes, row.row_stride, row.plane_stride};
        const vec final = final_lanes(f, push_leaf(f, t, index, to, column * lane_bytes, merge_eight(f, at)));
        some_final |= final;
        all_final &= final;
    }
    if (column < width) {
        padded_leaf copy;
        const state last = open_leaf(f, &row, TR_LEAF_ROWS, column, width, t->source.end, &copy);
        const state s = push_leaf(f, t, index, to, column * lane_bytes, merge_rows(f, row, TR_LEAF_ROWS, 1, last));
        all_final &= final_lanes(f, s) | ~vec_first_bytes((width - column) * lane_bytes);
    }
    if (!(f->algebra->traits & (TR_ENDS_AT_ZERO | TR_ENDS_AT_TRUE)))
        return false;
    if (!t->one_result)
        return !vec_any(~all_final);
    if (UNLIKELY(t->decided && vec_any(some_final)))
        atomic_store_explicit(t->decided, true, memory_order_relaxed);
    return t->decided ? atomic_load_explicit(t->decided, memory_order_relaxed) : vec_any(some_final);
}

/* Blocks of any length. `width` repeats the tile's, so that it can be a constant. */
INLINE bool long_blocks(const family *f, const tr_tile *tile, int64_t width, ptrdiff_t row_stride)
{
    const tr_tile t = *tile;
    const int lane_bytes = f->algebra->lane_bytes;
    const int64_t whole_leaves = (t.rows - !t.unfinished) / TR_LEAF_ROWS;
    const int last_rows = (int)(t.rows - whole_leaves * TR_LEAF_ROWS);
    const int64_t leaves = t.leaves_before + whole_leaves;
    bool final = false;

    for (int64_t b = 0; b < t.blocks; b++) {
        leaf row = {t.source.data + b * t.block_stride, row_stride, t.source.plane_stride};
        char *to = t.target.data + b * width * lane_bytes;
        final = false;
        for (int64_t index = t.leaves_before; index < leaves && !final; index++, row.first += TR_LEAF_ROWS * row_stride)
            final = sweep_leaf(f, &t, width, row, index, to);
        if (final || t.unfinished)
            continue;
        for (int64_t column = 0; column < width; column += lanes_of(f)) {
            padded_leaf copy;
            leaf at = row;
            state s = open_leaf(f, &at, last_rows, column, t.last_width, t.source.end, &copy);
            if ((f->algebra->traits & TR_ORDERED) && t.lanes > 1)
                s = merge_rows(f, at, last_rows, t.lanes, s);
            else
                s = merge_some(f, at, last_rows, s);
            s = close_tree(f, &t, leaves, to, column * lane_bytes, s);
            store_state(f, to + column * lane_bytes, t.target.plane_stride, s);
        }
    }
    return final;
}

INLINE bool any_long_blocks(const family *f, const tr_tile *tile)
{
    const int64_t row_width = f->algebra->traits & TR_ORDERED ? TR_ORDER_LANES : lanes_of(f);
    const ptrdiff_t row_bytes = row_width * f->input_bytes;
    if (tile->width == row_width && tile->row_stride == row_bytes && !(f->algebra->traits & TR_RARE))
        return long_blocks(f, tile, row_width, row_bytes);
    return long_blocks(f, tile, tile->width, tile->row_stride);
}

/* Gives single leaves to the short kernel, as far as whole vectors can be loaded, and the rest to the long one. */
static __attribute__((noinline)) bool share_tile(const family *f, void (*run_short)(const tr_tile *),
                                                 bool (*run_long)(const tr_tile *), const tr_tile *tile)
{
    if (tile->rows > TR_LEAF_ROWS || tile->leaves_before > 0 || tile->unfinished)
        return run_long(tile);
    const int64_t last_row_reach = (tile->rows - 1) * tile->row_stride + tile->last_width * f->input_bytes;
    const int64_t other_rows_reach = tr_max(0, (tile->rows - 2) * tile->row_stride) + tile->width * f->input_bytes;
    const int64_t last_block = tr_max(0, (tile->blocks - 1) * tile->block_stride);
    const int64_t excess =
        last_block + tr_max(last_row_reach, other_rows_reach) + load_bytes(f) - (tile->source.end - tile->source.data);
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
    return run_long(&rest);
}

#endif
