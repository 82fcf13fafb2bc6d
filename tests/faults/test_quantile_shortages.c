/* Every allocation behind a call for quantiles fails in turn. */
#include <string.h>

#include <tilereduce/quantile.h>

#include "failing.h"
#include "job.h"

/* The lengths and counts lead to a selection from a copy, to brackets, and to digits. */
static void a_failed_allocation_leaves_nothing_behind(void **state)
{
    (void)state;
    double q[40];
    for (int i = 0; i < 40; i++)
        q[i] = 1 - i / 40.0;
    for (int count = 1; count <= 40; count += 39) {
        for (int64_t length = 100; length <= 4000000; length *= 200) {
            tr_request request = job(2, TR_STEAL);
            request.shape = &length;
            const tr_quantiles quantiles = {.q = q, .count = count};
            double results[40];
            assert_int_equal(tr_quantile(&request, &quantiles, &job_input, NULL, results, NULL), TR_OK);
            long first = 0;
            for (bool reached = true; reached; first++) {
                const long blocks = live_blocks();
                results[0] = -1;
                start_failing(first, FOR_GOOD);
                const tr_status status = tr_quantile(&request, &quantiles, &job_input, NULL, results, NULL);
                reached = stop_failing();
                assert_true(status == TR_OK || (status == TR_OUT_OF_MEMORY && strstr(tr_last_error(), "no memory")));
                assert_true(results[0] == (status == TR_OK ? (double)job_input : -1));
                assert_int_equal(live_blocks(), blocks);
            }
            assert_true(first > 2);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_allocation_leaves_nothing_behind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
