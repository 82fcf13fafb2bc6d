/* Computing a range of a level's outputs, on one thread. */
#ifndef TR_CPU_RUN_PRODUCE_H
#define TR_CPU_RUN_PRODUCE_H

#include "cpu/run/worker.h"

/* Writes `count` states, and up to a vector more. They mean nothing once the worker's `decided` is set. */
void tr_produce(tr_worker *worker, int level, int64_t first, int64_t count, tr_states target);

#endif
