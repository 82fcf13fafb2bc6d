#include "cpu/scan/middles.h"

#include <string.h>

#include "core/arithmetic.h"

/* A level has room for this many batches beyond its delay, so that it seldom has to move its summaries back. */
enum { SPARE_BATCHES = 2 };

/* Lists the levels, from the bits of the number of pieces. Each is delayed by the length of the one that it is merged
 * with, and the last by one piece, since a middle ends before its own piece. */
static int list_levels(int64_t pieces, tr_middle_level *levels)
{
    int count = 1;
    levels[0].doubles = false;
    for (int bit = tr_floor_log2(pieces) - 1; bit >= 0; bit--) {
        levels[count - 1].delay = pieces >> (bit + 1);
        levels[count++].doubles = true;
        if (pieces >> bit & 1) {
            levels[count - 1].delay = 1;
            levels[count++].doubles = false;
        }
    }
    levels[count - 1].delay = 1;
    return count;
}

/* Returns the bytes of the level's planes. */
static ptrdiff_t size_level(tr_middle_level *level, const tr_window_loops *loops, tr_middle_shape shape)
{
    level->next = level->delay * shape.width;
    level->capacity = level->next + tr_max(level->next, SPARE_BATCHES * shape.batch);
    const ptrdiff_t bytes = level->capacity * loops->lane_bytes + TR_MAX_VECTOR_BYTES;
    level->summaries.plane_stride = (tr_ceil_div(bytes, TR_CACHE_LINE_BYTES) | 1) * TR_CACHE_LINE_BYTES;
    return level->summaries.plane_stride * loops->summary_planes;
}

ptrdiff_t tr_middles_bytes(const tr_window_loops *loops, tr_middle_shape shape)
{
    tr_middle_level levels[TR_MAX_MIDDLE_LEVELS];
    ptrdiff_t bytes = 0;
    for (int i = list_levels(shape.pieces, levels) - 1; i >= 0; i--)
        bytes += size_level(&levels[i], loops, shape);
    return bytes;
}

void tr_middles_start(tr_middles *middles, tr_middle_shape shape, char *memory)
{
    middles->width = shape.width;
    middles->count = list_levels(shape.pieces, middles->levels);
    char *next = memory;
    for (int i = 0; i < middles->count; i++) {
        middles->levels[i].summaries.data = next;
        next += size_level(&middles->levels[i], middles->loops, shape);
    }
    memset(memory, 0, (size_t)(next - memory));
}

/* Returns the place of the summary that is `back` before the level's next. */
static tr_states before_next(const tr_middles *middles, const tr_middle_level *level, int64_t back)
{
    return (tr_states){level->summaries.data + (level->next - back) * middles->loops->lane_bytes,
                       level->summaries.plane_stride};
}

static void make_room(const tr_middles *middles, tr_middle_level *level, int64_t count)
{
    if (level->next + count <= level->capacity)
        return;
    const int64_t needed = level->delay * middles->width;
    const tr_states from = before_next(middles, level, needed);
    for (int plane = 0; plane < middles->loops->summary_planes; plane++)
        memmove(level->summaries.data + plane * from.plane_stride, from.data + plane * from.plane_stride,
                (size_t)(needed * middles->loops->lane_bytes));
    level->next = needed;
}

tr_states tr_middles_add(tr_middles *middles, tr_present_rows rows, int64_t lanes, int64_t pieces, int piece_rows)
{
    const int64_t count = lanes * pieces;
    tr_middle_level *level = middles->levels;
    make_room(middles, level, count);
    const char *data = rows.data;
    for (int64_t piece = 0; piece < pieces; piece++) {
        rows.data = data + piece * piece_rows * rows.stride;
        middles->loops->summarize(middles->options, &rows, lanes, before_next(middles, level, -piece * lanes));
    }
    const tr_states own = before_next(middles, level, 0);
    for (tr_states below = own;;) {
        const tr_states earlier = before_next(middles, level, level->delay * middles->width);
        level->next += count;
        if (++level == middles->levels + middles->count)
            return earlier;
        make_room(middles, level, count);
        const tr_states merged = before_next(middles, level, 0);
        middles->loops->merge(middles->options, &earlier, level->doubles ? &below : &own, &merged, count);
        below = merged;
    }
}
