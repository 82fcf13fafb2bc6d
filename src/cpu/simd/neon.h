/* 64-bit Arm. Included by simd.h, which describes these functions. */
#include <arm_neon.h>

INLINE vec vec_load_low(const void *p, int bytes)
{
    long long low = 0;
    memcpy(&low, p, (size_t)bytes);
    return (vec){low, 0};
}

INLINE vec vec_load_widened(const void *p, int from, int to, bool is_signed)
{
    vec v = vec_load_low(p, VEC_BYTES * from / to);
    if (from == 1)
        v = is_signed ? (vec)vmovl_s8(vget_low_s8((int8x16_t)v)) : (vec)vmovl_u8(vget_low_u8((uint8x16_t)v));
    if (from <= 2 && to >= 4)
        v = is_signed ? (vec)vmovl_s16(vget_low_s16((int16x8_t)v)) : (vec)vmovl_u16(vget_low_u16((uint16x8_t)v));
    if (to == 8)
        v = is_signed ? (vec)vmovl_s32(vget_low_s32((int32x4_t)v)) : (vec)vmovl_u32(vget_low_u32((uint32x4_t)v));
    return v;
}

INLINE vec vec_load_f16(const void *p)
{
    return (vec)vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(p)));
}

INLINE void vec_store_f16(void *p, vec v)
{
    vst1_u8(p, vreinterpret_u8_f16(vcvt_f16_f32((float32x4_t)v)));
}

INLINE vec vec_load_f32_as_f64(const void *p)
{
    return (vec)vcvt_f64_f32(vreinterpret_f32_u8(vld1_u8(p)));
}

INLINE vec vec_load_bf16(const void *p)
{
    return (vec)vshll_n_u16(vreinterpret_u16_u8(vld1_u8(p)), 16);
}

INLINE vec vec_load_f16_as_f64(const void *p)
{
    const vec two = vec_load_low(p, 4);
    return (vec)vcvt_f64_f32(vget_low_f32((float32x4_t)vec_load_f16(&two)));
}

INLINE vec vec_load_bf16_as_f64(const void *p)
{
    const vec two = vec_load_low(p, 4);
    return (vec)vcvt_f64_f32(vget_low_f32((float32x4_t)vec_load_bf16(&two)));
}

INLINE vec vec_max_int(vec a, vec b, int bytes)
{
    return bytes == 1   ? (vec)vmaxq_s8((int8x16_t)a, (int8x16_t)b)
           : bytes == 2 ? (vec)vmaxq_s16((int16x8_t)a, (int16x8_t)b)
           : bytes == 4 ? (vec)vmaxq_s32((int32x4_t)a, (int32x4_t)b)
                        : vec_select(vec_greater(a, b, 8), a, b);
}

INLINE vec vec_multiply_halves(vec a, vec b, bool is_signed)
{
    return is_signed ? (vec)vmull_s32(vmovn_s64((int64x2_t)a), vmovn_s64((int64x2_t)b))
                     : (vec)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
}

INLINE vec vec_min_u8(vec a, vec b)
{
    return (vec)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

INLINE vec vec_extreme_float(vec a, vec b, int bytes, bool larger)
{
    if (bytes == 4)
        return (vec)(larger ? vmaxq_f32((float32x4_t)a, (float32x4_t)b) : vminq_f32((float32x4_t)a, (float32x4_t)b));
    return (vec)(larger ? vmaxq_f64((float64x2_t)a, (float64x2_t)b) : vminq_f64((float64x2_t)a, (float64x2_t)b));
}

INLINE bool vec_any(vec v)
{
    return vmaxvq_u32((uint32x4_t)v) != 0;
}

typedef uint8x16_t vec_picker;

INLINE vec_picker vec_picker_load(const uint8_t *table, int bytes)
{
    (void)bytes;
    return vld1q_u8(table);
}

INLINE vec vec_pick(vec a, vec b, vec_picker picker, int bytes)
{
    (void)bytes;
    return (vec)vqtbl2q_u8((uint8x16x2_t){{(uint8x16_t)a, (uint8x16_t)b}}, picker);
}

typedef vec_picker vec_permuter;

INLINE vec_permuter vec_permuter_load(const uint8_t *table, int bytes)
{
    return vec_picker_load(table, bytes);
}

INLINE vec vec_permute(vec v, vec_permuter permuter, int bytes)
{
    (void)bytes;
    return (vec)vqtbl1q_u8((uint8x16_t)v, permuter);
}

INLINE vec vec_transpose(vec a, vec b, int bytes, bool odd)
{
    if (bytes == 8)
        return (vec){a[odd], b[odd]};
    if (bytes == 4)
        return (vec)(odd ? vtrn2q_u32((uint32x4_t)a, (uint32x4_t)b) : vtrn1q_u32((uint32x4_t)a, (uint32x4_t)b));
    if (bytes == 2)
        return (vec)(odd ? vtrn2q_u16((uint16x8_t)a, (uint16x8_t)b) : vtrn1q_u16((uint16x8_t)a, (uint16x8_t)b));
    return (vec)(odd ? vtrn2q_u8((uint8x16_t)a, (uint8x16_t)b) : vtrn1q_u8((uint8x16_t)a, (uint8x16_t)b));
}
