/* What a search needs beyond simd.h.
 *
 *   vec_max_number(a, b, bytes)           the larger float, or `b` if `a` is NaN
 *   lanes_equal(a, b, bytes, floats)
 *   lanes_unordered(a, b, bytes)          floats where either is NaN
 *   lanes_as_bits(lanes)                  a bit for every BYTES_PER_BIT(bytes) bytes of the vector, the first lowest
 */
#ifndef TR_CPU_SIMD_SEARCH_H
#define TR_CPU_SIMD_SEARCH_H

#include "cpu/simd/simd.h"

#ifdef TR_ISA_avx512

INLINE vec vec_max_number(vec a, vec b, int bytes)
{
    return bytes == 4 ? (vec)_mm512_max_ps((__m512)a, (__m512)b) : (vec)_mm512_max_pd((__m512d)a, (__m512d)b);
}

INLINE lane_set lanes_equal(vec a, vec b, int bytes, bool floats)
{
    if (floats)
        return bytes == 4 ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_EQ_OQ)
                          : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_EQ_OQ);
    return bytes == 1   ? _mm512_cmpeq_epi8_mask(a, b)
           : bytes == 2 ? _mm512_cmpeq_epi16_mask(a, b)
           : bytes == 4 ? _mm512_cmpeq_epi32_mask(a, b)
                        : _mm512_cmpeq_epi64_mask(a, b);
}

INLINE lane_set lanes_unordered(vec a, vec b, int bytes)
{
    return bytes == 4 ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_UNORD_Q)
                      : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_UNORD_Q);
}

INLINE uint64_t lanes_as_bits(lane_set lanes)
{
    return lanes;
}

#define BYTES_PER_BIT(bytes) (bytes)

#else

INLINE lane_set lanes_equal(vec a, vec b, int bytes, bool floats)
{
    return floats ? VEC_FLOAT(a, ==, b, bytes) : VEC_INT(a, ==, b, bytes);
}

#ifdef TR_ISA_avx2

INLINE vec vec_max_number(vec a, vec b, int bytes)
{
    return bytes == 4 ? (vec)_mm256_max_ps((__m256)a, (__m256)b) : (vec)_mm256_max_pd((__m256d)a, (__m256d)b);
}

INLINE lane_set lanes_unordered(vec a, vec b, int bytes)
{
    return bytes == 4 ? (vec)_mm256_cmp_ps((__m256)a, (__m256)b, _CMP_UNORD_Q)
                      : (vec)_mm256_cmp_pd((__m256d)a, (__m256d)b, _CMP_UNORD_Q);
}

INLINE uint64_t lanes_as_bits(lane_set lanes)
{
    return (uint32_t)_mm256_movemask_epi8(lanes);
}

#else

INLINE vec vec_max_number(vec a, vec b, int bytes)
{
    return vec_select(VEC_FLOAT(a, >, b, bytes), a, b);
}

INLINE lane_set lanes_unordered(vec a, vec b, int bytes)
{
    return ~(lanes_of_numbers(a, bytes) & lanes_of_numbers(b, bytes));
}

/* The product gathers one bit of each byte in its top byte. */
INLINE uint64_t lanes_as_bits(lane_set lanes)
{
    const uint64_t low = (uint64_t)lanes[0] & 0x8040201008040201;
    const uint64_t high = (uint64_t)lanes[1] & 0x8040201008040201;
    return low * 0x0101010101010101 >> 56 | high * 0x0101010101010101 >> 56 << 8;
}

#endif

#define BYTES_PER_BIT(bytes) 1

#endif
#endif
