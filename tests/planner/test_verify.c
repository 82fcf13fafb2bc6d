/* The verifier, the formatter and bad arguments. */
#include <string.h>

#include "support.h"

#define ASSERT_FAULT(good, change, words)                                                                              \
    do {                                                                                                               \
        trial bad = (good);                                                                                            \
        bad.change;                                                                                                    \
        assert_fault(bad, words);                                                                                      \
    } while (0)

static trial example(const char *shape, const char *axes, tr_ascend_method method)
{
    trial t = trial_of(TR_ASCEND_950, TR_FLOAT32, shape, axes);
    t.request.op = TR_MEAN;
    return planned(t, method);
}

static void faults_in_base(void **state)
{
    (void)state;
    const trial t = example("4096,1024", "1", TR_ASCEND_BINARY);
    ASSERT_FAULT(t, plan.tiling_key = 3, "tilingKey is 3, which names no template");
    ASSERT_FAULT(t, plan.tiling_key = TR_ASCEND_EMPTY, "but the tensor is not empty");
    ASSERT_FAULT(t, plan.block_dim = 63, "blockDim is 63, but must be 64");
    ASSERT_FAULT(t, plan.workspace_bytes = 0, "must hold the system's 16777216 bytes");
    ASSERT_FAULT(t, platform.cores = 56, "usedCoreNum is 64, but must be between 1 and 56");
    ASSERT_FAULT(t, platform.ub_bytes = 196608, "need 249952 bytes");
    ASSERT_FAULT(t, shape[1] = 1000, "axisShape[0] and axisStride[0] are 4096 and 1024, but must be 4096 and 1000");
    ASSERT_FAULT(t, plan.tiling.tree.a_split_idx = 1, "aSplitIdx is 1, but must be an even axis below 2");
    ASSERT_FAULT(t, plan.tiling.tree.a_ub_factor = 0, "aUbFactor is 0, but must be between 1 and 4096");
    ASSERT_FAULT(t, plan.tiling.tree.a_ub_factor = 18, "aSplitChunkCnt is 216, but must be 228 to cover");
    ASSERT_FAULT(t, plan.tiling.tree.r_ub_factor = 1023, "rUbFactor is 1023, but must be a multiple of 8");
    ASSERT_FAULT(t, plan.tiling.tree.a_big_core_cnt = 23, "tiles dealt to cores is 215, but must be 216");
    ASSERT_FAULT(t, plan.tiling.tree.pre_buf_size -= 32, "preBufSize is 77792, but that buffer must hold 77824");
    ASSERT_FAULT(t, plan.tiling.tree.post_buf_size = 100, "postBufSize is 100, but must be a multiple of 32");
    ASSERT_FAULT(t, plan.tiling.tree.post_buf_size = INT64_MAX, "but UB has 253952");
    ASSERT_FAULT(t, plan.tiling.tree.cache_buf_ub_size = 64, "the cache tree needs 96 bytes");
    ASSERT_FAULT(t, plan.tiling.tree.inv_r_total = 0, "invRTotal is 0, but a mean of 1024 elements needs");
}

static void faults_in_group(void **state)
{
    (void)state;
    const trial t = example("100000,100", "0", TR_ASCEND_BINARY);
    ASSERT_FAULT(t, plan.schedule_mode = 0, "scheduleMode is 0, but must be 1");
    ASSERT_FAULT(t, plan.user_workspace_bytes = 11999, "30 groups need 12000 bytes");
    ASSERT_FAULT(t, plan.tiling.tree.r_group_cnt = 29, "usedCoreNum is 60, but must be 58");
    ASSERT_FAULT(t, plan.tiling.tree.a_ub_factor = 60, "aUbFactor is 60, but must be a multiple of 8");
    ASSERT_FAULT(t, plan.tiling_key = TR_ASCEND_BASE, "rGroupCnt is 30, but must be 0");
    ASSERT_FAULT(example("262144", "0", TR_ASCEND_BINARY), plan.tiling.tree.r_group_cnt = 15, "between 2 and 14");
}

static void faults_in_branch_and_empty(void **state)
{
    (void)state;
    const trial t = example("57,1000,70", "1", TR_ASCEND_BRANCH);
    ASSERT_FAULT(t, plan.tiling_key = TR_ASCEND_AR_COLUMN_SPLIT, "but the last axis is kept");
    ASSERT_FAULT(t, plan.tiling_key = TR_ASCEND_ARA_FULL_LOAD, "rChunk is 255, but must be 1000 under full load");
    ASSERT_FAULT(t, plan.tiling.branch.r_chunk = 256, "is 256, but must be between 1 and 255");
    ASSERT_FAULT(t, plan.tiling.branch.tile_a0_len = 70, "tileA0Len is 70, but must be a multiple of 8");
    ASSERT_FAULT(t, plan.tiling.branch.last_core_items++, "lastCoreItems is 3, but must be 2");
    ASSERT_FAULT(t, plan.tiling.branch.tmp_buf_size = 0, "tmpBufSize is 0, but that buffer must hold 4096");

    const trial empty = example("100000,0", "1", TR_ASCEND_BALANCED);
    ASSERT_FAULT(empty, plan.tiling.empty.a_ub_factor = 1000, "must be 100 to cover every element once");
    ASSERT_FAULT(empty, plan.tiling_key = TR_ASCEND_BASE, "but the tensor is empty");
}

static void a_tiling_made_by_hand_passes(void **state)
{
    (void)state;
    trial t = trial_of(TR_ASCEND_A2, TR_FLOAT16, "100,1000", "1");
    t.plan = (tr_ascend_plan){.block_dim = 4, .a_total = 100, .workspace_bytes = 1 << 25};
    t.plan.tiling.tree = (tr_ascend_tree_tiling){.axis_num = 2,
                                                 .axis_shape = {100, 1000},
                                                 .axis_stride = {1000, 1},
                                                 .a_loop_cnt_total = 10,
                                                 .a_split_chunk_cnt = 10,
                                                 .a_big_core_loop_cnt = 3,
                                                 .a_small_core_loop_cnt = 2,
                                                 .a_big_core_cnt = 2,
                                                 .used_core_num = 4,
                                                 .r_split_idx = 1,
                                                 .a_ub_factor = 10,
                                                 .r_ub_factor = 512,
                                                 .r_ub_factor_align = 512,
                                                 .inner_a_prod_align = 1,
                                                 .inner_r_prod_align = 1,
                                                 .r_loop_cnt_total = 2,
                                                 .pre_buf_size = 32768,
                                                 .post_buf_size = 1024,
                                                 .cache_buf_ub_size = 64};
    assert_int_equal(tr_ascend_assess(&t.platform, request_of(&t), &t.plan, &t.assessment), TR_OK);
    assert_int_equal(t.assessment.busiest_core_bytes, 30 * 1000 * 2);
    assert_int_equal(t.assessment.ub.total_bytes, 3 * 32768 + 1024 + 64);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    trial t = example("8,8", "1", TR_ASCEND_BALANCED);
    ASSERT_FAULT(t, platform.chip = TR_ASCEND_NO_CHIP, "0 is not an Ascend chip");
    ASSERT_FAULT(t, platform.cores = 0, "cores is 0, but must be between 1 and 1024");
    ASSERT_FAULT(t, platform.ub_bytes = INT64_MAX, "ub_bytes is 9223372036854775807");
    ASSERT_FAULT(t, platform.block_bytes = 0, "block_bytes is 0");
    ASSERT_FAULT(t, platform.block_bytes = 48, "block_bytes is 48, but must be a power of two");
    ASSERT_FAULT(t, platform.cache_line_bytes = 0, "cache_line_bytes is 0");
    ASSERT_FAULT(t, platform.system_workspace_bytes = -1, "system_workspace_bytes is -1");
    ASSERT_FAULT(t, request.buffers.post = 0, "buffer counts are 2,1,0");
    assert_refused(t, (tr_ascend_method)3, "3 is not a tiling method");
    assert_refused(trial_of(TR_ASCEND_A3, TR_FLOAT32, "8,8", "1,-1"), TR_ASCEND_BINARY, "axis 1 is named twice");
    assert_refused(trial_of(TR_ASCEND_A3, TR_FLOAT32, "2,2,2,2,2,2,2,2,2", "0,2,4,6,8"), TR_ASCEND_BALANCED,
                   "merge into 10 runs");

    const tr_ascend_request *request = request_of(&t);
    assert_int_equal(tr_ascend_make_plan(NULL, request, &t.plan), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_make_plan(&t.platform, NULL, &t.plan), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_make_plan(&t.platform, request, NULL), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_find_chip(NULL, &t.platform.chip), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_find_chip("a2", NULL), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_verify(&t.platform, request, NULL), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_ascend_assess(&t.platform, request, &t.plan, NULL), TR_INVALID_ARGUMENT);

    t.platform.ub_bytes = 1024;
    assert_int_equal(tr_ascend_make_plan(&t.platform, request, &t.plan), TR_TOO_LARGE);
    assert_fields(&t, "aUbFactor=8 rUbFactor=8");
}

static void null_axes_mean_all_and_no_axes_none(void **state)
{
    (void)state;
    trial t = trial_of(TR_ASCEND_950, TR_FLOAT32, "5,7", "");
    tr_ascend_request request = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 2, .shape = t.shape};
    assert_int_equal(tr_ascend_make_plan(&t.platform, &request, &t.plan), TR_OK);
    assert_fields(&t, "aTotal=1 axisShape=[1,35]");
    request.axes = t.axes;
    assert_int_equal(tr_ascend_make_plan(&t.platform, &request, &t.plan), TR_OK);
    assert_fields(&t, "aTotal=35 axisShape=[1,1,35]");
}

static void text_is_complete_and_bounded(void **state)
{
    (void)state;
    trial t = example("10,0", "1", TR_ASCEND_BINARY);
    static const char expected[] = "tilingKey=2 blockDim=1 scheduleMode=0 userWorkspace=0 workspace=16777216 aTotal=10 "
                                   "usedCoreNum=1 aUbFactor=10 aBigCoreCnt=1 aBigCoreLoopCnt=1 aSmallCoreLoopCnt=0 "
                                   "postBufSize=64";
    char text[TR_ASCEND_TEXT_BYTES];
    assert_int_equal(tr_ascend_format(&t.plan, text, sizeof text), strlen(expected));
    assert_string_equal(text, expected);
    assert_int_equal(tr_ascend_format(&t.plan, NULL, 0), strlen(expected));
    assert_int_equal(tr_ascend_format(&t.plan, text, 14), strlen(expected));
    assert_string_equal(text, "tilingKey=2 b");

    /* The longest numbers there are. */
    memset(&t.plan, 0x80, sizeof t.plan);
    t.plan.tiling.tree.axis_num = INT32_MAX;
    for (int key = 0; key <= TR_ASCEND_DENSE; key++) {
        t.plan.tiling_key = (tr_ascend_template)key;
        assert_true(tr_ascend_format(&t.plan, text, sizeof text) < sizeof text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_in_base),
        cmocka_unit_test(faults_in_group),
        cmocka_unit_test(faults_in_branch_and_empty),
        cmocka_unit_test(a_tiling_made_by_hand_passes),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(null_axes_mean_all_and_no_axes_none),
        cmocka_unit_test(text_is_complete_and_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
