/* Moving statistics and running totals. An argument multiplies the number of random cases. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scan_trial.h"

static int64_t effort = 1;

static const tr_op moving_ops[] = {TR_SUM,    TR_MEAN,    TR_VAR,    TR_STD,    TR_MAX,    TR_MIN,
                                   TR_NANSUM, TR_NANMEAN, TR_NANVAR, TR_NANSTD, TR_NANMAX, TR_NANMIN};
enum { MOVING_OPS = sizeof moving_ops / sizeof *moving_ops };

/* As likely to be of one magnitude as of another. */
static int64_t up_to(uint64_t *random, int64_t most)
{
    return (int64_t)pow((double)most + 1, random_unit(random));
}

static tr_window draw_window(uint64_t *random, int64_t length)
{
    tr_window window = {.length = up_to(random, 2 * length + 8), .center = random_below(random, 3) == 0};
    window.min_count_given = random_below(random, 4) > 0;
    window.min_count = window.min_count_given ? up_to(random, window.length + 1) - 1 : 0;
    return window;
}

/* The input has about `elements` elements. */
static void try_case(uint64_t seed, tr_op op, tr_dtype dtype, bool moves, int64_t elements)
{
    uint64_t random = seed;
    int64_t shape[4];
    const int rank = 1 + (int)random_below(&random, 4);
    const int axis = (int)random_below(&random, rank);
    for (int i = 1; i <= rank; i++) {
        const int64_t size = i == rank ? elements : up_to(&random, random_below(&random, 2) ? elements : 5);
        shape[(axis + i) % rank] = size > 1 ? size : 1;
        elements /= shape[(axis + i) % rank];
    }
    tr_request request = {.op = op, .dtype = dtype, .rank = rank, .shape = shape, .axes = &axis, .axis_count = 1};
    request.byte_swapped = random_below(&random, 10) == 0;
    if (tr_describe_op(op)->traits & TR_TAKES_DDOF)
        request.ddof = (double)random_below(&random, 5) / 2;
    if (!moves && random_below(&random, 4) == 0)
        request.cast_to = (tr_dtype)(1 + random_below(&random, dtype_count()));
    if (!moves && random_below(&random, 8) == 0) {
        request.axes = NULL;
        request.axis_count = 0;
    }
    const tr_window window = draw_window(&random, shape[axis]);

    tr_result_info info;
    assert_int_equal(moves ? tr_describe_moving(&request, &window, &info) : tr_describe_cumsum(&request, &info), TR_OK);
    int64_t strides[2][4];
    scramble_strides(&random, rank, shape, tr_dtype_size(dtype), true, strides[0]);
    scramble_strides(&random, rank, shape, tr_dtype_size(info.dtype), false, strides[1]);
    request.strides = random_below(&random, 2) ? strides[0] : NULL;
    request.output_strides = random_below(&random, 4) ? NULL : strides[1];
    check_scan(&request, moves ? &window : NULL, (filling)random_below(&random, FILLING_COUNT), seed);
}

static void try_every_type(tr_op op, bool moves, int64_t cases)
{
    uint64_t random = 2 * (uint64_t)op + moves;
    for (int64_t i = 0; i < cases * effort; i++) {
        const tr_dtype dtype = i % 2 ? (tr_dtype)(1 + i / 2 % dtype_count()) : i % 4 ? TR_FLOAT64 : TR_FLOAT32;
        const uint64_t seed = random_next(&random);
        const int64_t elements = i % 13 == 0 ? 20000 + random_below(&random, 60000) : up_to(&random, 8000);
        if (case_is_drawn())
            try_case(seed, op, dtype, moves, elements);
    }
}

static void random_windows(void **state)
{
    (void)state;
    for (int i = 0; i < MOVING_OPS; i++)
        try_every_type(moving_ops[i], true, 104);
}

static void random_totals(void **state)
{
    (void)state;
    try_every_type(TR_SUM, false, 400);
    try_every_type(TR_NANSUM, false, 200);
}

/* Every width beside a vector's, and every length beside a quad's, at the end of readable memory. */
static void small_blocks(void **state)
{
    (void)state;
    for (int64_t i = 0; i < 12 * 35; i++) {
        const int64_t shape[] = {i % 3 * 9, i / 35, 1 + i % 35};
        tr_request request = {.op = TR_SUM,
                              .dtype = i % 2 ? TR_FLOAT32 : TR_FLOAT64,
                              .rank = 3,
                              .shape = shape,
                              .axes = &(int){1},
                              .axis_count = 1};
        check_scan(&request, NULL, FILL_ORDINARY, (uint64_t)i);
        request.op = moving_ops[i / 2 % MOVING_OPS];
        check_scan(&request, &(tr_window){1 + i % 8, i % 5 == 0, 1, true}, FILL_SPARSE, (uint64_t)i);
    }
}

/* Short windows run on through narrow blocks as if those were one, and no result may show it. */
static void joined_blocks(void **state)
{
    (void)state;
    for (int64_t i = 0; i < 7 * 2 * MOVING_OPS; i++) {
        const int64_t shape[] = {i % 11 ? 5 : 700, 7 + i % 13, 1 + i % 5 * (i % 17)};
        const tr_request request = {.op = moving_ops[i % MOVING_OPS],
                                    .dtype =
                                        (tr_dtype[]){TR_FLOAT32, TR_FLOAT64, TR_FLOAT16, TR_INT64, TR_FLOAT64}[i % 5],
                                    .rank = 3,
                                    .shape = shape,
                                    .axes = &(int){1},
                                    .axis_count = 1};
        check_scan(&request, &(tr_window){.length = 1 + i % 7, .center = i >= 7 * MOVING_OPS},
                   i / MOVING_OPS % 2 ? FILL_EXTREME : FILL_ORDINARY, (uint64_t)i);
    }
}

/* Rows that crowd a cache, strips whose last would be too narrow, and series that threads must cut. */
static void large_blocks(void **state)
{
    (void)state;
    static const int64_t shapes[][2] = {{150, 1024}, {70, 1025}, {9000, 1}, {70000, 1}, {20000, 3}, {4100, 37}};
    for (uint64_t i = 0; i < 2 * sizeof shapes / sizeof *shapes; i++) {
        tr_request request = {.op = TR_NANSUM,
                              .dtype = i % 2 ? TR_FLOAT32 : TR_FLOAT64,
                              .rank = 2,
                              .shape = shapes[i / 2],
                              .axes = &(int){0},
                              .axis_count = 1};
        check_scan(&request, NULL, i % 4 ? FILL_ORDINARY : FILL_EXTREME, i);
        request.op = moving_ops[(5 * i + 2) % MOVING_OPS];
        check_scan(&request, &(tr_window){shapes[i / 2][0] / 2 - 1, i % 3 == 0, 1, true}, FILL_ORDINARY, i);
    }
}

/* The chunks are in Fortran order and the carries in C order. One chunk is empty, and one is only totalled. */
static void carries_join_chunks(void **state)
{
    (void)state;
    enum { LENGTH = 40000, SERIES = 6 };
    static double input[LENGTH * SERIES];
    static double output[LENGTH * SERIES];
    for (int i = 0; i < LENGTH * SERIES; i++)
        input[i] = 1 + i % SERIES;
    static const int64_t edges[] = {0, 5, 5, 21000, 39999, LENGTH};
    const int64_t strides[] = {8, 16, 8 * SERIES};
    for (int isa = 0; use_isa(isa); isa++) {
        memset(output, 0, sizeof output);
        tr_carry carries[2][SERIES];
        for (int i = 0; i < 5; i++) {
            const int64_t shape[] = {2, 3, edges[i + 1] - edges[i]};
            const tr_request request = {.op = TR_SUM,
                                        .dtype = TR_FLOAT64,
                                        .rank = 3,
                                        .shape = shape,
                                        .axes = &(int){2},
                                        .axis_count = 1,
                                        .strides = strides,
                                        .output_strides = strides,
                                        .threads = 4};
            assert_int_equal(tr_cumsum_chunk(&request, i ? carries[i % 2] : NULL, input + edges[i] * SERIES,
                                             i == 2 ? NULL : output + edges[i] * SERIES, carries[(i + 1) % 2]),
                             TR_OK);
        }
        for (int i = 0; i < LENGTH * SERIES; i++) {
            const int row = i / SERIES;
            assert_true(output[i] == (row >= edges[2] && row < edges[3] ? 0 : input[i] * (row + 1)));
        }
        const double zeros[SERIES] = {0};
        const tr_request in_c_order = {.op = TR_SUM,
                                       .dtype = TR_FLOAT64,
                                       .rank = 3,
                                       .shape = (int64_t[]){2, 3, 1},
                                       .axes = &(int){2},
                                       .axis_count = 1};
        assert_int_equal(tr_cumsum_chunk(&in_c_order, carries[1], zeros, output, NULL), TR_OK);
        for (int i = 0; i < SERIES; i++)
            assert_true(output[i] == LENGTH * input[i / 3 + i % 3 * 2]);
    }
}

static void the_callers_rounding_changes_nothing(void **state)
{
    (void)state;
    const double input[] = {1, 0x1p-60, 1e308, 1e308};
    double sums[4];
    double totals[4];
    const tr_request request = {.op = TR_SUM, .dtype = TR_FLOAT64, .rank = 1, .shape = &(int64_t){4}};
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    const bool ran = tr_moving(&request, &(tr_window){.length = 2}, input, sums) == TR_OK &&
                     tr_cumsum(&request, input, totals) == TR_OK;
    const bool is_as_it_was = fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
    assert_true(ran && is_as_it_was && sums[1] == 1 && totals[1] == 1);
}

static void expect_refusal(tr_request request, const tr_window *window, const char *words)
{
    const int8_t input[6] = {0};
    double output[6] = {7};
    const tr_status status = window ? tr_moving(&request, window, input, output) : tr_cumsum(&request, input, output);
    if (status == TR_OK || !strstr(tr_last_error(), words) || output[0] != 7)
        fail_msg("expected \"%s\", but got status %d and \"%s\"", words, status, tr_last_error());
}

#define WITH(change) (r = good, r.change, r)

static void bad_requests_are_named(void **state)
{
    (void)state;
    const tr_request good = {
        .op = TR_SUM, .dtype = TR_INT8, .rank = 2, .shape = (int64_t[]){2, 3}, .axes = (int[]){0, 1}, .axis_count = 1};
    const tr_window two = {.length = 2};
    const int64_t close[] = {3, 1};
    tr_request r;
    for (int moves = 0; moves < 2; moves++) {
        const tr_window *window = moves ? &two : NULL;
        expect_refusal(WITH(op = TR_PROD), window, "prod");
        expect_refusal(WITH(axis_count = 2), window, "one axis, not 2");
        expect_refusal(WITH(axis_count = 0), window, "one axis, not 0");
        expect_refusal(WITH(axes = &(int){2}), window, "axis 2 is out of range");
        expect_refusal(WITH(ddof = 1), window, "takes no ddof");
        expect_refusal(WITH(initial = close), window, "takes no initial value");
        expect_refusal(WITH(mask_strides = close), window, "takes no mask");
        expect_refusal(WITH(output_strides = close), window, "output stride 3");
        expect_refusal(WITH(threads = -1), window, "thread count -1");
    }
    expect_refusal(WITH(cast_to = TR_FLOAT32), &two, "takes no type to cast to");
    expect_refusal(good, &(tr_window){.length = -4}, "window -4");
    expect_refusal(good, &(tr_window){2, false, 3, true}, "min_count 3");
    expect_refusal(good, &(tr_window){2, false, 1, false}, "min_count_given");

    tr_carry carries[3] = {0};
    double output[6];
    assert_int_equal(tr_moving(&good, NULL, close, output), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_moving(&good, &two, NULL, output), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_moving(NULL, &two, close, output), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_cumsum(&good, close, NULL), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_cumsum_chunk(&good, carries, close, output, carries), TR_INVALID_ARGUMENT);
    assert_int_equal(tr_describe_cumsum(&good, NULL), TR_INVALID_ARGUMENT);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        effort = strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_windows),
        cmocka_unit_test(random_totals),
        cmocka_unit_test(small_blocks),
        cmocka_unit_test(joined_blocks),
        cmocka_unit_test(large_blocks),
        cmocka_unit_test(carries_join_chunks),
        cmocka_unit_test(the_callers_rounding_changes_nothing),
        cmocka_unit_test(bad_requests_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
