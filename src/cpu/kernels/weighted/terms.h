/* What the weighted loops are written over: a kind of element, and the states that it makes with its weights. */
#ifndef TR_CPU_KERNELS_WEIGHTED_TERMS_H
#define TR_CPU_KERNELS_WEIGHTED_TERMS_H

#include "cpu/kernels/instantiate.h"
#include "cpu/kernels/weighted/loops.h"

/* The loops take one of these as a constant. `sums` is an accumulator that adds floats, with a load that gives the
 * elements as such floats. */
typedef struct weigher {
    kernel sums;
    bool skips_nan;
    bool takes_short_rows; /* The kernel has loops of its own for rows of up to a leaf of vectors. */
} weigher;

INLINE int weight_bytes(const weigher *f)
{
    return f->sums.accumulator->lane_bytes;
}

INLINE vec load_elements(const weigher *f, const char *p)
{
    return f->sums.load(p, (key){0}).plane[0];
}

INLINE state weigh(const weigher *f, vec elements, vec weights)
{
    const int bytes = weight_bytes(f);
    const vec products = VEC_FLOAT(elements, *, weights, bytes);
    if (!f->skips_nan)
        return (state){{products, weights}};
    const lane_set numbers = lanes_of_numbers(elements, bytes);
    return (state){{vec_blend(numbers, products, (vec){0}, bytes), vec_blend(numbers, weights, (vec){0}, bytes)}};
}

#endif
