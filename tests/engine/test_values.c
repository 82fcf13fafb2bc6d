/* Special values, and results known without the reference. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static element reduce_all(tr_op op, tr_dtype dtype, const double *values, int64_t period, int64_t count)
{
    const size_t size = tr_dtype_size(dtype);
    char *input = malloc((size_t)count * size + 1);
    for (int64_t i = 0; i < count; i++)
        element_store(input + (size_t)i * size, size, false, element_from_double(dtype, values[i % period]));
    element result = 0;
    const tr_request request = {.op = op, .dtype = dtype, .rank = 1, .shape = &count};
    assert_int_equal(tr_reduce(&request, input, NULL, &result), TR_OK);
    free(input);
    return result;
}

#define EXPECT(expected, op, dtype, count, ...)                                                                        \
    assert_int_equal(reduce_all(op, dtype, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / 8, count),       \
                     element_from_double(dtype, expected))

static void small_floats_accumulate_in_float32(void **state)
{
    (void)state;
    EXPECT(3000, TR_SUM, TR_FLOAT16, 3000, 1);
    EXPECT(1000, TR_SUM, TR_BFLOAT16, 1000, 1);
    EXPECT(INFINITY, TR_SUM, TR_FLOAT16, 70000, 1);
    EXPECT(300, TR_MEAN, TR_FLOAT16, 300, 300);
}

static void passing_overflow_spoils_nothing(void **state)
{
    (void)state;
    EXPECT(3e38, TR_MEAN, TR_FLOAT32, 2, 3e38);
    EXPECT(1.5e308, TR_MEAN, TR_FLOAT64, 1 << 18, 1.5e308);
    EXPECT(0x1p100, TR_PROD, TR_FLOAT32, 3, 0x1p100, 0x1p-100, 0x1p100);
    EXPECT(1, TR_PROD, TR_FLOAT32, 260, 2, 0.5);
    EXPECT(1, TR_PROD, TR_FLOAT64, 1 << 18, 0x1p1000, 0x1p-1000);
    EXPECT(0, TR_PROD, TR_FLOAT64, 1000, 1e300, 1e300, 1e300, 1e300, 0);
    EXPECT(0x1p-149, TR_PROD, TR_FLOAT32, 2, 0x1p-100, 0x1p-49);
}

static void variances_survive_their_means(void **state)
{
    (void)state;
    EXPECT(0.25, TR_VAR, TR_FLOAT32, 2, 1e7, 1e7 + 1);
    EXPECT(0, TR_STD, TR_FLOAT64, 365, 0.1);
    EXPECT(0x1.8p127, TR_STD, TR_FLOAT32, 2, 0x1.8p127, -0x1.8p127);
    EXPECT(0x1p127, TR_STD, TR_FLOAT32, 5, 0x1.4p127, 0x1.4p127, 0x1.4p127, 0x1.4p127, -0x1.4p127);
}

/* Such elements send a variance through its corrections, and move its centres, in Base and in Group plans. */
static void variances_of_close_elements(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_VAR, TR_NANSTD, TR_MEAN_VAR};
    static const int64_t shapes[][2] = {{40001, 3}, {3, 40001}, {37, 3001}, {1201, 111}};
    for (uint64_t seed = 0; seed < 192; seed++) {
        if (!case_is_drawn())
            continue;
        trial t;
        trial_init(&t, seed, ops[seed % 3], seed / 8 % 2 ? TR_FLOAT32 : TR_FLOAT64, 2, shapes[seed % 4],
                   1 + seed / 4 % 2);
        t.every_thread_count = true;
        if (seed % 5 == 0) {
            scramble_strides(&t.random, 2, t.shape, 1, true, t.mask.strides);
            t.request.mask_strides = t.mask.strides;
        }
        trial_fill(&t, FILL_CLOSE);
        trial_check(&t);
        trial_free(&t);
    }
}

static void zeros_keep_their_signs(void **state)
{
    (void)state;
    for (tr_dtype dtype = TR_FLOAT16; tr_dtype_name(dtype); dtype++) {
        EXPECT(0.0, TR_SUM, dtype, 40, -0.0);
        EXPECT(-0.0, TR_PROD, dtype, 2, -0.0, 1);
        EXPECT(0.0, TR_MAX, dtype, 40, -0.0, 0.0, -0.0);
        EXPECT(-0.0, TR_MAX, dtype, 40, -0.0, -1);
        EXPECT(-0.0, TR_MIN, dtype, 40, 0.0, -0.0, 0.0);
        EXPECT(NAN, TR_MEAN, dtype, 0, 1);
        EXPECT(1, TR_PROD, dtype, 0, 5);
    }
}

static void a_column_sum_is_pairwise(void **state)
{
    (void)state;
    const int64_t shape[] = {20000000, 2};
    const float tenth = 0.1F;
    const tr_request request = {.op = TR_MEAN,
                                .dtype = TR_FLOAT32,
                                .rank = 2,
                                .shape = shape,
                                .strides = (int64_t[]){0, 0},
                                .axes = (int[]){0},
                                .axis_count = 1};
    float means[2];
    assert_int_equal(tr_reduce(&request, &tenth, NULL, means), TR_OK);
    assert_true(fabsf(means[0] - tenth) < 2e-8F && means[1] == means[0]);
}

/* Row or column i has the odd value at place i, so one call tries it in every lane. */
static void check_diagonal(tr_op op, tr_dtype dtype, int64_t length, uint64_t axes, element odd)
{
    if (!case_is_drawn())
        return;
    const size_t size = tr_dtype_size(dtype);
    trial t;
    trial_init(&t, (uint64_t)length, op, dtype, 2, (int64_t[]){length < 33 ? 33 : length, length}, axes);
    trial_fill(&t, FILL_ORDINARY);
    for (int64_t i = 0; i < t.shape[0]; i++)
        element_store(t.input.origin + (size_t)(i * length + i % length) * size, size, false, odd);
    trial_check(&t);
    trial_free(&t);
}

static void nan_in_every_lane(void **state)
{
    (void)state;
    static const int64_t lengths[] = {2, 3, 7, 16, 31, 150};
    for (tr_dtype dtype = TR_FLOAT16; tr_dtype_name(dtype); dtype++) {
        const element infinity = element_from_double(dtype, INFINITY);
        const element sign = element_from_double(dtype, -0.0);
        const element odd[] = {infinity + 1, (infinity + 1) | sign, sign - 1, sign | (sign - 1), infinity | sign};
        for (tr_op op = TR_SUM; tr_op_name(op); op++)
            for (size_t i = 0; i < sizeof odd / sizeof *odd; i++)
                for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
                    check_diagonal(op, dtype, lengths[k], 2, odd[i]);
                    if (lengths[k] > 30)
                        check_diagonal(op, dtype, lengths[k], 1, odd[i]);
                }
    }
}

/* Once a value that nothing can beat is found, later input is skipped; an earlier one must still win. */
static void the_first_unbeatable_value_wins(void **state)
{
    (void)state;
    static const tr_dtype dtypes[] = {TR_BOOL, TR_UINT8, TR_FLOAT16, TR_UINT64};
    for (uint64_t seed = 0; seed < 32; seed++) {
        const tr_dtype dtype = dtypes[seed % 4];
        const size_t size = tr_dtype_size(dtype);
        const int64_t count = (seed < 2 ? 9000000 : 600000) / (int64_t)size;
        trial t;
        trial_init(&t, seed, TR_ARGMAX, dtype, 1, &count, 1);
        t.request.byte_swapped = seed % 3 == 2;
        t.every_thread_count = true;
        trial_fill(&t, FILL_ORDINARY);
        memset(t.input.origin, 0, (size_t)count * size);
        for (int i = 0; i < 4; i++)
            memset(t.input.origin + (size_t)random_below(&t.random, count >> seed % 5) * size, 0xff, size);
        trial_check(&t);
        trial_free(&t);
    }
}

static void every_cast(void **state)
{
    (void)state;
    for (tr_dtype from = TR_BOOL; tr_dtype_name(from); from++)
        for (tr_dtype to = TR_BOOL; tr_dtype_name(to); to++)
            for (int way = 0; way < 6; way++) {
                static const tr_op ops[] = {TR_SUM, TR_MEAN, TR_PROD};
                trial t;
                trial_init(&t, from * 16 + to, ops[way % 3], from, 2, (int64_t[]){600, 1 + way / 3 * 2}, 2);
                t.request.cast_to = to;
                trial_fill(&t, way < 3 ? FILL_BITS : FILL_ORDINARY);
                trial_check(&t);
                trial_free(&t);
            }
}

static void every_small_float_survives(void **state)
{
    (void)state;
    for (tr_dtype dtype = TR_FLOAT16; dtype; dtype = dtype == TR_FLOAT16 ? TR_BFLOAT16 : TR_NO_DTYPE)
        for (tr_op op = TR_SUM; tr_op_name(op); op++) {
            trial t;
            trial_init(&t, 0, op, dtype, 1, (int64_t[]){65536}, 0);
            trial_fill(&t, FILL_BITS);
            for (size_t bits = 0; bits < 65536; bits++)
                element_store(t.input.origin + 2 * bits, 2, false, bits);
            trial_check(&t);
            trial_free(&t);
        }
}

static void the_callers_rounding_is_ignored_and_kept(void **state)
{
    (void)state;
    static float values[1 << 17];
    uint64_t random = 1;
    const int64_t count = sizeof values / sizeof *values;
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)random_unit(&random) * (i % 2 ? 1e-39F : 1e-36F);
    const tr_request request = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 1, .shape = &count, .threads = 3};
    element usual = 0;
    element unusual = 0;
    assert_int_equal(tr_reduce(&request, values, NULL, &usual), TR_OK);

    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040); /* flush subnormal results and operands to zero */
    const unsigned control = _mm_getcsr();
#endif
    assert_int_equal(tr_reduce(&request, values, NULL, &unusual), TR_OK);
#ifdef __x86_64__
    assert_int_equal(_mm_getcsr(), control);
#endif
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetenv(FE_DFL_ENV);
    assert_int_equal(usual, unusual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_floats_accumulate_in_float32),
        cmocka_unit_test(passing_overflow_spoils_nothing),
        cmocka_unit_test(variances_survive_their_means),
        cmocka_unit_test(variances_of_close_elements),
        cmocka_unit_test(zeros_keep_their_signs),
        cmocka_unit_test(a_column_sum_is_pairwise),
        cmocka_unit_test(nan_in_every_lane),
        cmocka_unit_test(the_first_unbeatable_value_wins),
        cmocka_unit_test(every_cast),
        cmocka_unit_test(every_small_float_survives),
        cmocka_unit_test(the_callers_rounding_is_ignored_and_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
