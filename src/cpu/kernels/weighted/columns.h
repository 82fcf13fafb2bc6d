/* The weighted loop down columns.
 *
 * Every leaf adds its rows as ((0 + 1) + (2 + 3)) + ((4 + 5) + (6 + 7)). Other orders come from putting the rows in
 * other slots, and a slot with no row reads zeros. So the innermost loop has no branch on the shape. */
#ifndef TR_CPU_KERNELS_WEIGHTED_COLUMNS_H
#define TR_CPU_KERNELS_WEIGHTED_COLUMNS_H

#include "core/cache_tree.h"
#include "cpu/kernels/weighted/terms.h"

static char zeros[TR_WEIGHTED_TILE_BYTES]; /* Never written. It is not const, so that it takes no room in the file. */

typedef struct weighted_leaf {
    const char *elements[TR_LEAF_ROWS], *weights[TR_LEAF_ROWS];
    vec repeated[TR_LEAF_ROWS]; /* The weights, if each row has one. */

    /* The leaf merges with the rows of the cache tree whose bits are set in `merges`, and goes to `target`. */
    const char *cache_tree;
    uint64_t merges;
    tr_states target;
} weighted_leaf;

/* Returns the row that each slot takes, if the rows of a lane are still to be dealt to `trees` lanes of the order. */
INLINE const uint8_t *slot_order(int trees, int height)
{
    static const uint8_t orders[][TR_LEAF_ROWS] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {0, 2, 4, 6, 1, 3, 5, 7}, {0, 4, 2, 6, 1, 5, 3, 7}, {0, 2, 1, 3}};
    return orders[trees == 1 ? 0 : height == 4 ? 3 : trees == 2 ? 1 : 2];
}

INLINE state weigh_slot(const weigher *f, const weighted_leaf *at, bool per_row, int slot, int64_t column)
{
    return weigh(f, load_elements(f, at->elements[slot] + column * f->sums.input_bytes),
                 per_row ? at->repeated[slot] : vec_load(at->weights[slot] + column * weight_bytes(f)));
}

INLINE state weigh_four_slots(const weigher *f, const weighted_leaf *at, bool per_row, int slot, int64_t column)
{
    const kernel *k = &f->sums;
    const state low = merge(k, weigh_slot(f, at, per_row, slot, column), weigh_slot(f, at, per_row, slot + 1, column));
    return merge(k, low,
                 merge(k, weigh_slot(f, at, per_row, slot + 2, column), weigh_slot(f, at, per_row, slot + 3, column)));
}

INLINE void weigh_vector(const weigher *f, const tr_weighted_tile *t, const weighted_leaf *at, bool per_row, int height,
                         int64_t column)
{
    const kernel *k = &f->sums;
    const ptrdiff_t offset = column * weight_bytes(f);
    state s = weigh_four_slots(f, at, per_row, 0, column);
    if (height == TR_LEAF_ROWS) {
        s = merge(k, s, weigh_four_slots(f, at, per_row, 4, column));
        for (uint64_t left = at->merges; left; left &= left - 1) {
            const ptrdiff_t row = (ptrdiff_t)__builtin_ctzll(left) * k->accumulator->planes * t->cache_tree_stride;
            s = merge(k, load_state(k, at->cache_tree + row + offset, t->cache_tree_stride), s);
        }
    }
    store_state(k, at->target.data + offset, at->target.plane_stride, s);
}

/* Fills the slots with the rows of one lane, from row `first` of a block on. */
INLINE void fill_slots(const weigher *f, const tr_weighted_tile *t, weighted_leaf *at, bool per_row, int height,
                       int64_t block, int64_t first)
{
    const char *elements = t->elements.data + block * t->elements.block_stride + first * t->elements.row_stride;
    const char *weights = t->weights.data + block * t->weights.block_stride + first * t->weights.row_stride;
    const int64_t left = t->rows - first;
    if (height == TR_LEAF_ROWS && left > (TR_LEAF_ROWS - 1) * TR_ORDER_LANES) {
        UNROLLED
        for (int slot = 0; slot < height; slot++) {
            at->elements[slot] = elements + (ptrdiff_t)slot * TR_ORDER_LANES * t->elements.row_stride;
            at->weights[slot] = weights + (ptrdiff_t)slot * TR_ORDER_LANES * t->weights.row_stride;
        }
    } else {
        const uint8_t *order = slot_order(TR_ORDER_LANES >> __builtin_ctz((unsigned)t->lanes), height);
        UNROLLED
        for (int slot = 0; slot < height; slot++) {
            const int64_t row = (int64_t)order[slot] * t->lanes;
            at->elements[slot] = row < left ? elements + row * t->elements.row_stride : zeros;
            at->weights[slot] = row < left ? weights + row * t->weights.row_stride : zeros;
        }
    }
    UNROLLED
    for (int slot = 0; per_row && slot < height; slot++)
        at->repeated[slot] = vec_load_repeated(at->weights[slot], weight_bytes(f));
}

/* The last vector of a row overlaps the one before it. That is harmless, as no leaf reads what it writes. */
INLINE void weigh_leaves(const weigher *f, const tr_weighted_tile *tile, bool per_row, int height)
{
    const tr_weighted_tile t = *tile;
    const kernel *k = &f->sums;
    const int64_t leaves = (t.rows - 1) / ((int64_t)TR_LEAF_ROWS * TR_ORDER_LANES) + 1;
    const int64_t last = t.columns - lanes_of(k);
    const ptrdiff_t row_bytes = t.columns * weight_bytes(f);
    for (int64_t block = 0; block < t.blocks; block++) {
        const char *ahead = t.elements.data + block * t.elements.block_stride + t.ahead;
        for (int64_t index = 0; index < leaves; index++) {
            const int level = tr_cache_tree_level(index);
            weighted_leaf at;
            at.cache_tree = t.cache_tree;
            at.merges = index + 1 == leaves ? (uint64_t)index : ((uint64_t)1 << level) - 1;
            at.target =
                index + 1 == leaves
                    ? (tr_states){t.target.data + block * t.lane_count * row_bytes, t.target.plane_stride}
                    : (tr_states){t.cache_tree + (ptrdiff_t)level * k->accumulator->planes * t.cache_tree_stride,
                                  t.cache_tree_stride};
            for (int lane = 0; lane < t.lane_count; lane++, at.cache_tree += row_bytes, at.target.data += row_bytes) {
                fill_slots(f, &t, &at, per_row, height, block,
                           index * TR_LEAF_ROWS * TR_ORDER_LANES + t.first_lane + lane);
                for (ptrdiff_t line = 0; t.ahead && line < height * t.elements.row_stride; line += TR_CACHE_LINE_BYTES)
                    __builtin_prefetch(ahead + line);
                ahead += height * t.elements.row_stride;
                for (int64_t column = 0;; column += lanes_of(k)) {
                    weigh_vector(f, &t, &at, per_row, height, tr_min(column, last));
                    if (column >= last)
                        break;
                }
            }
        }
    }
}

INLINE void weigh_columns(const weigher *f, const tr_weighted_tile *tile)
{
    if (!tile->weight_per_row)
        tile->rows <= 4 * (int64_t)tile->lanes ? weigh_leaves(f, tile, false, 4)
                                               : weigh_leaves(f, tile, false, TR_LEAF_ROWS);
    else
        tile->rows <= 4 * (int64_t)tile->lanes ? weigh_leaves(f, tile, true, 4)
                                               : weigh_leaves(f, tile, true, TR_LEAF_ROWS);
}

#endif
