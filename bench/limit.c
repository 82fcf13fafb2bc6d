#include "limit.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "core/split.h"
#include "runtime/clock.h"
#include "runtime/pool.h"

typedef uint64_t line __attribute__((vector_size(64), may_alias));

typedef struct pass {
    const line *input;
    char *output;
    int64_t lines, output_bytes;
    int threads;
    int streams; /* memory serves several at once faster, and caches one */
} pass;

static volatile uint64_t sink;

/* This file is compiled for the machine that builds it, so these are the widest loads there are. */
static void read_lines(const line *p, int64_t count, int streams)
{
    const int64_t step = streams == 1 ? 4 : 1;
    const int64_t apart = streams == 1 ? 1 : count / 4;
    line seen[4] = {{0}};
    for (int64_t i = 0; i < count / 4; i++)
        for (int k = 0; k < 4; k++)
            seen[k] |= p[i * step + k * apart];
    for (int64_t i = count / 4 * 4; i < count; i++)
        seen[0] |= p[i];
    const line all = seen[0] | seen[1] | seen[2] | seen[3];
    if ((all[0] ^ all[1] ^ all[2] ^ all[3] ^ all[4] ^ all[5] ^ all[6] ^ all[7]) == 0x0123456789abcdef)
        sink = 1;
}

static void run_share(void *context, int worker, int64_t task)
{
    (void)worker;
    const pass *p = context;
    const tr_range lines = tr_even_split(p->lines, p->threads, task);
    const tr_range bytes = tr_even_split(p->output_bytes, p->threads, task);
    read_lines(p->input + lines.first, lines.count, p->streams);
    if (bytes.count > 0)
        memset(p->output + bytes.first, 0, (size_t)bytes.count);
}

static void run(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads, int streams)
{
    const size_t skipped = -(uintptr_t)input % sizeof(line);
    pass p = {(const line *)((const char *)input + skipped),
              output,
              input_bytes > skipped ? (int64_t)((input_bytes - skipped) / sizeof(line)) : 0,
              (int64_t)output_bytes,
              threads,
              streams};
    tr_pool_reserve(threads);
    tr_pool_run(&(tr_job){.run = run_share, .context = &p, .tasks = threads, .threads = threads, .worth_waking = true});
}

void limit_pass(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads)
{
    run(input, input_bytes, output, output_bytes, input_bytes < 1 << 17 ? 1 : threads, 4);
}

double limit_seconds(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads)
{
    double best = INFINITY;
    for (int way = 0; way < (input_bytes < 1 << 20 ? 4 : 2); way++) {
        const int64_t start = tr_now_ns();
        for (int passes = 0; passes < 3 || tr_now_ns() - start < 3000000; passes++) {
            const int64_t before = tr_now_ns();
            run(input, input_bytes, output, output_bytes, way < 2 ? threads : 1, way % 2 ? 4 : 1);
            best = fmin(best, (double)(tr_now_ns() - before) * 1e-9);
        }
    }
    return best;
}
