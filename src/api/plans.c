#include "api/plans.h"

#include <stdlib.h>

#include "api/settings.h"
#include "core/status.h"
#include "runtime/pool.h"

tr_status tr_new_plan(const tr_request *request, tr_problem *problem, tr_machine *machine, tr_plan **plan)
{
    TR_TRY(tr_check_weighted_request(request, problem));
    TR_TRY(tr_machine_for(request, machine));
    tr_plan *made = malloc(sizeof *made);
    if (!made)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a plan of %zu bytes", sizeof *made);
    const tr_status status = tr_cpu_plan(made, request, problem, machine, TR_RESULTS);
    if (status == TR_OK)
        *plan = made;
    else
        free(made);
    return status;
}

tr_status tr_plan_create(const tr_request *request, tr_plan **plan)
{
    if (!plan)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the plan is NULL");
    *plan = NULL;
    tr_problem problem;
    tr_machine machine;
    TR_TRY(tr_new_plan(request, &problem, &machine, plan));
    tr_pool_reserve((*plan)->threads);
    return TR_OK;
}

void tr_plan_free(tr_plan *plan)
{
    free(plan);
}

size_t tr_plan_workspace_bytes(const tr_plan *plan)
{
    return plan ? tr_cpu_workspace_bytes(plan) : 0;
}
