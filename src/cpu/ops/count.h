/* What other operators take from count.c. */
#ifndef TR_CPU_OPS_COUNT_H
#define TR_CPU_OPS_COUNT_H

#include "cpu/ops/parts.h"

/* Adds a pass that finds the number of elements behind each result, if a mask or leaving out NaNs makes that vary. */
void tr_add_counts(tr_program *program, tr_spec spec);

/* Returns whether the kernels that add floats of this type, and count those that are not NaN, can count so many. */
static inline bool tr_can_count_terms(tr_dtype dtype, int64_t count)
{
    return dtype == TR_FLOAT64 || count <= UINT32_MAX;
}

/* The finalizer that gives the count of those kernels. */
tr_finalizer tr_finalize_term_count;

#endif
