#include "support/tensor.h"

#include <inttypes.h>

#include "support/report.h"

cli_text cli_shape_text(const cli_shape *shape)
{
    cli_text text = {"("};
    for (int axis = 0; axis < shape->rank; axis++)
        cli_append(&text, "%s%" PRId64, axis ? ", " : "", shape->sizes[axis]);
    cli_append(&text, "%s)", shape->rank == 1 ? "," : "");
    return text;
}

int64_t cli_tensor_bytes(const cli_tensor *tensor)
{
    int64_t bytes = (int64_t)tr_dtype_size(tensor->dtype);
    bool empty = false;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        const int64_t size = tensor->shape.sizes[axis];
        empty |= size == 0;
        /* Half the range leaves room to add a header. */
        if (size != 0 && (__builtin_mul_overflow(bytes, size, &bytes) || bytes > PTRDIFF_MAX / 2))
            return -1;
    }
    return empty ? 0 : bytes;
}

int cli_axis_at_depth(const cli_tensor *tensor, int depth)
{
    return tensor->fortran_order ? tensor->shape.rank - 1 - depth : depth;
}

void cli_tensor_strides(const cli_tensor *tensor, int64_t strides[TR_MAX_RANK])
{
    int64_t stride = (int64_t)tr_dtype_size(tensor->dtype);
    for (int depth = tensor->shape.rank - 1; depth >= 0; depth--) {
        const int axis = cli_axis_at_depth(tensor, depth);
        strides[axis] = stride;
        stride *= tensor->shape.sizes[axis];
    }
}

void cli_set_request_input(const cli_tensor *tensor, int64_t strides[TR_MAX_RANK], tr_request *request)
{
    request->dtype = tensor->dtype;
    request->rank = tensor->shape.rank;
    request->shape = tensor->shape.sizes;
    request->byte_swapped = tensor->byte_swapped;
    request->strides = tensor->fortran_order ? strides : NULL;
    if (tensor->fortran_order)
        cli_tensor_strides(tensor, strides);
}

bool cli_is_reduced(const tr_request *request, int axis)
{
    for (int i = 0; request->axes && i < request->axis_count; i++)
        if (request->axes[i] == axis || request->axes[i] == axis - request->rank)
            return true;
    return !request->axes;
}

int cli_check_request(tr_status status)
{
    if (cli_check(status))
        return CLI_OK;
    return status == TR_INVALID_ARGUMENT || status == TR_AXIS_OUT_OF_RANGE ? CLI_USAGE : CLI_FAILED;
}

cli_shape cli_reduced_shape(const tr_request *request, bool keepdims)
{
    cli_shape shape = {0};
    for (int axis = 0; axis < request->rank; axis++) {
        if (!cli_is_reduced(request, axis))
            shape.sizes[shape.rank++] = request->shape[axis];
        else if (keepdims)
            shape.sizes[shape.rank++] = 1;
    }
    return shape;
}

int cli_describe_result(const tr_request *request, bool keepdims, cli_tensor *result)
{
    tr_result_info info;
    const int status = cli_check_request(tr_describe_result(request, &info));
    if (status == CLI_OK)
        *result = (cli_tensor){.dtype = info.dtype, .shape = cli_reduced_shape(request, keepdims)};
    return status;
}
