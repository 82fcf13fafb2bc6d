/* Chooses the method for each group, and the size of its batches. */
#ifndef TR_CPU_QUANTILE_CHOOSE_H
#define TR_CPU_QUANTILE_CHOOSE_H

#include "cpu/quantile/method.h"

/* But for the positions and the first result, the plan depends only on the group's length. */
tr_group_plan tr_plan_group(const tr_quantile_job *job, int64_t group);

#endif
