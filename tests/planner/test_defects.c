/* Requests on which the published methods, as written, are unsafe or slow. */
#include "support.h"

static trial float32_on_950(const char *shape, const char *axes)
{
    return trial_of(TR_ASCEND_950, TR_FLOAT32, shape, axes);
}

/* The published examples take no reserve off UB. */
static trial a2_with_all_of_ub(tr_dtype dtype, const char *shape, const char *axes)
{
    trial t = trial_of(TR_ASCEND_A2, dtype, shape, axes);
    t.platform.ub_bytes = 196608;
    return t;
}

static void widening_a_stays_within_ub(void **state)
{
    (void)state;
    trial t = float32_on_950("404,48", "1");
    t.request.buffers.post = 3;
    t = planned(t, TR_ASCEND_BINARY);
    assert_fields(&t, "aUbFactor=403");

    /* As published, it takes all 404 rows. */
    t.plan.tiling.tree.a_ub_factor = 404;
    t.plan.tiling.tree.a_split_chunk_cnt = t.plan.tiling.tree.a_loop_cnt_total = 1;
    t.plan.tiling.tree.pre_buf_size = 77568;
    assert_fault(t, "need 253984 bytes (input 2 x 77568, partner 1 x 77568, output 3 x 1632, tree 1 x 16384), but UB "
                    "has 253952");

    t = a2_with_all_of_ub(TR_FLOAT32, "265,56", "1");
    t.request.buffers.post = 2;
    t = planned(t, TR_ASCEND_BINARY);
    assert_fields(&t, "aUbFactor=264");
}

static void the_tree_never_overflows(void **state)
{
    (void)state;
    const struct {
        trial t;
        const char *message;
    } cases[] = {
        {a2_with_all_of_ub(TR_INT8, "7425,12289", "0"),
         "binary has no safe plan: the cache tree needs 18432 bytes (9 levels of 2048 for 257 tiles), but its buffer "
         "has 16384; balanced has one"},
        {a2_with_all_of_ub(TR_BOOL, "8192,16384", "0"), "needs 18432 bytes"},
        {trial_of(TR_ASCEND_950, TR_INT8, "5046273,8193", "0"), "needs 17408 bytes"},
        {a2_with_all_of_ub(TR_FLOAT16, "3801089,6145", "0"), "needs 17408 bytes"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_refused(cases[i].t, TR_ASCEND_BINARY, cases[i].message);
        assert_true(planned(cases[i].t, TR_ASCEND_BALANCED).assessment.balance > 0.75);
    }
}

static void wide_types_and_tiny_platforms_are_refused(void **state)
{
    (void)state;
    for (tr_ascend_method method = TR_ASCEND_BALANCED; method <= TR_ASCEND_BRANCH; method++) {
        assert_refused(trial_of(TR_ASCEND_950, TR_INT64, "2,2052", "0"), method, "int64 is not supported");
        trial t = float32_on_950("100,64", "0");
        t.platform.cache_line_bytes = 16;
        assert_refused(t, method, "cache_line_bytes is 16, but must be between 32 and");
    }
    trial t = float32_on_950("100,64", "0");
    t.platform.ub_bytes = 17407;
    assert_refused(t, TR_ASCEND_BINARY, "need 17408 bytes");
    planned(t, TR_ASCEND_BALANCED);
    t.platform.ub_bytes = 16384;
    assert_refused(t, TR_ASCEND_BALANCED, "but UB has 16384");
}

static void the_second_phase_fits_its_buffer(void **state)
{
    (void)state;
    trial t = float32_on_950("1000000", "0");
    t.platform.ub_bytes = 20480;
    t = planned(t, TR_ASCEND_BINARY);
    assert_fields(&t, "preBufSize=1344 rGroupCnt=42");
    t.plan.tiling.tree.r_group_cnt = t.plan.tiling.tree.used_core_num = t.plan.block_dim = 64;
    assert_fault(t, "second phase needs 2048 bytes for 64 groups, but preBufSize is 1344");

    t = float32_on_950("10000000", "0");
    t.platform.cores = 256;
    t.platform.ub_bytes = 32768;
    t = planned(t, TR_ASCEND_BINARY);
    assert_fields(&t, "preBufSize=5440 rGroupCnt=170");
}

static void copies_stay_within_their_limits(void **state)
{
    (void)state;
    trial t = trial_of(TR_ASCEND_A2, TR_FLOAT32, "2,1073745920", "0");
    assert_refused(t, TR_ASCEND_BINARY, "bytes between bursts in global memory, but chip a2 allows 4294967295");
    assert_int_equal(planned(t, TR_ASCEND_BALANCED).assessment.bursts_per_copy, 1);
    assert_int_equal(planned(t, TR_ASCEND_BRANCH).assessment.bursts_per_copy, 1);
    assert_int_equal(planned(float32_on_950("2,1073745920", "0"), TR_ASCEND_BINARY).assessment.bursts_per_copy, 2);

    t = float32_on_950("1000000,8", "0");
    t.platform.ub_bytes = 409631;
    assert_int_equal(planned(t, TR_ASCEND_BINARY).assessment.bursts_per_copy, 4095);
    t.platform.ub_bytes = 409632;
    assert_refused(t, TR_ASCEND_BINARY, "needs 4096 bursts, but chip 950 allows 4095");
    planned(t, TR_ASCEND_BALANCED);
}

static void doubtful_row_sums_are_avoided(void **state)
{
    (void)state;
    trial t = a2_with_all_of_ub(TR_FLOAT32, "100000,72", "1");
    t.request.buffers.pre = 1;
    assert_refused(t, TR_ASCEND_BINARY, "may be wrong for 310 rows of 72");
    planned(t, TR_ASCEND_BALANCED);
    t.request.op = TR_MAX;
    planned(t, TR_ASCEND_BINARY);

    t = trial_of(TR_ASCEND_A3, TR_FLOAT32, "100000,2048", "1");
    t.platform.ub_bytes = 450000;
    assert_refused(t, TR_ASCEND_BINARY, "may be wrong for 17 rows of 2048");
}

static void long_rows_leave_room_for_scratch(void **state)
{
    (void)state;
    trial t = planned(a2_with_all_of_ub(TR_FLOAT32, "4,24563", "1"), TR_ASCEND_BRANCH);
    assert_fields(&t, "tilingKey=5 rChunkCnt=2");

    /* The published chunk is 42 elements. 48112 would fit one buffer, and the kernel has two. */
    assert_fields(&t, "rChunk=24048");

    t = planned(trial_of(TR_ASCEND_A2, TR_FLOAT32, "4,100,1,1", "1"), TR_ASCEND_BRANCH);
    assert_fields(&t, "tilingKey=4 a0=1");
}

static void balanced_fills_the_cores(void **state)
{
    (void)state;
    static const struct {
        const char *shape, *axes;
        int binary_cores;
        float binary_balance;
        int64_t binary_burst;
        int cores;
        float balance;
        int64_t burst;
    } cases[] = {
        {"256,256", "1", 4, 0.05F, 1024, 16, 0.25F, 1024},      {"2048,128", "1", 14, 0.21F, 512, 64, 1, 512},
        {"512,768", "1", 21, 0.32F, 3072, 64, 1, 3072},         {"262144", "0", 14, 0.21F, 79168, 64, 1, 16384},
        {"33,1000000", "1", 33, 0.52F, 79168, 62, 0.95F, 2048}, {"65,1000000", "1", 64, 0.51F, 79168, 62, 0.95F, 2048},
        {"65536,2112", "0", 33, 0.52F, 256, 64, 0.99F, 2048},   {"8192,8192", "0", 64, 1, 256, 64, 0.99F, 2048},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        trial t = planned(float32_on_950(cases[i].shape, cases[i].axes), TR_ASCEND_BINARY);
        assert_int_equal(t.plan.block_dim, cases[i].binary_cores);
        assert_float_equal(t.assessment.balance, cases[i].binary_balance, 0.005);
        assert_int_equal(t.assessment.burst_bytes, cases[i].binary_burst);
        t = planned(t, TR_ASCEND_BALANCED);
        if (t.plan.block_dim < cases[i].cores || t.assessment.balance < cases[i].balance ||
            t.assessment.burst_bytes < cases[i].burst || t.assessment.tile_bytes < 16384)
            fail_trial(&t, "too few cores, or too low a balance, burst or tile");
    }
}

static void balanced_evens_out_chunks(void **state)
{
    (void)state;
    static const char *const cases[][4] = {{"64,19793", "1", "rUbFactor=19792", "rUbFactor=9904"},
                                           {"8,1001", "0", "aUbFactor=1000", "aUbFactor=512"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const trial binary = planned(float32_on_950(cases[i][0], cases[i][1]), TR_ASCEND_BINARY);
        const trial balanced = planned(binary, TR_ASCEND_BALANCED);
        assert_fields(&binary, cases[i][2]);
        assert_fields(&balanced, cases[i][3]);
    }
}

/* No Base, Group or branch tiling cures these, so the assessment must show them. */
static void remaining_limits_are_visible(void **state)
{
    (void)state;
    assert_int_equal(planned(float32_on_950("1048576,3", "0"), TR_ASCEND_BALANCED).assessment.burst_bytes, 12);
    const trial pairs = trial_of(TR_ASCEND_950, TR_FLOAT16, "1048576,2", "1");
    assert_int_equal(planned(pairs, TR_ASCEND_BALANCED).assessment.burst_bytes, 4);

    const trial whole = trial_of(TR_ASCEND_950, TR_FLOAT16, "100000000", "0");
    assert_in_range(planned(whole, TR_ASCEND_BINARY).assessment.tile_bytes, 39000, (253952 - 16384) / 6);
    assert_int_equal(planned(whole, TR_ASCEND_BRANCH).plan.block_dim, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widening_a_stays_within_ub),
        cmocka_unit_test(the_tree_never_overflows),
        cmocka_unit_test(wide_types_and_tiny_platforms_are_refused),
        cmocka_unit_test(the_second_phase_fits_its_buffer),
        cmocka_unit_test(copies_stay_within_their_limits),
        cmocka_unit_test(doubtful_row_sums_are_avoided),
        cmocka_unit_test(long_rows_leave_room_for_scratch),
        cmocka_unit_test(balanced_fills_the_cores),
        cmocka_unit_test(balanced_evens_out_chunks),
        cmocka_unit_test(remaining_limits_are_visible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
