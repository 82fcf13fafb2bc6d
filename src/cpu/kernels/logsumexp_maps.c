/* The exponentials and the logarithm of logsumexp, and the maps of its partial states. */
#include "cpu/kernels/wide.h"

/* Defines a function that computes exp(x) * scale for x <= 0, as scaled_exp in tests/order.py does. Adding `rounder`
 * leaves the nearest whole number of doublings in the low bits of the sum. Those are shifted into the exponent of the
 * result, together with the exponent of the scale. */
#define EXP(name, type, bits, digits, scale, lowest, log_2_high, log_2_low, ...)                                       \
    INLINE type name(type x)                                                                                           \
    {                                                                                                                  \
        static const double coefficients[] = {__VA_ARGS__};                                                            \
        const bits scale_exponent = (BIT_CAST(bits, type, scale) - BIT_CAST(bits, type, 1)) >> (digits);               \
        const type rounder = (type)(((uint64_t)3 << ((digits)-1)) + scale_exponent);                                   \
        const type shifted = x * (type)1.4426950408889634 + rounder;                                                   \
        const type whole = shifted - rounder;                                                                          \
        const type f = (x - whole * (type)(log_2_high)) - whole * (type)(log_2_low);                                   \
        int n = sizeof coefficients / sizeof *coefficients - 1;                                                        \
        type power = n % 2 ? (type)coefficients[n - 1] + (type)coefficients[n] * f : (type)coefficients[n];            \
        UNROLLED                                                                                                       \
        for (n = n / 2 * 2 - 2; n >= 0; n -= 2)                                                                        \
            power = power * (f * f) + ((type)coefficients[n] + (type)coefficients[n + 1] * f);                         \
        const bits result = BIT_CAST(bits, type, power) + (BIT_CAST(bits, type, shifted) << (digits));                 \
        return BIT_CAST(type, bits, x >= (lowest) ? result : 0);                                                       \
    }
EXP(exp_of_float, float, uint32_t, 23, TR_LARGEST_TERM_F32, -130, 0x1.62e4p-1, 1.4286068e-06, 1, 1, 0.5, 0.16666415,
    0.04166635, 0.008375134, 0.0013941119)
EXP(exp_of_double, double, uint64_t, 52, TR_LARGEST_TERM_F64, -790, 0x1.62e42fefa4p-1, -1.7239444525614835e-13, 1, 1,
    0.5000000000000019, 0.1666666666666668, 0.04166666666648795, 0.008333333333319589, 0.0013888888952352863,
    0.00019841269890076403, 2.4801485441561313e-05, 2.755724088722987e-06, 2.763265472252779e-07,
    2.5110049204818658e-08)

MAP(exp_f32, float, float, exp_of_float(x - SHIFT(float)))
MAP(exp_f64, double, double, exp_of_double(x - SHIFT(double)))

/* Computes log(1 + x) for x >= 0, as log1p in tests/order.py does. */
INLINE double log1p_of(double x)
{
    const uint64_t bits = BIT_CAST(uint64_t, double, 1 + x);
    const uint64_t biased = (bits + ((uint64_t)1 << 51)) >> 52;
    const double mantissa = BIT_CAST(double, uint64_t, bits - ((biased - 1023) << 52));
    const double f = 1 + x < 1.5 ? x : mantissa - 1;
    const double s = f / (1 + 0.5 * f);
    const double ratio = 0.25 * (s * s);
    double series = 1.0 / 23;
    UNROLLED
    for (int n = 10; n >= 0; n--)
        series = series * ratio + 1.0 / (2 * n + 1);
    return ((int32_t)biased - 1023) * 0.6931471805599453 + s * series;
}

/* `below` and `ties` are the sums of the terms that are smaller than the largest, and that equal it. Both
 * are 0 if a mask leaves no element. */
INLINE double logsumexp_of(double below, double ties, double largest, double top)
{
    const double logarithm = ties > 0 ? log1p_of((ties - largest + below) * (1 / largest)) : -(double)INFINITY;
    return fabs(top) < (double)INFINITY ? top + logarithm : top;
}

MAP(logsumexp_f32, float, float,
    tidy_f32((float)logsumexp_of(x, PLANE(float, 1), TR_LARGEST_TERM_F32, ((const float *)a.shifts)[i])))
MAP(logsumexp_f64, double, double,
    tidy_f64(logsumexp_of(x, PLANE(double, 1), TR_LARGEST_TERM_F64, ((const double *)a.shifts)[i])))

/* The partial state of a logsumexp is the largest element, `top`, and the sum of the exponentials of all the others,
 * `rest`. Leaving the largest one out lets log1p keep the digits of a small rest. Each takes a plane. */
#define TOP(type)                                                                                                      \
    (((PLANE(type, 1) > 0) | !is_finite(((const type *)a.shifts)[i])) ? ((const type *)a.shifts)[i] : -INFINITY)
#define REST(type, largest)                                                                                            \
    (PLANE(type, 1) > 0 ? ((double)PLANE(type, 1) - (largest) + PLANE(type, 0)) * (1 / (double)(largest)) : 0)

INLINE bool leads(double top, double other_top)
{
    return (top > other_top) | (top != top);
}

/* For a result narrower than float64, the rest is one double, in units of exp(top). Each new top rescales it. The
 * error of this shorter series is under 2^-30 times |x|, so however many small steps the top climbs in, their errors
 * add up to less than a rounding of the result. */
EXP(short_exp, double, uint64_t, 52, 1.0, -130, 0x1.62e42fefa4p-1, 0, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120,
    1.0 / 720, 1.0 / 5040, 1.0 / 40320)

PLANES_MAP(summarize_terms_f32, TARGET(double, 0) = TOP(float); TARGET(double, 1) = REST(float, TR_LARGEST_TERM_F32))

INLINE double merged_rest(double top, double rest, double other_top, double other_rest)
{
    const bool other_leads = leads(other_top, top);
    return (other_leads ? other_rest : rest) +
           (1 + (other_leads ? rest : other_rest)) * short_exp(-fabs(top - other_top));
}

PLANES_MAP(merge_terms_f32, const double top = TARGET(double, 0); const double other_top = PLANE(double, 0);
           TARGET(double, 1) = merged_rest(top, TARGET(double, 1), other_top, PLANE(double, 1));
           TARGET(double, 0) = leads(other_top, top) ? other_top : top)
MAP(logsumexp_of_terms_f32, double, double, tidy_f64(is_finite(x) ? x + log1p_of(PLANE(double, 1)) : x))

/* For a float64 result, the rest has a low part in a third plane. It is in units of exp(anchor) / TR_LARGEST_TERM_F64,
 * where the anchor is a whole number near the top and not below it. Measured from the top itself, it would be rescaled
 * and rounded by every element of an ascending series. As it is, each rescaling also shrinks it, and with it the errors
 * so far, by a factor of e or more. */
INLINE double anchor_of(double top)
{
    const double nearest = (top + 0x1.8p52) - 0x1.8p52;
    return fabs(top) < 0x1p51 ? nearest + (nearest < top ? 1 : 0) : top;
}

PLANES_MAP(summarize_terms_f64, const double top = TOP(double); TARGET(double, 0) = top;
           TARGET(double, 1) = REST(double, TR_LARGEST_TERM_F64) * exp_of_double(top - anchor_of(top));
           TARGET(double, 2) = 0)

typedef struct terms {
    double top;
    wide rest;
} terms;

INLINE terms merged_terms(terms a, terms b)
{
    const bool b_leads = leads(b.top, a.top);
    const double top = b_leads ? b.top : a.top;
    const double other_top = b_leads ? a.top : b.top;
    const wide rest = {b_leads ? b.rest.high : a.rest.high, b_leads ? b.rest.low : a.rest.low, ORDINARY};
    const wide other_rest = {b_leads ? a.rest.high : b.rest.high, b_leads ? a.rest.low : b.rest.low, ORDINARY};

    const double anchor = anchor_of(top);
    const double factor = exp_of_double(anchor_of(other_top) - anchor) * (1 / TR_LARGEST_TERM_F64);
    const wide moved = {other_rest.high * factor, other_rest.low * factor, ORDINARY};
    return (terms){
        top, add_at_one_scale(add_at_one_scale(rest, moved), (wide){exp_of_double(other_top - anchor), 0, ORDINARY})};
}

#define LOAD_TERMS(FROM) ((terms){FROM(double, 0), {FROM(double, 1), FROM(double, 2), ORDINARY}})
PLANES_MAP(merge_terms_f64, const terms both = merged_terms(LOAD_TERMS(TARGET), LOAD_TERMS(PLANE));
           TARGET(double, 0) = both.top; TARGET(double, 1) = both.rest.high; TARGET(double, 2) = both.rest.low)

MAP(logsumexp_of_terms_f64, double, double,
    tidy_f64(is_finite(x) ? x + log1p_of(PLANE(double, 1) / exp_of_double(x - anchor_of(x))) : x))

TR_LOGSUMEXP_MAPS(EXPORT_MAP)
