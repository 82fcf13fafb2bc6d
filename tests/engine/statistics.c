/* The reference's variances, indices, norms and logsumexp. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "slice.h"

static double value_at(const slice *s, int64_t i)
{
    return element_to_double(TR_FLOAT64, element_cast(s->work, TR_FLOAT64, s->elements[i]));
}

/* Adds what the caller has put in the included pairs. */
static double total_of_included(slice *s)
{
    for (int64_t i = 0; i < s->count; i++)
        s->pairs[i] = make_pair(s, s->included[i] ? s->pairs[i].value : 0);
    return ordered_total(s).value + 0.0;
}

/* Of the deviations from a centre, which count in `unit`s. */
typedef struct moments {
    double sum, squares, unit;
} moments;

static double deviation_at(const slice *s, int64_t i, double centre, double unit)
{
    const wide_int x = is_float(s->work) ? 0 : element_to_integer(s->work, s->elements[i]);
    const int low = x >= (wide_int)1 << 53 || x < -((wide_int)1 << 53) ? (int)(x & 0x7ff) : 0;
    if (low && s->request->means_given)
        return (((double)(x - low) - centre) + low) / unit;
    if (unit > 1)
        return rounded(s, rounded(s, value_at(s, i) / unit) - rounded(s, centre / unit));
    return rounded(s, rounded(s, value_at(s, i) - centre) / unit);
}

static moments moments_in(slice *s, double centre, double unit)
{
    moments m = {.unit = unit};
    for (int64_t i = 0; i < s->count; i++)
        s->pairs[i].value = deviation_at(s, i, centre, unit);
    m.sum = total_of_included(s);
    for (int64_t i = 0; i < s->count; i++) {
        const double deviation = deviation_at(s, i, centre, unit);
        s->pairs[i].value = rounded(s, deviation * deviation);
    }
    m.squares = total_of_included(s);
    return m;
}

static moments moments_about(slice *s, double centre)
{
    const bool single = s->result != TR_FLOAT64;
    const double scale = single ? 0x1p90 : 0x1p600;
    const moments plain = moments_in(s, centre, 1);
    if (isinf(plain.squares))
        return moments_in(s, centre, scale);
    return plain.squares < (single ? 0x1p-60 : 0x1p-400) ? moments_in(s, centre, 1 / scale) : plain;
}

static moments moments_about_the_mean(slice *s, double shift)
{
    const double share = 1 / (double)s->included_count;
    moments m = moments_about(s, shift);
    for (int move = 0; move < 2; move++) {
        const double correction = m.sum * (m.sum * share);
        const double rest = m.squares - correction;
        const double distance = m.sum * share * m.unit;
        const double ulp = fabs(shift) * (s->result == TR_FLOAT64 ? 0x1p-52 : 0x1p-23);
        if (correction > 2 * rest || (8 * correction > rest && fabs(distance) > ulp))
            m = moments_about(s, shift = rounded(s, shift + distance));
    }
    m.squares = rounded(s, m.squares - m.sum * (m.sum * share));
    return m;
}

static element mean_square(const slice *s, moments m, double divisor, bool root)
{
    const double variance = rounded(s, m.squares / divisor);
    const double deviation = isinf(variance) ? sqrt(m.squares) / sqrt(divisor) : rounded(s, sqrt(variance));
    return element_from_double(s->result, rounded(s, root ? deviation * m.unit : variance * m.unit * m.unit));
}

/* For an integer that a cast, if any, has left as it was. */
static wide_int integer_at(const slice *s, int64_t i)
{
    return is_float(s->work) ? (wide_int)value_at(s, i) : element_to_integer(s->work, s->elements[i]);
}

enum { DIGIT_BITS = 32, DIGITS = 8 };

/* Adds factor * x^2 to a number in base 2^32, whose digits may be of any size and sign. */
static void add_square(wide_int *digits, wide_int x, wide_int factor)
{
    const wide_int size = x < 0 ? -x : x;
    for (int j = 0; j < DIGITS / 2; j++)
        for (int k = 0; k < DIGITS / 2; k++)
            digits[j + k] += factor * (uint32_t)(size >> j * DIGIT_BITS) * (uint32_t)(size >> k * DIGIT_BITS);
}

/* count * sum(x^2) - sum(x)^2, which the C library rounds from its hexadecimal digits. */
static double exact_numerator(const slice *s)
{
    wide_int digits[DIGITS + 1] = {0};
    wide_int sum = 0;
    for (int64_t i = 0; i < s->count; i++) {
        const wide_int x = s->included[i] ? integer_at(s, i) : 0;
        add_square(digits, x, s->included_count);
        sum += x;
    }
    add_square(digits, sum, -1);
    for (int k = 0; k < DIGITS; k++)
        digits[k + 1] += digits[k] >> DIGIT_BITS;
    char text[3 + 8 * DIGITS] = "0x";
    for (size_t k = 0; k < DIGITS; k++)
        snprintf(text + 2 + 8 * k, 9, "%08x", (unsigned)digits[DIGITS - 1 - k]);
    return strtod(text, NULL);
}

/* Integers that are cast count as floats, unless the cast is to float64 and no sum of so many could be rounded. */
static bool has_exact_variance(const slice *s)
{
    const tr_request *r = s->request;
    const int bits = r->dtype == TR_BOOL ? 1 : 8 * (int)tr_dtype_size(r->dtype);
    return !is_float(r->dtype) && !r->means_given &&
           (!r->cast_to || (r->cast_to == TR_FLOAT64 && ldexp((double)s->count, bits) <= 0x1p53));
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
    if (has_exact_variance(s)) {
        const double exact = exact_numerator(s) / (count * divisor);
        results[op == TR_MEAN_VAR] = element_from_double(TR_FLOAT64, op == TR_STD ? sqrt(exact) : exact);
        return;
    }
    const moments m =
        s->request->means_given ? moments_about(s, mean) : moments_about_the_mean(s, mean_of_sample(s, mean));
    results[op == TR_MEAN_VAR] = mean_square(s, m, divisor, op == TR_STD);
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
    return best < 0 ? (s->request->fill_index ? *s->request->fill_index : -1) : s->indices[best];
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
        return mean_square(s, moments_about(s, 0), 1, true);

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

static double largest_term(const slice *s)
{
    return s->result == TR_FLOAT64 ? 0x1p128 : 0x1p64;
}

static double scaled_exponential(const slice *s, double x)
{
    const bool single = s->result != TR_FLOAT64;
    if (!(x >= (single ? -130 : -790)))
        return 0;
    static const double coefficients[2][12] = {{1, 1, 0.5000000000000019, 0.1666666666666668, 0.04166666666648795,
                                                0.008333333333319589, 0.0013888888952352863, 0.00019841269890076403,
                                                2.4801485441561313e-05, 2.755724088722987e-06, 2.763265472252779e-07,
                                                2.5110049204818658e-08},
                                               {1, 1, 0.5, 0.16666415, 0.04166635, 0.008375134, 0.0013941119}};
    const double *c = coefficients[single];
    const double high = single ? 0x1.62e4p-1 : 0x1.62e42fefa4p-1;
    const double low = single ? 1.4286068e-06F : -1.7239444525614835e-13;
    const double whole = nearbyint(rounded(s, x * rounded(s, 1 / log(2))));
    const double f = rounded(s, rounded(s, x - whole * high) - rounded(s, whole * low));
    double power = 0;
    for (int n = 10; n >= 0; n -= 2) {
        const double two_terms = rounded(s, rounded(s, c[n]) + rounded(s, rounded(s, c[n + 1]) * f));
        power = rounded(s, rounded(s, power * rounded(s, f * f)) + two_terms);
    }
    return ldexp(power * largest_term(s), (int)whole);
}

static double logarithm_of_one_plus(double x)
{
    int exponent = 0;
    double mantissa = frexp(1 + x, &exponent);
    if (mantissa < 0.75) {
        mantissa *= 2;
        exponent--;
    }
    const double f = exponent == 0 ? x : mantissa - 1;
    const double s = f / (1 + 0.5 * f);
    double series = 0;
    for (int n = 11; n >= 0; n--)
        series = series * (0.25 * (s * s)) + 1.0 / (2 * n + 1);
    return exponent * log(2) + s * series;
}

static double total_of_terms(slice *s, double top, bool ties)
{
    for (int64_t i = 0; i < s->count; i++) {
        const double term = scaled_exponential(s, rounded(s, value_at(s, i) - top));
        s->pairs[i].value = (term >= largest_term(s)) == ties ? term : 0;
    }
    return total_of_included(s) / largest_term(s);
}

static element logsumexp(slice *s)
{
    double top = -INFINITY;
    for (int64_t i = 0; i < s->count && !isnan(top); i++)
        top = s->included[i] && !(value_at(s, i) <= top) ? value_at(s, i) : top;
    if (isfinite(top))
        top = rounded(s, top + logarithm_of_one_plus(total_of_terms(s, top, true) - 1 + total_of_terms(s, top, false)));
    return element_from_double(s->result, top);
}

static element extent(const slice *s)
{
    slice ends = *s;
    ends.result = s->work;
    const element low = reduce_slice(&ends, TR_MIN, NULL);
    const element high = reduce_slice(&ends, TR_MAX, NULL);
    if (is_float(s->work))
        return element_from_double(s->result,
                                   rounded(s, element_to_double(s->work, high) - element_to_double(s->work, low)));
    return (element)(element_to_integer(s->work, high) - element_to_integer(s->work, low));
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
    } else if (op == TR_PTP) {
        results[0] = extent(s);
    } else if (op == TR_NANCOUNT) {
        results[0] = (element)s->included_count;
    } else if (op == TR_VAR || op == TR_STD || op == TR_MEAN_VAR) {
        variance(s, op, results);
    } else {
        fprintf(stderr, "the reference does not know %s\n", tr_op_name(op));
        abort();
    }
}
