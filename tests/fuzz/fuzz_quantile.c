/* Any request for quantiles is refused or described. A small one must also give the bits of a sort, from buffers of
 * just the size that it spans. */
#include <string.h>

#include "../engine/quantile_reference.h"
#include "requests.h"

enum { MAX_ELEMENTS = 1 << 16, MAX_SPAN_BYTES = 1 << 20, MAX_THREADS = 4, MAX_QUANTILES = 15 };

/* Returns a block that holds the rest of the fuzzer's bytes over and over, or NULL if it would be too large. */
static char *filled(const tr_request *r, const int64_t *strides, int64_t size, const choices *c, int64_t *origin)
{
    int64_t bytes = size;
    *origin = 0;
    for (int axis = 0; axis < r->rank; axis++) {
        const int64_t reach = r->shape[axis] > 1 ? (r->shape[axis] - 1) * strides[axis] : 0;
        *origin += reach < 0 ? -reach : 0;
        bytes += llabs(reach);
    }
    char *block = bytes <= MAX_SPAN_BYTES ? calloc((size_t)bytes, 1) : NULL;
    for (int64_t i = 0, length = c->end - c->next; block && length > 0 && i < bytes; i++)
        block[i] = (char)(c->next[i % length] + i / length / 256);
    return block;
}

static void run_and_compare(const tr_request *r, const tr_quantiles *quantiles, const tr_result_info *info,
                            const char *input, const char *mask)
{
    const size_t count = (size_t)(info->count * info->outputs);
    const size_t size = tr_dtype_size(info->dtype);
    element *expected = calloc(count + 1, sizeof *expected);
    char *output = malloc(count * size + (count == 0));
    int64_t fewest = -1;
    REQUIRE(succeeded(tr_quantile(r, quantiles, input, mask, output, &fewest)));
    REQUIRE(fewest == reference_quantiles(r, quantiles, NULL, input, mask, info->dtype, expected));
    for (size_t i = 0; i < count; i++)
        REQUIRE(element_load(output + i * size, size, false) == expected[i]);
    free(output);
    free(expected);
}

static void execute(tr_request r, tr_quantiles quantiles, const tr_result_info *info, const choices *c)
{
    const int64_t size = (int64_t)tr_dtype_size(r.dtype);
    int64_t dense[TR_MAX_RANK];
    int64_t extent = 1;
    for (int axis = r.rank - 1; axis >= 0; axis--) {
        dense[axis] = extent * size;
        extent *= r.shape[axis] ? r.shape[axis] : 1;
    }
    r.strides = r.strides ? r.strides : dense;
    r.output_strides = NULL;
    r.threads %= MAX_THREADS + 1;
    quantiles.output_stride = 0;
    int64_t input_origin = 0;
    int64_t mask_origin = 0;
    char *input = extent <= MAX_ELEMENTS ? filled(&r, r.strides, size, c, &input_origin) : NULL;
    char *mask = input && r.mask_strides ? filled(&r, r.mask_strides, 1, c, &mask_origin) : NULL;
    if (input && (mask || !r.mask_strides))
        run_and_compare(&r, &quantiles, info, input + input_origin, mask ? mask + mask_origin : NULL);
    free(input);
    free(mask);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices c = {bytes, bytes + size};
    const tr_request r = choose_request(&c, 17);
    choose_isa(&c);
    double q[MAX_QUANTILES];
    tr_quantiles quantiles = {.q = q, .count = (1 + choose_below(&c, 256)) % (MAX_QUANTILES + 1)};
    for (int i = 0; i < quantiles.count; i++)
        q[i] = choose_below(&c, 256) / 250.0;
    quantiles.method = (tr_quantile_method)choose_member(&c, TR_QUANTILE_LINEAR, TR_QUANTILE_NEAREST);
    quantiles.skip_nan = choose_below(&c, 2);
    quantiles.result_dtype = choose_rarely(&c) ? (tr_dtype)choose_member(&c, TR_UINT64, TR_FLOAT64) : TR_NO_DTYPE;
    quantiles.output_stride = r.output_strides ? choose_number(&c, 17) : 0;
    tr_result_info info;
    if (succeeded(tr_describe_quantiles(&r, &quantiles, &info)))
        execute(r, quantiles, &info, &c);
    else
        REQUIRE(!succeeded(tr_quantile(&r, &quantiles, bytes, r.mask_strides ? bytes : NULL, &info, NULL)));
    free_request(&r);
    return 0;
}
