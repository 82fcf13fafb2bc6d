/* From a pipeline's final states to results. */
#ifndef TR_CPU_FINISH_H
#define TR_CPU_FINISH_H

#include "cpu/produce.h"

/* Reduces at most a piece of the results to their final states. */
void tr_reduce_piece(tr_producer *producer, tr_range results);

/* Sends those states to each of the pipeline's outlets. Returns false if some variance is inaccurate. */
bool tr_finish_piece(const tr_producer *producer, tr_range results, char *output);

/* Moves the centres of inaccurate variances to the floats nearest their means. Returns false, and moves none, if there
 * are no centres or the states lack the sums of the deviations. */
bool tr_move_centres(const tr_producer *producer, tr_range results);

/* Takes the centres of these results from the output, where the caller has put them. */
void tr_load_centres(const tr_producer *producer, tr_range results, const char *output);

static inline tr_states tr_states_of(const tr_producer *producer)
{
    return (tr_states){producer->scratch + producer->plan->states, producer->plan->states_bytes};
}

#endif
