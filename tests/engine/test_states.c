/* Partial states in chosen cases: their sizes, hard sums, and what they refuse. test_chunks.c tries random ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/partial.h>

#include "trial.h"

static const int first_axis[] = {0};
static const int64_t any_strides[] = {3, 1};

static tr_request over_rows(tr_op op, tr_dtype dtype, const int64_t shape[2])
{
    return (tr_request){.op = op, .dtype = dtype, .rank = 2, .shape = shape, .axes = first_axis, .axis_count = 1};
}

static guarded started(const tr_request *request)
{
    size_t bytes = 0;
    assert_int_equal(tr_partial_size(request, &bytes), TR_OK);
    guarded state = guarded_create(bytes, true);
    assert_int_equal(tr_partial_start(request, state.data, bytes), TR_OK);
    return state;
}

static void update(const tr_request *request, const void *input, guarded *state)
{
    assert_int_equal(tr_partial_update(request, &(tr_chunk){.input = input}, state->data, state->bytes), TR_OK);
}

#define assert_refused(call, status, words)                                                                            \
    do {                                                                                                               \
        assert_int_equal(call, status);                                                                                \
        if (!strstr(tr_last_error(), words))                                                                           \
            fail_msg("the message is: %s", tr_last_error());                                                           \
    } while (0)

/* Reduces `count` float32 or float64 values, `step` at a time. */
static double in_steps(tr_op op, tr_dtype dtype, const double *values, int64_t count, int64_t step)
{
    const tr_request request = over_rows(op, dtype, (const int64_t[]){step, 1});
    const size_t size = tr_dtype_size(dtype);
    char chunk[64];
    guarded state = started(&request);
    for (int64_t done = 0; done < count; done += step) {
        for (int64_t i = 0; i < step; i++)
            element_store(chunk + (size_t)i * size, size, false, element_from_double(dtype, values[done + i]));
        update(&request, chunk, &state);
    }
    assert_int_equal(tr_partial_result(&request, state.data, state.bytes, chunk, NULL), TR_OK);
    guarded_free(&state);
    return element_to_double(dtype, element_load(chunk, size, false));
}

static void nothing_overflows_on_the_way(void **unused)
{
    (void)unused;
    for (int isa = 0; use_isa(isa); isa++) {
        for (int64_t step = 1; step <= 2; step++) {
            assert_true(in_steps(TR_SUM, TR_FLOAT64, (double[]){1e308, 1e308, -1e308, -1e308}, 4, step) == 0);
            assert_true(in_steps(TR_SUM, TR_FLOAT32, (double[]){3e38, 3e38, -3e38, -3e38}, 4, step) == 0);
            assert_true(in_steps(TR_MEAN, TR_FLOAT64, (double[]){1e308, 1e308, 1e308, 1e308}, 4, step) == 1e308);
            assert_true(in_steps(TR_STD, TR_FLOAT64, (double[]){1e308, 1e308, -1e308, -1e308}, 4, step) == 1e308);
            assert_true(in_steps(TR_PROD, TR_FLOAT64, (double[]){0x1p900, 0x1p900, 0x1p-900, 0x3p-900}, 4, step) == 3);
            assert_true(in_steps(TR_VECTOR_NORM, TR_FLOAT64, (double[]){0x3p-1000, 0x4p-1000}, 2, step) == 0x5p-1000);
            assert_false(signbit(in_steps(TR_SUM, TR_FLOAT64, (double[]){-0.0, -0.0}, 2, step)));
        }
    }
}

/* A plain running sum would be thousands of ulps out in each of these. */
static void single_elements_lose_no_accuracy(void **unused)
{
    (void)unused;
    enum { COUNT = 1 << 17 };
    double *values = malloc(COUNT * sizeof *values);
    for (int i = 0; i < COUNT; i++)
        values[i] = 0.1;
    assert_true(in_steps(TR_SUM, TR_FLOAT64, values, COUNT, 1) == 0.1 * COUNT);
    assert_true(in_steps(TR_MEAN, TR_FLOAT32, values, COUNT, 1) == 0.1F);
    assert_true(in_steps(TR_VAR, TR_FLOAT64, values, COUNT, 1) == 0);
    assert_true(fabs(in_steps(TR_LOGSUMEXP, TR_FLOAT64, values, COUNT, 1) - (0.1 + log(COUNT))) < 0x1p-48);
    for (int i = 0; i < COUNT; i++)
        values[i] = i * 0x1p-14 - 17; /* Each is the largest so far, and the result is near 0. */
    const double of_series = log(expm1(COUNT * 0x1p-14) / expm1(0x1p-14)) - 17;
    assert_true(fabs(in_steps(TR_LOGSUMEXP, TR_FLOAT32, values, COUNT, 1) - of_series) < 0x1p-23);
    assert_true(fabs(in_steps(TR_LOGSUMEXP, TR_FLOAT64, values, COUNT, 1) - of_series) < 0x1p-47);
    for (int i = 0; i < COUNT; i++)
        values[i] = 1e15 + i;
    assert_true(fabs(in_steps(TR_VAR, TR_FLOAT64, values, COUNT, 1) / (((double)COUNT * COUNT - 1) / 12) - 1) <
                0x1p-50);
    free(values);
}

/* Threads share out the rows, and only the last results need a rescue. The others must still be merged just once. */
static void a_late_rescue_merges_nothing_twice(void **unused)
{
    (void)unused;
    enum { ROWS = 512, COLUMNS = 6000 };
    float *x = malloc(sizeof(float) * ROWS * COLUMNS);
    float *sums = malloc(sizeof(float) * COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        x[i] = 1;
    x[COLUMNS - 1] = x[ROWS / 2 * COLUMNS + COLUMNS - 1] = 3e38F;
    tr_request request = over_rows(TR_MEAN, TR_FLOAT32, (const int64_t[]){ROWS, COLUMNS});
    for (request.threads = 1; request.threads <= 64; request.threads *= 2) {
        guarded state = started(&request);
        update(&request, x, &state);
        update(&request, x, &state);
        assert_int_equal(tr_partial_result(&request, state.data, state.bytes, sums, NULL), TR_OK);
        for (int i = 0; i < COLUMNS; i++)
            assert_true(sums[i] == (i < COLUMNS - 1 ? 1 : 3e38F / ROWS * 2));
        guarded_free(&state);
    }
    free(x);
    free(sums);
}

static size_t bytes_per_result(tr_op op, tr_dtype dtype, bool masked)
{
    size_t bytes[2];
    for (int results = 0; results < 2; results++) {
        tr_request request = over_rows(op, dtype, (const int64_t[]){0, results});
        request.mask_strides = masked ? any_strides : NULL;
        assert_int_equal(tr_partial_size(&request, &bytes[results]), TR_OK);
    }
    assert_int_equal(bytes[0], 192);
    return bytes[1] - bytes[0];
}

static void states_have_the_documented_sizes(void **unused)
{
    (void)unused;
    static const tr_dtype types[] = {TR_FLOAT32, TR_FLOAT64, TR_UINT8, TR_INT16, TR_INT64};
    static const struct {
        tr_op op;
        size_t bytes[sizeof types / sizeof *types];
    } table[] = {{TR_SUM, {8, 16, 8, 8, 8}},
                 {TR_MEAN, {8, 16, 8, 8, 16}},
                 {TR_NANMEAN, {16, 24, 8, 8, 16}},
                 {TR_PROD, {16, 16, 8, 8, 8}},
                 {TR_VAR, {16, 32, 16, 40, 40}},
                 {TR_MAX, {4, 8, 1, 2, 8}},
                 {TR_ANY, {1, 1, 1, 1, 1}},
                 {TR_MINMAX, {8, 16, 2, 4, 16}},
                 {TR_ARGMAX, {12, 16, 9, 10, 16}},
                 {TR_COUNT_NONZERO, {8, 8, 8, 8, 8}},
                 {TR_LOGSUMEXP, {16, 24, 24, 24, 24}},
                 {TR_VECTOR_NORM, {8, 16, 16, 16, 16}}};
    for (size_t row = 0; row < sizeof table / sizeof *table; row++)
        for (size_t i = 0; i < sizeof types / sizeof *types; i++)
            assert_int_equal(bytes_per_result(table[row].op, types[i], false), table[row].bytes[i]);
    assert_int_equal(bytes_per_result(TR_SUM, TR_FLOAT32, true), 8);
    assert_int_equal(bytes_per_result(TR_VAR, TR_FLOAT32, true), 24);
}

static void an_empty_state_is_an_axis_of_size_0(void **unused)
{
    (void)unused;
    float out[3] = {7, 7, 7};
    int64_t fewest = -1;
    tr_request request = over_rows(TR_MAX, TR_FLOAT32, (const int64_t[]){0, 3});
    guarded state = started(&request);
    update(&request, NULL, &state);
    assert_refused(tr_partial_result(&request, state.data, state.bytes, out, &fewest), TR_EMPTY_REDUCTION,
                   "no elements");
    assert_true(out[0] == 7 && fewest == -1);
    request.initial = &(float){-2};
    assert_int_equal(tr_partial_start(&request, state.data, state.bytes), TR_OK);
    assert_int_equal(tr_partial_result(&request, state.data, state.bytes, out, &fewest), TR_OK);
    assert_true(out[2] == -2 && fewest == 0);
    guarded_free(&state);
}

static void a_state_of_another_request_is_refused(void **unused)
{
    (void)unused;
    const tr_request own = over_rows(TR_VAR, TR_FLOAT32, (const int64_t[]){2, 3});
    tr_request others[] = {own, own, own, own, own, own, own, own, own};
    static const char *const words[] = {"is for var of float32, and the request for std",
                                        "var of int8",
                                        "rank 2",
                                        "reduces axis 0",
                                        "axis 1 has size 3 in the state, and 4",
                                        "ddof",
                                        "cast",
                                        "means",
                                        "output strides"};
    others[0].op = TR_STD;
    others[1].dtype = TR_INT8;
    others[2].rank = 1;
    others[3].axes = (const int[]){1};
    others[4].shape = (const int64_t[]){2, 4};
    others[5].ddof = 1;
    others[6].cast_to = TR_FLOAT64;
    others[7].means_given = true;
    others[8].output_strides = any_strides;
    guarded state = started(&own);
    double out[4];
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_refused(tr_partial_result(&others[i], state.data, state.bytes, out, NULL), TR_INVALID_ARGUMENT,
                       words[i]);

    tr_request sum = over_rows(TR_SUM, TR_FLOAT32, own.shape);
    assert_int_equal(tr_partial_start(&sum, state.data, state.bytes), TR_OK);
    sum.initial = &(float){0};
    assert_refused(tr_partial_result(&sum, state.data, state.bytes, out, NULL), TR_INVALID_ARGUMENT, "initial value");
    guarded_free(&state);
}

static void a_refused_call_leaves_the_state_alone(void **unused)
{
    (void)unused;
    static const float x[6] = {1, 2, 3, 4, 5, 6};
    const tr_request request = over_rows(TR_ARGMAX, TR_FLOAT32, (const int64_t[]){2, 3});
    tr_request masked = request;
    masked.mask_strides = any_strides;
    guarded state = started(&request);
    guarded other = started(&masked);
    update(&request, x, &state);
    char before[256];
    memcpy(before, state.data, state.bytes);

    const int64_t whole[] = {5, 3};
    const struct {
        const tr_request *request;
        tr_chunk chunk;
        const char *words;
    } cases[] = {
        {&request, {0}, "the input is NULL"},
        {&request, {.input = x, .mask = x}, "the request has no mask strides"},
        {&masked, {.input = x, .mask = x}, "started without mask strides"},
        {&request, {.input = x, .means = x}, "means were given"},
        {&request, {.input = x, .whole_shape = whole}, "no origin"},
        {&request, {x, NULL, NULL, whole, (const int64_t[]){4, 0}, NULL}, "size 2 at 4 does not fit in axis 0"},
        {&request, {x, NULL, NULL, whole, (const int64_t[]){2, 0}, NULL}, "some chunks have an origin"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(tr_partial_update(cases[i].request, &cases[i].chunk, state.data, state.bytes),
                       TR_INVALID_ARGUMENT, cases[i].words);
    assert_refused(tr_partial_update(&request, NULL, state.data, state.bytes), TR_INVALID_ARGUMENT, "chunk is NULL");
    assert_refused(tr_partial_merge(&request, state.data, state.bytes, state.data, state.bytes), TR_INVALID_ARGUMENT,
                   "overlap");
    assert_refused(tr_partial_merge(&request, state.data, state.bytes, other.data, other.bytes), TR_INVALID_ARGUMENT,
                   "mask strides");
    assert_refused(tr_partial_merge(&request, state.data, state.bytes, NULL, 0), TR_INVALID_ARGUMENT,
                   "later state is NULL");
    assert_refused(tr_partial_start(&request, state.data, state.bytes - 1), TR_INVALID_ARGUMENT, "needs 228");
    assert_memory_equal(before, state.data, state.bytes);
    guarded_free(&state);
    guarded_free(&other);
}

/* Merging a state with its own copy doubles its count. */
static void counts_stop_at_their_limit(void **unused)
{
    (void)unused;
    const tr_request request = over_rows(TR_MEAN, TR_INT64, (const int64_t[]){1, 1});
    guarded state = started(&request);
    guarded copy = started(&request);
    update(&request, &(int64_t){INT64_MIN}, &state);
    for (int bits = 0; bits <= 41; bits++) {
        memcpy(copy.data, state.data, state.bytes);
        assert_int_equal(tr_partial_merge(&request, state.data, state.bytes, copy.data, copy.bytes),
                         bits < 41 ? TR_OK : TR_TOO_LARGE);
    }
    double mean = 0;
    int64_t count = 0;
    assert_int_equal(tr_partial_result(&request, state.data, state.bytes, &mean, &count), TR_OK);
    assert_true(mean == -0x1p63 && count == (int64_t)1 << 41);
    guarded_free(&state);
    guarded_free(&copy);
}

static void truncated_and_damaged_headers_are_refused(void **unused)
{
    (void)unused;
    enum { HEADER_BYTES = 152 };
    const tr_request request = over_rows(TR_NANVAR, TR_FLOAT32, (const int64_t[]){1, 3});
    guarded state = started(&request);
    guarded other = started(&request);
    float x[3] = {1, 2, 3};
    update(&request, x, &state);
    for (size_t bytes = 0; bytes < state.bytes; bytes++) {
        guarded part = guarded_create(bytes, true);
        memcpy(part.data, state.data, bytes);
        assert_refused(tr_partial_result(&request, part.data, bytes, x, NULL), TR_INVALID_ARGUMENT, " bytes, ");
        assert_refused(tr_partial_merge(&request, other.data, other.bytes, part.data, bytes), TR_INVALID_ARGUMENT,
                       "later state has");
        guarded_free(&part);
    }
    for (int bit = 0; bit < 8 * HEADER_BYTES; bit++) {
        ((uint8_t *)state.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_refused(tr_partial_result(&request, state.data, state.bytes, x, NULL), TR_INVALID_ARGUMENT, "the state");
        ((uint8_t *)state.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    memcpy(state.data + 8, "9.\n.9\0\0\0\0\0\0\0\0\0\0", 16);
    assert_refused(tr_partial_result(&request, state.data, state.bytes, x, NULL), TR_INVALID_ARGUMENT,
                   "made by tilereduce 9.?.9, and this is " TR_VERSION);
    guarded_free(&state);
    guarded_free(&other);
}

/* The arrays carry no checksum, so any bytes there must be safe to merge and to finalize. */
static void any_bytes_in_the_arrays_are_safe(void **unused)
{
    (void)unused;
    enum { RESULTS = 37, ARRAYS_OFFSET = 192 };
    static const double zeros[RESULTS];
    uint64_t random = 1;
    for (int pair = 0; pair < op_count() * dtype_count(); pair++) {
        tr_request request =
            over_rows((tr_op)(1 + pair % op_count()), (tr_dtype)(1 + pair / op_count()), (const int64_t[]){1, RESULTS});
        request.mask_strides = tr_describe_op(request.op)->traits & TR_AVERAGES ? any_strides : NULL;
        guarded states[] = {started(&request), started(&request)};
        for (int isa = 0; use_isa(isa); isa++) {
            for (guarded *state = states; state < states + 2; state++) {
                update(&request, zeros, state);
                for (size_t i = ARRAYS_OFFSET; i < state->bytes; i++)
                    state->data[i] = (char)(random_below(&random, 2) ? 0xff : random_next(&random));
            }
            double out[2 * RESULTS];
            int64_t fewest = -1;
            assert_int_equal(
                tr_partial_merge(&request, states[0].data, states[0].bytes, states[1].data, states[1].bytes), TR_OK);
            assert_int_equal(tr_partial_result(&request, states[1].data, states[1].bytes, out, &fewest), TR_OK);
            assert_in_range(fewest, 0, isa + 1);
        }
        guarded_free(&states[0]);
        guarded_free(&states[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_overflows_on_the_way),
        cmocka_unit_test(single_elements_lose_no_accuracy),
        cmocka_unit_test(a_late_rescue_merges_nothing_twice),
        cmocka_unit_test(states_have_the_documented_sizes),
        cmocka_unit_test(an_empty_state_is_an_axis_of_size_0),
        cmocka_unit_test(a_state_of_another_request_is_refused),
        cmocka_unit_test(a_refused_call_leaves_the_state_alone),
        cmocka_unit_test(counts_stop_at_their_limit),
        cmocka_unit_test(truncated_and_damaged_headers_are_refused),
        cmocka_unit_test(any_bytes_in_the_arrays_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
