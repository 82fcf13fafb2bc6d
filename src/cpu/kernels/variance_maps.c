/* Maps from sums of squares of floats to variances and norms. tests/order.py defines their results. */
#include "cpu/kernels/moments.h"

MAP(degrees_of_freedom, double, double, tr_degrees_of_freedom(x, a.variance.ddof, a.skips_nan))

/* A sample that holds no number has the sum 0, and so gets the mean 0. */
MAP(at_least_one, double, double, x < 1 ? 1 : x)

/* The variance kernels count downwards. */
MAP(moment_count_f32, uint32_t, double, ((void)x, -PLANE(uint32_t, 2)))
MAP(moment_count_f64, uint64_t, double, ((void)x, -PLANE(int64_t, 2)))

MAP(root_f32, float, float, tidy_f32(sqrtf(x)))
MAP(root_f64, double, double, tidy_f64(sqrt(x)))

/* A map from states of `type` that also reports whether `is_inaccurate` holds for any result that is corrected. */
#define CHECKED_MAP(name, type, expression, is_inaccurate)                                                             \
    INLINE void name##_loop(char *restrict target, const char *restrict source, int64_t count, const tr_map_args a)    \
    {                                                                                                                  \
        int found = 0;                                                                                                 \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const type x = PLANE(type, 0);                                                                             \
            const type y = (type)((void)x, expression);                                                                \
            memcpy(target + i * (int64_t)sizeof y, &y, sizeof y);                                                      \
            found |= (is_inaccurate) ? -1 : 0;                                                                         \
        }                                                                                                              \
        *a.inaccurate |= found && a.variance.corrects;                                                                 \
    }                                                                                                                  \
    COUNTING_MAP(name)

/* A map that changes shifts in place, so its target is also its input. */
#define RESHIFT(name, type, moments_at_i)                                                                              \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        const tr_map_args a = *args;                                                                                   \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const moments m = moments_at_i;                                                                            \
            const type shift = ((type *)target)[i];                                                                    \
            ((type *)target)[i] =                                                                                      \
                is_off_target(m, ULP_OF(type, shift)) ? (type)(shift + mean_deviation(m) * m.unit) : shift;            \
        }                                                                                                              \
    }

/* A norm has no shifts. */
#define RESCUE_IS_OFF_TARGET(type)                                                                                     \
    (a.shifts && is_off_target(SCALED_MOMENTS(type), ULP_OF(type, ((const type *)a.shifts)[i])))

#define FLOAT_MAPS(suffix, type, root_of)                                                                              \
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
    INLINE bool needs_correction_##type(type squares, type weighted_shift)                                             \
    {                                                                                                                  \
        return (squares > 0) & (weighted_shift * weighted_shift > squares);                                            \
    }                                                                                                                  \
                                                                                                                       \
    CHECKED_MAP(check_offset_##suffix, type, x,                                                                        \
                needs_correction_##type(x, ((const type *)a.shifts)[i] * (type)a.variance.shift_weight))               \
    CHECKED_MAP(correct_##suffix, type, x - correction(PLAIN_MOMENTS(type)),                                           \
                is_off_target(PLAIN_MOMENTS(type), ULP_OF(type, ((const type *)a.shifts)[i])))                         \
    CHECKED_MAP(unscale_moments_##suffix, type,                                                                        \
                unscaled_##type(SCALED_MOMENTS(type), DIVISOR, a.variance.corrects, false),                            \
                RESCUE_IS_OFF_TARGET(type))                                                                            \
    CHECKED_MAP(unscale_root_##suffix, type,                                                                           \
                unscaled_##type(SCALED_MOMENTS(type), DIVISOR, a.variance.corrects, true), RESCUE_IS_OFF_TARGET(type)) \
    RESHIFT(reshift_##suffix, type, PLAIN_MOMENTS(type))                                                               \
    RESHIFT(reshift_scaled_##suffix, type, SCALED_MOMENTS(type))

FLOAT_MAPS(f32, float, sqrtf)
FLOAT_MAPS(f64, double, sqrt)

TR_VARIANCE_MAPS(EXPORT_MAP)
