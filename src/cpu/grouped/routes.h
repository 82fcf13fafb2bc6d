/* Finding the rows of a batch. */
#ifndef TR_CPU_GROUPED_ROUTES_H
#define TR_CPU_GROUPED_ROUTES_H

#include "cpu/grouped/worker.h"

/* Returns a stretch of positions that holds all the rows of a range of groups. */
tr_range tr_span_of(const tr_group_plan *plan, tr_range groups);

/* Clears a table, and merges into it the batch's rows from a stretch of positions, in their order. Returns false if it
 * meets a label that is too large. */
bool tr_fill_table(const tr_batch *batch, tr_group_scratch *scratch, tr_range positions, char *table);

#endif
