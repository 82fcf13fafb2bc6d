/* The kernels that add floats. No sum of float16 values can leave the range of float32, so those have no rescue. */
#include "cpu/kernels/sum_kernels.h"

#include "cpu/kernels/instantiate.h"

/* The state of a rescue: the term, 1 if it is a number, and the term times 2^-64. */
INLINE state scaled(vec v, key k, int bytes)
{
    const vec term = filtered(v, k, bytes);
    return (state){{term, counted(v, bytes).plane[1], times(term, 0x1p-64F, 0x1p-64, bytes)}};
}

#define SCALED_LOAD(type, v, bytes) LOAD(scaled_##type, scaled(v, k, bytes))
FOR_WIDE_FLOATS(SCALED_LOAD)
LOAD(f16, plain(vec_load_f16(p)))
LOAD(bf16, plain(vec_load_bf16(p)))
LOAD(f32_as_f64, plain(vec_load_f32_as_f64(p)))
LOAD(scaled_f32_as_f64, scaled(vec_load_f32_as_f64(p), k, 8))

/* An excluded element counts as +0, which takes one instruction where the true identity, -0, would take three. */
LOAD(masked_sum_f32, masked(vec_load(p), k, 4))
LOAD(masked_sum_f64, masked(vec_load(p), k, 8))
LOAD(masked_scaled_f32, scaled(load_masked_sum_f32(p, k).plane[0], k, 4))
LOAD(masked_scaled_f64, scaled(load_masked_sum_f64(p, k).plane[0], k, 8))

TR_SUM_KERNELS(DEFINE_KERNEL)
