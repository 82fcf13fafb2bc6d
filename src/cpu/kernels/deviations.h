/* The states that the variance kernels make of floats. */
#ifndef TR_CPU_KERNELS_DEVIATIONS_H
#define TR_CPU_KERNELS_DEVIATIONS_H

#include "cpu/kernels/loads.h"

/* The square of a deviation from the shift, and the deviation. */
INLINE state moments(vec deviation, int bytes)
{
    return (state){{square(deviation, bytes), deviation}};
}

INLINE state nanmoments(vec v, key k, int bytes)
{
    return moments(unless_left_out(v, VEC_FLOAT(v, -, k.shift, bytes), (vec){0}, k, bytes), bytes);
}

#endif
