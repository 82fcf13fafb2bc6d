/* The GPU entry points of a library built without CUDA. */
#include <tilereduce/cuda.h>

#include "core/status.h"

static tr_status absent(void)
{
    return TR_FAIL(TR_UNSUPPORTED, "cannot use the GPU: tilereduce was built without -DTILEREDUCE_CUDA=ON");
}

tr_status tr_cuda_workspace_bytes(const tr_request *request, size_t *bytes)
{
    (void)request, (void)bytes;
    return absent();
}

tr_status tr_cuda_reduce(const tr_request *request, const void *input, void *output, void *workspace,
                         size_t workspace_bytes, struct CUstream_st *stream)
{
    (void)request, (void)input, (void)output, (void)workspace, (void)workspace_bytes, (void)stream;
    return absent();
}

tr_status tr_cuda_reduce_from_host(const tr_request *request, const void *input, void *output)
{
    (void)request, (void)input, (void)output;
    return absent();
}

tr_status tr_cuda_set_device(int device, int *previous)
{
    (void)device, (void)previous;
    return absent();
}

tr_status tr_cuda_wait(struct CUstream_st *stream)
{
    (void)stream;
    return absent();
}
