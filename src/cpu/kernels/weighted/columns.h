/* The weighted loops down columns. They only fill the slots of leaves, so one copy serves every kernel. */
#ifndef TR_CPU_KERNELS_WEIGHTED_COLUMNS_H
#define TR_CPU_KERNELS_WEIGHTED_COLUMNS_H

#include "core/cache_tree.h"
#include "cpu/kernels/weighted/leaf.h"

enum {
    /* Rows that follow each other are prefetched a whole leaf of every lane ahead, if that is no more than the first.
     * Longer rows are streams of their own, and are prefetched by the second. */
    NEAR_LEAF_BYTES = 64 * 1024,
    STREAM_AHEAD_BYTES = 256
};

typedef struct leaf_loops {
    const weigher *weigher;
    weighted_leaf_fn *whole[WEIGHT_FORM_END];
    weighted_leaf_fn *two, *four; /* These take only so many slots, of ONE_WEIGHT. */
} leaf_loops;

static char zeros[TR_WEIGHTED_TILE_BYTES]; /* Never written. It is not const, so that it takes no room in the file. */

/* Returns the row that each slot takes, if the rows of a lane are still to be dealt to `trees` lanes of the order. */
INLINE const uint8_t *slot_order(int trees, int height)
{
    static const uint8_t orders[][TR_LEAF_ROWS] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {0, 2, 4, 6, 1, 3, 5, 7}, {0, 4, 2, 6, 1, 5, 3, 7}, {0, 2, 1, 3}};
    return orders[trees == 1 || height == 2 ? 0 : height == 4 ? 3 : trees == 2 ? 1 : 2];
}

/* Fills the slots with every `lanes`-th row of a block from `first` on, and returns how many to add. */
INLINE int fill_slots(weighted_leaf *at, const tr_weighted_tile *t, int64_t block, int64_t first)
{
    const char *elements = t->elements.data + block * t->elements.block_stride + first * t->elements.row_stride;
    const char *weights = t->weights.data + block * t->weights.block_stride + first * t->weights.row_stride;
    const int64_t left = t->rows - first;
    if (left > (int64_t)(TR_LEAF_ROWS - 1) * TR_ORDER_LANES) {
        UNROLLED
        for (int slot = 0; slot < TR_LEAF_ROWS; slot++) {
            at->elements[slot] = elements + (ptrdiff_t)slot * TR_ORDER_LANES * t->elements.row_stride;
            at->weights[slot] = weights + (ptrdiff_t)slot * TR_ORDER_LANES * t->weights.row_stride;
        }
        return TR_LEAF_ROWS;
    }
    const int height = !t->weight_per_row || left > 4 * (int64_t)t->lanes ? TR_LEAF_ROWS
                       : left > 2 * (int64_t)t->lanes                     ? 4
                                                                          : 2;
    const uint8_t *order = slot_order(TR_ORDER_LANES >> __builtin_ctz((unsigned)t->lanes), height);
    UNROLLED
    for (int slot = 0; slot < TR_LEAF_ROWS; slot++) {
        const int64_t row = (int64_t)order[slot] * t->lanes;
        at->elements[slot] = row < left ? elements + row * t->elements.row_stride : zeros;
        at->weights[slot] = row < left ? weights + row * t->weights.row_stride : zeros;
    }
    return height;
}

/* Aims leaf number `index` at the cache tree. If it is the last of `leaves`, it merges with all before it instead, and
 * the caller must give it a target. */
INLINE void aim_at_tree(weighted_leaf *at, const leaf_loops *loops, int64_t index, int64_t leaves)
{
    const int level = tr_cache_tree_level(index);
    at->merges = index + 1 == leaves ? (uint64_t)index : ((uint64_t)1 << level) - 1;
    at->target = at->cache_tree;
    at->target.data += (ptrdiff_t)level * loops->weigher->sums.accumulator->planes * at->cache_tree.plane_stride;
}

/* How a tile is walked. */
typedef struct column_walk {
    const leaf_loops *loops;
    tr_weighted_tile tile;
    int64_t leaves; /* Those of one lane. */
    ptrdiff_t row_bytes;
} column_walk;

INLINE void run_leaf(weighted_leaf *at, const column_walk *w, int64_t block, int64_t index, int lane)
{
    const int height = fill_slots(at, &w->tile, block, index * TR_LEAF_ROWS * TR_ORDER_LANES + lane);
    (height == 2   ? w->loops->two
     : height == 4 ? w->loops->four
                   : w->loops->whole[w->tile.weight_per_row ? ONE_WEIGHT : WEIGHT_PER_COLUMN])(at);
}

INLINE tr_states target_of(const column_walk *w, int64_t block, int lane)
{
    return (tr_states){w->tile.target.data + (block * w->tile.lane_count + lane) * w->row_bytes,
                       w->tile.target.plane_stride};
}

/* Takes a leaf of every lane at a time, so that it reads the rows in nearly their order. */
INLINE void keep_lanes(weighted_leaf *at, const column_walk *w, int64_t block)
{
    for (int64_t index = 0; index < w->leaves; index++) {
        at->cache_tree.data = w->tile.cache_tree;
        aim_at_tree(at, w->loops, index, w->leaves);
        if (index + 1 == w->leaves)
            at->target = target_of(w, block, 0);
        for (int lane = 0; lane < w->tile.lane_count; lane++) {
            run_leaf(at, w, block, index, w->tile.first_lane + lane);
            at->cache_tree.data += w->row_bytes;
            at->target.data += w->row_bytes;
        }
    }
}

/* Takes the lanes that fold into one of those left, one at a time. Folding in half is a tree of neighbouring pairs if
 * the lanes come in the order of their reversed bits, so the cache tree does that too, in its rows above those of the
 * leaves. */
INLINE void fold_into_lane(weighted_leaf *at, const column_walk *w, int64_t block, int lane_left)
{
    static const uint8_t reversed[TR_ORDER_LANES] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    const int leaf_rows = tr_ceil_log2(w->leaves);
    const int turns = w->tile.lanes >> __builtin_ctz((unsigned)w->tile.lanes_left);
    for (int turn = 0; turn < turns; turn++) {
        const int lane = w->tile.first_lane + lane_left + reversed[turn] * w->tile.lanes / TR_ORDER_LANES;
        for (int64_t index = 0; index + 1 < w->leaves; index++) {
            aim_at_tree(at, w->loops, index, w->leaves);
            run_leaf(at, w, block, index, lane);
        }
        aim_at_tree(at, w->loops, (((int64_t)turn + 1) << leaf_rows) - 1, 0);
        at->merges = at->merges >> leaf_rows << leaf_rows | (uint64_t)(w->leaves - 1);
        if (turn + 1 == turns)
            at->target = target_of(w, block, lane_left);
        run_leaf(at, w, block, w->leaves - 1, lane);
    }
}

static __attribute__((noinline, unused)) void weigh_columns(const leaf_loops *loops, const tr_weighted_tile *t)
{
    const int element_bytes = loops->weigher->sums.input_bytes;
    const ptrdiff_t leaf_bytes = tr_min(t->rows, (int64_t)TR_LEAF_ROWS * TR_ORDER_LANES) * t->elements.row_stride;
    const bool is_near = t->lane_count == t->lanes_left && t->elements.row_stride == t->columns * element_bytes &&
                         leaf_bytes <= NEAR_LEAF_BYTES;
    const column_walk w = {loops, *t, tr_weighted_leaves(t->rows), t->columns * weight_bytes(loops->weigher)};
    weighted_leaf at;
    at.columns = t->columns;
    at.ahead = is_near ? tr_max(leaf_bytes, TR_STREAM_LEAF_BYTES) : t->is_cached ? STREAM_AHEAD_BYTES : 0;
    at.cache_tree = (tr_states){t->cache_tree, t->cache_tree_stride};
    for (int64_t block = 0; block < w.tile.blocks; block++) {
        if (w.tile.lanes_left == w.tile.lanes)
            keep_lanes(&at, &w, block);
        for (int lane = 0; w.tile.lanes_left < w.tile.lanes && lane < w.tile.lane_count; lane++)
            fold_into_lane(&at, &w, block, lane);
    }
}

/* Narrow rows. A slot takes TR_ORDER_LANES of them side by side, which is a whole number of vectors. */

INLINE void plan_spread(weight_spread *spread, int64_t columns, int bytes)
{
    const int lanes = VEC_BYTES / bytes;
    int64_t row = 0;
    int64_t column = 0;
    for (int vector = 0; vector < TR_ORDER_LANES * columns / lanes; vector++) {
        const int64_t first = tr_min(row, TR_ORDER_LANES - lanes);
        spread->offsets[vector] = (uint8_t)(first * bytes);
        for (int lane = 0; lane < lanes; lane++) {
            for (int byte = 0; byte < bytes; byte++)
                spread->shuffles[vector * VEC_BYTES + lane * bytes + byte] = (uint8_t)((row - first) * bytes + byte);
            row += ++column == columns;
            column = column == columns ? 0 : column;
        }
    }
}

/* Returns TR_ORDER_LANES rows of a block from `first` on. If it has fewer, zeros follow them in `copy`. */
INLINE const char *rows_side_by_side(const tr_weighted_source *source, int64_t block, int64_t first, int64_t rows,
                                     char *copy)
{
    const char *p = source->data + block * source->block_stride + first * source->row_stride;
    if (first + TR_ORDER_LANES <= rows)
        return p;
    if (first >= rows)
        return zeros;
    memset(copy, 0, (size_t)(TR_ORDER_LANES * source->row_stride));
    return memcpy(copy, p, (size_t)((rows - first) * source->row_stride));
}

static __attribute__((noinline, unused)) void weigh_narrow(const leaf_loops *loops, const tr_weighted_tile *tile)
{
    const tr_weighted_tile t = *tile;
    const int64_t leaves = tr_weighted_leaves(t.rows);
    char copies[2][TR_NARROW_VECTORS * TR_ORDER_LANES * VEC_BYTES];
    weight_spread spread;
    if (t.weight_per_row)
        plan_spread(&spread, t.columns, weight_bytes(loops->weigher));
    weighted_leaf at;
    at.spread = &spread;
    at.columns = TR_ORDER_LANES * t.columns;
    at.ahead = tr_max(TR_LEAF_ROWS * at.columns * loops->weigher->sums.input_bytes, 2 * (int64_t)TR_STREAM_LEAF_BYTES);
    at.cache_tree = (tr_states){t.cache_tree, t.cache_tree_stride};
    for (int64_t block = 0; block < t.blocks; block++) {
        for (int64_t index = 0; index < leaves; index++) {
            aim_at_tree(&at, loops, index, leaves);
            if (index + 1 == leaves)
                at.target = (tr_states){t.target.data + block * at.columns * weight_bytes(loops->weigher),
                                        t.target.plane_stride};
            UNROLLED
            for (int slot = 0; slot < TR_LEAF_ROWS; slot++) {
                const int64_t first = (index * TR_LEAF_ROWS + slot) * TR_ORDER_LANES;
                const int64_t rows = index + 1 < leaves ? INT64_MAX : t.rows;
                at.elements[slot] = rows_side_by_side(&t.elements, block, first, rows, copies[0]);
                at.weights[slot] = rows_side_by_side(&t.weights, block, first, rows, copies[1]);
            }
            loops->whole[t.weight_per_row ? WEIGHT_PER_LANE : WEIGHT_PER_COLUMN](&at);
        }
    }
}

#endif
