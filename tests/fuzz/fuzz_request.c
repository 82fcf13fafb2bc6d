/* Any request is refused or described. A small one must also give the reference's bits, in buffers of just the size
 * that it spans; or with weights, the bits of the portable kernels on one thread. */
#include <string.h>

#include "../engine/reference.h"
#include "requests.h"

enum { MAX_ELEMENTS = 1 << 16, MAX_SPAN_BYTES = 1 << 20, MAX_THREADS = 4, UNTOUCHED = 0x5a };

typedef struct buffer {
    int64_t strides[TR_MAX_RANK + 1];
    char *memory, *origin;
    int64_t bytes;
} buffer;

/* The product of the sizes that are not 0. */
static int64_t extent_of(int rank, const int64_t *shape)
{
    int64_t extent = 1;
    for (int axis = 0; axis < rank; axis++)
        extent *= shape[axis] ? shape[axis] : 1;
    return extent;
}

static void set_strides(int rank, const int64_t *shape, const int64_t *given, size_t size, int64_t *strides)
{
    for (int axis = 0; axis < rank; axis++)
        strides[axis] = given ? given[axis] : (int64_t)size * extent_of(rank - axis - 1, shape + axis + 1);
}

static bool allocate(buffer *b, int rank, const int64_t *shape, size_t size)
{
    int64_t below = 0;
    int64_t above = (int64_t)size;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0)
            return (b->origin = b->memory = malloc(0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
        const int64_t reach = (shape[axis] - 1) * b->strides[axis];
        *(reach < 0 ? &below : &above) += llabs(reach);
    }
    b->bytes = below + above;
    b->memory = b->bytes <= MAX_SPAN_BYTES ? calloc((size_t)b->bytes, 1) : NULL;
    b->origin = b->memory ? b->memory + below : NULL;
    return b->memory;
}

/* The rest of the fuzzer's bytes, over and over. */
static void fill(const buffer *b, const choices *c)
{
    const int64_t length = c->end - c->next;
    for (int64_t at = 0; length > 0 && at < b->bytes; at += length)
        memcpy(b->memory + at, c->next, (size_t)(length < b->bytes - at ? length : b->bytes - at));
}

/* The results as one tensor, whose first axis tells a pair apart. */
typedef struct results {
    buffer buffer;
    int rank;
    int64_t shape[TR_MAX_RANK + 1], count;
    size_t size;
} results;

static char *result_at(const results *out, int64_t index)
{
    char *place = out->buffer.origin;
    for (int axis = out->rank - 1; axis >= 0; index /= out->shape[axis--])
        place += index % out->shape[axis] * out->buffer.strides[axis]; // NOLINT(*DivideZero): there is a result
    return place;
}

/* False too if results share a byte, which the caller must avoid and the library cannot always see. */
static bool allocate_results(results *out, const tr_request *r, const tr_result_info *info)
{
    *out = (results){.rank = info->rank + 1, .shape = {info->outputs}, .count = info->outputs * info->count};
    out->size = tr_dtype_size(info->dtype);
    memcpy(out->shape + 1, info->shape, (size_t)info->rank * sizeof *info->shape);
    out->buffer.strides[0] = r->pair_stride && info->count ? r->pair_stride : info->count * (int64_t)out->size;
    set_strides(info->rank, info->shape, r->output_strides, out->size, out->buffer.strides + 1);
    if (!allocate(&out->buffer, out->rank, out->shape, out->size))
        return false;
    for (int64_t i = 0; i < out->count; i++) {
        if (memchr(result_at(out, i), UNTOUCHED, out->size))
            return false;
        memset(result_at(out, i), UNTOUCHED, out->size);
    }
    return true;
}

static element *expected_results(tr_request r, const buffer *input, const buffer *mask, const results *out)
{
    int every_axis[TR_MAX_RANK];
    for (int axis = 0; axis < r.rank; axis++)
        every_axis[axis] = axis;
    r.axis_count = r.axes ? r.axis_count : r.rank;
    r.axes = r.axes ? r.axes : every_axis;
    r.strides = input->strides;
    element *const expected = calloc(2 * (size_t)out->count + 1, sizeof *expected);
    for (int64_t i = 0; i < out->count; i++)
        expected[i] = element_load(result_at(out, i), out->size, false);
    reference_reduce(&r, input->origin, mask->origin, expected);
    return expected; // NOLINT(clang-analyzer-unix.Malloc): it loses the buffers, which the caller frees
}

static void run_and_compare(const tr_request *r, const buffer *input, const buffer *mask, const results *out)
{
    element *const expected = expected_results(*r, input, mask, out);
    tr_plan *plan = NULL;
    REQUIRE(succeeded(tr_plan_create(r, &plan)));
    const size_t bytes = tr_plan_workspace_bytes(plan);
    void *const workspace = malloc(bytes);
    REQUIRE(succeeded(tr_plan_execute(plan, input->origin, mask->origin, out->buffer.origin, workspace, bytes)));
    /* The second run finds its plan among those of earlier requests, or replaces one. */
    if (!r->means_given && out->count % 2)
        REQUIRE(succeeded(tr_reduce(r, input->origin, mask->origin, out->buffer.origin)));
    for (int64_t i = 0; i < out->count; i++) {
        REQUIRE(element_load(result_at(out, i), out->size, false) == expected[i]);
        memset(result_at(out, i), 0, out->size);
    }
    for (int64_t at = 0; at < out->buffer.bytes; at++)
        REQUIRE(out->buffer.memory[at] == 0);
    free(workspace);
    tr_plan_free(plan);
    free(expected);
}

static void run_weighted(tr_request r, const buffer *input, const buffer *weights, const buffer *mask,
                         const results *out)
{
    REQUIRE(succeeded(tr_reduce_weighted(&r, input->origin, weights->origin, mask->origin, out->buffer.origin, NULL)));
    char *const first = malloc((size_t)out->buffer.bytes + 1);
    memcpy(first, out->buffer.memory, (size_t)out->buffer.bytes);
    r.threads = 1;
    REQUIRE(succeeded(tr_set_isa("portable")));
    REQUIRE(succeeded(tr_reduce_weighted(&r, input->origin, weights->origin, mask->origin, out->buffer.origin, NULL)));
    REQUIRE(memcmp(first, out->buffer.memory, (size_t)out->buffer.bytes) == 0);
    free(first);
}

static void execute(const tr_request *r, const tr_result_info *info, const choices *c)
{
    buffer input = {0};
    buffer mask = {0};
    buffer weights = {0};
    results out;
    set_strides(r->rank, r->shape, r->strides, tr_dtype_size(r->dtype), input.strides);
    set_strides(r->rank, r->shape, r->mask_strides, 1, mask.strides);
    set_strides(r->rank, r->shape, r->weight_strides, tr_dtype_size(r->weight_dtype), weights.strides);
    if (allocate_results(&out, r, info) && allocate(&input, r->rank, r->shape, tr_dtype_size(r->dtype)) &&
        (!r->mask_strides || allocate(&mask, r->rank, r->shape, 1)) &&
        (!r->weight_dtype || allocate(&weights, r->rank, r->shape, tr_dtype_size(r->weight_dtype)))) {
        fill(&input, c);
        fill(&mask, c);
        fill(&weights, c);
        if (r->weight_dtype)
            run_weighted(*r, &input, &weights, &mask, &out);
        else
            run_and_compare(r, &input, &mask, &out);
    }
    free(input.memory);
    free(mask.memory);
    free(weights.memory);
    free(out.buffer.memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices c = {bytes, bytes + size};
    tr_request r = choose_request(&c, 17);
    if (tr_op_name(r.op) && tr_describe_op(r.op)->traits & TR_TAKES_WEIGHTS ? choose_below(&c, 2) : choose_rarely(&c))
        choose_weights(&c, 17, &r);
    choose_isa(&c);
    tr_result_info info;
    if (!succeeded(tr_describe_result(&r, &info))) {
        REQUIRE(!succeeded(tr_reduce(&r, bytes, r.mask_strides ? bytes : NULL, &info)));
    } else if (extent_of(r.rank, r.shape) <= MAX_ELEMENTS) {
        r.threads %= MAX_THREADS + 1;
        execute(&r, &info, &c);
    }
    free_request(&r);
    return 0;
}
