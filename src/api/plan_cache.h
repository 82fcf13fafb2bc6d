/* Each thread keeps its last few plans and a workspace, since programs repeat their shapes. That saves planning and
 * allocating, and leaves a plan in the workers' caches. All of it is freed when the thread ends. */
#ifndef TR_API_PLAN_CACHE_H
#define TR_API_PLAN_CACHE_H

#include "cpu/plan/plan.h"

/* The plan and a workspace for it last until this thread's next call of either function. */
tr_status tr_borrow_plan(const tr_request *request, const tr_problem *problem, const tr_machine *machine, tr_goal goal,
                         const tr_plan **plan, void **workspace);

/* Frees the workspace if it is too large to keep. */
void tr_return_plan(const tr_plan *plan);

#endif
