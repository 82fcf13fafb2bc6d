/* The C interface, on the emulator. */
#include <cuda_runtime_api.h>
#include <string.h>

#include <tilereduce/cuda.h>

#include "../engine/trial.h"
#include "emulator.h"

static const int64_t long_vector[] = {1 << 20};
static const tr_request sum = {.op = TR_SUM, .dtype = TR_FLOAT32, .rank = 1, .shape = long_vector};

static void fails(tr_status status, tr_status expected, const char *text)
{
    assert_int_equal(status, expected);
    if (!strstr(tr_last_error(), text))
        fail_msg("'%s' lacks '%s'", tr_last_error(), text);
}

static void *allocate(size_t bytes)
{
    void *memory = NULL;
    assert_int_equal(cudaMalloc(&memory, bytes), cudaSuccess);
    return memory;
}

static void refused(tr_request request, tr_status expected, const char *text)
{
    size_t bytes = 0;
    fails(tr_cuda_workspace_bytes(&request, &bytes), expected, text);
}

static void what_is_not_done_is_named(void **state)
{
    (void)state;
    tr_request r = sum;
    for (r.op = TR_ALL + 1; tr_op_name(r.op); r.op++)
        refused(r, TR_UNSUPPORTED, tr_op_name(r.op));
    r = sum, r.mask_strides = (int64_t[]){1};
    refused(r, TR_UNSUPPORTED, "mask");
    r = sum, r.byte_swapped = true;
    refused(r, TR_UNSUPPORTED, "byte-swapped");
    r = sum, r.cast_to = TR_FLOAT64;
    refused(r, TR_UNSUPPORTED, "float32 to float64");
    r = sum, r.strides = (int64_t[]){5};
    refused(r, TR_UNSUPPORTED, "input stride 5 of axis 0");
    r = sum, r.axes = (int[]){1}, r.axis_count = 1;
    refused(r, TR_AXIS_OUT_OF_RANGE, "axis 1");
    r = sum, r.shape = (int64_t[]){(int64_t)1 << 50}, r.axes = (int[]){0};
    refused(r, TR_TOO_LARGE, "2^31 blocks");
    r.op = TR_MEAN, r.dtype = TR_INT8, r.axes = NULL;
    refused(r, TR_TOO_LARGE, "2^41");

    int64_t shape[TR_CUDA_MAX_AXES + 1];
    int64_t strides[TR_CUDA_MAX_AXES + 1];
    for (int axis = 0; axis <= TR_CUDA_MAX_AXES; axis++)
        shape[axis] = 2, strides[axis] = 4;
    r = sum, r.rank = TR_CUDA_MAX_AXES + 1, r.shape = shape, r.strides = strides;
    refused(r, TR_UNSUPPORTED, "over 32 axes");

    emulated.capability = 7;
    refused(sum, TR_UNSUPPORTED, "compute capability 7");
    emulated.capability = 9;
}

static void bad_operands_launch_nothing(void **state)
{
    (void)state;
    size_t bytes = 0;
    assert_int_equal(tr_cuda_workspace_bytes(&sum, &bytes), TR_OK);
    char *input = allocate(4 << 20);
    char *spare = allocate(bytes + 4);
    float host = 0;
    const long launches = emulated.launches;
    fails(tr_cuda_workspace_bytes(&sum, NULL), TR_INVALID_ARGUMENT, "NULL");
    fails(tr_cuda_reduce(&sum, NULL, spare, spare + 4, bytes, NULL), TR_INVALID_ARGUMENT, "input is NULL");
    fails(tr_cuda_reduce(&sum, input, spare, NULL, bytes, NULL), TR_INVALID_ARGUMENT, "workspace is NULL");
    fails(tr_cuda_reduce(&sum, input, spare, spare + 4, bytes - 1, NULL), TR_INVALID_ARGUMENT, "workspace has");
    fails(tr_cuda_reduce(&sum, input, &host, spare, bytes, NULL), TR_INVALID_ARGUMENT, "not in GPU memory");
    fails(tr_cuda_reduce(&sum, input + 2, spare, spare + 4, bytes, NULL), TR_UNSUPPORTED, "unaligned");
    assert_int_equal(emulated.launches, launches);

    /* A graph's own memory is not there yet. */
    emulated.capturing = true;
    assert_int_equal(tr_cuda_reduce(&sum, input, &host, spare, bytes, cudaStreamPerThread), TR_OK);
    emulated.capturing = false;
    assert_int_equal(emulated.launches, launches + 2);
    assert_true(emulated.stream == cudaStreamPerThread && emulated.waits == 0 && emulated.allocations == 2);
    cudaFree(input);
    cudaFree(spare);
}

static void another_gpus_memory_needs_peer_access(void **state)
{
    (void)state;
    const tr_request scalar = {.op = TR_SUM, .dtype = TR_FLOAT32};
    int previous = 0;
    assert_int_equal(tr_cuda_set_device(1, &previous), TR_OK);
    void *far = allocate(4);
    assert_int_equal(tr_cuda_set_device(0, &previous), TR_OK);
    void *near = allocate(4);
    const long launches = emulated.launches;
    fails(tr_cuda_reduce(&scalar, far, near, NULL, 0, NULL), TR_INVALID_ARGUMENT, "on GPU 1, which the current GPU 0");
    fails(tr_cuda_reduce(&scalar, near, far, NULL, 0, NULL), TR_INVALID_ARGUMENT, "the output at");
    assert_int_equal(emulated.launches, launches);

    emulated.peer_access = true;
    assert_int_equal(tr_cuda_reduce(&scalar, far, near, NULL, 0, NULL), TR_OK);
    emulated.peer_access = false;
    assert_int_equal(tr_cuda_set_device(TR_CUDA_NO_DEVICE, &previous), TR_OK);
    cudaFree(far);
    cudaFree(near);
}

static void restoring_the_device_starts_no_other_gpu(void **state)
{
    (void)state;
    emulated.started_devices = 0;
    int previous = 0;
    assert_int_equal(tr_cuda_set_device(1, &previous), TR_OK);
    assert_int_equal(previous, TR_CUDA_NO_DEVICE);
    assert_int_equal(tr_cuda_set_device(previous, &previous), TR_OK);
    assert_int_equal(previous, 1);
    assert_false(emulated.has_context);
    assert_int_equal(emulated.started_devices, 1 << 1);
    fails(tr_cuda_set_device(2, &previous), TR_UNSUPPORTED, "invalid device");
}

static void host_data_goes_there_and_back(void **state)
{
    (void)state;
    const int32_t values[] = {1, 2, 3, 4, 5, 6};
    int32_t maxima[2] = {0};
    tr_request r = {.op = TR_MAX, .dtype = TR_INT32, .rank = 2, .shape = (int64_t[]){2, 2}, .axis_count = 1};
    r.axes = (int[]){1};
    r.strides = (int64_t[]){-12, 8};
    assert_int_equal(tr_cuda_reduce_from_host(&r, values + 3, maxima), TR_OK);
    assert_true(maxima[0] == 6 && maxima[1] == 3);
    fails(tr_cuda_reduce_from_host(&r, NULL, maxima), TR_INVALID_ARGUMENT, "input is NULL");

    const size_t largest = emulated.largest_allocation;
    emulated.largest_allocation = 8;
    r.strides = (int64_t[]){0, 4};
    r.shape = (int64_t[]){3, 2};
    fails(tr_cuda_reduce_from_host(&r, values, maxima), TR_OUT_OF_MEMORY, "out of memory");
    emulated.largest_allocation = largest;
    assert_int_equal(emulated.allocations, 0);
}

/* Only the last block runs, and only its pages are touched. */
static void indices_pass_32_bits(void **state)
{
    (void)state;
    const int64_t rows = ((int64_t)1 << 32) + 8;
    for (int64_t stride = 2; stride <= 3; stride++) {
        const tr_request r = {.op = TR_MAX,
                              .dtype = TR_UINT8,
                              .rank = 2,
                              .shape = (int64_t[]){rows, 2},
                              .strides = (int64_t[]){stride, 1},
                              .axes = (int[]){1},
                              .axis_count = 1};
        uint8_t *input = allocate((size_t)(rows * stride));
        uint8_t *output = allocate((size_t)rows);
        input[(rows - 1) * stride + 1] = 7;
        emulated.last_block_only = true;
        assert_int_equal(tr_cuda_reduce(&r, input, output, NULL, 0, NULL), TR_OK);
        emulated.last_block_only = false;
        assert_true(output[rows - 1] == 7 && output[rows - 2] == 0);
        cudaFree(input);
        cudaFree(output);
    }
}

/* A tile of these rows spans more than its copy's 32-bit offsets can, and only the rows' own pages are touched. */
static void rows_far_apart(void **state)
{
    (void)state;
    enum { ROWS = 100, COLUMNS = 301 };
    for (int64_t stride = 1 << 26; stride <= (1 << 26) + 4; stride += 4) {
        const tr_request r = {.op = TR_SUM,
                              .dtype = TR_FLOAT32,
                              .rank = 2,
                              .shape = (int64_t[]){ROWS, COLUMNS},
                              .strides = (int64_t[]){stride, 4},
                              .axes = (int[]){0},
                              .axis_count = 1};
        float *input = allocate((size_t)((ROWS - 1) * stride) + sizeof(float[COLUMNS]));
        float *output = allocate(sizeof(float[COLUMNS]));
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++)
                input[row * stride / 4 + column] = (float)(row * column);
        assert_int_equal(tr_cuda_reduce(&r, input, output, NULL, 0, NULL), TR_OK);
        for (int column = 0; column < COLUMNS; column++)
            assert_int_equal((int)output[column], ROWS * (ROWS - 1) / 2 * column);
        cudaFree(input);
        cudaFree(output);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_is_not_done_is_named),
                                       cmocka_unit_test(bad_operands_launch_nothing),
                                       cmocka_unit_test(another_gpus_memory_needs_peer_access),
                                       cmocka_unit_test(restoring_the_device_starts_no_other_gpu),
                                       cmocka_unit_test(host_data_goes_there_and_back),
                                       cmocka_unit_test(indices_pass_32_bits),
                                       cmocka_unit_test(rows_far_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
