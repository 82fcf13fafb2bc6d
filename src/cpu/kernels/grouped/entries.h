/* The entries of a table, for any accumulator.
 *
 * A group takes its elements one after the other, which would cost a float sum its accuracy. So an entry keeps each
 * plane that adds floats in two vectors of float64:
 *
 *   float32   the sums of the lower half of the lanes, and those of the upper half
 *   float64   the running sums, and the sums of their rounding errors
 *
 * Every other plane is held and merged as the accumulator itself does. tests/order_grouped.py defines the sums. */
#ifndef TR_CPU_KERNELS_GROUPED_ENTRIES_H
#define TR_CPU_KERNELS_GROUPED_ENTRIES_H

#include "cpu/kernels/grouped/loops.h"
#include "cpu/kernels/instantiate.h"
#include "cpu/simd/halves.h"

typedef struct entry {
    state first, second;
} entry;

/* Returns whether a plane adds floats, by seeing what its merge makes of 1 and 1. The compiler folds this away. */
INLINE bool adds_floats(const kernel *f, int plane)
{
    const int bytes = f->accumulator->lane_bytes;
    if (!(f->accumulator->traits & TR_ORDERED))
        return false;
    const vec one = bytes == 4 ? vec_splat(0x3f800000, 4) : vec_splat(0x3ff0000000000000, 8);
    const state ones = {{one, one, one, one, one, one}};
    return merge(f, ones, ones).plane[plane][0] == VEC_FLOAT(one, +, one, bytes)[0];
}

INLINE bool has_second(const kernel *f, int plane, bool scalar)
{
    return adds_floats(f, plane) && !(scalar && f->accumulator->lane_bytes == 4);
}

/* Returns the bytes of a plane's first part. Its second, if it has one, has as many. */
INLINE int part_bytes(const kernel *f, int plane, bool scalar)
{
    return !scalar ? VEC_BYTES : adds_floats(f, plane) ? 8 : f->accumulator->lane_bytes;
}

/* An entry has the first part of every plane, and then the second parts. Returns the bytes before a plane's. */
INLINE int part_offset(const kernel *f, int plane, bool second, bool scalar)
{
    int bytes = 0;
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++)
        bytes += part_bytes(f, i, scalar) * ((second || i < plane) + (second && i < plane && has_second(f, i, scalar)));
    return bytes;
}

INLINE int entry_bytes(const kernel *f, bool scalar)
{
    return part_offset(f, f->accumulator->planes, true, scalar);
}

/* A scalar is held in every lane, so that the accumulator's merge serves it, and no spare lane raises a flag. */
INLINE vec load_part(const char *p, int bytes)
{
    return bytes == VEC_BYTES ? vec_load(p) : vec_load_repeated(p, bytes);
}

INLINE void store_part(char *p, vec v, int bytes)
{
    if (bytes == VEC_BYTES)
        vec_store(p, v);
    else if (bytes == 8)
        memcpy(p, &(uint64_t){((u64v)v)[0]}, 8);
    else if (bytes == 4)
        memcpy(p, &(uint32_t){((u32v)v)[0]}, 4);
    else if (bytes == 2)
        memcpy(p, &(uint16_t){((u16v)v)[0]}, 2);
    else
        memcpy(p, &(uint8_t){((u8v)v)[0]}, 1);
}

INLINE entry load_entry(const kernel *f, const char *p, bool scalar)
{
    entry e = {plain((vec){0}), plain((vec){0})};
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++) {
        const int bytes = part_bytes(f, i, scalar);
        e.first.plane[i] = e.second.plane[i] = load_part(p + part_offset(f, i, false, scalar), bytes);
        if (has_second(f, i, scalar))
            e.second.plane[i] = load_part(p + part_offset(f, i, true, scalar), bytes);
    }
    return e;
}

INLINE void store_entry(const kernel *f, char *p, entry e, bool scalar)
{
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++) {
        const int bytes = part_bytes(f, i, scalar);
        store_part(p + part_offset(f, i, false, scalar), e.first.plane[i], bytes);
        if (has_second(f, i, scalar))
            store_part(p + part_offset(f, i, true, scalar), e.second.plane[i], bytes);
    }
}

/* Returns the entry that holds one state. The errors of float64 sums are -0, which changes nothing that it is added to.
 */
INLINE entry entry_of(const kernel *f, state s)
{
    entry e = {s, s};
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++) {
        if (!adds_floats(f, i))
            continue;
        const bool widens = f->accumulator->lane_bytes == 4;
        e.first.plane[i] = widens ? vec_widen_half(s.plane[i], false) : s.plane[i];
        e.second.plane[i] = widens ? vec_widen_half(s.plane[i], true) : vec_splat((uint64_t)1 << 63, 8);
    }
    return e;
}

/* Merges the entry of later elements into one. `is_exact` says that its own errors are known to be -0.
 *
 * The error of a float64 addition is found exactly if the running sum is the larger operand. If it is not, what is
 * missed is at most an ulp of the term, so all that is missed stays below eps * sum(|x|) however many terms there are.
 */
INLINE entry join(const kernel *f, entry e, entry later, bool is_exact)
{
    entry joined = {f->accumulator->settle(merge(f, e.first, later.first)), e.second};
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++) {
        if (!adds_floats(f, i))
            continue;
        const f64v held = (f64v)e.first.plane[i];
        const f64v term = (f64v)later.first.plane[i];
        const f64v sum = held + term;
        f64v second = (f64v)e.second.plane[i];
        if (f->accumulator->lane_bytes == 8)
            second += term - (sum - held);
        if (f->accumulator->lane_bytes == 4 || !is_exact)
            second += (f64v)later.second.plane[i];
        joined.first.plane[i] = (vec)sum;
        joined.second.plane[i] = (vec)second;
    }
    return joined;
}

INLINE entry take(const kernel *f, entry e, state s)
{
    return join(f, e, entry_of(f, s), true);
}

/* Rounds an entry to a state. The errors of a sum that is not finite are NaN, and those of a sum of -0 may be +0, so
 * neither is added. */
INLINE state state_of(const kernel *f, entry e)
{
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++) {
        if (!adds_floats(f, i))
            continue;
        const f64v sum = (f64v)e.first.plane[i];
        const f64v errors = (f64v)e.second.plane[i];
        e.first.plane[i] = f->accumulator->lane_bytes == 4
                               ? vec_narrow_halves((vec)sum, (vec)errors)
                               : vec_select((vec)(errors < 0) | (vec)(errors > 0), (vec)(sum + errors), (vec)sum);
    }
    return e.first;
}

#endif
