/* Times tilereduce and CUB on the GPU. It reads rows like those of bench/cases.csv, and answers each at once with the
 * bytes that must move, the two times in seconds, and whether the result has the CPU's bits (1) or not (0). A case
 * named "copy" is timed as a plain copy, which is the measure of bandwidth. Any error from CUDA ends the program. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/cuda.h>

#include "cases.h"
#include "cub.h"

enum { BATCHES = 7, CALLS = 10 };

typedef struct job {
    const tr_request *request;
    const char *input;
    char *output, *workspace;
    size_t workspace_bytes;
} job;

typedef struct copy_job {
    const char *source;
    char *target;
    size_t bytes;
} copy_job;

static void require(bool condition, const char *failure)
{
    if (condition)
        return;
    fprintf(stderr, "%s\n", failure);
    exit(1);
}

static void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static void *allocate(size_t bytes)
{
    void *memory = NULL;
    check(cudaMalloc(&memory, bytes + 1));
    return memory;
}

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The median over batches of calls that follow one another on the stream, after one to warm up. */
static double seconds(void (*call)(void *), void *argument)
{
    cudaEvent_t events[2];
    float milliseconds[BATCHES];
    check(cudaEventCreate(&events[0]));
    check(cudaEventCreate(&events[1]));
    call(argument);
    for (int batch = 0; batch < BATCHES; batch++) {
        check(cudaEventRecord(events[0], NULL));
        for (int i = 0; i < CALLS; i++)
            call(argument);
        check(cudaEventRecord(events[1], NULL));
        check(cudaEventSynchronize(events[1]));
        check(cudaEventElapsedTime(&milliseconds[batch], events[0], events[1]));
    }
    check(cudaEventDestroy(events[0]));
    check(cudaEventDestroy(events[1]));
    qsort(milliseconds, BATCHES, sizeof *milliseconds, by_value);
    return milliseconds[BATCHES / 2] * 1e-3 / CALLS;
}

static void copy(void *argument)
{
    const copy_job *j = argument;
    check(cudaMemcpyAsync(j->target, j->source, j->bytes, cudaMemcpyDeviceToDevice, NULL));
}

static void reduce(void *argument)
{
    const job *j = argument;
    const tr_status status = tr_cuda_reduce(j->request, j->input, j->output, j->workspace, j->workspace_bytes, NULL);
    require(status == TR_OK, tr_last_error());
}

static void reduce_with_cub(void *argument)
{
    check(cub_reduce(argument));
}

/* NaN unless the reduced axes are the innermost ones, and have no gaps. */
static double time_cub(const bench_case *c, const char *input)
{
    const tr_request *r = &c->request;
    cub_job j = {.op = r->op, .dtype = r->dtype, .length = 1, .input = input};
    const int64_t size = (int64_t)tr_dtype_size(r->dtype);
    for (int i = r->axis_count - 1; i >= 0; i--) {
        if (c->strides[c->axes[i]] != j.length * size)
            return NAN;
        j.length *= c->shape[c->axes[i]];
    }
    j.rows = (int64_t)c->element_bytes / size / j.length;
    j.pitch = j.rows > 1 ? ((int64_t)c->memory_bytes / size) / j.rows : j.length;
    if (cub_reduce(&j) == cudaErrorNotSupported)
        return NAN;
    j.output = allocate((size_t)j.rows * 8);
    j.workspace = allocate(j.workspace_bytes);
    const double time = seconds(reduce_with_cub, &j);
    check(cudaFree(j.output));
    check(cudaFree(j.workspace));
    return time;
}

static void run_case(const bench_case *c, const char *memory)
{
    job j = {.request = &c->request, .input = memory + (c->input - c->memory), .output = allocate(c->output_bytes)};
    require(tr_cuda_workspace_bytes(&c->request, &j.workspace_bytes) == TR_OK, tr_last_error());
    j.workspace = allocate(j.workspace_bytes);
    const double ours = seconds(reduce, &j);

    char *from_gpu = malloc(c->output_bytes);
    check(cudaMemcpy(from_gpu, j.output, c->output_bytes, cudaMemcpyDeviceToHost));
    require(tr_reduce(&c->request, c->input, NULL, c->output) == TR_OK, tr_last_error());
    printf("%zu,%g,%g,%d\n", c->memory_bytes + c->output_bytes, ours, time_cub(c, j.input),
           memcmp(from_gpu, c->output, c->output_bytes) == 0);
    free(from_gpu);
    check(cudaFree(j.output));
    check(cudaFree(j.workspace));
}

static void run_copy(const bench_case *c, const char *memory)
{
    copy_job j = {.source = memory, .target = allocate(c->memory_bytes), .bytes = c->memory_bytes};
    printf("%zu,%g,nan,1\n", 2 * j.bytes, seconds(copy, &j));
    check(cudaFree(j.target));
}

int main(void)
{
    for (char row[512]; fgets(row, sizeof row, stdin); fflush(stdout)) {
        bench_case c;
        require(case_parse(&c, row), row);
        case_allocate(&c);
        char *memory = allocate(c.memory_bytes);
        check(cudaMemcpy(memory, c.memory, c.memory_bytes, cudaMemcpyHostToDevice));
        (strcmp(c.name, "copy") == 0 ? run_copy : run_case)(&c, memory);
        check(cudaFree(memory));
        case_free(&c);
    }
    return 0;
}
