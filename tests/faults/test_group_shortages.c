/* A reduction by group that cannot allocate says so, writes nothing and keeps nothing. */
#include <string.h>

#include <tilereduce/grouped.h>

#include "failing.h"
#include "job.h"

enum { ROWS = 64, COLUMNS = 600, GROUPS = 5 };

/* Wide rows are taken by a roster, and the rows of the other axis by their labels. Each has its own allocations. */
static tr_status reduce(tr_op op, int axis, float *output)
{
    static float input[ROWS * COLUMNS];
    static int16_t labels[COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        input[i] = (float)(1 + i % 97);
    for (int i = 0; i < COLUMNS; i++)
        labels[i] = (int16_t)(i * 7 % (GROUPS - 1));
    const tr_request request = {.op = op,
                                .dtype = TR_FLOAT32,
                                .rank = 2,
                                .shape = (int64_t[]){ROWS, COLUMNS},
                                .axes = &axis,
                                .axis_count = 1,
                                .threads = 1};
    const tr_groups groups = {.labels = labels, .dtype = TR_INT16, .count = GROUPS, .fill_value = &(float){-1}};
    const tr_quantiles median = {.q = &(double){0.5}, .count = 1};
    return op ? tr_grouped(&request, &groups, input, NULL, output)
              : tr_grouped_quantile(&request, &groups, &median, input, NULL, output);
}

static void each_allocation_fails_in_turn(void **state)
{
    (void)state;
    static const tr_op ops[] = {TR_MAX, TR_STD, TR_NO_OP};
    static float output[GROUPS * COLUMNS];
    static const char zeros[sizeof output];
    for (int i = 0; i < 6; i++) {
        assert_int_equal(reduce(ops[i / 2], i % 2, output), TR_OK);
        long turn = 0;
        for (bool reached = true; reached; turn++) {
            memset(output, 0, sizeof output);
            const long blocks = live_blocks();
            start_failing(turn, FOR_GOOD);
            const tr_status status = reduce(ops[i / 2], i % 2, output);
            reached = stop_failing();
            assert_int_equal(status, reached ? TR_OUT_OF_MEMORY : TR_OK);
            assert_int_equal(live_blocks(), blocks);
            assert_int_equal(memcmp((const char *)output, zeros, sizeof output) == 0, reached);
            assert_true(!reached || strstr(tr_last_error(), "no memory"));
        }
        assert_true(turn > 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
