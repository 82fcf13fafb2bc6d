#ifndef TR_CUDA_KERNELS_KERNELS_H
#define TR_CUDA_KERNELS_KERNELS_H

#include "cuda/pass.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For each algebra, a function that returns the kernel to give to cudaLaunchKernel, or NULL if it has none for that
 * type. TR_NO_DTYPE asks for the one that reads states. A kernel's one argument is a tr_cuda_pass. */
#define TR_CUDA_DECLARE(name, bytes, ordered) const void *tr_cuda_kernel_##name(tr_dtype source);
TR_CUDA_ALGEBRAS(TR_CUDA_DECLARE)

#ifdef __cplusplus
}
#endif

#endif
