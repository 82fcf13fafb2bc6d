/* The direct path, for small dense input. Tasks, batches and tiers would take longer than the arithmetic, so it calls
 * each pass's kernel once, and then its maps. */
#ifndef TR_CPU_RUN_DIRECT_H
#define TR_CPU_RUN_DIRECT_H

#include "cpu/run/call.h"

/* Runs a plan that `is_direct`. Returns false if the data needs a rescue, and so the whole plan must run as any other.
 */
bool tr_run_directly(const tr_plan *plan, const tr_call *call, char *workspace);

#endif
