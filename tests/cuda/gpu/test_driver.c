/* What only a real GPU can show: graphs, a tensor of over 2^32 elements, and how CUDA sees pointers and threads. */
#include <cuda_runtime_api.h>
#include <pthread.h>

#include <tilereduce/cuda.h>

#include "cmocka.h"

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

/* Sums 100 bytes on a thread that has no device, as one that was only handed pointers has none. */
static void *sum_on_a_new_thread(void *buffers)
{
    char **input_and_total = buffers;
    int previous = 0;
    assert_int_equal(tr_cuda_set_device(0, &previous), TR_OK);
    assert_int_equal(previous, TR_CUDA_NO_DEVICE);
    assert_int_equal(tr_cuda_set_device(previous, &previous), TR_OK);
    assert_int_equal(previous, 0);
    assert_int_equal(tr_cuda_set_device(TR_CUDA_NO_DEVICE, &previous), TR_OK);
    assert_int_equal(previous, TR_CUDA_NO_DEVICE);

    const tr_request request = {.op = TR_SUM, .dtype = TR_UINT8, .rank = 1, .shape = (int64_t[]){100}};
    if (tr_cuda_reduce(&request, input_and_total[0], input_and_total[1], NULL, 0, NULL) != TR_OK)
        fail_msg("%s", tr_last_error());
    return NULL;
}

static void a_new_thread_reaches_device_pinned_and_managed_memory(void **state)
{
    (void)state;
    void *inputs[] = {allocate(100), NULL, NULL};
    CUDA(cudaMallocHost(&inputs[1], 100));
    CUDA(cudaMallocManaged(&inputs[2], 100, cudaMemAttachGlobal));
    void *output = allocate(sizeof(int64_t));
    for (int i = 0; i < 3; i++) {
        CUDA(cudaMemset(inputs[i], i + 1, 100));
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, sum_on_a_new_thread, (void *[]){inputs[i], output}), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        int64_t total = 0;
        CUDA(cudaMemcpy(&total, output, sizeof total, cudaMemcpyDeviceToHost));
        assert_int_equal(total, 100 * (i + 1));
    }
    CUDA(cudaFree(inputs[0]));
    CUDA(cudaFreeHost(inputs[1]));
    CUDA(cudaFree(inputs[2]));
    CUDA(cudaFree(output));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_graph_replays_on_new_data),
                                       cmocka_unit_test(host_memory_is_refused),
                                       cmocka_unit_test(a_new_thread_reaches_device_pinned_and_managed_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
