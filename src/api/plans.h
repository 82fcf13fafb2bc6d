/* Plans that the caller owns. */
#ifndef TR_API_PLANS_H
#define TR_API_PLANS_H

#include "cpu/plan/plan.h"

/* As tr_plan_create, but starts no thread, and also gives what the plan was made from. */
tr_status tr_new_plan(const tr_request *request, tr_problem *problem, tr_machine *machine, tr_plan **plan);

#endif
