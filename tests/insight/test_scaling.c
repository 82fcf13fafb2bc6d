/* The planner keeps large machines busy. Plans are only made, so this needs neither the cores nor the data. */
#include <dirent.h>

#include "cases.h"
#include "core/arithmetic.h"
#include "support.h"

enum { MIB = 1 << 20 };

/* Grows the first axis until there are `bytes`. The order in memory is kept. */
static double scale_up(bench_case *c, int64_t bytes)
{
    const int64_t factor = tr_ceil_div(bytes, (int64_t)c->element_bytes);
    c->shape[0] *= factor;
    for (int axis = 1; axis < c->request.rank; axis++)
        c->strides[axis] *= c->strides[axis] > c->strides[0] ? factor : 1;
    c->request.output_strides = NULL;
    return (double)c->element_bytes * (double)factor;
}

static void check_cases(int cores, int64_t mib_a_core, double least_balance, double longest_combine)
{
    FILE *file = fopen(CASES, "r");
    assert_non_null(file);
    int checked = 0;
    bench_case c;
    for (char row[512]; fgets(row, sizeof row, file);) {
        if (!case_parse(&c, row))
            continue;
        const double share = scale_up(&c, cores * mib_a_core * MIB) / cores;
        c.request.threads = cores;
        tr_explanation figures;
        assert_ok(tr_explain(&c.request, &figures, NULL));
        const double combine = (double)figures.combine_bytes / share;
        if (figures.threads < cores || figures.tasks < 3 * cores || figures.balance < least_balance ||
            figures.balance > 1.000001 || combine > longest_combine)
            fail_msg("%s at %d MiB for each of %d cores: %d threads, %d tasks, balance %.2f, combine %.2f", c.name,
                     (int)mib_a_core, cores, figures.threads, (int)figures.tasks, figures.balance, combine);
        checked++;
    }
    fclose(file);
    assert_true(checked >= 30);
}

static void the_benchmark_cases_fill_16_64_and_256_cores(void **state)
{
    (void)state;
    for (int cores = 16; cores <= 256; cores *= 4) {
        check_cases(cores, 4, 0.75, 0.2);
        check_cases(cores, 64, 0.8, 0.05);
    }
}

static int count_threads(void)
{
    struct dirent **entries = NULL;
    const int count = scandir("/proc/self/task", &entries, NULL, NULL);
    assert_true(count > 0);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count;
}

static void explaining_starts_no_thread(void **state)
{
    (void)state;
    const int before = count_threads();
    const tr_request request = {.op = TR_SUM,
                                .dtype = TR_FLOAT32,
                                .rank = 1,
                                .shape = (int64_t[]){(int64_t)1 << 50},
                                .threads = TR_MAX_THREADS};
    tr_explanation figures;
    assert_ok(tr_explain(&request, &figures, NULL));
    assert_int_equal(figures.threads, TR_MAX_THREADS);
    assert_int_equal(count_threads(), before);
}

static void balance_counts_idle_cores_and_uneven_shares(void **state)
{
    (void)state;
    tr_request request = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 2, .axes = (int[]){1}, .axis_count = 1};
    tr_explanation figures;
    request.shape = (int64_t[]){10, 10};
    request.threads = 8;
    assert_ok(tr_explain(&request, &figures, NULL));
    assert_float_equal(figures.balance, 1.0 / 8, 1e-6);

    /* A task for each row, and one of the two threads gets five of the nine. */
    request.shape = (int64_t[]){9, 1 << 18};
    request.threads = 2;
    for (request.schedule = TR_BLOCK; tr_schedule_name(request.schedule); request.schedule++) {
        assert_ok(tr_explain(&request, &figures, NULL));
        assert_int_equal(figures.tasks, 9);
        assert_float_equal(figures.balance, 4.5 / 5, 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explaining_starts_no_thread),
        cmocka_unit_test(balance_counts_idle_cores_and_uneven_shares),
        cmocka_unit_test(the_benchmark_cases_fill_16_64_and_256_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
