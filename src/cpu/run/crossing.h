/* Reading a mask, and writing an output, whose layout may be crossed. See plan/crossing.h. */
#ifndef TR_CPU_RUN_CROSSING_H
#define TR_CPU_RUN_CROSSING_H

#include "cpu/run/worker.h"

/* Empties the cache of panels in one worker's scratch memory. An execution must do this before it reads the mask. */
void tr_forget_panels(const tr_crossing *crossing, char *scratch);

/* Copies a range of the mask to `dense`, and may write up to a vector past it. */
void tr_gather_mask(const tr_worker *worker, int64_t first, int64_t count, char *dense);

/* Returns the place of a result in the buffer of a crossed output. */
static inline char *tr_pending_result(const tr_worker *worker, int64_t result)
{
    const tr_plan *plan = worker->plan;
    return worker->scratch + plan->crossed_output.buffer +
           (result - worker->first_pending) * plan->output.element_bytes;
}

/* Moves the results before number `end` from that buffer to the output. */
void tr_store_pending_results(tr_worker *worker, int64_t end, char *output);

#endif
