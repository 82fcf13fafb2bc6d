/* Weighted sums and means, and their nan forms. */
#ifndef TR_CPU_OPS_WEIGHTED_H
#define TR_CPU_OPS_WEIGHTED_H

#include "cpu/ops/parts.h"

void tr_write_weighted(tr_program *program, const tr_spec *spec, bool averages);

#endif
