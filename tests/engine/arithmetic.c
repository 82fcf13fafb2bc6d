/* The reference's sums, products and extremes. */
#include <math.h>

#include "slice.h"

/* A float32 sum, square or quotient made in float64 and then rounded has the float32 operation's bits. */
double rounded(const slice *s, double x)
{
    const volatile float narrow = (float)x; /* gcc 12's vectoriser drops this rounding otherwise */
    return s->result == TR_FLOAT64 ? x : narrow;
}

pair make_pair(const slice *s, double x)
{
    int exponent = 0;
    if (!s->multiplies)
        return (pair){x, rounded(s, x * 0x1p-64)};
    const double mantissa = frexp(x, &exponent);
    return (pair){mantissa, isfinite(x) ? exponent : 0};
}

static pair combine(const slice *s, pair a, pair b)
{
    if (!s->multiplies)
        return (pair){rounded(s, a.value + b.value), rounded(s, a.other + b.other)};
    pair product = make_pair(s, a.value * b.value);
    product.other += a.other + b.other;
    return product;
}

static pair neutral(const slice *s)
{
    return make_pair(s, s->multiplies ? 1 : -0.0);
}

/* In place: leaving out a partner that is only padding changes no bit. */
static pair reduce_sequence(const slice *s, pair *x, int64_t count)
{
    for (int64_t distance = 16; distance < count; distance *= 2)
        for (int64_t row = 0; row + distance < count; row += 2 * distance)
            for (int64_t i = row; i < row + 16 && i + distance < count; i++)
                x[i] = combine(s, x[i], x[i + distance]);
    for (int64_t half = 8; half > 0; half /= 2)
        for (int64_t i = 0; i < half && i + half < count; i++)
            x[i] = combine(s, x[i], x[i + half]);
    return x[0];
}

pair ordered_total(const slice *s)
{
    int64_t count = s->count;
    for (int run = s->run_count - 1; run >= 0 && count > 0; run--) {
        count /= s->runs[run];
        for (int64_t i = 0; i < count; i++)
            s->pairs[i] = reduce_sequence(s, s->pairs + i * s->runs[run], s->runs[run]);
    }
    return count > 0 ? s->pairs[0] : neutral(s);
}

double float_arithmetic(const slice *s, tr_op op, const element *initial)
{
    for (int64_t i = 0; i < s->count; i++)
        s->pairs[i] = s->included[i] ? make_pair(s, element_to_double(s->work, s->elements[i])) : neutral(s);
    const double start = initial ? element_to_double(s->result, *initial) : op == TR_PROD;
    const pair total = combine(s, make_pair(s, start), ordered_total(s));
    if (op == TR_PROD)
        return rounded(s, ldexp(total.value, (int)fmax(-9999, fmin(total.other, 9999))));
    const double divisor = op == TR_MEAN ? (double)s->included_count : 1;
    const double plain = rounded(s, total.value / divisor);
    return isfinite(plain) ? plain : rounded(s, rounded(s, total.other / divisor) * 0x1p64);
}

static element integer_arithmetic(const slice *s, tr_op op, const element *initial)
{
    wide_int total = initial ? element_to_integer(s->result, *initial) : op == TR_PROD;
    for (int64_t i = 0; i < s->count; i++) {
        const wide_int x = element_to_integer(s->work, s->elements[i]);
        if (s->included[i])
            total = op == TR_PROD ? (wide_int)((uint64_t)total * (uint64_t)x) : total + x;
    }
    if (is_float(s->result))
        return element_from_double(s->result, (double)total / (op == TR_MEAN ? (double)s->included_count : 1));
    const element wrapped = element_cast(TR_UINT64, s->result, (uint64_t)total);
    if (op != TR_MEAN)
        return wrapped;
    return element_from_double(s->result, (double)element_to_integer(s->result, wrapped) / (double)s->included_count);
}

static bool beats(const slice *s, bool larger, element challenger, element holder)
{
    if (!is_float(s->work))
        return (element_to_integer(s->work, challenger) > element_to_integer(s->work, holder)) == larger;
    const double a = element_to_double(s->work, challenger);
    const double b = element_to_double(s->work, holder);
    if (isnan(a) || isnan(b))
        return s->skips_nan ? isnan(b) : isnan(a);
    return a == b ? !signbit(a) == larger : (a > b) == larger;
}

element reduce_slice(const slice *s, tr_op op, const element *initial)
{
    if (op == TR_ANY || op == TR_ALL) {
        for (int64_t i = 0; i < s->count; i++)
            if (s->included[i] && element_cast(s->work, TR_BOOL, s->elements[i]) == (op == TR_ANY))
                return op == TR_ANY;
        return op == TR_ALL;
    }
    if (op == TR_MAX || op == TR_MIN) {
        element best = initial ? *initial : s->elements[0];
        for (int64_t i = 0; i < s->count; i++)
            if (s->included[i] && beats(s, op == TR_MAX, s->elements[i], best))
                best = s->elements[i];
        return element_cast(s->work, s->result, best);
    }
    return is_float(s->work) ? element_from_double(s->result, float_arithmetic(s, op, initial))
                             : integer_arithmetic(s, op, initial);
}
