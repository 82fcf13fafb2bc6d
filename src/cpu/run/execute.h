/* Running a plan. */
#ifndef TR_CPU_RUN_EXECUTE_H
#define TR_CPU_RUN_EXECUTE_H

#include "cpu/run/call.h"

void tr_cpu_execute(const tr_plan *plan, const tr_call *call);

#endif
