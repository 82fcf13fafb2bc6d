#ifndef TR_ASCEND_UB_MAP_H
#define TR_ASCEND_UB_MAP_H

#include "ascend/job.h"

/* The buffers that a plan's kernel allocates. Each size in the plan must be between 0 and 2^48. */
void tr_ascend_map_ub(const tr_ascend_job *job, const tr_ascend_plan *plan, tr_ascend_ub_map *map);

#endif
