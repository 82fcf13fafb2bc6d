/* The methods. None checks its own work: where nothing fits, it returns its smallest tile for the verifier to refuse,
 * so that each limit is worded in one place. */
#ifndef TR_ASCEND_METHODS_H
#define TR_ASCEND_METHODS_H

#include "ascend/dense.h"

tr_ascend_tile tr_ascend_binary_tile(const tr_ascend_job *job);
tr_ascend_tile tr_ascend_balanced_tile(const tr_ascend_job *job);
tr_ascend_dense_choice tr_ascend_choose_dense(const tr_ascend_job *job, tr_schedule schedule,
                                              tr_ascend_combine combine);

void tr_ascend_plan_empty(const tr_ascend_job *job, tr_ascend_empty_tiling *tiling);

#endif
