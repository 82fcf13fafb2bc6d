#include "quantile_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One of `integer` and `real` is 0, so comparing both orders the elements of any type. */
typedef struct item {
    wide_int integer;
    double real, weight;
    int64_t position;
} item;

static int compare_items(const void *first, const void *second)
{
    const item *a = first;
    const item *b = second;
    return a->integer != b->integer ? (a->integer < b->integer ? -1 : 1)
           : a->real != b->real     ? (a->real < b->real ? -1 : 1)
                                    : (a->position > b->position) - (a->position < b->position);
}

/* The index among `n` sorted items, from Hyndman and Fan's definitions. It may have a fraction. */
static double index_of(tr_quantile_method method, double q, double n)
{
    static const double alphas[] = {[TR_QUANTILE_HAZEN] = 0.5,
                                    [TR_QUANTILE_WEIBULL] = 0,
                                    [TR_QUANTILE_MEDIAN_UNBIASED] = 1.0 / 3,
                                    [TR_QUANTILE_NORMAL_UNBIASED] = 0.375};
    const double steps = n * q - 1;
    const double linear = (n - 1) * q;
    switch (method) {
    case TR_QUANTILE_LINEAR:
        return linear;
    case TR_QUANTILE_INVERTED_CDF:
        return floor(steps) + (steps != floor(steps));
    case TR_QUANTILE_AVERAGED_INVERTED_CDF:
        return floor(steps) + (steps != floor(steps) ? 1 : 0.5);
    case TR_QUANTILE_CLOSEST_OBSERVATION:
        return floor(steps - 0.5) + (fmod(steps - 0.5, 2) != 1);
    case TR_QUANTILE_INTERPOLATED_INVERTED_CDF:
        return steps;
    case TR_QUANTILE_LOWER:
        return floor(linear);
    case TR_QUANTILE_HIGHER:
        return ceil(linear);
    case TR_QUANTILE_MIDPOINT:
        return floor(linear) + (linear != floor(linear) ? 0.5 : 0);
    case TR_QUANTILE_NEAREST:
        return nearbyint(linear);
    default:
        return n * q + (alphas[method] + q * (1 - alphas[method] - alphas[method])) - 1;
    }
}

static double weighted_index(const item *sorted, int64_t n, double q)
{
    double total = 0;
    for (int64_t i = 0; i < n; i++)
        total += sorted[i].weight;
    double sum = sorted[0].weight;
    int64_t i = 0;
    while (i + 1 < n && (sum / total == 0 || sum / total < q))
        sum += sorted[++i].weight;
    return (double)i;
}

static double interpolate(double a, double b, double t)
{
    if (isinf(a) || isinf(b))
        return a + b;
    if (isinf(fabs(a) + fabs(b)))
        return 2 * interpolate(a / 2, b / 2, t);
    const double middle = (a + b) / 2;
    return (t < 0.5 ? fmin(a + (b - a) * t, middle) : t > 0.5 ? fmax(b - (b - a) * (1 - t), middle) : middle) + 0.0;
}

static element quantile_of(const item *sorted, int64_t n, const tr_quantiles *quantiles, double q, tr_dtype from,
                           tr_dtype to)
{
    if (n == 0)
        return is_float(to) ? element_from_double(to, NAN) : 0;
    const double unclipped =
        quantiles->weights ? weighted_index(sorted, n, q) : index_of(quantiles->method, q, (double)n);
    const double index = fmin(fmax(unclipped, 0), (double)(n - 1));
    const item *a = &sorted[(int64_t)index];
    const tr_quantile_method m = quantiles->method;
    const bool selects = m == TR_QUANTILE_INVERTED_CDF || m == TR_QUANTILE_CLOSEST_OBSERVATION ||
                         m == TR_QUANTILE_LOWER || m == TR_QUANTILE_HIGHER || m == TR_QUANTILE_NEAREST;
    if (selects && !is_float(from) && to != TR_FLOAT16)
        return element_cast(a->integer < 0 ? TR_INT64 : TR_UINT64, to, (element)a->integer);
    const double lower = (double)a->integer + a->real;
    const double value =
        index == floor(index) ? lower : interpolate(lower, (double)a[1].integer + a[1].real, index - floor(index));
    return element_cast(TR_FLOAT64, to, element_from_double(TR_FLOAT64, value));
}

/* The offset of an index into the C-order flattening of some axes. */
static int64_t offset_of(const tr_request *r, const int64_t *strides, uint64_t axes, int64_t index)
{
    int64_t offset = 0;
    for (int axis = r->rank; axis-- > 0;) {
        if (axes >> axis & 1) {
            offset += index % r->shape[axis] * strides[axis];
            index /= r->shape[axis];
        }
    }
    return offset;
}

int64_t reference_quantiles(const tr_request *request, const tr_quantiles *quantiles, const tr_quantile_groups *groups,
                            const char *input, const char *mask, tr_dtype result_dtype, element *results)
{
    uint64_t reduced = request->axes ? 0 : UINT64_MAX;
    for (int i = 0; request->axes && i < request->axis_count; i++)
        reduced |= (uint64_t)1 << (request->axes[i] + request->rank) % request->rank;
    int64_t slices = 1;
    int64_t whole[2] = {0, 1};
    for (int axis = 0; axis < request->rank; axis++)
        *(reduced >> axis & 1 ? &whole[1] : &slices) *= request->shape[axis];
    const tr_quantile_groups g = groups ? *groups : (tr_quantile_groups){.count = 1, .starts = whole};
    const tr_dtype dtype = request->dtype;
    item *items = calloc((size_t)g.starts[g.count] + 1, sizeof *items);
    int64_t fewest = INT64_MAX;
    for (int64_t result = 0; quantiles->count > 0 && result < g.count * slices; result++) {
        const int64_t *start = &g.starts[result / slices];
        int64_t n = 0;
        int64_t nans = 0;
        for (int64_t i = start[0]; i < start[1]; i++) {
            const int64_t position = g.members ? g.members[i] : i;
#define AT(base, strides)                                                                                              \
    ((const char *)(base) + offset_of(request, strides, reduced, position) +                                           \
     offset_of(request, strides, ~reduced, result % slices))
            if (mask && !*AT(mask, request->mask_strides))
                continue;
            const element bits = element_load(AT(input, request->strides), tr_dtype_size(dtype), request->byte_swapped);
            items[n] = is_float(dtype) ? (item){.real = element_to_double(dtype, bits) + 0.0, .position = i}
                                       : (item){.integer = element_to_integer(dtype, bits), .position = i};
            if (quantiles->weights)
                memcpy(&items[n].weight, AT(quantiles->weights, quantiles->weight_strides), sizeof(double));
            *(isnan(items[n].real) ? &nans : &n) += 1;
        }
        const int64_t counted = n + (quantiles->skip_nan ? 0 : nans);
        if (counted < fewest && !(groups && start[0] == start[1]))
            fewest = counted;
        qsort(items, (size_t)n, sizeof *items, compare_items);
        for (int q = 0; q < quantiles->count; q++)
            results[q * g.count * slices + result] =
                quantile_of(items, counted == n ? n : 0, quantiles, quantiles->q[q], dtype, result_dtype);
    }
    free(items);
    return fewest;
}
