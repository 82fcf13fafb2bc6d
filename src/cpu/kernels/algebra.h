/* States, and how two of them merge. With loads.h this is all that an operator has to say. */
#ifndef TR_CPU_KERNELS_ALGEBRA_H
#define TR_CPU_KERNELS_ALGEBRA_H

#include "cpu/kernels/kernels.h"
#include "cpu/simd/simd.h"

typedef struct state {
    vec plane[TR_MAX_PLANES];
} state;

typedef struct algebra {
    int lane_bytes, planes;
    uint64_t identity;
    int traits;
    state (*merge)(state a, state b);
    state (*settle)(state s); /* before a state is stored */
} algebra;

/* A tr_key in every lane, and the centres of the lanes at hand. */
typedef struct key {
    vec keep, flip, turn, skip, infinity;
    vec centre;
} key;

/* Loops take one of these as a constant, and compile to code for that family alone. */
typedef struct family {
    const algebra *algebra;
    state (*load)(const char *p, key k); /* NULL for the algebra's own states */
    int input_bytes;
    bool centred;
} family;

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

/* The largest key, and the largest of the keys reversed. */
INLINE state span(state a, state b, int bytes)
{
    return (state){{vec_max_int(a.plane[0], b.plane[0], bytes), vec_max_int(a.plane[1], b.plane[1], bytes)}};
}

INLINE state winner(lane_set b_wins, state a, state b, int bytes)
{
    return (state){
        {vec_blend(b_wins, b.plane[0], a.plane[0], bytes), vec_blend(b_wins, b.plane[1], a.plane[1], bytes)}};
}

/* The largest key and its row. `a` has the earlier rows, so it keeps a tie. */
INLINE state first(state a, state b, int bytes)
{
    state s = winner(lanes_greater(b.plane[0], a.plane[0], bytes), a, b, bytes);
    if (bytes < 8)
        s.plane[0] = vec_max_int(a.plane[0], b.plane[0], bytes);
    return s;
}

/* The same for floats as they are, where the first NaN wins: half the work of making keys. */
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

INLINE state merge_add_i128(state a, state b)
{
    const u64v low = (u64v)a.plane[0] + (u64v)b.plane[0];
    const u64v carry = (u64v)(low < (u64v)b.plane[0]);
    return (state){{(vec)low, (vec)((u64v)a.plane[1] + (u64v)b.plane[1] - carry)}};
}
UNSETTLED(add_i128)

/* A sum, the count of its terms, and in a rescue the sum of the terms times 2^-64. */
INLINE state add_counted(state a, state b, int bytes)
{
    return (state){{VEC_FLOAT(a.plane[0], +, b.plane[0], bytes), VEC_INT(a.plane[1], +, b.plane[1], bytes),
                    VEC_FLOAT(a.plane[2], +, b.plane[2], bytes)}};
}

/* The squares of the values as they are, scaled up, and scaled down. */
INLINE state add_squares(state a, state b, int bytes)
{
    return (state){{VEC_FLOAT(a.plane[0], +, b.plane[0], bytes), VEC_FLOAT(a.plane[1], +, b.plane[1], bytes),
                    VEC_FLOAT(a.plane[2], +, b.plane[2], bytes)}};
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
    COMPOUND(add_squares_f##bits, add_squares(a, b, (bits) / 8))

FLOAT_MERGES(32)
FLOAT_MERGES(64)

#endif
