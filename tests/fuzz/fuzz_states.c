/* Partial states of any request. Merged, they give the bits of the portable kernels on one thread. One that arrives
 * damaged or cut short is refused with nothing changed, or is merged without a fault. */
#include <string.h>

#include <tilereduce/partial.h>

#include "buffers.h"
#include "requests.h"

enum { MAX_ELEMENTS = 1 << 14, MAX_THREADS = 4, NEAR_THE_HEADER = 160 };

typedef struct job {
    tr_request request;
    tr_chunk chunk;
    size_t state_bytes, result_bytes;
} job;

static char *copy_of(const char *bytes, size_t size)
{
    return memcpy(malloc(size), bytes, size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
}

static char *state_after(const job *j, int updates)
{
    char *const state = calloc(j->state_bytes, 1); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    REQUIRE(succeeded(tr_partial_start(&j->request, state, j->state_bytes)));
    for (int i = 0; i < updates; i++)
        REQUIRE(succeeded(tr_partial_update(&j->request, &j->chunk, state, j->state_bytes)));
    return state;
}

/* Merges a later state into one of `updates` chunks. The results are zeros if there are none. */
static char *results_of_merge(const job *j, int updates, const char *later, size_t later_bytes)
{
    char *const state = state_after(j, updates);
    char *const before = copy_of(state, j->state_bytes);
    if (!succeeded(tr_partial_merge(&j->request, state, j->state_bytes, later, later_bytes)))
        REQUIRE(memcmp(state, before, j->state_bytes) == 0);
    char *const results = calloc(j->result_bytes, 1); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    (void)succeeded(tr_partial_result(&j->request, state, j->state_bytes, results, &(int64_t){0}));
    free(before);
    free(state);
    return results;
}

static void merge_damaged(const job *j, int updates, const char *later, choices *c)
{
    const size_t bytes = choose_rarely(c) ? choose_bytes(c, 4) % j->state_bytes : j->state_bytes;
    char *const damaged = copy_of(later, bytes);
    for (int i = choose_below(c, 12); i > 0 && bytes > 0; i--)
        damaged[(choose_rarely(c) ? choose_bytes(c, 4) : (size_t)choose_below(c, NEAR_THE_HEADER)) % bytes] =
            (char)choose_bytes(c, 1);
    free(results_of_merge(j, updates, damaged, bytes));
    free(damaged);
}

static void execute(job j, choices *c)
{
    const int updates = choose_below(c, 3);
    const int later_updates = choose_below(c, 3);
    char *later = state_after(&j, later_updates);
    merge_damaged(&j, updates, later, c);
    char *const first = results_of_merge(&j, updates, later, j.state_bytes);
    free(later);

    j.request.threads = 1;
    REQUIRE(succeeded(tr_set_isa("portable")));
    later = state_after(&j, later_updates);
    char *const second = results_of_merge(&j, updates, later, j.state_bytes);
    REQUIRE(memcmp(first, second, j.result_bytes) == 0);
    free(later);
    free(first);
    free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double means[MAX_ELEMENTS];
    choices c = {data, data + size};
    job j = {.request = choose_request(&c, 14)};
    tr_request *r = &j.request;
    if (choose_rarely(&c))
        choose_weights(&c, 14, r);
    choose_isa(&c);
    tr_result_info info;
    operands given = {0};
    if (succeeded(tr_partial_size(r, &j.state_bytes)) && succeeded(tr_describe_result(r, &info)) &&
        extent_of(r->rank, r->shape) <= MAX_ELEMENTS && make_operands(r, &c, &given)) {
        r->threads %= MAX_THREADS + 1;
        j.chunk = (tr_chunk){given.input.origin, given.mask.origin, r->means_given ? means : NULL,
                             .weights = given.weights.origin};
        j.result_bytes = (size_t)(info.outputs * info.count) * tr_dtype_size(info.dtype);
        execute(j, &c);
    }
    free_operands(&given);
    free_request(r);
    return 0;
}
