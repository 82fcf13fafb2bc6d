/* Any request is refused or described. A small one must also give the reference's bits, in buffers of just the size
 * that it spans; or with weights, the bits of the portable kernels on one thread. */
#include <string.h>

#include "../engine/reference.h"
#include "buffers.h"
#include "requests.h"

enum { MAX_ELEMENTS = 1 << 16, MAX_THREADS = 4, UNTOUCHED = 0x5a };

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
    operands given = {0};
    results out;
    if (allocate_results(&out, r, info) && make_operands(r, c, &given)) {
        if (r->weight_dtype)
            run_weighted(*r, &given.input, &given.weights, &given.mask, &out);
        else
            run_and_compare(r, &given.input, &given.mask, &out);
    }
    free_operands(&given);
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
