/* The operators themselves: how input becomes a state, and how two states merge. No loop is written here. */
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

/* A tr_key, in every lane. */
typedef struct key {
    vec keep, flip, turn;
} key;

/* Loops take one of these as a constant, and compile to code for that family alone. */
typedef struct family {
    const algebra *algebra;
    state (*load)(const char *p, key k); /* NULL for the algebra's own states */
    int input_bytes;
} family;

INLINE state plain(vec v)
{
    return (state){{v}};
}

/* Merges */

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

#define INTEGER_MERGES(bits)                                                                                           \
    MERGE(add_i##bits, VEC_INT(a, +, b, (bits) / 8))                                                                   \
    MERGE(top_##bits, vec_max_int(a, b, (bits) / 8))

INTEGER_MERGES(8)
INTEGER_MERGES(16)
INTEGER_MERGES(32)
INTEGER_MERGES(64)
MERGE(mul_i64, VEC_INT(a, *, b, 8))

INLINE state merge_add_i128(state a, state b)
{
    const u64v low = (u64v)a.plane[0] + (u64v)b.plane[0];
    const u64v carry = (u64v)(low < (u64v)b.plane[0]);
    return (state){{(vec)low, (vec)((u64v)a.plane[1] + (u64v)b.plane[1] - carry)}};
}
UNSETTLED(add_i128)

/* A sum that overflowed is taken from a second one, of the values times 2^-64. */
INLINE state add_scaled(state a, state b, int bytes)
{
    return (state){{VEC_FLOAT(a.plane[0], +, b.plane[0], bytes), VEC_FLOAT(a.plane[1], +, b.plane[1], bytes)}};
}

INLINE state scaled(vec v, int bytes)
{
    return (state){{v, bytes == 4 ? (vec)((f32v)v * 0x1p-64F) : (vec)((f64v)v * 0x1p-64)}};
}

/* A product that left the type's range is redone as a mantissa and an integer exponent. With 4-byte lanes the
 * exponent has two planes, of which the second counts in units of 2^24. */
INLINE state mul_split(state a, state b, int bytes)
{
    return (state){{VEC_FLOAT(a.plane[0], *, b.plane[0], bytes), VEC_INT(a.plane[1], +, b.plane[1], bytes),
                    VEC_INT(a.plane[2], +, b.plane[2], bytes)}};
}

/* Brings the mantissa into [1, 2), unless it is zero, infinite or NaN. Raises no flag. */
INLINE state split(state s, int bytes)
{
    const int digits = bytes == 4 ? 23 : 52;
    const uint64_t bias = bytes == 4 ? 127 : 1023;
    const vec field = vec_splat((2 * bias + 1) << digits, bytes);
    const vec one = vec_splat(bias << digits, bytes);
    const vec none = {0};

    const vec boost = VEC_INT(s.plane[0] & field, ==, none, bytes) & vec_splat(64, bytes);
    const vec shift = vec_splat((uint64_t)digits, bytes);
    const vec normal = VEC_FLOAT(s.plane[0], *, VEC_INT(one, +, VEC_INT(boost, <<, shift, bytes), bytes), bytes);
    const vec exponent = normal & field;
    const vec special = VEC_INT(exponent, ==, none, bytes) | VEC_INT(exponent, ==, field, bytes);
    const vec unbiased = VEC_INT(VEC_INT(exponent, >>, shift, bytes), -, vec_splat(bias, bytes), bytes);
    s.plane[0] = vec_select(special, normal, (normal ^ exponent) | one);
    s.plane[1] = VEC_INT(s.plane[1], +, VEC_INT(unbiased, -, boost, bytes), bytes);
    return s;
}

INLINE state settle_mul_split_f32(state s)
{
    s = split(s, 4);
    s.plane[2] = VEC_INT(s.plane[2], +, (i32v)s.plane[1] >> 24, 4);
    s.plane[1] &= vec_splat(0xffffff, 4);
    return s;
}

INLINE state settle_mul_split_f64(state s)
{
    return split(s, 8);
}

#define FLOAT_MERGES(bits)                                                                                             \
    MERGE(add_f##bits, VEC_FLOAT(a, +, b, (bits) / 8))                                                                 \
    MERGE(mul_f##bits, VEC_FLOAT(a, *, b, (bits) / 8))                                                                 \
    MERGE(max_f##bits, vec_extreme_float(a, b, (bits) / 8, true))                                                      \
    MERGE(min_f##bits, vec_extreme_float(a, b, (bits) / 8, false))                                                     \
    INLINE state merge_add_scaled_f##bits(state a, state b)                                                            \
    {                                                                                                                  \
        return add_scaled(a, b, (bits) / 8);                                                                           \
    }                                                                                                                  \
    UNSETTLED(add_scaled_f##bits)                                                                                      \
    INLINE state merge_mul_split_f##bits(state a, state b)                                                             \
    {                                                                                                                  \
        return mul_split(a, b, (bits) / 8);                                                                            \
    }

FLOAT_MERGES(32)
FLOAT_MERGES(64)

/* Loads */

/* 16-bit floats compare as integers once the negative ones are mirrored. NaNs then lie beyond both infinities;
 * adding the key's `turn` wraps those of the losing end round to the winning one. */
INLINE u16v rank_16(const char *p)
{
    const i16v bits = (i16v)vec_load(p);
    return (u16v)(bits ^ ((bits >> 15) & 0x7fff));
}

#define LOAD(name, expression)                                                                                         \
    INLINE state load_##name(const char *p, key k)                                                                     \
    {                                                                                                                  \
        (void)k;                                                                                                       \
        return expression;                                                                                             \
    }

#define WIDENING_LOADS(from, to)                                                                                       \
    LOAD(i##from##_as_##to, plain(vec_load_widened(p, (from) / 8, (to) / 8, true)))                                    \
    LOAD(u##from##_as_##to, plain(vec_load_widened(p, (from) / 8, (to) / 8, false)))

WIDENING_LOADS(8, 16)
WIDENING_LOADS(16, 32)
WIDENING_LOADS(8, 64)
WIDENING_LOADS(16, 64)
WIDENING_LOADS(32, 64)
LOAD(bits, plain(vec_load(p)))
LOAD(truth, plain(vec_truth(vec_load(p))))
LOAD(i64_as_128, ((state){{vec_load(p), (vec)((i64v)vec_load(p) >> 63)}}))
LOAD(f16, plain(vec_load_f16(p)))
LOAD(bf16, plain(vec_load_bf16(p)))
LOAD(f32_as_f64, plain(vec_load_f32_as_f64(p)))
LOAD(scaled_bf16, scaled(vec_load_bf16(p), 4))
LOAD(scaled_f32, scaled(vec_load(p), 4))
LOAD(scaled_f32_as_f64, scaled(vec_load_f32_as_f64(p), 8))
LOAD(scaled_f64, scaled(vec_load(p), 8))
LOAD(split_f16, split(load_f16(p, k), 4))
LOAD(split_bf16, split(load_bf16(p, k), 4))
LOAD(split_f32, split(load_bits(p, k), 4))
LOAD(split_f64, split(load_bits(p, k), 8))
LOAD(max_half, plain((vec)((u16v)k.turn + rank_16(p))))
LOAD(min_half, plain((vec)((u16v)k.turn - 1 - rank_16(p))))

#endif
