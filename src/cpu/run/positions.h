/* Running the first level of a pass whose kernel records the row of each winning element.
 *
 * If there is one result, the search may meet the highest key that there can be. The start of the first subblock that
 * is known to hold one is the horizon: no element after that subblock can win, so none is read. */
#ifndef TR_CPU_RUN_POSITIONS_H
#define TR_CPU_RUN_POSITIONS_H

#include "cpu/run/worker.h"

/* Returns the room in which the kernel leaves the keys and rows of one tile. */
static inline tr_states tr_keys_and_rows(const tr_worker *worker)
{
    return (tr_states){worker->scratch + worker->planned->side, worker->planned->side_bytes};
}

/* Joins those keys and rows into outputs `first` to `first + count` of the first level. */
void tr_locate(tr_worker *worker, int64_t first, int64_t count, tr_states target);

/* Records that the subblock which starts at this input element holds the highest key. */
void tr_lower_horizon(const tr_worker *worker, int64_t element);

/* Returns whether a level's outputs from `first` on come only from input past the horizon, which must exist. */
bool tr_is_past_horizon(const tr_worker *worker, int level, int64_t first);

/* Writes outputs of a level that lose to any element. */
void tr_fill_with_losers(const tr_level *level, tr_states target, int64_t count);

#endif
