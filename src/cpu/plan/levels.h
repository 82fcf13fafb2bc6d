/* Choosing the levels of a pass. */
#ifndef TR_CPU_PLAN_LEVELS_H
#define TR_CPU_PLAN_LEVELS_H

#include "cpu/plan/planned_pass.h"

/* The caller has set `pass`, `input`, `mask_follows_data` and `outermost_first`. Each reduced run of the pattern is
 * left with size 1. */
void tr_plan_levels(tr_planned_pass *planned, tr_pattern *pattern, const tr_isa *isa, tr_demand demand);

#endif
