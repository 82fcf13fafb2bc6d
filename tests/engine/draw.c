#include "draw.h"

#include <math.h>

/* Keeps the change just made to the request only if the operator takes it. */
static bool keep_if_valid(tr_request *r, tr_request *before)
{
    tr_result_info info;
    const bool valid = tr_describe_result(r, &info) == TR_OK;
    if (valid)
        *before = *r;
    *r = *before;
    return valid;
}

/* Returns false if the request has no result, being an extreme of nothing. */
static bool add_options(trial *t, filling kind)
{
    tr_request *r = &t->request;
    uint64_t *random = &t->random;
    if (random_below(random, 2))
        scramble_strides(random, r->rank, r->shape, tr_dtype_size(r->dtype), true, t->input.strides);
    /* Kernels read a mask in place only if it has the layout of the data. */
    scramble_strides(random, r->rank, r->shape, 1, true, t->mask.strides);
    for (int axis = random_below(random, 2) ? 0 : r->rank; axis < r->rank; axis++)
        t->mask.strides[axis] = t->input.strides[axis] / (int64_t)tr_dtype_size(r->dtype);
    r->byte_swapped = random_below(random, 12) == 0;
    t->scattered_output = random_below(random, 4) == 0;
    const bool masked = random_below(random, 4) == 0;

    tr_request valid = *r;
    r->initial = (masked && tr_describe_op(r->op)->traits & TR_NEEDS_ELEMENTS) || random_below(random, 6) == 0
                     ? &t->initial
                     : NULL;
    keep_if_valid(r, &valid);
    r->mask_strides = masked ? t->mask.strides : NULL;
    keep_if_valid(r, &valid);
    r->cast_to = (tr_dtype)(random_below(random, 4) ? 0 : 1 + random_below(random, dtype_count()));
    keep_if_valid(r, &valid);
    r->norm = (tr_norm)random_below(random, TR_NORM_MINUS_INF + 1);
    keep_if_valid(r, &valid);
    r->ddof = (double)(random_below(random, 7) - 2) / 2;
    keep_if_valid(r, &valid);
    r->means_given = random_below(random, 5) == 0;
    keep_if_valid(r, &valid);
    static const int64_t fill_index = -7;
    r->fill_index = t->seed % 3 ? NULL : &fill_index;
    keep_if_valid(r, &valid);

    tr_result_info info;
    const tr_status status = tr_describe_result(r, &info);
    assert_true(status == TR_OK || status == TR_EMPTY_REDUCTION);
    if (status == TR_OK)
        t->initial = random_element(random, r->op, info.dtype, kind);
    return status == TR_OK;
}

bool draw_trial(trial *t, uint64_t seed, double fewest_bits, double most_bits)
{
    uint64_t random = seed * 7919;
    const tr_op op = (tr_op)(1 + seed % (uint64_t)op_count());
    const tr_dtype dtype = (tr_dtype)(1 + seed / (uint64_t)op_count() % (uint64_t)dtype_count());
    const int rank = (int)(fewest_bits > 0) + (int)random_below(&random, random_below(&random, 8) ? 5 : 12);
    const double bits = fewest_bits + random_unit(&random) * (most_bits - fewest_bits);
    double weights[TR_MAX_RANK];
    double total = 0;
    for (int axis = 0; axis < rank; axis++)
        total += weights[axis] = -log(1 - random_unit(&random));
    int64_t shape[TR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        const double share = bits * weights[axis] / total;
        shape[axis] = random_below(&random, 100) ? lround(exp2(random_below(&random, 4) ? share : round(share))) : 0;
    }

    trial_init(t, seed, op, dtype, rank, shape, random_next(&random));
    const filling kind = (filling)(random_below(&random, 2) * random_below(&random, FILLING_COUNT));
    if (!add_options(t, kind))
        return false;
    trial_fill(t, kind);
    return true;
}
