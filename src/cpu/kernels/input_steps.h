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

#define DEVIATION(name, type, bits)                                                                                    \
    STEP(name, type, bits, BIT_CAST(bits, type, x - CENTRE(type)) & (((x != x) & a.skips_nan) ? 0 : ~(bits)0))
DEVIATION(deviation_f32, float, uint32_t)
DEVIATION(deviation_f64, double, uint64_t)

/* order.py's exp, for x <= 0. Adding `rounder` leaves the nearest integer in the low bits of the sum. */
#define EXP(type, bits, digits, lowest, ...)                                                                           \
    INLINE type exp_of_##type(type x)                                                                                  \
    {                                                                                                                  \
        static const double coefficients[] = {__VA_ARGS__};                                                            \
        const type rounder = (type)((uint64_t)3 << ((digits)-1));                                                      \
        const type exponent = x * (type)1.4426950408889634;                                                            \
        const type shifted = exponent + rounder;                                                                       \
        const type f = exponent - (shifted - rounder);                                                                 \
        int n = sizeof coefficients / sizeof *coefficients - 1;                                                        \
        type power = n % 2 ? (type)coefficients[n - 1] + (type)coefficients[n] * f : (type)coefficients[n];            \
        UNROLLED                                                                                                       \
        for (n = n / 2 * 2 - 2; n >= 0; n -= 2)                                                                        \
            power = power * (f * f) + ((type)coefficients[n] + (type)coefficients[n + 1] * f);                         \
        const bits result = BIT_CAST(bits, type, power) + (BIT_CAST(bits, type, shifted) << (digits));                 \
        return BIT_CAST(type, bits, x >= (lowest) ? result : 0);                                                       \
    }
EXP(float, uint32_t, 23, -80, 1, 0.693147182, 0.240226507, 0.0555035695, 0.00961808302, 0.00133908633, 0.000154531634)
EXP(double, uint64_t, 52, -700, 1, 0.6931471805599453, 0.24022650695910097, 0.0555041086648216, 0.009618129107606888,
    0.0013333558146416936, 0.0001540353044173605, 1.525273382983615e-05, 1.321544258792168e-06, 1.0178062445829852e-07,
    7.07258594927111e-09, 4.4549606010172113e-10)

STEP(exp_f32, float, float, exp_of_float(x - CENTRE(float)))
STEP(exp_f64, double, double, exp_of_double(x - CENTRE(double)))

#endif
