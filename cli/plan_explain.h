/* An Ascend plan in words. */
#ifndef TR_CLI_PLAN_EXPLAIN_H
#define TR_CLI_PLAN_EXPLAIN_H

#include "plan_outcome.h"

void plan_explain(const plan_outcome *outcome);

#endif
