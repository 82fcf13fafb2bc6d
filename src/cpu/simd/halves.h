/* Moving between a vector of float32 and two vectors of float64.
 *
 *   vec_widen_half(v, upper)        the lower or the upper half of the lanes, as float64
 *   vec_narrow_halves(lower, upper) both halves, rounded to float32 */
#ifndef TR_CPU_SIMD_HALVES_H
#define TR_CPU_SIMD_HALVES_H

#include "cpu/simd/simd.h"

#if defined(TR_ISA_avx512)

INLINE vec vec_widen_half(vec v, bool upper)
{
    return (vec)_mm512_cvtps_pd(upper ? _mm512_extractf32x8_ps((__m512)v, 1) : _mm512_castps512_ps256((__m512)v));
}

INLINE vec vec_narrow_halves(vec lower, vec upper)
{
    const __m512 low = _mm512_castps256_ps512(_mm512_cvtpd_ps((__m512d)lower));
    return (vec)_mm512_insertf32x8(low, _mm512_cvtpd_ps((__m512d)upper), 1);
}

#elif defined(TR_ISA_avx2)

INLINE vec vec_widen_half(vec v, bool upper)
{
    return (vec)_mm256_cvtps_pd(upper ? _mm256_extractf128_ps((__m256)v, 1) : _mm256_castps256_ps128((__m256)v));
}

INLINE vec vec_narrow_halves(vec lower, vec upper)
{
    return (vec)_mm256_set_m128(_mm256_cvtpd_ps((__m256d)upper), _mm256_cvtpd_ps((__m256d)lower));
}

#else

INLINE vec vec_widen_half(vec v, bool upper)
{
    return (vec)(f64v){((f32v)v)[2 * upper], ((f32v)v)[2 * upper + 1]};
}

INLINE vec vec_narrow_halves(vec lower, vec upper)
{
    const f64v a = (f64v)lower;
    const f64v b = (f64v)upper;
    return (vec)(f32v){(float)a[0], (float)a[1], (float)b[0], (float)b[1]};
}

#endif
#endif
