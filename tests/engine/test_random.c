/* Seeded random requests against the reference. The arguments multiply their number and move the first seed. */
#include <math.h>
#include <stdlib.h>

#include "trial.h"

static long rounds = 1;
static uint64_t first_seed;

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
    r->cast_to = (tr_dtype)(random_below(random, 4) ? 0 : 1 + random_below(random, DTYPE_COUNT));
    keep_if_valid(r, &valid);
    r->norm = (tr_norm)random_below(random, TR_NORM_MINUS_INF + 1);
    keep_if_valid(r, &valid);
    r->ddof = (double)(random_below(random, 7) - 2) / 2;
    keep_if_valid(r, &valid);
    r->means_given = random_below(random, 5) == 0;
    keep_if_valid(r, &valid);

    tr_result_info info;
    const tr_status status = tr_describe_result(r, &info);
    assert_true(status == TR_OK || status == TR_EMPTY_REDUCTION);
    if (status == TR_OK)
        t->initial = random_element(random, r->op, info.dtype, kind);
    return status == TR_OK;
}

static void run_seed(uint64_t seed, double fewest_bits, double most_bits, bool every_thread_count)
{
    uint64_t random = seed * 7919;
    const tr_op op = (tr_op)(1 + seed % OP_COUNT);
    const tr_dtype dtype = (tr_dtype)(1 + seed / OP_COUNT % DTYPE_COUNT);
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

    trial t;
    trial_init(&t, seed, op, dtype, rank, shape, random_next(&random));
    t.every_thread_count = every_thread_count;
    const filling kind = (filling)(random_below(&random, 2) * random_below(&random, FILLING_COUNT));
    if (!add_options(&t, kind))
        return;
    trial_fill(&t, kind);
    trial_check(&t);
    trial_free(&t);
}

static void run_seeds(uint64_t start, long passes, double fewest_bits, double most_bits, bool every_thread_count)
{
    for (long i = 0; i < rounds * passes * OP_COUNT * DTYPE_COUNT; i++)
        if (case_is_drawn())
            run_seed(first_seed + start + (uint64_t)i, fewest_bits, most_bits, every_thread_count);
}

static void small_tensors(void **state)
{
    (void)state;
    run_seeds(0, 30, 0, 12, false);
}

static void tensors_of_several_tiles(void **state)
{
    (void)state;
    run_seeds(10000000, 4, 12, 17, false);
}

static void tensors_for_many_threads(void **state)
{
    (void)state;
    run_seeds(20000000, 1, 17, 20, true);
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_tensors), cmocka_unit_test(tensors_of_several_tiles),
                                       cmocka_unit_test(tensors_for_many_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
