/* Moving between vectors whose lanes differ in size by a factor of two.
 *
 *   vec_widen_half(v, upper)           the lower or the upper half of the float32 lanes, as float64
 *   vec_narrow_halves(lower, upper)    both halves, rounded to float32
 *   vec_low_words(lower, upper)        the low 32 bits of each 64-bit lane of both, in order
 *   vec_load_pair(p)                   two 64-bit lanes, again and again
 *   vec_store_pair(p, v)               the first two */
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

INLINE vec vec_low_words(vec lower, vec upper)
{
    return _mm512_permutex2var_epi32(lower, (vec)(u32v){0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30},
                                     upper);
}

INLINE vec vec_load_pair(const void *p)
{
    return _mm512_broadcast_i32x4(_mm_loadu_si128(p));
}

INLINE void vec_store_pair(void *p, vec v)
{
    _mm_storeu_si128(p, _mm512_castsi512_si128(v));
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

INLINE vec vec_low_words(vec lower, vec upper)
{
    return _mm256_permute4x64_epi64((vec)_mm256_shuffle_ps((__m256)lower, (__m256)upper, 0x88), 0xd8);
}

INLINE vec vec_load_pair(const void *p)
{
    return (vec)_mm256_broadcast_pd(p);
}

INLINE void vec_store_pair(void *p, vec v)
{
    _mm_storeu_si128(p, _mm256_castsi256_si128(v));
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

INLINE vec vec_low_words(vec lower, vec upper)
{
    return (vec)(u32v){(uint32_t)lower[0], (uint32_t)lower[1], (uint32_t)upper[0], (uint32_t)upper[1]};
}

INLINE vec vec_load_pair(const void *p)
{
    return vec_load(p);
}

INLINE void vec_store_pair(void *p, vec v)
{
    vec_store(p, v);
}

#endif
#endif
