/* Quantiles against a sort, bit for bit, on guarded memory and every instruction set. An argument multiplies the number
 * of random cases. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/settings.h"
#include "cpu/quantile/brackets.h"
#include "cpu/quantile/choose.h"
#include "quantile_reference.h"
#include "trial.h"

enum { MOST_THREADS = 16, MOST_QUANTILES = 1200, METHODS = TR_QUANTILE_NEAREST + 1, UNTOUCHED = 0x5a };

static int effort = 1;

typedef enum pattern { RANDOM, BITS, SPECIAL, CLOSE, SORTED, REVERSED, ORGAN_PIPE, CONSTANT, FEW, PATTERNS } pattern;

typedef struct quantile_trial {
    trial t;
    double q[MOST_QUANTILES];
    tr_quantiles quantiles;
    tr_quantile_groups groups; /* There are none if `starts` is NULL. */
} quantile_trial;

static int64_t count_of(const trial *t)
{
    int64_t count = 1;
    for (int axis = 0; axis < t->request.rank; axis++)
        count *= t->shape[axis];
    return count;
}

static void store(const trial *t, int64_t index, element bits)
{
    char *p = t->input.origin;
    for (int axis = t->request.rank - 1; axis >= 0; index /= t->shape[axis--])
        p += index % t->shape[axis] * t->input.strides[axis];
    element_store(p, tr_dtype_size(t->request.dtype), t->request.byte_swapped, bits);
}

static element element_of(trial *t, pattern kind, int64_t i, int64_t count)
{
    const tr_dtype dtype = t->request.dtype;
    const double range = tr_dtype_size(dtype) == 1 ? 100 : 30000;
    const double ramp = range * (double)i / (double)count;
    if (kind == BITS || kind == SPECIAL)
        return random_element(&t->random, TR_MAX, dtype, kind == BITS ? FILL_BITS : i % 3 ? FILL_SPARSE : FILL_EXTREME);
    if (kind == CLOSE)
        return element_from_double(dtype, 64) + (element)random_below(&t->random, tr_dtype_size(dtype) > 2 ? 3000 : 9);
    return element_from_double(dtype, kind == RANDOM       ? range * (random_unit(&t->random) - 0.25)
                                      : kind == SORTED     ? ramp
                                      : kind == REVERSED   ? range - ramp
                                      : kind == ORGAN_PIPE ? fabs(2 * ramp - range)
                                      : kind == CONSTANT
                                          ? 7
                                          : (double)random_below(&t->random, 2 + (int64_t)(t->seed % 4)));
}

/* Starts a trial with random options. Its strides are dense unless it is `scrambled`. */
static void start(quantile_trial *qt, uint64_t seed, int rank, const int64_t *shape, uint64_t axes, int quantiles,
                  bool scrambled)
{
    trial *t = &qt->t;
    uint64_t *random = &t->random;
    const tr_dtype dtype = (tr_dtype)(1 + seed % (uint64_t)dtype_count());
    trial_init(t, seed, TR_MAX, dtype, rank, shape, axes);
    if (scrambled)
        scramble_strides(random, rank, shape, tr_dtype_size(dtype), true, t->input.strides);
    t->request.byte_swapped = scrambled && random_below(random, 4) == 0;
    if (random_below(random, 4) == 0) {
        scramble_strides(random, rank, shape, 1, true, t->mask.strides);
        t->request.mask_strides = t->mask.strides;
    }
    for (int i = 0; i < quantiles; i++)
        qt->q[i] = random_below(random, 2) && i < 4 ? (double)random_below(random, 5) / 4 : random_unit(random);
    qt->quantiles = (tr_quantiles){.q = qt->q,
                                   .count = quantiles,
                                   .method = (tr_quantile_method)random_below(random, METHODS),
                                   .skip_nan = random_below(random, 4) > 0};
    if (random_below(random, 4) == 0 || count_of(t) == 0)
        qt->quantiles.result_dtype = (tr_dtype)(TR_FLOAT16 + random_below(random, 4));
    qt->groups = (tr_quantile_groups){0};

    trial_fill(t, FILL_BITS);
    const pattern kind = random_below(random, 3) ? (pattern)random_below(random, PATTERNS) : RANDOM;
    const double nan_shares[] = {0, 0, 0.001, 0.3, 0.97};
    const double nan_share = is_float(dtype) ? nan_shares[random_below(random, 5)] : 0;
    for (int64_t i = 0, count = count_of(t); i < count; i++)
        store(t, i, random_unit(random) < nan_share ? element_from_double(dtype, NAN) : element_of(t, kind, i, count));
}

static tr_status run(const quantile_trial *qt, char *output, int64_t *fewest)
{
    const trial *t = &qt->t;
    if (!qt->groups.starts)
        return tr_quantile(&t->request, &qt->quantiles, t->input.origin, t->mask.origin, output, fewest);
    tr_problem problem;
    tr_machine machine;
    assert_true(!tr_check_quantiles(&t->request, &qt->quantiles, &problem) && !tr_machine_for(&t->request, &machine));
    return tr_cpu_quantile(&t->request, &qt->quantiles, &problem, &machine, &qt->groups, t->input.origin,
                           t->mask.origin, output, fewest);
}

/* The results have an axis of quantiles, one of groups, and the kept ones. Nothing between them may be written. */
static void check(quantile_trial *qt)
{
    trial *t = &qt->t;
    tr_result_info info;
    assert_int_equal(tr_describe_quantiles(&t->request, &qt->quantiles, &info), TR_OK);
    const size_t size = tr_dtype_size(info.dtype);
    const tr_quantile_groups *groups = qt->groups.starts ? &qt->groups : NULL;
    int64_t shape[TR_MAX_RANK] = {info.outputs, groups ? groups->count : 1};
    memcpy(shape + 2, info.shape, (size_t)info.rank * sizeof *shape);
    trial out;
    trial_init(&out, t->seed, TR_MAX, info.dtype, info.rank + 2, shape, 0);
    const bool scattered = random_below(&t->random, 3) == 0;
    if (scattered)
        scramble_strides(&t->random, info.rank + 2, shape, size, false, out.input.strides);
    if (scattered || groups) {
        qt->quantiles.output_stride = out.input.strides[0];
        qt->groups.output_stride = out.input.strides[1];
        t->request.output_strides = out.input.strides + 2;
    }
    trial_fill(&out, FILL_BITS);
    const guarded *memory = &out.input.memory;
    const int64_t count = count_of(&out);
    element *results = calloc((size_t)count + 1, sizeof *results);
    const int64_t fewest =
        reference_quantiles(&t->request, &qt->quantiles, groups, t->input.origin, t->mask.origin, info.dtype, results);
    memset(memory->data, UNTOUCHED, memory->bytes);
    for (int64_t i = 0; i < count; i++)
        store(&out, i, results[i]);
    char *expected = memcpy(malloc(memory->bytes + 1), memory->data, memory->bytes);

    for (int isa = 0; use_isa(isa); isa++) {
        for (int turn = 0; turn < 2; turn++) {
            t->request.threads = turn ? count_of(t) < 1 << 16 ? 2 + (int)random_below(&t->random, 4) : MOST_THREADS : 1;
            memset(memory->data, UNTOUCHED, memory->bytes);
            int64_t given = -1;
            assert_int_equal(run(qt, out.input.origin, &given), TR_OK);
            if (given != fewest || memcmp(memory->data, expected, memory->bytes) != 0) {
                trial_describe(t);
                fail_msg("%d quantiles by %s differ; fewest is %" PRId64 " for %" PRId64, qt->quantiles.count,
                         tr_quantile_method_name(qt->quantiles.method), given, fewest);
            }
        }
    }
    free(expected);
    free(results);
    trial_free(&out);
    trial_free(t);
}

static int64_t draw_size(uint64_t *random, double fewest_bits, double most_bits)
{
    return (int64_t)exp2(fewest_bits + (most_bits - fewest_bits) * random_unit(random));
}

static void start_any_shape(quantile_trial *qt, uint64_t seed, double most_bits)
{
    uint64_t random = ~seed;
    const int rank = (int)random_below(&random, 5);
    int64_t shape[4];
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = random_below(&random, 40) ? draw_size(&random, 0, most_bits) : 0;
        most_bits -= log2((double)shape[axis] + 0.5);
        most_bits = fmax(most_bits, 1.6);
    }
    const int quantiles = random_below(&random, 30) ? (int)draw_size(&random, 0, 2.5) : (int)random_below(&random, 40);
    start(qt, seed, rank, shape, random_next(&random), quantiles, random_below(&random, 2));
}

static void any_shape_and_strides(void **state)
{
    (void)state;
    quantile_trial qt;
    for (uint64_t seed = 0; seed < 1500U * (unsigned)effort; seed++) {
        if (!case_is_drawn())
            continue;
        start_any_shape(&qt, seed, seed % 16 ? 11 : 16);
        check(&qt);
    }
}

/* Every size of network, and every tail of a vector in a selection. */
static void every_short_length(void **state)
{
    (void)state;
    quantile_trial qt;
    for (int64_t length = 1; length <= 2100; length += length < 140 ? 1 : length / 11) {
        for (int turn = 0; turn < (length < 140 ? 6 : 2) * effort && case_is_drawn(); turn++) {
            const int64_t slices = turn % 3 == 2 ? 1 : 29 + length % 8;
            const int64_t shapes[2][2] = {{length, slices}, {slices, length}};
            start(&qt, (uint64_t)(7 * length + 2 * turn), 2, shapes[turn % 2], 1U << turn % 2, 1 + turn % 5, false);
            check(&qt);
        }
    }
}

/* Says which method a trial gets on so many threads. */
static const tr_method *method_of(const quantile_trial *qt, int threads, tr_bracket_sizes *sizes)
{
    tr_request request = qt->t.request;
    request.threads = threads;
    tr_problem problem;
    tr_machine machine;
    assert_true(!tr_check_quantiles(&request, &qt->quantiles, &problem) && !tr_machine_for(&request, &machine));
    tr_wanted ascending[MOST_QUANTILES];
    tr_sort_quantiles(&qt->quantiles, ascending);
    tr_quantile_job job;
    int64_t whole[2];
    tr_describe_job(&job, &request, &qt->quantiles, &problem, &machine, NULL, qt->t.input.origin, NULL, NULL, whole);
    job.ascending = ascending;
    *sizes = tr_size_brackets(&job, problem.reduced_count, 1);
    return tr_plan_group(&job, 0).method;
}

static void long_slices(void **state)
{
    (void)state;
    static const int quantile_counts[] = {1, 2, 3, 1, 8, 40, MOST_QUANTILES};
    quantile_trial qt;
    int by_brackets = 0;
    int by_digits = 0;
    for (uint64_t seed = 0; seed < 56U * (unsigned)effort; seed++) {
        uint64_t random = ~seed;
        const int64_t slices = seed % 3 ? 1 : draw_size(&random, 1, 3.5);
        const int64_t length = slices > 1 ? draw_size(&random, 14, 15) : draw_size(&random, 17, 17.5);
        const int64_t shapes[2][2] = {{length, slices}, {slices, length}};
        if (seed >= 14 && !case_is_drawn())
            continue;
        start(&qt, seed, 2, shapes[seed % 2], 1U << seed % 2, quantile_counts[seed % 7], seed % 5 == 0);
        const tr_method *method = method_of(&qt, MOST_THREADS, &(tr_bracket_sizes){0});
        by_brackets += method == &tr_by_brackets;
        by_digits += method == &tr_by_digits;
        check(&qt);
    }
    assert_true(by_brackets > 0 && by_digits > 0);
}

/* The sampled elements are all far above the rest, all far below, or so far apart that the bracket overflows. */
static void a_sample_that_misleads(void **state)
{
    (void)state;
    quantile_trial qt;
    for (uint64_t seed = 0; seed < 3U * (unsigned)dtype_count(); seed++) {
        const int64_t length = 70000;
        start(&qt, seed, 1, &length, 1, 1, false);
        qt.q[0] = 0.5;
        tr_bracket_sizes sizes = {0};
        for (int isa = 0; use_isa(isa); isa++)
            assert_true(method_of(&qt, 1, &sizes) == &tr_by_brackets);
        const tr_dtype dtype = qt.t.request.dtype;
        for (int64_t i = 0; i < length; i++)
            store(&qt.t, i, element_from_double(dtype, 50 + (seed % 2 ? 10 : 1e-9) * random_unit(&qt.t.random)));
        for (int64_t i = 0; i < sizes.sample; i++)
            store(&qt.t, tr_sample_position(i, sizes.step),
                  element_from_double(dtype, seed % 3 == 0 || (seed % 3 == 1 && i % 2) ? 100 : 0));
        check(&qt);
    }
}

/* Each key is twice the one before it, many times over, so a split at a sampled key or at the middle of the bounds is
 * often lopsided. */
static void keys_of_every_size(void **state)
{
    (void)state;
    quantile_trial qt;
    for (uint64_t seed = 0; seed < (unsigned)dtype_count(); seed++) {
        const int64_t length = 9000;
        start(&qt, seed, 1, &length, 1, 50, false);
        for (int64_t i = 0; i < length; i++)
            store(&qt.t, i, (element)1 << __builtin_ctzll((unsigned long long)i + 1));
        check(&qt);
    }
}

static void groups_of_positions(void **state)
{
    (void)state;
    quantile_trial qt;
    for (uint64_t seed = 0; seed < 300U * (unsigned)effort; seed++) {
        if (!case_is_drawn())
            continue;
        start_any_shape(&qt, seed, seed % 8 ? 11 : 18);
        uint64_t *random = &qt.t.random;
        tr_problem problem;
        assert_int_equal(tr_check_quantiles(&qt.t.request, &qt.quantiles, &problem), TR_OK);
        const int64_t length = problem.reduced_count;
        const int64_t count = draw_size(random, 0, problem.kept_count > 100 ? 2 : 8);
        int64_t *starts = calloc((size_t)count + 1, sizeof *starts);
        int64_t *members = calloc((size_t)length + 1, sizeof *members);
        for (int64_t group = 0; group < count; group++)
            starts[group + 1] = starts[group] + random_below(random, 1 + (length - starts[group]) / (1 + count / 16));
        for (int64_t i = 0; i < length; i++)
            members[i] = random_below(random, length);
        qt.groups = (tr_quantile_groups){count, starts, seed % 3 ? members : NULL, 0};
        check(&qt);
        free(starts);
        free(members);
    }
}

static void weights(void **state)
{
    (void)state;
    quantile_trial qt;
    for (uint64_t seed = 0; seed < 260U * (unsigned)effort; seed++) {
        start_any_shape(&qt, seed, seed % 16 ? 9 : 15);
        trial w;
        trial_init(&w, seed, TR_MAX, TR_FLOAT64, qt.t.request.rank, qt.t.shape, 0);
        scramble_strides(&w.random, w.request.rank, w.shape, sizeof(double), false, w.input.strides);
        trial_fill(&w, FILL_BITS);
        for (int64_t i = 0; i < count_of(&w); i++)
            store(&w, i,
                  element_from_double(TR_FLOAT64, (double)(1 + random_below(&w.random, 4)) / (seed % 2 ? 1 : 10)));
        qt.quantiles.method = TR_QUANTILE_INVERTED_CDF;
        qt.quantiles.weights = w.input.origin;
        qt.quantiles.weight_strides = w.input.strides;
        check(&qt);
        trial_free(&w);
    }
}

static double one_quantile(tr_dtype dtype, const void *input, int64_t length, double q)
{
    double result = 0;
    const tr_request request = {.dtype = dtype, .rank = 1, .shape = &length};
    const tr_quantiles quantiles = {.q = &q, .count = 1, .result_dtype = TR_FLOAT64};
    assert_int_equal(tr_quantile(&request, &quantiles, input, NULL, &result, NULL), TR_OK);
    return result;
}

static void interpolation_stays_in_range(void **state)
{
    (void)state;
    assert_true(one_quantile(TR_FLOAT64, (double[]){1, 2, INFINITY}, 3, 0.5) == 2);
    assert_true(one_quantile(TR_FLOAT64, (double[]){1, INFINITY}, 2, 0.1) == INFINITY);
    assert_true(one_quantile(TR_FLOAT64, (double[]){-INFINITY, -INFINITY}, 2, 0.7) == -INFINITY);
    assert_true(isnan(one_quantile(TR_FLOAT64, (double[]){-INFINITY, INFINITY}, 2, 0.5)));
    assert_true(one_quantile(TR_FLOAT64, (double[]){-0x1p1023, 0x1p1023}, 2, 0.75) == 0x1p1022);
    assert_true(one_quantile(TR_FLOAT64, (double[]){0x1p1023, 0x1.8p1023}, 2, 0.5) == 0x1.4p1023);
    assert_true(one_quantile(TR_FLOAT64, (double[]){0x1p-1074, 0x1p-1074}, 2, 0.5) == 0x1p-1074);
    assert_true(one_quantile(TR_INT8, (int8_t[]){-100, 100}, 2, 0.5) == 0);
    assert_false(signbit(one_quantile(TR_FLOAT32, (float[]){-0.0F}, 1, 0.5)));
}

static void refused(tr_request request, tr_quantiles quantiles, tr_status status, const char *words)
{
    static const int32_t input[] = {1, 2, 3, 4};
    double output[4] = {7, 7, 7, 7};
    assert_int_equal(tr_quantile(&request, &quantiles, input, NULL, output, NULL), status);
    if (!strstr(tr_last_error(), words))
        fail_msg("\"%s\" lacks \"%s\"", tr_last_error(), words);
    assert_true(output[0] == 7 && output[1] == 7);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
#define REQUEST(...) ((tr_request){.dtype = TR_INT32, .rank = 2, .axes = (int[]){1}, .axis_count = 1, __VA_ARGS__})
#define HALVES(...) ((tr_quantiles){.q = (double[]){0.5, 0.5}, .count = 2, __VA_ARGS__})
#define WEIGHTED(...)                                                                                                  \
    HALVES(.method = TR_QUANTILE_INVERTED_CDF, .weights = (double[]){__VA_ARGS__}, .weight_strides = (int64_t[]){16, 8})
    const int64_t square[] = {2, 2};
    const tr_request sound = REQUEST(.shape = square);
    const tr_quantiles halves = HALVES(.skip_nan = false);
    refused(sound, (tr_quantiles){.q = (double[]){1.5}, .count = 1}, TR_INVALID_ARGUMENT, "1.5");
    refused(sound, (tr_quantiles){.q = (double[]){NAN}, .count = 1}, TR_INVALID_ARGUMENT, "nan");
    refused(sound, (tr_quantiles){.count = 1}, TR_INVALID_ARGUMENT, "q is NULL");
    refused(sound, (tr_quantiles){.count = -1}, TR_INVALID_ARGUMENT, "-1");
    refused(sound, HALVES(.method = (tr_quantile_method)13), TR_INVALID_ARGUMENT, "13");
    refused(sound, HALVES(.result_dtype = TR_INT8), TR_INVALID_ARGUMENT, "float type");
    refused(sound, HALVES(.output_stride = 4), TR_INVALID_ARGUMENT, "overlap");
    refused(sound, HALVES(.weights = square), TR_INVALID_ARGUMENT, "together");
    refused(sound, HALVES(.weights = square, .weight_strides = square), TR_INVALID_ARGUMENT, "not linear");
    refused(sound, WEIGHTED(1, 1, -2, 3), TR_INVALID_ARGUMENT, "-2");
    refused(sound, WEIGHTED(1, 1, 0, 0), TR_INVALID_ARGUMENT, "all zero");
    refused(sound, WEIGHTED(1, 1, 1, NAN), TR_INVALID_ARGUMENT, "nan");
    refused(REQUEST(.shape = (int64_t[]){1, (int64_t)1 << 33}), WEIGHTED(1), TR_TOO_LARGE, "2^32");
    refused(REQUEST(.shape = square, .ddof = 1), halves, TR_INVALID_ARGUMENT, "ddof");
    refused(REQUEST(.shape = square, .output_strides = (int64_t[]){8}), halves, TR_INVALID_ARGUMENT, "stride");
    refused(REQUEST(.shape = square, .mask_strides = square), halves, TR_INVALID_ARGUMENT, "mask is NULL");
    refused(REQUEST(.shape = (int64_t[]){2, 0}), HALVES(.method = TR_QUANTILE_LOWER), TR_EMPTY_REDUCTION, "int32");
    refused(REQUEST(.shape = (int64_t[]){(int64_t)1 << 56, 1}), halves, TR_TOO_LARGE, "2^56");
    refused((tr_request){.dtype = TR_INT32, .rank = -1}, halves, TR_INVALID_ARGUMENT, "rank -1");
    assert_int_equal(tr_quantile(NULL, &halves, NULL, NULL, NULL, NULL), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_describe_quantiles(&sound, NULL, NULL), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_describe_quantiles(&sound, &halves, NULL), TR_INVALID_ARGUMENT);
}

int main(int count, char **arguments)
{
    effort = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interpolation_stays_in_range),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(every_short_length),
        cmocka_unit_test(any_shape_and_strides),
        cmocka_unit_test(long_slices),
        cmocka_unit_test(a_sample_that_misleads),
        cmocka_unit_test(keys_of_every_size),
        cmocka_unit_test(groups_of_positions),
        cmocka_unit_test(weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
