/* The columns loop for tiles of any height, which takes a leaf at a time. A long row of the tensor comes here too, as a
 * block that is one or a few vectors wide. */
#ifndef TR_CPU_KERNELS_LONG_BLOCKS_H
#define TR_CPU_KERNELS_LONG_BLOCKS_H

#include "core/cache_tree.h"
#include "cpu/kernels/gaps.h"

/* Takes in leaf number `index` at byte `offset` of the row. Ordered accumulators use the cache tree; the others need
 * only one running row, which is the target. */
INLINE void push_leaf(const kernel *f, const tr_tile *t, int64_t index, char *to, ptrdiff_t offset, state s)
{
    if (!(f->accumulator->traits & TR_ORDERED)) {
        s = numbered(f, s, index * TR_LEAF_ROWS);
        if (index > 0)
            s = merge(f, load_state(f, to + offset, t->target.plane_stride), s);
        store_state(f, to + offset, t->target.plane_stride, s);
        return;
    }
    char *row = t->cache_tree + offset;
    for (int level = tr_cache_tree_level(index); level > 0;
         level--, row += f->accumulator->planes * t->cache_tree_stride)
        s = merge(f, load_state(f, row, t->cache_tree_stride), s);
    store_state(f, row, t->cache_tree_stride, s);
}

/* Merges the `leaves` taken in so far with the last one. */
INLINE state close_tree(const kernel *f, const tr_tile *t, int64_t leaves, const char *to, ptrdiff_t offset, state s)
{
    s = numbered(f, s, leaves * TR_LEAF_ROWS);
    if (!(f->accumulator->traits & TR_ORDERED))
        return leaves > 0 ? merge(f, load_state(f, to + offset, t->target.plane_stride), s) : s;
    for (; leaves; leaves &= leaves - 1) {
        const ptrdiff_t row = (ptrdiff_t)__builtin_ctzll((uint64_t)leaves) * f->accumulator->planes;
        s = merge(f, load_state(f, t->cache_tree + row * t->cache_tree_stride + offset, t->cache_tree_stride), s);
    }
    return s;
}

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

#ifdef VEC_PAIRS_MASKS
/* The sums of some rows of a masked float sum, in two neighbouring vectors. */
typedef struct sum_pair {
    vec first, second;
} sum_pair;

INLINE sum_pair load_pair(const kernel *f, const leaf *at, int row)
{
    const int bytes = f->input_bytes;
    const ptrdiff_t elements = row * (at->row_stride >> __builtin_ctz((unsigned)bytes));
    const char *data = at->from.at + elements * bytes;
    const char *mask = mask_of(at->from.at, at->from.key.mask_base, bytes) + elements;
    return (sum_pair){vec_load_included_of_pair(data, mask, 0, bytes), vec_load_included_of_pair(data, mask, 1, bytes)};
}

/* Without the empty asm, gcc puts off the additions until all the rows are loaded, and runs out of registers. */
INLINE sum_pair add_pairs(const kernel *f, sum_pair a, sum_pair b)
{
    sum_pair sum = {VEC_FLOAT(a.first, +, b.first, f->input_bytes), VEC_FLOAT(a.second, +, b.second, f->input_bytes)};
    __asm__ volatile("" : "+x"(sum.first), "+x"(sum.second));
    return sum;
}

INLINE sum_pair add_four_rows(const kernel *f, const leaf *at, int row)
{
    const sum_pair low = add_pairs(f, load_pair(f, at, row), load_pair(f, at, row + 1));
    return add_pairs(f, low, add_pairs(f, load_pair(f, at, row + 2), load_pair(f, at, row + 3)));
}

/* Takes in a leaf of a masked float sum two vectors at a time, as far as `width` allows. Returns the columns taken. */
INLINE int64_t take_pairs(const kernel *f, const tr_tile *t, int64_t width, leaf at, int64_t index, char *to,
                          bool one_stream)
{
    const char *ahead = at.from.at + at.from.ahead;
    const int64_t step = 2 * (int64_t)lanes_of(f);
    int64_t column = 0;
    for (; column + step <= width; column += step, at.from.at += step * f->input_bytes) {
        if (one_stream)
            prefetch(f, ahead + column * f->input_bytes * TR_LEAF_ROWS, 2 * (int64_t)TR_LEAF_ROWS);
        const sum_pair low = add_four_rows(f, &at, 0);
        const sum_pair sums = add_pairs(f, low, add_four_rows(f, &at, 4));
        push_leaf(f, t, index, to, column * f->input_bytes, plain(sums.first));
        push_leaf(f, t, index, to, column * f->input_bytes + VEC_BYTES, plain(sums.second));
    }
    return column;
}
#endif

/* Takes in a leaf of an ordered kernel two vectors at a time, which halves the branches of the cache tree. Returns the
 * columns taken. */
INLINE int64_t take_twos(const kernel *f, const tr_tile *t, int64_t width, leaf at, int64_t index, bool one_stream)
{
    const int level = tr_cache_tree_level(index);
    const ptrdiff_t stride = t->cache_tree_stride;
    const int64_t columns = tr_round_down(width, 2 * (int64_t)lanes_of(f));
    const char *end = t->cache_tree + columns * f->accumulator->lane_bytes;
    const char *ahead = at.from.at + at.from.ahead;
    for (char *bottom = t->cache_tree; bottom < end; bottom += (ptrdiff_t)2 * VEC_BYTES) {
        if (one_stream)
            prefetch(f, ahead, 2 * (int64_t)TR_LEAF_ROWS);
        ahead += (ptrdiff_t)2 * TR_LEAF_ROWS * load_bytes(f);
        state first = merge_eight(f, &at);
        at.from.at += load_bytes(f);
        state second = merge_eight(f, &at);
        at.from.at += load_bytes(f);
        char *row = bottom;
        for (int i = 0; i < level; i++, row += stride) {
            first = merge(f, plain(vec_load(row)), first);
            second = merge(f, plain(vec_load(row + VEC_BYTES)), second);
        }
        vec_store(row, first.plane[0]);
        vec_store(row + VEC_BYTES, second.plane[0]);
    }
    return columns;
}

/* Takes in a whole leaf across `width`. If `rows_follow`, that and the row stride are constants. */
INLINE void take_leaf(const kernel *f, const tr_tile *t, int64_t width, leaf at, int64_t index, char *to,
                      bool rows_follow)
{
    const int lane_bytes = f->accumulator->lane_bytes;
    const char *ahead = at.from.at + at.from.ahead;
    const bool one_stream =
        at.row_stride == width * f->input_bytes && at.row_stride * TR_LEAF_ROWS <= TR_STREAM_LEAF_BYTES;
    const char *highest = at.from.at + tr_max(0, (TR_LEAF_ROWS - 1) * at.row_stride);
    const int64_t whole = width & -(int64_t)lanes_of(f);
    const bool in_bounds = whole == width || t->source.end - highest >= (whole + lanes_of(f)) * f->input_bytes;
    int64_t column = 0;
#ifdef VEC_PAIRS_MASKS
    if (f->traits & TR_MASKED && f->accumulator->traits & TR_ORDERED && !is_compact(f))
        column = take_pairs(f, t, width, at, index, to, one_stream);
#endif
    if (is_light(f) && f->accumulator->traits & TR_ORDERED)
        column = take_twos(f, t, width, at, index, one_stream);
    at.from.at += column * f->input_bytes;

    /* If the last vectors would pass the end of the source, a second round takes them from a copy. */
    padded_leaf copy;
    for (int64_t stop = in_bounds ? width : whole;; stop = width) {
        for (; column < stop; column += lanes_of(f), at.from.at += load_bytes(f)) {
            if (one_stream)
                prefetch(f, ahead + column * f->input_bytes * TR_LEAF_ROWS, TR_LEAF_ROWS);
            shift_on(f, &at.from, t->source.shifts, to - t->target.data + column * lane_bytes);
            push_leaf(f, t, index, to, column * lane_bytes, merge_eight(f, &at));
        }
        if (rows_follow || !UNLIKELY(column < width))
            return;
        pad(f, &at, TR_LEAF_ROWS, at.from.at + (TR_LEAF_ROWS - 1) * at.row_stride, t->source.end, &copy);
    }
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

/* Takes in the `leaves` of a block that is one vector wide, if the accumulator does not round. The running state can
 * then stay in a register. Returns whether it is final. */
INLINE bool take_row(const kernel *f, const tr_tile *t, reader from, int64_t leaves, char *to, vec limit)
{
    leaf at = {from, load_bytes(f)};
    state s = t->leaves_before > 0 ? load_state(f, to, t->target.plane_stride) : identity(f);
    bool final = false;
    for (int64_t i = 0; i < leaves && !final; i++, at.from.at += TR_LEAF_ROWS * at.row_stride) {
        prefetch(f, at.from.at + at.from.ahead, TR_LEAF_ROWS);
        s = merge(f, s, numbered(f, merge_eight(f, &at), (t->leaves_before + i) * TR_LEAF_ROWS));
        final = f->accumulator->traits & TR_CAN_END_EARLY && t->one_result &&
                one_result_is_final(t, final_lanes(f, s, limit));
    }
    store_state(f, to, t->target.plane_stride, s);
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

/* Takes in the `leaves` of any other block. Returns whether its results are final. */
INLINE bool take_down(const kernel *f, const tr_tile *t, reader from, int64_t leaves, char *to, vec limit)
{
    /* Along a broadcast axis all the leaves are alike. Leaves 0, 1, 3, 7 ... are then enough to fill the cache tree. */
    const bool repeats = f->accumulator->traits & TR_ORDERED && t->row_stride == 0;
    const int64_t end = t->leaves_before + leaves;
    for (int64_t i = t->leaves_before; i < end; i += repeats ? i + 1 : 1, from.at += TR_LEAF_ROWS * t->row_stride) {
        take_leaf(f, t, t->width, (leaf){from, t->row_stride}, i, to, false);
        if (is_final(f, t, to, limit))
            return true;
    }
    return false;
}

/* Merges a block's last leaf, which may be incomplete, with the `leaves` before it. */
INLINE void end_block(const kernel *f, const tr_tile *t, reader from, const leaf_order *order, int64_t leaves, char *to)
{
    const int lane_bytes = f->accumulator->lane_bytes;
    if (is_row(f, t) && !is_compact(f))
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
INLINE bool long_blocks(const kernel *f, const tr_tile *tile, take_along_fn *along, bool (*itself)(const tr_tile *))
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
    stretch whole = {t.source.data, t.leaves_before, leaves, TR_LEAF_ROWS * t.row_stride, t.source.ahead};
    reader from = reader_of(f, &t.source);
    bool final = false;
    for (int64_t b = 0; b < t.blocks; b++) {
        char *to = t.target.data + b * t.width * f->accumulator->lane_bytes;
        whole.first = from.at = t.source.data + b * t.block_stride;
        if (!goes_along)
            final = take_down(f, &t, from, leaves, to, limit);
        else if (!(f->accumulator->traits & TR_ORDERED))
            final = take_row(f, &t, from, leaves, to, limit);
        else if (leaves > 0)
            along(tile, &whole, to);
        from.at += leaves * TR_LEAF_ROWS * t.row_stride;
        if (!final && !t.unfinished)
            end_block(f, &t, from, &order, t.leaves_before + leaves, to);
    }
    return final;
}

#endif
