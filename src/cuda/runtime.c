#include "cuda/runtime.h"

#include "core/status.h"
#include "cuda/kernels/kernels.h"
#include "cuda/tuning.h"

enum { OLDEST_CAPABILITY = 8 }; /* the first that copies to shared memory without waiting */

tr_status tr_cuda_status(cudaError_t error, const char *action)
{
    if (error == cudaSuccess)
        return TR_OK;
    if (error == cudaErrorInsufficientDriver) /* whose own text does not allow for there being none */
        return TR_FAIL(TR_UNSUPPORTED, "cannot %s: the NVIDIA driver is missing, or too old for CUDA %d", action,
                       CUDART_VERSION / 1000);
    return TR_FAIL(error == cudaErrorMemoryAllocation ? TR_OUT_OF_MEMORY : TR_UNSUPPORTED, "cannot %s: %s", action,
                   cudaGetErrorString(error));
}

static tr_status read_attribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return tr_cuda_status(cudaDeviceGetAttribute(value, attribute, device), "use the GPU");
}

tr_status tr_cuda_find_machine(tr_cuda_machine *machine)
{
    int device = 0;
    int capability = 0;
    TR_TRY(tr_cuda_status(cudaGetDevice(&device), "use the GPU"));
    TR_TRY(read_attribute(&capability, cudaDevAttrComputeCapabilityMajor, device));
    if (capability < OLDEST_CAPABILITY)
        return TR_FAIL(TR_UNSUPPORTED, "GPU %d has compute capability %d, and the kernels need %d or more", device,
                       capability, OLDEST_CAPABILITY);
    TR_TRY(read_attribute(&machine->processors, cudaDevAttrMultiProcessorCount, device));
    return read_attribute(&machine->shared_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device);
}

/* Another GPU's memory can be reached only with peer access. CUDA gives no device pointer at all to a thread that has
 * not used a GPU yet, so the current GPU's own memory is known by its device, and pinned host memory is refused only if
 * CUDA gives another address for it. */
static tr_status check_reach(const char *what, const void *pointer, const struct cudaPointerAttributes *attributes)
{
    if (attributes->devicePointer == pointer || attributes->type == cudaMemoryTypeManaged)
        return TR_OK;
    int device = 0;
    TR_TRY(tr_cuda_status(cudaGetDevice(&device), "use the GPU"));
    if (attributes->type == cudaMemoryTypeHost && attributes->devicePointer)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s at %p is host memory that GPU %d cannot reach at that address",
                       what, pointer, device);
    if (attributes->type == cudaMemoryTypeDevice && attributes->device != device)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s at %p is on GPU %d, which the current GPU %d cannot reach", what,
                       pointer, attributes->device, device);
    return TR_OK;
}

tr_status tr_cuda_check_pointer(const char *what, const void *pointer, size_t alignment, cudaStream_t stream)
{
    if (!pointer)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s is NULL", what);
    if ((uintptr_t)pointer % alignment != 0)
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not take unaligned elements: the %s at %p needs a multiple of %zu",
                       what, pointer, alignment);
    struct cudaPointerAttributes attributes;
    TR_TRY(tr_cuda_status(cudaPointerGetAttributes(&attributes, pointer), "look up a pointer"));
    if (attributes.type != cudaMemoryTypeUnregistered)
        return check_reach(what, pointer, &attributes);

    /* What a graph allocates has an address while it is captured, but memory only once it runs. */
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    TR_TRY(tr_cuda_status(cudaStreamIsCapturing(stream, &capture), "use the stream"));
    if (capture == cudaStreamCaptureStatusNone)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the %s at %p is not in GPU memory", what, pointer);
    return TR_OK;
}

tr_status tr_cuda_launch(const tr_cuda_pass *pass, void *stream)
{
#define FINDER(name, bytes, ordered) tr_cuda_kernel_##name,
    static const void *(*const finders[])(tr_dtype) = {TR_CUDA_ALGEBRAS(FINDER)};
    const void *kernel = finders[pass->recipe.algebra](pass->first ? pass->recipe.dtype : TR_NO_DTYPE);
    if (!kernel)
        return TR_FAIL(TR_UNSUPPORTED, "the GPU does not have this kernel for %s", tr_dtype_name(pass->recipe.dtype));

    const dim3 blocks = {pass->blocks, 1, 1};
    const dim3 threads = {TR_CUDA_THREADS, 1, 1};
    return tr_cuda_status(
        cudaLaunchKernel(kernel, blocks, threads, (void *[]){(void *)pass}, pass->shared_bytes, stream),
        "launch a kernel");
}
