/* The cost model, and what balanced gains by it. These tests print the tables of docs/ascend-tiling.md. */
#include <math.h>

#include "ascend/cost.h"
#include "support.h"

/* The vendor's read-only pass over 12288 rows of float16, on all cores, with copies that overlap each other. */
static double modelled_read_us(tr_ascend_chip chip, int64_t columns, int64_t bursts, int64_t burst_bytes)
{
    const tr_ascend_profile *profile = tr_ascend_profile_of(chip);
    const double bytes = 12288.0 * (double)columns * 2;
    const double core_bytes = bytes / (chip == TR_ASCEND_950 ? 64 : 48); /* The cores of the published runs. */
    const tr_ascend_work work = {.read_bytes = bytes,
                                 .burst_bytes = burst_bytes,
                                 .burst_starts = burst_bytes | columns * 2,
                                 .core_read_bytes = core_bytes,
                                 .core_copy_calls = core_bytes / (double)(bursts * burst_bytes)};
    return tr_ascend_cost_of(profile->speeds, &work).total_us;
}

static void the_model_matches_the_published_reads(void **state)
{
    (void)state;
    static const struct {
        tr_ascend_chip chip;
        int columns, bursts, burst_bytes;
        double us;
    } timings[] = {
        {TR_ASCEND_A2, 12288, 1, 128, 564.84},    {TR_ASCEND_A2, 12288, 64, 128, 233.54},
        {TR_ASCEND_A2, 12288, 64, 2048, 215.82},  {TR_ASCEND_A2, 12287, 64, 2048, 275.3},
        {TR_ASCEND_950, 12288, 1, 128, 884.06},   {TR_ASCEND_950, 12288, 64, 128, 208.64},
        {TR_ASCEND_950, 12288, 64, 2048, 188.52}, {TR_ASCEND_950, 12287, 64, 2048, 192.07},
    };
    for (size_t i = 0; i < COUNT(timings); i++) {
        const double us =
            modelled_read_us(timings[i].chip, timings[i].columns, timings[i].bursts, timings[i].burst_bytes);
        const double error = us / timings[i].us - 1;
        print_message("%-3s %d columns, %2d x %4d: published %.2f, model %.1f, error %+.1f%%\n",
                      tr_ascend_chip_name(timings[i].chip), timings[i].columns, timings[i].bursts,
                      timings[i].burst_bytes, timings[i].us, us, 100 * error);
        assert_true(fabs(error) < 0.015);
    }
}

typedef struct band {
    int cases, worse;
    double log_balance[2], worst[2]; /* by method */
    double log_cost_ratio;
    int short_bursts[2];
    int by_template[TR_ASCEND_DENSE + 1];
} band;

static void add_case(band *bands, const trial *request)
{
    const trial plans[] = {planned(*request, TR_ASCEND_BALANCED), planned(*request, TR_ASCEND_BINARY)};
    const tr_ascend_assessment *ours = &plans[TR_ASCEND_BALANCED].assessment;
    const tr_ascend_assessment *theirs = &plans[TR_ASCEND_BINARY].assessment;
    trial branch = *request;
    const double branch_us = try_plan(&branch, TR_ASCEND_BRANCH) == TR_OK ? branch.assessment.cost.total_us : INFINITY;
    if (ours->cost.total_us > 1.1 * fmin(theirs->cost.total_us, branch_us))
        fail_trial(&plans[TR_ASCEND_BALANCED], "over 10% dearer than another method");
    if (tr_ascend_has_tree(plans[TR_ASCEND_BALANCED].plan.tiling_key) && theirs->burst_bytes >= 32 &&
        ours->tile_bytes < tr_min(16384, theirs->tile_bytes))
        fail_trial(&plans[TR_ASCEND_BALANCED], "the tile is too small");
    if (ours->ub.total_bytes > (request->platform.chip == TR_ASCEND_950 ? 253952 : 196352 - 8192))
        fail_trial(&plans[TR_ASCEND_BALANCED], "the buffers reach into reserved UB");

    int64_t bytes = (int64_t)tr_dtype_size(request->request.dtype);
    for (int axis = 0; axis < request->request.rank; axis++)
        bytes *= request->shape[axis];
    band *in = &bands[(bytes >= 1 << 20) + (bytes >= 1 << 22) + (bytes >= 1 << 24)];
    for (int method = 0; method < 2; method++) {
        const tr_ascend_assessment *found = &plans[method].assessment;
        in->log_balance[method] += log(found->balance);
        in->worst[method] = in->cases ? fmin(in->worst[method], found->balance) : found->balance;
        in->short_bursts[method] += !is_reduced(request, request->request.rank - 1) && found->burst_bytes <= 256;
    }
    /* Dense has every core's pipes overlap, so half of the cores can come near the memory's speed without a barrier. */
    if (bytes >= 1 << 24 && request->platform.chip == TR_ASCEND_950 &&
        ours->balance < (plans[TR_ASCEND_BALANCED].plan.tiling_key == TR_ASCEND_DENSE ? 0.5 : 0.9))
        fail_trial(&plans[TR_ASCEND_BALANCED], "a large input leaves cores idle");
    in->log_cost_ratio += log(ours->cost.total_us / theirs->cost.total_us);
    in->worse += ours->balance < 0.95 * theirs->balance;
    in->by_template[plans[TR_ASCEND_BALANCED].plan.tiling_key]++;
    in->cases++;
}

/* Returns the gain in balance from 0.25 to 4 MiB. */
static double survey(tr_ascend_chip chip, int cores, band bands[4])
{
    FILE *file = fopen(DATA_DIR "/balance_cases.csv", "r");
    assert_non_null(file);
    csv_row row;
    assert_true(read_row(file, &row));
    while (read_row(file, &row)) {
        trial t = for_our_kernels(trial_of_row(chip, &row));
        t.platform.cores = cores;
        add_case(bands, &t);
    }
    fclose(file);
    static const char *const names[] = {"0.25-1", "1-4", "4-16", "16-1024"};
    for (int i = 0; i < 4; i++) {
        const band *b = &bands[i];
        print_message("%-3s %7s MiB, %d cases: balance %.2f (worst %.2f) -> %.2f (%.2f), lower in %d; cost x %.2f; "
                      "short column bursts %d -> %d\n",
                      tr_ascend_chip_name(chip), names[i], b->cases, exp(b->log_balance[1] / b->cases), b->worst[1],
                      exp(b->log_balance[0] / b->cases), b->worst[0], b->worse, exp(b->log_cost_ratio / b->cases),
                      b->short_bursts[1], b->short_bursts[0]);
    }
    for (tr_ascend_template key = TR_ASCEND_BASE; key <= TR_ASCEND_DENSE; key++) {
        const int count = bands[0].by_template[key] + bands[1].by_template[key] + bands[2].by_template[key] +
                          bands[3].by_template[key];
        if (count > 0)
            print_message("%s %d; ", tr_ascend_template_name(key), count);
    }
    double log_gain = 0;
    for (int i = 0; i < 2; i++)
        log_gain += bands[i].log_balance[TR_ASCEND_BALANCED] - bands[i].log_balance[TR_ASCEND_BINARY];
    const double gain = exp(log_gain / (bands[0].cases + bands[1].cases));
    print_message("gain from 0.25 to 4 MiB: %.2f\n", gain);
    return gain;
}

static void balance_on_950(void **state)
{
    (void)state;
    band bands[4] = {{0}};
    assert_true(survey(TR_ASCEND_950, 64, bands) >= 1.8);
    assert_int_equal(bands[0].cases + bands[1].cases + bands[2].cases + bands[3].cases, 1082);
}

static void balance_on_a2(void **state)
{
    (void)state;
    band bands[4] = {{0}};
    assert_true(survey(TR_ASCEND_A2, 48, bands) >= 1.5);

    /* With fewer cores, `binary` leaves fewer idle. */
    band with_default_cores[4] = {{0}};
    assert_true(survey(TR_ASCEND_A2, 40, with_default_cores) >= 1.4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_model_matches_the_published_reads),
                                       cmocka_unit_test(balance_on_950), cmocka_unit_test(balance_on_a2)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
