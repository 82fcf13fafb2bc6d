/* Steps from sums of squares to variances. tests/order.py defines their results. */
#ifndef TR_CPU_KERNELS_VARIANCE_STEPS_H
#define TR_CPU_KERNELS_VARIANCE_STEPS_H

#include "cpu/kernels/cast_steps.h"
#include "cpu/kernels/result_steps.h"

STEP(degrees_of_freedom, double, double, tr_degrees_of_freedom(x, a.ddof, a.skips_nan))

/* Floats */

/* The sum of `count` deviations from a centre, and the sum of their squares. The deviations count in `unit`s. */
typedef struct moments {
    double squares, sum, count, unit;
} moments;

/* How far the true mean lies from the centre. */
INLINE double mean_deviation(moments m)
{
    return m.sum * (1 / m.count);
}

/* The part of the squares that is due to that distance alone. */
INLINE double correction(moments m)
{
    return m.sum * mean_deviation(m);
}

/* Whether subtracting the correction cancels too many digits. About the float that is nearest to the mean, the
 * correction is at most half of the squares, so this cannot hold again once the centre has moved there. */
INLINE bool is_off_centre(moments m)
{
    return correction(m) > 2 * (m.squares - correction(m));
}

/* A step from states of `type` that also reports whether `is_inaccurate` holds for any result that is corrected. That
 * expression sees the outcome `y` as well. The loop is too long for gcc to split on whether counts vary, and is
 * vectorised only if it is split. */
#define CHECKED_STEP(name, type, expression, is_inaccurate)                                                            \
    INLINE void name##_loop(char *restrict target, const char *restrict source, int64_t count, const tr_step_args a)   \
    {                                                                                                                  \
        int found = 0;                                                                                                 \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const type x = PLANE(type, 0);                                                                             \
            const type y = (type)((void)x, expression);                                                                \
            memcpy(target + i * (int64_t)sizeof y, &y, sizeof y);                                                      \
            found |= (is_inaccurate) ? -1 : 0;                                                                         \
        }                                                                                                              \
        *a.inaccurate |= found && a.corrects;                                                                          \
    }                                                                                                                  \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)      \
    {                                                                                                                  \
        tr_step_args a = *args;                                                                                        \
        if (a.counts && a.divisors) {                                                                                  \
            name##_loop(target, source, count, a);                                                                     \
            return;                                                                                                    \
        }                                                                                                              \
        a.counts = a.divisors = NULL;                                                                                  \
        name##_loop(target, source, count, a);                                                                         \
    }

/* A step that changes centres in place, so its target is also its input. */
#define RECENTRE(name, type, moments_at_i)                                                                             \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)      \
    {                                                                                                                  \
        const tr_step_args a = *args;                                                                                  \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const moments m = moments_at_i;                                                                            \
            const type centre = ((type *)target)[i];                                                                   \
            ((type *)target)[i] = is_off_centre(m) ? (type)(centre + mean_deviation(m) * m.unit) : centre;             \
        }                                                                                                              \
    }

/* The moments of result `i`, from an add_pair state or from an add_scaled_moments one. */
#define PLAIN_MOMENTS(type) ((moments){PLANE(type, 0), PLANE(type, 1), COUNT, 1})
#define SCALED_MOMENTS(type) in_range_##type(PLAIN_MOMENTS(type), PLANE(type, 2), PLANE(type, 3), PLANE(type, 4))

#define FLOAT_STEPS(suffix, type, root_of, scale, small)                                                               \
    /* Chooses the scale at which the squares stayed in range. */                                                      \
    INLINE moments in_range_##type(moments own, double squares_up, double squares_down, double sum_down)               \
    {                                                                                                                  \
        const bool huge = isinf(own.squares);                                                                          \
        const bool tiny = own.squares < (small);                                                                       \
        return (moments){huge   ? squares_down                                                                         \
                         : tiny ? squares_up                                                                           \
                                : own.squares,                                                                         \
                         huge   ? sum_down                                                                             \
                         : tiny ? own.sum * (scale)                                                                    \
                                : own.sum,                                                                             \
                         own.count,                                                                                    \
                         huge   ? (scale)                                                                              \
                         : tiny ? 1 / (scale)                                                                          \
                                : 1};                                                                                  \
    }                                                                                                                  \
                                                                                                                       \
    /* A variance, or its root. A divisor below 1 can overflow a quotient whose root fits. */                          \
    INLINE double unscaled_##type(moments m, double divisor, bool corrects, bool root)                                 \
    {                                                                                                                  \
        const uint64_t taken = BIT_CAST(uint64_t, double, correction(m)) & -(uint64_t)corrects;                        \
        const type squares = (type)(m.squares - BIT_CAST(double, uint64_t, taken));                                    \
        const type quotient = (type)(squares / divisor);                                                               \
        const double deviation = isinf(quotient) ? sqrt((double)squares) / sqrt(divisor) : root_of(quotient);          \
        return tidy_f64(root ? deviation * m.unit : quotient * m.unit * m.unit);                                       \
    }                                                                                                                  \
                                                                                                                       \
    INLINE bool needs_correction_##type(type squares, type weighted_centre)                                            \
    {                                                                                                                  \
        return (squares > 0) & (weighted_centre * weighted_centre > squares);                                          \
    }                                                                                                                  \
                                                                                                                       \
    CHECKED_STEP(check_offset_##suffix, type, x,                                                                       \
                 needs_correction_##type(x, ((const type *)a.centres)[i] * (type)a.centre_weight))                     \
    /* The check is a cheaper form of is_off_centre, which lets a few more through to the step that decides. */        \
    CHECKED_STEP(correct_##suffix, type, x - correction(PLAIN_MOMENTS(type)), x - y > y)                               \
    CHECKED_STEP(unscale_moments_##suffix, type, unscaled_##type(SCALED_MOMENTS(type), DIVISOR, a.corrects, false),    \
                 is_off_centre(SCALED_MOMENTS(type)))                                                                  \
    CHECKED_STEP(unscale_root_##suffix, type, unscaled_##type(SCALED_MOMENTS(type), DIVISOR, a.corrects, true),        \
                 is_off_centre(SCALED_MOMENTS(type)))                                                                  \
    RECENTRE(recentre_##suffix, type, PLAIN_MOMENTS(type))                                                             \
    RECENTRE(recentre_scaled_##suffix, type, SCALED_MOMENTS(type))

FLOAT_STEPS(f32, float, sqrtf, 0x1p90, 0x1p-60)
FLOAT_STEPS(f64, double, sqrt, 0x1p600, 0x1p-400)

/* Integers. The numerator of their variance, count * squares - sum^2, is computed exactly and rounded once. */

__extension__ typedef unsigned __int128 uint128;

INLINE uint128 join_words(uint64_t low, uint64_t high)
{
    return (uint128)high << 64 | low;
}

/* Rounds high * 2^128 + low to the nearest float64. Bits that are shifted out leave a trace in the lowest one. */
static double long_to_f64(uint128 low, uint128 high)
{
    double unit = 1;
    for (; high || low >> 106; high >>= 48) {
        low = high << 80 | low >> 48 | ((uint64_t)low << 16 != 0);
        unit *= 0x1p48;
    }
    return wide_to_f64((uint64_t)low, (uint64_t)(low >> 64)) * unit;
}

/* For count * squares below 2^128. The square of the sum is never above that product. */
INLINE double numerator(double count, uint128 sum, uint128 squares)
{
    const uint128 n = (uint64_t)(int64_t)count * squares - sum * sum;
    return UNLIKELY(n >> 106) ? long_to_f64(n, 0) : wide_to_f64((uint64_t)n, (uint64_t)(n >> 64));
}

/* `sum` is signed, and the squares are top * 2^128 + rest. The upper halves of both products are worked out by words.
 */
INLINE double long_numerator(double count, uint128 sum, uint128 rest, uint64_t top)
{
    const uint128 n = (uint64_t)(int64_t)count;
    if (!top && !(rest >> 72)) /* no count is above 2^56 */
        return numerator(count, sum, rest);
    const uint128 first_high = n * top + ((n * (uint64_t)(rest >> 64) + (n * (uint64_t)rest >> 64)) >> 64);
    const uint128 magnitude = sum >> 127 ? -sum : sum;
    const uint128 lower = (uint64_t)magnitude;
    const uint128 upper = magnitude >> 64;
    const uint128 second_high = upper * upper + ((2 * upper * lower + (lower * lower >> 64)) >> 64);
    return long_to_f64(n * rest - sum * sum, first_high - second_high - (n * rest < sum * sum));
}

/* Few instruction sets convert 64-bit integers, but below 2^51 they fit in the low bits of this number. */
INLINE double small_to_f64(int64_t x)
{
    return BIT_CAST(double, uint64_t, (uint64_t)x + 0x4338000000000000) - 0x1.8p52;
}

/* `low` is the squares modulo 2^64, and `uppers` the sum of their upper 32 bits. */
INLINE uint128 squares_of_96(uint64_t low, uint64_t uppers)
{
    return join_words(low, (uppers >> 32) + (low < uppers << 32));
}

/* In the first two, count * squares is below 2^53, so float64 is exact. */
STEP(numerator_32, int32_t, double, COUNT *PLANE(int32_t, 1) - (double)x * x)
STEP(small_numerator, int64_t, double, COUNT *small_to_f64(PLANE(int64_t, 1)) - small_to_f64(x) * small_to_f64(x))
STEP(large_numerator_64, int64_t, double, numerator(COUNT, (uint128)x, PLANE(uint64_t, 1)))
STEP(large_numerator_96, int64_t, double,
     numerator(COUNT, (uint128)x, squares_of_96(PLANE(uint64_t, 1), PLANE(uint64_t, 2))))
STEP(numerator_192, uint64_t, double,
     long_numerator(COUNT, join_words(x, PLANE(uint64_t, 1)), join_words(PLANE(uint64_t, 2), PLANE(uint64_t, 3)),
                    PLANE(uint64_t, 4)))
STEP(divide_numerator, double, double, tidy_f64(x / (COUNT * DIVISOR)))

/* The bits that are set anywhere in a plane of 64-bit lanes. */
INLINE uint64_t bits_of_plane(const char *source, int plane, int64_t count, const tr_step_args *args)
{
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++)
        bits |= ((const uint64_t *)(source + plane * args->plane_stride))[i];
    return bits;
}

/* No vector holds 128-bit integers, so it pays to see whether a block of results can do without them. */
INLINE bool squares_are_small(const char *source, int64_t count, const tr_step_args *args)
{
    return (double)bits_of_plane(source, 1, count, args) * args->count < 0x1p51;
}

static void numerator_64(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)
{
    (squares_are_small(source, count, args) ? small_numerator : large_numerator_64)(target, source, count, args);
}

static void numerator_96(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)
{
    const bool unwrapped = bits_of_plane(source, 2, count, args) >> 31 == 0;
    (unwrapped && squares_are_small(source, count, args) ? small_numerator : large_numerator_96)(target, source, count,
                                                                                                 args);
}

static void numerator_low(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)
{
    *args->inaccurate |= bits_of_plane(source, 3, count, args) != 0;
    numerator_96(target, source, count, args);
}

#endif
