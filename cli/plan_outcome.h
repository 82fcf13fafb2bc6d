/* What an Ascend tiling method made of a request. */
#ifndef TR_CLI_PLAN_OUTCOME_H
#define TR_CLI_PLAN_OUTCOME_H

#include <tilereduce/ascend.h>

#include "support/text.h"

enum { PLAN_METHODS = TR_ASCEND_BRANCH + 1 };

/* One method's answer. */
typedef struct plan_outcome {
    const tr_request *reduction;
    tr_ascend_platform platform;
    tr_ascend_request request;
    cli_text refusal; /* empty if the rest is set */
    tr_ascend_plan plan;
    tr_ascend_assessment assessment;
} plan_outcome;

#endif
