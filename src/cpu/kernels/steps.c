/* Element-wise steps, as plain loops that the compilers vectorise. Every NaN result is the same quiet NaN. */
#include <math.h>

#include "core/arithmetic.h"
#include "cpu/kernels/kernels.h"
#include "cpu/simd/simd.h"

#define BIT_CAST(to, from, value)                                                                                      \
    ((union {                                                                                                          \
         from in;                                                                                                      \
         to out;                                                                                                       \
     }){value}                                                                                                         \
         .out)

/* `expression` sees element `x`, its index `i` and the arguments `a`. */
#define STEP(name, from, to, expression)                                                                               \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)      \
    {                                                                                                                  \
        const tr_step_args a = *args;                                                                                  \
        (void)a;                                                                                                       \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            from x;                                                                                                    \
            memcpy(&x, source + i * (int64_t)sizeof x, sizeof x);                                                      \
            const to y = (to)(expression);                                                                             \
            memcpy(target + i * (int64_t)sizeof y, &y, sizeof y);                                                      \
        }                                                                                                              \
    }

/* States live in aligned scratch memory. */
#define PLANE(type, plane) (((const type *)(source + (plane)*a.plane_stride))[i])
#define DIVISOR (a.divisors ? a.divisors[i] : a.divisor)

/* Casts */

INLINE uint16_t round_to_bf16(uint32_t bits)
{
    return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (uint16_t)((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

/* Rounding to odd keeps enough of what was lost for a second rounding to be right. */
INLINE uint32_t round_to_odd_f32(double x)
{
    const double nearest = (float)x;
    return (BIT_CAST(uint32_t, float, (float)x) - (fabs(nearest) > fabs(x))) | (nearest != x);
}

/* C leaves what does not fit undefined; here it is the same on every CPU. */
INLINE uint64_t truncate_to_64(double x)
{
    if (x >= 0x1p63 && x < 0x1p64)
        return (uint64_t)x;
    return (uint64_t)(fabs(x) < 0x1p63 ? (int64_t)x : INT64_MIN);
}

/* Both parts convert exactly below 2^106, so the sum is rounded once. */
INLINE double wide_to_f64(uint64_t low, uint64_t high)
{
    return (double)(int64_t)(high << 11 | low >> 53) * 0x1p53 + (double)(int64_t)(low & (UINT64_MAX >> 11));
}

STEP(bool_to_i32, uint8_t, int32_t, x != 0)
STEP(i8_to_i32, int8_t, int32_t, x)
STEP(u8_to_i32, uint8_t, int32_t, x)
STEP(i16_to_i32, int16_t, int32_t, x)
STEP(u16_to_i32, uint16_t, int32_t, x)
STEP(i8_to_i64, int8_t, int64_t, x)
STEP(i16_to_i64, int16_t, int64_t, x)
STEP(i32_to_i64, int32_t, int64_t, x)
STEP(u32_to_i64, uint32_t, int64_t, x)
STEP(i32_to_i8, uint32_t, uint8_t, x)
STEP(i32_to_i16, uint32_t, uint16_t, x)
STEP(i64_to_i32, uint64_t, uint32_t, x)
STEP(truth_8, uint8_t, uint8_t, x != 0)
STEP(truth_16, uint16_t, uint8_t, x != 0)
STEP(truth_32, uint32_t, uint8_t, x != 0)
STEP(truth_64, uint64_t, uint8_t, x != 0)
STEP(truth_f64, uint64_t, uint8_t, x << 1 != 0)
STEP(i32_to_f32, int32_t, float, x)
STEP(i32_to_f64, int32_t, double, x)
STEP(i64_to_f32, int64_t, float, x)
STEP(i64_to_f64, int64_t, double, x)
STEP(u64_to_f32, uint64_t, float, x)
STEP(u64_to_f64, uint64_t, double, x)
STEP(i128_to_f64, uint64_t, double, wide_to_f64(x, PLANE(uint64_t, 1)))
STEP(bf16_to_f32, uint16_t, uint32_t, (uint32_t)x << 16)
STEP(f32_to_bf16, uint32_t, uint16_t, round_to_bf16(x))
STEP(f32_to_f64, float, double, x)
STEP(f64_to_f32, double, float, x)
STEP(f64_to_odd_f32, double, uint32_t, round_to_odd_f32(x))
STEP(f64_to_i64, double, uint64_t, truncate_to_64(x))

INLINE void convert_half_vector(char *target, const char *source, bool widen)
{
    if (widen)
        vec_store(target, vec_load_f16(source));
    else
        vec_store_f16(target, vec_load(source));
}

INLINE void convert_halves(char *target, const char *source, int64_t count, bool widen)
{
    const int64_t lanes = VEC_BYTES / 4;
    const int64_t from = widen ? 2 : 4;
    const int64_t to = widen ? 4 : 2;
    for (; count >= lanes; count -= lanes, source += lanes * from, target += lanes * to)
        convert_half_vector(target, source, widen);
    if (count > 0) {
        char in[VEC_BYTES] = {0};
        char out[VEC_BYTES];
        memcpy(in, source, (size_t)(count * from));
        convert_half_vector(out, in, widen);
        memcpy(target, out, (size_t)(count * to));
    }
}

static void f16_to_f32(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)
{
    (void)args;
    convert_halves(target, source, count, true);
}

static void f32_to_f16(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args)
{
    (void)args;
    convert_halves(target, source, count, false);
}

/* Masks */

STEP(mask_8, uint8_t, uint8_t, a.mask[i] ? x : (uint8_t)a.neutral)
STEP(mask_16, uint16_t, uint16_t, a.mask[i] ? x : (uint16_t)a.neutral)
STEP(mask_32, uint32_t, uint32_t, a.mask[i] ? x : (uint32_t)a.neutral)
STEP(mask_64, uint64_t, uint64_t, a.mask[i] ? x : a.neutral)

/* Results */

INLINE float tidy_f32(float x)
{
    return x != x ? NAN : x;
}

INLINE double tidy_f64(double x)
{
    return x != x ? (double)NAN : x;
}

/* For an exponent in the normal range. */
INLINE double power_of_two(int64_t exponent)
{
    return BIT_CAST(double, int64_t, (exponent + 1023) << 52);
}

INLINE int64_t clamp(int64_t x, int64_t limit)
{
    return tr_max(-limit, tr_min(x, limit));
}

/* The first product is exact, so a subnormal result is rounded once. */
INLINE double join(double mantissa, int64_t exponent)
{
    exponent = clamp(exponent, 1200);
    return mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

INLINE uint16_t half_of_key(uint16_t key, const tr_step_args *a, uint16_t infinity, uint16_t nan)
{
    const uint16_t rank = (uint16_t)((key - a->turn) ^ a->flip);
    const uint16_t bits = rank & 0x8000 ? rank ^ 0x7fff : rank;
    return (bits & 0x7fff) > infinity ? nan : bits;
}

STEP(total_f32, float, float, tidy_f32((x + (float)a.zero) * (float)a.scale))
STEP(total_f64, double, double, tidy_f64((x + a.zero) * a.scale))
STEP(mean_f32, float, float, tidy_f32((x + 0.0F) / (float)a.divisor))
STEP(mean_f32_in_f64, float, float, tidy_f32((float)((x + 0.0F) / DIVISOR)))
STEP(mean_f64, double, double, tidy_f64((x + 0.0) / DIVISOR))
STEP(mean_i16, int16_t, double, tidy_f64(x / DIVISOR))
STEP(mean_i32, int32_t, double, tidy_f64(x / DIVISOR))
STEP(unscale_f32, float, float,
     tidy_f32((float)(((isfinite(x) ? x : PLANE(float, 1)) + a.zero) / DIVISOR) * (isfinite(x) ? 1 : 0x1p64F)))
STEP(unscale_f64, double, double,
     tidy_f64(((isfinite(x) ? x : PLANE(double, 1)) + a.zero) / DIVISOR * (isfinite(x) ? 1 : 0x1p64)))
STEP(join_f32, float, float,
     tidy_f32((float)(x *power_of_two(clamp(PLANE(int32_t, 2) * ((int64_t)1 << 24) + PLANE(int32_t, 1), 300)))))
STEP(join_f64, double, double, tidy_f64(join(x, PLANE(int64_t, 1))))
STEP(unkey_f16, uint16_t, uint16_t, half_of_key(x, &a, 0x7c00, 0x7e00))
STEP(unkey_bf16, uint16_t, uint16_t, half_of_key(x, &a, 0x7f80, 0x7fc0))

#define KEY_STEPS(bits)                                                                                                \
    STEP(unkey_##bits, uint##bits##_t, uint##bits##_t, x ^ (uint##bits##_t)a.flip)                                     \
    STEP(key_truth_##bits, uint##bits##_t, uint8_t, x != (uint##bits##_t)a.flip)
KEY_STEPS(8)
KEY_STEPS(16)
KEY_STEPS(32)
KEY_STEPS(64)

#define ENTRY(name) name,
tr_step_fn *const ISA_NAME(tr_steps)[TR_STEP_END] = {TR_STEPS(ENTRY)};
