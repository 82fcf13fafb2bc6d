/* Describes arrays to the library, and calls it. */
#ifndef TILEREDUCE_PYTHON_CALL_H
#define TILEREDUCE_PYTHON_CALL_H

#include "arguments.h"
#include "elements.h"

/* The request points at copies of the arrays' shapes and strides, which another thread could otherwise change. */
typedef struct array_call {
    PyArrayObject *input, *mask; /* borrowed; the mask may be NULL */
    axis_list reduced;
    bool keepdims;
    tr_request request;
    int64_t shape[TR_MAX_RANK], strides[TR_MAX_RANK], mask_strides[TR_MAX_RANK], output_strides[TR_MAX_RANK];
} array_call;

/* The library's type for an array's elements; TR_NO_DTYPE if it has none, as for complex numbers. Cannot fail. */
tr_dtype real_type_of(PyObject *array);

/* Reads `a`, `axis`, `keepdims` and `where`. Sets the request's shape, strides, byte order, axes and mask, and leaves
 * its other fields as they are. `info` is NULL for a function that is no operator. */
bool describe_call(const operator_info *info, const arguments *given, array_call *call);

static inline const void *mask_data(const array_call *call)
{
    return call->mask ? PyArray_DATA(call->mask) : NULL;
}

/* Makes `array` the request's input. The request points at `shape` and `strides`, which this fills. */
void describe_array(PyArrayObject *array, int64_t *shape, int64_t *strides, tr_request *request);

/* Whether `array` broadcasts to `input`. If so, `strides` has one for each axis of `input`. Cannot fail. */
bool broadcast(PyArrayObject *array, PyArrayObject *input, int64_t *strides);

/* Whether the array `where` holds bools and broadcasts to `array`. */
bool check_where(PyObject *where, PyObject *array);

/* Raises ValueError. `format` has a %R for the array's shape and one for the expected shape. */
bool fail_on_shape(const char *format, PyArrayObject *array, int rank, const npy_intp *expected);

/* The same, with another exception. */
bool fail_on_shapes(PyObject *exception, const char *format, PyArrayObject *array, int rank, const npy_intp *expected);

/* In each result, before any mask. In floating point, which cannot overflow. */
double reduced_count(const array_call *call);

/* Lets other threads run if a call of the library with this request may take long. Cannot fail. */
PyThreadState *release_gil(const tr_request *request);

/* Undoes release_gil once that call has returned `status`, and then acts as check_status. */
bool take_gil(PyThreadState *saved, tr_status status);

/* Gives a RuntimeWarning, unless the call is quiet. */
bool warn_unless_quiet(const arguments *given, const char *message);

/* tr_reduce, without the GIL if it may take long. `fewest` is NULL, or as for tr_reduce_counting. */
bool run(const tr_request *request, const void *input, const void *mask, void *output, int64_t *fewest);

#endif
