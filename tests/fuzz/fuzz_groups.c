/* Any grouped request, with any labels: it is refused with the output untouched, or gives the bits of the portable
 * kernels on one thread. That goes for operators, for quantiles, and for two states that are merged. */
#include <string.h>

#include <tilereduce/grouped.h>

#include "buffers.h"
#include "requests.h"

enum { MAX_ELEMENTS = 1 << 15, MAX_THREADS = 4, UNTOUCHED = 0x5a };
enum { AT_ONCE, QUANTILES, IN_STATES, WAYS };

static const tr_quantiles quantiles = {.q = (const double[]){0.5, 0.1}, .count = 2, .skip_nan = true};

static bool run_in_states(const tr_request *r, const tr_groups *groups, const operands *given, char *output)
{
    size_t bytes = 0;
    if (!succeeded(tr_grouped_partial_size(r, groups, &bytes)))
        return false;
    const tr_chunk chunk = {.input = given->input.origin, .mask = given->mask.origin};
    char *const states[] = {malloc(bytes), malloc(bytes)};
    bool done = true;
    for (int i = 0; i < 2; i++)
        done = done && succeeded(tr_grouped_partial_start(r, groups, states[i], bytes)) &&
               succeeded(tr_grouped_partial_update(r, groups, &chunk, states[i], bytes));
    done = done && succeeded(tr_grouped_partial_merge(r, groups, states[0], bytes, states[1], bytes)) &&
           succeeded(tr_grouped_partial_result(r, groups, states[0], bytes, output));
    free(states[0]);
    free(states[1]);
    return done;
}

static char *results_of(int way, const tr_request *r, const tr_groups *groups, const operands *given, size_t bytes)
{
    char *const output = memset(malloc(bytes), UNTOUCHED, bytes);
    const char *input = given->input.origin;
    const char *mask = given->mask.origin;
    const bool done = way == IN_STATES   ? run_in_states(r, groups, given, output)
                      : way == QUANTILES ? succeeded(tr_grouped_quantile(r, groups, &quantiles, input, mask, output))
                                         : succeeded(tr_grouped(r, groups, input, mask, output));
    for (size_t i = 0; !done && i < bytes; i++)
        REQUIRE(output[i] == UNTOUCHED);
    return output;
}

/* Labels come in runs. They are from -1 to below the count, but for one that may be anything. */
static char *choose_labels(choices *c, const tr_request *r, const tr_groups *groups)
{
    int64_t count = 1;
    for (int i = 0; i < (r->axes ? r->axis_count : r->rank); i++)
        count *= r->shape[r->axes ? (r->axes[i] + r->rank) % r->rank : i];
    const size_t size = tr_dtype_size(groups->dtype);
    const int64_t run = 1 + choose_below(c, 40);
    const int64_t step = choose_below(c, 256);
    const int64_t lowest = -choose_below(c, 2);
    const int64_t wild = choose_rarely(c) ? choose_below(c, 256) * count / 256 : -1;
    char *const labels = malloc((size_t)count * size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    for (int64_t i = 0; i < count; i++) {
        uint64_t label =
            i == wild ? choose_bytes(c, 8) : (uint64_t)(lowest + i / run * step % (groups->count + !groups->count));
        label = groups->byte_swapped ? __builtin_bswap64(label) >> (64 - 8 * size) : label;
        memcpy(labels + (size_t)i * size, &label, size);
    }
    return labels;
}

static void execute(int way, tr_request r, tr_groups groups, const tr_result_info *info, choices *c)
{
    char *const labels = choose_labels(c, &r, &groups);
    groups.labels = labels;
    operands given;
    if (make_operands(&r, c, &given)) {
        const size_t bytes = (size_t)(info->outputs * info->count) * tr_dtype_size(info->dtype);
        char *const first = results_of(way, &r, &groups, &given, bytes);
        r.threads = 1;
        REQUIRE(succeeded(tr_set_isa("portable")));
        char *const second = results_of(way, &r, &groups, &given, bytes);
        REQUIRE(memcmp(first, second, bytes) == 0);
        free(first);
        free(second);
    }
    free_operands(&given);
    free(labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices c = {data, data + size};
    const int way = choose_below(&c, WAYS);
    const uint64_t fill_value = 1;
    tr_groups groups = {.labels = data, .dtype = (tr_dtype)choose_member(&c, TR_BOOL, TR_UINT64)};
    groups.count = choose_number(&c, 12);
    groups.byte_swapped = choose_rarely(&c);
    groups.fill_value = choose_rarely(&c) ? NULL : &fill_value;
    const tr_request chosen = choose_request(&c, 15);
    choose_isa(&c);

    /* The chosen strides of the output are those of a reduction without groups. */
    tr_request r = chosen;
    r.output_strides = NULL;
    r.pair_stride = 0;
    r.op = way == QUANTILES ? TR_NO_OP : r.op;
    tr_result_info info;
    if (succeeded(way == QUANTILES ? tr_describe_grouped_quantiles(&r, &groups, &quantiles, &info)
                                   : tr_describe_grouped(&r, &groups, &info)) &&
        extent_of(r.rank, r.shape) <= MAX_ELEMENTS && info.count <= MAX_ELEMENTS && groups.count <= MAX_ELEMENTS) {
        r.threads %= MAX_THREADS + 1;
        execute(way, r, groups, &info, &c);
    }
    free_request(&chosen);
    return 0;
}
