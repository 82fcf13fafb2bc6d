/* CUB, the peer that comes with the CUDA toolkit. */
#ifndef BENCH_CUDA_CUB_H
#define BENCH_CUDA_CUB_H

#include <cuda_runtime_api.h>

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* CUB reduces rows and nothing else. A mean is timed as its sum. */
typedef struct cub_job {
    tr_op op;
    tr_dtype dtype;
    int64_t rows, length, pitch; /* the last two in elements */
    const void *input;
    void *output; /* 8 bytes a row */
    void *workspace;
    size_t workspace_bytes;
} cub_job;

/* With no workspace, only sets its size. cudaErrorNotSupported means that this operator and type are not compiled. */
cudaError_t cub_reduce(cub_job *job);

#ifdef __cplusplus
}
#endif

#endif
