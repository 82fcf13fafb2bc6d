/* Reading the states that the variance kernels leave. */
#ifndef TR_CPU_KERNELS_MOMENTS_H
#define TR_CPU_KERNELS_MOMENTS_H

#include "cpu/kernels/numbers.h"

/* The sum of `count` deviations from a shift, and the sum of their squares. The deviations count in `unit`s. */
typedef struct moments {
    double squares, sum, count, unit;
} moments;

/* Returns how far the true mean lies from the shift. */
INLINE double mean_deviation(moments m)
{
    return m.sum * (1 / m.count);
}

/* Returns the part of the squares that is there only because the shift is not the true mean. */
INLINE double correction(moments m)
{
    return m.sum * mean_deviation(m);
}

/* Returns whether the shift must move: if subtracting the correction cancels two thirds of the squares, or if it
 * cancels a ninth and the mean is more than `ulp` away. About the float that is nearest to the mean, the correction is
 * at most half of the squares, so neither can hold again once the shift has moved there. */
INLINE bool is_off_target(moments m, double ulp)
{
    const double rest = m.squares - correction(m);
    const bool cancels_most = correction(m) > 2 * rest;
    const bool cancels_some = 8 * correction(m) > rest;
    const bool is_far = fabs(mean_deviation(m) * m.unit) > ulp;
    return cancels_most | (cancels_some & is_far);
}

/* One to two times the distance from a shift to the next float. */
#define ULP_OF(type, shift) (fabs((double)(shift)) * EPSILON_OF_##type)
#define EPSILON_OF_float 0x1p-23
#define EPSILON_OF_double 0x1p-52

/* A rescue holds the sums at three scales. This chooses the one at which the squares stayed in range. */
INLINE moments in_range(moments own, double squares_up, double squares_down, double sum_down, double scale,
                        double small)
{
    const bool huge = isinf(own.squares);
    const bool tiny = own.squares < small;
    return (moments){huge   ? squares_down
                     : tiny ? squares_up
                            : own.squares,
                     huge   ? sum_down
                     : tiny ? own.sum * scale
                            : own.sum,
                     own.count,
                     huge   ? scale
                     : tiny ? 1 / scale
                            : 1};
}

/* The scales of the load scaled_moments, and the sums of squares below which underflow may have lost digits. */
#define SCALE_OF_float 0x1p90
#define SCALE_OF_double 0x1p600
#define SMALL_FOR_float 0x1p-60
#define SMALL_FOR_double 0x1p-400

/* The moments of result `i`, from an add_pair state or from an add_scaled_moments one. */
#define PLAIN_MOMENTS(type) ((moments){PLANE(type, 0), PLANE(type, 1), COUNT, 1})
#define SCALED_MOMENTS(type)                                                                                           \
    in_range(PLAIN_MOMENTS(type), PLANE(type, 3), PLANE(type, 4), PLANE(type, 5), SCALE_OF_##type, SMALL_FOR_##type)

#endif
