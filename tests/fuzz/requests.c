#include "requests.h"

#include <string.h>

#include "core/status.h"

static void *copy_of(const void *bytes, size_t size)
{
    void *const copy = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI): any read of it is then caught
    REQUIRE(copy);
    return memcpy(copy, bytes, size);
}

/* Dense from some axis on, and then stepped, cropped, reversed, broadcast or anything at all. */
static const int64_t *choose_strides(choices *c, int bits, int rank, const int64_t *shape, size_t size)
{
    int64_t strides[TR_MAX_RANK] = {0};
    const int order = choose_below(c, 256);
    uint64_t dense = size;
    for (int i = 0; i < rank; i++) {
        const int axis = ((order % 2 ? i : rank - 1 - i) + order / 2) % rank;
        const int change = choose_below(c, 16);
        dense = change == 1 ? 2 * dense : change == 2 ? dense + (uint64_t)choose_number(c, bits) : dense;
        strides[axis] = change == 3   ? 0
                        : change == 4 ? choose_number(c, bits)
                                      : (int64_t)(change == 5 ? -dense : dense);
        dense *= change == 3 ? 1 : (uint64_t)shape[axis];
    }
    return copy_of(strides, (size_t)rank * sizeof *strides);
}

static void choose_axes(choices *c, int rank, tr_request *r)
{
    int axes[TR_MAX_RANK + 1];
    if (choose_rarely(c)) {
        r->axis_count = choose_member(c, 0, 0);
        return;
    }
    for (int axis = 0; axis < rank; axis++) {
        const int form = choose_below(c, 4);
        if (form % 2)
            axes[r->axis_count++] = form == 1 ? axis : axis - rank;
    }
    if (choose_rarely(c))
        axes[r->axis_count++] = choose_member(c, -rank - 1, rank);
    r->axes = copy_of(axes, (size_t)r->axis_count * sizeof *axes);
}

static void choose_options(choices *c, tr_request *r)
{
    static const double ddofs[] = {1, 0.5, -1, 2, 1e300};
    r->byte_swapped = choose_rarely(c);
    r->cast_to = choose_rarely(c) ? (tr_dtype)choose_member(c, TR_BOOL, TR_FLOAT64) : TR_NO_DTYPE;
    r->ddof = choose_rarely(c) ? ddofs[choose_below(c, sizeof ddofs / sizeof *ddofs)] : 0;
    r->means_given = choose_rarely(c);
    if (r->op == TR_VECTOR_NORM || choose_rarely(c))
        r->norm = (tr_norm)choose_member(c, TR_NORM_2, TR_NORM_MINUS_INF);
    r->threads = (int)choose_number(c, 11);
    r->schedule = (tr_schedule)choose_member(c, TR_DEFAULT_SCHEDULE, TR_STEAL);
}

/* These need the result's type and shape. */
static void choose_output(choices *c, int bits, tr_request *r)
{
    const tr_request bare = {.op = r->op, .dtype = r->dtype, .cast_to = r->cast_to};
    tr_result_info info;
    const size_t size = succeeded(tr_describe_result(&bare, &info)) ? tr_dtype_size(info.dtype) : 1;
    if (choose_rarely(c))
        r->initial = copy_of(&(uint64_t){choose_bytes(c, (int)size)}, size);
    if (choose_rarely(c))
        r->pair_stride = (int64_t)((uint64_t)choose_number(c, bits) * (choose_below(c, 2) ? -size : size));
    if (choose_below(c, 4) == 1 && succeeded(tr_describe_result(r, &info)))
        r->output_strides = choose_strides(c, bits, info.rank, info.shape, size);
}

tr_request choose_request(choices *c, int bits)
{
    tr_request r = {.op = (tr_op)choose_member(c, TR_SUM, TR_NANCOUNT)};
    r.dtype = (tr_dtype)choose_member(c, TR_BOOL, TR_FLOAT64);
    r.rank = choose_member(c, 0, choose_rarely(c) ? TR_MAX_RANK + 1 : 6);
    const int rank = r.rank >= 0 && r.rank <= TR_MAX_RANK ? r.rank : 0;
    int64_t shape[TR_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = rank > 8 && !choose_rarely(c) ? 1 + choose_below(c, 2) : choose_number(c, bits);
    r.shape = choose_bytes(c, 1) == 255 ? NULL : copy_of(shape, (size_t)rank * sizeof *shape);
    choose_axes(c, rank, &r);
    if (choose_below(c, 2))
        r.strides = choose_strides(c, bits, rank, shape, tr_dtype_size(r.dtype));
    choose_options(c, &r);
    choose_output(c, bits, &r);
    if (choose_rarely(c))
        r.mask_strides = choose_strides(c, bits, rank, shape, 1);
    return r;
}

void choose_weights(choices *c, int bits, tr_request *r)
{
    r->weight_dtype = (tr_dtype)choose_member(c, TR_BOOL, TR_FLOAT64);
    r->weights_byte_swapped = choose_rarely(c);
    r->gives_weight_sums = choose_rarely(c);
    if (r->shape && r->rank >= 0 && r->rank <= TR_MAX_RANK && choose_below(c, 4))
        r->weight_strides = choose_strides(c, bits, r->rank, r->shape, tr_dtype_size(r->weight_dtype));
}

void free_request(const tr_request *r)
{
    const void *const arrays[] = {r->shape,        r->axes,           r->strides, r->output_strides,
                                  r->mask_strides, r->weight_strides, r->initial};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free((void *)arrays[i]);
}

void choose_isa(choices *c)
{
    static const char *const names[] = {"portable", "avx2", NULL};
    if (!succeeded(tr_set_isa(names[choose_below(c, sizeof names / sizeof *names)])))
        REQUIRE(tr_set_isa(NULL) == TR_OK);
}

bool succeeded(tr_status status)
{
    REQUIRE(status == TR_OK || (status <= TR_UNSUPPORTED && *tr_last_error()));
    tr_set_error("%s", "");
    return status == TR_OK;
}
