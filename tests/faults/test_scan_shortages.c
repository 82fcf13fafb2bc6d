/* A scan that cannot allocate says so, writes nothing and keeps nothing. */
#include <string.h>

#include <tilereduce/scan.h>

#include "failing.h"
#include "job.h"

static tr_status scan(bool moves, void *output, tr_carry *after)
{
    const tr_request request = job(1, TR_STEAL);
    return moves ? tr_moving(&request, &(tr_window){.length = 1000}, &job_input, output)
                 : tr_cumsum_chunk(&request, NULL, &job_input, output, after);
}

static void each_allocation_fails_in_turn(void **state)
{
    (void)state;
    static int64_t output[JOB_ELEMENTS];
    static const int64_t zeros[JOB_ELEMENTS];
    for (int moves = 0; moves < 2; moves++) {
        assert_int_equal(scan(moves, output, NULL), TR_OK);
        long turn = 0;
        for (bool reached = true; reached; turn++) {
            memset(output, 0, sizeof output);
            tr_carry after = {0};
            const long blocks = live_blocks();
            start_failing(turn, FOR_GOOD);
            const tr_status status = scan(moves, output, &after);
            reached = stop_failing();
            assert_int_equal(status, reached ? TR_OUT_OF_MEMORY : TR_OK);
            assert_int_equal(live_blocks(), blocks);
            assert_int_equal(memcmp(output, zeros, sizeof output) == 0, reached);
            assert_true(!reached || (strstr(tr_last_error(), "no memory") && memcmp(&after, zeros, sizeof after) == 0));
        }
        assert_true(turn > 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
