/* Copying results along the kept axes that the input is broadcast over. See tr_repeats. */
#ifndef TR_CPU_RUN_REPEATS_H
#define TR_CPU_RUN_REPEATS_H

#include "cpu/plan/plan.h"

/* Completes one output, whose distinct results are already there. `scratch` is that of the first worker. */
void tr_repeat_results(const tr_plan *plan, char *output, char *scratch);

#endif
