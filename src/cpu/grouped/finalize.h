/* From a batch's table to the outlets of its pass. */
#ifndef TR_CPU_GROUPED_FINALIZE_H
#define TR_CPU_GROUPED_FINALIZE_H

#include "cpu/grouped/worker.h"

typedef enum tr_verdict { TR_DONE, TR_SHIFTS_MOVED, TR_TIER_FAILED, TR_BAD_LABEL } tr_verdict;

/* Finalizes some slots, and reads the floating-point flags that this thread raised in filling them. If a map finds some
 * states inaccurate, and `may_move` is set, it has the operator improve their shifts. */
tr_verdict tr_finalize_table(const tr_batch *batch, tr_group_scratch *scratch, char *table, tr_range slots,
                             bool may_move);

/* Takes the batch's shifts from the means that the caller gave. */
void tr_load_given_means(const tr_batch *batch, tr_group_scratch *scratch);

#endif
