/* The weighted loop along rows of the tensor. It only cuts a tile into parts, so one copy serves every kernel. */
#ifndef TR_CPU_KERNELS_WEIGHTED_ROWS_H
#define TR_CPU_KERNELS_WEIGHTED_ROWS_H

#include "cpu/kernels/weighted/row_parts.h"

enum {
    SHORT_ROWS_TOGETHER = 64, /* The size of a group of rows that have no whole leaf before their last. */

    /* A group up to the first size is prefetched a group ahead. In a larger one each row is a stream of its own. L3 is
     * quickest with many of those, prefetched by the second size; and memory with few, prefetched by the third. */
    NEAR_GROUP_BYTES = 32 * 1024,
    CACHED_AHEAD_BYTES = 512,
    FAR_AHEAD_BYTES = 4096,
    UNCACHED_ROWS_TOGETHER = 2
};

typedef struct row_loops {
    const weigher *weigher;
    void (*leaves)(const row_group *group, int64_t leaves);
    void (*ends)(const row_group *group, const row_end *end, vec *target);
    void (*store)(vec *states, int64_t rows, int vectors, bool keeps_lanes, tr_states target);
} row_loops;

/* Returns `p`, or a padded copy of what lies there if `bytes` of it would pass `end`. */
INLINE const char *within(const char *p, int bytes, const char *end, vec *copy)
{
    if (end - p >= bytes)
        return p;
    *copy = (vec){0};
    return memcpy(copy, p, (size_t)(end - p));
}

/* Describes the ends of the rows whose weights start at `weights`, and returns how many each has. */
INLINE int find_row_ends(const weigher *f, const tr_weighted_tile *t, const char *weights, row_end *ends)
{
    const int lane_bits = __builtin_ctz(VEC_BYTES) - __builtin_ctz((unsigned)weight_bytes(f));
    const int line_bits = __builtin_ctz(TR_ORDER_LANES) - lane_bits;
    const int64_t leaves = tr_weighted_leaves(t->rows) - 1;
    const bool is_whole_row =
        f->takes_short_rows && t->lanes_left == 1 && t->rows <= (int64_t)TR_LEAF_ROWS << lane_bits;
    const int step_bits = is_whole_row ? 0 : line_bits;
    for (int place = 0; place < 1 << step_bits; place++) {
        /* A place with no elements left reads the row's first vector, and counts none of it. */
        const int64_t start = (leaves * TR_LEAF_ROWS << line_bits) + place;
        const int64_t left = t->rows - (start << lane_bits);
        const int64_t before = left > 0 ? (left - 1) >> (step_bits + lane_bits) : 0;
        const int64_t last = left > 0 ? start + (before << step_bits) : 0;
        const int64_t width = left > 0 ? tr_min(t->rows - (last << lane_bits), 1 << lane_bits) : 0;
        row_end *end = &ends[place];
        end->start = left > 0 ? start : 0;
        end->count = (int)before + 1;
        end->place = place;
        end->is_whole_row = is_whole_row;
        end->merges = (uint64_t)leaves;
        end->last = (uintptr_t)((last << lane_bits) * f->sums.input_bytes);
        end->present = vec_first_bytes(width * weight_bytes(f));
        vec copy;
        end->last_weights =
            vec_load(within(weights + last * VEC_BYTES, VEC_BYTES, t->weights.end, &copy)) & end->present;
    }
    return 1 << step_bits;
}

/* Runs the loop for one end of a group's rows. A row whose last vector would pass `limit` goes alone, and reads a copy.
 */
INLINE void end_rows(const row_loops *loops, const row_group *group, const row_end *end, const char *limit, vec *target,
                     int vectors)
{
    const kernel *k = &loops->weigher->sums;
    const int bytes = (VEC_BYTES >> __builtin_ctz((unsigned)k->accumulator->lane_bytes)) * k->input_bytes;
    const char *highest = group->elements + tr_max(0, (group->rows - 1) * group->stride);
    if (limit - (highest + end->last) >= bytes) {
        loops->ends(group, end, target);
        return;
    }
    row_group alone = *group;
    row_end moved = *end;
    alone.rows = 1;
    for (int64_t row = 0; row < group->rows; row++) {
        vec copy;
        const ptrdiff_t place = row * vectors * k->accumulator->planes;
        alone.elements = group->elements + row * group->stride;
        alone.cache_tree = group->cache_tree + place;
        moved.last = (uintptr_t)within(alone.elements + end->last, bytes, limit, &copy) - (uintptr_t)alone.elements;
        loops->ends(&alone, &moved, target + place);
    }
}

/* Returns the rows in a group, and sets how far ahead to prefetch. */
INLINE int64_t choose_group(const tr_weighted_tile *t, row_group *group)
{
    const bool is_short = tr_weighted_leaves(t->rows) == 1;
    const int64_t most = is_short ? SHORT_ROWS_TOGETHER : TR_ROWS_TOGETHER;
    const ptrdiff_t bytes = most * t->elements.block_stride;
    group->ahead = FAR_AHEAD_BYTES;
    if (t->blocks == 1 || t->weights.block_stride != 0)
        return 1;
    if (!is_short && !t->is_cached)
        return UNCACHED_ROWS_TOGETHER;
    if (!is_short)
        group->ahead = bytes > 0 && bytes <= NEAR_GROUP_BYTES ? bytes : CACHED_AHEAD_BYTES;
    return most;
}

static __attribute__((noinline, unused)) void weigh_rows(const row_loops *loops, const tr_weighted_tile *t)
{
    const weigher *f = loops->weigher;
    const int64_t leaves = tr_weighted_leaves(t->rows) - 1;
    row_group group = {.stride = t->elements.block_stride, .cache_tree = (vec *)t->cache_tree};
    const int64_t together = choose_group(t, &group);
    row_end ends[MOST_LINE_VECTORS];
    int vectors = 0;
    for (int64_t first = 0; first < t->blocks; first += together) {
        vec states[SHORT_ROWS_TOGETHER * MOST_LINE_VECTORS * 2];
        group.elements = t->elements.data + first * t->elements.block_stride;
        group.weights = t->weights.data + first * t->weights.block_stride;
        group.rows = tr_min(together, t->blocks - first);
        if (first == 0 || t->weights.block_stride != 0)
            vectors = find_row_ends(f, t, group.weights, ends);
        if (leaves > 0)
            loops->leaves(&group, leaves);
        for (int place = 0; place < vectors; place++)
            end_rows(loops, &group, &ends[place], t->elements.end,
                     states + (ptrdiff_t)place * f->sums.accumulator->planes, vectors);
        loops->store(states, group.rows, vectors, t->lanes_left > 1,
                     (tr_states){t->target.data + first * t->lanes_left * weight_bytes(f), t->target.plane_stride});
    }
}

#endif
