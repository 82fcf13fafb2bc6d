/* The four-branch method, and the geometry of its templates. */
#ifndef TR_ASCEND_BRANCH_H
#define TR_ASCEND_BRANCH_H

#include "ascend/job.h"

/* Refuses a job that has more than one run of reduced axes, or buffer counts of its own. */
tr_status tr_ascend_check_branch_job(const tr_ascend_job *job);

tr_ascend_template tr_ascend_plan_branch(const tr_ascend_job *job, tr_ascend_branch_tiling *tiling);

/* Everything that follows from a branch, a chunk length, a strip width and the items in a copy. */
void tr_ascend_fill_branch(const tr_ascend_job *job, tr_ascend_template branch, int64_t r_chunk, int64_t width,
                           int64_t items_per_copy, tr_ascend_branch_tiling *tiling);

/* The copy that loads a full tile, with the largest gaps that any tile needs. */
tr_ascend_copy tr_ascend_branch_copy(const tr_ascend_job *job, const tr_ascend_branch_tiling *tiling);

#endif
