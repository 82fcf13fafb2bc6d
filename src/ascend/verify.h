#ifndef TR_ASCEND_VERIFY_H
#define TR_ASCEND_VERIFY_H

#include "ascend/job.h"

tr_status tr_ascend_check_plan(const tr_ascend_job *job, const tr_ascend_plan *plan);

#endif
