/* Checks a request for quantiles. The data is described as for a sum, and so is checked as one. */
#include <inttypes.h>

#include "core/status.h"
#include "core/types.h"
#include "cpu/quantile/quantile.h"

#define MOST_WEIGHTED ((int64_t)1 << 32)

static tr_status check_parameters(const tr_request *request, const tr_quantiles *quantiles)
{
    const char *unwanted = request->cast_to       ? "type to cast to, but a result_dtype"
                           : request->initial     ? "initial value"
                           : request->ddof != 0   ? "ddof"
                           : request->means_given ? "means"
                           : request->norm        ? "norm"
                           : request->pair_stride ? "pair stride"
                                                  : NULL;
    if (unwanted)
        return TR_FAIL(TR_INVALID_ARGUMENT, "a quantile takes no %s", unwanted);
    if (!tr_quantile_method_name(quantiles->method))
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d is not a quantile method", (int)quantiles->method);
    if (quantiles->count < 0)
        return TR_FAIL(TR_INVALID_ARGUMENT, "quantile count %d is negative", quantiles->count);
    if (quantiles->count > 0 && !quantiles->q)
        return TR_FAIL(TR_INVALID_ARGUMENT, "quantile count is %d, but q is NULL", quantiles->count);
    for (int i = 0; i < quantiles->count; i++)
        if (!(quantiles->q[i] >= 0 && quantiles->q[i] <= 1))
            return TR_FAIL(TR_INVALID_ARGUMENT, "quantile %.17g is not between 0 and 1", quantiles->q[i]);
    const tr_dtype result = quantiles->result_dtype;
    if (result && !(tr_is_dtype(result) && tr_is_float(result)))
        return TR_FAIL(TR_INVALID_ARGUMENT, "result type %d is not a float type", (int)result);
    if (!quantiles->weights != !quantiles->weight_strides)
        return TR_FAIL(TR_INVALID_ARGUMENT, "weights and weight strides must be given together");
    if (quantiles->weights && quantiles->method != TR_QUANTILE_INVERTED_CDF)
        return TR_FAIL(TR_INVALID_ARGUMENT, "only the method inverted_cdf takes weights, not %s",
                       tr_quantile_method_name(quantiles->method));
    return TR_OK;
}

static tr_status check_outputs(const tr_request *request, const tr_quantiles *quantiles, const tr_problem *problem)
{
    const int64_t size = (int64_t)tr_dtypes[problem->result_dtype].size;
    const int64_t stride = quantiles->output_stride;
    if (quantiles->count < 2 || problem->kept_count == 0)
        return TR_OK;
    if (problem->kept_count > TR_MAX_EXTENT / quantiles->count)
        return TR_FAIL(TR_TOO_LARGE, "%d quantiles take the results past 2^56", quantiles->count);
    if (request->output_strides && !stride)
        return TR_FAIL(TR_INVALID_ARGUMENT, "%d quantiles with output strides need a stride too", quantiles->count);
    const int64_t most = TR_MAX_EXTENT / quantiles->count;
    if (stride && ((stride > -size && stride < size) || stride < -most || stride > most))
        return TR_FAIL(TR_INVALID_ARGUMENT,
                       "quantile stride %" PRId64 " makes results overlap, or takes the output past 2^56 bytes",
                       stride);
    return TR_OK;
}

tr_status tr_check_quantiles(const tr_request *request, const tr_quantiles *quantiles, tr_problem *problem)
{
    if (!request || !quantiles)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s NULL", request ? "quantiles are" : "request is");
    TR_TRY(check_parameters(request, quantiles));
    tr_request sum = *request;
    sum.op = TR_SUM;
    const bool keeps_type =
        tr_quantile_method_selects(quantiles->method) || !tr_is_dtype(sum.dtype) || tr_is_float(sum.dtype);
    sum.cast_to = quantiles->result_dtype ? quantiles->result_dtype : keeps_type ? sum.dtype : TR_FLOAT64;
    TR_TRY(tr_check_request(&sum, problem));
    TR_TRY(check_outputs(request, quantiles, problem));
    if (problem->reduced_count == 0 && !tr_is_float(problem->result_dtype))
        return TR_FAIL(TR_EMPTY_REDUCTION, "a reduced axis has size 0, and no %s stands for the quantile of nothing",
                       tr_dtype_name(problem->result_dtype));
    if (!quantiles->weights)
        return TR_OK;
    if (problem->reduced_count > MOST_WEIGHTED)
        return TR_FAIL(TR_TOO_LARGE, "a weighted slice has %" PRId64 " elements, over 2^32", problem->reduced_count);
    sum.mask_strides = quantiles->weight_strides;
    if (tr_check_request(&sum, problem) != TR_OK)
        return TR_FAIL(TR_TOO_LARGE, "their strides take the weights past 2^56 bytes");
    return TR_OK;
}
