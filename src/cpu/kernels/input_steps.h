/* Steps that prepare input for the kernels. */
#ifndef TR_CPU_KERNELS_INPUT_STEPS_H
#define TR_CPU_KERNELS_INPUT_STEPS_H

#include "cpu/kernels/step.h"

/* Clamps every NaN to the smallest payload, so that mask_with_nan's own NaN, which is all ones, stands out. */
#define SMALLEST_PAYLOAD(bits)                                                                                         \
    INLINE uint##bits##_t smallest_payload_##bits(int##bits##_t x, uint64_t infinity)                                  \
    {                                                                                                                  \
        const int##bits##_t positive = (int##bits##_t)(infinity + 1);                                                  \
        const uint##bits##_t negative = (uint##bits##_t)(positive | INT##bits##_MIN);                                  \
        const uint##bits##_t clamped = (uint##bits##_t)(x < positive ? x : positive);                                  \
        return clamped < negative ? clamped : negative;                                                                \
    }
FOR_EACH_SIZE(SMALLEST_PAYLOAD)

#define INPUT_STEPS(bits)                                                                                              \
    STEP(mask_##bits, uint##bits##_t, uint##bits##_t, a.mask[i] ? x : (uint##bits##_t)a.neutral)                       \
    STEP(mask_with_nan_##bits, int##bits##_t, uint##bits##_t,                                                          \
         smallest_payload_##bits(x, a.key.infinity) | (uint##bits##_t) - (a.mask[i] == 0))                             \
    STEP(magnitude_##bits, uint##bits##_t, uint##bits##_t, (int##bits##_t)x < 0 ? -x : x)                              \
    STEP(unsigned_##bits, uint##bits##_t, uint##bits##_t, x &INT##bits##_MAX)
FOR_EACH_SIZE(INPUT_STEPS)

STEP(fill_nan, double, double, x != x ? a.nan_value : x)
STEP(is_number, float, uint8_t, x == x)

/* The low bits of an integer that float64 cannot hold are added after the centre is subtracted. */
#define DEVIATION(name, type, is_large)                                                                                \
    INLINE double name##_of(type x, double centre)                                                                     \
    {                                                                                                                  \
        const type low = (is_large) ? x & 0x7ff : 0;                                                                   \
        return ((double)(x - low) - centre) + (double)(int64_t)low;                                                    \
    }                                                                                                                  \
    STEP(name, type, double, name##_of(x, CENTRE(double)))
DEVIATION(deviation_i64, int64_t, ((uint64_t)x + ((uint64_t)1 << 53)) >> 54)
DEVIATION(deviation_u64, uint64_t, x >> 53)

/* order.py's scaled_exp, for x <= 0. Adding `rounder` leaves the nearest integer in the low bits of the sum, from where
 * it is added to the exponent of the result, as is that of the scale. */
#define EXP(type, bits, digits, scale, lowest, log_2_high, log_2_low, ...)                                             \
    INLINE type exp_of_##type(type x)                                                                                  \
    {                                                                                                                  \
        static const double coefficients[] = {__VA_ARGS__};                                                            \
        const bits scale_exponent = (BIT_CAST(bits, type, scale) - BIT_CAST(bits, type, 1)) >> (digits);               \
        const type rounder = (type)(((uint64_t)3 << ((digits)-1)) + scale_exponent);                                   \
        const type shifted = x * (type)1.4426950408889634 + rounder;                                                   \
        const type whole = shifted - rounder;                                                                          \
        const type f = (x - whole * (type)(log_2_high)) - whole * (type)(log_2_low);                                   \
        int n = sizeof coefficients / sizeof *coefficients - 1;                                                        \
        type power = n % 2 ? (type)coefficients[n - 1] + (type)coefficients[n] * f : (type)coefficients[n];            \
        UNROLLED                                                                                                       \
        for (n = n / 2 * 2 - 2; n >= 0; n -= 2)                                                                        \
            power = power * (f * f) + ((type)coefficients[n] + (type)coefficients[n + 1] * f);                         \
        const bits result = BIT_CAST(bits, type, power) + (BIT_CAST(bits, type, shifted) << (digits));                 \
        return BIT_CAST(type, bits, x >= (lowest) ? result : 0);                                                       \
    }
EXP(float, uint32_t, 23, TR_LARGEST_TERM_F32, -130, 0x1.62e4p-1, 1.4286068e-06, 1, 1, 0.5, 0.16666415, 0.04166635,
    0.008375134, 0.0013941119)
EXP(double, uint64_t, 52, TR_LARGEST_TERM_F64, -790, 0x1.62e42fefa4p-1, -1.7239444525614835e-13, 1, 1,
    0.5000000000000019, 0.1666666666666668, 0.04166666666648795, 0.008333333333319589, 0.0013888888952352863,
    0.00019841269890076403, 2.4801485441561313e-05, 2.755724088722987e-06, 2.763265472252779e-07,
    2.5110049204818658e-08)

STEP(exp_f32, float, float, exp_of_float(x - CENTRE(float)))
STEP(exp_f64, double, double, exp_of_double(x - CENTRE(double)))

#endif
