/* Maps from sums to results, and those that make, merge and finalize the partial states of sums. */
#include "cpu/kernels/wide.h"

/* Inverts a power of two by negating its exponent, which is quicker than dividing. */
INLINE double inverse(double power_of_two)
{
    return BIT_CAST(double, uint64_t, ((uint64_t)(2 * 1023) << 52) - BIT_CAST(uint64_t, double, power_of_two));
}

/* The first two are only for a divisor that is a power of two. */
MAP(total_f32, float, float, tidy_f32((x + (float)a.addend) * (float)inverse(a.divisor)))
MAP(total_f64, double, double, tidy_f64((x + a.addend) * inverse(a.divisor)))
MAP(mean_f32, float, float, tidy_f32((x + 0.0F) / (float)DIVISOR))
MAP(mean_f32_in_f64, float, float, tidy_f32((float)((x + 0.0F) / DIVISOR)))
MAP(mean_f64, double, double, tidy_f64((x + 0.0) / DIVISOR))
MAP(mean_i16, int16_t, double, tidy_f64(x / DIVISOR))
MAP(mean_i32, int32_t, double, tidy_f64(x / DIVISOR))
MAP(unscale_f32, float, float,
    tidy_f32((float)(((isfinite(x) ? x : PLANE(float, 2)) + a.addend) / DIVISOR) * (isfinite(x) ? 1 : 0x1p64F)))
MAP(unscale_f64, double, double,
    tidy_f64(((isfinite(x) ? x : PLANE(double, 2)) + a.addend) / DIVISOR * (isfinite(x) ? 1 : 0x1p64)))
MAP(count_f32, uint32_t, double, ((void)x, PLANE(uint32_t, 1)))
MAP(count_f64, uint64_t, double, ((void)x, PLANE(int64_t, 1)))

/* Lowers the one count in the target to the least of the source. Counts are not negative, so their bits order them. */
static void fewest(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)
{
    (void)args;
    int64_t least = *(unaligned_int64_t *)target;

    /* Seldom is any lower, and asking that of all at once needs no chain of comparisons. */
    uint64_t differences = 0;
    for (int64_t i = 0; i < count; i++)
        differences |= ((const unaligned_uint64_t *)source)[i] - (uint64_t)least;
    for (int64_t i = 0; differences >> 63 && i < count; i++)
        least = tr_min(least, ((const unaligned_int64_t *)source)[i]);
    *(unaligned_int64_t *)target = least;
}

/* The partial state of a sum is a double if the result is narrower than that, and otherwise a wide number. */
MAP(summarize_scaled_sum_f32, float, double, isfinite(x) ? x : PLANE(float, 2) * 0x1p64)
PLANES_MAP(summarize_sum_f64, STORE_WIDE(wide_of(PLANE(double, 0))))
PLANES_MAP(summarize_scaled_sum_f64, const wide overflowed = {PLANE(double, 2) * (0x1p64 / WIDE_UNIT), 0, LARGE};
           STORE_WIDE(is_finite(PLANE(double, 0)) ? wide_of(PLANE(double, 0)) : overflowed))

PLANES_MAP(merge_sum_f64, TARGET(double, 0) += PLANE(double, 0))
PLANES_MAP(merge_wide_sum, STORE_WIDE(add_wide(LOAD_WIDE(TARGET), LOAD_WIDE(PLANE), false)))
PLANES_MAP(merge_sum_i64, TARGET(uint64_t, 0) += PLANE(uint64_t, 0))
PLANES_MAP(merge_sum_i128, const uint64_t low = TARGET(uint64_t, 0) + PLANE(uint64_t, 0);
           TARGET(uint64_t, 1) += PLANE(uint64_t, 1) + (low < PLANE(uint64_t, 0)); TARGET(uint64_t, 0) = low)

INLINE double wide_quotient(wide sum, double addend, double divisor)
{
    const wide total = add_wide(sum, wide_of(addend), false);
    return tidy_f64(total.high / divisor * unit_of(total.scale));
}

MAP(wide_sum, double, double, wide_quotient(unpack_wide(x, PLANE(uint64_t, 1)), a.addend, DIVISOR))
MAP(plus_initial, uint64_t, uint64_t, x + a.partial.initial_bits)

TR_SUM_MAPS(EXPORT_MAP)
