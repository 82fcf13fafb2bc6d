/* Turns the keys that were selected into results. */
#include <math.h>

#include "cpu/kernels/quantile/parts.h"
#include "cpu/simd/ordering.h"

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
INLINE f64v between(f64v a, f64v b, f64v t, bool halfway)
{
    const f64v middle = (a + b) * 0.5;
    if (halfway)
        return middle + 0.0;
    const vec low = vec_min_f64((vec)(a + (b - a) * t), (vec)middle);
    const vec high = vec_max_f64((vec)(b - (b - a) * (1 - t)), (vec)middle);
    return (f64v)vec_select((vec)(t < 0.5), low, vec_select((vec)(t > 0.5), high, (vec)middle)) + 0.0;
}

/* Returns the lanes where the sum or the difference may not be finite. */
INLINE vec are_extreme(f64v a, f64v b)
{
    const vec magnitude = vec_splat(INT64_MAX, 8);
    return (vec)((f64v)((vec)a & magnitude) + (f64v)((vec)b & magnitude) == (double)INFINITY);
}

/* Two finite numbers that are extreme are both so large that halving them is exact. Beside an infinity, the sum is the
 * result. */
static __attribute__((noinline)) vec between_extremes(f64v a, f64v b, f64v t)
{
    const f64v sum = a * 0.5 + b * 0.5;
    const vec beside_infinity = vec_select(VEC_FLOAT(sum, ==, sum, 8), (vec)sum, (vec)((f64v){0} + (double)NAN));
    return vec_select(are_extreme(a * 0.5, b * 0.5), beside_infinity, (vec)(2 * between(a * 0.5, b * 0.5, t, false)));
}

INLINE void interpolate_vector(double *results, const double *lower, const double *upper, const double *fractions,
                               int64_t first, vec inside)
{
    const f64v a = (f64v)(vec_load(lower + first) & inside);
    const f64v b = (f64v)(vec_load(upper + first) & inside);
    const f64v t = fractions ? (f64v)(vec_load(fractions + first) & inside) : (f64v){0} + 0.5;
    vec result = (vec)between(a, b, t, !fractions);
    if (UNLIKELY(vec_any(are_extreme(a, b))))
        result = vec_select(are_extreme(a, b), between_extremes(a, b, t), result);
    vec_store(results + first, result);
}

void LOOP(interpolate)(double *results, const double *lower, const double *upper, const double *fractions,
                       int64_t count)
{
    const int lanes = VEC_BYTES / 8;
    int64_t first = 0;
    for (; first + lanes <= count; first += lanes)
        interpolate_vector(results, lower, upper, fractions, first, ~(vec){0});
    if (first < count)
        interpolate_vector(results, lower, upper, fractions, first, vec_first_bytes(8 * (count - first)));
}
