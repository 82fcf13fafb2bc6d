/* Turns series that lie one after another into the lanes of a tile, and back. */
#include "core/arithmetic.h"
#include "cpu/kernels/scan/scan_table.h"

INLINE void move_bytes(char *apart, char *tile, size_t bytes, bool inward)
{
    memcpy(inward ? tile : apart, inward ? apart : tile, bytes);
}

/* Returns how far to move the prefetching at each of these many steps. */
INLINE ptrdiff_t pace_of(const tr_regrouping *p, int64_t steps)
{
    return p->ahead_bytes ? p->ahead_bytes / steps : 0;
}

/* Moves each item in units of `unit` bytes, of which the last overlaps the one before. */
INLINE void move_items(tr_regrouping p, ptrdiff_t unit, bool one_unit, bool inward)
{
    const ptrdiff_t pace = pace_of(&p, p.groups * p.rows);
    const ptrdiff_t last = one_unit ? 0 : p.item_bytes - unit;
    for (int64_t group = 0; group < p.groups; group++) {
        char *apart = p.apart + group * p.group_stride;
        char *tile = p.tile + group * p.item_bytes;
        for (const char *end = apart + p.rows * p.item_bytes; apart < end;
             apart += p.item_bytes, tile += p.tile_stride) {
            if (pace)
                prefetch_on(&p.ahead, pace);
            if (!one_unit)
                move_bytes(apart, tile, (size_t)unit, inward);
            for (ptrdiff_t i = unit; unit == VEC_PIECE_BYTES && UNLIKELY(i < last); i += unit)
                move_bytes(apart + i, tile + i, (size_t)unit, inward);
            move_bytes(apart + last, tile + last, (size_t)unit, inward);
        }
    }
}

/* Transposes the square that these vectors have in each 16-byte piece. */
INLINE void transpose_pieces(vec *v, int bytes)
{
    const int side = VEC_PIECE_BYTES / bytes;
    UNROLLED
    for (int span = 1; span < side; span *= 2) {
        vec zipped[4];
        UNROLLED
        for (int i = 0; i < side; i++)
            zipped[i] = vec_zip(v[i / 2], v[i / 2 + side / 2], bytes, i % 2);
        UNROLLED
        for (int i = 0; i < side; i++)
            v[i] = zipped[i];
    }
}

/* Moves 16 bytes of each of a vector's worth of groups. Loads and stores of pieces do the shuffles between pieces. */
INLINE void move_square(char *apart, char *tile, const tr_regrouping *p, int bytes, bool inward)
{
    const int side = VEC_PIECE_BYTES / bytes;
    vec v[4];
    UNROLLED
    for (int i = 0; i < side; i++)
        v[i] = inward ? vec_load_pieces(apart + i * p->group_stride, side * p->group_stride)
                      : vec_load(tile + i * p->tile_stride);
    transpose_pieces(v, bytes);
    UNROLLED
    for (int i = 0; i < side; i++) {
        if (inward)
            vec_store(tile + i * p->tile_stride, v[i]);
        else
            vec_store_pieces(apart + i * p->group_stride, side * p->group_stride, v[i]);
    }
}

/* The last square in either direction overlaps the one before. */
INLINE void move_numbers(tr_regrouping p, int bytes, bool inward)
{
    const int lanes = VEC_BYTES / bytes;
    const int side = VEC_PIECE_BYTES / bytes;
    p.item_bytes = bytes;
    if (p.groups < lanes || p.rows < side) {
        move_items(p, bytes, true, inward);
        return;
    }
    const ptrdiff_t pace = pace_of(&p, tr_ceil_div(p.groups, lanes) * tr_max(1, (p.rows - 1) / side));
    for (int64_t next = 0; next < p.groups; next += lanes) {
        const int64_t group = tr_min(next, p.groups - lanes);
        char *apart = p.apart + group * p.group_stride;
        char *tile = p.tile + group * bytes;
        for (int64_t row = 0; row < p.rows - side; row += side) {
            if (pace)
                prefetch_on(&p.ahead, pace);
            move_square(apart + row * bytes, tile + row * p.tile_stride, &p, bytes, inward);
        }
        move_square(apart + (p.rows - side) * bytes, tile + (p.rows - side) * p.tile_stride, &p, bytes, inward);
    }
}

INLINE void regroup(const tr_regrouping *p, bool inward)
{
    if (p->item_bytes == 4)
        move_numbers(*p, 4, inward);
    else if (p->item_bytes == 8)
        move_numbers(*p, 8, inward);
    else if (p->item_bytes < VEC_PIECE_BYTES)
        move_items(*p, 8, false, inward);
    else if (p->item_bytes == VEC_PIECE_BYTES)
        move_numbers(*p, VEC_PIECE_BYTES, inward);
    else
        move_items(*p, VEC_PIECE_BYTES, false, inward);
}

void ISA_NAME(tr_gather_groups)(const tr_regrouping *regrouping)
{
    regroup(regrouping, true);
}

void ISA_NAME(tr_scatter_groups)(const tr_regrouping *regrouping)
{
    regroup(regrouping, false);
}
