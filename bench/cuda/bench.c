/* Times tilereduce and CUB on the GPU. Reads rows like those of bench/cases.csv, and prints for each its name, the
 * bytes that must move, and the two times in seconds. The first row printed is a plain copy, as the measure of
 * bandwidth. Stops if a result is not the CPU's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/cuda.h>

#include "cases.h"
#include "cub.h"

enum { BATCHES = 7, CALLS = 10, COPY_BYTES = 1 << 30 };

typedef struct job {
    const tr_request *request;
    const char *input;
    char *output, *workspace;
    size_t workspace_bytes;
} job;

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

static void copy(void *memory)
{
    check(cudaMemcpyAsync((char *)memory + COPY_BYTES, memory, COPY_BYTES, cudaMemcpyDeviceToDevice, NULL));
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

/* NaN unless the reduced axes are the dense innermost ones. */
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
    if (c->element_bytes != c->memory_bytes || cub_reduce(&j) == cudaErrorNotSupported)
        return NAN;
    j.output = allocate((size_t)j.rows * 8);
    j.workspace = allocate(j.workspace_bytes);
    const double time = seconds(reduce_with_cub, &j);
    check(cudaFree(j.output));
    check(cudaFree(j.workspace));
    return time;
}

static void run_case(bench_case *c)
{
    case_allocate(c);
    char *memory = allocate(c->memory_bytes);
    check(cudaMemcpy(memory, c->memory, c->memory_bytes, cudaMemcpyHostToDevice));
    job j = {.request = &c->request, .input = memory + (c->input - c->memory), .output = allocate(c->output_bytes)};
    require(tr_cuda_workspace_bytes(&c->request, &j.workspace_bytes) == TR_OK, tr_last_error());
    j.workspace = allocate(j.workspace_bytes);
    const double ours = seconds(reduce, &j);

    char *from_gpu = malloc(c->output_bytes);
    check(cudaMemcpy(from_gpu, j.output, c->output_bytes, cudaMemcpyDeviceToHost));
    require(tr_reduce(&c->request, c->input, NULL, c->output) == TR_OK, tr_last_error());
    if (memcmp(from_gpu, c->output, c->output_bytes) != 0) {
        fprintf(stderr, "%s: the GPU's result is not the CPU's\n", c->description);
        exit(1);
    }
    printf("%s,%zu,%g,%g\n", c->name, c->memory_bytes + c->output_bytes, ours, time_cub(c, j.input));
    free(from_gpu);
    check(cudaFree(memory));
    check(cudaFree(j.output));
    check(cudaFree(j.workspace));
    case_free(c);
}

int main(void)
{
    /* The source of the copy is not left as zeros, which can move faster. */
    bench_case c;
    require(case_parse(&c, "copy,sum,uint8,1073741824,0,C"), "the copy's case is malformed");
    char *memory = allocate((size_t)2 * COPY_BYTES);
    case_allocate(&c);
    check(cudaMemcpy(memory, c.memory, COPY_BYTES, cudaMemcpyHostToDevice));
    printf("copy,%zu,%g,nan\n", (size_t)2 * COPY_BYTES, seconds(copy, memory));
    check(cudaFree(memory));
    case_free(&c);

    for (char row[512]; fgets(row, sizeof row, stdin);) {
        require(case_parse(&c, row), row);
        run_case(&c);
    }
    return 0;
}
