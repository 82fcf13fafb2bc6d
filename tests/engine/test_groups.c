/* Seeded random tensors under random labels. Each result must be the reference's for a copy of its group, or within the
 * bound of one plain call, and have the same bits on every instruction set, thread count and layout. The arguments are
 * as for test_random. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/grouped.h>

#include "draw.h"
#include "reference.h"

enum { UNTOUCHED = 0x5a, MOST_RESULTS = 1 << 18 };

static long rounds = 1;
static uint64_t first_seed;

/* Some axes of the trial, flattened in C order. */
typedef struct axes {
    int rank;
    int axis[TR_MAX_RANK];
    int64_t shape[TR_MAX_RANK], count;
} axes;

typedef struct grouping {
    trial *t;
    axes reduced, kept;
    int64_t inner; /* The slices that follow the group axis in the result. */
    int64_t *labels;
    tr_groups groups;
    tensor stored;
    element fill_value;
    tr_result_info info;
    size_t size, bytes;
    char *means;       /* Dense, and shaped as the result. */
    element *expected; /* So are these two. */
    interval *allowed;
    bool is_refused;
} grouping;

static int64_t offset_of(const axes *a, const int64_t *strides, int64_t index)
{
    int64_t offset = 0;
    for (int i = a->rank; i-- > 0; index /= a->shape[i])
        offset += index % a->shape[i] * strides[a->axis[i]];
    return offset;
}

static axes leading_axes(int rank, const int64_t *shape)
{
    axes a = {.rank = rank, .count = 1};
    for (int i = 0; i < rank; i++) {
        a.axis[i] = i;
        a.count *= a.shape[i] = shape[i];
    }
    return a;
}

static void allocate(tensor *t, uint64_t *random, const axes *a, size_t size)
{
    int64_t below = 0;
    int64_t above = a->count ? (int64_t)size : 0;
    for (int i = 0; i < a->rank && a->count; i++)
        *(t->strides[i] < 0 ? &below : &above) += (a->shape[i] - 1) * llabs(t->strides[i]);
    t->memory = guarded_create((size_t)(below + above), random_below(random, 4) > 0);
    t->origin = t->memory.data + below;
    memset(t->memory.data, UNTOUCHED, t->memory.bytes);
}

static void split_axes(grouping *g)
{
    const tr_request *r = &g->t->request;
    g->reduced.count = g->kept.count = g->inner = 1;
    for (int axis = 0; axis < r->rank; axis++) {
        bool is_reduced = false;
        for (int i = 0; i < r->axis_count; i++)
            is_reduced |= (r->axes[i] + r->rank) % r->rank == axis;
        axes *a = is_reduced ? &g->reduced : &g->kept;
        a->axis[a->rank] = axis;
        a->count *= a->shape[a->rank++] = r->shape[axis];
        g->inner *= !is_reduced && g->reduced.rank > 0 ? r->shape[axis] : 1;
    }
}

/* Labels are scattered, sorted or in cycles of runs, and some may be negative. There may be far more groups than them.
 */
static void draw_labels(grouping *g)
{
    uint64_t *random = &g->t->random;
    const int64_t length = g->reduced.count;
    const double room = (double)MOST_RESULTS / (double)(g->kept.count + 1);
    const double most = random_below(random, 8) ? fmin(room, (double)length) : room;
    const int64_t count = g->groups.count = 1 + (int64_t)pow(most, random_below(random, 6) ? random_unit(random) : 1);
    const int64_t pattern = random_below(random, 3);
    const int64_t run = (int64_t)exp2(8 * random_unit(random));
    const int64_t left_out = random_below(random, 2) * random_below(random, 10);
    g->labels = malloc((size_t)(length + 1) * sizeof *g->labels);
    for (int64_t i = 0; i < length; i++) {
        g->labels[i] = pattern == 0 ? random_below(random, count) : pattern == 1 ? i * count / length : i / run % count;
        if (pattern == 1 ? i * 20 < length * left_out : random_below(random, 10) < left_out)
            g->labels[i] = -1;
    }

    tr_dtype dtype = (tr_dtype)(TR_INT8 + random_below(random, TR_UINT64 - TR_INT8 + 1));
    if (count >> (8 * tr_dtype_size(dtype) - 1) || (left_out && !is_signed(dtype)) || random_below(random, 3) == 0)
        dtype = TR_INT64;
    const size_t size = tr_dtype_size(dtype);
    const axes own = leading_axes(g->reduced.rank, g->reduced.shape);
    scramble_strides(random, own.rank, own.shape, size, false, g->stored.strides);
    allocate(&g->stored, random, &own, size);
    g->groups = (tr_groups){g->stored.origin, dtype, count, g->stored.strides, random_below(random, 8) == 0, NULL};
    for (int64_t i = 0; i < length; i++) {
        const int64_t very_negative = dtype == TR_INT64 && pattern != 1 && i % 777 == 0 ? INT64_MIN + 3 : -1;
        element_store(g->stored.origin + offset_of(&own, g->stored.strides, i), size, g->groups.byte_swapped,
                      (element)(g->labels[i] < 0 ? very_negative : g->labels[i]));
    }
}

/* The oracle */

static int64_t result_index(const grouping *g, int64_t group, int64_t slice)
{
    return (slice / g->inner * g->groups.count + group) * g->inner + slice % g->inner;
}

/* Copies some positions of some slices to a dense matrix, with the positions along its rows or down its columns. */
static char *copy_of(const grouping *g, const tensor *from, size_t size, const int64_t *positions, int64_t count,
                     int64_t first_slice, int64_t slices, bool down)
{
    char *copy = malloc((size_t)(count * slices) * size + 1);
    for (int64_t i = 0; i < count && from->origin; i++) {
        const char *row = from->origin + offset_of(&g->reduced, from->strides, positions ? positions[i] : i);
        for (int64_t slice = 0; slice < slices; slice++)
            memcpy(copy + (size_t)(down ? i * slices + slice : slice * count + i) * size,
                   row + offset_of(&g->kept, from->strides, first_slice + slice), size);
    }
    return copy;
}

static void expect_of_members(grouping *g, int64_t group, const int64_t *members, int64_t count)
{
    const int64_t slices = g->kept.count;
    const size_t size = tr_dtype_size(g->t->request.dtype);
    char *input = copy_of(g, &g->t->input, size, members, count, 0, slices, false);
    char *mask = g->t->mask.origin ? copy_of(g, &g->t->mask, 1, members, count, 0, slices, false) : NULL;
    tr_request r = g->t->request;
    r.rank = 2;
    r.shape = (const int64_t[]){slices, count};
    r.strides = (const int64_t[]){count * (int64_t)size, (int64_t)size};
    r.mask_strides = mask ? (const int64_t[]){count, 1} : NULL;
    r.axes = (const int[]){1};
    r.axis_count = 1;
    element *results = calloc(2 * (size_t)slices + 1, sizeof *results);
    interval *intervals = calloc(2 * (size_t)slices + 1, sizeof *intervals);
    for (int64_t slice = 0; slice < slices; slice++)
        results[slice] = element_load(g->means + (size_t)result_index(g, group, slice) * g->size, g->size, false);
    reference_bounds(&r, input, mask, results, intervals);
    reference_reduce(&r, input, mask, results);
    for (int64_t i = 0; i < g->info.outputs * slices; i++) {
        const int64_t at = i / slices * g->info.count + result_index(g, group, i % slices);
        const bool is_index = tr_describe_op(r.op)->traits & TR_INDEXES && (int64_t)results[i] >= 0;
        g->expected[at] = is_index ? (element)members[results[i]] : results[i];
        g->allowed[at] = intervals[i];
    }
    free(input), free(mask), free(results), free(intervals);
}

/* Gives the values of an empty group, or returns false if it has none. */
static bool expect_of_nothing(const grouping *g, element *values)
{
    tr_request r = g->t->request;
    r.rank = r.axis_count = 1;
    r.shape = (const int64_t[]){0};
    r.axes = (const int[]){0};
    r.strides = r.mask_strides = NULL;
    r.means_given = false;
    char both[16] = {0};
    const bool is_integer_mean = tr_describe_op(r.op)->traits & TR_AVERAGES && !is_float(g->info.dtype);
    const bool has_identity = !is_integer_mean && tr_reduce(&r, NULL, NULL, both) == TR_OK;
    for (size_t i = 0; i < 2; i++)
        values[i] = g->groups.fill_value ? g->fill_value
                    : has_identity       ? element_load(both + i * g->size, g->size, false)
                                         : element_from_double(g->info.dtype, NAN);
    return g->groups.fill_value || has_identity || is_float(g->info.dtype);
}

static void consult_oracle(grouping *g)
{
    const int64_t length = g->reduced.count;
    int64_t *last = malloc((size_t)g->groups.count * sizeof *last);
    int64_t *before = malloc((size_t)(2 * length + 1) * sizeof *before);
    memset(last, -1, (size_t)g->groups.count * sizeof *last);
    for (int64_t i = 0; i < length; i++) {
        if (g->labels[i] >= 0) {
            before[i] = last[g->labels[i]];
            last[g->labels[i]] = i;
        }
    }
    element of_nothing[2];
    const bool allows_empty = expect_of_nothing(g, of_nothing);
    for (int64_t group = 0; group < g->groups.count && g->kept.count > 0; group++) {
        int64_t *members = before + 2 * length;
        for (int64_t i = last[group]; i >= 0; i = before[i])
            *--members = i;
        if (last[group] >= 0)
            expect_of_members(g, group, members, before + 2 * length - members);
        for (int64_t i = 0; last[group] < 0 && i < g->info.outputs * g->kept.count; i++)
            g->expected[i / g->kept.count * g->info.count + result_index(g, group, i % g->kept.count)] =
                of_nothing[i / g->kept.count];
        g->is_refused |= last[group] < 0 && !allows_empty;
    }
    free(last), free(before);
}

static void require(const grouping *g, bool holds, const char *what)
{
    if (holds)
        return;
    trial_describe(g->t);
    fail_msg("%s, with %" PRId64 " groups; the last error was: %s", what, g->groups.count, tr_last_error());
}

static void check_against_oracle(const grouping *g, const char *output, const char *what)
{
    const tr_dtype dtype = g->info.dtype;
    for (int64_t i = 0; i < g->info.outputs * g->info.count; i++) {
        const element found = element_load(output + (size_t)i * g->size, g->size, false);
        const interval allowed = g->allowed[i];
        if (found == g->expected[i] ||
            (allowed.varies &&
             element_to_double(dtype, found) >= element_to_double(dtype, element_from_double(dtype, allowed.low)) &&
             element_to_double(dtype, found) <= element_to_double(dtype, element_from_double(dtype, allowed.high))))
            continue;
        print_error("result %" PRId64 " is %" PRIx64 ", and the reference's %" PRIx64 "\n", i, found, g->expected[i]);
        require(g, false, what);
    }
}

/* The ways to the results. Each gives them dense, in C order. */

static void vary_threads(grouping *g)
{
    static const int thread_counts[] = {1, 2, 3, 7, 64};
    g->t->request.threads = thread_counts[random_below(&g->t->random, 5)];
    g->t->request.schedule = (tr_schedule)random_below(&g->t->random, TR_STEAL + 1);
}

static void run_in_one_call(grouping *g, char *dense)
{
    int64_t shape[TR_MAX_RANK] = {g->info.outputs};
    memcpy(shape + 1, g->info.shape, (size_t)g->info.rank * sizeof *shape);
    const axes all = leading_axes(g->info.rank + 1, shape);
    tensor output;
    tr_request r = g->t->request;
    scramble_strides(&g->t->random, all.rank, shape, g->size, false, output.strides);
    for (int64_t i = all.rank - 1, stride = (int64_t)g->size; i >= 0 && !g->t->scattered_output; stride *= shape[i--])
        output.strides[i] = stride;
    r.output_strides = g->t->scattered_output ? output.strides + 1 : NULL;
    r.pair_stride = g->t->scattered_output && g->info.outputs == 2 ? output.strides[0] : 0;
    allocate(&output, &g->t->random, &all, g->size);
    for (int64_t i = 0; r.means_given && !g->is_refused && i < all.count; i++)
        memcpy(output.origin + offset_of(&all, output.strides, i), g->means + (size_t)i * g->size, g->size);

    const tr_status status = tr_grouped(&r, &g->groups, g->t->input.origin, g->t->mask.origin, output.origin);
    require(g, status == (g->is_refused ? TR_EMPTY_REDUCTION : TR_OK), "the status is wrong");
    for (int64_t i = 0; i < all.count && !g->is_refused; i++) {
        char *result = output.origin + (r.output_strides ? offset_of(&all, output.strides, i) : i * (int64_t)g->size);
        memcpy(dense + (size_t)i * g->size, result, g->size);
        memset(result, UNTOUCHED, g->size);
    }
    const guarded *memory = &output.memory;
    const bool is_clean = memory->bytes == 0 ||
                          (memory->data[0] == UNTOUCHED && !memcmp(memory->data, memory->data + 1, memory->bytes - 1));
    require(g, is_clean, "a byte that is no result was written");
    guarded_free(&output.memory);
}

/* Reduces some of the slices again, from a dense matrix, and compares the bits. */
static void check_other_layout(grouping *g, const char *output, bool down)
{
    const int64_t first = random_below(&g->t->random, g->kept.count);
    const int64_t slices = random_below(&g->t->random, 2) ? 1 : g->kept.count - first;
    const int64_t length = g->reduced.count;
    const int64_t count = g->groups.count;
    char *input = copy_of(g, &g->t->input, tr_dtype_size(g->t->request.dtype), NULL, length, first, slices, down);
    char *mask = g->t->mask.origin ? copy_of(g, &g->t->mask, 1, NULL, length, first, slices, down) : NULL;
    tr_request r = g->t->request;
    r.rank = 2;
    r.shape = (const int64_t[]){down ? length : slices, down ? slices : length};
    r.strides = NULL;
    r.mask_strides = mask ? (const int64_t[]){r.shape[1], 1} : NULL;
    r.axes = (const int[]){!down};
    r.axis_count = 1;
    const tr_groups groups = {g->labels, TR_INT64, count, NULL, false, g->groups.fill_value};
    char *again = malloc(2 * (size_t)(slices * count) * g->size);
    for (int step = 0; step < 2; step++) {
        for (int64_t i = 0; i < g->info.outputs * slices * count; i++) {
            const int64_t own = i % (slices * count);
            const int64_t index =
                result_index(g, down ? own / slices : own % count, first + (down ? own % slices : own / count));
            if (step == 0)
                memcpy(again + (size_t)i * g->size, g->means + (size_t)index * g->size, g->size);
            else if (memcmp(again + (size_t)i * g->size,
                            output + (size_t)(i / (slices * count) * g->info.count + index) * g->size, g->size) != 0)
                require(g, false, "another layout gives other bits");
        }
        require(g, step == 1 || tr_grouped(&r, &groups, input, mask, again) == TR_OK, "another layout fails");
    }
    free(input), free(mask), free(again);
}

static guarded start_state(const grouping *g, uint64_t *random)
{
    size_t bytes = 0;
    require(g, tr_grouped_partial_size(&g->t->request, &g->groups, &bytes) == TR_OK, "a state has no size");
    guarded state = guarded_create(bytes, random_below(random, 2));
    memset(state.data, 0xa5, bytes);
    require(g, tr_grouped_partial_start(&g->t->request, &g->groups, state.data, bytes) == TR_OK, "no state starts");
    return state;
}

/* Cuts the first labelled axis in three. The last chunk goes by way of a state of its own. */
static void run_in_chunks(const grouping *g, char *dense)
{
    uint64_t random = g->t->seed;
    const int axis = g->reduced.axis[0];
    const bool has_origins = random_below(&random, 2);
    guarded states[2] = {start_state(g, &random), start_state(g, &random)};
    int64_t origin[TR_MAX_RANK] = {0};
    int64_t shape[TR_MAX_RANK];
    memcpy(shape, g->t->shape, sizeof shape);
    tr_request r = g->t->request;
    r.shape = shape;
    for (int i = 0; i < 3; origin[axis] += shape[axis], i++) {
        const int64_t left = g->t->shape[axis] - origin[axis];
        shape[axis] = i == 2 ? left : random_below(&random, left + 1);
        const int64_t first = shape[axis] > 0 && g->reduced.count > 0 ? origin[axis] : 0;
        const int64_t data_first = g->kept.count > 0 ? first : 0;
        tr_groups groups = g->groups;
        groups.labels = g->stored.origin + first * g->stored.strides[0];
        const tr_chunk chunk = {.input = g->t->input.origin + data_first * r.strides[axis],
                                .mask = r.mask_strides ? g->t->mask.origin + data_first * r.mask_strides[axis] : NULL,
                                .means = r.means_given ? g->means : NULL,
                                .whole_shape = has_origins ? g->t->shape : NULL,
                                .origin = has_origins ? origin : NULL};
        const guarded *state = &states[i == 2];
        require(g, tr_grouped_partial_update(&r, &groups, &chunk, state->data, state->bytes) == TR_OK, "no update");
    }
    const size_t bytes = states->bytes;
    require(g, tr_grouped_partial_merge(&r, &g->groups, states[0].data, bytes, states[1].data, bytes) == TR_OK,
            "no merge");
    const tr_status status = tr_grouped_partial_result(&r, &g->groups, states->data, bytes, dense);
    require(g, status == (g->is_refused ? TR_EMPTY_REDUCTION : TR_OK), "the status of a state's result is wrong");
    guarded_free(&states[0]), guarded_free(&states[1]);
}

static void check_every_way(grouping *g)
{
    char *first = calloc(3, g->bytes + 1);
    char *first_of_chunks = first + g->bytes;
    char *again = first_of_chunks + g->bytes;
    const bool in_chunks = random_below(&g->t->random, 2);
    for (int isa = 0; use_isa(isa); isa++) {
        vary_threads(g);
        run_in_one_call(g, isa == 0 ? first : again);
        if (isa == 0 && !g->is_refused)
            check_against_oracle(g, first, "one call is wrong");
        require(g, isa == 0 || g->is_refused || !memcmp(first, again, g->bytes), "the bits differ");
        if (!g->is_refused && g->kept.count > 0)
            check_other_layout(g, first, (g->t->seed / 3 + (uint64_t)isa) % 2);
        if (!in_chunks)
            continue;
        run_in_chunks(g, isa == 0 ? first_of_chunks : again);
        if (isa == 0 && !g->is_refused)
            check_against_oracle(g, first_of_chunks, "chunks are wrong");
        require(g, isa == 0 || g->is_refused || !memcmp(first_of_chunks, again, g->bytes), "chunks' bits differ");
    }
    free(first);
}

static void check_trial(trial *t)
{
    grouping g = {.t = t};
    split_axes(&g);
    if (g.reduced.rank == 0)
        return;
    draw_labels(&g);
    require(&g, tr_describe_grouped(&t->request, &g.groups, &g.info) == TR_OK, "the request is refused");
    g.fill_value = random_element(&t->random, TR_SUM, g.info.dtype, FILL_ORDINARY);
    g.groups.fill_value = random_below(&t->random, 2) ? &g.fill_value : NULL;
    g.size = tr_dtype_size(g.info.dtype);
    g.bytes = (size_t)(g.info.outputs * g.info.count) * g.size;
    g.means = calloc(g.bytes + 1, 1);
    for (int64_t i = 0; t->request.means_given && i < g.info.count; i++)
        element_store(g.means + (size_t)i * g.size, g.size, false,
                      random_element(&t->random, TR_SUM, g.info.dtype, FILL_ORDINARY));
    g.expected = calloc(2 * (size_t)g.info.count + 1, sizeof *g.expected);
    g.allowed = calloc(2 * (size_t)g.info.count + 1, sizeof *g.allowed);
    consult_oracle(&g);
    check_every_way(&g);
    free(g.labels), free(g.means), free(g.expected), free(g.allowed);
    guarded_free(&g.stored.memory);
}

static void run_seeds(uint64_t start, long count, double fewest_bits, double most_bits)
{
    for (long i = 0; i < rounds * count; i++) {
        trial t;
        if (!case_is_drawn() || !draw_trial(&t, first_seed + start + (uint64_t)i, fewest_bits, most_bits))
            continue;
        check_trial(&t);
        trial_free(&t);
    }
}

static void small_tensors(void **state)
{
    (void)state;
    run_seeds(0, 5L * op_count() * dtype_count(), 0, 11);
}

static void tensors_of_several_batches(void **state)
{
    (void)state;
    run_seeds(10000000, (long)op_count() * dtype_count(), 11, 17);
}

/* Labels that are refused */

static const float three_floats[] = {1, 2, 4};
static const tr_request sum_of_three = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 1, .shape = (const int64_t[]){3}};

static void assert_refused(tr_status status, tr_status expected, const char *message)
{
    assert_int_equal(status, expected);
    assert_string_equal(tr_last_error(), message);
}

static void a_label_of_any_type_is_named(void **state)
{
    (void)state;
    float output[2] = {-1, -1};
    int64_t count = 0;
    assert_refused(tr_grouped(&sum_of_three, &(tr_groups){.labels = (uint8_t[]){0, 255, 1}, TR_UINT8, 2}, three_floats,
                              NULL, output),
                   TR_INVALID_ARGUMENT, "label 255 at position 1 is not below the number of groups, 2");
    const tr_groups unsigned_32 = {.labels = (uint32_t[]){0, 1, UINT32_MAX}, TR_UINT32, 2};
    assert_refused(tr_grouped(&sum_of_three, &unsigned_32, three_floats, NULL, output), TR_INVALID_ARGUMENT,
                   "label 4294967295 at position 2 is not below the number of groups, 2");
    const tr_groups unsigned_64 = {.labels = (uint64_t[]){UINT64_MAX, 1, 0}, TR_UINT64, 2};
    assert_refused(tr_grouped(&sum_of_three, &unsigned_64, three_floats, NULL, output), TR_INVALID_ARGUMENT,
                   "label 18446744073709551615 at position 0 is not below the number of groups, 2");
    const tr_groups wraps_to_one = {.labels = (int64_t[]){0, ((int64_t)1 << 32) + 1, 0}, TR_INT64, 2};
    assert_refused(tr_count_groups(&sum_of_three, &wraps_to_one, &count), TR_TOO_LARGE,
                   "label 4294967297 at position 1 is past the limit of 2000000000 groups");
    assert_true(output[0] == -1 && output[1] == -1);
    assert_int_equal(tr_count_groups(&sum_of_three, &(tr_groups){.labels = (int8_t[]){-3, 6, 2}, TR_INT8}, &count), 0);
    assert_int_equal(count, 7);
}

/* The label lies at the end, where the routes that check as they go find it last. */
static void a_late_bad_label_leaves_the_output_alone(void **state)
{
    (void)state;
    enum { LENGTH = 40000 };
    static const int64_t counts[] = {3, 3000, 100000};
    static const int64_t widths[] = {1, 5, 40, 300};
    static int32_t labels[LENGTH];
    static const float zeros[300];
    for (int i = 0; i < 48; i++) {
        const int64_t count = counts[i % 3];
        const int64_t width = count > LENGTH && i / 3 % 4 > 1 ? 2 : widths[i / 3 % 4];
        for (int64_t at = 0; at < LENGTH; at++)
            labels[at] = (int32_t)(at + 1 == LENGTH ? count : i / 12 % 2 ? at * count / LENGTH : at * 7919 % count);
        const tr_request request = {.op = i / 24 ? TR_VAR : TR_SUM,
                                    .dtype = TR_FLOAT32,
                                    .rank = 2,
                                    .shape = (const int64_t[]){LENGTH, width},
                                    .axes = (const int[]){0},
                                    .axis_count = 1,
                                    .strides = (const int64_t[]){0, sizeof(float)},
                                    .threads = 1 + i % 5};
        guarded output = guarded_create((size_t)(count * width) * sizeof(float), true);
        guarded_close(&output);
        assert_int_equal(
            tr_grouped(&request, &(tr_groups){.labels = labels, TR_INT32, count}, zeros, NULL, output.data),
            TR_INVALID_ARGUMENT);
        assert_non_null(strstr(tr_last_error(), "at position 39999"));
        guarded_free(&output);
    }
}

static void bad_requests_are_named(void **state)
{
    (void)state;
    static const int8_t labels[] = {0, 2, 0};
    int64_t output[3] = {0};
    tr_request request = sum_of_three;
    tr_result_info info;
    assert_refused(tr_describe_grouped(&request, NULL, &info), TR_INVALID_ARGUMENT, "the groups are NULL");
    assert_refused(tr_describe_grouped(&request, &(tr_groups){.labels = labels, TR_FLOAT32, 3}, &info),
                   TR_INVALID_ARGUMENT, "labels must be integers, not float32");
    assert_refused(tr_describe_grouped(&request, &(tr_groups){.labels = labels, TR_INT8, -1}, &info),
                   TR_INVALID_ARGUMENT, "the number of groups, -1, is not between 0 and 2000000000");
    assert_refused(tr_grouped(&request, &(tr_groups){.dtype = TR_INT8, 3}, three_floats, NULL, output),
                   TR_INVALID_ARGUMENT, "the labels are NULL");
    const tr_groups groups = {.labels = labels, TR_INT8, 3};
    request.output_strides = (const int64_t[]){2};
    assert_refused(tr_describe_grouped(&request, &groups, &info), TR_INVALID_ARGUMENT,
                   "output stride 2 of axis 0 makes float32 results overlap");
    request.output_strides = NULL;
    request.op = TR_ARGMAX;
    assert_refused(tr_grouped(&request, &groups, three_floats, NULL, output), TR_EMPTY_REDUCTION,
                   "group 1 is empty, and the argmax of no elements is not defined: give a fill value");
    request.axes = (const int[]){0};
    assert_refused(tr_describe_grouped(&request, &groups, &info), TR_INVALID_ARGUMENT,
                   "groups need at least one reduced axis");
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_tensors), cmocka_unit_test(tensors_of_several_batches),
                                       cmocka_unit_test(a_label_of_any_type_is_named),
                                       cmocka_unit_test(a_late_bad_label_leaves_the_output_alone),
                                       cmocka_unit_test(bad_requests_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
