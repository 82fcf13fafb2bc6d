/* The whole-columns loop, for blocks of a few dozen wide rows. It reads a cache line of every row, and has the results
 * of those columns before it moves on. So no state goes through memory, and each row is one unbroken stream. */
#ifndef TR_CPU_KERNELS_WHOLE_COLUMNS_H
#define TR_CPU_KERNELS_WHOLE_COLUMNS_H

#include "cpu/kernels/wide_blocks.h"

_Static_assert(TR_MOST_WHOLE_ROWS <= 4 * TR_ORDER_LANES, "merge_lane takes up to four rows");

/* `at` reads the first row of the lane, and the block has `rows` rows from there on. */
INLINE two_states merge_lane(const kernel *f, two_readers at, int rows)
{
    const ptrdiff_t step = TR_ORDER_LANES * at.first.row_stride;
    two_states s = load_both(f, &at, 0);
    if (rows <= TR_ORDER_LANES)
        return s;
    at = moved(at, step);
    s = merge_both(f, s, load_both(f, &at, 0));
    if (rows <= 2 * TR_ORDER_LANES)
        return s;
    at = moved(at, step);
    const two_states third = load_both(f, &at, 0);
    at = moved(at, step);
    return merge_both(f, s, rows <= 3 * TR_ORDER_LANES ? third : merge_both(f, third, load_both(f, &at, 0)));
}

/* Merges a lane with the one eight further on, if the block has that. */
INLINE two_states merge_eighth(const kernel *f, two_readers at, int rows)
{
    const two_states s = merge_lane(f, at, rows);
    return rows <= 8 ? s : merge_both(f, s, merge_lane(f, moved(at, 8 * at.first.row_stride), rows - 8));
}

INLINE two_states merge_quarter(const kernel *f, two_readers at, int rows)
{
    const two_states s = merge_eighth(f, at, rows);
    return merge_both(f, s, merge_eighth(f, moved(at, 4 * at.first.row_stride), rows - 4));
}

/* Merges the rows in the summation order. Row i belongs to lane i mod 16, and the lanes fold in half:
 *
 *     ((0 8) (4 12)) ((2 10) (6 14))    ((1 9) (5 13)) ((3 11) (7 15))
 *      quarter 0      quarter 2          quarter 1      quarter 3
 *
 * The quarters share their code, to keep it small. */
INLINE two_states merge_all_lanes(const kernel *f, two_readers at, int rows)
{
    two_states whole = {0};
    NOT_UNROLLED
    for (int odd = 0; odd < 2; odd++) {
        two_states half = {0};
        NOT_UNROLLED
        for (int lane = odd; lane < 4; lane += 2) {
            const two_states quarter = merge_quarter(f, moved(at, lane * at.first.row_stride), rows - lane);
            half = lane < 2 ? quarter : merge_both(f, half, quarter);
        }
        whole = odd ? merge_both(f, whole, half) : half;
    }
    return whole;
}

/* The last step of a row overlaps the one before it, so nothing is read past the row's end. */
INLINE void whole_columns(const kernel *f, const tr_tile *tile)
{
    const tr_tile t = *tile;
    const int64_t step = (int64_t)vectors_at_once(f) * lanes_of(f);
    const ptrdiff_t bytes = t.width * f->input_bytes;
    const ptrdiff_t ahead = tr_min(TR_WHOLE_AHEAD_BYTES, bytes);
    two_readers at = {.first = {reader_of(f, &t.source), t.row_stride}};
    for (int64_t b = 0; b < t.blocks; b++) {
        const ptrdiff_t next = b + 1 < t.blocks ? t.block_stride : t.next - b * t.block_stride;
        for (int64_t wanted = 0; wanted < t.width; wanted += step) {
            const int64_t column = tr_min(wanted, t.width - step);
            const ptrdiff_t offset = (b * t.width + column) * f->accumulator->lane_bytes;
            at.first.from.at = t.source.data + b * t.block_stride + column * f->input_bytes;
            at.ahead = at.first.from.at + (column * f->input_bytes + ahead < bytes ? ahead : ahead - bytes + next);
            aim_second(f, &at, t.source.shifts, offset);
            store_both(f, (tr_states){t.target.data + offset, t.target.plane_stride},
                       merge_all_lanes(f, at, (int)t.rows));
        }
    }
}

#endif
