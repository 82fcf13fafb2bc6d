/* Seeded random tensors, cut into chunks at random and merged in random trees. Each result must be within the bound of
 * one call, and have the same bits on every instruction set and thread count. The arguments are as for test_random. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/partial.h>

#include "draw.h"
#include "reference.h"

static long rounds = 1;
static uint64_t first_seed;

/* One way through a trial. Whatever is random about it comes from `random`, so that it can be repeated. */
typedef struct journey {
    const trial *t;
    uint64_t random;
    const char *means;
    bool has_origins;
    int cut_count;
    int cut_axes[TR_MAX_RANK];
} journey;

/* Part of the trial's tensor. */
typedef struct box {
    int64_t origin[TR_MAX_RANK], shape[TR_MAX_RANK];
} box;

static guarded start_state(journey *j, const tr_request *request)
{
    size_t bytes = 0;
    assert_int_equal(tr_partial_size(request, &bytes), TR_OK);
    guarded state = guarded_create(bytes, random_below(&j->random, 4) > 0);
    memset(state.data, 0xa5, bytes);
    assert_int_equal(tr_partial_start(request, state.data, bytes), TR_OK);
    return state;
}

static int64_t offset_of(int rank, const int64_t *indices, const int64_t *strides)
{
    int64_t offset = 0;
    for (int axis = 0; axis < rank; axis++)
        offset += indices[axis] * strides[axis];
    return offset;
}

static bool is_empty(const trial *t, const box *b)
{
    bool empty = false;
    for (int axis = 0; axis < t->request.rank; axis++)
        empty |= b->shape[axis] == 0;
    return empty;
}

static bool needs_mask(const trial *t, const box *b)
{
    const tr_request *r = &t->request;
    if (!r->mask_strides || is_empty(t, b))
        return false;
    const tr_request all = {
        .op = TR_ALL, .dtype = TR_BOOL, .rank = r->rank, .shape = b->shape, .strides = r->mask_strides};
    bool takes_all = false;
    assert_int_equal(tr_reduce(&all, t->mask.origin + offset_of(r->rank, b->origin, r->mask_strides), NULL, &takes_all),
                     TR_OK);
    return !takes_all;
}

/* A chunk whose mask would exclude nothing goes without one. */
static void add_chunk(const journey *j, const box *b, guarded *state)
{
    const trial *t = j->t;
    tr_request request = t->request;
    request.shape = b->shape;
    tr_chunk chunk = {.means = j->means};
    if (!is_empty(t, b))
        chunk.input = t->input.origin + offset_of(request.rank, b->origin, request.strides);
    if (needs_mask(t, b))
        chunk.mask = t->mask.origin + offset_of(request.rank, b->origin, request.mask_strides);
    if (j->has_origins) {
        chunk.whole_shape = t->shape;
        chunk.origin = b->origin;
    }
    if (tr_partial_update(&request, &chunk, state->data, state->bytes) != TR_OK)
        fail_msg("seed %" PRIu64 ": %s", t->seed, tr_last_error());
}

/* Adds a box to the state in about `chunks` parts. The second half of each cut may go by way of a state of its own. */
static void add_box(journey *j, const box *b, int64_t chunks, guarded *state) // NOLINT(misc-no-recursion)
{
    if (chunks <= 1 || j->cut_count == 0) {
        add_chunk(j, b, state);
        return;
    }
    const int axis = j->cut_axes[random_below(&j->random, j->cut_count)];
    box halves[2] = {*b, *b};
    halves[0].shape[axis] =
        random_below(&j->random, 2) ? b->shape[axis] / 2 : random_below(&j->random, b->shape[axis] + 1);
    halves[1].shape[axis] -= halves[0].shape[axis];
    halves[1].origin[axis] += halves[0].shape[axis];
    const bool swaps = j->has_origins && random_below(&j->random, 2);
    const box *later = &halves[!swaps];
    add_box(j, &halves[swaps], chunks / 2, state);
    if (random_below(&j->random, 2)) {
        add_box(j, later, chunks - chunks / 2, state);
        return;
    }
    tr_request request = j->t->request;
    request.mask_strides = needs_mask(j->t, later) ? request.mask_strides : NULL;
    guarded other = start_state(j, &request);
    add_box(j, later, chunks - chunks / 2, &other);
    assert_int_equal(tr_partial_merge(&request, state->data, state->bytes, other.data, other.bytes), TR_OK);
    guarded_free(&other);
}

/* Without origins, an index is that of one call only if the outermost reduced axis alone is cut. */
static void choose_cut_axes(journey *j)
{
    const tr_request *r = &j->t->request;
    j->has_origins = random_below(&j->random, 2);
    j->cut_count = r->axis_count;
    for (int i = 0; i < r->axis_count; i++)
        j->cut_axes[i] = (r->axes[i] + r->rank) % r->rank;
    if (!j->has_origins && tr_describe_op(r->op)->traits & TR_INDEXES && j->cut_count > 1)
        j->cut_count = 1;
}

static int64_t reduce_in_chunks(const trial *t, const char *means, int64_t most_chunks, char *output)
{
    journey j = {.t = t, .random = t->seed, .means = means};
    choose_cut_axes(&j);
    box whole = {0};
    memcpy(whole.shape, t->shape, sizeof whole.shape);
    guarded state = start_state(&j, &t->request);
    add_box(&j, &whole, 1 + random_below(&j.random, random_below(&j.random, 2) ? 4 : most_chunks), &state);
    int64_t fewest = -1;
    assert_int_equal(tr_partial_result(&t->request, state.data, state.bytes, output, &fewest), TR_OK);
    guarded_free(&state);
    return fewest;
}

static bool is_within(tr_dtype dtype, element found, interval allowed)
{
    const double value = element_to_double(dtype, found);
    return value >= element_to_double(dtype, element_from_double(dtype, allowed.low)) &&
           value <= element_to_double(dtype, element_from_double(dtype, allowed.high));
}

static void check_results(const trial *t, const tr_result_info *info, const char *output, const element *of_one_call,
                          const interval *intervals)
{
    const size_t size = tr_dtype_size(info->dtype);
    for (int64_t i = 0; i < info->outputs * info->count; i++) {
        const element found = element_load(output + (size_t)i * size, size, false);
        if (intervals[i].varies ? is_within(info->dtype, found, intervals[i]) : found == of_one_call[i])
            continue;
        trial_describe(t);
        fail_msg("result %" PRId64 " is %" PRIx64 "; one call gives %" PRIx64 ", and the bounds are %a and %a", i,
                 found, of_one_call[i], intervals[i].low, intervals[i].high);
    }
}

static int64_t elements_shown(const trial *t)
{
    int64_t count = 1;
    for (int i = 0; i < t->request.axis_count; i++)
        count *= t->shape[(t->axes[i] + t->request.rank) % t->request.rank];
    return count;
}

static void check_in_chunks(trial *t, int64_t most_chunks)
{
    static const int thread_counts[] = {1, 2, 3, 7, 64};
    tr_request *r = &t->request;
    tr_result_info info;
    assert_int_equal(tr_describe_result(r, &info), TR_OK);
    const size_t size = tr_dtype_size(info.dtype);
    const size_t count = (size_t)info.count;
    element *of_one_call = calloc(2 * count + 1, sizeof *of_one_call);
    interval *intervals = calloc(2 * count + 1, sizeof *intervals);
    guarded means = guarded_create(count * size, true);
    guarded first = guarded_create((size_t)info.outputs * count * size, true);
    guarded output = guarded_create(first.bytes, true);
    for (size_t i = 0; r->means_given && i < count; i++) {
        of_one_call[i] = random_element(&t->random, TR_SUM, info.dtype, FILL_ORDINARY);
        element_store(means.data + i * size, size, false, of_one_call[i]);
    }
    int64_t fewest = reference_bounds(r, t->input.origin, t->mask.origin, of_one_call, intervals);
    if (count > 0 && !(tr_describe_op(r->op)->traits & TR_AVERAGES))
        fewest = elements_shown(t);
    reference_reduce(r, t->input.origin, t->mask.origin, of_one_call);

    for (int isa = 0; use_isa(isa); isa++) {
        r->threads = thread_counts[isa == 0 ? 0 : random_below(&t->random, 5)];
        r->schedule = (tr_schedule)random_below(&t->random, TR_STEAL + 1);
        for (int again = 0; again <= (isa == 0); again++, r->threads = 7) {
            char *target = isa + again == 0 ? first.data : output.data;
            assert_int_equal(reduce_in_chunks(t, r->means_given ? means.data : NULL, most_chunks, target), fewest);
            check_results(t, &info, target, of_one_call, intervals);
            if (memcmp(target, first.data, first.bytes) != 0) {
                trial_describe(t);
                fail_msg("the bits differ from those of %s", "one portable thread");
            }
        }
        int64_t counted = -1;
        memcpy(output.data, means.data, means.bytes);
        assert_int_equal(tr_reduce_counting(r, t->input.origin, t->mask.origin, output.data, &counted), TR_OK);
        assert_int_equal(counted, fewest);
    }
    free(of_one_call);
    free(intervals);
    guarded_free(&means);
    guarded_free(&first);
    guarded_free(&output);
}

static void run_seeds(uint64_t start, long passes, double fewest_bits, double most_bits, int64_t most_chunks)
{
    for (long i = 0; i < rounds * passes * op_count() * dtype_count(); i++) {
        trial t;
        if (!case_is_drawn() || !draw_trial(&t, first_seed + start + (uint64_t)i, fewest_bits, most_bits))
            continue;
        check_in_chunks(&t, most_chunks);
        trial_free(&t);
    }
}

static void small_tensors_down_to_single_elements(void **state)
{
    (void)state;
    run_seeds(30000000, 16, 0, 9, 100);
}

static void tensors_of_several_batches(void **state)
{
    (void)state;
    run_seeds(40000000, 2, 10, 16, 12);
}

static void tensors_for_many_threads(void **state)
{
    (void)state;
    run_seeds(50000000, 1, 17, 19, 4);
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_tensors_down_to_single_elements),
                                       cmocka_unit_test(tensors_of_several_batches),
                                       cmocka_unit_test(tensors_for_many_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
