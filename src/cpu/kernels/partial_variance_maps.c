/* The maps that make, merge and finalize the partial states of float variances and of the 2-norm.
 *
 * A state starts with a sum of squares. That of a variance is measured from the mean of its own elements, and that mean
 * follows it, unless the caller gave the means. For a float64 result each of the two takes two planes: the squares are
 * a wide number, and the mean is the sum of two doubles. For a narrower result each is one double. */
#include "cpu/kernels/moments.h"
#include "cpu/kernels/wide.h"

/* Returns the moments at the scale that a rescue would have chosen, so that a state is the same with or without one. */
INLINE moments as_if_rescued(moments m, double scale, double small)
{
    return in_range(m, m.squares * scale * scale, m.squares, m.sum, scale, small);
}

#define UNRESCUED_SQUARES(type) as_if_rescued((moments){PLANE(type, 0), 0, 1, 1}, SCALE_OF_##type, SMALL_FOR_##type)
#define UNRESCUED_MOMENTS(type) as_if_rescued(PLAIN_MOMENTS(type), SCALE_OF_##type, SMALL_FOR_##type)

/* The units of a float64 rescue are those of a wide number. */
INLINE wide wide_squares(double squares, double unit)
{
    const bool shrinks = (unit == 1) & (squares > 0x1p900);
    const double factor = shrinks ? 1 / WIDE_UNIT : 1;
    return (wide){squares * factor * factor, 0, (shrinks | (unit > 1)) ? LARGE : unit < 1 ? SMALL : ORDINARY};
}

#define STORE_SQUARES_float(squares, unit) TARGET(double, 0) = (squares) * (unit) * (unit)
#define STORE_SQUARES_double(squares, unit) STORE_WIDE(wide_squares(squares, unit))

/* The shift is close to the mean, and `distance` is the rest of the way. */
#define STORE_MEAN_float(shift, distance) TARGET(double, 1) = (shift) + (distance)
#define STORE_MEAN_double(shift, distance)                                                                             \
    const wide mean = add_at_one_scale((wide){shift, 0, ORDINARY}, (wide){distance, 0, ORDINARY});                     \
    TARGET(double, 2) = mean.high;                                                                                     \
    TARGET(double, 3) = mean.low

#define SUMMARIZE_SQUARES(name, type, MOMENTS)                                                                         \
    PLANES_MAP(name, const moments m = MOMENTS(type); STORE_SQUARES_##type(m.squares, m.unit))

/* A result with no elements gets 0 for both its squares and its mean. */
#define SUMMARIZE_MOMENTS(name, type, MOMENTS)                                                                         \
    INLINE void name##_loop(char *restrict target, const char *restrict source, int64_t count, const tr_map_args a)    \
    {                                                                                                                  \
        int64_t found = 0;                                                                                             \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const moments m = MOMENTS(type);                                                                           \
            const double given_shift = ((const type *)a.shifts)[i];                                                    \
            const double shift = m.count > 0 ? given_shift : 0;                                                        \
            const double distance = ((m.count > 0) & is_finite(shift)) ? mean_deviation(m) * m.unit : 0;               \
            const double squares = m.count > 0 ? m.squares - correction(m) : 0;                                        \
            STORE_SQUARES_##type(squares, m.unit);                                                                     \
            STORE_MEAN_##type(shift, distance);                                                                        \
            found |= is_off_target(m, ULP_OF(type, given_shift)) ? -1 : 0;                                             \
        }                                                                                                              \
        *a.inaccurate |= found != 0;                                                                                   \
    }                                                                                                                  \
    COUNTING_MAP(name)

#define SUMMARY_MAPS(suffix, type)                                                                                     \
    SUMMARIZE_SQUARES(summarize_squares_##suffix, type, UNRESCUED_SQUARES)                                             \
    SUMMARIZE_SQUARES(summarize_scaled_squares_##suffix, type, SCALED_MOMENTS)                                         \
    SUMMARIZE_MOMENTS(summarize_moments_##suffix, type, UNRESCUED_MOMENTS)                                             \
    SUMMARIZE_MOMENTS(summarize_scaled_moments_##suffix, type, SCALED_MOMENTS)
SUMMARY_MAPS(f32, float)
SUMMARY_MAPS(f64, double)

PLANES_MAP(merge_wide_squares, STORE_WIDE(add_wide(LOAD_WIDE(TARGET), LOAD_WIDE(PLANE), true)))

/* Two groups of m and n elements, whose means are d apart, have together the squares of both and d^2 m n / (m + n)
 * more. A mean that is not finite is simply added, as it would be in a sum. */
#define TARGET_COUNT (a.counts ? a.partial.counts[i] : a.partial.count)

INLINE double share_of(double part, double other_part)
{
    return part > 0 ? part / (part + other_part) : 0;
}

INLINE void merge_moments_f32_loop(char *restrict target, const char *restrict source, int64_t count,
                                   const tr_map_args a)
{
    INDEPENDENT
    for (int64_t i = 0; i < count; i++) {
        const double share = share_of(COUNT, TARGET_COUNT);
        const double distance = PLANE(double, 1) - TARGET(double, 1);
        TARGET(double, 0) += PLANE(double, 0) + distance * distance * (TARGET_COUNT * share);
        TARGET(double, 1) += is_finite(distance) ? distance * share : PLANE(double, 1);
    }
}
COUNTING_MAP(merge_moments_f32)

/* The new mean is reached from that of the larger group, so that the rounding of the move is small beside the spread.
 * Means near the top of the range are first divided by 4, so that their distance cannot overflow. */
INLINE void merge_moments_f64_loop(char *restrict target, const char *restrict source, int64_t count,
                                   const tr_map_args a)
{
    INDEPENDENT
    for (int64_t i = 0; i < count; i++) {
        const double held_count = TARGET_COUNT;
        const double new_count = COUNT;
        const wide held = {TARGET(double, 2), TARGET(double, 3), ORDINARY};
        const wide added = {PLANE(double, 2), PLANE(double, 3), ORDINARY};
        const bool held_leads = held_count >= new_count;
        const double major = held_leads ? held_count : new_count;
        const double share = share_of(held_leads ? new_count : held_count, major);

        const bool huge = (fabs(held.high) > 0x1p1000) | (fabs(added.high) > 0x1p1000);
        const double down = huge ? 0.25 : 1;
        const double up = huge ? 4 : 1;
        const double apart = (added.high * down - held.high * down) + (added.low - held.low) * down;
        const double distance = share > 0 ? apart : 0;
        const wide start = {(held_leads ? held.high : added.high) * down, (held_leads ? held.low : added.low) * down,
                            ORDINARY};
        const wide mean = add_at_one_scale(start, (wide){(held_leads ? distance : -distance) * share, 0, ORDINARY});
        TARGET(double, 2) = is_finite(apart) ? mean.high * up : held.high + added.high;
        TARGET(double, 3) = is_finite(apart) ? mean.low * up : 0;

        const wide root = scaled_between(distance, 0x1p-250, 0x1p400);
        const wide between = {(root.high * up) * (root.high * up) * (major * share), 0, root.scale};
        STORE_WIDE(add_wide(add_wide(LOAD_WIDE(TARGET), LOAD_WIDE(PLANE), true), between, true));
    }
}
COUNTING_MAP(merge_moments_f64)

#define UNIT unit_of(LOAD_WIDE(PLANE).scale)
MAP(wide_variance, double, double, tidy_f64(x / DIVISOR * UNIT * UNIT))
MAP(wide_deviation, double, double, tidy_f64(sqrt((x + 0.0) / DIVISOR) * UNIT)) /* A sum of no squares is -0. */
MAP(mean_if_any, double, double, COUNT > 0 ? tidy_f64(x + 0.0) : (double)NAN)

TR_PARTIAL_VARIANCE_MAPS(EXPORT_MAP)
