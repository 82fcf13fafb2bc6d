/* From a pass's final states to its outlets. Each function takes one batch of results. */
#ifndef TR_CPU_RUN_FINALIZE_H
#define TR_CPU_RUN_FINALIZE_H

#include "cpu/run/worker.h"

/* Merges a pass's initial value into its final states. */
void tr_include_initial(const tr_pass *pass, int tier, const tr_isa *isa, tr_states states, int64_t count);

/* Computes the batch's final states, with any initial value, into tr_states_of(worker). */
void tr_reduce_batch(tr_worker *worker, tr_range batch);

/* Gives the arguments of an outlet's maps their divisors, for the `count` results whose counts they hold, if any. */
static inline void tr_set_divisors(tr_map_args *args, const tr_outlet *outlet, const tr_isa *isa, int64_t count,
                                   tr_staging *room)
{
    args->divisor = outlet->divisor;
    args->divisors = args->counts;
    if (args->counts && outlet->divisor_map) {
        isa->maps[outlet->divisor_map](room->arguments, (const char *)args->counts, count, args);
        args->divisors = (const double *)room->arguments;
    }
}

/* Sends those states through each of the pass's outlets. Returns false if a map found them inaccurate. */
bool tr_finalize_batch(const tr_worker *worker, tr_range batch, char *output);

/* Has the operator improve the batch's shifts from its final states. Returns false if it cannot in this tier. */
bool tr_move_shifts(const tr_worker *worker, tr_range batch);

/* Takes the shifts of any range of results from a caller's array, which has the type and layout of the output. */
void tr_load_shifts(const tr_worker *worker, tr_range results, const char *given);

#endif
