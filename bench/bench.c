/* Times tr_reduce on each case of a CSV file, beside a bare pass over the same bytes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "limit.h"
#include "system/threads.h"

enum { MOST_SAMPLES = 2001, BUDGET_NS = 8000000, ROUNDS = 3, LARGE_BYTES = 1 << 20 };

typedef struct timing {
    double share; /* first, to sort by */
    double limit, seconds;
} timing;

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_seconds(const bench_case *c)
{
    static double samples[MOST_SAMPLES];
    size_t count = 0;
    const int64_t start = tr_now_ns();
    for (int64_t now = start; count < 3 || (count < MOST_SAMPLES && now - start < BUDGET_NS); count++) {
        const int64_t before = now;
        if (tr_reduce(&c->request, c->input, NULL, c->output) != TR_OK) {
            fprintf(stderr, "%s: %s\n", c->name, tr_last_error());
            exit(1);
        }
        now = tr_now_ns();
        samples[count] = (double)(now - before) * 1e-9;
    }
    qsort(samples, count, sizeof *samples, compare);
    return samples[count / 2];
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 || argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s CASES.csv [only rows containing this]\n", argv[0]);
        return 2;
    }
    printf("%s, %d threads; microseconds: the median call, and the best bare pass\n", tr_get_isa(),
           tr_get_num_threads());
    double log_shares = 0;
    int large_cases = 0;
    bench_case c;
    for (char row[512]; fgets(row, sizeof row, file);) {
        if ((argc == 3 && !strstr(row, argv[2])) || !case_parse(&c, row))
            continue;
        case_allocate(&c);
        /* The machine's speed drifts, so the two take turns, and the round with the median ratio is reported. */
        timing rounds[ROUNDS];
        for (int i = 0; i < ROUNDS; i++) {
            rounds[i].limit = limit_seconds(c.memory, c.memory_bytes, c.output, c.output_bytes, tr_get_num_threads());
            rounds[i].seconds = median_seconds(&c);
            rounds[i].share = rounds[i].limit / rounds[i].seconds;
        }
        qsort(rounds, ROUNDS, sizeof *rounds, compare);
        const double limit = rounds[ROUNDS / 2].limit;
        const double seconds = rounds[ROUNDS / 2].seconds;
        printf("%-20s %10.2f %10.2f %4.0f%%  %s\n", c.name, seconds * 1e6, limit * 1e6, 100 * limit / seconds,
               c.description);
        if (c.element_bytes >= LARGE_BYTES) {
            log_shares += log(limit / seconds);
            large_cases++;
        }
        case_free(&c);
    }
    fclose(file);
    if (large_cases > 0)
        printf("geometric mean over the %d cases of 1 MiB and more: %.0f%% of the limit\n", large_cases,
               100 * exp(log_shares / large_cases));
    return 0;
}
