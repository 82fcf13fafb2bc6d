/* Running a plan that has weights. */
#ifndef TR_CPU_RUN_WEIGHTED_H
#define TR_CPU_RUN_WEIGHTED_H

#include "cpu/run/execute.h"

/* Prepares the weights and adds them, as far as the plan says, and then does tr_cpu_execute. If the weights of some
 * mean add up to 0, it sets `fewest` to 0. */
void tr_execute_weighted(const tr_plan *plan, const tr_call *call);

#endif
