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

INLINE vec deviation(vec v, key k, int bytes)
{
    return unless_left_out(v, VEC_FLOAT(v, -, k.centre, bytes), (vec){0}, k, bytes);
}

/* Few instruction sets convert 64-bit integers, but below 2^51 they fit in the low bits of this number. */
INLINE state spread_of_integers(vec v, key k)
{
    const vec carrier = vec_splat(0x4338000000000000, 8);
    return plain(square((vec)((f64v)VEC_INT(v, +, carrier, 8) - (f64v)carrier - (f64v)k.centre), 8));
}

#define SPREAD_LOADS(bits)                                                                                             \
    LOAD(spread_i##bits, spread_of_integers(vec_load_widened(p, (bits) / 8, 8, true), k))                              \
    LOAD(spread_u##bits, spread_of_integers(vec_load_widened(p, (bits) / 8, 8, false), k))

SPREAD_LOADS(8)
SPREAD_LOADS(16)
SPREAD_LOADS(32)

INLINE state scaled_squares(vec v, int bytes)
{
    return (state){{square(v, bytes), square(times(v, 0x1p90F, 0x1p600, bytes), bytes),
                    square(times(v, 0x1p-90F, 0x1p-600, bytes), bytes)}};
}

#define FLOAT_LOADS(type, v, bytes)                                                                                    \
    LOAD(filtered_##type, plain(filtered(v, k, bytes)))                                                                \
    LOAD(counted_##type, counted(v, bytes))                                                                            \
    LOAD(square_##type, plain(square(v, bytes)))                                                                       \
    LOAD(spread_##type, plain(square(deviation(v, k, bytes), bytes)))                                                  \
    LOAD(scaled_spread_##type, scaled_squares(deviation(v, k, bytes), bytes))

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
