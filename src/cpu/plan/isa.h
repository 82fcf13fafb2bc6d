#ifndef TR_CPU_PLAN_ISA_H
#define TR_CPU_PLAN_ISA_H

#include "cpu/kernels/kernels.h"

enum { TR_MAX_ISAS = 3 };

/* Lists the instruction sets that this CPU runs, best first, then NULL. */
void tr_find_usable_isas(const tr_isa *usable[TR_MAX_ISAS + 1]);

#endif
