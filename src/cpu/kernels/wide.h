/* Wide numbers, in which the partial states of float64 results keep their sums.
 *
 * A wide number is the sum of two doubles, which gives it about 100 bits: adding 2^40 terms one at a time then loses
 * less than one rounding of the result. It also has one of three scales, so that it can neither overflow nor underflow.
 * In memory it takes two planes, with the scale in the lowest two bits of the second. */
#ifndef TR_CPU_KERNELS_WIDE_H
#define TR_CPU_KERNELS_WIDE_H

#include "cpu/kernels/numbers.h"

/* A number at the SMALL scale is stored multiplied by WIDE_UNIT, and one at the LARGE scale divided by it. A sum of
 * squares is multiplied or divided twice. A term is stored as at most 2^900, so no sum of terms can overflow. */
enum { SMALL, ORDINARY, LARGE };
#define WIDE_UNIT 0x1p600

typedef struct wide {
    double high, low;
    int64_t scale;
} wide;

INLINE wide unpack_wide(double high, uint64_t low)
{
    return (wide){high, BIT_CAST(double, uint64_t, low & ~(uint64_t)3), (int64_t)(low & 3)};
}

INLINE uint64_t packed_low(wide w)
{
    return (BIT_CAST(uint64_t, double, w.low) & ~(uint64_t)3) | (uint64_t)w.scale;
}

/* Element `i` of planes 0 and 1, where FROM is PLANE or TARGET. */
#define LOAD_WIDE(FROM) unpack_wide(FROM(double, 0), FROM(uint64_t, 1))
#define STORE_WIDE(value)                                                                                              \
    const wide stored = value;                                                                                         \
    TARGET(double, 0) = stored.high;                                                                                   \
    TARGET(uint64_t, 1) = packed_low(stored)

/* Returns what a number at this scale must be multiplied by, twice if it is a sum of squares. */
INLINE double unit_of(int64_t scale)
{
    return scale == LARGE ? WIDE_UNIT : scale == SMALL ? 1 / WIDE_UNIT : 1;
}

/* Gives `x` the SMALL scale if its magnitude is below `least`, and the LARGE one if that is above `most`. */
INLINE wide scaled_between(double x, double least, double most)
{
    const bool large = fabs(x) > most;
    const bool small = fabs(x) < least;
    return (wide){x * (large ? 1 / WIDE_UNIT : small ? WIDE_UNIT : 1), 0, large ? LARGE : small ? SMALL : ORDINARY};
}

INLINE wide wide_of(double x)
{
    return scaled_between(x, 0x1p-400, 0x1p900);
}

/* Moves a number up to a scale. What underflows is far below the last bit of the number that has that scale. */
INLINE wide at_scale(wide w, int64_t scale, bool squares)
{
    const double factor = w.scale == scale ? 1 : w.scale + 1 == scale ? 1 / WIDE_UNIT : 0;
    const double again = squares ? factor : 1;
    return (wide){w.high * factor * again, w.low * factor * again, scale};
}

/* Adds two numbers of one scale. The rounding error of the high parts' sum is found exactly, as Knuth showed. */
INLINE wide add_at_one_scale(wide a, wide b)
{
    const double sum = a.high + b.high;
    const double b_taken = sum - a.high;
    const double error = ((a.high - (sum - b_taken)) + (b.high - b_taken)) + (a.low + b.low);
    const bool has_error = fabs(error) > 0; /* Infinities give a NaN error, and adding +0 would spoil a sum of -0. */
    const double high = has_error ? sum + error : sum;
    return (wide){high, has_error ? error - (high - sum) : 0, a.scale};
}

INLINE wide add_wide(wide a, wide b, bool squares)
{
    const int64_t scale = tr_max(a.scale, b.scale);
    return add_at_one_scale(at_scale(a, scale, squares), at_scale(b, scale, squares));
}

#endif
