/* The columns loop for wide rows that come from L3 or DRAM. Each row of a leaf is then a short stream of its own, which
 * the hardware is slow to pick up. So this loop prefetches along each row, and on from its end into the next leaf. */
#ifndef TR_CPU_KERNELS_WIDE_BLOCKS_H
#define TR_CPU_KERNELS_WIDE_BLOCKS_H

#include "cpu/kernels/long_blocks.h"

/* One leaf of a tile, which may be the incomplete last one of its block. */
typedef struct wide_leaf {
    const char *first;
    leaf_order order;
    ptrdiff_t next;     /* From `first` to the first row of the next leaf. */
    int64_t merged;     /* It is merged with earlier leaves as close_tree does after this many. */
    char *block_target; /* The target of its block. */
    tr_states to;
} wide_leaf;

/* Returns whether the results of the block are final. */
typedef bool wide_leaf_fn(const tr_tile *tile, const wide_leaf *leaf);

/* The states of two neighbouring vectors. The second is unused unless the kernel takes two at a time. */
typedef struct two_states {
    state first, second;
} two_states;

/* Reads those two vectors of each row of a leaf, and prefetches each row from `ahead`. */
typedef struct two_readers {
    leaf first, second;
    const char *ahead;
} two_readers;

/* A second vector halves the branches, if there are registers for it. */
INLINE int vectors_at_once(const kernel *f)
{
    return f->accumulator->planes == 1 && 2 * VEC_BYTES <= TR_MAX_VECTOR_BYTES ? 2 : 1;
}

/* Points the second reader at the vector after the first, and gives both the shifts of the states from `offset` on. */
INLINE void aim_second(const kernel *f, two_readers *at, const char *shifts, ptrdiff_t offset)
{
    at->second = at->first;
    at->second.from.at += load_bytes(f);
    shift_on(f, &at->first.from, shifts, offset);
    if (vectors_at_once(f) == 2)
        shift_on(f, &at->second.from, shifts, offset + VEC_BYTES);
}

INLINE two_readers moved(two_readers at, ptrdiff_t bytes)
{
    at.first.from.at += bytes;
    at.second.from.at += bytes;
    at.ahead += bytes;
    return at;
}

INLINE void store_both(const kernel *f, tr_states to, two_states s)
{
    store_state(f, to.data, to.plane_stride, s.first);
    if (vectors_at_once(f) == 2)
        store_state(f, to.data + VEC_BYTES, to.plane_stride, s.second);
}

INLINE two_states load_both(const kernel *f, const two_readers *at, int64_t row)
{
    __builtin_prefetch(at->ahead + row * at->first.row_stride);
    const state first = load_row(f, &at->first, row);
    return (two_states){first, vectors_at_once(f) == 2 ? load_row(f, &at->second, row) : first};
}

INLINE two_states merge_both(const kernel *f, two_states a, two_states b)
{
    return (two_states){merge(f, a.first, b.first), merge(f, a.second, b.second)};
}

/* These two are merge_pair and merge_rows, for two vectors. */
INLINE two_states merge_pair_of_both(const kernel *f, const two_readers *at, const leaf_order *order, int i)
{
    const two_states s = load_both(f, at, order->others[i]);
    return order->filled & 2 << i ? merge_both(f, s, load_both(f, at, order->others[i + 1])) : s;
}

INLINE two_states merge_rows_of_both(const kernel *f, const two_readers *at, const leaf_order *order)
{
    two_states last = load_both(f, at, order->rows - 1);
    if (order->filled & 1)
        last = merge_both(f, load_both(f, at, order->others[0]), last);
    if (order->filled & 1 << 1)
        last = merge_both(f, merge_pair_of_both(f, at, order, 1), last);
    if (!(order->filled & 1 << 3))
        return last;
    const two_states s = merge_pair_of_both(f, at, order, 3);
    return merge_both(f, order->filled & 1 << 5 ? merge_both(f, s, merge_pair_of_both(f, at, order, 5)) : s, last);
}

/* Merges a leaf with the earlier ones, as close_tree does. */
INLINE two_states close_both(const kernel *f, const tr_tile *t, const wide_leaf *w, ptrdiff_t offset, two_states s)
{
    if (vectors_at_once(f) == 1 || !(f->accumulator->traits & TR_ORDERED))
        return (two_states){close_tree(f, t, w->merged, w->block_target, offset, s.first),
                            close_tree(f, t, w->merged, w->block_target, offset + VEC_BYTES, s.second)};
    for (int64_t rows = w->merged; rows; rows &= rows - 1) {
        const char *row = t->cache_tree + __builtin_ctzll((uint64_t)rows) * t->cache_tree_stride + offset;
        s = merge_both(f, (two_states){plain(vec_load(row)), plain(vec_load(row + VEC_BYTES))}, s);
    }
    return s;
}

INLINE bool take_wide_leaf(const kernel *f, const tr_tile *tile, const wide_leaf *given)
{
    const tr_tile t = *tile;
    const wide_leaf w = *given;
    const ptrdiff_t bytes = t.width * f->input_bytes;
    const ptrdiff_t ahead = tr_min(t.row_ahead, bytes);
    const char *turn = w.first + bytes - ahead;
    const ptrdiff_t step = (ptrdiff_t)vectors_at_once(f) * load_bytes(f);
    two_readers at = {.first = {reader_of(f, &t.source), t.row_stride}};
    at.first.from.at = w.first;
    for (ptrdiff_t offset = 0; at.first.from.at < w.first + bytes;
         at.first.from.at += step, offset += (ptrdiff_t)vectors_at_once(f) * VEC_BYTES) {
        at.ahead = at.first.from.at + (at.first.from.at < turn ? ahead : ahead - bytes + w.next);
        aim_second(f, &at, t.source.shifts, w.block_target - t.target.data + offset);
        store_both(f, (tr_states){w.to.data + offset, w.to.plane_stride},
                   close_both(f, &t, &w, offset, merge_rows_of_both(f, &at, &w.order)));
    }
    return is_final(f, &t, w.block_target, limit_of(f, &t));
}

/* The caller has checked that every load is in bounds. */
static __attribute__((noinline, unused)) bool wide_blocks_by_leaves(kernel_sizes k, wide_leaf_fn *take,
                                                                    const tr_tile *t)
{
    const int64_t leaves = (t->rows - 1) / TR_LEAF_ROWS;
    const leaf_order whole = order_of(TR_LEAF_ROWS, 1);
    const leaf_order last = order_of((int)(t->rows - leaves * TR_LEAF_ROWS), t->trees);
    bool final = false;
    for (int64_t b = 0; b < t->blocks; b++) {
        wide_leaf w = {.first = t->source.data + b * t->block_stride, .order = whole};
        w.block_target = t->target.data + b * t->width * k.lane_bytes;
        final = false;
        for (int64_t i = 0; i <= leaves && !final; i++, w.first += TR_LEAF_ROWS * t->row_stride) {
            w.merged = t->leaves_before + i;
            w.to = (tr_states){w.block_target, t->target.plane_stride};
            w.next = TR_LEAF_ROWS * t->row_stride;
            if (i == leaves) {
                w.order = last;
                w.next = (b + 1 < t->blocks ? t->block_stride : t->next - b * t->block_stride) - leaves * w.next;
            } else if (k.ordered) {
                const int level = tr_cache_tree_level(w.merged);
                w.merged = ((int64_t)1 << level) - 1;
                w.to = (tr_states){t->cache_tree + level * k.planes * t->cache_tree_stride, t->cache_tree_stride};
            }
            final = take(t, &w);
        }
    }
    return final;
}

#endif
