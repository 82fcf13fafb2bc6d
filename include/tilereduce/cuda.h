/* Reductions on an NVIDIA GPU, with the same bits as on the CPU. docs/cuda.md says which of its checks have run on
 * a GPU, and which have not.
 *
 * It does sum, mean, max, min, prod, any and all, on every real type, with any axes, strides and initial value.
 * Elements must be aligned to their size. Anything else in a request fails with TR_UNSUPPORTED and is named by
 * tr_last_error, as is a library built without CUDA, a missing driver, or any other error from CUDA. A request's
 * `threads` and `schedule` are ignored. CUDA does not survive a fork. */
#ifndef TILEREDUCE_CUDA_H
#define TILEREDUCE_CUDA_H

#include <tilereduce/tilereduce.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What cudaStream_t and CUstream point to. NULL is the legacy default stream. */
struct CUstream_st;

/* The device memory that tr_cuda_reduce needs for this request: 0 whenever one launch does the work. */
TR_API tr_status tr_cuda_workspace_bytes(const tr_request *request, size_t *bytes);

/* Queues a reduction on `stream`. It neither allocates nor waits, so a CUDA graph can capture it. The three pointers
 * are to device memory that must not overlap, and must last until the stream has done the work. The request, with
 * its initial value, is in host memory and is not needed after the call. The workspace needs no alignment and no
 * clearing. */
TR_API tr_status tr_cuda_reduce(const tr_request *request, const void *input, void *output, void *workspace,
                                size_t workspace_bytes, struct CUstream_st *stream);

/* For data in host memory: copies the input to the device, reduces it there, and waits for a copy of the result,
 * which must be dense (no output strides). */
TR_API tr_status tr_cuda_reduce_from_host(const tr_request *request, const void *input, void *output);

/* The functions above work on the calling thread's current device. For callers that do not link CUDA themselves,
 * these two do what cudaSetDevice and cudaStreamSynchronize do. `previous` receives the device that was current, or
 * TR_CUDA_NO_DEVICE if the thread had none. Passing it back restores the thread, and starts CUDA on no other GPU. */
#define TR_CUDA_NO_DEVICE (-1)
TR_API tr_status tr_cuda_set_device(int device, int *previous);
TR_API tr_status tr_cuda_wait(struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif

#endif
