/* Results that overflow or underflow on the way. CMake runs this under Valgrind, which raises no floating-point flag.
 */
#include <math.h>

#include "job.h"

/* The first half of the elements are `first`, and the others `second`. The longer input is shared among threads. */
static void check(tr_op op, float first, float second, double expected, double power_of_count)
{
    static float x[1 << 18];
    for (int64_t count = 1 << 8; count <= 1 << 18; count <<= 10) {
        for (int64_t i = 0; i < count; i++)
            x[i] = i < count / 2 ? first : second;
        const tr_request request = {.op = op, .dtype = TR_FLOAT32, .rank = 1, .shape = &count, .threads = 2};
        float result = 0;
        assert_int_equal(tr_reduce(&request, x, NULL, &result), TR_OK);
        if (result != expected * pow((double)count, power_of_count))
            fail_msg("the %s of %d elements is %g", tr_op_name(op), (int)count, result);
    }
}

static void every_rescue_runs(void **state)
{
    (void)state;
    check(TR_SUM, 0x1p127F, -0x1p127F, 0, 0);
    check(TR_MEAN, 0x1p127F, 0x1p127F, 0x1p127, 0);
    check(TR_PROD, 0x1p100F, 0x1p-100F, 1, 0);
    check(TR_STD, 0x1p100F, -0x1p100F, 0x1p100, 0);
    check(TR_VECTOR_NORM, 0x1p100F, 0x1p100F, 0x1p100, 0.5);
    check(TR_VECTOR_NORM, 0x1p-100F, 0x1p-100F, 0x1p-100, 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_rescue_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
