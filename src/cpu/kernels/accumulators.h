/* The accumulators: their states, and how two of those merge. */
#ifndef TR_CPU_KERNELS_ACCUMULATORS_H
#define TR_CPU_KERNELS_ACCUMULATORS_H

#include "cpu/kernels/accumulator_list.h"
#include "cpu/kernels/loops.h"
#include "cpu/simd/simd.h"

typedef struct state {
    vec plane[TR_MAX_PLANES];
} state;

typedef struct accumulator {
    int lane_bytes, planes;
    uint64_t identity;
    int traits;
    state (*merge)(state a, state b);
    state (*settle)(state s); /* Normalizes a state before it is stored. */
} accumulator;

/* What a load needs besides its address: a tr_key in every lane, and the shifts of the lanes at hand. */
typedef struct key {
    vec keep, flip, turn, skip, infinity;
    vec shift;
    ptrdiff_t plane_stride; /* For input that is states. */
    uintptr_t mask_base;    /* As in tr_source. */
    const char *mask;       /* For a TR_MASKED kernel: the mask bytes of the elements being loaded. */
} key;

struct leaf;

/* Loops take one of these as a constant, and compile to code for that kernel alone. */
typedef struct kernel {
    const accumulator *accumulator;
    state (*load)(const char *p, key k); /* NULL for the accumulator's own states */
    int input_bytes;
    int input_planes; /* how many planes `load` reads */
    int traits;

    /* For the loops of instantiate.h: read_row, made for this kernel. They call it in a hundred places, and gcc would
     * expand it at each for any kernel, and only then learn which. That would add a third to the time to compile. */
    state (*load_row)(const struct leaf *at, int64_t row);
} kernel;

/* Returns the address of the mask byte of the element at `p`. */
INLINE const char *mask_of(const char *p, uintptr_t mask_base, int element_bytes)
{
    return (const char *)(mask_base + (uintptr_t)p / (uintptr_t)element_bytes); // NOLINT(performance-no-int-to-ptr)
}

INLINE state plain(vec v)
{
    return (state){{v}};
}

#define MERGE(name, expression)                                                                                        \
    INLINE state merge_##name(state x, state y)                                                                        \
    {                                                                                                                  \
        const vec a = x.plane[0];                                                                                      \
        const vec b = y.plane[0];                                                                                      \
        return plain(expression);                                                                                      \
    }                                                                                                                  \
    UNSETTLED(name)

#define UNSETTLED(name)                                                                                                \
    INLINE state settle_##name(state s)                                                                                \
    {                                                                                                                  \
        return s;                                                                                                      \
    }

#define COMPOUND(name, expression)                                                                                     \
    INLINE state merge_##name(state a, state b)                                                                        \
    {                                                                                                                  \
        return expression;                                                                                             \
    }                                                                                                                  \
    UNSETTLED(name)

/* Keeps the largest key, and the largest inverted key, which gives the smallest. */
INLINE state span(state a, state b, int bytes)
{
    return (state){{vec_max_int(a.plane[0], b.plane[0], bytes), vec_max_int(a.plane[1], b.plane[1], bytes)}};
}

INLINE state winner(lane_set b_wins, state a, state b, int bytes)
{
    return (state){
        {vec_blend(b_wins, b.plane[0], a.plane[0], bytes), vec_blend(b_wins, b.plane[1], a.plane[1], bytes)}};
}

/* Keeps the largest key and its row. `a` has the earlier rows, so it keeps a tie. */
INLINE state first(state a, state b, int bytes)
{
    state s = winner(lanes_greater(b.plane[0], a.plane[0], bytes), a, b, bytes);
    if (bytes < 8 || VEC_BYTES == 64) /* Where a maximum is one instruction, it need not wait for the comparison. */
        s.plane[0] = vec_max_int(a.plane[0], b.plane[0], bytes);
    return s;
}

/* Does the same for floats, without making keys of them, which halves the work. The first NaN wins. */
INLINE state first_float(state a, state b, int bytes)
{
    return winner(lanes_not_at_most(lanes_of_numbers(a.plane[0], bytes), b.plane[0], a.plane[0], bytes), a, b, bytes);
}

INLINE state top_of_two_planes(state a, state b)
{
    const lane_set tie_broken = lanes_greater(b.plane[1], a.plane[1], 8) & ~lanes_greater(a.plane[0], b.plane[0], 8);
    return winner(lanes_greater(b.plane[0], a.plane[0], 8) | tie_broken, a, b, 8);
}

#define INTEGER_MERGES(bits)                                                                                           \
    MERGE(add_i##bits, VEC_INT(a, +, b, (bits) / 8))                                                                   \
    MERGE(top_##bits, vec_max_int(a, b, (bits) / 8))                                                                   \
    COMPOUND(span_##bits, span(a, b, (bits) / 8))                                                                      \
    COMPOUND(first_##bits, first(a, b, (bits) / 8))

INTEGER_MERGES(8)
INTEGER_MERGES(16)
INTEGER_MERGES(32)
INTEGER_MERGES(64)
MERGE(mul_i64, VEC_INT(a, *, b, 8))
COMPOUND(top_128, top_of_two_planes(a, b))

/* All ones, which is -1, in the lanes where adding `term` wrapped round to `sum`. */
INLINE u64v carried(u64v sum, u64v term)
{
    return (u64v)(sum < term);
}

INLINE state merge_add_i128(state a, state b)
{
    const u64v low = (u64v)a.plane[0] + (u64v)b.plane[0];
    return (state){{(vec)low, (vec)((u64v)a.plane[1] + (u64v)b.plane[1] - carried(low, (u64v)b.plane[0]))}};
}
UNSETTLED(add_i128)

/* The exact sum of integers and the exact sum of their squares. Each accumulator is named for the bits of the latter.
 *
 *   32, 64   the sum; the squares
 *   96       the sum; the squares modulo 2^64; the sum of each square's upper 32 bits
 *   192      the sum in two planes, as in add_i128; the squares in three, lowest first
 *
 * add_low_powers is add_powers_96 of the low halves of 64-bit integers. Its fourth plane is 0 if all fitted there.
 * add_split_powers needs no carries for any 64-bit integers. It has three pairs of planes, each like the last two of
 * add_powers_96: for the elements, for a lower part of their squares, and for the rest, which counts in 2^64s. */
INLINE state add_integers(state a, state b, int bytes)
{
    return (state){{VEC_INT(a.plane[0], +, b.plane[0], bytes), VEC_INT(a.plane[1], +, b.plane[1], bytes),
                    VEC_INT(a.plane[2], +, b.plane[2], bytes), VEC_INT(a.plane[3], +, b.plane[3], bytes),
                    VEC_INT(a.plane[4], +, b.plane[4], bytes), VEC_INT(a.plane[5], +, b.plane[5], bytes)}};
}

COMPOUND(add_powers_32, add_integers(a, b, 4))
COMPOUND(add_powers_64, add_integers(a, b, 8))
COMPOUND(add_powers_96, add_integers(a, b, 8))
COMPOUND(add_low_powers, add_integers(a, b, 8))
COMPOUND(add_split_powers, add_integers(a, b, 8))

INLINE state merge_add_powers_192(state a, state b)
{
    const state sum = merge_add_i128(a, b);
    const u64v low = (u64v)a.plane[2] + (u64v)b.plane[2];
    const u64v uncarried = (u64v)a.plane[3] + (u64v)b.plane[3];
    const u64v middle = uncarried - carried(low, (u64v)b.plane[2]);
    const u64v carry = carried(uncarried, (u64v)b.plane[3]) | carried(middle, uncarried);
    return (state){
        {sum.plane[0], sum.plane[1], (vec)low, (vec)middle, (vec)((u64v)a.plane[4] + (u64v)b.plane[4] - carry)}};
}
UNSETTLED(add_powers_192)

/* A sum, the count of its terms, and in a rescue the sum of the terms times 2^-64. */
INLINE state add_counted(state a, state b, int bytes)
{
    return (state){{VEC_FLOAT(a.plane[0], +, b.plane[0], bytes), VEC_INT(a.plane[1], +, b.plane[1], bytes),
                    VEC_FLOAT(a.plane[2], +, b.plane[2], bytes)}};
}

/* Several float sums side by side, but for plane 2, which counts their terms. The loads that feed them say what each
 * plane holds. */
INLINE state add_floats(state a, state b, int bytes)
{
    return (state){{VEC_FLOAT(a.plane[0], +, b.plane[0], bytes), VEC_FLOAT(a.plane[1], +, b.plane[1], bytes),
                    VEC_INT(a.plane[2], +, b.plane[2], bytes), VEC_FLOAT(a.plane[3], +, b.plane[3], bytes),
                    VEC_FLOAT(a.plane[4], +, b.plane[4], bytes), VEC_FLOAT(a.plane[5], +, b.plane[5], bytes)}};
}

MERGE(mul_f64, VEC_FLOAT(a, *, b, 8))

/* A product that left the range of float64 is redone as a mantissa and an integer exponent: first by splitting the
 * product of each leaf, and if even that leaves the range, each element. */
INLINE state merge_mul_split_f64(state a, state b)
{
    return (state){{VEC_FLOAT(a.plane[0], *, b.plane[0], 8), VEC_INT(a.plane[1], +, b.plane[1], 8)}};
}

/* Brings the mantissa into [1, 2), unless it is zero, infinite or NaN. Raises no flag. */
INLINE state settle_mul_split_f64(state s)
{
    const uint64_t field = (uint64_t)0x7ff << 52;
    const uint64_t one = (uint64_t)1023 << 52;

    const u64v boost = (u64v)(((u64v)s.plane[0] & field) == 0) & 64;
    const u64v normal = (u64v)((f64v)s.plane[0] * (f64v)(one + (boost << 52)));
    const u64v exponent = normal & field;
    const vec special = (vec)(exponent == 0) | (vec)(exponent == field);
    return (state){{vec_select(special, (vec)normal, (vec)((normal ^ exponent) | one)),
                    (vec)((u64v)s.plane[1] + (exponent >> 52) - 1023 - boost)}};
}

#define FLOAT_MERGES(bits)                                                                                             \
    MERGE(add_f##bits, VEC_FLOAT(a, +, b, (bits) / 8))                                                                 \
    MERGE(max_f##bits, vec_extreme_float(a, b, (bits) / 8, true))                                                      \
    MERGE(min_f##bits, vec_extreme_float(a, b, (bits) / 8, false))                                                     \
    COMPOUND(first_f##bits, first_float(a, b, (bits) / 8))                                                             \
    COMPOUND(add_counted_f##bits, add_counted(a, b, (bits) / 8))                                                       \
    COMPOUND(add_scaled_f##bits, add_counted(a, b, (bits) / 8))                                                        \
    COMPOUND(add_pair_f##bits, add_floats(a, b, (bits) / 8))                                                           \
    COMPOUND(add_counted_pair_f##bits, add_floats(a, b, (bits) / 8))                                                   \
    COMPOUND(add_scaled_moments_f##bits, add_floats(a, b, (bits) / 8))

FLOAT_MERGES(32)
FLOAT_MERGES(64)

#endif
