/* What the loads of several kinds of kernel share. A load turns a vector of input into a state. */
#ifndef TR_CPU_KERNELS_LOADS_H
#define TR_CPU_KERNELS_LOADS_H

#include "cpu/kernels/accumulators.h"

/* `expression` sees the address `p` and the constants `k`. */
#define LOAD(name, expression)                                                                                         \
    INLINE state load_##name(const char *p, key k)                                                                     \
    {                                                                                                                  \
        (void)k;                                                                                                       \
        return expression;                                                                                             \
    }

/* Expands LOADS(type, a vector of that type at `p`, lane bytes) for each float type. The 16-bit ones become float32. */
#define FOR_WIDE_FLOATS(LOADS) LOADS(bf16, vec_load_bf16(p), 4) LOADS(f32, vec_load(p), 4) LOADS(f64, vec_load(p), 8)
#define FOR_FLOATS(LOADS) LOADS(f16, vec_load_f16(p), 4) FOR_WIDE_FLOATS(LOADS)

#define WIDENING_LOADS(from, to)                                                                                       \
    LOAD(i##from##_as_##to, plain(vec_load_widened(p, (from) / 8, (to) / 8, true)))                                    \
    LOAD(u##from##_as_##to, plain(vec_load_widened(p, (from) / 8, (to) / 8, false)))

LOAD(truth, plain(vec_min_u8(vec_load(p), vec_splat(1, 1))))

/* Returns `v`, with 0 in the lanes that the mask excludes. */
INLINE state masked(vec v, key k, int bytes)
{
    return plain(vec_blend(lanes_included(k.mask, bytes), v, (vec){0}, bytes));
}

/* Returns `v`, but `otherwise` where the element is a NaN that is left out. */
INLINE vec unless_left_out(vec element, vec v, vec otherwise, key k, int bytes)
{
    return vec_blend(lanes_of_numbers(element & k.skip, bytes), v, otherwise, bytes);
}

INLINE vec filtered(vec v, key k, int bytes)
{
    return unless_left_out(v, v & k.keep, (vec){0}, k, bytes);
}

INLINE state counted(vec v, int bytes)
{
    const lane_set numbers = lanes_of_numbers(v, bytes);
    return (state){{vec_blend(numbers, v, (vec){0}, bytes), vec_blend(numbers, vec_splat(1, bytes), (vec){0}, bytes)}};
}

INLINE vec times(vec v, float single, double twice, int bytes)
{
    return bytes == 4 ? (vec)((f32v)v * single) : (vec)((f64v)v * twice);
}

INLINE vec square(vec v, int bytes)
{
    return VEC_FLOAT(v, *, v, bytes);
}

#endif
