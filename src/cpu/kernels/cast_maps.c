/* Casts between the element types. */
#include "cpu/kernels/numbers.h"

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

/* Only AVX-512 and NEON convert vectors of 64-bit integers. But each half of one fits in the low bits of a double, and
 * adding the two rounds once. */
INLINE double u64_as_f64(uint64_t x, bool is_signed)
{
    if (VEC_BYTES != 32)
        return is_signed ? (double)(int64_t)x : (double)x;
    const double high = BIT_CAST(double, uint64_t, x >> 32 ^ (is_signed ? 0x4530000080000000 : 0x4530000000000000));
    const double low = BIT_CAST(double, uint64_t, (x & UINT32_MAX) | 0x4330000000000000);
    return (high - (is_signed ? 0x1p84 + 0x1p63 + 0x1p52 : 0x1p84 + 0x1p52)) + low;
}

/* Defines a cast that goes through int32, for which every instruction set has conversions. If `fits` fails for any
 * element, all are cast again by `expression`. */
#define CAST_THROUGH_INT32(name, from, to, fits, expression)                                                           \
    MAP(any_##name, from, to, expression)                                                                              \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        int misfits = 0;                                                                                               \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const from x = ((const unaligned_##from *)source)[i];                                                      \
            ((unaligned_##to *)target)[i] = (to)(int32_t)((fits) ? x : 0);                                             \
            misfits |= (fits) ? 0 : -1;                                                                                \
        }                                                                                                              \
        if (misfits)                                                                                                   \
            any_##name(target, source, count, args);                                                                   \
    }

MAP(bool_to_i32, uint8_t, int32_t, x != 0)
MAP(i8_to_i32, int8_t, int32_t, x)
MAP(u8_to_i32, uint8_t, int32_t, x)
MAP(i16_to_i32, int16_t, int32_t, x)
MAP(u16_to_i32, uint16_t, int32_t, x)
MAP(i8_to_i64, int8_t, int64_t, x)
MAP(i16_to_i64, int16_t, int64_t, x)
MAP(i32_to_i64, int32_t, int64_t, x)
MAP(u32_to_i64, uint32_t, int64_t, x)
MAP(i32_to_i8, uint32_t, uint8_t, x)
MAP(i32_to_i16, uint32_t, uint16_t, x)
MAP(i64_to_i32, uint64_t, uint32_t, x)
MAP(truth_8, uint8_t, uint8_t, x != 0)
MAP(truth_16, uint16_t, uint8_t, x != 0)
MAP(truth_32, uint32_t, uint8_t, x != 0)
MAP(truth_64, uint64_t, uint8_t, x != 0)
MAP(truth_f64, uint64_t, uint8_t, x << 1 != 0)
MAP(i32_to_f32, int32_t, float, x)
MAP(i32_to_f64, int32_t, double, x)
MAP(u32_to_f32, uint32_t, float, x)
MAP(u32_to_f64, uint32_t, double, x)
CAST_THROUGH_INT32(i64_to_f32, int64_t, float, ((uint64_t)x + 0x80000000) >> 32 == 0, x)
MAP(i64_to_f64, uint64_t, double, u64_as_f64(x, true))
MAP(u64_to_f32, uint64_t, float, x)
MAP(u64_to_f64, uint64_t, double, u64_as_f64(x, false))
MAP(i128_to_f64, uint64_t, double, int128_to_f64(x, PLANE(uint64_t, 1)))
MAP(bf16_to_f32, uint16_t, uint32_t, (uint32_t)x << 16)
MAP(f32_to_bf16, uint32_t, uint16_t, round_to_bf16(x))
MAP(f32_to_f64, float, double, x)
MAP(f64_to_f32, double, float, x)
MAP(f64_to_odd_f32, double, uint32_t, round_to_odd_f32(x))
CAST_THROUGH_INT32(truncate_32_f32, float, uint32_t, fabsf(x) < 0x1p31F, truncate_to_64(x))
CAST_THROUGH_INT32(truncate_32_f64, double, uint32_t, fabs(x) < 0x1p31, truncate_to_64(x))
CAST_THROUGH_INT32(truncate_64_f32, float, uint64_t, fabsf(x) < 0x1p31F, truncate_to_64(x))
CAST_THROUGH_INT32(truncate_64_f64, double, uint64_t, fabs(x) < 0x1p31, truncate_to_64(x))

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

static void f16_to_f32(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)
{
    (void)args;
    convert_halves(target, source, count, true);
}

static void f32_to_f16(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)
{
    (void)args;
    convert_halves(target, source, count, false);
}

#define TR_TYPE_MAP EXPORT_MAP
TR_TYPE_MAPS

TR_CAST_MAPS(EXPORT_MAP)
