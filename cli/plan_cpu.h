/* A CPU plan, in the library's words or as JSON. */
#ifndef TR_CLI_PLAN_CPU_H
#define TR_CLI_PLAN_CPU_H

#include "plan_request.h"

/* Returns the exit status. */
int plan_for_cpu(const plan_options *options, tr_request request);

#endif
