/* The reference's variances, indices, norms and logsumexp. */
#include <math.h>

#include "slice.h"

static double value_at(const slice *s, int64_t i)
{
    return element_to_double(TR_FLOAT64, element_cast(s->work, TR_FLOAT64, s->elements[i]));
}

static double sum_of(slice *s, double (*term)(const slice *, double, double), double centre, double factor)
{
    for (int64_t i = 0; i < s->count; i++)
        s->pairs[i] = make_pair(s, s->included[i] ? term(s, rounded(s, value_at(s, i) - centre), factor) : 0);
    return ordered_total(s).value + 0.0;
}

static double square(const slice *s, double x, double factor)
{
    x = rounded(s, x * factor);
    return rounded(s, x * x);
}

static element mean_square(slice *s, double centre, double divisor, bool root)
{
    const bool single = s->result != TR_FLOAT64;
    const double scale = single ? 0x1p90 : 0x1p600;
    const double plain = sum_of(s, square, centre, 1);
    const double factor = isinf(plain) ? scale : plain < (single ? 0x1p-60 : 0x1p-400) ? 1 / scale : 1;
    const double variance = rounded(s, (factor == 1 ? plain : sum_of(s, square, centre, 1 / factor)) / divisor);
    return element_from_double(s->result,
                               rounded(s, root ? rounded(s, sqrt(variance)) * factor : variance * factor * factor));
}

static void variance(slice *s, tr_op op, element *results)
{
    const double mean = s->request->means_given ? element_to_double(s->result, results[0])
                        : is_float(s->work)     ? float_arithmetic(s, TR_MEAN, NULL)
                                                : element_to_double(TR_FLOAT64, reduce_slice(s, TR_MEAN, NULL));
    const double count = (double)s->included_count;
    const double ddof = s->request->ddof;
    const double divisor = count > ddof && count > 0 ? count - ddof : s->skips_nan || count == 0 ? NAN : 0;
    results[0] = element_from_double(s->result, mean);
    results[op == TR_MEAN_VAR] = mean_square(s, mean, divisor, op == TR_STD);
}

static int compare(const slice *s, int64_t i, int64_t j)
{
    if (is_float(s->work))
        return (value_at(s, i) > value_at(s, j)) - (value_at(s, i) < value_at(s, j));
    const wide_int a = element_to_integer(s->work, s->elements[i]);
    const wide_int b = element_to_integer(s->work, s->elements[j]);
    return (a > b) - (a < b);
}

static int64_t index_of_extreme(const slice *s, int direction)
{
    int64_t best = -1;
    for (int64_t i = 0; i < s->count; i++) {
        if (!s->included[i])
            continue;
        const int nans = best < 0 ? 1 : !!isnan(value_at(s, i)) - !!isnan(value_at(s, best));
        const int order = nans ? nans : direction * compare(s, i, best);
        if (order > 0 || (order == 0 && s->indices[i] < s->indices[best]))
            best = i;
    }
    return best < 0 ? -1 : s->indices[best];
}

static element count_nonzero(const slice *s)
{
    element count = 0;
    for (int64_t i = 0; i < s->count; i++)
        count += s->included[i] && value_at(s, i) != 0;
    return element_cast(TR_INT64, s->result, count);
}

static element norm(slice *s)
{
    const tr_norm kind = s->request->norm;
    if (kind == TR_NORM_0)
        return count_nonzero(s);
    if (kind == TR_NORM_2)
        return mean_square(s, 0, 1, true);

    const size_t width = 8 * tr_dtype_size(s->work);
    const element highest = is_float(s->work)    ? element_from_double(s->work, INFINITY)
                            : s->work == TR_BOOL ? 1
                                                 : UINT64_MAX >> (64 - width);
    slice magnitudes = *s;
    magnitudes.work = is_float(s->work) ? s->work : TR_UINT64;
    for (int64_t i = 0; i < s->count; i++) {
        const wide_int x = is_float(s->work) ? s->elements[i] & UINT64_MAX >> (65 - width)
                                             : element_to_integer(s->work, s->elements[i]);
        s->elements[i] = (element)(x < 0 ? -x : x);
    }
    if (kind == TR_NORM_1)
        return reduce_slice(&magnitudes, TR_SUM, NULL);
    return reduce_slice(&magnitudes, kind == TR_NORM_INF ? TR_MAX : TR_MIN,
                        &(element){kind == TR_NORM_INF ? 0 : highest});
}

static double exponential(const slice *s, double x, double unused)
{
    (void)unused;
    const bool single = s->result != TR_FLOAT64;
    if (!(x >= (single ? -80 : -700)))
        return 0;
    static const double coefficients[2][12] = {
        {1, 0.6931471805599453, 0.24022650695910097, 0.0555041086648216, 0.009618129107606888, 0.0013333558146416936,
         0.0001540353044173605, 1.525273382983615e-05, 1.321544258792168e-06, 1.0178062445829852e-07,
         7.07258594927111e-09, 4.4549606010172113e-10},
        {1, 0.693147182, 0.240226507, 0.0555035695, 0.00961808302, 0.00133908633, 0.000154531634}};
    const double *c = coefficients[single];
    const double exponent = rounded(s, x * rounded(s, 1 / log(2)));
    const double f = exponent - nearbyint(exponent);
    double power = 0;
    for (int n = 10; n >= 0; n -= 2) {
        const double two_terms = rounded(s, rounded(s, c[n]) + rounded(s, rounded(s, c[n + 1]) * f));
        power = rounded(s, rounded(s, power * rounded(s, f * f)) + two_terms);
    }
    return ldexp(power, (int)nearbyint(exponent));
}

static double logarithm(double x)
{
    int exponent = 0;
    double mantissa = frexp(x, &exponent);
    if (mantissa < 0.75) {
        mantissa *= 2;
        exponent--;
    }
    const double s = (mantissa - 1) / (mantissa + 1);
    double series = 0;
    for (int n = 11; n >= 0; n--)
        series = series * (s * s) + 2.0 / (2 * n + 1);
    return exponent * log(2) + s * series;
}

static element logsumexp(slice *s)
{
    double top = -INFINITY;
    for (int64_t i = 0; i < s->count && !isnan(top); i++)
        top = s->included[i] && !(value_at(s, i) <= top) ? value_at(s, i) : top;
    if (isfinite(top))
        top = rounded(s, top + logarithm(sum_of(s, exponential, top, 1)));
    return element_from_double(s->result, top);
}

void describe_slice(slice *s, tr_op op, element *results)
{
    if (op == TR_ARGMAX || op == TR_ARGMIN) {
        results[0] = (element)index_of_extreme(s, op == TR_ARGMAX ? 1 : -1);
    } else if (op == TR_COUNT_NONZERO) {
        results[0] = count_nonzero(s);
    } else if (op == TR_VECTOR_NORM) {
        results[0] = norm(s);
    } else if (op == TR_LOGSUMEXP) {
        results[0] = logsumexp(s);
    } else if (op == TR_MINMAX) {
        results[0] = reduce_slice(s, TR_MIN, NULL);
        results[1] = reduce_slice(s, TR_MAX, NULL);
    } else {
        variance(s, op, results);
    }
}
