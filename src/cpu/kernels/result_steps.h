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

/* order.py's log1p, for x >= 0. */
INLINE double log1p_of(double x)
{
    const uint64_t bits = BIT_CAST(uint64_t, double, 1 + x);
    const uint64_t biased = (bits + ((uint64_t)1 << 51)) >> 52;
    const double mantissa = BIT_CAST(double, uint64_t, bits - ((biased - 1023) << 52));
    const double f = 1 + x < 1.5 ? x : mantissa - 1;
    const double s = f / (1 + 0.5 * f);
    const double ratio = 0.25 * (s * s);
    double series = 1.0 / 23;
    UNROLLED
    for (int n = 10; n >= 0; n--)
        series = series * ratio + 1.0 / (2 * n + 1);
    return ((int32_t)biased - 1023) * 0.6931471805599453 + s * series;
}

/* `below` and `ties` are the sums of the terms that are smaller than the largest, and that equal it. Both
 * are 0 if a mask leaves no element. */
INLINE double logsumexp_of(double below, double ties, double largest, double top)
{
    const double logarithm = ties > 0 ? log1p_of((ties - largest + below) * (1 / largest)) : -(double)INFINITY;
    return fabs(top) < (double)INFINITY ? top + logarithm : top;
}

STEP(logsumexp_f32, float, float,
     tidy_f32((float)logsumexp_of(x, PLANE(float, 1), TR_LARGEST_TERM_F32, ((const float *)a.centres)[i])))
STEP(logsumexp_f64, double, double,
     tidy_f64(logsumexp_of(x, PLANE(double, 1), TR_LARGEST_TERM_F64, ((const double *)a.centres)[i])))

#endif
