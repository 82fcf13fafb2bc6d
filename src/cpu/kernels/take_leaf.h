/* Taking one whole leaf of a tall block into its cache tree, or into its running states. */
#ifndef TR_CPU_KERNELS_TAKE_LEAF_H
#define TR_CPU_KERNELS_TAKE_LEAF_H

#include "core/cache_tree.h"
#include "cpu/kernels/leaf.h"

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

/* Takes in a whole leaf across `width`, and the spare lanes of its last vector. */
INLINE void take_leaf(const kernel *f, const tr_tile *t, int64_t width, leaf at, int64_t index, char *to,
                      bool one_stream)
{
    const int lane_bytes = f->accumulator->lane_bytes;
    const char *ahead = at.from.at + at.from.ahead;
    int64_t column = 0;
#ifdef VEC_PAIRS_MASKS
    if (f->traits & TR_MASKED && f->accumulator->traits & TR_ORDERED && !is_compact(f))
        column = take_pairs(f, t, width, at, index, to, one_stream);
#endif
    if (is_light(f) && f->accumulator->traits & TR_ORDERED)
        column = take_twos(f, t, width, at, index, one_stream);
    at.from.at += column * f->input_bytes;
    for (; column < width; column += lanes_of(f), at.from.at += load_bytes(f)) {
        if (one_stream)
            prefetch(f, ahead + column * f->input_bytes * TR_LEAF_ROWS, TR_LEAF_ROWS);
        shift_on(f, &at.from, t->source.shifts, to - t->target.data + column * lane_bytes);
        push_leaf(f, t, index, to, column * lane_bytes, merge_eight(f, &at));
    }
}

/* Takes in the end of a leaf from `column` on, if a whole vector of that would pass the end of the source. */
static __attribute__((noinline, cold, unused)) void take_padded_end(kernel_sizes k, columns_fn *run, const tr_tile *t,
                                                                    const char *first, int64_t column, int64_t index,
                                                                    char *to)
{
    const ptrdiff_t offset = column * k.lane_bytes;
    padded_leaf copy;
    leaf at = {.from = {.at = first + column * k.input_bytes, .key.mask_base = t->source.mask_base},
               .row_stride = t->row_stride};
    pad(k, &at, TR_LEAF_ROWS, at.from.at + (TR_LEAF_ROWS - 1) * at.row_stride, t->source.end, &copy);
    tr_tile end = {.source = {.data = at.from.at,
                              .end = at.from.at + sizeof copy.rows,
                              .key = t->source.key,
                              .mask_base = at.from.key.mask_base},
                   .target = {to + offset, t->target.plane_stride},
                   .blocks = 1,
                   .rows = TR_LEAF_ROWS,
                   .row_stride = at.row_stride,
                   .width = t->width - column,
                   .trees = 1,
                   .leaves_before = index,
                   .unfinished = true,
                   .cache_tree = t->cache_tree ? t->cache_tree + offset : NULL,
                   .cache_tree_stride = t->cache_tree_stride};
    if (t->source.shifts)
        end.source.shifts = t->source.shifts + (end.target.data - t->target.data);
    run(&end);
}

#endif
