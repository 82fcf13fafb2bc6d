/* Weighted sums and means. Ordinary data must have the bits of the reference's sum of the products. Any data must be
 * within the error bound, in one call or in chunks, and have the same bits on every instruction set and thread count.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/partial.h>

#include "reference.h"
#include "trial.h"

typedef struct weighing {
    trial t;
    tensor weights;
    uint64_t reduced;
    int64_t elements;
    tr_result_info info;
    tr_dtype work;
} weighing;

static void start(weighing *w, uint64_t seed, tr_op op, tr_dtype dtype, tr_dtype weight_dtype, int rank,
                  const int64_t *shape, uint64_t reduced)
{
    trial_init(&w->t, seed, op, dtype, rank, shape, reduced);
    w->reduced = reduced;
    w->elements = 1;
    for (int axis = 0; axis < rank; axis++)
        w->elements *= shape[axis];
    w->t.request.weight_dtype = weight_dtype;
    w->t.request.weight_strides = w->weights.strides;
    w->t.request.gives_weight_sums = plain_op(op) == TR_MEAN && random_below(&w->t.random, 2);
}

/* Makes the weights dense along the axes whose bits are set, and broadcast along the others. */
static void spread_weights(weighing *w, uint64_t axes)
{
    int64_t stride = (int64_t)tr_dtype_size(w->t.request.weight_dtype);
    for (int axis = w->t.request.rank - 1; axis >= 0; axis--) {
        w->weights.strides[axis] = axes >> axis & 1 ? stride : 0;
        stride *= axes >> axis & 1 ? w->t.shape[axis] : 1;
    }
}

/* Any finite float, with an exponent in the lowest or highest quarter of the range. */
static element far_from_one(uint64_t *random, tr_dtype dtype, bool large)
{
    const int highest = 1 << (tr_describe_dtype(dtype)->exponent_bits - 1);
    const int exponent = highest - 1 - (int)random_below(random, highest / 2);
    return element_from_double(dtype, ldexp(1.5 * random_unit(random) - 0.25, large ? exponent : -exponent));
}

static void fill_floats(const tensor *t, weighing *w, tr_dtype dtype, bool swapped, bool large)
{
    for (int64_t i = 0; is_float(dtype) && i < w->elements; i++)
        element_store(tensor_at(t, w->t.request.rank, w->t.shape, i), tr_dtype_size(dtype), swapped,
                      far_from_one(&w->t.random, dtype, large));
}

typedef enum range { ORDINARY, HUGE_ELEMENTS, HUGE_WEIGHTS, BOTH_HUGE, BOTH_TINY, SPECIAL, RANGE_END } range;

static void fill(weighing *w, range kind)
{
    const tr_request *r = &w->t.request;
    const size_t size = tr_dtype_size(r->weight_dtype);
    trial_fill(&w->t, kind == SPECIAL ? FILL_SPARSE : FILL_ORDINARY);
    tensor_allocate(&w->weights, &w->t.random, r->rank, r->shape, size);
    memset(w->weights.memory.data, 0xff, w->weights.memory.bytes);
    for (int64_t i = 0; i < w->elements; i++)
        element_store(tensor_at(&w->weights, r->rank, r->shape, i), size, r->weights_byte_swapped,
                      random_element(&w->t.random, TR_SUM, r->weight_dtype, FILL_ORDINARY));
    if (kind == HUGE_ELEMENTS || kind == BOTH_HUGE || kind == BOTH_TINY)
        fill_floats(&w->t.input, w, r->dtype, r->byte_swapped, kind != BOTH_TINY);
    if (kind == HUGE_WEIGHTS || kind == BOTH_HUGE || kind == BOTH_TINY)
        fill_floats(&w->weights, w, r->weight_dtype, r->weights_byte_swapped, kind != BOTH_TINY);
    assert_int_equal(tr_describe_result(r, &w->info), TR_OK);
    w->work = w->info.dtype == TR_FLOAT64 ? TR_FLOAT64 : TR_FLOAT32;
}

static double operand_at(const weighing *w, const tensor *t, tr_dtype dtype, bool swapped, int64_t index)
{
    const element bits =
        element_load(tensor_at(t, w->t.request.rank, w->t.shape, index), tr_dtype_size(dtype), swapped);
    return element_to_double(w->info.dtype, element_cast(dtype, w->info.dtype, bits));
}

/* Gives an element and its weight, or zeros if it is left out. */
static void factors_at(const weighing *w, int64_t index, double *x, double *weight)
{
    const tr_request *r = &w->t.request;
    *x = operand_at(w, &w->t.input, r->dtype, r->byte_swapped, index);
    *weight = operand_at(w, &w->weights, r->weight_dtype, r->weights_byte_swapped, index);
    if ((r->mask_strides && !*tensor_at(&w->t.mask, r->rank, r->shape, index)) ||
        (plain_op(r->op) != r->op && isnan(*x)))
        *x = *weight = 0;
}

/* Has the reference add the products, or the weights, from a dense array whose axes lie in the input's order. */
static element *reference_sums(weighing *w, bool of_products)
{
    const tr_request *r = &w->t.request;
    const size_t size = tr_dtype_size(w->work);
    tensor terms;
    for (int axis = 0; axis < r->rank; axis++) {
        terms.strides[axis] = (int64_t)size;
        for (int inner = 0; inner < r->rank; inner++) {
            const int64_t lead = llabs(r->strides[axis]) - llabs(r->strides[inner]);
            terms.strides[axis] *= lead > 0 || (lead == 0 && inner > axis) ? r->shape[inner] : 1;
        }
    }
    tensor_allocate(&terms, &w->t.random, r->rank, r->shape, size);
    for (int64_t i = 0; i < w->elements; i++) {
        double x = 0;
        double weight = 0;
        factors_at(w, i, &x, &weight);
        element_store(tensor_at(&terms, r->rank, r->shape, i), size, false,
                      element_from_double(w->work, of_products ? x * weight : weight));
    }
    const tr_request sum = {.op = TR_SUM,
                            .dtype = w->work,
                            .rank = r->rank,
                            .shape = r->shape,
                            .axes = r->axes,
                            .axis_count = r->axis_count,
                            .strides = terms.strides};
    element *sums = calloc(2 * (size_t)w->info.count + 1, sizeof *sums);
    reference_reduce(&sum, terms.origin, NULL, sums);
    guarded_free(&terms.memory);
    return sums;
}

static element result_at(const weighing *w, const char *results, int64_t index)
{
    return element_load(results + index * (int64_t)tr_dtype_size(w->info.dtype), tr_dtype_size(w->info.dtype), false);
}

static void expect(const weighing *w, bool holds, const char *what, int64_t index)
{
    if (holds)
        return;
    trial_describe(&w->t);
    for (int axis = 0; axis < w->t.request.rank; axis++)
        print_error("  weight stride %lld\n", (long long)w->weights.strides[axis]);
    fail_msg("with %s weights, result %lld %s", tr_dtype_name(w->t.request.weight_dtype), (long long)index, what);
}

static void check_bits(weighing *w, const char *results, int64_t fewest)
{
    const bool averages = plain_op(w->t.request.op) == TR_MEAN;
    element *terms = reference_sums(w, true);
    element *weights = reference_sums(w, false);
    bool weightless = false;
    for (int64_t i = 0; i < w->info.count; i++) {
        const double total = element_to_double(w->work, weights[i]);
        const double mean = total == 0 ? NAN : element_to_double(w->work, terms[i]) / total;
        const element expected = averages ? element_from_double(w->work, mean) : terms[i];
        weightless |= averages && total == 0;
        expect(w, result_at(w, results, i) == element_from_double(w->info.dtype, element_to_double(w->work, expected)),
               "has other bits than the reference's", i);
        expect(w,
               w->info.outputs == 1 ||
                   result_at(w, results, w->info.count + i) == element_from_double(w->info.dtype, total),
               "has the wrong sum of weights", i);
    }
    if (w->info.count > 0)
        assert_int_equal(fewest, weightless ? 0 : w->elements / w->info.count);
    free(terms);
    free(weights);
}

typedef struct exact_sums {
    long double terms, weights, term_sizes, weight_sizes;
} exact_sums;

static bool is_near(const weighing *w, element result, long double value, long double error)
{
    const double found = element_to_double(w->info.dtype, result);
    if (!isfinite(value))
        return isnan(value) ? isnan(found) : found == value;
    const double low = element_to_double(w->info.dtype, element_from_double(w->info.dtype, (double)(value - error)));
    const double high = element_to_double(w->info.dtype, element_from_double(w->info.dtype, (double)(value + error)));
    const double least = w->work == TR_FLOAT64 ? 0x1p-1074 : 0x1p-149;
    return found >= low - least && found <= high + least;
}

static void check_bound(const weighing *w, const char *results)
{
    const tr_request *r = &w->t.request;
    exact_sums *sums = calloc((size_t)w->info.count + 1, sizeof *sums);
    for (int64_t i = 0; i < w->elements; i++) {
        int64_t result = 0;
        for (int64_t axis = r->rank - 1, rest = i, step = 1; axis >= 0; rest /= r->shape[axis--]) {
            result += w->reduced >> axis & 1 ? 0 : rest % r->shape[axis] * step;
            step *= w->reduced >> axis & 1 ? 1 : r->shape[axis];
        }
        double x = 0;
        double weight = 0;
        factors_at(w, i, &x, &weight);
        exact_sums *s = &sums[result];
        *s = (exact_sums){s->terms + (long double)x * weight, s->weights + weight,
                          s->term_sizes + fabsl((long double)x * weight), s->weight_sizes + fabs(weight)};
    }
    for (int64_t i = 0; i < w->info.count; i++) {
        const exact_sums s = sums[i];
        const long double unit =
            (log2((double)w->elements / (double)w->info.count + 1) + 6) * (w->work == TR_FLOAT64 ? 0x1p-53 : 0x1p-24);
        const element result = result_at(w, results, i);
        const long double mean = s.terms / s.weights;
        if (plain_op(r->op) == TR_SUM)
            expect(w, is_near(w, result, s.terms, unit * s.term_sizes), "is out of bounds", i);
        else if (fabsl(s.weights) > 100 * unit * s.weight_sizes)
            expect(w, is_near(w, result, mean, unit * (s.term_sizes + fabsl(mean) * s.weight_sizes) / fabsl(s.weights)),
                   "is out of bounds", i);
        expect(w,
               w->info.outputs == 1 ||
                   is_near(w, result_at(w, results, w->info.count + i), s.weights, unit * s.weight_sizes),
               "has a sum of weights out of bounds", i);
    }
    free(sums);
}

static int64_t run_plan(const weighing *w, char *results)
{
    tr_plan *plan = NULL;
    int64_t fewest = -1;
    assert_int_equal(tr_plan_create(&w->t.request, &plan), TR_OK);
    guarded workspace = guarded_create(tr_plan_workspace_bytes(plan), true);
    assert_int_equal(tr_plan_execute_weighted(plan, w->t.input.origin, w->weights.origin, w->t.mask.origin, results,
                                              &fewest, workspace.data, workspace.bytes, NULL, NULL),
                     TR_OK);
    guarded_free(&workspace);
    tr_plan_free(plan);
    return fewest;
}

/* Cuts one reduced axis in three. The first two chunks go into one state, and the last into another. */
static int64_t run_chunks(const weighing *w, char *results)
{
    const int axis = __builtin_ctzll(w->reduced);
    int64_t shape[TR_MAX_RANK];
    memcpy(shape, w->t.shape, sizeof shape);
    tr_request r = w->t.request;
    r.shape = shape;
    size_t bytes = 0;
    assert_int_equal(tr_partial_size(&r, &bytes), TR_OK);
    guarded states[2] = {guarded_create(bytes, true), guarded_create(bytes + 1, true)};
    const int64_t cuts[] = {0, w->t.shape[axis] / 5, w->t.shape[axis] * 2 / 3, w->t.shape[axis]};
    for (int i = 0; i < 3; i++) {
        shape[axis] = cuts[i + 1] - cuts[i];
        const tr_chunk chunk = {.input = w->t.input.origin + cuts[i] * r.strides[axis],
                                .mask = r.mask_strides ? w->t.mask.origin + cuts[i] * r.mask_strides[axis] : NULL,
                                .weights = w->weights.origin + cuts[i] * r.weight_strides[axis]};
        if (i != 1)
            assert_int_equal(tr_partial_start(&r, states[i / 2].data, bytes), TR_OK);
        assert_int_equal(tr_partial_update(&r, &chunk, states[i / 2].data, bytes), TR_OK);
    }
    int64_t fewest = -1;
    assert_int_equal(tr_partial_merge(&r, states[0].data, bytes, states[1].data, bytes), TR_OK);
    assert_int_equal(tr_partial_result(&r, states[0].data, bytes, results, &fewest), TR_OK);
    guarded_free(&states[0]);
    guarded_free(&states[1]);
    return fewest;
}

/* Leaves the results in `first`, once every instruction set and two thread counts have given the same. */
static int64_t run_everywhere(weighing *w, int64_t (*run)(const weighing *, char *), char *first, size_t bytes)
{
    int64_t fewest = 0;
    guarded again = guarded_create(bytes, true);
    for (int i = 0; use_isa(i / 2); i++) {
        if (i % 2 && w->elements < 16384)
            continue;
        w->t.request.threads = i % 2 ? 2 + (int)random_below(&w->t.random, 6) : 1;
        if (i == 0) {
            fewest = run(w, first);
            continue;
        }
        memset(again.data, 0x5a, bytes);
        assert_int_equal(run(w, again.data), fewest);
        for (int64_t k = 0; k < w->info.outputs * w->info.count; k++)
            expect(w, result_at(w, again.data, k) == result_at(w, first, k), "depends on the machine", k);
    }
    guarded_free(&again);
    return fewest;
}

static void check(weighing *w, range kind, bool in_chunks)
{
    fill(w, kind);
    const size_t bytes = (size_t)(w->info.outputs * w->info.count) * tr_dtype_size(w->info.dtype);
    char *results = malloc(bytes + 1);
    const int64_t fewest = run_everywhere(w, run_plan, results, bytes);
    /* Products of ordinary 64-bit integers can overflow if they are cast to a short float. */
    const tr_request *r = &w->t.request;
    if (kind == ORDINARY && (w->work == TR_FLOAT64 || is_float(r->dtype) || tr_dtype_size(r->dtype) < 8))
        check_bits(w, results, fewest);
    else
        check_bound(w, results);
    if (in_chunks && w->reduced) {
        run_everywhere(w, run_chunks, results, bytes);
        check_bound(w, results);
    }
    free(results);
    guarded_free(&w->weights.memory);
    trial_free(&w->t);
}

static const tr_op ops[] = {TR_MEAN, TR_NANMEAN, TR_SUM, TR_MEAN, TR_NANSUM};

static void add_options(weighing *w)
{
    tr_request *r = &w->t.request;
    uint64_t *random = &w->t.random;
    spread_weights(w, random_below(random, 2) ? w->reduced : random_next(random));
    if (random_below(random, 4) == 0)
        scramble_strides(random, r->rank, r->shape, tr_dtype_size(r->weight_dtype), true, w->weights.strides);
    if (random_below(random, 3) == 0)
        scramble_strides(random, r->rank, r->shape, tr_dtype_size(r->dtype), true, w->t.input.strides);
    scramble_strides(random, r->rank, r->shape, 1, true, w->t.mask.strides);
    r->mask_strides = random_below(random, 6) ? NULL : w->t.mask.strides;
    r->byte_swapped = random_below(random, 16) == 0;
    r->weights_byte_swapped = random_below(random, 16) == 0;
    const tr_dtype cast_to = (tr_dtype)(1 + random_below(random, dtype_count()));
    r->cast_to = is_float(cast_to) && random_below(random, 3) == 0 ? cast_to : TR_NO_DTYPE;
}

static tr_dtype draw_dtype(uint64_t *random)
{
    return random_below(random, 2)   ? (tr_dtype)(1 + random_below(random, dtype_count()))
           : random_below(random, 2) ? TR_FLOAT32
                                     : TR_FLOAT64;
}

static int64_t rounds = 1;

static void sweep(uint64_t first_seed, int64_t count, double fewest_bits, double most_bits)
{
    for (uint64_t seed = first_seed; seed < first_seed + (uint64_t)(count * rounds); seed++) {
        uint64_t random = seed * 7919;
        const int rank = (int)(fewest_bits > 0) + (int)random_below(&random, 5);
        double bits = fewest_bits + random_unit(&random) * (most_bits - fewest_bits);
        int64_t shape[TR_MAX_RANK];
        const int first = rank ? (int)random_below(&random, rank) : 0;
        for (int i = 0; i < rank; i++) {
            const double share = i + 1 == rank ? bits : bits * random_unit(&random);
            shape[(first + i) % rank] = random_below(&random, 100) ? lround(exp2(share)) : 0;
            bits -= share;
        }
        const tr_dtype dtype = draw_dtype(&random);
        weighing w;
        start(&w, seed, ops[seed % 5], dtype, random_below(&random, 2) ? dtype : draw_dtype(&random), rank, shape,
              random_next(&random) % ((uint64_t)1 << rank));
        add_options(&w);
        if (case_is_drawn())
            check(&w, (range)(random_below(&random, 2) * random_below(&random, RANGE_END)), seed % 3 == 0);
    }
}

static void small_random_requests_are_right(void **state)
{
    (void)state;
    sweep(1, 3000, 0, 12);
}

static void large_random_requests_are_right(void **state)
{
    (void)state;
    sweep(1000000, 60, 15, 18.5);
}

/* The types of elements and weights that have loops of their own. */
static const tr_dtype fused_types[][2] = {{TR_FLOAT32, TR_FLOAT32}, {TR_FLOAT64, TR_FLOAT64}, {TR_FLOAT32, TR_FLOAT64},
                                          {TR_FLOAT16, TR_FLOAT32}, {TR_UINT8, TR_FLOAT64},   {TR_INT16, TR_FLOAT64},
                                          {TR_UINT16, TR_FLOAT64},  {TR_INT32, TR_FLOAT64}};

/* Every count of rows up to two leaves of every lane, with whole, overlapping and too few vectors of columns. */
static void every_loop_takes_every_height(void **state)
{
    (void)state;
    static const int64_t widths[] = {1, 1, 1, 5, 16, 19};
    uint64_t random = 1;
    for (int64_t rows = 1; rows <= 270; rows++) {
        for (size_t i = 0; i < sizeof widths / sizeof *widths && case_is_drawn(); i++) {
            const tr_dtype *pair = fused_types[random_below(&random, sizeof fused_types / sizeof *fused_types)];
            const int64_t shape[] = {1 + random_below(&random, widths[i] == 1 ? 20 : 2), rows, widths[i]};
            weighing w;
            start(&w, random_next(&random), ops[random_below(&random, 5)], pair[0], pair[1], 3, shape, 2);
            spread_weights(&w, random_below(&random, 3) ? 2 : 7);
            check(&w, ORDINARY, false);
        }
    }
}

/* Shapes for the narrow loop, the fold loop, groups of long rows, and tall blocks whose lanes the loop folds. */
static void every_loop_takes_every_type(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{1, 700, 2},   {2, 257, 3},  {1, 1031, 7},  {1, 384, 13},  {1, 300, 31},
                                        {301, 2, 1},   {301, 3, 1},  {100, 7, 1},   {100, 13, 1},  {90, 2, 3},
                                        {19, 1100, 1}, {70, 100, 1}, {1, 130, 260}, {1, 400, 259}, {2, 25, 1100}};
    uint64_t random = 2;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        for (size_t k = 0; k < sizeof fused_types / sizeof *fused_types && case_is_drawn(); k++) {
            weighing w;
            start(&w, random_next(&random), ops[random_below(&random, 5)], fused_types[k][0], fused_types[k][1], 3,
                  shapes[i], 2);
            spread_weights(&w, random_below(&random, 4) ? 2 : 7);
            check(&w, ORDINARY, false);
        }
    }
}

static void results_have_the_smallest_float_type_that_holds_both(void **state)
{
    (void)state;
    static const tr_dtype table[][3] = {{TR_FLOAT16, TR_FLOAT16, TR_FLOAT16}, {TR_FLOAT16, TR_INT8, TR_FLOAT16},
                                        {TR_FLOAT16, TR_UINT16, TR_FLOAT32},  {TR_FLOAT16, TR_BFLOAT16, TR_FLOAT32},
                                        {TR_BFLOAT16, TR_BOOL, TR_BFLOAT16},  {TR_FLOAT32, TR_INT32, TR_FLOAT64},
                                        {TR_FLOAT16, TR_FLOAT64, TR_FLOAT64}, {TR_UINT8, TR_FLOAT16, TR_FLOAT64}};
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        tr_result_info info;
        assert_int_equal(
            tr_describe_result(&(tr_request){.op = TR_MEAN, .dtype = table[i][0], .weight_dtype = table[i][1]}, &info),
            TR_OK);
        assert_int_equal(info.dtype, table[i][2]);
    }
}

static void refused(tr_request request, const void *weights, tr_status status, const char *message)
{
    const double input[2] = {1, 2};
    double output[2] = {7, 7};
    request.dtype = TR_FLOAT64;
    request.rank = 1;
    request.shape = (const int64_t[]){2};
    assert_int_equal(tr_reduce_weighted(&request, input, weights, NULL, output, NULL), status);
    assert_string_equal(tr_last_error(), message);
    assert_true(output[0] == 7 && output[1] == 7);
}

static void bad_weights_are_named_and_nothing_is_written(void **state)
{
    (void)state;
    const double w[2] = {1, 2};
    const tr_status bad = TR_INVALID_ARGUMENT;
    refused((tr_request){.op = TR_MEAN, .weight_dtype = (tr_dtype)99}, w, bad, "99 is not an element type for weights");
    refused((tr_request){.op = TR_VAR, .weight_dtype = TR_FLOAT64}, w, bad, "var takes no weights");
    refused((tr_request){.op = TR_MEAN, .weight_dtype = TR_FLOAT64}, NULL, bad, "the weights are NULL");
    refused((tr_request){.op = TR_MEAN}, w, bad, "weights were given, but the request has no weight_dtype");
    refused((tr_request){.op = TR_MEAN, .gives_weight_sums = true}, NULL, bad,
            "the request has gives_weight_sums, but no weight_dtype");
    refused((tr_request){.op = TR_SUM, .weight_dtype = TR_FLOAT64, .initial = w}, w, bad,
            "a weighted sum takes no initial value");
    refused((tr_request){.op = TR_SUM, .weight_dtype = TR_FLOAT64, .gives_weight_sums = true}, w, bad,
            "a weighted sum gives no weight sums, as only a mean does");
    refused((tr_request){.op = TR_SUM, .weight_dtype = TR_FLOAT64, .cast_to = TR_INT32}, w, bad,
            "a weighted sum needs a float type to cast to, not int32");
    refused((tr_request){.op = TR_SUM, .weight_dtype = TR_FLOAT64, .weight_strides = (const int64_t[]){INT64_MAX}}, w,
            TR_TOO_LARGE, "stride 9223372036854775807 of axis 0 takes the weights past 2^56 bytes");
}

static void a_state_keeps_its_type_of_weights_and_finds_a_total_of_zero(void **state)
{
    (void)state;
    const float input[2] = {1, 2};
    tr_request r = {
        .op = TR_MEAN, .dtype = TR_FLOAT32, .rank = 1, .shape = (const int64_t[]){2}, .weight_dtype = TR_INT8};
    char held[512];
    assert_int_equal(tr_partial_start(&r, held, sizeof held), TR_OK);
    assert_int_equal(tr_partial_update(&r, &(tr_chunk){.input = input}, held, sizeof held), TR_INVALID_ARGUMENT);
    assert_string_equal(tr_last_error(), "the weights are NULL");
    const int8_t weights[][2] = {{1, 3}, {-2, -2}};
    for (int i = 0; i < 2; i++) {
        float mean = 0;
        int64_t fewest = -1;
        assert_int_equal(tr_partial_update(&r, &(tr_chunk){.input = input, .weights = weights[i]}, held, sizeof held),
                         TR_OK);
        assert_int_equal(tr_partial_result(&r, held, sizeof held, &mean, &fewest), TR_OK);
        assert_true(i == 0 ? mean == 1.75F && fewest == 2 : isnan(mean) && fewest == 0);
    }
    r.weight_dtype = TR_UINT8;
    assert_int_equal(tr_partial_update(&r, &(tr_chunk){.input = input, .weights = weights}, held, sizeof held),
                     TR_INVALID_ARGUMENT);
    assert_string_equal(tr_last_error(), "the state and the request differ in their type of weights");
}

/* An argument multiplies the number of random requests. */
int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_random_requests_are_right),
        cmocka_unit_test(large_random_requests_are_right),
        cmocka_unit_test(every_loop_takes_every_height),
        cmocka_unit_test(every_loop_takes_every_type),
        cmocka_unit_test(results_have_the_smallest_float_type_that_holds_both),
        cmocka_unit_test(bad_weights_are_named_and_nothing_is_written),
        cmocka_unit_test(a_state_keeps_its_type_of_weights_and_finds_a_total_of_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
