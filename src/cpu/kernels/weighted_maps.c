/* Maps that turn elements and weights into states, and those states into results or partial states.
 *
 * Plane 0 of a state is the sum of the terms, each an element times its weight. Plane 1, if there is one, is the sum of
 * the weights. A rescue has the planes of add_scaled_moments: those two, an unused count, the terms scaled up, the
 * terms scaled down, and the weights scaled down. */
#include "cpu/kernels/wide.h"

enum { TERMS, WEIGHTS, UNUSED, TERMS_UP, TERMS_DOWN, WEIGHTS_DOWN };

/* A rescue multiplies or divides by a STEP twice, which brings any product of two floats into range. A sum of terms
 * that is at least TINY has lost nothing that shows to underflow. */
#define STEP_float 0x1p84F
#define STEP_double WIDE_UNIT
#define TINY_float 0x1p-80F
#define TINY_double 0x1p-900

/* Weighing */

/* The statements see element `x` and its weight `w`, both of which are 0 if the element is left out. */
#define WEIGHING_MAP(name, type, ...)                                                                                  \
    INLINE void name##_loop(char *restrict target, const char *restrict source, int64_t count, tr_map_args a,          \
                            bool masked, bool skips_nan)                                                               \
    {                                                                                                                  \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            const type element = PLANE(type, 0);                                                                       \
            const type weight = ((const unaligned_##type *)a.weights.weights)[i];                                      \
            const bool included = (!masked || a.input.mask[i]) & (!skips_nan | (element == element));                  \
            const type x = included ? element : 0;                                                                     \
            const type w = included ? weight : 0;                                                                      \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
    }                                                                                                                  \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        if (args->input.mask)                                                                                          \
            name##_loop(target, source, count, *args, true, args->skips_nan);                                          \
        else if (args->skips_nan)                                                                                      \
            name##_loop(target, source, count, *args, false, true);                                                    \
        else                                                                                                           \
            name##_loop(target, source, count, *args, false, false);                                                   \
    }

/* Scaling the smaller factor up, or the larger one down, changes no digit that could show in the sum that is used. */
#define WEIGHING_MAPS(precision, type, magnitude)                                                                      \
    WEIGHING_MAP(weigh_##precision, type, TARGET(type, TERMS) = x * w)                                                 \
    WEIGHING_MAP(weigh_pair_##precision, type, TARGET(type, TERMS) = x * w; TARGET(type, WEIGHTS) = w)                 \
    WEIGHING_MAP(weigh_scaled_##precision, type, const bool x_is_larger = magnitude(x) > magnitude(w);                 \
                 const type larger = x_is_larger ? x : w; const type smaller = x_is_larger ? w : x;                    \
                 TARGET(type, TERMS) = x * w; TARGET(type, WEIGHTS) = w; TARGET(type, UNUSED) = 0;                     \
                 TARGET(type, TERMS_UP) = smaller * STEP_##type * STEP_##type * larger;                                \
                 TARGET(type, TERMS_DOWN) = larger / STEP_##type / STEP_##type * smaller;                              \
                 TARGET(type, WEIGHTS_DOWN) = w / STEP_##type / STEP_##type)
WEIGHING_MAPS(f32, float, fabsf)
WEIGHING_MAPS(f64, double, fabs)

/* Reading states */

/* Returns the value of a wide number whose unit is the square of `step`. */
INLINE double unscaled(wide w, double step)
{
    const double unit = w.scale == LARGE ? step : w.scale == SMALL ? 1 / step : 1;
    return w.high * unit * unit;
}

/* Adding +0 turns a sum of -0 into +0. */
#define QUOTIENT(terms, weights) ((weights) == 0 ? NAN : ((terms) + 0) / (weights))

INLINE double wide_quotient(wide terms, wide weights)
{
    if (terms.scale == weights.scale || terms.high == 0 || !is_finite(terms.high) || !is_finite(weights.high))
        return QUOTIENT(terms.high, weights.high);
    int above = 0;
    int below = 0;
    const double numerator = frexp(terms.high, &above);
    const double denominator = frexp(weights.high, &below);
    const int per_scale = 2 * ilogb(WIDE_UNIT);
    return ldexp(QUOTIENT(numerator, denominator), above - below + (int)(terms.scale - weights.scale) * per_scale);
}

#define RESCUED_MEAN_float(terms, weights) QUOTIENT(unscaled(terms, STEP_float), unscaled(weights, STEP_float))
#define RESCUED_MEAN_double wide_quotient

/* The first two choose among the sums of a rescue. They take the plain sum wherever that needed none, so no result
 * depends on whether another in its batch did. The third asks for a rescue that no overflow has called for. */
#define STATE_READERS(type, magnitude)                                                                                 \
    INLINE wide rescued_terms_##type(const char *source, int64_t i, tr_map_args a)                                     \
    {                                                                                                                  \
        const type own = PLANE(type, TERMS);                                                                           \
        const type up = PLANE(type, TERMS_UP);                                                                         \
        const bool lost_digits =                                                                                       \
            (magnitude(own) < TINY_##type) & is_finite(up) & (up != own * STEP_##type * STEP_##type);                  \
        const type down = PLANE(type, TERMS_DOWN);                                                                     \
        return !is_finite(own) ? (wide){down, 0, LARGE}                                                                \
               : lost_digits   ? (wide){up, 0, SMALL}                                                                  \
                               : (wide){own, 0, ORDINARY};                                                               \
    }                                                                                                                  \
    INLINE wide rescued_weights_##type(const char *source, int64_t i, tr_map_args a)                                   \
    {                                                                                                                  \
        const type own = PLANE(type, WEIGHTS);                                                                         \
        return is_finite(own) ? (wide){own, 0, ORDINARY} : (wide){PLANE(type, WEIGHTS_DOWN), 0, LARGE};                \
    }                                                                                                                  \
    static void check_##type(const char *source, int64_t count, const tr_map_args *args)                               \
    {                                                                                                                  \
        int tiny = 0;                                                                                                  \
        for (int64_t i = 0; i < (args->weights.underflowed ? count : 0); i++)                                          \
            tiny |= magnitude(((const type *)source)[i]) < TINY_##type;                                                \
        *args->inaccurate |= tiny || (args->weights.has_total && !is_finite(args->weights.total));                     \
    }
STATE_READERS(float, fabsf)
STATE_READERS(double, fabs)

/* Defines a map of the first tier's states, or of the rescue's. */
#define TIERED_MAP(name, type, plain, rescue)                                                                          \
    PLANES_MAP(plain_##name, plain)                                                                                    \
    PLANES_MAP(rescued_##name, rescue)                                                                                 \
    static void name(char *restrict target, const char *restrict source, int64_t count, const tr_map_args *args)       \
    {                                                                                                                  \
        if (!args->weights.rescued)                                                                                    \
            check_##type(source, count, args);                                                                         \
        (args->weights.rescued ? rescued_##name : plain_##name)(target, source, count, args);                          \
    }
#define PLAIN_WEIGHTS(type) (a.weights.has_total ? (type)a.weights.total : PLANE(type, WEIGHTS))
#define RESCUED(which, type) rescued_##which##_##type(source, i, a)

/* Results */

#define RESULT_MAPS(precision, type)                                                                                   \
    TIERED_MAP(weighted_sum_##precision, type, TARGET(type, 0) = tidy_##precision(PLANE(type, TERMS) + 0),             \
               TARGET(type, 0) = tidy_##precision((type)unscaled(RESCUED(terms, type), STEP_##type) + 0))              \
    TIERED_MAP(weight_sum_##precision, type, TARGET(type, 0) = tidy_##precision(PLAIN_WEIGHTS(type) + 0),              \
               TARGET(type, 0) = tidy_##precision((type)unscaled(RESCUED(weights, type), STEP_##type) + 0))            \
    static void weighted_mean_##precision(char *restrict target, const char *restrict source, int64_t count,           \
                                          const tr_map_args *args)                                                     \
    {                                                                                                                  \
        const tr_map_args a = *args;                                                                                   \
        int weightless = 0;                                                                                            \
        for (int64_t i = 0; a.weights.rescued && i < count; i++) {                                                     \
            const wide weights = RESCUED(weights, type);                                                               \
            TARGET(type, 0) = tidy_##precision((type)RESCUED_MEAN_##type(RESCUED(terms, type), weights));              \
            weightless |= weights.high == 0;                                                                           \
        }                                                                                                              \
        if (!a.weights.rescued) {                                                                                      \
            check_##type(source, count, args);                                                                         \
            INDEPENDENT                                                                                                \
            for (int64_t i = 0; i < count; i++) {                                                                      \
                const type terms = PLANE(type, TERMS);                                                                 \
                const type weights = PLAIN_WEIGHTS(type);                                                              \
                TARGET(type, 0) = tidy_##precision(QUOTIENT(terms, weights));                                          \
                weightless |= weights == 0;                                                                            \
            }                                                                                                          \
        }                                                                                                              \
        *a.weights.weightless |= weightless;                                                                           \
    }
RESULT_MAPS(f32, float)
RESULT_MAPS(f64, double)

/* Partial states. Their wide numbers have the unit of a sum of squares, as products have the same range. */

INLINE wide kept(wide w)
{
    const wide moved = scaled_between(w.high, 0x1p-400, 0x1p900);
    const double again = 1 / unit_of(moved.scale);
    return w.scale == ORDINARY ? (wide){moved.high * again, 0, moved.scale} : w;
}

TIERED_MAP(summarize_weighted_f32, float, TARGET(double, 0) = PLANE(float, TERMS) + 0,
           TARGET(double, 0) = unscaled(RESCUED(terms, float), STEP_float) + 0)
TIERED_MAP(summarize_weights_f32, float, TARGET(double, 0) = PLAIN_WEIGHTS(float) + 0,
           TARGET(double, 0) = unscaled(RESCUED(weights, float), STEP_float) + 0)
TIERED_MAP(summarize_weighted_f64, double, STORE_WIDE(kept((wide){PLANE(double, TERMS), 0, ORDINARY})),
           STORE_WIDE(kept(RESCUED(terms, double))))
TIERED_MAP(summarize_weights_f64, double, STORE_WIDE(kept((wide){PLAIN_WEIGHTS(double), 0, ORDINARY})),
           STORE_WIDE(kept(RESCUED(weights, double))))

PLANES_MAP(merge_weighted_f32, TARGET(double, 0) += PLANE(double, 0); TARGET(double, 1) += PLANE(double, 1))
PLANES_MAP(merge_one_sum, STORE_WIDE(add_wide(LOAD_WIDE(TARGET), LOAD_WIDE(PLANE), true)))

static void merge_weighted_f64(char *restrict target, const char *restrict source, int64_t count,
                               const tr_map_args *args)
{
    merge_one_sum(target, source, count, args);
    merge_one_sum(target + 2 * args->target_plane_stride, source + 2 * args->plane_stride, count, args);
}

MAP(kept_weighted_sum, double, double, tidy_f64(unscaled(unpack_wide(x, PLANE(uint64_t, 1)), WIDE_UNIT) + 0))

static void kept_weighted_mean_f32(char *restrict target, const char *restrict source, int64_t count,
                                   const tr_map_args *args)
{
    const tr_map_args a = *args;
    int weightless = 0;
    INDEPENDENT
    for (int64_t i = 0; i < count; i++) {
        const double terms = PLANE(double, 0);
        const double weights = PLANE(double, 1);
        TARGET(double, 0) = tidy_f64(QUOTIENT(terms, weights));
        weightless |= weights == 0;
    }
    *a.weights.weightless |= weightless;
}

static void kept_weighted_mean_f64(char *restrict target, const char *restrict source, int64_t count,
                                   const tr_map_args *args)
{
    const tr_map_args a = *args;
    for (int64_t i = 0; i < count; i++) {
        const wide weights = unpack_wide(PLANE(double, 2), PLANE(uint64_t, 3));
        TARGET(double, 0) = tidy_f64(wide_quotient(LOAD_WIDE(PLANE), weights));
        *a.weights.weightless |= weights.high == 0;
    }
}

TR_WEIGHTED_MAPS(EXPORT_MAP)
