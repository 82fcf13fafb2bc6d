/* The kernels that add integers and their squares exactly. */
#include "cpu/kernels/instantiate.h"

/* An integer and its square, as the add_powers accumulators hold them. */
INLINE state powers_of_8(vec v)
{
    return (state){{v, VEC_INT(v, *, v, 4)}};
}

INLINE state powers_of_32(vec v, bool is_signed)
{
    const vec square = vec_multiply_halves(v, v, is_signed);
    return (state){{v, square, (vec)((u64v)square >> 32)}};
}

INLINE state low_powers(vec v, bool is_signed)
{
    state s = powers_of_32(v, is_signed);
    s.plane[3] = (vec)(((u64v)v + (is_signed ? (uint64_t)1 << 31 : 0)) >> 32);
    return s;
}

INLINE state powers_of_64(vec v, bool is_signed)
{
    const vec signs = is_signed ? vec_signs(v, 8) : (vec){0};
    const vec lower = VEC_INT(v ^ signs, -, signs, 8);
    const vec upper = (vec)((u64v)lower >> 32);
    const u64v cross = (u64v)vec_multiply_halves(lower, upper, false);
    const u64v low = (u64v)vec_multiply_halves(lower, lower, false) + (cross << 33);
    const u64v high = (u64v)vec_multiply_halves(upper, upper, false) + (cross >> 31) - carried(low, cross << 33);
    return (state){{v, signs, (vec)low, (vec)high}};
}

#define SQUARING_LOADS(sign, is_signed)                                                                                \
    LOAD(powers_##sign##8, powers_of_8(vec_load_widened(p, 1, 4, is_signed)))                                          \
    LOAD(powers_##sign##16, powers_of_32(vec_load_widened(p, 2, 8, is_signed), is_signed))                             \
    LOAD(powers_##sign##32, powers_of_32(vec_load_widened(p, 4, 8, is_signed), is_signed))                             \
    LOAD(low_powers_##sign##64, low_powers(vec_load(p), is_signed))                                                    \
    LOAD(powers_##sign##64, powers_of_64(vec_load(p), is_signed))

SQUARING_LOADS(i, true)
SQUARING_LOADS(u, false)

/* From the planes of add_powers_96 to those of add_powers_192. */
INLINE state widest_powers(vec sum, vec low, u64v uppers)
{
    return (state){{sum, vec_signs(sum, 8), low, (vec)((uppers >> 32) - carried((u64v)low, uppers << 32))}};
}

LOAD(widen_powers_32, ((state){{vec_load_widened(p, 4, 8, true), vec_load_widened(p + k.plane_stride, 4, 8, true)}}))
LOAD(widen_powers_64, widest_powers(vec_load(p), vec_load(p + k.plane_stride), (u64v){0}))
LOAD(widen_powers_96, widest_powers(vec_load(p), vec_load(p + k.plane_stride), (u64v)vec_load(p + 2 * k.plane_stride)))

TR_INTEGER_VARIANCE_KERNELS(DEFINE_KERNEL)
