/* A CPU plan in words. */
#ifndef TR_INSIGHT_PLAN_TEXT_H
#define TR_INSIGHT_PLAN_TEXT_H

#include "insight/figures.h"

/* Both take a checked request. */
tr_status tr_write_request(const tr_request *request, const tr_problem *problem, char **text);
tr_status tr_write_plan(const tr_request *request, const tr_problem *problem, const tr_plan *plan,
                        const tr_explanation *figures, char **text);

#endif
