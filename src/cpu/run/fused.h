/* The first level of a weighted pass, where the plan has fused it. See plan/weights.h. */
#ifndef TR_CPU_RUN_FUSED_H
#define TR_CPU_RUN_FUSED_H

#include "cpu/run/weights.h"

/* Returns whether tr_produce_fused is to give the outputs of this level. */
static inline bool tr_is_fused(const tr_worker *worker, int level)
{
    return level == 0 && tr_weighs(worker->planned) && worker->tier == 0 && worker->plan->weights.fused.kernel;
}

/* As tr_produce. */
void tr_produce_fused(const tr_worker *worker, int64_t first, int64_t count, tr_states target);

#endif
