/* Runs the engine's tests on the GPU, real or emulated, without their knowing. The linker sends their reductions here.
 * Each is done by the CPU engine and then by the GPU; the two must agree to the bit, and the test goes on to check the
 * GPU's result. What the GPU does not take, it must refuse. */
#include <cuda_runtime_api.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tilereduce/cuda.h>

#include "../engine/trial.h"
#include "redirect.h"

#define WRAPS(name) __typeof__(name) __wrap_##name, __real_##name
WRAPS(tr_reduce);
WRAPS(tr_plan_create);
WRAPS(tr_plan_execute);
WRAPS(tr_set_isa);

static tr_request planned;
static long agreed, refused;

/* A tensor's bytes on the host, and a copy on the device that lies the same way between 16-byte boundaries. */
typedef struct mirror {
    char *host, *device, *allocation;
    size_t bytes;
    ptrdiff_t origin;
    bool aligned;
} mirror;

static mirror measure(const void *origin, int rank, const int64_t *shape, const int64_t *strides, size_t size)
{
    mirror m = {.bytes = size, .aligned = (uintptr_t)origin % size == 0};
    int64_t dense = (int64_t)size;
    for (int axis = rank - 1; axis >= 0; dense *= shape[axis--]) {
        const int64_t stride = strides ? strides[axis] : dense;
        if (shape[axis] == 0)
            return (mirror){.aligned = true};
        m.bytes += (size_t)((shape[axis] - 1) * llabs(stride));
        m.origin += stride < 0 ? (shape[axis] - 1) * -stride : 0;
        m.aligned &= shape[axis] == 1 || stride % (int64_t)size == 0;
    }
    m.host = (char *)origin - m.origin;
    return m;
}

static char *upload(mirror *m)
{
    if (m->bytes == 0)
        return NULL;
    const size_t lead = (uintptr_t)m->host % 16;
    assert_int_equal(cudaMalloc((void **)&m->allocation, lead + m->bytes), cudaSuccess);
    m->device = m->allocation + lead;
    assert_int_equal(cudaMemcpy(m->device, m->host, m->bytes, cudaMemcpyHostToDevice), cudaSuccess);
    return m->device + m->origin;
}

static bool in_scope(const tr_request *r)
{
    const bool plain_cast = is_float(r->dtype)
                                ? r->cast_to == r->dtype || (r->cast_to == TR_FLOAT32 && r->dtype != TR_FLOAT64)
                                : r->op != TR_MEAN && r->cast_to >= TR_INT8 && r->cast_to <= TR_UINT64;
    return r->op <= TR_ALL && !r->mask_strides && !r->byte_swapped && (!r->cast_to || plain_cast);
}

static tr_status reduce_on_gpu(const tr_request *request, mirror *input, mirror *output)
{
    size_t bytes = 0;
    tr_status status = tr_cuda_workspace_bytes(request, &bytes);
    char *workspace = NULL;
    if (bytes > 0)
        assert_int_equal(cudaMalloc((void **)&workspace, bytes + 1), cudaSuccess);
    if (status == TR_OK)
        status = tr_cuda_reduce(request, upload(input), upload(output), workspace ? workspace + 1 : NULL, bytes, NULL);
    assert_int_equal(tr_cuda_wait(NULL), TR_OK);
    cudaFree(workspace);
    cudaFree(input->allocation);
    return status;
}

tr_status __wrap_tr_reduce(const tr_request *request, const void *input, const void *mask, void *output)
{
    fenv_t callers; /* one test watches the floating-point flags, which the driver is free to raise */
    fegetenv(&callers);
    tr_result_info info;
    assert_int_equal(tr_describe_result(request, &info), TR_OK);
    mirror in = measure(input, request->rank, request->shape, request->strides, tr_dtype_size(request->dtype));
    mirror out = measure(output, info.rank, info.shape, request->output_strides, tr_dtype_size(info.dtype));
    redirect_choose_device(agreed);
    const tr_status status = reduce_on_gpu(request, &in, &out);
    const tr_status cpu_status = __real_tr_reduce(request, input, mask, output);
    if (status != TR_OK) {
        if ((in_scope(request) && in.aligned && out.aligned) || !strstr(tr_last_error(), "the GPU does not"))
            fail_msg("%s", tr_last_error());
        refused++;
    } else if (out.bytes > 0) {
        char *from_cpu = memcpy(malloc(out.bytes), out.host, out.bytes);
        assert_int_equal(cudaMemcpy(out.host, out.device, out.bytes, cudaMemcpyDeviceToHost), cudaSuccess);
        const bool same = memcmp(from_cpu, out.host, out.bytes) == 0;
        free(from_cpu);
        for (int axis = 0; !same && axis < request->rank; axis++)
            print_error("axis %d: size %lld, stride %lld\n", axis, (long long)request->shape[axis],
                        request->strides ? (long long)request->strides[axis] : 0);
        if (!same)
            fail_msg("the GPU's %s of %s over %d axes is not the CPU's", tr_op_name(request->op),
                     tr_dtype_name(request->dtype), request->axis_count);
        agreed++;
    }
    cudaFree(out.allocation);
    fesetenv(&callers);
    return cpu_status;
}

tr_status __wrap_tr_plan_create(const tr_request *request, tr_plan **plan)
{
    planned = *request;
    return __real_tr_plan_create(request, plan);
}

/* A trial repeats its request for each instruction set and thread count. Once is enough for the GPU. */
tr_status __wrap_tr_plan_execute(const tr_plan *plan, const void *input, const void *mask, void *output,
                                 void *workspace, size_t workspace_bytes)
{
    return planned.threads == 1 ? __wrap_tr_reduce(&planned, input, mask, output)
                                : __real_tr_plan_execute(plan, input, mask, output, workspace, workspace_bytes);
}

/* The GPU needs each case only once. TR_UNSUPPORTED would make the tests report that the CPU lacks the others. */
tr_status __wrap_tr_set_isa(const char *name)
{
    return !name || strcmp(name, tr_get_isa()) == 0 ? __real_tr_set_isa(name) : TR_INVALID_ARGUMENT;
}

/* ctest and the GPU script look for this line, so a change that routes the tests past the GPU is noticed. */
__attribute__((destructor)) static void report(void)
{
    printf("GPU: %ld results equal to the CPU's, %ld requests refused\n", agreed, refused);
}
