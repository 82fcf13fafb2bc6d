/* What other operators take from count.c. */
#ifndef TR_CPU_OPS_COUNT_H
#define TR_CPU_OPS_COUNT_H

#include "cpu/ops/parts.h"

/* Adds a pass that finds the number of elements behind each result, if a mask or leaving out NaNs makes that vary. */
void tr_add_counts(tr_program *program, tr_spec spec);

#endif
