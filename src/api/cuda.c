/* The entry points for reductions on a GPU. */
#include <tilereduce/cuda.h>

#include "core/status.h"
#include "cuda/context.h"
#include "cuda/runtime.h"

typedef struct job {
    tr_cuda_plan plan;
    tr_cuda_machine machine;
    size_t workspace_bytes;
} job;

static tr_status prepare(job *j, const tr_request *request)
{
    TR_TRY(tr_cuda_plan_init(&j->plan, request));
    TR_TRY(tr_cuda_find_machine(&j->machine));
    return tr_cuda_plan_workspace(&j->plan, &j->machine, &j->workspace_bytes);
}

tr_status tr_cuda_workspace_bytes(const tr_request *request, size_t *bytes)
{
    if (!bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the workspace's size is NULL");
    job j;
    TR_TRY(prepare(&j, request));
    *bytes = j.workspace_bytes;
    return TR_OK;
}

tr_status tr_cuda_reduce(const tr_request *request, const void *input, void *output, void *workspace,
                         size_t workspace_bytes, struct CUstream_st *stream)
{
    job j;
    TR_TRY(prepare(&j, request));
    if (j.plan.results == 0)
        return TR_OK;
    if (workspace_bytes < j.workspace_bytes)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the workspace has %zu bytes, and the request needs %zu", workspace_bytes,
                       j.workspace_bytes);
    if (j.plan.reduced_count > 0)
        TR_TRY(tr_cuda_check_pointer("input", input, tr_dtype_size(request->dtype), stream));
    TR_TRY(tr_cuda_check_pointer("output", output, (size_t)j.plan.recipe.result_bytes, stream));
    if (j.workspace_bytes > 0)
        TR_TRY(tr_cuda_check_pointer("workspace", workspace, 1, stream));
    return tr_cuda_plan_run(&j.plan, &j.machine, &(tr_cuda_operands){input, output, workspace, stream}, tr_cuda_launch);
}

/* The bytes that an input spans, and how many of them lie before its first element. */
typedef struct span {
    size_t bytes, before;
} span;

static span input_span(const tr_cuda_plan *plan)
{
    span s = {tr_dtype_size(plan->recipe.dtype), 0};
    for (int i = 0; i < plan->input.rank; i++) {
        const int64_t reach = (plan->input.axes[i].size - 1) * plan->input.axes[i].stride;
        s.bytes += (size_t)(reach < 0 ? -reach : reach);
        s.before += (size_t)(reach < 0 ? -reach : 0);
    }
    return plan->reduced_count > 0 ? s : (span){0, 0};
}

enum { INPUT, OUTPUT, WORKSPACE, BUFFER_COUNT };

static tr_status round_trip(const job *j, const char *input, void *output, void *buffers[BUFFER_COUNT])
{
    const span s = input_span(&j->plan);
    const size_t bytes[] = {s.bytes, (size_t)(j->plan.results * j->plan.recipe.result_bytes), j->workspace_bytes};
    for (int i = 0; i < BUFFER_COUNT; i++)
        if (bytes[i] > 0)
            TR_TRY(tr_cuda_status(cudaMalloc(&buffers[i], bytes[i]), "fit the data on the GPU"));
    tr_cuda_operands operands = {.output = buffers[OUTPUT], .workspace = buffers[WORKSPACE]};
    if (s.bytes > 0) {
        TR_TRY(tr_cuda_status(cudaMemcpy(buffers[INPUT], input - s.before, s.bytes, cudaMemcpyHostToDevice),
                              "copy the input to the GPU"));
        operands.input = (const char *)buffers[INPUT] + s.before;
    }
    TR_TRY(tr_cuda_plan_run(&j->plan, &j->machine, &operands, tr_cuda_launch));
    return tr_cuda_status(cudaMemcpy(output, buffers[OUTPUT], bytes[OUTPUT], cudaMemcpyDeviceToHost),
                          "get the result from the GPU");
}

tr_status tr_cuda_reduce_from_host(const tr_request *request, const void *input, void *output)
{
    job j;
    TR_TRY(prepare(&j, request));
    if (request->output_strides)
        return TR_FAIL(TR_UNSUPPORTED, "a result that is copied from the GPU takes no output strides");
    if (j.plan.results == 0)
        return TR_OK;
    if (!output || (!input && j.plan.reduced_count > 0))
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", output ? "input" : "output");
    void *buffers[BUFFER_COUNT] = {NULL};
    const tr_status status = round_trip(&j, input, output, buffers);
    for (int i = 0; i < BUFFER_COUNT; i++)
        cudaFree(buffers[i]);
    return status;
}

tr_status tr_cuda_set_device(int device, int *previous)
{
    if (!previous)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the place for the previous device is NULL");
    return tr_cuda_switch_device(device, previous);
}

tr_status tr_cuda_wait(struct CUstream_st *stream)
{
    return tr_cuda_status(cudaStreamSynchronize(stream), "finish the GPU's work");
}
