/* AVX2 and F16C. Included by simd.h, which describes these functions. */
#include <immintrin.h>

INLINE vec vec_load_widened(const void *p, int from, int to, bool is_signed)
{
    if (to == 8 * from) {
        int32_t four;
        memcpy(&four, p, sizeof four);
        const __m128i v = _mm_cvtsi32_si128(four);
        return is_signed ? _mm256_cvtepi8_epi64(v) : _mm256_cvtepu8_epi64(v);
    }
    if (to == 4 * from) {
        const __m128i v = _mm_loadl_epi64(p);
        if (from == 1)
            return is_signed ? _mm256_cvtepi8_epi32(v) : _mm256_cvtepu8_epi32(v);
        return is_signed ? _mm256_cvtepi16_epi64(v) : _mm256_cvtepu16_epi64(v);
    }
    const __m128i v = _mm_loadu_si128(p);
    if (from == 1)
        return is_signed ? _mm256_cvtepi8_epi16(v) : _mm256_cvtepu8_epi16(v);
    if (from == 2)
        return is_signed ? _mm256_cvtepi16_epi32(v) : _mm256_cvtepu16_epi32(v);
    return is_signed ? _mm256_cvtepi32_epi64(v) : _mm256_cvtepu32_epi64(v);
}

INLINE vec vec_load_f16(const void *p)
{
    return (vec)_mm256_cvtph_ps(_mm_loadu_si128(p));
}

INLINE void vec_store_f16(void *p, vec v)
{
    _mm_storeu_si128(p, _mm256_cvtps_ph((__m256)v, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vec vec_load_f32_as_f64(const void *p)
{
    return (vec)_mm256_cvtps_pd((__m128)_mm_loadu_si128(p));
}

INLINE vec vec_load_bf16(const void *p)
{
    const u32v sources = (u32v){0, 1, 2, 3, 4, 5, 6, 7} * 0x02020000 + 0x01008080;
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(p)), (vec)sources);
}

INLINE vec vec_load_f16_as_f64(const void *p)
{
    return (vec)_mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadl_epi64(p)));
}

INLINE vec vec_load_bf16_as_f64(const void *p)
{
    return (vec)_mm256_cvtps_pd((__m128)_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadl_epi64(p)));
}

INLINE vec vec_max_int(vec a, vec b, int bytes)
{
    if (bytes == 8)
        return (vec)_mm256_blendv_pd((__m256d)b, (__m256d)a, (__m256d)vec_greater(a, b, 8));
    return bytes == 1 ? _mm256_max_epi8(a, b) : bytes == 2 ? _mm256_max_epi16(a, b) : _mm256_max_epi32(a, b);
}

INLINE vec vec_multiply_halves(vec a, vec b, bool is_signed)
{
    return is_signed ? _mm256_mul_epi32(a, b) : _mm256_mul_epu32(a, b);
}

INLINE vec vec_min_u8(vec a, vec b)
{
    return _mm256_min_epu8(a, b);
}

/* vmin returns its second operand for NaNs and equal zeros, so both orders together keep a NaN and a minus sign.
 * The maximum negates around that; within a tree the inner negations cancel. */
INLINE vec vec_extreme_float(vec a, vec b, int bytes, bool larger)
{
    const vec flip = vec_splat((uint64_t)larger << (8 * bytes - 1), bytes);
    a ^= flip;
    b ^= flip;
    if (bytes == 4)
        return ((vec)_mm256_min_ps((__m256)a, (__m256)b) | (vec)_mm256_min_ps((__m256)b, (__m256)a)) ^ flip;
    return ((vec)_mm256_min_pd((__m256d)a, (__m256d)b) | (vec)_mm256_min_pd((__m256d)b, (__m256d)a)) ^ flip;
}

/* One load of mask bytes serves two vectors, which matters as a masked sum is otherwise bound by its loads. The shuffle
 * puts each byte at the bottom of its lane's 32-bit words, and vpsign clears the words for which that byte is 0. */
#define VEC_PAIRS_MASKS
INLINE vec vec_load_included_of_pair(const char *pair, const void *mask, int which, int bytes)
{
    const vec both = bytes == 4 ? _mm256_broadcastsi128_si256(_mm_loadu_si128(mask))
                                : _mm256_broadcastq_epi64(_mm_loadl_epi64(mask));
    const u32v words = (u32v){0, 1, 2, 3, 4, 5, 6, 7} + 8 * (unsigned)which;
    const vec spread = _mm256_shuffle_epi8(both, (vec)(words / (unsigned)(bytes / 4) + 0x80808000));
    return _mm256_sign_epi32(vec_load(pair + (ptrdiff_t)which * VEC_BYTES), spread);
}

INLINE bool vec_any(vec v)
{
    return !_mm256_testz_si256(v, v);
}

/* Byte shuffles stay within 16-byte halves, so narrow lanes take one shuffle for each of a, b and those two with
 * their halves swapped. Wide lanes need only an index and a blend mask. */
typedef struct vec_picker {
    vec part[4];
} vec_picker;

INLINE vec_picker vec_picker_load(const uint8_t *table, int bytes)
{
    const vec index = vec_load(table);
    if (bytes >= 4)
        return (vec_picker){{(vec)((u32v)index >> 2), (vec)((u32v)index << 26)}};
    const u8v source = ((u8v)index & 0x30) ^ ((u8v)~vec_first_bytes(16) & 0x10);
    return (vec_picker){{index | (vec)(source != 0x00), index | (vec)(source != 0x10), index | (vec)(source != 0x20),
                         index | (vec)(source != 0x30)}};
}

INLINE vec vec_pick(vec a, vec b, vec_picker picker, int bytes)
{
    if (bytes >= 4)
        return (vec)_mm256_blendv_ps((__m256)_mm256_permutevar8x32_epi32(a, picker.part[0]),
                                     (__m256)_mm256_permutevar8x32_epi32(b, picker.part[0]), (__m256)picker.part[1]);
    return _mm256_shuffle_epi8(a, picker.part[0]) |
           _mm256_shuffle_epi8(_mm256_permute2x128_si256(a, a, 1), picker.part[1]) |
           _mm256_shuffle_epi8(b, picker.part[2]) |
           _mm256_shuffle_epi8(_mm256_permute2x128_si256(b, b, 1), picker.part[3]);
}

typedef struct vec_permuter {
    vec own_half, other_half;
} vec_permuter;

INLINE vec_permuter vec_permuter_load(const uint8_t *table, int bytes)
{
    const vec_picker picker = vec_picker_load(table, bytes);
    return (vec_permuter){picker.part[0], picker.part[1]};
}

INLINE vec vec_permute(vec v, vec_permuter permuter, int bytes)
{
    if (bytes >= 4)
        return _mm256_permutevar8x32_epi32(v, permuter.own_half);
    return _mm256_shuffle_epi8(v, permuter.own_half) |
           _mm256_shuffle_epi8(_mm256_permute2x128_si256(v, v, 1), permuter.other_half);
}

INLINE vec vec_transpose(vec a, vec b, int bytes, bool odd)
{
    if (bytes == 16)
        return odd ? _mm256_permute2x128_si256(a, b, 0x31) : _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1);
    if (bytes == 8)
        return odd ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
    if (bytes == 4)
        return odd ? _mm256_blend_epi32(_mm256_srli_epi64(a, 32), b, 0xaa)
                   : _mm256_blend_epi32(a, _mm256_slli_epi64(b, 32), 0xaa);
    if (bytes == 2)
        return odd ? _mm256_blend_epi16(_mm256_srli_epi32(a, 16), b, 0xaa)
                   : _mm256_blend_epi16(a, _mm256_slli_epi32(b, 16), 0xaa);
    return vec_transpose_by_shifts(a, b, bytes, odd);
}
