/* No schedule and no thread count changes a bit. */
#include <stdlib.h>

#include "support.h"

enum { MOST_THREADS = 64, INPUT_BYTES = 20 << 20, ELEMENTS = INPUT_BYTES / 4 };

static float input[ELEMENTS];
static unsigned char mask[ELEMENTS];

/* Of many magnitudes, so that any other order of additions rounds differently. */
static int fill_input(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < ELEMENTS; i++) {
        random = random * 0x5851f42d4c957f2d + 1;
        input[i] = (float)(int32_t)(random >> 32) / (float)(1 << (random >> 20) % 24);
        mask[i] = random >> 16 & 1;
    }
    return 0;
}

/* Returns the figures of the plan on the most threads. */
static tr_explanation check(tr_request request, int step)
{
    const char *one_in = getenv("TILEREDUCE_TEST_ONE_IN"); // NOLINT(concurrency-mt-unsafe)
    if (one_in && step == 1)
        step = (int)strtol(one_in, NULL, 10);
    const void *selected = request.mask_strides ? mask : NULL;
    tr_result_info result;
    assert_ok(tr_describe_result(&request, &result));
    const size_t bytes = (size_t)result.count * tr_dtype_size(result.dtype);
    char *expected = test_malloc(bytes);
    char *found = test_malloc(bytes);
    request.threads = 1;
    assert_ok(tr_reduce(&request, input, selected, expected));
    for (request.threads = 1; request.threads <= MOST_THREADS; request.threads += step) {
        for (request.schedule = TR_BLOCK; tr_schedule_name(request.schedule); request.schedule++) {
            memset(found, 0x5a, bytes);
            assert_ok(tr_reduce(&request, input, selected, found));
            if (memcmp(found, expected, bytes) != 0)
                fail_msg("%s differs on %d threads", tr_schedule_name(request.schedule), request.threads);
        }
    }
    test_free(expected);
    test_free(found);

    /* An input too small for that many threads would prove nothing. */
    request.threads = MOST_THREADS;
    request.schedule = TR_DEFAULT_SCHEDULE;
    tr_explanation figures;
    assert_ok(tr_explain(&request, &figures, NULL));
    assert_int_equal(figures.threads, MOST_THREADS);
    return figures;
}

#define MATRIX(operator, type, rows, columns, axis)                                                                    \
    (tr_request)                                                                                                       \
    {                                                                                                                  \
        .op = (operator), .dtype = (type), .rank = 2, .shape = (int64_t[]){rows, columns}, .axes = (int[]){axis},      \
        .axis_count = 1                                                                                                \
    }

static void base_plans(void **state)
{
    (void)state;
    assert_string_equal(check(MATRIX(TR_SUM, TR_FLOAT32, 3301, 1001, 1), 1).template_name, "Base");
}

static void group_plans_with_one_result(void **state)
{
    (void)state;
    assert_string_equal(check(MATRIX(TR_SUM, TR_FLOAT32, 1, 3300001, 1), 1).template_name, "Group");
}

static void group_plans_that_combine_in_parallel(void **state)
{
    (void)state;
    assert_true(check(MATRIX(TR_SUM, TR_FLOAT32, 3301, 1001, 0), 1).combine_tasks > 1);
    assert_true(check(MATRIX(TR_MEAN, TR_FLOAT32, 51485, 101, 0), 1).combine_tasks > 1);
}

static void other_kinds_of_state(void **state)
{
    (void)state;
    check(MATRIX(TR_MAX, TR_FLOAT32, 14001, 241, 0), 9);
    check(MATRIX(TR_MEAN, TR_INT64, 27001, 61, 0), 9);
    check(MATRIX(TR_SUM, TR_INT16, 110001, 61, 0), 9);
    check(MATRIX(TR_VAR, TR_FLOAT32, 51485, 101, 0), 21);
    check(MATRIX(TR_ARGMAX, TR_FLOAT32, 51485, 101, 0), 21);
    check(MATRIX(TR_ALL, TR_INT32, 1, 3300001, 1), 9);
}

static void rescues_and_masks(void **state)
{
    (void)state;
    check(MATRIX(TR_PROD, TR_FLOAT32, 51485, 101, 0), 21);
    tr_request masked = MATRIX(TR_MEAN, TR_FLOAT32, 51485, 101, 0);
    masked.mask_strides = (int64_t[]){61, 1};
    check(masked, 21);
}

/* Each task's sum fits, so it is the combine that overflows. */
static void an_overflow_in_the_combine(void **state)
{
    for (int i = 0; i < ELEMENTS; i++)
        input[i] = 1e36F + input[i] * 1e26F;
    check(MATRIX(TR_MEAN, TR_FLOAT32, 51485, 101, 0), 21);
    fill_input(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base_plans),
        cmocka_unit_test(group_plans_with_one_result),
        cmocka_unit_test(group_plans_that_combine_in_parallel),
        cmocka_unit_test(other_kinds_of_state),
        cmocka_unit_test(rescues_and_masks),
        cmocka_unit_test(an_overflow_in_the_combine),
    };
    return cmocka_run_group_tests(tests, fill_input, NULL);
}
