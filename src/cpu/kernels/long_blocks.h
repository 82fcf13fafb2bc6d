/* The columns loop for tiles of any height, which takes a leaf at a time. A long row of the tensor comes here too, as a
 * block that is one or a few vectors wide. */
#ifndef TR_CPU_KERNELS_LONG_BLOCKS_H
#define TR_CPU_KERNELS_LONG_BLOCKS_H

#include "core/cache_tree.h"
#include "cpu/kernels/gaps.h"

/* Takes in leaf number `index` at byte `offset` of the row. Ordered accumulators use the cache tree; the others need
 * only one running row, which is the target. */
INLINE state push_leaf(const kernel *f, const tr_tile *t, int64_t index, char *to, ptrdiff_t offset, state s)
{
    if (!(f->accumulator->traits & TR_ORDERED)) {
        s = numbered(f, s, index * TR_LEAF_ROWS);
        if (index > 0)
            s = merge(f, load_state(f, to + offset, t->target.plane_stride), s);
        store_state(f, to + offset, t->target.plane_stride, s);
        return s;
    }
    char *row = t->cache_tree + offset;
    for (int level = tr_cache_tree_level(index); level > 0;
         level--, row += f->accumulator->planes * t->cache_tree_stride)
        s = merge(f, load_state(f, row, t->cache_tree_stride), s);
    store_state(f, row, t->cache_tree_stride, s);
    return s;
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
            prefetch(f, ahead + (bottom - t->cache_tree) * TR_LEAF_ROWS, 2 * (int64_t)TR_LEAF_ROWS);
        state first = merge_eight(f, &at);
        at.from.at += load_bytes(f);
        state second = merge_eight(f, &at);
        at.from.at += load_bytes(f);
        char *row = bottom;
        for (int i = 0; i < level; i++, row += stride) {
            first = merge(f, load_state(f, row, 0), first);
            second = merge(f, load_state(f, row + VEC_BYTES, 0), second);
        }
        store_state(f, row, 0, first);
        store_state(f, row + VEC_BYTES, 0, second);
    }
    return columns;
}

/* Takes in a whole leaf across `width`, and returns whether the block's results are now final. */
INLINE bool take_leaf(const kernel *f, const tr_tile *t, int64_t width, leaf at, int64_t index, char *to, vec limit)
{
    const int lane_bytes = f->accumulator->lane_bytes;
    const char *first = at.from.at;
    const bool one_stream =
        at.row_stride == width * f->input_bytes && at.row_stride * TR_LEAF_ROWS <= TR_STREAM_LEAF_BYTES;
    vec some_final = {0};
    vec all_final = ~some_final;
    int64_t column = 0;
#ifdef VEC_PAIRS_MASKS
    if (f->traits & TR_MASKED && f->accumulator->traits & TR_ORDERED && !is_compact(f))
        column = take_pairs(f, t, width, at, index, to, one_stream);
#endif
    if (is_bare(f) && f->accumulator->traits & TR_ORDERED)
        column = take_twos(f, t, width, at, index, one_stream);
    at.from.at += column * f->input_bytes;
    for (; column + lanes_of(f) <= width; column += lanes_of(f), at.from.at += load_bytes(f)) {
        if (one_stream)
            prefetch(f, first + at.from.ahead + column * f->input_bytes * TR_LEAF_ROWS, TR_LEAF_ROWS);
        shift_on(f, &at.from, t->source.shifts, to - t->target.data + column * lane_bytes);
        const vec final = final_lanes(f, push_leaf(f, t, index, to, column * lane_bytes, merge_eight(f, &at)), limit);
        some_final |= final;
        all_final &= final;
    }
    if (column < width) {
        padded_leaf copy;
        at.from.at = first;
        shift_on(f, &at.from, t->source.shifts, to - t->target.data + column * lane_bytes);
        state s = open_leaf(f, &at, TR_LEAF_ROWS, column, width, t->source.end, &copy);
        s = push_leaf(f, t, index, to, column * lane_bytes, merge_in_one_tree(f, &at, TR_LEAF_ROWS, s));
        all_final &= final_lanes(f, s, limit) | ~vec_first_bytes((width - column) * lane_bytes);
    }
    if (!(f->accumulator->traits & TR_CAN_END_EARLY))
        return false;
    return t->one_result ? one_result_is_final(t, some_final) : !vec_any(~all_final);
}

/* Does take_leaf for each of `leaves`, if the block is one vector wide and the accumulator does not round. The running
 * state can then stay in a register. */
INLINE bool take_row(const kernel *f, const tr_tile *t, leaf at, int64_t leaves, char *to, vec limit)
{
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

/* `rows_follow` is the constant outcome of is_row. If it is true, the width and the row stride are constants too. */
INLINE bool long_blocks(const kernel *f, const tr_tile *tile, bool rows_follow)
{
    const tr_tile t = *tile;
    const int lane_bytes = f->accumulator->lane_bytes;
    const int64_t width = rows_follow ? row_width(f) : t.width;
    const int64_t whole_leaves = (t.rows - !t.unfinished) / TR_LEAF_ROWS;
    const int last_rows = (int)(t.rows - whole_leaves * TR_LEAF_ROWS);
    const int64_t leaves = t.leaves_before + whole_leaves;
    const vec limit = limit_of(f, &t);
    leaf row = {reader_of(f, &t.source), rows_follow ? width * f->input_bytes : t.row_stride};
    tr_gaps gaps = t.gaps;
    leaf_copies copies;
    start_leaves(f, &row, &gaps, &copies);
    bool final = false;

    /* Along a broadcast axis all the leaves are alike. Leaves 0, 1, 3, 7 ... are then enough to fill the cache tree. */
    const bool repeats = f->accumulator->traits & TR_ORDERED && row.row_stride == 0;

    for (int64_t b = 0; b < t.blocks; b++) {
        const char *block = t.source.data + b * t.block_stride;
        char *to = t.target.data + b * width * lane_bytes;
        row.from.at = block;
        final = false;
        if (rows_follow && !(f->accumulator->traits & TR_ORDERED))
            final = take_row(f, &t, row, whole_leaves, to, limit);
        else if (rows_follow && (!may_have_gaps(f) || gaps.run == 0))
            for (int64_t i = t.leaves_before; i < leaves; i++, row.from.at += TR_LEAF_ROWS * row.row_stride)
                take_leaf(f, &t, width, row, i, to, limit);
        else
            for (int64_t i = t.leaves_before; i < leaves && !final; i += repeats ? i + 1 : 1)
                final = take_leaf(f, &t, width, step_over_leaf(f, &row, &gaps, &copies), i, to, limit);
        if (final || t.unfinished)
            continue;
        row.from.at = block + whole_leaves * TR_LEAF_ROWS * row.row_stride;
        if (rows_follow)
            prefetch(f, row.from.at + row.from.ahead, last_rows * width / lanes_of(f));
        for (int64_t column = 0; column < width; column += lanes_of(f)) {
            padded_leaf copy;
            leaf at = row;
            shift_on(f, &at.from, t.source.shifts, to - t.target.data + column * lane_bytes);
            state s = open_leaf(f, &at, last_rows, column, t.last_width, t.source.end, &copy);
            s = merge_rows(f, &at, last_rows, rows_follow ? 1 : t.trees, s);
            store_state(f, to + column * lane_bytes, t.target.plane_stride,
                        close_tree(f, &t, leaves, to, column * lane_bytes, s));
        }
    }
    return final;
}

INLINE bool any_long_blocks(const kernel *f, const tr_tile *tile)
{
    return is_row(f, tile) && !is_compact(f) ? long_blocks(f, tile, true) : long_blocks(f, tile, false);
}

#endif
