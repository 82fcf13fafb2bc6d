/* From a pass's final states to its outlets. Each function takes one batch of results. */
#ifndef TR_CPU_RUN_FINALIZE_H
#define TR_CPU_RUN_FINALIZE_H

#include "cpu/run/worker.h"

/* Computes the batch's final states, with any initial value, into tr_states_of(worker). */
void tr_reduce_batch(tr_worker *worker, tr_range batch);

/* Sends those states through each of the pass's outlets. Returns false if a map found them inaccurate. */
bool tr_finalize_batch(const tr_worker *worker, tr_range batch, char *output);

/* Has the operator improve the batch's shifts from its final states. Returns false if it cannot in this tier. */
bool tr_move_shifts(const tr_worker *worker, tr_range batch);

/* Takes the shifts of any range of results from a caller's array, which has the type and layout of the output. */
void tr_load_shifts(const tr_worker *worker, tr_range results, const char *given);

#endif
