/* The calls to CUDA that a reduction makes. */
#ifndef TR_CUDA_RUNTIME_H
#define TR_CUDA_RUNTIME_H

#include <cuda_runtime_api.h>

#include "cuda/plan.h"

/* Turns CUDA's error into the library's. `action` completes "cannot". */
tr_status tr_cuda_status(cudaError_t error, const char *action);

/* Describes the current device. */
tr_status tr_cuda_find_machine(tr_cuda_machine *machine);

/* Refuses a pointer that a kernel would fault on, which would end all of the process's work on the GPU. */
tr_status tr_cuda_check_pointer(const char *what, const void *pointer, size_t alignment, cudaStream_t stream);

tr_cuda_launch_fn tr_cuda_launch;

#endif
