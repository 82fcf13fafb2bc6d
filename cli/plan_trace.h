/* plan --trace: a plan's modelled timeline, in Chrome's Trace Event Format. */
#ifndef TR_CLI_PLAN_TRACE_H
#define TR_CLI_PLAN_TRACE_H

#include <stdio.h>

#include "plan_outcome.h"

/* The page holds only numbers and the library's own names, never text as it was typed. */
bool plan_write_trace(FILE *page, const plan_outcome *outcome);

#endif
