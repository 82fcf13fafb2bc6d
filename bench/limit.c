#include "limit.h"

#include <stdint.h>
#include <string.h>
#include <tilereduce/tilereduce.h>

#include "core/split.h"
#include "runtime/pool.h"
#include "system/threads.h"

enum {
    LINE_BYTES = 64,
    STEP_LINES = 8, /* Each stream is read this far before the next has its turn. */
    STEP_BYTES = STEP_LINES * LINE_BYTES,
    TASK_BYTES = 1 << 20,
    ONE_THREAD_BYTES = 1 << 20, /* Less input than this may be read sooner without the other threads. */

    /* The machine's speed drifts, and threads that have just woken may share a core for some milliseconds. So the ways
     * take turns, a few passes each, for about as long as a contender is timed. */
    TIMED_NS = 25000000,
    TURN_NS = 1000000,
    FEWEST_ROUNDS = 2
};

/* A way to read. L2 is quickest without prefetching, L3 with it, and DRAM on some CPUs with several streams. */
typedef struct way {
    int streams, ahead_bytes;
} way;
static const way ways[] = {{1, 0}, {1, 2048}, {1, 8192}, {4, 2048}};
enum { WAYS = sizeof ways / sizeof *ways };

typedef struct pass {
    const char *input;
    char *output;
    int64_t lines, output_bytes, tasks;
    way way;
} pass;

static volatile uint64_t sink;

/* Defines a function that reads `count` cache lines, with loads of so many bytes. */
#define READ_BY(bytes)                                                                                                 \
    static void read_by_##bytes(const char *lines, int64_t count, way w)                                               \
    {                                                                                                                  \
        typedef uint64_t load __attribute__((vector_size(bytes), may_alias));                                          \
        const int64_t apart = count / STEP_LINES / w.streams * STEP_BYTES;                                             \
        load seen[4] = {{0}};                                                                                          \
        for (const char *step = lines; step < lines + apart; step += STEP_BYTES)                                       \
            for (const char *p = step; p < step + w.streams * apart; p += apart) {                                     \
                if (w.ahead_bytes)                                                                                     \
                    _Pragma("GCC unroll 8") for (int i = 0; i < STEP_BYTES; i += LINE_BYTES)                           \
                        __builtin_prefetch(p + w.ahead_bytes + i);                                                     \
                _Pragma("GCC unroll 16") for (int i = 0; i < STEP_BYTES / (bytes); i++) seen[i % 4] |=                 \
                    ((const load *)p)[i];                                                                              \
            }                                                                                                          \
        for (const char *p = lines + w.streams * apart; p < lines + count * LINE_BYTES; p += (bytes))                  \
            seen[0] |= *(const load *)p;                                                                               \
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
static void (*read_lines)(const char *lines, int64_t count, way w);

static void run_task(void *context, int worker, int64_t task)
{
    (void)worker;
    const pass *p = context;
    const tr_range lines = tr_even_split(p->lines, p->tasks, task);
    const tr_range bytes = tr_even_split(p->output_bytes, p->tasks, task);
    read_lines(p->input + lines.first * LINE_BYTES, lines.count, p->way);
    if (bytes.count > 0)
        memset(p->output + bytes.first, 0, (size_t)bytes.count);
}

/* A large pass has several tasks for each thread, as the library's have, so that others can relieve a slow thread. */
static void run(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads, way w)
{
    const size_t skipped = -(uintptr_t)input % LINE_BYTES;
    pass p = {(const char *)input + skipped,
              output,
              input_bytes > skipped ? (int64_t)((input_bytes - skipped) / LINE_BYTES) : 0,
              (int64_t)output_bytes,
              threads * tr_max(1, tr_min((int64_t)input_bytes / threads / TASK_BYTES, 32)),
              w};
    if (!read_lines)
        read_lines = strcmp(tr_get_isa(), "avx512") == 0 ? read_by_64 : read_by_32;
    tr_pool_reserve(threads);
    tr_pool_run(&(tr_job){.run = run_task, .context = &p, .tasks = p.tasks, .threads = threads, .worth_waking = true});
}

void limit_pass(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads)
{
    run(input, input_bytes, output, output_bytes, input_bytes < 1 << 17 ? 1 : threads, ways[WAYS - 1]);
}

double limit_seconds(const void *input, size_t input_bytes, void *output, size_t output_bytes, int threads)
{
    const int turns = input_bytes < ONE_THREAD_BYTES ? 2 * WAYS : WAYS;
    const int64_t start = tr_now_ns();
    int64_t now = start;
    int64_t best = INT64_MAX;
    for (int turn = 0; turn < FEWEST_ROUNDS * turns || now - start < TIMED_NS; turn++) {
        for (const int64_t turn_start = now; now - turn_start < TURN_NS;) {
            const int64_t before = now;
            run(input, input_bytes, output, output_bytes, turn % turns < WAYS ? threads : 1, ways[turn % WAYS]);
            now = tr_now_ns();
            best = tr_min(best, now - before);
        }
    }
    return (double)best * 1e-9;
}
