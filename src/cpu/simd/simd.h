/* The vector layer. Arithmetic uses the compilers' vector operators; each instruction set's header adds only what
 * those cannot express well. Sizes and signedness are always constants, so their tests fold away.
 *
 *   vec_load_widened(p, from, to, is_signed)   a vector's worth of `to`-byte lanes from `from`-byte integers
 *   vec_load_f16(p), vec_store_f16(p, v)       float32 lanes from and to float16, rounding to nearest even
 *   vec_load_bf16(p)                           float32 lanes
 *   vec_load_f16_as_f64(p), vec_load_bf16_as_f64(p), vec_load_f32_as_f64(p)
 *   vec_max_int(a, b, bytes)                   signed
 *   vec_min_u8(a, b)
 *   vec_multiply_halves(a, b, is_signed)       the 64-bit products of the low 32 bits of each 64-bit lane
 *   vec_extreme_float(a, b, bytes, larger)     NaN if either is; +0 is larger than -0
 *   vec_any(v)                                 is any bit set?
 *   vec_picker_load(table, bytes)              prepares byte indices into two vectors, which move whole lanes
 *   vec_pick(a, b, picker, bytes)
 *   vec_permuter_load(table, bytes)            the same for indices into one vector
 *   vec_permute(v, permuter, bytes)
 *   vec_transpose(a, b, bytes, odd)            seeing each as pieces of `bytes`: a0 b0 a2 b2 ..., or a1 b1 a3 b3 ...
 *
 * A lane_set is the outcome of a comparison. AVX-512 has registers for these, and the others use lane_sets.h.
 *
 *   lanes_greater(a, b, bytes)                 signed
 *   lanes_included(mask, bytes)                those whose byte, in an array of one for each lane, is not 0
 *   lanes_of_numbers(v, bytes)                 those that are not NaN
 *   lanes_not_at_most(among, a, b, bytes)      floats where a > b, or either is NaN
 *   vec_blend(lanes, if_in, if_out, bytes)
 *
 * An instruction set that gains from reading the mask of two neighbouring vectors at once defines VEC_PAIRS_MASKS and
 *
 *   vec_load_included_of_pair(pair, mask, which, bytes)   vector 0 or 1 of the two, with 0 in the excluded lanes
 */
#ifndef TR_CPU_SIMD_SIMD_H
#define TR_CPU_SIMD_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(TR_ISA_avx512)
#define VEC_BYTES 64
#elif defined(TR_ISA_avx2)
#define VEC_BYTES 32
#else
#define VEC_BYTES 16
#endif

#ifdef TR_ISA_portable
#define VEC_NATIVE 0
#else
#define VEC_NATIVE 1
#endif

/* Whether vec_pick is as quick as vec_permute. */
#define VEC_PICKS_CHEAPLY (VEC_BYTES == 64)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define NOT_UNROLLED _Pragma("GCC unroll 1")
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A name that differs by instruction set, such as tr_isa_avx2. */
#define ISA_NAME(name) ISA_JOIN(name, TR_ISA)
#define ISA_JOIN(name, isa) ISA_PASTE(name, isa)
#define ISA_PASTE(name, isa) name##_##isa

#define VECTOR __attribute__((vector_size(VEC_BYTES)))
typedef long long vec VECTOR;
typedef int8_t i8v VECTOR;
typedef int16_t i16v VECTOR;
typedef int32_t i32v VECTOR;
typedef int64_t i64v VECTOR;
typedef uint8_t u8v VECTOR;
typedef uint16_t u16v VECTOR;
typedef uint32_t u32v VECTOR;
typedef uint64_t u64v VECTOR;
typedef float f32v VECTOR;
typedef double f64v VECTOR;

/* `a op b`, on unsigned or float lanes of the given size. */
#define VEC_INT(a, op, b, bytes)                                                                                       \
    ((bytes) == 1   ? (vec)((u8v)(a)op(u8v)(b))                                                                        \
     : (bytes) == 2 ? (vec)((u16v)(a)op(u16v)(b))                                                                      \
     : (bytes) == 4 ? (vec)((u32v)(a)op(u32v)(b))                                                                      \
                    : (vec)((u64v)(a)op(u64v)(b)))
#define VEC_FLOAT(a, op, b, bytes) ((bytes) == 4 ? (vec)((f32v)(a)op(f32v)(b)) : (vec)((f64v)(a)op(f64v)(b)))

/* Through memcpy, gcc moves a vector as one wide integer, which it then spills. */
typedef long long unaligned_vec __attribute__((vector_size(VEC_BYTES), aligned(1), may_alias));

INLINE vec vec_load(const void *p)
{
    return *(const unaligned_vec *)p;
}

INLINE void vec_store(void *p, vec v)
{
    *(unaligned_vec *)p = v;
}

INLINE vec vec_splat(uint64_t lane, int bytes)
{
    const uint64_t ones = UINT64_MAX >> (64 - 8 * bytes);
    return (vec)((u64v){0} + (lane & ones) * (UINT64_MAX / ones));
}

/* The number at `p` in every lane. */
INLINE vec vec_load_repeated(const void *p, int bytes)
{
    uint8_t one = 0;
    uint16_t two = 0;
    uint32_t four = 0;
    uint64_t eight = 0;
    return bytes == 1   ? (memcpy(&one, p, 1), (vec)((u8v){0} + one))
           : bytes == 2 ? (memcpy(&two, p, 2), (vec)((u16v){0} + two))
           : bytes == 4 ? (memcpy(&four, p, 4), (vec)((u32v){0} + four))
                        : (memcpy(&eight, p, 8), (vec)((u64v){0} + eight));
}

INLINE vec vec_select(vec mask, vec if_set, vec if_clear)
{
    return (mask & if_set) | (~mask & if_clear);
}

/* A mask of the first 0 to VEC_BYTES bytes. */
INLINE vec vec_first_bytes(ptrdiff_t count)
{
    static const int64_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return vec_load((const char *)edge + 64 - count);
}

/* All ones in the lanes whose top bit is set. */
INLINE vec vec_signs(vec v, int bytes)
{
    return bytes == 1   ? (vec)((i8v)v < 0)
           : bytes == 2 ? (vec)((i16v)v >> 15)
           : bytes == 4 ? (vec)((i32v)v >> 31)
                        : (vec)((i64v)v >> 63);
}

/* Signed. */
INLINE vec vec_greater(vec a, vec b, int bytes)
{
    return bytes == 1   ? (vec)((i8v)a > (i8v)b)
           : bytes == 2 ? (vec)((i16v)a > (i16v)b)
           : bytes == 4 ? (vec)((i32v)a > (i32v)b)
                        : (vec)((i64v)a > (i64v)b);
}

/* Does vec_transpose for pieces of up to 4 bytes. */
INLINE vec vec_transpose_by_shifts(vec a, vec b, int bytes, bool odd)
{
    const vec low = vec_splat(((uint64_t)1 << 8 * bytes) - 1, 2 * bytes);
    if (odd)
        return (bytes == 1   ? (vec)((u16v)a >> 8)
                : bytes == 2 ? (vec)((u32v)a >> 16)
                             : (vec)((u64v)a >> 32)) |
               (b & ~low);
    return (a & low) | (bytes == 1 ? (vec)((u16v)b << 8) : bytes == 2 ? (vec)((u32v)b << 16) : (vec)((u64v)b << 32));
}

#if defined(TR_ISA_avx512)
#include "cpu/simd/avx512.h"
#elif defined(TR_ISA_avx2)
#include "cpu/simd/avx2.h"
#elif defined(TR_ISA_neon)
#include "cpu/simd/neon.h"
#else
#include "cpu/simd/portable.h"
#endif

#ifndef TR_ISA_avx512
#include "cpu/simd/lane_sets.h"
#endif

#endif
