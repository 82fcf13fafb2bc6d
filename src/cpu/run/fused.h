/* The first level of a weighted pass, where the plan has fused it. See plan/weights.h. */
#ifndef TR_CPU_RUN_FUSED_H
#define TR_CPU_RUN_FUSED_H

#include "cpu/run/weights.h"

/* Returns whether tr_produce_fused can give the outputs of this level. */
static inline bool tr_is_fused(const tr_worker *worker, int level)
{
    const tr_fused_level *fused = &worker->plan->weights.fused;
    return tr_weighs(worker->planned) && worker->tier == 0 && fused->kernel && fused->level == level;
}

/* As tr_produce, but returns how many outputs it has given. The rest, which are few, are left to staging. */
int64_t tr_produce_fused(const tr_worker *worker, int64_t first, int64_t count, tr_states target);

#endif
