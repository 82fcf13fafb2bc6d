/* Not a test: prints how long planning takes over the realistic cases. */
#include <math.h>
#include <time.h>

#include "support.h"

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec * 1e-3;
}

static double best_us(trial *t)
{
    double best = INFINITY;
    for (int round = 0; round < 20; round++) {
        const double start = now_us();
        tr_ascend_make_plan(&t->platform, request_of(t), &t->plan);
        best = fmin(best, now_us() - start);
    }
    return best;
}

int main(void)
{
    FILE *file = fopen(DATA_DIR "/balance_cases.csv", "r");
    if (!file) {
        perror(DATA_DIR "/balance_cases.csv");
        return 1;
    }
    for (tr_ascend_method method = TR_ASCEND_BALANCED; tr_ascend_method_name(method); method++) {
        double total = 0;
        double worst = 0;
        int cases = 0;
        csv_row row;
        rewind(file);
        for (read_row(file, &row); read_row(file, &row); cases++) {
            trial t = for_our_kernels(trial_of_row(TR_ASCEND_950, &row));
            t.request.method = method;
            const double us = best_us(&t);
            total += us;
            worst = fmax(worst, us);
        }
        printf("%-8s mean %.2f us, slowest case %.2f us\n", tr_ascend_method_name(method), total / cases, worst);
    }
    fclose(file);
    return 0;
}
