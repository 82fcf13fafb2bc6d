#ifndef TR_CPU_PLAN_ISA_H
#define TR_CPU_PLAN_ISA_H

#include "cpu/kernels/kernels.h"

/* The instruction sets that this CPU runs, best first, then NULL. */
const tr_isa *tr_usable_isa(int index);

#endif
