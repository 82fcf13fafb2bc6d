/* Casts between the element types, as chains of maps. */
#ifndef TR_CPU_OPS_CASTS_H
#define TR_CPU_OPS_CASTS_H

#include <tilereduce/tilereduce.h>

#include "cpu/kernels/chain.h"

/* Casts as NumPy's astype does. A float that the integer type cannot hold goes through INT64_MIN. */
void tr_chain_add_cast(tr_chain *chain, tr_dtype from, tr_dtype to);

/* Returns the value of one element of a float type. */
double tr_float_value(tr_dtype dtype, const void *element);

#endif
