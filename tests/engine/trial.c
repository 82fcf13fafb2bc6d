#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

enum { UNTOUCHED = 0x5a };

static int64_t count_of(int rank, const int64_t *shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= shape[axis];
    return count;
}

void tensor_allocate(tensor *t, uint64_t *random, int rank, const int64_t *shape, size_t size)
{
    const bool empty = count_of(rank, shape) == 0;
    int64_t below = 0;
    int64_t above = empty ? 0 : (int64_t)size;
    for (int axis = 0; axis < rank && !empty; axis++)
        *(t->strides[axis] < 0 ? &below : &above) += (shape[axis] - 1) * llabs(t->strides[axis]);
    t->memory = guarded_create((size_t)(below + above), random_below(random, 4) > 0);
    t->origin = t->memory.data + below;
}

char *tensor_at(const tensor *t, int rank, const int64_t *shape, int64_t index)
{
    char *p = t->origin;
    for (int axis = rank - 1; axis >= 0; index /= shape[axis--])
        p += index % shape[axis] * t->strides[axis];
    return p;
}

static void dense_strides(int rank, const int64_t *shape, size_t size, int64_t *strides)
{
    for (int axis = rank - 1; axis >= 0; axis--)
        strides[axis] = axis == rank - 1 ? (int64_t)size : strides[axis + 1] * shape[axis + 1];
}

bool use_isa(int index)
{
    static const char *const all[] = {"portable", "avx2", "avx512", "neon"};
    static const char *usable[sizeof all / sizeof *all];
    static int count;
    const bool is_first_call = count == 0;
    for (size_t i = 0; is_first_call && i < sizeof all / sizeof *all; i++) {
        const tr_status status = tr_set_isa(all[i]);
        if (status == TR_OK)
            usable[count++] = all[i];
        else if (status == TR_UNSUPPORTED)
            printf("skipped %s: this build or CPU lacks it\n", all[i]);
    }
    return index < count && tr_set_isa(usable[index]) == TR_OK;
}

bool case_is_drawn(void)
{
    static uint64_t random;
    const char *one_in = getenv("TILEREDUCE_TEST_ONE_IN"); // NOLINT(concurrency-mt-unsafe)
    return !one_in || random_below(&random, strtol(one_in, NULL, 10)) == 0;
}

void trial_init(trial *t, uint64_t seed, tr_op op, tr_dtype dtype, int rank, const int64_t *shape, uint64_t axes)
{
    *t = (trial){.seed = seed, .random = seed};
    t->request = (tr_request){
        .op = op, .dtype = dtype, .rank = rank, .shape = t->shape, .axes = t->axes, .strides = t->input.strides};
    for (int axis = 0; axis < rank; axis++) {
        t->shape[axis] = shape[axis];
        if (axes >> axis & 1)
            t->axes[t->request.axis_count++] = random_below(&t->random, 2) ? axis : axis - rank;
    }
    dense_strides(rank, shape, tr_dtype_size(dtype), t->input.strides);
}

void scramble_strides(uint64_t *random, int rank, const int64_t *shape, size_t size, bool may_overlap, int64_t *strides)
{
    int order[TR_MAX_RANK] = {0};
    const int64_t arrangement = random_below(random, 3); /* C, Fortran or shuffled */
    for (int i = 0; i < rank; i++) {
        const int64_t other = arrangement == 2 ? random_below(random, i + 1) : i;
        order[i] = order[other];
        order[other] = arrangement == 1 ? i : rank - 1 - i;
    }
    int64_t stride = (int64_t)size + (random_below(random, 16) == 0);
    for (int i = 0; i < rank; i++) {
        const int axis = order[i];
        const int64_t change = random_below(random, 4 + 2 * (int64_t)rank);
        stride *= change == 0 ? 2 + random_below(random, 2) : 1;
        strides[axis] = change == 1 ? -stride : change == 2 && may_overlap ? 0 : stride;
        stride *= shape[axis] + (change == 3 ? 1 + random_below(random, 3) : shape[axis] == 0);
    }
}

static element ordinary_element(uint64_t *random, tr_op op, tr_dtype dtype)
{
    const element bits = element_cast(TR_UINT64,
                                      dtype == TR_BOOL  ? TR_UINT8
                                      : is_float(dtype) ? TR_UINT16
                                                        : dtype,
                                      random_next(random));
    const double unit = (random_unit(random) - 0.5) * 2;
    if (!is_float(dtype)) {
        if (op == TR_ANY || (dtype == TR_BOOL && op == TR_MAX))
            return 0;
        if (op == TR_ALL || op == TR_PROD || (dtype == TR_BOOL && op == TR_MIN))
            return bits | 1;
        return dtype == TR_BOOL && bits & 2 ? 0 : bits;
    }
    return element_from_double(dtype, op == TR_ANY                    ? unit * 0
                                      : op == TR_PROD || op == TR_ALL ? copysign(exp2(unit / 16), bits & 1 ? 1 : -1)
                                                                      : unit * (double)(1 + bits % 8));
}

element random_element(uint64_t *random, tr_op op, tr_dtype dtype, filling kind)
{
    static const double specials[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 0x1p-24, 0x1p-133, 0x1p-1074, 2};
    const size_t width = 8 * tr_dtype_size(dtype);
    const element bits = random_next(random) >> (64 - width);
    if (tr_describe_op(op)->traits & TR_SKIPS_NAN && is_float(dtype) && kind != FILL_SPARSE &&
        random_below(random, 4) == 0)
        return element_from_double(dtype, NAN) | (bits & (element)1 << (width - 1));
    op = plain_op(op);
    if (kind == FILL_ORDINARY || kind == FILL_SMALL || kind == FILL_CLOSE)
        return ordinary_element(random, op, dtype);
    if (kind == FILL_SPARSE || kind == FILL_TIES)
        return element_from_double(
            dtype, specials[random_below(random, kind == FILL_TIES ? 6 : sizeof specials / sizeof *specials)]);
    if (kind == FILL_BITS)
        return bits;
    if (!is_float(dtype))
        return random_below(random, 8) ? UINT64_MAX >> (64 - width + is_signed(dtype)) : bits;
    const element large = bits | (element)0x7e << (width - 8);
    const bool squares = op == TR_VAR || op == TR_STD || op == TR_MEAN_VAR || op == TR_VECTOR_NORM;
    if (squares && kind == FILL_TINY)
        return bits & ~((element)0x78 << (width - 8));
    const element chosen = op == TR_PROD || squares || !isfinite(element_to_double(dtype, large)) ? bits : large;
    const double value = element_to_double(dtype, chosen);
    return isfinite(value) && value != 0 ? chosen : element_from_double(dtype, 3);
}

static void shrink_integers(trial *t, element *values, int64_t count)
{
    const tr_dtype dtype = t->request.dtype;
    const wide_int divisor = (wide_int)1 << random_below(&t->random, 8 * (int64_t)tr_dtype_size(dtype));
    for (int64_t i = 0; i < count; i++)
        if (random_below(&t->random, 4 * count))
            values[i] = (element)(element_to_integer(dtype, values[i]) / divisor);
}

/* Replaces all but NaNs by one value, and a few of them or all by values near that. */
static void draw_together(trial *t, element *values, int64_t count)
{
    const tr_dtype dtype = t->request.dtype;
    const size_t width = 8 * tr_dtype_size(dtype);
    const element base =
        random_element(&t->random, TR_VAR, dtype, random_below(&t->random, 2) ? FILL_ORDINARY : FILL_EXTREME);
    const int64_t one_in = (int64_t)1 << 3 * random_below(&t->random, 5);
    const int64_t reach =
        (int64_t)2 << (random_below(&t->random, 2) ? 0 : random_below(&t->random, (int64_t)width * 5 / 8));
    for (int64_t i = 0; i < count; i++)
        if (!is_float(dtype) || !isnan(element_to_double(dtype, values[i])))
            values[i] = base ^ (element)(random_below(&t->random, one_in) ? 0 : random_below(&t->random, reach));
}

/* A short cycle of random values keeps large inputs quick to make; its length divides no row's. */
static void fill_input(trial *t, filling kind)
{
    enum { CYCLE = 4099 };
    const tr_request *r = &t->request;
    const size_t size = tr_dtype_size(r->dtype);
    const int64_t count = count_of(r->rank, r->shape);
    static element cycle[CYCLE];
    for (int64_t i = 0; i < count && i < CYCLE; i++)
        cycle[i] = random_element(&t->random, r->op, r->dtype, kind == FILL_SPARSE ? FILL_ORDINARY : kind);
    if (kind == FILL_SMALL && !is_float(r->dtype))
        shrink_integers(t, cycle, count < CYCLE ? count : CYCLE);
    if (kind == FILL_CLOSE)
        draw_together(t, cycle, count < CYCLE ? count : CYCLE);
    for (int64_t i = 0; i < count; i++)
        element_store(tensor_at(&t->input, r->rank, r->shape, i), size, r->byte_swapped, cycle[i % CYCLE]);
    for (int64_t left = kind == FILL_SPARSE && count ? 1 + random_below(&t->random, 4) : 0; left > 0; left--)
        element_store(tensor_at(&t->input, r->rank, r->shape, random_below(&t->random, count)), size, r->byte_swapped,
                      random_element(&t->random, r->op, r->dtype, FILL_SPARSE));
}

void trial_fill(trial *t, filling kind)
{
    const tr_request *r = &t->request;
    tensor_allocate(&t->input, &t->random, r->rank, r->shape, tr_dtype_size(r->dtype));
    /* Gaps hold what would spoil the result if it were taken in. */
    memset(t->input.memory.data, r->op == TR_ALL || r->op == TR_PROD ? 0 : 0xff, t->input.memory.bytes);
    fill_input(t, kind);
    if (!r->mask_strides)
        return;
    tensor_allocate(&t->mask, &t->random, r->rank, r->shape, 1);
    for (size_t i = 0; i < t->mask.memory.bytes; i++)
        t->mask.memory.data[i] = (char)(random_below(&t->random, 3) * 127);
}

void trial_describe(const trial *t)
{
    const tr_request *r = &t->request;
    print_error("seed %" PRIu64 ": %s of %s%s, cast to %d, initial %d, mask %d, scattered %d, %s, %d threads\n",
                t->seed, tr_op_name(r->op), r->byte_swapped ? "swapped " : "", tr_dtype_name(r->dtype), (int)r->cast_to,
                r->initial != NULL, r->mask_strides != NULL, t->scattered_output, tr_get_isa(), r->threads);
    print_error("  norm %d, ddof %g, means given %d\n", (int)r->norm, r->ddof, r->means_given);
    for (int axis = 0; axis < r->rank; axis++)
        print_error("  axis %d: size %" PRId64 ", stride %" PRId64 "\n", axis, r->shape[axis], r->strides[axis]);
    for (int i = 0; i < r->axis_count; i++)
        print_error("  reducing %d\n", r->axes[i]);
}

/* `before` and `expected` are images of the whole output, gaps included. */
static void run_once(trial *t, const char *before, const char *expected, size_t size)
{
    const guarded *output = &t->output.memory;
    tr_plan *plan = NULL;
    assert_int_equal(tr_plan_create(&t->request, &plan), TR_OK);
    guarded workspace = guarded_create(tr_plan_workspace_bytes(plan), true);
    if (workspace.bytes < 1 << 20)
        memset(workspace.data, (int)random_below(&t->random, 256), workspace.bytes);
    memcpy(output->data, before, output->bytes);
    assert_int_equal(
        tr_plan_execute(plan, t->input.origin, t->mask.origin, t->output.origin, workspace.data, workspace.bytes),
        TR_OK);
    guarded_free(&workspace);
    tr_plan_free(plan);
    if (memcmp(output->data, expected, output->bytes) == 0)
        return;
    size_t at = 0;
    while (at + 2 * size <= output->bytes && memcmp(output->data + at, expected + at, size) == 0)
        at += size;
    trial_describe(t);
    fail_msg("byte %zu of the output holds %" PRIx64 ", not %" PRIx64, at, element_load(output->data + at, size, false),
             element_load(expected + at, size, false));
}

/* The outputs as one tensor, whose first axis tells a pair apart. */
static tr_result_info lay_out_output(trial *t)
{
    tr_result_info info;
    tr_request *r = &t->request;
    r->output_strides = NULL;
    r->pair_stride = 0;
    assert_int_equal(tr_describe_result(r, &info), TR_OK);
    const size_t size = tr_dtype_size(info.dtype);
    const bool pair = info.outputs == 2;
    if (pair) {
        memmove(info.shape + 1, info.shape, (size_t)info.rank++ * sizeof *info.shape);
        info.shape[0] = 2;
    }
    dense_strides(info.rank, info.shape, size, t->output.strides);
    if (t->scattered_output) {
        scramble_strides(&t->random, info.rank, info.shape, size, false, t->output.strides);
        r->output_strides = t->output.strides + pair;
        r->pair_stride = pair ? t->output.strides[0] : 0;
    }
    tensor_allocate(&t->output, &t->random, info.rank, info.shape, size);
    return info;
}

static char *image_of(trial *t, const tr_result_info *info, const element *results, int64_t count)
{
    memset(t->output.memory.data, UNTOUCHED, t->output.memory.bytes);
    for (int64_t i = 0; i < count; i++)
        element_store(tensor_at(&t->output, info->rank, info->shape, i), tr_dtype_size(info->dtype), false, results[i]);
    return memcpy(malloc(t->output.memory.bytes + 1), t->output.memory.data, t->output.memory.bytes);
}

void trial_check(trial *t)
{
    static const int thread_counts[] = {1, 2, 3, 7, 64};
    const tr_result_info info = lay_out_output(t);
    const size_t size = tr_dtype_size(info.dtype);
    element *results = calloc(2 * (size_t)info.count + 1, sizeof *results);
    const int64_t given = t->request.means_given ? info.count : 0;
    for (int64_t i = 0; i < given; i++)
        results[i] = random_element(&t->random, TR_SUM, info.dtype, FILL_ORDINARY);
    char *before = image_of(t, &info, results, given);
    reference_reduce(&t->request, t->input.origin, t->mask.origin, results);
    char *expected = image_of(t, &info, results, info.outputs * info.count);
    free(results);

    const bool large = count_of(t->request.rank, t->shape) > 4096;
    for (int isa = 0; use_isa(isa); isa++) {
        const int64_t other = large ? 1 + random_below(&t->random, 4) : 0;
        for (int i = 0; i < 5; i++) {
            t->request.threads = thread_counts[i];
            t->request.schedule = (tr_schedule)random_below(&t->random, TR_STEAL + 1);
            if (i == 0 || i == other || t->every_thread_count)
                run_once(t, before, expected, size);
        }
    }
    free(before);
    free(expected);
    guarded_free(&t->output.memory);
}

void trial_free(trial *t)
{
    guarded_free(&t->input.memory);
    guarded_free(&t->mask.memory);
}
