/* Loading integers as doubles.
 *
 *   vec_load_integers_as_f64(p, bytes, is_signed)   a vector's worth of integers of 1 or 2 bytes, or signed of 4 */
#ifndef TR_CPU_SIMD_INTEGERS_H
#define TR_CPU_SIMD_INTEGERS_H

#include "cpu/simd/simd.h"

INLINE vec vec_load_integers_as_f64(const void *p, int bytes, bool is_signed)
{
#ifdef TR_ISA_avx2
    /* AVX2 converts only from 32 bits. */
    if (bytes == 4)
        return (vec)_mm256_cvtepi32_pd(_mm_loadu_si128(p));
    const __m128i v = bytes == 1 ? _mm_loadu_si32(p) : _mm_loadl_epi64(p);
    if (bytes == 1)
        return (vec)_mm256_cvtepi32_pd(is_signed ? _mm_cvtepi8_epi32(v) : _mm_cvtepu8_epi32(v));
    return (vec)_mm256_cvtepi32_pd(is_signed ? _mm_cvtepi16_epi32(v) : _mm_cvtepu16_epi32(v));
#else
    return (vec) __builtin_convertvector((i64v)vec_load_widened(p, bytes, 8, is_signed), f64v);
#endif
}

#endif
