/* Running a level whose sets of rows take turns.
 *
 * The summation order folds its lanes in half, so with four sets a result is (0 + 2) + (1 + 3). Taken in the order
 * 0, 2, 1, 3, the sets are therefore leaves of a tree of neighbouring pairs, and one cache tree serves both the rows of
 * each set and the sets. Its lower rows are for the set at hand, and its upper rows hold the sets that have ended. */
#ifndef TR_CPU_RUN_TURNS_H
#define TR_CPU_RUN_TURNS_H

#include "cpu/plan/planned_pass.h"

/* The tile has all the rows of its blocks. */
void tr_run_in_turns(const tr_level *level, tr_kernel kernel, const tr_kernel_loops *loops, const tr_tile *tile);

#endif
