/* How a vector of input becomes a state. */
#ifndef TR_CPU_KERNELS_LOADS_H
#define TR_CPU_KERNELS_LOADS_H

#include "cpu/kernels/algebra.h"

#define LOAD(name, expression)                                                                                         \
    INLINE state load_##name(const char *p, key k)                                                                     \
    {                                                                                                                  \
        (void)k;                                                                                                       \
        return expression;                                                                                             \
    }

/* Integers */

#define WIDENING_LOADS(from, to)                                                                                       \
    LOAD(i##from##_as_##to, plain(vec_load_widened(p, (from) / 8, (to) / 8, true)))                                    \
    LOAD(u##from##_as_##to, plain(vec_load_widened(p, (from) / 8, (to) / 8, false)))

WIDENING_LOADS(8, 16)
WIDENING_LOADS(16, 32)
WIDENING_LOADS(8, 64)
WIDENING_LOADS(16, 64)
WIDENING_LOADS(32, 64)
LOAD(bits, plain(vec_load(p)))
LOAD(truth, plain(vec_min_u8(vec_load(p), vec_splat(1, 1))))
LOAD(i64_as_128, ((state){{vec_load(p), vec_signs(vec_load(p), 8)}}))

/* Few instruction sets convert 64-bit integers, but below 2^51 they fit in the low bits of this number. */
INLINE state square_as_f64(vec v)
{
    const vec carrier = vec_splat(0x4338000000000000, 8);
    const f64v x = (f64v)VEC_INT(v, +, carrier, 8) - (f64v)carrier;
    return plain((vec)(x * x));
}

/* An integer and its square, as the add_powers algebras hold them. */
INLINE state powers_of_8(vec v)
{
    return (state){{v, VEC_INT(v, *, v, 4)}};
}

INLINE state powers_of_32(vec v, bool is_signed)
{
    const vec square = vec_multiply_halves(v, v, is_signed);
    return (state){{v, square, (vec)((u64v)square >> 32)}};
}

INLINE state low_powers(vec v, bool is_signed)
{
    state s = powers_of_32(v, is_signed);
    s.plane[3] = (vec)(((u64v)v + (is_signed ? (uint64_t)1 << 31 : 0)) >> 32);
    return s;
}

INLINE state powers_of_64(vec v, bool is_signed)
{
    const vec signs = is_signed ? vec_signs(v, 8) : (vec){0};
    const vec lower = VEC_INT(v ^ signs, -, signs, 8);
    const vec upper = (vec)((u64v)lower >> 32);
    const u64v cross = (u64v)vec_multiply_halves(lower, upper, false);
    const u64v low = (u64v)vec_multiply_halves(lower, lower, false) + (cross << 33);
    const u64v high = (u64v)vec_multiply_halves(upper, upper, false) + (cross >> 31) - carried(low, cross << 33);
    return (state){{v, signs, (vec)low, (vec)high}};
}

#define SQUARING_LOADS(sign, is_signed)                                                                                \
    LOAD(square_##sign##8, square_as_f64(vec_load_widened(p, 1, 8, is_signed)))                                        \
    LOAD(square_##sign##16, square_as_f64(vec_load_widened(p, 2, 8, is_signed)))                                       \
    LOAD(square_##sign##32, square_as_f64(vec_load_widened(p, 4, 8, is_signed)))                                       \
    LOAD(powers_##sign##8, powers_of_8(vec_load_widened(p, 1, 4, is_signed)))                                          \
    LOAD(powers_##sign##16, powers_of_32(vec_load_widened(p, 2, 8, is_signed), is_signed))                             \
    LOAD(powers_##sign##32, powers_of_32(vec_load_widened(p, 4, 8, is_signed), is_signed))                             \
    LOAD(low_powers_##sign##64, low_powers(vec_load(p), is_signed))                                                    \
    LOAD(powers_##sign##64, powers_of_64(vec_load(p), is_signed))

SQUARING_LOADS(i, true)
SQUARING_LOADS(u, false)

/* From the planes of add_powers_96 to those of add_powers_192. */
INLINE state widest_powers(vec sum, vec low, u64v uppers)
{
    return (state){{sum, vec_signs(sum, 8), low, (vec)((uppers >> 32) - carried((u64v)low, uppers << 32))}};
}

LOAD(widen_powers_32, ((state){{vec_load_widened(p, 4, 8, true), vec_load_widened(p + k.plane_stride, 4, 8, true)}}))
LOAD(widen_powers_64, widest_powers(vec_load(p), vec_load(p + k.plane_stride), (u64v){0}))
LOAD(widen_powers_96, widest_powers(vec_load(p), vec_load(p + k.plane_stride), (u64v)vec_load(p + 2 * k.plane_stride)))

/* Keys */

/* Floats compare as integers once the negative ones are mirrored. NaNs then lie beyond both infinities, and a key's
 * `turn` wraps those of one end round to the other. With no bits to keep, this leaves integers as they are. */
INLINE vec rank(vec v, key k, int bytes)
{
    return v ^ (vec_signs(v, bytes) & k.keep) ^ k.flip;
}

INLINE state ends(vec rank)
{
    return (state){{rank, ~rank}};
}

/* For an index the zeros tie, and so do all NaNs: at the top, or if they are left out, at the bottom. */
INLINE state contender(vec v, key k, int bytes)
{
    const vec magnitude = v & k.keep;
    const lane_set negative = lanes_greater((vec){0}, v ^ k.flip, bytes);
    const vec value = vec_blend(negative, VEC_INT((vec){0}, -, magnitude, bytes), magnitude, bytes);
    return plain(vec_blend(lanes_greater(magnitude, k.infinity, bytes), k.keep ^ k.skip, value, bytes));
}

#define KEY_LOADS(bits)                                                                                                \
    LOAD(nonzero_##bits, plain(VEC_INT(vec_load(p) & k.keep, !=, (vec){0}, (bits) / 8) & vec_splat(1, (bits) / 8)))    \
    LOAD(rank_##bits, plain(VEC_INT(rank(vec_load(p), k, (bits) / 8), +, k.turn, (bits) / 8)))                         \
    LOAD(ends_##bits, ends(rank(vec_load(p), k, (bits) / 8)))                                                          \
    LOAD(contender_##bits, contender(vec_load(p), k, (bits) / 8))

KEY_LOADS(16)
KEY_LOADS(32)
KEY_LOADS(64)
LOAD(ends_8, ends(vec_load(p) ^ k.flip))
LOAD(contender_bool, plain(load_truth(p, k).plane[0] ^ k.flip))

/* Floats */

/* `v`, but `otherwise` where the element is a NaN that is left out. */
INLINE vec unless_left_out(vec element, vec v, vec otherwise, key k, int bytes)
{
    return vec_blend(lanes_of_numbers(element & k.skip, bytes), v, otherwise, bytes);
}

INLINE vec filtered(vec v, key k, int bytes)
{
    return unless_left_out(v, v & k.keep, (vec){0}, k, bytes);
}

INLINE state counted(vec v, int bytes)
{
    const lane_set numbers = lanes_of_numbers(v, bytes);
    return (state){{vec_blend(numbers, v, (vec){0}, bytes), vec_blend(numbers, vec_splat(1, bytes), (vec){0}, bytes)}};
}

INLINE vec times(vec v, float single, double twice, int bytes)
{
    return bytes == 4 ? (vec)((f32v)v * single) : (vec)((f64v)v * twice);
}

INLINE state scaled(vec v, key k, int bytes)
{
    const vec term = filtered(v, k, bytes);
    return (state){{term, counted(v, bytes).plane[1], times(term, 0x1p-64F, 0x1p-64, bytes)}};
}

INLINE vec square(vec v, int bytes)
{
    return VEC_FLOAT(v, *, v, bytes);
}

/* The square of a deviation from the centre, and the deviation. */
INLINE state moments(vec deviation, int bytes)
{
    return (state){{square(deviation, bytes), deviation}};
}

INLINE state nanmoments(vec v, key k, int bytes)
{
    return moments(unless_left_out(v, VEC_FLOAT(v, -, k.centre, bytes), (vec){0}, k, bytes), bytes);
}

/* After those two come the square scaled up, and both scaled down. Scaling down precedes the subtraction, which could
 * itself overflow. */
INLINE state scaled_moments(vec v, key k, int bytes)
{
    const state own = nanmoments(v, k, bytes);
    const vec up = times(own.plane[1], 0x1p90F, 0x1p600, bytes);
    const vec shrunk = times(v, 0x1p-90F, 0x1p-600, bytes);
    const vec centre = times(k.centre, 0x1p-90F, 0x1p-600, bytes);
    const vec down = unless_left_out(v, VEC_FLOAT(shrunk, -, centre, bytes), (vec){0}, k, bytes);
    return (state){{own.plane[0], own.plane[1], square(up, bytes), square(down, bytes), down}};
}

/* The terms of a logsumexp that are below the largest, and those that equal it, which would drown the others. */
INLINE state terms(vec v, int bytes)
{
    const vec largest = bytes == 4 ? (vec)((f32v){0} + TR_LARGEST_TERM_F32) : (vec)((f64v){0} + TR_LARGEST_TERM_F64);
    const lane_set below = lanes_greater(largest, v, bytes);
    return (state){{vec_blend(below, v, (vec){0}, bytes), vec_blend(below, (vec){0}, v, bytes)}};
}

#define FLOAT_LOADS(type, v, bytes)                                                                                    \
    LOAD(filtered_##type, plain(filtered(v, k, bytes)))                                                                \
    LOAD(counted_##type, counted(v, bytes))                                                                            \
    LOAD(square_##type, plain(square(v, bytes)))                                                                       \
    LOAD(spread_##type, plain(square(VEC_FLOAT(v, -, k.centre, bytes), bytes)))                                        \
    LOAD(moments_##type, moments(VEC_FLOAT(v, -, k.centre, bytes), bytes))                                             \
    LOAD(nanmoments_##type, nanmoments(v, k, bytes))                                                                   \
    LOAD(scaled_moments_##type, scaled_moments(v, k, bytes))

#define WIDE_FLOAT_LOADS(type, v, bytes)                                                                               \
    FLOAT_LOADS(type, v, bytes)                                                                                        \
    LOAD(scaled_##type, scaled(v, k, bytes))

FLOAT_LOADS(f16, vec_load_f16(p), 4)
WIDE_FLOAT_LOADS(bf16, vec_load_bf16(p), 4)
WIDE_FLOAT_LOADS(f32, vec_load(p), 4)
WIDE_FLOAT_LOADS(f64, vec_load(p), 8)
LOAD(f16, plain(vec_load_f16(p)))
LOAD(bf16, plain(vec_load_bf16(p)))
LOAD(f16_as_f64, plain(vec_load_f16_as_f64(p)))
LOAD(bf16_as_f64, plain(vec_load_bf16_as_f64(p)))
LOAD(f32_as_f64, plain(vec_load_f32_as_f64(p)))
LOAD(terms_f32, terms(vec_load(p), 4))
LOAD(terms_f64, terms(vec_load(p), 8))
LOAD(scaled_f32_as_f64, scaled(vec_load_f32_as_f64(p), k, 8))

/* Factors of every float type are multiplied in float64. */
#define FACTOR_LOADS(type, v)                                                                                          \
    LOAD(factor_##type, plain(vec_blend(lanes_of_numbers(v, 8), v, (vec)((f64v){0} + 1), 8)))                          \
    LOAD(leafwise_##type, plain(v))                                                                                    \
    LOAD(leafwise_factor_##type, load_factor_##type(p, k))                                                             \
    LOAD(split_##type, settle_mul_split_f64(plain(unless_left_out(v, v, (vec)((f64v){0} + 1), k, 8))))

FACTOR_LOADS(f16, vec_load_f16_as_f64(p))
FACTOR_LOADS(bf16, vec_load_bf16_as_f64(p))
FACTOR_LOADS(f32, vec_load_f32_as_f64(p))
FACTOR_LOADS(f64, vec_load(p))

#endif
