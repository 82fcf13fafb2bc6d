#include "call.h"

/* Fewer elements take microseconds, and winning the GIL back from another thread can take milliseconds. */
enum { RELEASE_GIL_FROM_ELEMENTS = 1 << 15 };

void describe_array(PyArrayObject *array, int64_t *shape, int64_t *strides, tr_request *request)
{
    request->rank = PyArray_NDIM(array);
    for (int axis = 0; axis < request->rank; axis++) {
        shape[axis] = PyArray_DIM(array, axis);
        strides[axis] = PyArray_STRIDE(array, axis);
    }
    request->shape = shape;
    request->strides = strides;
    request->byte_swapped = PyArray_ISBYTESWAPPED(array);
}

double reduced_count(const reduction *r)
{
    double count = 1;
    for (int i = 0; i < r->reduced.count; i++)
        count *= (double)r->shape[r->reduced.axes[i]];
    return count;
}

PyThreadState *release_gil(const tr_request *request)
{
    /* In floating point, which cannot overflow; an empty axis still leaves results to write. */
    double elements = 1;
    for (int axis = 0; axis < request->rank; axis++)
        elements *= request->shape[axis] ? (double)request->shape[axis] : 1;
    return elements >= RELEASE_GIL_FROM_ELEMENTS ? PyEval_SaveThread() : NULL;
}

bool take_gil(PyThreadState *saved, tr_status status)
{
    if (saved)
        PyEval_RestoreThread(saved);
    return check_status(status);
}

bool run(const tr_request *request, const void *input, const void *mask, void *output, int64_t *fewest)
{
    PyThreadState *saved = release_gil(request);
    return take_gil(saved, fewest ? tr_reduce_counting(request, input, mask, output, fewest)
                                  : tr_reduce(request, input, mask, output));
}
