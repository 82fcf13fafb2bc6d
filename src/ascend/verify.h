#ifndef TR_ASCEND_VERIFY_H
#define TR_ASCEND_VERIFY_H

#include "ascend/job.h"

tr_status tr_ascend_check_plan(const tr_ascend_job *job, const tr_ascend_plan *plan);

/* Whether these are a tr_schedule, other than the default, and a tr_ascend_combine that the chip can run. */
tr_status tr_ascend_check_schedule(const tr_ascend_job *job, int schedule, int combine);

#endif
