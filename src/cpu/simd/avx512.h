/* AVX-512 F, BW, DQ and VL. Included by simd.h, which describes these functions. */
#include <immintrin.h>

INLINE vec vec_load_widened(const void *p, int from, int to, bool is_signed)
{
    if (to == 8 * from) {
        const __m128i v = _mm_loadl_epi64(p);
        return is_signed ? _mm512_cvtepi8_epi64(v) : _mm512_cvtepu8_epi64(v);
    }
    if (to == 4 * from) {
        const __m128i v = _mm_loadu_si128(p);
        if (from == 1)
            return is_signed ? _mm512_cvtepi8_epi32(v) : _mm512_cvtepu8_epi32(v);
        return is_signed ? _mm512_cvtepi16_epi64(v) : _mm512_cvtepu16_epi64(v);
    }
    const __m256i v = _mm256_loadu_si256(p);
    if (from == 1)
        return is_signed ? _mm512_cvtepi8_epi16(v) : _mm512_cvtepu8_epi16(v);
    if (from == 2)
        return is_signed ? _mm512_cvtepi16_epi32(v) : _mm512_cvtepu16_epi32(v);
    return is_signed ? _mm512_cvtepi32_epi64(v) : _mm512_cvtepu32_epi64(v);
}

INLINE vec vec_load_f16(const void *p)
{
    return (vec)_mm512_cvtph_ps(_mm256_loadu_si256(p));
}

INLINE void vec_store_f16(void *p, vec v)
{
    _mm256_storeu_si256(p, _mm512_cvtps_ph((__m512)v, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vec vec_load_f32_as_f64(const void *p)
{
    return (vec)_mm512_cvtps_pd((__m256)_mm256_loadu_si256(p));
}

INLINE vec vec_load_bf16(const void *p)
{
    const u32v sources = (u32v){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} << 16;
    return _mm512_maskz_permutexvar_epi16(0xaaaaaaaa, (vec)sources, _mm512_castsi256_si512(_mm256_loadu_si256(p)));
}

INLINE vec vec_load_f16_as_f64(const void *p)
{
    return (vec)_mm512_cvtps_pd(_mm256_cvtph_ps(_mm_loadu_si128(p)));
}

INLINE vec vec_load_bf16_as_f64(const void *p)
{
    typedef uint32_t u32x8 __attribute__((vector_size(32)));
    const u32x8 sources = (u32x8){0, 1, 2, 3, 4, 5, 6, 7} * 0x02020000 + 0x01008080;
    const __m256i halves = _mm256_broadcastsi128_si256(_mm_loadu_si128(p));
    return (vec)_mm512_cvtps_pd((__m256)_mm256_shuffle_epi8(halves, (__m256i)sources));
}

INLINE vec vec_max_int(vec a, vec b, int bytes)
{
    return bytes == 1   ? _mm512_max_epi8(a, b)
           : bytes == 2 ? _mm512_max_epi16(a, b)
           : bytes == 4 ? _mm512_max_epi32(a, b)
                        : _mm512_max_epi64(a, b);
}

INLINE vec vec_multiply_halves(vec a, vec b, bool is_signed)
{
    return is_signed ? _mm512_mul_epi32(a, b) : _mm512_mul_epu32(a, b);
}

INLINE vec vec_min_u8(vec a, vec b)
{
    return _mm512_min_epu8(a, b);
}

/* vrange orders the zeros but skips NaNs, so unordered lanes keep all ones, which is a NaN. */
INLINE vec vec_extreme_float(vec a, vec b, int bytes, bool larger)
{
    const vec nan = ~(vec){0};
    if (bytes == 4) {
        const __mmask16 ordered = _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_ORD_Q);
        return (vec)(larger ? _mm512_mask_range_ps((__m512)nan, ordered, (__m512)a, (__m512)b, 5)
                            : _mm512_mask_range_ps((__m512)nan, ordered, (__m512)a, (__m512)b, 4));
    }
    const __mmask8 ordered = _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_ORD_Q);
    return (vec)(larger ? _mm512_mask_range_pd((__m512d)nan, ordered, (__m512d)a, (__m512d)b, 5)
                        : _mm512_mask_range_pd((__m512d)nan, ordered, (__m512d)a, (__m512d)b, 4));
}

INLINE bool vec_any(vec v)
{
    return _mm512_test_epi32_mask(v, v) != 0;
}

/* Skylake and Cascade Lake cannot move single bytes across a vector. So the 16-bit words that hold the even bytes of
 * the result are moved, and those that hold the odd ones, and then each byte is taken from the word in its place. */
typedef struct vec_picker {
    vec index, odd_index, byte_in_word;
} vec_picker;

INLINE vec_picker vec_picker_load(const uint8_t *table, int bytes)
{
    const vec index = vec_load(table);
    if (bytes >= 4)
        return (vec_picker){.index = (vec)((u32v)index >> 2)};
    const vec own_word = _mm512_set4_epi32(0x0e0e0c0c, 0x0a0a0808, 0x06060404, 0x02020000);
    return (vec_picker){(vec)((u16v)index >> 1), (vec)((u16v)index >> 9), own_word | (index & vec_splat(1, 1))};
}

INLINE vec vec_bytes_of_words(vec for_even, vec for_odd, vec_picker picker)
{
    return _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(for_even, picker.byte_in_word), 0xaaaaaaaaaaaaaaaa, for_odd,
                                    picker.byte_in_word);
}

INLINE vec vec_pick(vec a, vec b, vec_picker picker, int bytes)
{
    if (bytes >= 4)
        return _mm512_permutex2var_epi32(a, picker.index, b);
    const vec words = _mm512_permutex2var_epi16(a, picker.index, b);
    return bytes == 2 ? words : vec_bytes_of_words(words, _mm512_permutex2var_epi16(a, picker.odd_index, b), picker);
}

typedef vec_picker vec_permuter;

INLINE vec_permuter vec_permuter_load(const uint8_t *table, int bytes)
{
    return vec_picker_load(table, bytes);
}

INLINE vec vec_permute(vec v, vec_permuter permuter, int bytes)
{
    if (bytes >= 4)
        return _mm512_permutexvar_epi32(permuter.index, v);
    const vec words = _mm512_permutexvar_epi16(permuter.index, v);
    return bytes == 2 ? words : vec_bytes_of_words(words, _mm512_permutexvar_epi16(permuter.odd_index, v), permuter);
}

INLINE vec vec_transpose(vec a, vec b, int bytes, bool odd)
{
    if (bytes == 32)
        return odd ? _mm512_shuffle_i64x2(a, b, 0xee) : _mm512_shuffle_i64x2(a, b, 0x44);
    if (bytes == 16)
        return odd ? _mm512_mask_shuffle_i64x2(b, 0x33, a, a, 0xf5) : _mm512_mask_shuffle_i64x2(a, 0xcc, b, b, 0xa0);
    if (bytes == 8)
        return odd ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b);
    if (bytes == 4)
        return odd ? _mm512_mask_shuffle_epi32(b, 0x5555, a, _MM_PERM_DDBB)
                   : _mm512_mask_shuffle_epi32(a, 0xaaaa, b, _MM_PERM_CCAA);
    return vec_transpose_by_shifts(a, b, bytes, odd);
}

typedef __mmask64 lane_set;

INLINE lane_set lanes_greater(vec a, vec b, int bytes)
{
    return bytes == 1   ? _mm512_cmpgt_epi8_mask(a, b)
           : bytes == 2 ? _mm512_cmpgt_epi16_mask(a, b)
           : bytes == 4 ? _mm512_cmpgt_epi32_mask(a, b)
                        : _mm512_cmpgt_epi64_mask(a, b);
}

INLINE lane_set lanes_included(const void *mask, int bytes)
{
    if (bytes == 1)
        return _mm512_test_epi8_mask(vec_load(mask), vec_load(mask));
    if (bytes == 2)
        return _mm256_test_epi8_mask(_mm256_loadu_si256(mask), _mm256_loadu_si256(mask));
    const __m128i v = bytes == 4 ? _mm_loadu_si128(mask) : _mm_loadl_epi64(mask);
    return bytes == 4 ? _mm_test_epi8_mask(v, v) : (__mmask8)_mm_test_epi8_mask(v, v);
}

INLINE lane_set lanes_of_numbers(vec v, int bytes)
{
    return bytes == 4 ? _mm512_cmp_ps_mask((__m512)v, (__m512)v, _CMP_ORD_Q)
                      : _mm512_cmp_pd_mask((__m512d)v, (__m512d)v, _CMP_ORD_Q);
}

INLINE lane_set lanes_not_at_most(lane_set among, vec a, vec b, int bytes)
{
    return bytes == 4 ? _mm512_mask_cmp_ps_mask((__mmask16)among, (__m512)a, (__m512)b, _CMP_NLE_UQ)
                      : _mm512_mask_cmp_pd_mask((__mmask8)among, (__m512d)a, (__m512d)b, _CMP_NLE_UQ);
}

INLINE vec vec_blend(lane_set lanes, vec if_in, vec if_out, int bytes)
{
    return bytes == 1   ? _mm512_mask_mov_epi8(if_out, lanes, if_in)
           : bytes == 2 ? _mm512_mask_mov_epi16(if_out, (__mmask32)lanes, if_in)
           : bytes == 4 ? _mm512_mask_mov_epi32(if_out, (__mmask16)lanes, if_in)
                        : _mm512_mask_mov_epi64(if_out, (__mmask8)lanes, if_in);
}
