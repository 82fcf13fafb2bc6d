/* The CUDA runtime's calls, checked against its own header. They serve one host thread. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cuda/tuning.h"
#include "emulator.h"
#include "system/threads.h"

enum { MOST_ALLOCATIONS = 64, DEVICES = 2, DEFAULT_SHARED_BYTES = 48 << 10 };

emulated_gpu emulated = {.processors = 132, .capability = 9, .largest_allocation = (size_t)1 << 36};

static struct allocation {
    char *data;
    size_t bytes;
    int device;
} allocations[MOST_ALLOCATIONS];

static struct allocation *holder_of(const void *address, size_t bytes)
{
    for (struct allocation *a = allocations; a < allocations + MOST_ALLOCATIONS; a++)
        if ((uintptr_t)address >= (uintptr_t)a->data && (uintptr_t)address - (uintptr_t)a->data + bytes <= a->bytes)
            return a;
    return NULL;
}

void emulator_check_global(const void *address, size_t bytes)
{
    emulator_require(holder_of(address, bytes), "an access is outside device memory");
    emulator_require(((uintptr_t)address & (bytes - 1)) == 0, "an access to device memory is misaligned");
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    struct allocation *unused = allocations;
    while (unused < allocations + MOST_ALLOCATIONS && unused->data)
        unused++;
    if (size > emulated.largest_allocation || unused == allocations + MOST_ALLOCATIONS)
        return cudaErrorMemoryAllocation;
    *devPtr = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    emulator_require(*devPtr != MAP_FAILED, "an allocation is empty, or too large for the host");
    *unused = (struct allocation){*devPtr, size, emulated.device};
    emulated.allocations++;
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    if (!devPtr)
        return cudaSuccess;
    struct allocation *a = holder_of(devPtr, 1);
    if (!a || a->data != devPtr)
        return cudaErrorInvalidValue;
    munmap(a->data, a->bytes);
    *a = (struct allocation){0};
    emulated.allocations--;
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    if (!holder_of(dst, count) != (kind == cudaMemcpyDeviceToHost) ||
        !holder_of(src, count) != (kind == cudaMemcpyHostToDevice))
        return cudaErrorInvalidValue;
    memcpy(dst, src, count);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    (void)stream;
    return cudaMemcpy(dst, src, count, kind);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    const struct allocation *a = holder_of(ptr, 1);
    const bool reached = a && emulated.has_context && (a->device == emulated.device || emulated.peer_access);
    *attributes = (struct cudaPointerAttributes){.type = a ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered,
                                                 .device = a ? a->device : cudaInvalidDeviceId,
                                                 .devicePointer = reached ? (void *)ptr : NULL};
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = emulated.device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= DEVICES)
        return cudaErrorInvalidDevice;
    emulated.device = device;
    emulated.has_context = true;
    emulated.started_devices |= 1 << device;
    return cudaSuccess;
}

static CUresult get_context(CUcontext *context)
{
    *context = emulated.has_context ? (CUcontext)&emulated : NULL;
    return CUDA_SUCCESS;
}

static CUresult set_context(CUcontext context)
{
    emulator_require(!context, "the emulator can only unbind a context");
    emulated.device = 0;
    emulated.has_context = false;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr, unsigned int cudaVersion,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus)
{
    (void)cudaVersion, (void)flags, (void)driverStatus;
    void (*function)(void) = strcmp(symbol, "cuCtxGetCurrent") == 0   ? (void (*)(void))get_context
                             : strcmp(symbol, "cuCtxSetCurrent") == 0 ? (void (*)(void))set_context
                                                                      : NULL;
    memcpy(funcPtr, &function, sizeof function);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    *value = attr == cudaDevAttrComputeCapabilityMajor             ? emulated.capability
             : attr == cudaDevAttrMultiProcessorCount              ? emulated.processors
             : attr == cudaDevAttrMaxSharedMemoryPerMultiprocessor ? 228 << 10
                                                                   : 0;
    return *value && device == emulated.device ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    if (gridDim.x == 0 || gridDim.x > INT32_MAX || blockDim.x != TR_CUDA_THREADS || sharedMem > DEFAULT_SHARED_BYTES)
        return cudaErrorInvalidValue;
    emulated.launches++;
    emulated.launch_device = emulated.device;
    emulated.stream = stream;
    emulated_kernel *kernel = NULL;
    memcpy(&kernel, &func, sizeof kernel);
    if (!emulated.capturing)
        emulator_run(kernel, args[0], gridDim.x, (uint32_t)sharedMem);
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    *pCaptureStatus = stream && emulated.capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    emulated.waits += stream == emulated.stream;
    return cudaSuccess;
}

struct CUevent_st {
    int64_t nanoseconds;
};

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    *event = malloc(sizeof **event);
    return *event ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    (void)stream;
    event->nanoseconds = tr_now_ns();
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    (void)event;
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    *ms = (float)(end->nanoseconds - start->nanoseconds) * 1e-6F;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory"
           : error == cudaErrorInvalidDevice  ? "invalid device ordinal"
                                              : "invalid argument";
}
