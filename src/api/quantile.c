/* The entry points for quantiles. */
#include "cpu/quantile/quantile.h"
#include "api/settings.h"
#include "core/status.h"

tr_status tr_describe_quantiles(const tr_request *request, const tr_quantiles *quantiles, tr_result_info *result)
{
    tr_problem problem;
    TR_TRY(tr_check_quantiles(request, quantiles, &problem));
    tr_request sum = *request;
    sum.op = TR_SUM;
    sum.cast_to = problem.result_dtype;
    TR_TRY(tr_describe_result(&sum, result));
    result->outputs = quantiles->count;
    return TR_OK;
}

tr_status tr_quantile(const tr_request *request, const tr_quantiles *quantiles, const void *input, const void *mask,
                      void *output, int64_t *fewest)
{
    tr_problem problem;
    TR_TRY(tr_check_quantiles(request, quantiles, &problem));
    tr_machine machine;
    TR_TRY(tr_machine_for(request, &machine));
    const bool has_results = problem.kept_count > 0 && quantiles->count > 0;
    if (mask && !request->mask_strides)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a mask was given, but the request has no mask strides");
    const bool has_elements = has_results && problem.reduced_count > 0;
    const char *missing = has_elements && !input                           ? "input"
                          : has_elements && request->mask_strides && !mask ? "mask"
                          : has_results && !output                         ? "output"
                                                                           : NULL;
    if (missing)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", missing);
    return tr_cpu_quantile(request, quantiles, &problem, &machine, NULL, input, mask, output, fewest);
}
