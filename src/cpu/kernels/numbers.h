/* Scalar arithmetic that several kinds of map share. */
#ifndef TR_CPU_KERNELS_NUMBERS_H
#define TR_CPU_KERNELS_NUMBERS_H

#include "cpu/kernels/map_macros.h"

/* Every NaN result is the same quiet NaN. */
INLINE float tidy_f32(float x)
{
    return x != x ? NAN : x;
}

INLINE double tidy_f64(double x)
{
    return x != x ? (double)NAN : x;
}

INLINE bool is_finite(double x)
{
    return fabs(x) < (double)INFINITY;
}

/* Converts a 128-bit integer. Below 2^106 both of its parts convert exactly, so it is rounded once. */
INLINE double int128_to_f64(uint64_t low, uint64_t high)
{
    return (double)(int64_t)(high << 11 | low >> 53) * 0x1p53 + (double)(int64_t)(low & (UINT64_MAX >> 11));
}

#endif
