/* The entry points that name schedules and explain requests. */
#include <stdlib.h>
#include <strings.h>

#include "api/settings.h"
#include "core/status.h"
#include "insight/plan_text.h"

tr_status tr_find_schedule(const char *name, tr_schedule *schedule)
{
    if (!name || !schedule)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", name ? "place for the schedule" : "schedule's name");
    for (*schedule = TR_BLOCK; tr_schedule_name(*schedule); ++*schedule)
        if (strcasecmp(name, tr_schedule_name(*schedule)) == 0)
            return TR_OK;
    *schedule = TR_DEFAULT_SCHEDULE;
    if (strcasecmp(name, "default") == 0)
        return TR_OK;
    return TR_FAIL(TR_INVALID_ARGUMENT, "'%.64s' is not a schedule; choose from block, cyclic, dynamic, steal", name);
}

tr_status tr_explain(const tr_request *request, tr_explanation *figures, char **text)
{
    if (text)
        *text = NULL;
    tr_problem problem;
    TR_TRY(tr_check_request(request, &problem));
    tr_machine machine;
    TR_TRY(tr_machine_for(request, &machine));
    tr_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory to explain a plan");
    tr_status status = tr_cpu_plan(plan, request, &problem, &machine);
    if (status == TR_OK) {
        const tr_explanation found = tr_plan_figures(plan, machine.threads);
        if (figures)
            *figures = found;
        if (text)
            status = tr_write_plan(request, &problem, plan, &found, text);
    }
    free(plan);
    return status;
}

tr_status tr_request_text(const tr_request *request, char **text)
{
    if (text)
        *text = NULL;
    tr_problem problem;
    TR_TRY(tr_check_shape(request, &problem));
    return tr_write_request(request, &problem, text);
}
