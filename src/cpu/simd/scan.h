/* What windows and running totals need beyond simd.h.
 *
 *   vec_store_f64_as_f32(p, v)                  half a vector of memory
 *   vec_root_f64(v)
 *   vec_choose(lanes, if_in, if_out, bytes)     vec_blend, in one instruction even if neither side is 0
 *   vec_count(counts, lanes, bytes)             adds 1 in these lanes
 *   lanes_at_least(a, b, bytes)                 floats where a >= b
 *   vec_load_pieces(p, stride)                  a vector of 16-byte pieces that lie `stride` bytes apart
 *   vec_store_pieces(p, stride, v)
 *   vec_zip(a, b, bytes, upper)                 in each such piece, the lanes of one half of a and b: a0 b0 a1 b1
 *
 * These move 8-byte lanes, of which each four are a quad.
 *
 *   vec_raise_even_lanes(v)                     0 v0 0 v2 in each quad
 *   vec_raise_second_lane(v)                    0 0 v1 v1 in each quad; only where a vector holds a quad
 *   vec_repeat_lane(v, lane)                    `lane` is the vector's last, or 3
 */
#ifndef TR_CPU_SIMD_SCAN_H
#define TR_CPU_SIMD_SCAN_H

#include <math.h>

#include "cpu/simd/simd.h"

enum { VEC_PIECE_BYTES = 16 };

#if defined(TR_ISA_avx512)

INLINE void vec_store_f64_as_f32(void *p, vec v)
{
    _mm256_storeu_si256(p, (__m256i)_mm512_cvtpd_ps((__m512d)v));
}

INLINE vec vec_root_f64(vec v)
{
    return (vec)_mm512_sqrt_pd((__m512d)v);
}

INLINE vec vec_choose(lane_set lanes, vec if_in, vec if_out, int bytes)
{
    return vec_blend(lanes, if_in, if_out, bytes);
}

INLINE vec vec_count(vec counts, lane_set lanes, int bytes)
{
    return bytes == 4 ? _mm512_mask_sub_epi32(counts, (__mmask16)lanes, counts, ~(vec){0})
                      : _mm512_mask_sub_epi64(counts, (__mmask8)lanes, counts, ~(vec){0});
}

INLINE lane_set lanes_at_least(vec a, vec b, int bytes)
{
    return bytes == 4 ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_GE_OQ)
                      : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_GE_OQ);
}

INLINE vec vec_load_pieces(const char *p, ptrdiff_t stride)
{
    vec v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)p));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(p + stride)), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(p + 2 * stride)), 2);
    return _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(p + 3 * stride)), 3);
}

INLINE void vec_store_pieces(char *p, ptrdiff_t stride, vec v)
{
    _mm_storeu_si128((void *)p, _mm512_castsi512_si128(v));
    _mm_storeu_si128((void *)(p + stride), _mm512_extracti32x4_epi32(v, 1));
    _mm_storeu_si128((void *)(p + 2 * stride), _mm512_extracti32x4_epi32(v, 2));
    _mm_storeu_si128((void *)(p + 3 * stride), _mm512_extracti32x4_epi32(v, 3));
}

INLINE vec vec_zip(vec a, vec b, int bytes, bool upper)
{
    if (bytes == 8)
        return vec_transpose(a, b, 8, upper);
    return upper ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b);
}

INLINE vec vec_raise_even_lanes(vec v)
{
    return _mm512_unpacklo_epi64((vec){0}, v);
}

INLINE vec vec_raise_second_lane(vec v)
{
    return _mm512_maskz_permutex_epi64(0xcc, v, 0x55);
}

INLINE vec vec_repeat_lane(vec v, int lane)
{
    return _mm512_permutexvar_epi64(vec_splat((uint64_t)lane, 8), v);
}

#else

INLINE vec vec_count(vec counts, lane_set lanes, int bytes)
{
    return VEC_INT(counts, -, lanes, bytes);
}

INLINE lane_set lanes_at_least(vec a, vec b, int bytes)
{
    return VEC_FLOAT(a, >=, b, bytes);
}

INLINE vec vec_raise_even_lanes(vec v)
{
    return vec_transpose((vec){0}, v, 8, false);
}

#if defined(TR_ISA_avx2)

INLINE void vec_store_f64_as_f32(void *p, vec v)
{
    _mm_storeu_si128(p, (__m128i)_mm256_cvtpd_ps((__m256d)v));
}

INLINE vec vec_root_f64(vec v)
{
    return (vec)_mm256_sqrt_pd((__m256d)v);
}

INLINE vec vec_choose(lane_set lanes, vec if_in, vec if_out, int bytes)
{
    return bytes == 4 ? (vec)_mm256_blendv_ps((__m256)if_out, (__m256)if_in, (__m256)lanes)
                      : (vec)_mm256_blendv_pd((__m256d)if_out, (__m256d)if_in, (__m256d)lanes);
}

INLINE vec vec_load_pieces(const char *p, ptrdiff_t stride)
{
    return _mm256_loadu2_m128i((const void *)(p + stride), (const void *)p);
}

INLINE void vec_store_pieces(char *p, ptrdiff_t stride, vec v)
{
    _mm256_storeu2_m128i((void *)(p + stride), (void *)p, v);
}

INLINE vec vec_zip(vec a, vec b, int bytes, bool upper)
{
    if (bytes == 8)
        return vec_transpose(a, b, 8, upper);
    return upper ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
}

INLINE vec vec_raise_second_lane(vec v)
{
    return _mm256_blend_epi32((vec){0}, _mm256_permute4x64_epi64(v, 0x55), 0xf0);
}

INLINE vec vec_repeat_lane(vec v, int lane)
{
    (void)lane;
    return _mm256_permute4x64_epi64(v, 0xff);
}

#else

INLINE void vec_store_f64_as_f32(void *p, vec v)
{
    const float narrow[2] = {(float)((f64v)v)[0], (float)((f64v)v)[1]};
    memcpy(p, narrow, sizeof narrow);
}

INLINE vec vec_root_f64(vec v)
{
#ifdef TR_ISA_neon
    return (vec)vsqrtq_f64((float64x2_t)v);
#else
    return (vec)(f64v){sqrt(((f64v)v)[0]), sqrt(((f64v)v)[1])};
#endif
}

INLINE vec vec_choose(lane_set lanes, vec if_in, vec if_out, int bytes)
{
    return vec_blend(lanes, if_in, if_out, bytes);
}

INLINE vec vec_load_pieces(const char *p, ptrdiff_t stride)
{
    (void)stride;
    return vec_load(p);
}

INLINE void vec_store_pieces(char *p, ptrdiff_t stride, vec v)
{
    (void)stride;
    vec_store(p, v);
}

INLINE vec vec_zip(vec a, vec b, int bytes, bool upper)
{
    if (bytes == 8)
        return vec_transpose(a, b, 8, upper);
    const int first = upper ? 2 : 0;
    return (vec)(u32v){((u32v)a)[first], ((u32v)b)[first], ((u32v)a)[first + 1], ((u32v)b)[first + 1]};
}

INLINE vec vec_repeat_lane(vec v, int lane)
{
    (void)lane;
    return vec_transpose(v, v, 8, true);
}

#endif
#endif
#endif
