/* plan --svg: a picture of a plan. */
#ifndef TR_CLI_PLAN_SVG_H
#define TR_CLI_PLAN_SVG_H

#include <stdio.h>

#include "plan_outcome.h"

/* The page holds only numbers and the library's own names, never text as it was typed. */
bool plan_write_svg(FILE *page, const plan_outcome *outcome);

#endif
