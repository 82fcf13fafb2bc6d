/* Running a plan: its batches, their passes, and the rescues. */
#ifndef TR_CPU_GROUPED_EXECUTE_H
#define TR_CPU_GROUPED_EXECUTE_H

#include "cpu/grouped/plan.h"

/* Fails for lack of memory, or for a label that is too large, and then before it writes anything. */
tr_status tr_execute_groups(const tr_group_plan *plan);

#endif
