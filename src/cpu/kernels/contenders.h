/* The keys by which argmax and argmin compare floats and bools. */
#ifndef TR_CPU_KERNELS_CONTENDERS_H
#define TR_CPU_KERNELS_CONTENDERS_H

#include "cpu/kernels/loads.h"

/* Gives a float a key in which the two zeros tie. All NaNs get the highest key, or the lowest if they are left out. */
INLINE state contender(vec v, key k, int bytes)
{
    const vec magnitude = v & k.keep;
    const vec negative = vec_signs(v ^ k.flip, bytes);
    const vec value = VEC_INT(magnitude ^ negative, -, negative, bytes);
    return plain(vec_blend(lanes_greater(magnitude, k.infinity, bytes), k.keep ^ k.skip, value, bytes));
}

LOAD(contender_bool, plain(load_truth(p, k).plane[0] ^ k.flip))

#endif
