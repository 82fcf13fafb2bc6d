#include "cuda/context.h"

#include <cuda.h>
#include <pthread.h>

#include <tilereduce/cuda.h>

#include "core/status.h"
#include "cuda/runtime.h"

/* The runtime reports device 0 for a thread that has no device, and has no call that takes a thread's device away.
 * The driver has both, and the runtime hands out its functions. */
static struct {
    cudaError_t error;
    CUresult (*get_context)(CUcontext *context);
    CUresult (*set_context)(CUcontext context);
} driver;

static cudaError_t look_up(const char *name, void **function)
{
    const cudaError_t error = cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, cudaEnableDefault, NULL);
    return error == cudaSuccess && !*function ? cudaErrorSymbolNotFound : error;
}

static void look_up_driver(void)
{
    driver.error = look_up("cuCtxGetCurrent", (void **)&driver.get_context);
    if (driver.error == cudaSuccess)
        driver.error = look_up("cuCtxSetCurrent", (void **)&driver.set_context);
}

static tr_status driver_status(CUresult result)
{
    return result == CUDA_SUCCESS ? TR_OK : TR_FAIL(TR_UNSUPPORTED, "cannot choose the GPU: driver error %d", result);
}

tr_status tr_cuda_switch_device(int device, int *previous)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TR_TRY(tr_cuda_status(cudaGetDevice(previous), "use the GPU"));
    pthread_once(&once, look_up_driver);
    TR_TRY(tr_cuda_status(driver.error, "use the GPU"));
    CUcontext context = NULL;
    TR_TRY(driver_status(driver.get_context(&context)));
    if (!context)
        *previous = TR_CUDA_NO_DEVICE;
    if (device == *previous)
        return TR_OK;
    if (device == TR_CUDA_NO_DEVICE)
        return driver_status(driver.set_context(NULL));
    return tr_cuda_status(cudaSetDevice(device), "choose the GPU");
}
