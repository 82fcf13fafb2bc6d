/* What a CPU plan does with its cores, in numbers. */
#ifndef TR_INSIGHT_FIGURES_H
#define TR_INSIGHT_FIGURES_H

#include <tilereduce/insight.h>

#include "cpu/plan/plan.h"

/* `cores` is the thread count that the plan was offered. */
tr_explanation tr_plan_figures(const tr_plan *plan, int cores);

/* How often the tasks go over the input. Those of a Base plan take a batch through every pass at once. */
static inline int tr_plan_rounds(const tr_plan *plan)
{
    return plan->group ? plan->pass_count : 1;
}

#endif
