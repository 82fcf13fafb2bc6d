/* Planning for kernels that record the row of each winning element.
 *
 * A row number means something only within its column. The element's index, in the C-order flattening of the reduced
 * axes, is origin + row * row_distance, and the functions here work out both of those terms. */
#ifndef TR_CPU_PLAN_POSITIONS_H
#define TR_CPU_PLAN_POSITIONS_H

#include "cpu/plan/planned_pass.h"
#include "cpu/plan/walk.h"

/* Gives the pattern of such a pass: reduced axes merge into one run only if the index grows evenly along it. If
 * the innermost run is reduced and long enough, the pass becomes a search. */
void tr_begin_positions(tr_planned_pass *planned, const tr_walk *walk, const tr_isa *isa, tr_pattern *pattern);

/* Call this once the first level is chosen. It reduces `shape`, and leaves `rows_left` rows of each subblock. */
void tr_plan_origins(tr_planned_pass *planned, tr_block_shape shape, int64_t rows_left);

/* Call this once all the levels are chosen. */
void tr_end_positions(tr_planned_pass *planned);

/* Returns how many elements of each row the calling thread should search before it wakes others, which is 0 unless
 * the pass searches plain rows. */
int64_t tr_plan_probe(const tr_planned_pass *planned, int64_t results, int threads);

#endif
