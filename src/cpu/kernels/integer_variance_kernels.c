/* The kernels that add integers and their squares exactly. */
#include "cpu/kernels/integer_variance_kernels.h"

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
    const u64v low = (u64v)vec_multiply_halves(lower, lower, false);
    const u64v high = (u64v)vec_multiply_halves(upper, upper, false) + (cross >> 31);
    return (state){{v, (vec)((u64v)v >> 32 | (u64v)signs << 32), (vec)(low + (cross << 33)),
                    (vec)((low >> 32) + (cross << 33 >> 32)), (vec)high, (vec)(high >> 32)}};
}

#define SQUARING_LOADS(sign, is_signed)                                                                                \
    LOAD(powers_##sign##8, powers_of_8(vec_load_widened(p, 1, 4, is_signed)))                                          \
    LOAD(powers_##sign##16, powers_of_32(vec_load_widened(p, 2, 8, is_signed), is_signed))                             \
    LOAD(powers_##sign##32, powers_of_32(vec_load_widened(p, 4, 8, is_signed), is_signed))                             \
    LOAD(low_powers_##sign##64, low_powers(vec_load(p), is_signed))                                                    \
    LOAD(powers_##sign##64, powers_of_64(vec_load(p), is_signed))

SQUARING_LOADS(i, true)
SQUARING_LOADS(u, false)

/* Returns the upper word of a sum, given its lower word and the sum of its terms' upper 32 bits. */
INLINE u64v upper_word(vec low, vec uppers)
{
    return (u64v)((i64v)uppers >> 32) - carried((u64v)low, (u64v)uppers << 32);
}

/* From the planes of add_powers_96 to those of add_powers_192. */
INLINE state widest_powers(vec sum, vec low, vec uppers)
{
    return (state){{sum, vec_signs(sum, 8), low, (vec)upper_word(low, uppers)}};
}

/* From the planes of add_split_powers to those of add_powers_192. */
INLINE state joined_powers(const char *p, ptrdiff_t plane_stride)
{
    const vec sum = vec_load(p);
    const vec low = vec_load(p + 2 * plane_stride);
    const vec high = vec_load(p + 4 * plane_stride);
    const u64v middle = upper_word(low, vec_load(p + 3 * plane_stride)) + (u64v)high;
    const u64v top = upper_word(high, vec_load(p + 5 * plane_stride)) - carried(middle, (u64v)high);
    return (state){{sum, (vec)upper_word(sum, vec_load(p + plane_stride)), low, (vec)middle, (vec)top}};
}

LOAD(widen_powers_32, ((state){{vec_load_widened(p, 4, 8, true), vec_load_widened(p + k.plane_stride, 4, 8, true)}}))
LOAD(widen_powers_64, widest_powers(vec_load(p), vec_load(p + k.plane_stride), (vec){0}))
LOAD(widen_powers_96, widest_powers(vec_load(p), vec_load(p + k.plane_stride), vec_load(p + 2 * k.plane_stride)))
LOAD(widen_split_powers, joined_powers(p, k.plane_stride))

TR_INTEGER_VARIANCE_KERNELS(DEFINE_KERNEL)
