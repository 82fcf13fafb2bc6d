/* Steps from sums and products to results. Every NaN result is the same quiet NaN. */
#ifndef TR_CPU_KERNELS_RESULT_STEPS_H
#define TR_CPU_KERNELS_RESULT_STEPS_H

#include "cpu/kernels/step.h"

INLINE float tidy_f32(float x)
{
    return x != x ? NAN : x;
}

INLINE double tidy_f64(double x)
{
    return x != x ? (double)NAN : x;
}

/* For an exponent in the normal range. */
INLINE double power_of_two(int64_t exponent)
{
    return BIT_CAST(double, int64_t, (exponent + 1023) << 52);
}

INLINE int64_t clamp(int64_t x, int64_t limit)
{
    return tr_max(-limit, tr_min(x, limit));
}

/* The first product is exact, so a subnormal result is rounded once. */
INLINE double times_power_of_two(double mantissa, int64_t exponent)
{
    exponent = clamp(exponent, 1200);
    return mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

STEP(total_f32, float, float, tidy_f32((x + (float)a.zero) * (float)a.scale))
STEP(total_f64, double, double, tidy_f64((x + a.zero) * a.scale))
STEP(mean_f32, float, float, tidy_f32((x + 0.0F) / (float)a.divisor))
STEP(mean_f32_in_f64, float, float, tidy_f32((float)((x + 0.0F) / DIVISOR)))
STEP(mean_f64, double, double, tidy_f64((x + 0.0) / DIVISOR))
STEP(mean_i16, int16_t, double, tidy_f64(x / DIVISOR))
STEP(mean_i32, int32_t, double, tidy_f64(x / DIVISOR))
STEP(unscale_f32, float, float,
     tidy_f32((float)(((isfinite(x) ? x : PLANE(float, 2)) + a.zero) / DIVISOR) * (isfinite(x) ? 1 : 0x1p64F)))
STEP(unscale_f64, double, double,
     tidy_f64(((isfinite(x) ? x : PLANE(double, 2)) + a.zero) / DIVISOR * (isfinite(x) ? 1 : 0x1p64)))
STEP(join, double, double, tidy_f64(times_power_of_two(x, PLANE(int64_t, 1))))
STEP(product_f32, double, float, tidy_f32((float)x))
STEP(count_f32, uint32_t, double, ((void)x, PLANE(uint32_t, 1)))
STEP(count_f64, uint64_t, double, ((void)x, PLANE(int64_t, 1)))

STEP(root_f32, float, float, tidy_f32(sqrtf(x)))
STEP(root_f64, double, double, tidy_f64(sqrt(x)))
STEP(degrees_of_freedom, double, double, tr_degrees_of_freedom(x, a.ddof, a.skips_nan))

/* A variance, a standard deviation or a norm, from whichever of the three sums of squares stayed in range. */
#define UNSCALE_SQUARES(name, type, root_of, scale, small)                                                             \
    INLINE double name##_of(type plain, type up, type down, double divisor, bool root)                                 \
    {                                                                                                                  \
        const type quotient = (type)((isinf(plain) ? down : plain < (small) ? up : plain) / divisor);                  \
        const double factor = isinf(plain) ? (scale) : plain < (small) ? 1 / (scale) : 1;                              \
        return root ? root_of(quotient) * factor : quotient * factor * factor;                                         \
    }                                                                                                                  \
    STEP(name, type, type, tidy_f64(name##_of(x, PLANE(type, 1), PLANE(type, 2), DIVISOR, a.root)))
UNSCALE_SQUARES(unscale_squares_f32, float, sqrtf, 0x1p90, 0x1p-60)
UNSCALE_SQUARES(unscale_squares_f64, double, sqrt, 0x1p600, 0x1p-400)

/* order.py's log, of a sum that is 0 or at least 1. */
INLINE double log_of(double x)
{
    const uint64_t bits = BIT_CAST(uint64_t, double, x);
    const uint64_t biased = (bits + ((uint64_t)1 << 51)) >> 52;
    const double mantissa = BIT_CAST(double, uint64_t, bits - ((biased - 1023) << 52));
    const double s = (mantissa - 1) / (mantissa + 1);
    double series = 2.0 / 23;
    UNROLLED
    for (int n = 10; n >= 0; n--)
        series = series * (s * s) + 2.0 / (2 * n + 1);
    return x > 0 ? ((int32_t)biased - 1023) * 0.6931471805599453 + s * series : -(double)INFINITY;
}

INLINE double logsumexp_of(double sum, double top)
{
    return fabs(top) < (double)INFINITY ? top + log_of(sum) : top;
}

STEP(logsumexp_f32, float, float, tidy_f32((float)logsumexp_of(x, ((const float *)a.centres)[i])))
STEP(logsumexp_f64, double, double, tidy_f64(logsumexp_of(x, ((const double *)a.centres)[i])))

#endif
