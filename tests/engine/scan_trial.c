#include "scan_trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

enum { UNTOUCHED = 0xa5, WINDOW_ELEMENTS_TO_CHECK = 20000 };

/* The elements and results are also kept dense, one series after another. */
typedef struct scan {
    tr_request request;
    const tr_window *window;
    tr_result_info info;
    uint64_t seed, random;
    int64_t length, columns; /* `columns` elements lie between neighbours of a series, in C order. */
    char *elements, *results;
} scan;

static int64_t place_in_series(const scan *s, int64_t index)
{
    const int64_t row = index / s->columns;
    return (row / s->length * s->columns + index % s->columns) * s->length + row % s->length;
}

static void require(const scan *s, bool holds, const char *what, int64_t place)
{
    if (!holds)
        fail_msg("%s at %" PRId64 ": seed %" PRIu64 ", %s of %s on %s, %" PRId64 " by %" PRId64 " by %" PRId64
                 ", window %" PRId64,
                 what, place, s->seed, tr_op_name(s->request.op), tr_dtype_name(s->request.dtype), tr_get_isa(),
                 s->info.count / s->length / s->columns, s->length, s->columns, s->window ? s->window->length : 0);
}

static long double number_of(tr_dtype dtype, element bits)
{
    return is_float(dtype) ? element_to_double(dtype, bits) : (long double)element_to_integer(dtype, bits);
}

static element element_at(const char *dense, tr_dtype dtype, int64_t place)
{
    return element_load(dense + place * (int64_t)tr_dtype_size(dtype), tr_dtype_size(dtype), false);
}

/* The result must be what some number within `error` of the exact one rounds to, give or take a rounding. */
static void check_float(const scan *s, int64_t place, long double exact, long double error)
{
    const tr_dtype dtype = s->info.dtype;
    const element bits = element_at(s->results, dtype, place);
    if (isnan(exact)) {
        require(s, bits == element_from_double(dtype, NAN), "not the quiet NaN", place);
        return;
    }
    error = isinf(exact) ? 0 : error + fabsl(exact) * (dtype == TR_FLOAT64 ? 0x1p-52L : 0x1p-23L) + 0x1p-1074L;
    const double low = element_to_double(dtype, element_from_double(dtype, (double)(exact - error)));
    const double high = element_to_double(dtype, element_from_double(dtype, (double)(exact + error)));
    const double result = element_to_double(dtype, bits);
    require(s, low <= result && result <= high, "a wrong result", place);
}

static bool is_left_out(const scan *s, long double x)
{
    return isnan(x) && tr_describe_op(s->request.op)->traits & TR_SKIPS_NAN;
}

static void check_totals(const scan *s, int64_t first)
{
    const tr_dtype from = s->request.dtype;
    const tr_dtype to = s->info.dtype;
    long double total = 0;
    long double magnitudes = 0;
    uint64_t whole = 0;
    for (int64_t place = first; place < first + s->length; place++) {
        const element x = element_at(s->elements, from, place);
        const element term = element_cast(from, to, is_left_out(s, number_of(from, x)) ? 0 : x);
        if (is_float(to)) {
            total += number_of(to, term);
            magnitudes += fabsl(number_of(to, term));
            check_float(s, place, total, magnitudes * (to == TR_FLOAT64 ? 0x1p-49L : 0x1p-43L));
        } else {
            whole += (uint64_t)element_to_integer(to, term);
            require(s, element_at(s->results, to, place) == element_cast(TR_UINT64, to, whole), "a wrong total", place);
        }
    }
}

static long double variance_of(const scan *s, const long double *x, int64_t count)
{
    long double mean = 0;
    long double squares = 0;
    for (int64_t i = 0; i < count; i++)
        mean += (x[i] - x[0]) / count;
    for (int64_t i = 0; i < count; i++)
        squares += (x[i] - x[0] - mean) * (x[i] - x[0] - mean);
    const long double freedom = count - (long double)s->request.ddof;
    if (count == 0 || (freedom <= 0 && s->request.op != plain_op(s->request.op)))
        return NAN;
    return squares / fmaxl(freedom, 0);
}

static void check_window(const scan *s, int64_t place, long double *x)
{
    const tr_window *w = s->window;
    const tr_op op = plain_op(s->request.op);
    const int64_t position = place % s->length;
    const int64_t before = w->center ? w->length / 2 : w->length - 1;
    const int64_t last = place + tr_min(w->length - 1 - before, s->length - 1 - position);
    int64_t count = 0;
    long double total = 0;
    long double magnitudes = 0;
    long double extreme = NAN;
    for (int64_t i = place - tr_min(before, position); i <= last; i++) {
        const long double value = number_of(s->request.dtype, element_at(s->elements, s->request.dtype, i));
        if (is_left_out(s, value))
            continue;
        total += value;
        magnitudes += fabsl(value);
        if (count == 0 || isnan(value) || (op == TR_MAX ? value > extreme : value < extreme))
            extreme = value;
        x[count++] = value;
    }
    if (count < (w->min_count_given ? w->min_count : w->length)) {
        check_float(s, place, NAN, 0);
    } else if (op == TR_SUM || op == TR_MEAN) {
        const long double divisor = op == TR_MEAN ? count : 1;
        check_float(s, place, total / divisor, magnitudes * 0x1p-47L / divisor);
    } else if (op == TR_VAR || op == TR_STD) {
        const long double exact = op == TR_STD ? sqrtl(variance_of(s, x, count)) : variance_of(s, x, count);
        check_float(s, place, exact, exact * 0x1p-40L);
    } else {
        const element expected = element_from_double(s->info.dtype, (double)extreme);
        const element result = element_at(s->results, s->info.dtype, place);
        require(s, result == expected || (extreme == 0 && number_of(s->info.dtype, result) == 0), "a wrong extreme",
                place);
    }
}

/* Checks the ends of the first series, and as many other windows as there is time for. */
static void check_windows(scan *s)
{
    const int64_t most = tr_min(s->window->length, s->length);
    long double *x = malloc((size_t)most * sizeof *x);
    assert_non_null(x);
    const int64_t checks = WINDOW_ELEMENTS_TO_CHECK / (most + 8) + 2;
    for (int64_t i = 0; i < tr_min(checks, s->info.count); i++) {
        const int64_t drawn = i < 2 ? i * (s->length - 1) : random_below(&s->random, s->info.count);
        check_window(s, checks >= s->info.count ? i : drawn, x);
    }
    free(x);
}

static tr_status run(const scan *s, const tr_request *request, const void *input, void *output)
{
    return s->window ? tr_moving(request, s->window, input, output) : tr_cumsum(request, input, output);
}

static void find_results(scan *s)
{
    const int64_t shape[] = {s->info.count / s->length, s->length};
    const tr_request dense = {.op = s->request.op,
                              .dtype = s->request.dtype,
                              .rank = 2,
                              .shape = shape,
                              .axes = &(int){1},
                              .axis_count = 1,
                              .cast_to = s->request.cast_to,
                              .ddof = s->request.ddof,
                              .threads = 1};
    assert_int_equal(run(s, &dense, s->elements, s->results), TR_OK);
    for (int64_t first = 0; !s->window && first < s->info.count; first += s->length)
        check_totals(s, first);
    if (s->window)
        check_windows(s);
}

static void allocate(scan *s, tensor *t, const int64_t *strides, size_t size)
{
    int64_t dense = (int64_t)size;
    for (int axis = s->request.rank - 1; axis >= 0; dense *= s->request.shape[axis--])
        t->strides[axis] = strides ? strides[axis] : dense;
    tensor_allocate(t, &s->random, s->request.rank, s->request.shape, size);
    memset(t->memory.data, UNTOUCHED, t->memory.bytes);
}

/* `offsets` has the offset of each result in the output, by its place in the series. */
static void check_output(const scan *s, const tensor *output, const ptrdiff_t *offsets)
{
    const size_t size = tr_dtype_size(s->info.dtype);
    for (int64_t place = 0; place < s->info.count; place++) {
        char *result = output->origin + offsets[place];
        require(s, memcmp(result, s->results + place * (int64_t)size, size) == 0, "other bits", place);
        memset(result, UNTOUCHED, size);
    }
    const char *bytes = output->memory.data;
    require(s, *bytes == (char)UNTOUCHED && memcmp(bytes, bytes + 1, output->memory.bytes - 1) == 0, "a gap written",
            0);
}

void check_scan(const tr_request *request, const tr_window *window, filling kind, uint64_t seed)
{
    scan s = {.request = *request, .window = window, .seed = seed, .random = seed, .columns = 1};
    assert_int_equal(window ? tr_describe_moving(request, window, &s.info) : tr_describe_cumsum(request, &s.info),
                     TR_OK);
    if (s.info.count == 0) {
        assert_int_equal(run(&s, request, NULL, NULL), TR_OK);
        return;
    }
    const int rank = request->rank;
    const int axis = request->axes ? (request->axes[0] + rank) % rank : rank;
    s.length = request->axes ? request->shape[axis] : s.info.count;
    for (int later = axis + 1; later < rank; later++)
        s.columns *= request->shape[later];

    const size_t size = tr_dtype_size(request->dtype);
    tensor input;
    tensor output;
    allocate(&s, &input, request->strides, size);
    allocate(&s, &output, request->output_strides, tr_dtype_size(s.info.dtype));
    s.elements = malloc((size_t)s.info.count * size);
    s.results = malloc((size_t)s.info.count * tr_dtype_size(TR_FLOAT64));
    ptrdiff_t *offsets = calloc((size_t)s.info.count, sizeof *offsets);
    assert_true(s.elements && s.results && offsets);
    for (int64_t i = 0; i < s.info.count; i++)
        element_store(tensor_at(&input, rank, request->shape, i), size, request->byte_swapped,
                      random_element(&s.random, request->op, request->dtype, kind));
    for (int64_t i = 0; i < s.info.count; i++) { /* Elements may overlap, so they are read only now. */
        const int64_t place = place_in_series(&s, i);
        element_store(s.elements + place * (int64_t)size, size, false,
                      element_load(tensor_at(&input, rank, request->shape, i), size, request->byte_swapped));
        offsets[place] = tensor_at(&output, rank, request->shape, i) - output.origin;
    }

    find_results(&s);
    for (int isa = 0; use_isa(isa); isa++) {
        s.request.threads = 1 + (int)random_below(&s.random, 7);
        assert_int_equal(run(&s, &s.request, input.origin, output.origin), TR_OK);
        check_output(&s, &output, offsets);
    }
    free(s.elements);
    free(s.results);
    free(offsets);
    guarded_free(&input.memory);
    guarded_free(&output.memory);
}
