/* `tilereduce plan` for the Ascend chips. */
#ifndef TR_CLI_PLAN_ASCEND_H
#define TR_CLI_PLAN_ASCEND_H

#include "plan_request.h"

/* Returns the exit status. */
int plan_for_ascend(const plan_options *options, const tr_request *request);

#endif
