/* What only a real GPU can show: graphs, a tensor of over 2^32 elements, and how CUDA sees a host pointer. */
#include <cuda_runtime_api.h>

#include <tilereduce/cuda.h>

#include "../../engine/trial.h"

#define CUDA(call) assert_int_equal(call, cudaSuccess)

static void *allocate(size_t bytes)
{
    void *memory = NULL;
    CUDA(cudaMalloc(&memory, bytes));
    return memory;
}

/* A capture in global mode fails if anything allocates or waits. */
static void a_graph_replays_on_new_data(void **state)
{
    (void)state;
    const int64_t count = ((int64_t)1 << 32) + 12345;
    const tr_request request = {.op = TR_SUM, .dtype = TR_UINT8, .rank = 1, .shape = &count};
    size_t bytes = 0;
    assert_int_equal(tr_cuda_workspace_bytes(&request, &bytes), TR_OK);
    void *buffers[] = {allocate((size_t)count), allocate(sizeof(int64_t)), allocate(bytes)};

    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    CUDA(cudaStreamCreate(&stream));
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_int_equal(tr_cuda_reduce(&request, buffers[0], buffers[1], buffers[2], bytes, stream), TR_OK);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    for (int value = 1; value < 256; value += 127) {
        int64_t total = 0;
        CUDA(cudaMemsetAsync(buffers[0], value, (size_t)count, stream));
        CUDA(cudaGraphLaunch(replay, stream));
        CUDA(cudaStreamSynchronize(stream));
        CUDA(cudaMemcpy(&total, buffers[1], sizeof total, cudaMemcpyDeviceToHost));
        assert_int_equal(total, value * count);
    }
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        CUDA(cudaFree(buffers[i]));
}

static void host_memory_is_refused(void **state)
{
    (void)state;
    float value = 1;
    const tr_request request = {.op = TR_SUM, .dtype = TR_FLOAT32};
    assert_int_equal(tr_cuda_reduce(&request, &value, &value, NULL, 0, NULL), TR_INVALID_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_graph_replays_on_new_data),
                                       cmocka_unit_test(host_memory_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
