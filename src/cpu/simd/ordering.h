/* What sorting and selection need beyond simd.h.
 *
 *   vec_min_int(a, b, bytes)                 signed, for lanes of 2, 4 or 8 bytes
 *   vec_min_f64(a, b), vec_max_f64(a, b)     for numbers that are not NaN
 *   vec_with_sign(magnitude, v, bytes)       negates the lanes in which `v` is negative
 *   vec_count(counts, lanes, bytes)          adds 1 in those lanes
 *   vec_load_pieces(pieces)                  16 bytes from each of VEC_BYTES / 16 addresses
 *   vec_interleave(a, b, bytes, high)        in each 16 bytes: a0 b0 a1 b1 ... from their low or high halves
 *
 * The rest is for lanes of 4 or 8 bytes. A choice of lanes has a bit for every CHOICE_BYTES(bytes), the first lowest.
 *
 *   lanes_less_float(a, b, bytes)
 *   lanes_above_float(a, b, bytes)           those where a > b, or either is NaN
 *   lanes_as_choice(lanes, bytes)
 *   vec_store_chosen(p, v, choice, bytes)    stores those lanes side by side, and may change a whole vector at p
 *   vec_store_split(p, end, v, choice, bytes)  does that, and stores the other lanes just before `end`, where it may
 *                                            change a whole vector too. The two vectors must be the same, or apart.
 */
#ifndef TR_CPU_SIMD_ORDERING_H
#define TR_CPU_SIMD_ORDERING_H

#include "cpu/simd/simd.h"

#if VEC_NATIVE

/* For each choice among eight words, the indices of the chosen words and then of the others, four bits each. */
#define CHOSEN_BELOW(choice, i) __builtin_popcount((choice) & ((1 << (i)) - 1))
#define WORD_IN_ORDER(choice, i)                                                                                       \
    ((uint32_t)(i) << 4 * ((choice) >> (i)&1 ? CHOSEN_BELOW(choice, i)                                                 \
                                             : CHOSEN_BELOW(choice, 8) + (i)-CHOSEN_BELOW(choice, i)))
#define WORD_ORDER(c)                                                                                                  \
    (WORD_IN_ORDER(c, 1) | WORD_IN_ORDER(c, 2) | WORD_IN_ORDER(c, 3) | WORD_IN_ORDER(c, 4) | WORD_IN_ORDER(c, 5) |     \
     WORD_IN_ORDER(c, 6) | WORD_IN_ORDER(c, 7))
#define WORD_ORDERS_4(c) WORD_ORDER(c), WORD_ORDER((c) + 1), WORD_ORDER((c) + 2), WORD_ORDER((c) + 3)
#define WORD_ORDERS_16(c) WORD_ORDERS_4(c), WORD_ORDERS_4((c) + 4), WORD_ORDERS_4((c) + 8), WORD_ORDERS_4((c) + 12)
#define WORD_ORDERS_64(c)                                                                                              \
    WORD_ORDERS_16(c), WORD_ORDERS_16((c) + 16), WORD_ORDERS_16((c) + 32), WORD_ORDERS_16((c) + 48)
static const uint32_t word_orders[256] = {WORD_ORDERS_64(0), WORD_ORDERS_64(64), WORD_ORDERS_64(128),
                                          WORD_ORDERS_64(192)};

#endif

#ifdef TR_ISA_avx512

INLINE vec vec_min_int(vec a, vec b, int bytes)
{
    return bytes == 2 ? _mm512_min_epi16(a, b) : bytes == 4 ? _mm512_min_epi32(a, b) : _mm512_min_epi64(a, b);
}

INLINE vec vec_min_f64(vec a, vec b)
{
    return (vec)_mm512_min_pd((__m512d)a, (__m512d)b);
}

INLINE vec vec_max_f64(vec a, vec b)
{
    return (vec)_mm512_max_pd((__m512d)a, (__m512d)b);
}

INLINE vec vec_count(vec counts, lane_set lanes, int bytes)
{
    return bytes == 2   ? _mm512_mask_sub_epi16(counts, (__mmask32)lanes, counts, ~(vec){0})
           : bytes == 4 ? _mm512_mask_sub_epi32(counts, (__mmask16)lanes, counts, ~(vec){0})
                        : _mm512_mask_sub_epi64(counts, (__mmask8)lanes, counts, ~(vec){0});
}

INLINE vec vec_load_pieces(const void *const *pieces)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu2_m128i(pieces[1], pieces[0])),
                              _mm256_loadu2_m128i(pieces[3], pieces[2]), 1);
}

INLINE vec vec_interleave(vec a, vec b, int bytes, bool high)
{
    return bytes == 1   ? (high ? _mm512_unpackhi_epi8(a, b) : _mm512_unpacklo_epi8(a, b))
           : bytes == 2 ? (high ? _mm512_unpackhi_epi16(a, b) : _mm512_unpacklo_epi16(a, b))
           : bytes == 4 ? (high ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b))
                        : (high ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b));
}

INLINE lane_set lanes_less_float(vec a, vec b, int bytes)
{
    return bytes == 4 ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_LT_OQ)
                      : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_LT_OQ);
}

INLINE lane_set lanes_above_float(vec a, vec b, int bytes)
{
    return lanes_not_at_most(~(lane_set)0, a, b, bytes);
}

#define CHOICE_BYTES(bytes) (bytes)

INLINE unsigned lanes_as_choice(lane_set lanes, int bytes)
{
    return bytes == 4 ? (__mmask16)lanes : (__mmask8)lanes;
}

/* Merging into `v` avoids a false dependency of the zeroing form on Zen 4 and 5. */
INLINE vec vec_chosen(vec v, unsigned choice, int bytes)
{
    return bytes == 4 ? _mm512_mask_compress_epi32(v, (__mmask16)choice, v)
                      : _mm512_mask_compress_epi64(v, (__mmask8)choice, v);
}

INLINE void vec_store_chosen(char *p, vec v, unsigned choice, int bytes)
{
    vec_store(p, vec_chosen(v, choice, bytes));
}

/* One permutation serves both stores. */
INLINE void vec_store_split(char *p, char *end, vec v, unsigned choice, int bytes)
{
    vec ordered;
    if (bytes == 4) {
        const __mmask16 last = (__mmask16)(~0U << __builtin_popcount(choice));
        ordered = _mm512_mask_expand_epi32(vec_chosen(v, choice, 4), last, vec_chosen(v, ~choice, 4));
    } else {
        const u64v order = (u64v)_mm512_set1_epi32((int)word_orders[choice]) >> (u64v){0, 4, 8, 12, 16, 20, 24, 28};
        ordered = _mm512_permutexvar_epi64((vec)order, v);
    }
    vec_store(p, ordered);
    vec_store(end - VEC_BYTES, ordered);
}

#else

INLINE vec vec_count(vec counts, lane_set lanes, int bytes)
{
    return VEC_INT(counts, -, lanes, bytes);
}

#ifndef TR_ISA_avx2

INLINE lane_set lanes_less_float(vec a, vec b, int bytes)
{
    return VEC_FLOAT(a, <, b, bytes);
}

INLINE lane_set lanes_above_float(vec a, vec b, int bytes)
{
    return ~VEC_FLOAT(a, <=, b, bytes);
}

#endif

#if VEC_NATIVE

#define CHOICE_BYTES(bytes) ((void)(bytes), 4)

#endif

#if defined(TR_ISA_avx2)

INLINE vec vec_min_int(vec a, vec b, int bytes)
{
    if (bytes == 8)
        return (vec)_mm256_blendv_pd((__m256d)a, (__m256d)b, (__m256d)vec_greater(a, b, 8));
    return bytes == 2 ? _mm256_min_epi16(a, b) : _mm256_min_epi32(a, b);
}

INLINE vec vec_min_f64(vec a, vec b)
{
    return (vec)_mm256_min_pd((__m256d)a, (__m256d)b);
}

INLINE vec vec_max_f64(vec a, vec b)
{
    return (vec)_mm256_max_pd((__m256d)a, (__m256d)b);
}

INLINE lane_set lanes_less_float(vec a, vec b, int bytes)
{
    return bytes == 4 ? (vec)_mm256_cmp_ps((__m256)a, (__m256)b, _CMP_LT_OQ)
                      : (vec)_mm256_cmp_pd((__m256d)a, (__m256d)b, _CMP_LT_OQ);
}

INLINE lane_set lanes_above_float(vec a, vec b, int bytes)
{
    return bytes == 4 ? (vec)_mm256_cmp_ps((__m256)a, (__m256)b, _CMP_NLE_UQ)
                      : (vec)_mm256_cmp_pd((__m256d)a, (__m256d)b, _CMP_NLE_UQ);
}

INLINE vec vec_load_pieces(const void *const *pieces)
{
    return _mm256_loadu2_m128i(pieces[1], pieces[0]);
}

INLINE vec vec_interleave(vec a, vec b, int bytes, bool high)
{
    return bytes == 1   ? (high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b))
           : bytes == 2 ? (high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b))
           : bytes == 4 ? (high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b))
                        : (high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b));
}

INLINE unsigned lanes_as_choice(lane_set lanes, int bytes)
{
    (void)bytes;
    return (unsigned)_mm256_movemask_ps((__m256)lanes);
}

INLINE vec vec_chosen_first(vec v, unsigned choice)
{
    const u32v order = ((u32v){0} + word_orders[choice]) >> (u32v){0, 4, 8, 12, 16, 20, 24, 28};
    return _mm256_permutevar8x32_epi32(v, (vec)order);
}

#elif defined(TR_ISA_neon)

INLINE vec vec_min_int(vec a, vec b, int bytes)
{
    return bytes == 2   ? (vec)vminq_s16((int16x8_t)a, (int16x8_t)b)
           : bytes == 4 ? (vec)vminq_s32((int32x4_t)a, (int32x4_t)b)
                        : vec_select(vec_greater(a, b, 8), b, a);
}

INLINE vec vec_min_f64(vec a, vec b)
{
    return (vec)vminq_f64((float64x2_t)a, (float64x2_t)b);
}

INLINE vec vec_max_f64(vec a, vec b)
{
    return (vec)vmaxq_f64((float64x2_t)a, (float64x2_t)b);
}

INLINE vec vec_load_pieces(const void *const *pieces)
{
    return vec_load(pieces[0]);
}

INLINE vec vec_interleave(vec a, vec b, int bytes, bool high)
{
    if (bytes == 8)
        return (vec){a[high], b[high]};
    if (bytes == 4)
        return (vec)(high ? vzip2q_u32((uint32x4_t)a, (uint32x4_t)b) : vzip1q_u32((uint32x4_t)a, (uint32x4_t)b));
    if (bytes == 2)
        return (vec)(high ? vzip2q_u16((uint16x8_t)a, (uint16x8_t)b) : vzip1q_u16((uint16x8_t)a, (uint16x8_t)b));
    return (vec)(high ? vzip2q_u8((uint8x16_t)a, (uint8x16_t)b) : vzip1q_u8((uint8x16_t)a, (uint8x16_t)b));
}

INLINE unsigned lanes_as_choice(lane_set lanes, int bytes)
{
    (void)bytes;
    return vaddvq_u32((uint32x4_t)((u32v)lanes & (u32v){1, 2, 4, 8}));
}

INLINE vec vec_chosen_first(vec v, unsigned choice)
{
    const u32v order = ((u32v){0} + word_orders[choice]) >> (u32v){0, 4, 8, 12} & 3;
    return (vec)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)(order * 0x04040404 + 0x03020100));
}

#else

INLINE vec vec_min_int(vec a, vec b, int bytes)
{
    return vec_select(vec_greater(a, b, bytes), b, a);
}

INLINE vec vec_min_f64(vec a, vec b)
{
    return vec_select(VEC_FLOAT(a, >, b, 8), b, a);
}

INLINE vec vec_max_f64(vec a, vec b)
{
    return vec_select(VEC_FLOAT(a, >, b, 8), a, b);
}

INLINE vec vec_load_pieces(const void *const *pieces)
{
    return vec_load(pieces[0]);
}

INLINE vec vec_interleave(vec a, vec b, int bytes, bool high)
{
    if (bytes == 8)
        return (vec){a[high], b[high]};
    if (bytes == 4)
        return high ? VEC_SHUFFLE(i32v, a, b, 2, 6, 3, 7) : VEC_SHUFFLE(i32v, a, b, 0, 4, 1, 5);
    if (bytes == 2)
        return high ? VEC_SHUFFLE(i16v, a, b, 4, 12, 5, 13, 6, 14, 7, 15)
                    : VEC_SHUFFLE(i16v, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    return high ? VEC_SHUFFLE(i8v, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
                : VEC_SHUFFLE(i8v, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

#define CHOICE_BYTES(bytes) (bytes)

INLINE unsigned lanes_as_choice(lane_set lanes, int bytes)
{
    if (bytes == 8)
        return (unsigned)((lanes[0] & 1) | (lanes[1] & 2));
    const u64v bits = (u64v)((u32v)lanes & (u32v){1, 2, 4, 8});
    return (unsigned)(bits[0] | bits[1] | (bits[0] | bits[1]) >> 32);
}

INLINE void vec_store_chosen(char *p, vec v, unsigned choice, int bytes)
{
    const int lanes = VEC_BYTES / bytes;
    UNROLLED
    for (int lane = 0; lane < lanes; lane++) {
        memcpy(p, (const char *)&v + lane * bytes, (size_t)bytes);
        p += (choice >> lane & 1) * (unsigned)bytes;
    }
}

INLINE void vec_store_split(char *p, char *end, vec v, unsigned choice, int bytes)
{
    const int lanes = VEC_BYTES / bytes;
    UNROLLED
    for (int lane = 0; lane < lanes; lane++) {
        memcpy(p, (const char *)&v + lane * bytes, (size_t)bytes);
        memcpy(end - bytes, (const char *)&v + lane * bytes, (size_t)bytes);
        p += (choice >> lane & 1) * (unsigned)bytes;
        end -= (~choice >> lane & 1) * (unsigned)bytes;
    }
}

#endif

#if VEC_NATIVE

INLINE void vec_store_chosen(char *p, vec v, unsigned choice, int bytes)
{
    (void)bytes;
    vec_store(p, vec_chosen_first(v, choice));
}

INLINE void vec_store_split(char *p, char *end, vec v, unsigned choice, int bytes)
{
    (void)bytes;
    const vec ordered = vec_chosen_first(v, choice);
    vec_store(p, ordered);
    vec_store(end - VEC_BYTES, ordered);
}

#endif
#endif

/* Where `v` is 0, the magnitude must be too. */
INLINE vec vec_with_sign(vec magnitude, vec v, int bytes)
{
#ifdef TR_ISA_avx2
    if (bytes < 8)
        return bytes == 2 ? _mm256_sign_epi16(magnitude, v) : _mm256_sign_epi32(magnitude, v);
#endif
    return VEC_INT(magnitude ^ vec_signs(v, bytes), -, vec_signs(v, bytes), bytes);
}

INLINE unsigned every_lane(int bytes)
{
    return (1U << VEC_BYTES / CHOICE_BYTES(bytes)) - 1;
}

/* Returns the bytes that the chosen lanes take. Without an instruction to count bits, a constant holds the counts of
 * all 16 choices. */
INLINE ptrdiff_t chosen_bytes(unsigned choice, int bytes)
{
    const ptrdiff_t count =
        VEC_BYTES == 16 ? (ptrdiff_t)(0x4332322132212110 >> 4 * choice & 7) : __builtin_popcountll(choice);
    return count * CHOICE_BYTES(bytes);
}

#endif
