/* The binary method against the vendor's results. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

enum { CORES = 3, UB, BLOCK, LINE, PRE, PRE_EXT, POST, STATUS };

static int number(const csv_row *row, int column)
{
    return (int)strtol(row->cells[column], NULL, 10);
}

static void check_row(const csv_row *header, const csv_row *row)
{
    trial t = trial_of_row(number(row, UB) == 196608 ? TR_ASCEND_A2 : TR_ASCEND_950, row);
    t.platform.cores = number(row, CORES);
    t.platform.ub_bytes = number(row, UB);
    t.platform.block_bytes = number(row, BLOCK);
    t.platform.cache_line_bytes = number(row, LINE);
    t.request.buffers = (tr_ascend_buffers){number(row, PRE), number(row, PRE_EXT), number(row, POST)};

    static const char *const refusals[][2] = {
        {"err_axis", "out of range for rank"}, {"err_ub", "but UB has"}, {"err_cache", "the cache tree needs"}};
    for (size_t i = 0; i < COUNT(refusals); i++) {
        if (strcmp(row->cells[STATUS], refusals[i][0]) == 0) {
            assert_refused(t, TR_ASCEND_BINARY, refusals[i][1]);
            return;
        }
    }
    t = planned(t, TR_ASCEND_BINARY);
    for (int column = STATUS + 1; column < row->count - 1; column++) {
        const char *name = header->cells[column];
        const bool list = strcmp(name, "axisShape") == 0 || strcmp(name, "axisStride") == 0;
        char word[256];
        snprintf(word, sizeof word, list ? "%s=[%s]" : "%s=%s", name, row->cells[column]);
        for (char *separator = word; (separator = strchr(separator, ';'));)
            *separator = ',';
        if (*row->cells[column])
            assert_fields(&t, word);
    }
}

static void every_row_is_reproduced(void **state)
{
    (void)state;
    FILE *file = fopen(DATA_DIR "/tiling_cases.csv", "r");
    assert_non_null(file);
    csv_row header;
    csv_row row;
    assert_true(read_row(file, &header));
    int rows = 0;
    for (; read_row(file, &row); rows++)
        check_row(&header, &row);
    fclose(file);
    assert_int_equal(rows, 300);
}

static void worked_examples(void **state)
{
    (void)state;
    static const struct {
        tr_dtype dtype;
        const char *shape, *axes, *fields;
    } examples[] = {
        {TR_FLOAT32, "4096,1024", "1",
         "aUbFactor=19 rUbFactor=1024 aLoopCntTotal=216 aBigCoreCnt=24 aBigCoreLoopCnt=4 aSmallCoreLoopCnt=3 "
         "preBufSize=77824 postBufSize=96 userWorkspace=0 workspace=16777216 invRTotal=0.0009765625"},
        {TR_FLOAT16, "32,256,56,56", "0,2,3",
         "axisShape=[1,32,256,3136] aSplitIdx=2 rUbFactor=6 innerRProdAlign=3136 rLoopCntTotal=6 preBufSize=75264"},
        {TR_FLOAT32, "100000,100", "0",
         "tilingKey=1 aUbFactor=64 rUbFactor=309 rLoopCntTotal=324 blockDim=60 rGroupCnt=30 workspace=16789216"},
        {TR_FLOAT32, "77,1", "1", "axisShape=[1,1,77]"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const trial t =
            planned(trial_of(TR_ASCEND_950, examples[i].dtype, examples[i].shape, examples[i].axes), TR_ASCEND_BINARY);
        assert_fields(&t, examples[i].fields);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_reproduced), cmocka_unit_test(worked_examples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
