/* The Dense template: short last axes, schedules, and the timeline. */
#include <math.h>

#include "core/arithmetic.h"
#include "support.h"

static trial ours(tr_ascend_chip chip, tr_op op, tr_dtype dtype, const char *shape, const char *axes)
{
    trial t = for_our_kernels(trial_of(chip, dtype, shape, axes));
    t.request.op = op;
    return t;
}

/* The dearest of (n, middle, last) over each choice of axes, relative to the same bytes as a vector. */
static double worst_ratio(trial t, int64_t bytes, int64_t middle, int64_t last)
{
    const int64_t first = tr_ceil_div(bytes / (int64_t)tr_dtype_size(t.request.dtype), middle * last);
    t.shape[0] = first * middle * last;
    const double flat_us = planned(t, TR_ASCEND_BALANCED).assessment.cost.total_us;
    t.request.rank = 3;
    t.shape[0] = first;
    t.shape[1] = middle;
    t.shape[2] = last;
    double worst = 0;
    for (int reduced = 1; reduced < 7; reduced++) {
        t.request.axis_count = 0;
        for (int axis = 0; axis < 3; axis++)
            if (reduced >> axis & 1)
                t.axes[t.request.axis_count++] = axis;
        if (middle > 1 || reduced != 2)
            worst = fmax(worst, planned(t, TR_ASCEND_BALANCED).assessment.cost.total_us / flat_us);
    }
    return worst;
}

/* Prints the table of docs/ascend-tiling.md. A sum of integers has 8 bytes, so the results of short rows of narrow
 * ones outweigh the input. */
static void a_short_last_axis_costs_under_twice_a_vector(void **state)
{
    (void)state;
    static const struct {
        tr_op op;
        tr_dtype dtype;
        double bound;
    } kernels[] = {{TR_SUM, TR_FLOAT32, 2}, {TR_MEAN, TR_FLOAT16, 2},   {TR_ANY, TR_BOOL, 2},
                   {TR_MAX, TR_UINT8, 2},   {TR_MIN, TR_INT16, 2},      {TR_MAX, TR_INT32, 2},
                   {TR_SUM, TR_INT32, 2},   {TR_ARGMAX, TR_FLOAT32, 2}, {TR_ARGMAX, TR_FLOAT16, 2},
                   {TR_ARGMIN, TR_INT8, 2}, {TR_SUM, TR_INT16, 3.5},    {TR_SUM, TR_INT8, 4.5}};
    static const int64_t middles[] = {1, 2, 3, 7, 16, 50, 224, 1000, 50176};
    for (size_t k = 0; k < COUNT(kernels); k++) {
        double worst[2] = {0, 0};
        for (int chip = 0; chip < 2; chip++) {
            const trial t = ours(chip ? TR_ASCEND_950 : TR_ASCEND_A2, kernels[k].op, kernels[k].dtype, "1", "0");
            for (int64_t bytes = 4 << 20; bytes <= 1 << 30; bytes *= 16)
                for (size_t m = 0; m < COUNT(middles); m++)
                    for (int64_t last = 2; last < 16; last++)
                        worst[chip] = fmax(worst[chip], worst_ratio(t, bytes, middles[m], last));
        }
        print_message("%s of %s: at worst %.2f on A2, %.2f on 950\n", tr_op_name(kernels[k].op),
                      tr_dtype_name(kernels[k].dtype), worst[0], worst[1]);
        assert_true(fmax(worst[0], worst[1]) < kernels[k].bound);
    }
}

static void only_dense_takes_a_schedule(void **state)
{
    (void)state;
    trial t = ours(TR_ASCEND_A2, TR_SUM, TR_FLOAT32, "10000000", "");
    t.request.schedule = TR_BLOCK;
    assert_int_equal(planned(t, TR_ASCEND_BINARY).plan.tiling_key, TR_ASCEND_GROUP);
    t.request.schedule = TR_CYCLIC;
    assert_refused(t, TR_ASCEND_BINARY, "needs the Dense template, which binary does not plan");
    const trial cyclic = planned(t, TR_ASCEND_BALANCED);
    assert_fields(&cyclic, "tilingKey=8 schedule=2 combine=0 rGroupCnt=40");
    for (int tile = 0; tile < cyclic.assessment.r_tiles; tile++)
        assert_int_equal(tr_ascend_core_of_tile(&cyclic.plan, 0, tile), tile % 40);

    t.request.combine = TR_ASCEND_TREE_COMBINE;
    assert_int_equal(planned(t, TR_ASCEND_BALANCED).assessment.combine_rounds, 6);
    t.request.schedule = TR_DYNAMIC;
    assert_refused(t, TR_ASCEND_BALANCED, "returns the old value, and chip a2 has none");
    t.request.schedule = (tr_schedule)9;
    assert_refused(t, TR_ASCEND_BALANCED, "9 is not a schedule");
}

static void indices_have_limits(void **state)
{
    (void)state;
    assert_refused(ours(TR_ASCEND_950, TR_ARGMAX, TR_INT8, "2147483648", ""), TR_ASCEND_BALANCED, "not 2147483648");
    assert_refused(ours(TR_ASCEND_950, TR_ARGMIN, TR_INT8, "3,0", "1"), TR_ASCEND_BALANCED, "not 0");
    trial t = ours(TR_ASCEND_A2, TR_ARGMAX, TR_FLOAT32, "2147483647", "");
    t.platform.ub_bytes = 1 << 20;
    assert_true(planned(t, TR_ASCEND_BALANCED).assessment.ub.total_bytes <= 188160);
}

typedef struct tally {
    int64_t tiles[64];
    double end_us;
    int barriers;
} tally;

static void count_span(const tr_ascend_span *span, void *context)
{
    tally *seen = context;
    assert_true(span->start_us >= 0 && span->end_us > span->start_us);
    seen->tiles[span->core] += span->activity == TR_ASCEND_COPY_IN ? span->tiles : 0;
    seen->barriers += span->activity == TR_ASCEND_BARRIER;
    seen->end_us = fmax(seen->end_us, span->end_us);
}

static void check_timeline(trial t, tr_ascend_method method)
{
    t = planned(t, method);
    tally seen = {{0}, 0, 0};
    assert_int_equal(tr_ascend_model_timeline(&t.platform, request_of(&t), &t.plan, count_span, &seen), TR_OK);
    assert_true(fabs(seen.end_us / t.assessment.cost.total_us - 1) < 1e-9);
    assert_int_equal(seen.barriers, t.assessment.combine_rounds * t.plan.block_dim);
    for (int64_t a = 0; a < t.assessment.a_tiles; a++)
        for (int64_t r = 0; r < t.assessment.r_tiles; r++)
            seen.tiles[tr_ascend_core_of_tile(&t.plan, a, r)]--;
    for (int core = 0; core < 64; core++)
        assert_int_equal(seen.tiles[core], 0);
}

static void the_timeline_holds_every_tile_and_ends_at_the_cost(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"100000,100", "0"}, {"100000,100", "1"}, {"3,9999999", "1"}, {"9000000,3", "0"}, {"7,5", "1"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        trial t = ours(TR_ASCEND_950, TR_SUM, TR_FLOAT32, cases[i][0], cases[i][1]);
        for (tr_ascend_method method = TR_ASCEND_BALANCED; method <= TR_ASCEND_BRANCH; method++)
            check_timeline(t, method);
        t.request.schedule = TR_CYCLIC;
        t.request.combine = TR_ASCEND_TREE_COMBINE;
        check_timeline(t, TR_ASCEND_BALANCED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_last_axis_costs_under_twice_a_vector), cmocka_unit_test(only_dense_takes_a_schedule),
        cmocka_unit_test(indices_have_limits), cmocka_unit_test(the_timeline_holds_every_tile_and_ends_at_the_cost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
