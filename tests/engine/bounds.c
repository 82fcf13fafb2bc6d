/* How far a float result may lie from the true value, whatever the order of its operations. The true value is worked
 * out in long double, whose range holds every sum and square of doubles. */
#include <math.h>

#include "slice.h"

static long double value_of(const slice *s, int64_t i)
{
    return is_float(s->work) ? element_to_double(s->work, s->elements[i])
                             : (long double)element_to_integer(s->work, s->elements[i]);
}

typedef long double term_fn(long double x, long double parameter);

static long double deviation(long double x, long double from)
{
    return x - from;
}

static long double squared_deviation(long double x, long double from)
{
    return (x - from) * (x - from);
}

static long double magnitude(long double x, long double unused)
{
    (void)unused;
    return fabsl(x);
}

static long double exponential_below(long double x, long double top)
{
    return x < top ? expl(x - top) : 0;
}

static long double equals(long double x, long double top)
{
    return x == top;
}

/* Kahan's compensated sum of a term for each included element. */
static long double total(const slice *s, term_fn *term, long double parameter)
{
    long double sum = 0;
    long double lost = 0;
    for (int64_t i = 0; i < s->count; i++) {
        const long double next = (s->included[i] ? term(value_of(s, i), parameter) : 0) + lost;
        const long double before = sum;
        sum += next;
        lost = next - (sum - before);
    }
    return sum;
}

/* Returns the unit roundoff of the type that the result is computed in, times the depth of one call's tree and `more`.
 */
static long double tolerance(const slice *s, int more)
{
    return (ceil(log2((double)s->count)) + more) * (s->result == TR_FLOAT64 ? 0x1p-53 : 0x1p-24);
}

static interval around(long double value, long double error)
{
    return (interval){true, (double)(value - error), (double)(value + error)};
}

static interval bound_sum(const slice *s, term_fn *term, long double initial, long double divisor)
{
    return around((total(s, term, 0) + initial) / divisor,
                  (total(s, magnitude, 0) + fabsl(initial)) / divisor * tolerance(s, 3));
}

static interval bound_product(const slice *s, long double initial)
{
    long double mantissa = initial;
    double exponent = 0;
    for (int64_t i = 0; i < s->count; i++) {
        int taken = 0;
        mantissa = frexpl(mantissa * (s->included[i] ? value_of(s, i) : 1), &taken);
        exponent += taken;
    }
    const long double product = ldexpl(mantissa, (int)fmax(-9999, fmin(exponent, 9999)));
    return around(product, fabsl(product) * (s->result == TR_FLOAT64 ? (double)(s->count + 2) * 0x1p-53 : 0x1p-23));
}

static long double largest(const slice *s)
{
    long double top = -INFINITY;
    for (int64_t i = 0; i < s->count; i++)
        top = s->included[i] ? fmaxl(top, value_of(s, i)) : top;
    return top;
}

static interval bound_squares(const slice *s, long double squares, long double divisor, bool root)
{
    const long double value = root ? sqrtl(squares / divisor) : squares / divisor;
    return around(value, value * tolerance(s, 8));
}

static interval bound_variance(const slice *s, element given_mean, bool root)
{
    const long double count = (long double)s->included_count;
    if (!(count > s->request->ddof))
        return (interval){0};
    if (s->request->means_given)
        return bound_squares(s, total(s, squared_deviation, element_to_double(s->result, given_mean)),
                             count - s->request->ddof, root);
    const long double mean = largest(s) + total(s, deviation, largest(s)) / count;
    const long double offset = total(s, deviation, mean);
    return bound_squares(s, total(s, squared_deviation, mean) - offset * offset / count, count - s->request->ddof,
                         root);
}

static interval bound_logsumexp(const slice *s)
{
    const long double top = largest(s);
    const long double value = top + log1pl(total(s, equals, top) - 1 + total(s, exponential_below, top));
    return around(value, fmaxl(fabsl(top), fabsl(value)) * tolerance(s, 8));
}

void bound_slice(const slice *s, tr_op op, const element *initial, element given_mean, interval *intervals)
{
    intervals[0] = intervals[1] = (interval){0};
    const long double start = initial && is_float(s->result) ? element_to_double(s->result, *initial) : op == TR_PROD;
    if (!is_float(s->result) || s->included_count == 0 || !isfinite(total(s, magnitude, 0) + start))
        return;
    const bool rounds = is_float(s->work);
    const bool is_variance = op == TR_VAR || op == TR_STD || op == TR_MEAN_VAR;
    const tr_norm norm = s->request->norm;
    if (op == TR_SUM && rounds)
        intervals[0] = bound_sum(s, deviation, start, 1);
    if ((op == TR_MEAN || op == TR_MEAN_VAR) && rounds)
        intervals[0] = bound_sum(s, deviation, 0, (long double)s->included_count);
    if (op == TR_PROD && rounds)
        intervals[0] = bound_product(s, start);
    if (is_variance && (rounds || s->request->means_given))
        intervals[op == TR_MEAN_VAR] = bound_variance(s, given_mean, op == TR_STD);
    if (op == TR_VECTOR_NORM && norm == TR_NORM_1 && rounds)
        intervals[0] = bound_sum(s, magnitude, 0, 1);
    if (op == TR_VECTOR_NORM && norm == TR_NORM_2)
        intervals[0] = bound_squares(s, total(s, squared_deviation, 0), 1, true);
    if (op == TR_LOGSUMEXP)
        intervals[0] = bound_logsumexp(s);
}
