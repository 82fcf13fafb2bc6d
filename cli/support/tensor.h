/* A dense tensor as the commands read and write it. */
#ifndef TR_CLI_TENSOR_H
#define TR_CLI_TENSOR_H

#include <tilereduce/tilereduce.h>

#include "support/text.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cli_shape {
    int rank;
    int64_t sizes[TR_MAX_RANK];
} cli_shape;

typedef struct cli_tensor {
    tr_dtype dtype;
    cli_shape shape;
    bool fortran_order;
    bool byte_swapped;
    const void *data;
} cli_tensor;

/* As Python writes it: (), (3,) or (2, 3). */
cli_text cli_shape_text(const cli_shape *shape);

/* The size of the data, or -1 if the axes that are not empty multiply to more than an address can reach. */
int64_t cli_tensor_bytes(const cli_tensor *tensor);

/* The axes in the order of storage: depth 0 is the outermost, which varies slowest. */
int cli_axis_at_depth(const cli_tensor *tensor, int depth);

/* In bytes. */
void cli_tensor_strides(const cli_tensor *tensor, int64_t strides[TR_MAX_RANK]);

/* Makes `tensor` the request's input: type, shape, strides and byte order. The request points into both. */
void cli_set_request_input(const cli_tensor *tensor, int64_t strides[TR_MAX_RANK], tr_request *request);

bool cli_is_reduced(const tr_request *request, int axis);

/* The sizes of the kept axes. With `keepdims`, the reduced axes stay, with size 1. */
cli_shape cli_reduced_shape(const tr_request *request, bool keepdims);

/* Reports a failed check of a request. Returns the exit status, which is CLI_USAGE if the request is at fault and not
 * the data. */
int cli_check_request(tr_status status);

/* Checks a request and describes one of its outputs, in C order and without data. Returns the exit status. */
int cli_describe_result(const tr_request *request, bool keepdims, cli_tensor *result);

#ifdef __cplusplus
}
#endif

#endif
