/* The entry points that explain requests. */
#include "api/plans.h"
#include "core/status.h"
#include "insight/plan_text.h"

tr_status tr_explain(const tr_request *request, tr_explanation *figures, char **text)
{
    if (text)
        *text = NULL;
    tr_problem problem;
    tr_machine machine;
    tr_plan *plan = NULL;
    TR_TRY(tr_new_plan(request, &problem, &machine, &plan));
    const tr_explanation found = tr_plan_figures(plan, machine.threads);
    const tr_status status = text ? tr_write_plan(request, &problem, plan, &found, text) : TR_OK;
    if (figures && status == TR_OK)
        *figures = found;
    tr_plan_free(plan);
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
