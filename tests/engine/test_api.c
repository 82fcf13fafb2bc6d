/* Errors, plans and settings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

static const int64_t shape[] = {2, 3};
static const float input[] = {1, 2, 3, 4, 5, 6};
static const tr_request sum = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 2, .shape = shape};

static void expect_error(tr_status status, tr_status expected, const char *words)
{
    assert_int_equal(status, expected);
    if (!strstr(tr_last_error(), words))
        fail_msg("\"%s\" lacks \"%s\"", tr_last_error(), words);
}

#define REFUSED(expected, words, ...)                                                                                  \
    do {                                                                                                               \
        tr_request r = sum;                                                                                            \
        float output[6] = {-1};                                                                                        \
        expect_error((__VA_ARGS__, tr_reduce(&r, input, NULL, output)), expected, words);                              \
        assert_true(output[0] == -1);                                                                                  \
    } while (0)

static void bad_shapes_and_axes_are_named(void **state)
{
    (void)state;
    REFUSED(TR_INVALID_ARGUMENT, "99 is not an operator", r.op = (tr_op)99);
    REFUSED(TR_INVALID_ARGUMENT, "0 is not an element type", r.dtype = TR_NO_DTYPE);
    REFUSED(TR_INVALID_ARGUMENT, "rank 65", r.rank = 65);
    REFUSED(TR_INVALID_ARGUMENT, "shape is NULL", r.shape = NULL);
    REFUSED(TR_INVALID_ARGUMENT, "size -3 of axis 1", r.shape = (int64_t[]){2, -3});
    REFUSED(TR_AXIS_OUT_OF_RANGE, "axis -3 is out of range for rank 2", r.axes = (int[]){-3}, r.axis_count = 1);
    REFUSED(TR_INVALID_ARGUMENT, "axis 0 is named twice", r.axes = (int[]){0, -2}, r.axis_count = 2);
    REFUSED(TR_INVALID_ARGUMENT, "axes is NULL", r.axis_count = 1);
    REFUSED(TR_EMPTY_REDUCTION, "axis 1 has size 0", r.op = TR_MAX, r.shape = (int64_t[]){2, 0});
}

static void impossible_sizes_are_named(void **state)
{
    (void)state;
    REFUSED(TR_TOO_LARGE, "size 9223372036854775807 of axis 1", r.shape = (int64_t[]){2, INT64_MAX});
    REFUSED(TR_TOO_LARGE, "stride -9223372036854775808 of axis 0", r.strides = (int64_t[]){INT64_MIN, 4});
    REFUSED(TR_TOO_LARGE, "limit of 2^41", r.op = TR_MEAN, r.dtype = TR_INT64, r.shape = (int64_t[]){1 << 21, 1 << 21});
}

static void bad_options_are_named(void **state)
{
    (void)state;
    REFUSED(TR_INVALID_ARGUMENT, "thread count -1", r.threads = -1);
    REFUSED(TR_INVALID_ARGUMENT, "max takes no type", r.op = TR_MAX, r.cast_to = TR_INT8);
    REFUSED(TR_INVALID_ARGUMENT, "mean takes no initial", r.op = TR_MEAN, r.initial = input);
    REFUSED(TR_INVALID_ARGUMENT, "needs an initial", r.op = TR_MIN, r.mask_strides = shape);
    REFUSED(TR_INVALID_ARGUMENT, "the mask is NULL", r.mask_strides = shape);
    REFUSED(TR_INVALID_ARGUMENT, "output stride 2 of axis 1", r.axes = (int[]){0}, r.axis_count = 1,
            r.output_strides = (int64_t[]){2});

    float output = 0;
    expect_error(tr_reduce(NULL, input, NULL, &output), TR_INVALID_ARGUMENT, "request is NULL");
    expect_error(tr_reduce(&sum, NULL, NULL, &output), TR_INVALID_ARGUMENT, "input is NULL");
    expect_error(tr_reduce(&sum, input, NULL, NULL), TR_INVALID_ARGUMENT, "output is NULL");
    expect_error(tr_reduce(&sum, input, input, &output), TR_INVALID_ARGUMENT, "no mask strides");
    expect_error(tr_set_num_threads(1025), TR_INVALID_ARGUMENT, "1025");
    expect_error(tr_set_isa("mmx"), TR_UNSUPPORTED, "\"mmx\"");
}

/* Each request differs from the last in one thing, and they are more than a thread keeps. */
static void remembered_plans_are_told_apart(void **state)
{
    (void)state;
    for (int round = 0; round < 3; round++) {
        tr_request r = sum;
        float y[3] = {0};
#define GIVES(expected, mask, ...) assert_true((__VA_ARGS__, tr_reduce(&r, input, mask, y)) == TR_OK && (expected))
        const int64_t smaller[] = {2, 2}, strides[] = {4, 8}, by_row[] = {1, 0}, by_column[] = {0, 1}, apart[] = {8};
        const int axes[] = {0, 1};
        GIVES(y[0] == 21, NULL, (void)0);
        GIVES(y[0] == 10, NULL, r.shape = smaller);
        GIVES(y[0] == 24, NULL, r.op = TR_PROD);
        GIVES(y[0] == 3 && y[1] == 8, NULL, r.axes = axes, r.axis_count = 1);
        GIVES(y[0] == 2 && y[1] == 12, NULL, r.axes = axes + 1);
        GIVES(y[0] == 3 && y[1] == 8, NULL, r.strides = strides);
        GIVES(y[0] == 6 && y[1] == 16, NULL, r.initial = &input[1]);
        GIVES(y[0] == 9 && y[1] == 24, NULL, r.initial = &input[2]);
        GIVES(y[0] == 9 && y[1] == 3, "\1", r.mask_strides = by_row);
        GIVES(y[0] == 3 && y[1] == 6, "\1", r.mask_strides = by_column);
        GIVES(y[0] == 3 && y[2] == 6, "\1", r.output_strides = apart);
    }
}

/* The linker for Windows cannot wrap a function of the C library. */
#ifndef _WIN32
/* The linker sends the library's allocations here. */
static int allocations;
void *__real_malloc(size_t bytes); // NOLINT(bugprone-reserved-identifier,cert-*)
void *__wrap_malloc(size_t bytes); // NOLINT(bugprone-reserved-identifier,cert-*)
void *__wrap_malloc(size_t bytes)  // NOLINT(bugprone-reserved-identifier,cert-*)
{
    allocations++;
    return __real_malloc(bytes);
}

static void note_progress(void *context, int64_t done, int64_t total)
{
    int64_t *reports = context;
    assert_true(done > reports[1] && done <= total);
    reports[0]++;
    reports[1] = done;
}

static void a_plan_runs_again_without_allocating(void **state)
{
    (void)state;
    const tr_request request = {.op = TR_SUM,
                                .dtype = TR_INT32,
                                .rank = 1,
                                .shape = (int64_t[]){1 << 24},
                                .strides = (int64_t[]){0},
                                .threads = 2};
    tr_plan *plan = NULL;
    assert_int_equal(tr_plan_create(&request, &plan), TR_OK);
    const size_t bytes = tr_plan_workspace_bytes(plan);
    char *workspace = malloc(bytes + 1);
    int64_t total = 0;
    int64_t reports[2] = {0};
    allocations = 0;
    assert_int_equal(tr_plan_execute(plan, &(int32_t){3}, NULL, &total, workspace + 1, bytes), TR_OK);
    assert_int_equal(total, 3 << 24);
    assert_int_equal(
        tr_plan_execute_with_progress(plan, &(int32_t){-1}, NULL, &total, workspace, bytes, note_progress, reports),
        TR_OK);
    assert_true(total == -(1 << 24) && reports[0] > 0);
    assert_int_equal(allocations, 0);
    expect_error(tr_plan_execute(plan, input, NULL, &total, workspace, 7), TR_INVALID_ARGUMENT, "has 7 bytes");
    free(workspace);
    tr_plan_free(plan);
}
#endif

static void the_workspace_does_not_grow_with_the_input(void **state)
{
    (void)state;
    uint64_t random = 5;
    for (int i = 0; i < 20000; i++) {
        int64_t sizes[6];
        const int rank = 1 + i % 6;
        for (int axis = 0, bits_left = 40; axis < rank; axis++) {
            const int bits = (int)random_below(&random, bits_left + 1);
            sizes[axis] = 1 + random_below(&random, (int64_t)1 << bits);
            bits_left -= bits;
        }
        const tr_dtype dtype = (tr_dtype)(1 + random_below(&random, dtype_count()));
        trial t;
        trial_init(&t, 0, (tr_op)(1 + i % op_count()), dtype, rank, sizes, random_next(&random));
        if (random_below(&random, 2))
            scramble_strides(&random, rank, sizes, tr_dtype_size(t.request.dtype), true, t.input.strides);
        t.request.threads = 1 + (int)random_below(&random, 8);
        bool tensor_is_huge = false;
        for (int axis = 0; axis < rank; axis++)
            tensor_is_huge |= sizes[axis] * llabs(t.input.strides[axis]) > 1 << 30;
        tr_plan *plan = NULL;
        assert_int_equal(tr_plan_create(&t.request, &plan), TR_OK);
        if (tr_plan_workspace_bytes(plan) / (size_t)t.request.threads > (tensor_is_huge ? 512 << 20 : 48 << 20))
            fail_msg("request %d, %s of %s, needs %zu bytes", i, tr_op_name(t.request.op),
                     tr_dtype_name(t.request.dtype), tr_plan_workspace_bytes(plan));
        tr_plan_free(plan);
    }
}

static void settings_change_and_return(void **state)
{
    (void)state;
    const int threads = tr_get_num_threads();
    const char *isa = tr_get_isa();
    assert_true(tr_set_num_threads(threads + 1) == TR_OK && tr_get_num_threads() == threads + 1);
    assert_true(tr_set_num_threads(0) == TR_OK && tr_get_num_threads() == threads);
    assert_true(tr_set_isa("Portable") == TR_OK && strcmp(tr_get_isa(), "portable") == 0);
    assert_true(tr_set_isa(NULL) == TR_OK && strcmp(tr_get_isa(), isa) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_shapes_and_axes_are_named),
        cmocka_unit_test(impossible_sizes_are_named),
        cmocka_unit_test(bad_options_are_named),

        cmocka_unit_test(remembered_plans_are_told_apart),
#ifndef _WIN32
        cmocka_unit_test(a_plan_runs_again_without_allocating),
#endif
        cmocka_unit_test(the_workspace_does_not_grow_with_the_input),
        cmocka_unit_test(settings_change_and_return),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
