/* The kernels that add the exponentials of a logsumexp. */
#include "cpu/kernels/logsumexp_kernels.h"

#include "cpu/kernels/instantiate.h"

/* Plane 0 takes the terms that are below the largest. Plane 1 takes those that equal it, which would drown the rest. */
INLINE state terms(vec v, int bytes)
{
    const vec largest = bytes == 4 ? (vec)((f32v){0} + TR_LARGEST_TERM_F32) : (vec)((f64v){0} + TR_LARGEST_TERM_F64);
    const lane_set below = lanes_greater(largest, v, bytes);
    return (state){{vec_blend(below, v, (vec){0}, bytes), vec_blend(below, (vec){0}, v, bytes)}};
}

LOAD(terms_f32, terms(vec_load(p), 4))
LOAD(terms_f64, terms(vec_load(p), 8))

TR_LOGSUMEXP_KERNELS(DEFINE_KERNEL)
