/* Threads, barriers and shared memory. */
#undef _FORTIFY_SOURCE /* which forbids a longjmp to another stack */
#include <fenv.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "../../engine/values.h"
#include "cuda/tuning.h"
#include "emulator.h"

enum {
    THREADS = TR_CUDA_THREADS,
    STACK_BYTES = (64 << 10) + 192, /* the odd size keeps the stacks' tops from sharing cache sets */
    SHARED_BASE = 1 << 10,
    MOST_COPIES = 512,
    SEVERAL = THREADS, /* in place of a thread */
    RUBBISH = 0xa5
};

typedef struct copy {
    const char *source;
    uint32_t address, bytes;
} copy;

static struct fiber {
    jmp_buf resume;
    bool finished;
    int copy_count;
    copy copies[MOST_COPIES];
    char stack[STACK_BYTES];
} fibers[THREADS];

/* Who last read and wrote each byte: the first stamp of the interval between two barriers, plus the thread. */
static struct {
    uint64_t read, written;
} stamps[TR_CUDA_SHARED_BYTES];

static struct {
    emulated_kernel *kernel;
    const tr_cuda_pass *pass;
    uint32_t block, thread, shared_bytes;
    bool votes, verdict; /* of barrier_any: so far in this interval, and in the one before */
    uint64_t interval;
    jmp_buf scheduler;
} now;

static char shared[TR_CUDA_SHARED_BYTES];

void emulator_require(bool condition, const char *failure)
{
    if (condition)
        return;
    fprintf(stderr, "emulated GPU, block %u, thread %u: %s\n", now.block, now.thread, failure);
    abort();
}

uint32_t thread_index(void)
{
    return now.thread;
}

uint32_t block_index(void)
{
    return now.block;
}

/* swapcontext would make a system call at every switch. */
void barrier(void)
{
    if (!_setjmp(fibers[now.thread].resume))
        _longjmp(now.scheduler, 1);
}

bool barrier_any(bool vote)
{
    now.votes |= vote;
    barrier();
    return now.verdict;
}

static void resume(void)
{
    if (!_setjmp(now.scheduler))
        _longjmp(fibers[now.thread].resume, 1);
}

static void run_fiber(void)
{
    for (;;) {
        fibers[now.thread].finished = true;
        barrier();
        fibers[now.thread].finished = false;
        now.kernel(now.pass);
        emulator_require(fibers[now.thread].copy_count == 0, "a copy was never waited for");
    }
}

static void start_fiber(void)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fibers[now.thread].stack, .ss_size = STACK_BYTES};
    makecontext(&context, run_fiber, 0);
    if (!_setjmp(now.scheduler))
        setcontext(&context);
}

static void run_block(void)
{
    memset(shared, RUBBISH, now.shared_bytes);
    for (uint32_t finished = 0; finished < THREADS;) {
        emulator_require(finished == 0, "some threads ended while others wait at a barrier");
        now.interval += SEVERAL + 1;
        now.verdict = now.votes;
        now.votes = false;
        for (now.thread = 0; now.thread < THREADS; now.thread++) {
            resume();
            finished += fibers[now.thread].finished;
        }
    }
}

void emulator_run(emulated_kernel *kernel, const tr_cuda_pass *pass, uint32_t blocks, uint32_t shared_bytes)
{
    emulator_require(shared_bytes <= sizeof shared, "too much shared memory");
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    for (now.thread = 0; !now.kernel && now.thread < THREADS; now.thread++)
        start_fiber();
    now.kernel = kernel;
    now.pass = pass;
    now.shared_bytes = shared_bytes;
    for (now.block = emulated.last_block_only ? blocks - 1 : 0; now.block < blocks; now.block++)
        run_block();
    fesetenv(&callers);
}

uint32_t shared_address(uint32_t offset)
{
    return SHARED_BASE + offset;
}

void *emulator_touch_shared(uint32_t address, size_t bytes, bool writes)
{
    const size_t offset = address - SHARED_BASE;
    emulator_require(offset + bytes <= now.shared_bytes, "an access is outside shared memory");
    emulator_require((offset & (bytes - 1)) == 0, "an access to shared memory is misaligned");
    const uint64_t own = now.interval + now.thread;
    for (size_t i = offset; i < offset + bytes; i++) {
        const bool others_read = stamps[i].read >= now.interval && stamps[i].read != own;
        const bool others_wrote = stamps[i].written >= now.interval && stamps[i].written != own;
        emulator_require(!others_wrote && !(writes && others_read), "two threads race for shared memory");
        if (writes)
            stamps[i].written = own;
        else
            stamps[i].read = others_read ? now.interval + SEVERAL : own;
    }
    return shared + offset;
}

void emulator_start_copy(uint32_t address, const char *source, size_t bytes)
{
    struct fiber *fiber = &fibers[now.thread];
    emulator_check_global(source, bytes);
    emulator_require(fiber->copy_count < MOST_COPIES, "too many copies for the emulator");
    fiber->copies[fiber->copy_count++] = (copy){source, address, (uint32_t)bytes};
    memset(emulator_touch_shared(address, bytes, true), RUBBISH, bytes);
}

void finish_copies(void)
{
    for (struct fiber *fiber = &fibers[now.thread]; fiber->copy_count > 0;) {
        const copy c = fiber->copies[--fiber->copy_count];
        memcpy(emulator_touch_shared(c.address, c.bytes, true), c.source, c.bytes);
    }
}

float float_of_half(uint16_t bits)
{
    return (float)element_to_double(TR_FLOAT16, bits);
}

uint16_t half_of_float(float value)
{
    return (uint16_t)element_from_double(TR_FLOAT16, value);
}
