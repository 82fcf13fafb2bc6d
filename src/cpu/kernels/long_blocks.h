/* The columns loop for tiles of any height, which takes a leaf at a time. A long row of the tensor comes here too, as a
 * block that is one or a few vectors wide. */
#ifndef TR_CPU_KERNELS_LONG_BLOCKS_H
#define TR_CPU_KERNELS_LONG_BLOCKS_H

#include "cpu/kernels/gaps.h"
#include "cpu/kernels/take_leaf.h"

/* Returns whether a block with one result can stop, given the lanes that are final. */
INLINE bool one_result_is_final(const tr_tile *t, vec final)
{
    if (UNLIKELY(vec_any(final))) {
        if (t->decided)
            atomic_store_explicit(t->decided, true, memory_order_relaxed);
        return true;
    }
    return t->decided && atomic_load_explicit(t->decided, memory_order_relaxed);
}

/* Returns whether no further row can change the results of a block, whose running states are at `to`. */
INLINE bool is_final(const kernel *f, const tr_tile *t, const char *to, vec limit)
{
    if (!(f->accumulator->traits & TR_CAN_END_EARLY))
        return false;
    vec some_final = {0};
    for (ptrdiff_t left = t->width * f->accumulator->lane_bytes; left > 0; left -= VEC_BYTES, to += VEC_BYTES) {
        const vec present = vec_first_bytes(tr_min(left, VEC_BYTES));
        const vec final = final_lanes(f, plain(vec_load(to)), limit);
        if (!t->one_result && vec_any(~final & present))
            return false;
        some_final |= final & present;
    }
    return !t->one_result || one_result_is_final(t, some_final);
}

/* Reduces blocks that are rows of the tensor, if the accumulator does not round. They are then one vector wide, and the
 * running state can stay in a register. Returns whether the last ended early. */
INLINE bool unordered_rows(const kernel *f, const tr_tile *t, int64_t leaves, vec limit)
{
    const int last_rows = (int)(t->rows - leaves * TR_LEAF_ROWS);
    const reader from = reader_of(f, &t->source);
    bool final = false;
    for (int64_t b = 0; b < t->blocks; b++) {
        char *to = t->target.data + b * VEC_BYTES;
        leaf at = {from, load_bytes(f)};
        at.from.at += b * t->block_stride;
        state s = t->leaves_before > 0 ? load_state(f, to, t->target.plane_stride) : identity(f);
        int64_t row = t->leaves_before * TR_LEAF_ROWS;
        final = false;
        for (const int64_t end = row + leaves * TR_LEAF_ROWS; row < end && !final; row += TR_LEAF_ROWS) {
            prefetch(f, at.from.at + at.from.ahead, TR_LEAF_ROWS);
            s = merge(f, s, numbered(f, merge_eight(f, &at), row));
            at.from.at += TR_LEAF_ROWS * at.row_stride;
            final = f->accumulator->traits & TR_CAN_END_EARLY && t->one_result &&
                    one_result_is_final(t, final_lanes(f, s, limit));
        }
        if (!final && !t->unfinished) {
            padded_leaf copy;
            prefetch(f, at.from.at + at.from.ahead, TR_LEAF_ROWS);
            const state last = open_leaf(f, &at, last_rows, t->last_width, t->source.end, &copy);
            s = merge(f, s, numbered(f, merge_in_one_tree(f, &at, last_rows, last), row));
        }
        store_state(f, to, t->target.plane_stride, s);
    }
    return final;
}

/* Takes in the leaves of a row for a light, ordered kernel. Row 0 of the cache tree stays in registers. */
INLINE void take_light_row(const kernel *f, const tr_tile *t, reader from, const stretch *s)
{
    int64_t index = s->index;
    const int vectors = (int)row_width(f) / lanes_of(f);
    const ptrdiff_t stride = t->cache_tree_stride;
    const ptrdiff_t step = s->step;
    char *tree = t->cache_tree;
    vec held[TR_ORDER_LANES * 8 / VEC_BYTES];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        held[v] = index & 1 ? vec_load(tree + (ptrdiff_t)v * VEC_BYTES) : (vec){0};
    for (const int64_t end = index + s->leaves; index < end; index++, from.at += step) {
        vec sums[TR_ORDER_LANES * 8 / VEC_BYTES];
        leaf at = {from, row_width(f) * f->input_bytes};
        prefetch(f, from.at + from.ahead, (int64_t)vectors * TR_LEAF_ROWS);
        UNROLLED
        for (int v = 0; v < vectors; v++, at.from.at += load_bytes(f))
            sums[v] = merge_eight(f, &at).plane[0];
        if (!(index & 1)) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                held[v] = sums[v];
            continue;
        }
        char *row = tree + stride;
        for (int64_t higher = index >> 1;; higher >>= 1, row += stride) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[v] = merge(f, plain(held[v]), plain(sums[v])).plane[0];
            if (!(higher & 1))
                break;
            UNROLLED
            for (int v = 0; v < vectors; v++)
                held[v] = vec_load(row + (ptrdiff_t)v * VEC_BYTES);
        }
        UNROLLED
        for (int v = 0; v < vectors; v++)
            vec_store(row + (ptrdiff_t)v * VEC_BYTES, sums[v]);
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        vec_store(tree + (ptrdiff_t)v * VEC_BYTES, held[v]);
}

/* See take_along_fn. The width and the row stride are constants here. */
INLINE void take_along(const kernel *f, const tr_tile *tile, const stretch *s, char *to)
{
    const tr_tile t = *tile;
    const ptrdiff_t step = s->step;
    reader from = reader_of(f, &t.source);
    from.at = s->first;
    from.ahead = s->ahead;
    if (is_light(f))
        take_light_row(f, &t, from, s);
    else
        for (int64_t index = s->index, end = index + s->leaves; index < end; index++, from.at += step)
            take_leaf(f, &t, row_width(f), (leaf){from, row_width(f) * f->input_bytes}, index, to, true);
}

/* Takes in the `leaves` of any other block, and returns whether its results are final. `t` is a copy of `original` that
 * can stay in registers. */
INLINE bool take_down(const kernel *f, const tr_tile *t, const tr_tile *original, columns_fn *itself, reader from,
                      int64_t leaves, char *to, vec limit)
{
    const ptrdiff_t leaf_bytes = TR_LEAF_ROWS * t->row_stride;
    const bool one_stream =
        t->row_stride == t->width * f->input_bytes && leaf_bytes <= tr_max(TR_STREAM_LEAF_BYTES, from.ahead);
    const int64_t whole = t->width & -(int64_t)lanes_of(f);
    const ptrdiff_t reach = tr_max(0, leaf_bytes - t->row_stride) + (whole + lanes_of(f)) * f->input_bytes;

    /* Along a broadcast axis all the leaves are alike. Leaves 0, 1, 3, 7 ... are then enough to fill the cache tree. */
    const bool repeats = f->accumulator->traits & TR_ORDERED && t->row_stride == 0;
    const int64_t end = t->leaves_before + leaves;
    for (int64_t i = t->leaves_before; i < end; i += repeats ? i + 1 : 1, from.at += leaf_bytes) {
        const bool needs_padding = whole < t->width && UNLIKELY(t->source.end - from.at < reach);
        take_leaf(f, t, needs_padding ? whole : t->width, (leaf){from, t->row_stride}, i, to, one_stream);
        if (needs_padding)
            take_padded_end(sizes_of(f), itself, original, from.at, whole, i, to);
        if (is_final(f, t, to, limit))
            return true;
    }
    return false;
}

/* Merges a block's last leaf, which may be incomplete, with the `leaves` before it. */
INLINE void end_block(const kernel *f, const tr_tile *t, reader from, const leaf_order *order, int64_t leaves, char *to)
{
    const int lane_bytes = f->accumulator->lane_bytes;
    if (f->accumulator->traits & TR_ORDERED && is_row(f, t) && !is_compact(f))
        prefetch(f, from.at + from.ahead, order->rows * row_width(f) / lanes_of(f));
    for (int64_t column = 0; column < t->width; column += lanes_of(f), from.at += load_bytes(f)) {
        padded_leaf copy;
        leaf at = {from, t->row_stride};
        shift_on(f, &at.from, t->source.shifts, to - t->target.data + column * lane_bytes);
        const state last = open_leaf(f, &at, order->rows, t->last_width - column, t->source.end, &copy);
        store_state(f, to + column * lane_bytes, t->target.plane_stride,
                    close_tree(f, t, leaves, to, column * lane_bytes, merge_rows(f, &at, order, last)));
    }
}

/* `along` is NULL unless the kernel is ordered and not compact. It is a function of its own, since gcc would give its
 * loop too few registers here. */
INLINE bool long_blocks(const kernel *f, const tr_tile *tile, take_along_fn *along, columns_fn *itself)
{
    const tr_tile t = *tile;
    const bool goes_along = !is_compact(f) && is_row(f, &t);
    if (may_have_gaps(f) && t.gaps.run > 0) {
        take_over_gaps(tile, f->input_bytes, goes_along ? along : NULL, itself);
        return false;
    }
    const int64_t leaves = (t.rows - !t.unfinished) / TR_LEAF_ROWS;
    const leaf_order order = order_of((int)((t.rows - 1) & (TR_LEAF_ROWS - 1)) + 1, t.trees);
    const vec limit = limit_of(f, &t);
    if (goes_along && !(f->accumulator->traits & TR_ORDERED))
        return unordered_rows(f, &t, leaves, limit);
    stretch whole = {t.source.data, t.leaves_before, leaves, TR_LEAF_ROWS * t.row_stride, t.source.ahead};
    reader from = reader_of(f, &t.source);
    bool final = false;
    for (int64_t b = 0; b < t.blocks; b++) {
        char *to = t.target.data + b * t.width * f->accumulator->lane_bytes;
        whole.first = from.at = t.source.data + b * t.block_stride;
        if (!goes_along)
            final = take_down(f, &t, tile, itself, from, leaves, to, limit);
        else if (leaves > 0)
            along(tile, &whole, to);
        from.at += leaves * TR_LEAF_ROWS * t.row_stride;
        if (!final && !t.unfinished)
            end_block(f, &t, from, &order, t.leaves_before + leaves, to);
    }
    return final;
}

#endif
