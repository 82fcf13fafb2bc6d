/* Steps that prepare input for the kernels. */
#ifndef TR_CPU_KERNELS_INPUT_STEPS_H
#define TR_CPU_KERNELS_INPUT_STEPS_H

#include "cpu/kernels/step.h"

#define INPUT_STEPS(bits)                                                                                              \
    STEP(mask_##bits, uint##bits##_t, uint##bits##_t, a.mask[i] ? x : (uint##bits##_t)a.neutral)                       \
    STEP(magnitude_##bits, uint##bits##_t, uint##bits##_t, (int##bits##_t)x < 0 ? -x : x)                              \
    STEP(unsigned_##bits, uint##bits##_t, uint##bits##_t, x &INT##bits##_MAX)
FOR_EACH_SIZE(INPUT_STEPS)

STEP(fill_nan, double, double, x != x ? a.nan_value : x)
STEP(is_number, float, uint8_t, x == x)

INLINE float deviation_of_f32(float x, float centre, uint64_t skip)
{
    return BIT_CAST(float, uint32_t, BIT_CAST(uint32_t, float, x - centre) & ~(x != x ? (uint32_t)skip : 0));
}

INLINE double deviation_of_f64(double x, double centre, uint64_t skip)
{
    return BIT_CAST(double, uint64_t, BIT_CAST(uint64_t, double, x - centre) & ~(x != x ? skip : 0));
}

STEP(deviation_i8, int8_t, double, x - CENTRE(double))
STEP(deviation_u8, uint8_t, double, x - CENTRE(double))
STEP(deviation_i16, int16_t, double, x - CENTRE(double))
STEP(deviation_u16, uint16_t, double, x - CENTRE(double))
STEP(deviation_i32, int32_t, double, x - CENTRE(double))
STEP(deviation_bf16, uint16_t, float,
     deviation_of_f32(BIT_CAST(float, uint32_t, (uint32_t)x << 16), CENTRE(float), a.key.skip))
STEP(deviation_f32, float, float, deviation_of_f32(x, CENTRE(float), a.key.skip))
STEP(deviation_f64, double, double, deviation_of_f64(x, CENTRE(double), a.key.skip))

/* These are order.py's exp, for x <= 0. Adding `rounder` leaves the nearest integer in the low bits of the sum. */
static const double inverse_factorials[] = {
    1,          1,           1.0 / 2,      1.0 / 6,       1.0 / 24,       1.0 / 120,      1.0 / 720,
    1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600};

#define ESTRIN_STEP(terms, count, span, power)                                                                         \
    UNROLLED                                                                                                           \
    for (int n = 0; n + (span) < (count); n += 2 * (span))                                                             \
        (terms)[n] += (terms)[n + (span)] * (power);

#define EXP(type, bits, digits, high, low, lowest, count)                                                              \
    INLINE type exp_of_##type(type x)                                                                                  \
    {                                                                                                                  \
        const type rounder = (type)((uint64_t)3 << ((digits)-1));                                                      \
        const type shifted = x * (type)1.4426950408889634 + rounder;                                                   \
        const type k = shifted - rounder;                                                                              \
        const type r = x - k * (type)(high)-k * (type)(low);                                                           \
        type terms[count];                                                                                             \
        UNROLLED                                                                                                       \
        for (int n = 0; n < (count); n++)                                                                              \
            terms[n] = (type)inverse_factorials[n];                                                                    \
        ESTRIN_STEP(terms, count, 1, r)                                                                                \
        ESTRIN_STEP(terms, count, 2, r *r)                                                                             \
        ESTRIN_STEP(terms, count, 4, (r * r) * (r * r))                                                                \
        ESTRIN_STEP(terms, count, 8, ((r * r) * (r * r)) * ((r * r) * (r * r)))                                        \
        const bits result = BIT_CAST(bits, type, terms[0]) + (BIT_CAST(bits, type, shifted) << (digits));              \
        return BIT_CAST(type, bits, x >= (lowest) ? result : 0);                                                       \
    }
EXP(float, uint32_t, 23, 0.693359375, -2.1219444005469057e-4, -80, 8)
EXP(double, uint64_t, 52, 0.6931471803691238, 1.9082149292705877e-10, -700, 13)

STEP(exp_f32, float, float, exp_of_float(x))
STEP(exp_f64, double, double, exp_of_double(x))

#endif
