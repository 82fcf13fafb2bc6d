#include "limit.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <tilereduce/tilereduce.h>

#include "core/split.h"
#include "runtime/clock.h"
#include "runtime/pool.h"

enum { LINE_BYTES = 64 };

typedef struct pass {
    const char *input;
    char *output;
    int64_t lines, output_bytes;
    int threads;
    int streams; /* memory serves several at once faster, and caches one */
} pass;

static volatile uint64_t sink;

/* Defines a function that reads `count` cache lines, with loads of so many bytes. */
#define READ_BY(bytes)                                                                                                 \
    static void read_by_##bytes(const char *lines, int64_t count, int streams)                                         \
    {                                                                                                                  \
        typedef uint64_t load __attribute__((vector_size(bytes), may_alias));                                          \
        load(*p)[LINE_BYTES / (bytes)] = (void *)lines;                                                                \
        const int64_t step = streams == 1 ? 4 : 1;                                                                     \
        const int64_t apart = streams == 1 ? 1 : count / 4;                                                            \
        load seen[4] = {{0}};                                                                                          \
        for (int64_t i = 0; i < count / 4; i++)                                                                        \
            _Pragma("GCC unroll 4") for (int k = 0; k < 4; k++) seen[k] |=                                             \
                p[i * step + k * apart][0] | p[i * step + k * apart][LINE_BYTES / (bytes)-1];                          \
        for (int64_t i = count / 4 * 4; i < count; i++)                                                                \
            seen[0] |= p[i][0] | p[i][LINE_BYTES / (bytes)-1];                                                         \
        const load all = seen[0] | seen[1] | seen[2] | seen[3];                                                        \
        uint64_t mixed = 0;                                                                                            \
        for (int lane = 0; lane < (bytes) / 8; lane++)                                                                 \
            mixed ^= all[lane];                                                                                        \
        if (mixed == 0x0123456789abcdef)                                                                               \
            sink = 1;                                                                                                  \
    }
READ_BY(32)
READ_BY(64)

/* This file is compiled for the machine that builds it. Its loads are the widest there are, unless TILEREDUCE_ISA holds
 * the library to narrower ones. */
static void (*read_lines)(const char *lines, int64_t count, int streams);

static void run_share(void *context, int worker, int64_t task)
{
    (void)worker;
    const pass *p = context;
    const tr_range lines = tr_even_split(p->lines, p->threads, task);
    const tr_range bytes = tr_even_split(p->output_bytes, p->threads, task);
    read_lines(p->input + lines.first * LINE_BYTES, lines.count, p->streams);
    if (bytes.count > 0)
        memset(p->output + bytes.first, 0, (size_t)bytes.count);
}

static void run(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads, int streams)
{
    const size_t skipped = -(uintptr_t)input % LINE_BYTES;
    pass p = {(const char *)input + skipped,
              output,
              input_bytes > skipped ? (int64_t)((input_bytes - skipped) / LINE_BYTES) : 0,
              (int64_t)output_bytes,
              threads,
              streams};
    if (!read_lines)
        read_lines = strcmp(tr_get_isa(), "avx512") == 0 ? read_by_64 : read_by_32;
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
