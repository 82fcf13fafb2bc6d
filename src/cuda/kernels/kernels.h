#ifndef TR_CUDA_KERNELS_KERNELS_H
#define TR_CUDA_KERNELS_KERNELS_H

#include "cuda/pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The kernel to give to cudaLaunchKernel. Its one argument is a tr_cuda_pass. */
const void *tr_cuda_kernel(tr_cuda_algebra algebra);

#ifdef __cplusplus
}
#endif

#endif
