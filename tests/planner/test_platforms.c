/* Chips by name, and which kernels each has. */
#include <string.h>

#include "support.h"

static void models_have_their_own_core_counts(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        tr_ascend_chip chip;
        int cores;
    } models[] = {{"910B4", TR_ASCEND_A2, 40},      {"Ascend910B4-1", TR_ASCEND_A2, 40},
                  {"910b2C", TR_ASCEND_A2, 48},     {"Ascend910_9372", TR_ASCEND_A3, 40},
                  {"910_9391", TR_ASCEND_A3, 48},   {"950PR_957b", TR_ASCEND_950, 56},
                  {"950PR_950z", TR_ASCEND_950, 8}, {"Ascend950DT_95A1", TR_ASCEND_950, 72},
                  {"A5", TR_ASCEND_950, 64},        {"a2", TR_ASCEND_A2, 40},
                  {"a3", TR_ASCEND_A3, 40}};
    for (size_t i = 0; i < COUNT(models); i++) {
        trial t = trial_of(TR_ASCEND_A2, TR_FLOAT32, "100000000", "");
        assert_int_equal(tr_ascend_find_platform(models[i].name, 0, &t.platform), TR_OK);
        assert_int_equal(t.platform.chip, models[i].chip);
        assert_int_equal(t.platform.ub_bytes, models[i].chip == TR_ASCEND_950 ? 253952 : 188160);
        assert_int_equal(planned(t, TR_ASCEND_BALANCED).plan.block_dim, models[i].cores);
    }
}

static void an_unknown_count_must_be_given(void **state)
{
    (void)state;
    static const char *const names[] = {"910B", "910B5", "910B44", "910B3 4", "910_93", "950PR", "950DT_958"};
    tr_ascend_platform platform;
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_int_equal(tr_ascend_find_platform(names[i], 0, &platform), TR_INVALID_ARGUMENT);
        assert_non_null(strstr(tr_last_error(), names[i]));
        assert_int_equal(tr_ascend_find_platform(names[i], 20, &platform), TR_OK);
        assert_int_equal(platform.cores, 20);
        assert_int_equal(tr_ascend_model_cores(names[i]), 0);
    }
    assert_int_equal(tr_ascend_model_cores("910B2"), 48);
    assert_int_equal(tr_ascend_model_cores("a2") | tr_ascend_model_cores("310P") | tr_ascend_model_cores(NULL), 0);
    assert_int_equal(tr_ascend_find_platform("910B4", 48, &platform), TR_INVALID_ARGUMENT);
    assert_string_equal(tr_last_error(), "'910B4' has 40 vector cores, so a plan for 48 could hang");
    assert_int_equal(tr_ascend_find_platform("310P", 8, &platform), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_find_platform(NULL, 8, &platform), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_find_platform("a2", 8, NULL), TR_INVALID_ARGUMENT);
}

static void a_plan_without_a_kernel_must_be_asked_for(void **state)
{
    (void)state;
    trial own = trial_of(TR_ASCEND_A2, TR_INT32, "1000,100", "0");
    assert_false(planned(own, TR_ASCEND_BALANCED).assessment.has_kernel);
    assert_true(planned(for_our_kernels(own), TR_ASCEND_BALANCED).assessment.has_kernel);
    assert_refused(for_our_kernels(own), TR_ASCEND_BINARY, "no kernel runs sum of int32 by binary");
    assert_fault(for_our_kernels(planned(own, TR_ASCEND_BINARY)), "which has no kernel");

    own.request.op = TR_PROD;
    assert_false(planned(own, TR_ASCEND_BALANCED).assessment.has_kernel);
    assert_refused(for_our_kernels(own), TR_ASCEND_BALANCED,
                   "no kernel for prod of int32 on chip a2, only for float16");
    own.request.op = TR_ARGMAX;
    assert_refused(own, TR_ASCEND_BALANCED, "argmax is not supported with buffer counts");

    assert_int_equal(tr_ascend_check_kernel(TR_ASCEND_950, TR_SUM, TR_INT64), TR_OK);
    assert_int_equal(tr_ascend_check_kernel(TR_ASCEND_A3, TR_SUM, TR_INT64), TR_UNSUPPORTED);
    assert_int_equal(tr_ascend_check_kernel(TR_ASCEND_A3, TR_NO_OP, TR_INT64), TR_INVALID_ARGUMENT);
}

static void a_plan_leaves_the_last_error_alone(void **state)
{
    (void)state;
    assert_int_equal(tr_ascend_find_chip(NULL, NULL), TR_INVALID_ARGUMENT);
    planned(for_our_kernels(trial_of(TR_ASCEND_A2, TR_FLOAT32, "2,3,4,5", "1,3")), TR_ASCEND_BALANCED);
    assert_string_equal(tr_last_error(), "the chip's name is NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_have_their_own_core_counts), cmocka_unit_test(a_plan_leaves_the_last_error_alone),
        cmocka_unit_test(an_unknown_count_must_be_given), cmocka_unit_test(a_plan_without_a_kernel_must_be_asked_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
