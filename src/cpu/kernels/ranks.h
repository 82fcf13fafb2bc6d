/* The loads by which maxima and minima compare floats. */
#ifndef TR_CPU_KERNELS_RANKS_H
#define TR_CPU_KERNELS_RANKS_H

#include "cpu/kernels/loads.h"

/* Floats compare as integers once the negative ones are mirrored. NaNs then lie beyond both infinities, and a key's
 * `turn` wraps those of one end round to the other. With no bits to keep, this leaves integers as they are. */
INLINE vec rank(vec v, key k, int bytes)
{
    return v ^ (vec_signs(v, bytes) & k.keep) ^ k.flip;
}

/* The largest of the inverted ranks gives the minimum. */
INLINE state ends(vec rank)
{
    return (state){{rank, ~rank}};
}

#define RANK_LOADS(bits)                                                                                               \
    LOAD(rank_##bits, plain(VEC_INT(rank(vec_load(p), k, (bits) / 8), +, k.turn, (bits) / 8)))                         \
    LOAD(ends_##bits, ends(rank(vec_load(p), k, (bits) / 8)))
RANK_LOADS(16)
RANK_LOADS(32)
RANK_LOADS(64)
LOAD(ends_8, ends(vec_load(p) ^ k.flip))

#endif
