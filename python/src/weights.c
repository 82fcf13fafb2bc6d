#include "weights.h"

bool describe_weights(const arguments *given, array_call *call, int64_t *strides)
{
    PyArrayObject *weights = (PyArrayObject *)given->of[ARG_WEIGHTS];
    call->request.weight_strides = strides;
    call->request.weights_byte_swapped = PyArray_ISBYTESWAPPED(weights);
    if (PyArray_SAMESHAPE(weights, call->input))
        return broadcast(weights, call->input, strides);
    if (!given->of[ARG_AXIS])
        return fail_on_shapes(
            PyExc_TypeError, "Axis must be specified when shapes of a and weights differ: weights has %R, and a has %R",
            weights, PyArray_NDIM(call->input), PyArray_DIMS(call->input));

    npy_intp expected[TR_MAX_RANK];
    for (int i = 0; i < call->reduced.count; i++)
        expected[i] = call->shape[call->reduced.axes[i]];
    if (PyArray_NDIM(weights) != call->reduced.count ||
        !PyArray_CompareLists(PyArray_DIMS(weights), expected, call->reduced.count))
        return fail_on_shape(
            "Shape of weights must be consistent with shape of a along specified axis: it is %R, and not %R", weights,
            call->reduced.count, expected);
    for (int axis = 0; axis < call->request.rank; axis++)
        strides[axis] = 0;
    for (int i = 0; i < call->reduced.count; i++)
        strides[call->reduced.axes[i]] = PyArray_STRIDE(weights, i);
    return true;
}
