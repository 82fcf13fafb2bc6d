/* Turns the keys that were selected into results. */
#include <math.h>

#include "cpu/kernels/quantile/parts.h"

/* X(bits of a key, bits of an element) */
#define EACH_WIDTH(X) X(16, 8) X(16, 16) X(32, 8) X(32, 16) X(32, 32) X(64, 64)

#define UNKEY(key_bits, element_bits)                                                                                  \
    if (format->key_bytes * 8 == (key_bits) && format->element_bytes * 8 == (element_bits)) {                          \
        typedef uint##element_bits##_t element;                                                                        \
        const element flip = (element)format->flip;                                                                    \
        const element sign = (element)(has_sign ? (uint64_t)1 << ((element_bits)-1) : 0);                              \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const element key = (element)((const uint##key_bits##_t *)keys)[i];                                        \
            const element x = (element)((key & sign ? sign - key : key) ^ flip);                                       \
            memcpy(elements + i * (int64_t)sizeof x, &x, sizeof x);                                                    \
        }                                                                                                              \
    }

void LOOP(unkey)(char *restrict elements, const char *restrict keys, int64_t count, const tr_key_format *format)
{
    const bool has_sign = format->source == TR_FROM_FLOAT && !format->as_float64;
    EACH_WIDTH(UNKEY)
}

void LOOP(fill)(double *fractions, double fraction, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        fractions[i] = fraction;
}

/* NumPy measures from the nearer end, and so does this. Halfway, it gives the rounded mean, as NumPy's median does,
 * and keeps the others on their own side of that, so that results never fall as the fraction grows. */
INLINE double between(double a, double b, double t)
{
    const double middle = (a + b) * 0.5;
    const double from_lower = a + (b - a) * t;
    const double from_upper = b - (b - a) * (1 - t);
    const double low = from_lower < middle ? from_lower : middle;
    const double high = from_upper > middle ? from_upper : middle;
    return (t < 0.5 ? low : t > 0.5 ? high : middle) + 0.0;
}

INLINE bool is_moderate(double a, double b)
{
    return fabs(a) + fabs(b) < (double)INFINITY;
}

void LOOP(interpolate)(double *restrict results, const double *restrict lower, const double *restrict upper,
                       const double *restrict fractions, int64_t count)
{
    int64_t extremes = 0;
    for (int64_t i = 0; i < count; i++) {
        results[i] = between(lower[i], upper[i], fractions[i]);
        extremes |= is_moderate(lower[i], upper[i]) ? 0 : -1;
    }
    if (!extremes)
        return;

    /* Two finite numbers whose sum or difference overflows are both so large that halving them is exact. */
    for (int64_t i = 0; i < count; i++) {
        const double a = lower[i] * 0.5;
        const double b = upper[i] * 0.5;
        const double beside_infinity = a + b == a + b ? a + b : (double)NAN;
        const double extreme = is_moderate(a, b) ? 2 * between(a, b, fractions[i]) : beside_infinity;
        results[i] = is_moderate(lower[i], upper[i]) ? results[i] : extreme;
    }
}
