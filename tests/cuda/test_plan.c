/* The tiling alone, on tensors too large to run. It needs no CUDA. */
#include "passes.h"

static const tr_cuda_machine h100 = {132, 228 << 10};

static summary plan(const tr_cuda_machine *machine, tr_op op, tr_dtype dtype, uint64_t axes, int rank,
                    const int64_t *shape, uint64_t *scrambling)
{
    trial t;
    trial_init(&t, 0, op, dtype, rank, shape, axes);
    if (scrambling)
        scramble_strides(scrambling, rank, shape, tr_dtype_size(dtype), true, t.input.strides);
    for (int axis = 0; axis < rank; axis++) /* the GPU takes only aligned elements */
        t.input.strides[axis] -= t.input.strides[axis] % (int64_t)tr_dtype_size(dtype);
    tr_cuda_plan p;
    assert_int_equal(tr_cuda_plan_init(&p, &t.request), TR_OK);
    return check_passes(&p, machine);
}

#define PLAN(op, dtype, axes, ...)                                                                                     \
    plan(&h100, op, dtype, axes, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__}, NULL)

static void every_shape_has_a_sound_plan(void **state)
{
    (void)state;
    static const tr_cuda_machine machines[] = {{132, 228 << 10}, {108, 164 << 10}, {8, 100 << 10}};
    uint64_t random = 1;
    for (int i = 0; i < 100000; i++) {
        const int rank = 1 + (int)random_below(&random, 6);
        int64_t shape[TR_MAX_RANK];
        for (int axis = 0, bits = 36; axis < rank; axis++) {
            const int used = (int)random_below(&random, 1 + (random_below(&random, 2) ? bits : bits / 4));
            shape[rank - 1 - axis] = 1 + random_below(&random, (int64_t)1 << used);
            bits -= used;
        }
        plan(&machines[i % 3], (tr_op)(TR_SUM + random_below(&random, TR_ALL)),
             (tr_dtype)(TR_BOOL + random_below(&random, TR_FLOAT64)), random_next(&random), rank, shape,
             i % 2 ? &random : NULL);
    }
}

static void expect(summary s, int most_passes, int percent_of_states)
{
    assert_true(s.passes <= most_passes);
    assert_true(s.state_bytes * 100 <= source_bytes(&s.first) * percent_of_states);
    assert_true(s.first.blocks >= 1.9 * h100.processors);
}

static void common_patterns_fill_the_chip_and_read_once(void **state)
{
    (void)state;
    expect(PLAN(TR_SUM, TR_FLOAT32, 1, 1 << 26), 3, 1);
    expect(PLAN(TR_SUM, TR_FLOAT32, 2, 4, 1 << 24), 2, 1);
    expect(PLAN(TR_SUM, TR_FLOAT32, 2, 1 << 16, 1024), 1, 0);
    expect(PLAN(TR_MAX, TR_UINT8, 2, 1 << 26, 3), 1, 0);
    expect(PLAN(TR_MAX, TR_FLOAT16, 2, 2688, 50257), 1, 0);
    expect(PLAN(TR_MIN, TR_FLOAT32, 1, 1 << 25, 3), 2, 1);
    expect(PLAN(TR_MEAN, TR_FLOAT32, 1, 365, 200000), 1, 0);
    expect(PLAN(TR_SUM, TR_FLOAT32, 1, 1 << 16, 1024), 2, 1);
    expect(PLAN(TR_SUM, TR_BFLOAT16, 1, 1 << 17, 1024), 2, 4);
    expect(PLAN(TR_MEAN, TR_FLOAT32, 0xd, 352, 64, 56, 56), 2, 1);
    expect(PLAN(TR_MEAN, TR_FLOAT32, 0xa, 16384, 2, 1024, 2), 1, 0);
    expect(PLAN(TR_MAX, TR_FLOAT16, 0xa, 16384, 2, 56, 2, 64), 1, 0);
}

static void weights_are_refused(void **state)
{
    (void)state;
    tr_cuda_plan plan;
    const tr_request request = {.op = TR_MEAN, .dtype = TR_FLOAT32, .weight_dtype = TR_FLOAT32};
    assert_int_equal(tr_cuda_plan_init(&plan, &request), TR_UNSUPPORTED);
    assert_string_equal(tr_last_error(), "this call takes no weights: only plain sums and means on the CPU do");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_shape_has_a_sound_plan),
                                       cmocka_unit_test(common_patterns_fill_the_chip_and_read_once),
                                       cmocka_unit_test(weights_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
