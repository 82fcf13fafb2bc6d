/* The four branches at their limits. Expected values are worked from the formulas in docs/ascend-tiling.md. */
#include "support.h"

static void limits(void **state)
{
    (void)state;
    static const struct {
        tr_ascend_chip chip;
        tr_dtype dtype;
        const char *shape, *fields;
    } cases[] = {
        {TR_ASCEND_A2, TR_FLOAT32, "100,12000",
         "tilingKey=4 inBufSize=48000 floatBufSize=0 chunkBufSize=0 tmpBufSize=4096 itemsPerCore=3 usedCoreNum=34 "
         "lastCoreItems=1"},
        {TR_ASCEND_A2, TR_FLOAT32, "100,12001", "tilingKey=5 rChunk=12001 inBufSize=48032 chunkBufSize=32"},
        {TR_ASCEND_950, TR_FLOAT16, "3,1000000", "tilingKey=5 rChunk=31216 inBufSize=62432 floatBufSize=124864"},
        {TR_ASCEND_950, TR_BOOL, "3,33", "tilingKey=4 inBufSize=64 halfBufSize=128 floatBufSize=256 outBufSize=32"},
        {TR_ASCEND_A2, TR_FLOAT32, "1,255,100000", "tilingKey=6 rChunk=255 tileA0Len=64 a0TileCnt=1563"},
        {TR_ASCEND_A2, TR_FLOAT32, "1,256,100000", "tilingKey=7 rChunk=255 rChunkCnt=2 chunkBufSize=256"},
        {TR_ASCEND_A2, TR_FLOAT16, "1,178,1000", "tilingKey=6 tileA0Len=128"},
        {TR_ASCEND_A2, TR_FLOAT16, "1,179,1000", "tilingKey=7 rChunk=178"},
        {TR_ASCEND_950, TR_FLOAT16, "1,243,1000", "tilingKey=6"},
        {TR_ASCEND_950, TR_UINT8, "1,122,1000", "tilingKey=7 rChunk=120 tileA0Len=256"},

        /* Whole rows come as many to a copy as UB holds, evened out over a core's share, and at most 4095. */
        {TR_ASCEND_950, TR_FLOAT32, "65536,49",
         "tilingKey=4 itemsPerCore=1024 itemsPerCopy=512 inBufSize=114688 runningBufSize=2048"},
        {TR_ASCEND_950, TR_BOOL, "8388608,2", "tilingKey=4 itemsPerCopy=950"},
        {TR_ASCEND_950, TR_FLOAT32, "128,49", "itemsPerCopy=2"},

        /* A strip's width is limited by UB, by A0, and by the cores. */
        {TR_ASCEND_950, TR_FLOAT32, "1000,100,1000", "tileA0Len=256"},
        {TR_ASCEND_950, TR_FLOAT32, "1000,10,100", "tileA0Len=128"},
        {TR_ASCEND_950, TR_FLOAT32, "1,10,12288", "tileA0Len=192 usedCoreNum=64"},

        {TR_ASCEND_950, TR_FLOAT32, "5,1,7", "tilingKey=6 a1=1 r=1 a0=35"},
        {TR_ASCEND_950, TR_FLOAT32, "5,0,7", "tilingKey=2 aTotal=35"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const trial t = planned(trial_of(cases[i].chip, cases[i].dtype, cases[i].shape, "1"), TR_ASCEND_BRANCH);
        assert_fields(&t, cases[i].fields);
    }
}

static void only_one_run_is_taken(void **state)
{
    (void)state;
    trial t = planned(trial_of(TR_ASCEND_950, TR_FLOAT32, "2,3,1,5,6", "1,3"), TR_ASCEND_BRANCH);
    assert_fields(&t, "a1=2 r=15 a0=6");
    t.request.buffers.post = 2;
    assert_refused(t, TR_ASCEND_BRANCH, "counts of 2,1,2 need balanced or binary");
    assert_refused(trial_of(TR_ASCEND_950, TR_FLOAT32, "2,3,4,5,6", "1,3"), TR_ASCEND_BRANCH,
                   "branch takes one run of reduced axes, and these make 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(limits), cmocka_unit_test(only_one_run_is_taken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
