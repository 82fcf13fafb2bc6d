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

bool fail_on_shapes(PyObject *exception, const char *format, PyArrayObject *array, int rank, const npy_intp *expected)
{
    PyObject *has = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
    PyObject *needs = has ? PyArray_IntTupleFromIntp(rank, expected) : NULL;
    if (needs)
        PyErr_Format(exception, format, has, needs);
    Py_XDECREF(has);
    Py_XDECREF(needs);
    return false;
}

bool fail_on_shape(const char *format, PyArrayObject *array, int rank, const npy_intp *expected)
{
    return fail_on_shapes(PyExc_ValueError, format, array, rank, expected);
}

bool broadcast(PyArrayObject *array, PyArrayObject *input, int64_t *strides)
{
    const int missing = PyArray_NDIM(input) - PyArray_NDIM(array);
    bool fits = missing >= 0;
    for (int axis = 0; fits && axis < PyArray_NDIM(input); axis++) {
        const npy_intp size = axis < missing ? 1 : PyArray_DIM(array, axis - missing);
        fits = size == 1 || size == PyArray_DIM(input, axis);
        strides[axis] = size == 1 ? 0 : PyArray_STRIDE(array, axis - missing);
    }
    return fits;
}

static bool describe_mask(PyArrayObject *mask, PyArrayObject *input, int64_t *strides)
{
    if (PyArray_TYPE(mask) != NPY_BOOL)
        return FAIL(PyExc_TypeError, "where must hold bools, not %S", PyArray_DESCR(mask));
    return broadcast(mask, input, strides) || fail_on_shape("where has shape %R, which does not broadcast to %R", mask,
                                                            PyArray_NDIM(input), PyArray_DIMS(input));
}

bool check_where(PyObject *where, PyObject *array)
{
    int64_t strides[TR_MAX_RANK];
    return describe_mask((PyArrayObject *)where, (PyArrayObject *)array, strides);
}

tr_dtype real_type_of(PyObject *array)
{
    const element_type type = element_type_of(PyArray_DESCR((PyArrayObject *)array));
    return type.is_complex ? TR_NO_DTYPE : type.part;
}

bool describe_call(const operator_info *info, const arguments *given, array_call *call)
{
    call->input = (PyArrayObject *)given->of[ARG_A];
    call->mask = (PyArrayObject *)given->of[ARG_WHERE];
    describe_array(call->input, call->shape, call->strides, &call->request);
    if (!parse_axes(info, given->of[ARG_AXIS], call->request.rank, &call->reduced) ||
        !parse_flag(given, ARG_KEEPDIMS, &call->keepdims) ||
        (call->mask && !describe_mask(call->mask, call->input, call->mask_strides)))
        return false;
    call->request.axes = call->reduced.axes;
    call->request.axis_count = call->reduced.count;
    call->request.mask_strides = call->mask ? call->mask_strides : NULL;
    return true;
}

double reduced_count(const array_call *call)
{
    double count = 1;
    for (int i = 0; i < call->reduced.count; i++)
        count *= (double)call->shape[call->reduced.axes[i]];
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

bool warn_unless_quiet(const arguments *given, const char *message)
{
    return given->is_quiet || PyErr_WarnEx(PyExc_RuntimeWarning, message, 1) == 0;
}

bool run(const tr_request *request, const void *input, const void *mask, void *output, int64_t *fewest)
{
    PyThreadState *saved = release_gil(request);
    return take_gil(saved, fewest ? tr_reduce_counting(request, input, mask, output, fewest)
                                  : tr_reduce(request, input, mask, output));
}
