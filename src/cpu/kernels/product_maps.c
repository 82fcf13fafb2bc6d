/* Maps from products to results, and those that make, merge and finalize the partial states of products. */
#include "cpu/kernels/numbers.h"

/* The exponent must be that of a normal number. */
INLINE double power_of_two(int64_t exponent)
{
    return BIT_CAST(double, int64_t, (exponent + 1023) << 52);
}

INLINE int64_t clamp(int64_t x, int64_t limit)
{
    return tr_max(-limit, tr_min(x, limit));
}

/* The first product is exact, so a subnormal result is rounded once. */
INLINE double times_power_of_two(double mantissa, int64_t exponent)
{
    exponent = clamp(exponent, 1200);
    return mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

MAP(join, double, double, tidy_f64(times_power_of_two(x, PLANE(int64_t, 1))))
MAP(product_f32, double, float, tidy_f32((float)x))

/* The partial state of a float product: mantissa * 2^exponent. */
typedef struct split {
    double mantissa;
    int64_t exponent;
} split;

/* Brings the mantissa into [1, 2). One that is zero, infinite or NaN stays as it is, and gets the exponent 0. */
INLINE split normalized(double mantissa, int64_t exponent)
{
    const uint64_t field = (uint64_t)0x7ff << 52;
    const bool subnormal = fabs(mantissa) < 0x1p-1022;
    const bool special = !(fabs(mantissa) > 0) | !is_finite(mantissa);
    const uint64_t bits = BIT_CAST(uint64_t, double, mantissa *(subnormal ? 0x1p64 : 1));
    const double fraction = BIT_CAST(double, uint64_t, (bits & ~field) | (uint64_t)1023 << 52);
    const int64_t taken = (int64_t)((bits & field) >> 52) - (subnormal ? 1023 + 64 : 1023);
    return (split){special ? mantissa : fraction, special ? 0 : (int64_t)((uint64_t)exponent + (uint64_t)taken)};
}

#define STORE_SPLIT(mantissa_in, exponent_in)                                                                          \
    const split stored = normalized(mantissa_in, (int64_t)(exponent_in));                                              \
    TARGET(double, 0) = stored.mantissa;                                                                               \
    TARGET(int64_t, 1) = stored.exponent

PLANES_MAP(summarize_product, STORE_SPLIT(PLANE(double, 0), 0))
PLANES_MAP(summarize_split_product, STORE_SPLIT(PLANE(double, 0), PLANE(int64_t, 1)))
PLANES_MAP(merge_product, STORE_SPLIT(TARGET(double, 0) * PLANE(double, 0), TARGET(uint64_t, 1) + PLANE(uint64_t, 1)))
PLANES_MAP(merge_product_i64, TARGET(uint64_t, 0) *= PLANE(uint64_t, 0))

INLINE double joined(split a, split b)
{
    return tidy_f64(times_power_of_two(a.mantissa * b.mantissa, clamp(a.exponent, INT32_MAX) + b.exponent));
}

MAP(join_with_initial, double, double, joined((split){x, PLANE(int64_t, 1)}, normalized(a.partial.initial_factor, 0)))
MAP(times_initial, uint64_t, uint64_t, x *a.partial.initial_bits)

TR_PRODUCT_MAPS(EXPORT_MAP)
