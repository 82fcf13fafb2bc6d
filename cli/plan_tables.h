/* Ascend plans as data: JSON, and the methods side by side. */
#ifndef TR_CLI_PLAN_TABLES_H
#define TR_CLI_PLAN_TABLES_H

#include "plan_outcome.h"

void plan_compare(const plan_outcome outcomes[PLAN_METHODS]);

/* Prints one object, without a newline. */
void plan_print_json(const plan_outcome *outcome);

#endif
