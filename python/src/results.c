#include "results.h"

#include <stdlib.h>

#include "allocator.h"
#include "tensors.h"

void lay_out_result(const tr_request *request, const axis_list *reduced, bool keepdims, result_layout *layout)
{
    /* Axes of length 1 and broadcast axes say nothing about memory order, so they keep their places, and the others
     * are sorted by stride among the places left. */
    int places[TR_MAX_RANK];
    int64_t steps[TR_MAX_RANK];
    int sorted = 0;
    layout->rank = 0;
    for (int axis = 0; axis < request->rank; axis++) {
        const bool kept = !has_axis(reduced, axis);
        if (!kept && !keepdims)
            continue;
        const int place = layout->rank++;
        layout->shape[place] = kept ? (npy_intp)request->shape[axis] : 1;
        layout->order[place] = place;
        if (layout->shape[place] <= 1 || request->strides[axis] == 0)
            continue;
        const int64_t step = llabs(request->strides[axis]);
        int i = sorted++;
        places[i] = place;
        for (; i > 0 && steps[i - 1] < step; i--) {
            steps[i] = steps[i - 1];
            layout->order[places[i]] = layout->order[places[i - 1]];
        }
        steps[i] = step;
        layout->order[places[i]] = place;
    }
}

PyObject *new_result(PyArray_Descr *descr, const result_layout *layout, bool in_torch)
{
    /* Unsigned, so that a size that NumPy is about to refuse merely wraps. */
    size_t bytes = (size_t)PyDataType_ELSIZE(descr);
    npy_intp strides[TR_MAX_RANK];
    for (int i = layout->rank - 1; i >= 0; i--) {
        strides[layout->order[i]] = (npy_intp)bytes;
        bytes *= (size_t)layout->shape[layout->order[i]];
    }
    return (in_torch ? allocate_torch_array : allocate_array)(descr, layout->rank, layout->shape, strides, bytes);
}

bool fail_on_shape(const char *format, PyArrayObject *array, int rank, const npy_intp *expected)
{
    PyObject *has = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
    PyObject *needs = has ? PyArray_IntTupleFromIntp(rank, expected) : NULL;
    if (needs)
        PyErr_Format(PyExc_ValueError, format, has, needs);
    Py_XDECREF(has);
    Py_XDECREF(needs);
    return false;
}

bool check_out(PyArrayObject *out, const result_layout *layout)
{
    if (PyArray_NDIM(out) != layout->rank || !PyArray_CompareLists(PyArray_DIMS(out), layout->shape, layout->rank))
        return fail_on_shape("out has shape %R, but the result has shape %R", out, layout->rank, layout->shape);
    return PyArray_FailUnlessWriteable(out, "out") == 0;
}

typedef struct address_range {
    uintptr_t begin, end;
} address_range;

static address_range range_of(PyArrayObject *array)
{
    const uintptr_t first = (uintptr_t)PyArray_DATA(array);
    address_range range = {first, first + (uintptr_t)PyArray_ITEMSIZE(array)};
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        if (PyArray_DIM(array, axis) == 0)
            return (address_range){0, 0};
        const npy_intp stride = PyArray_STRIDE(array, axis);
        *(stride < 0 ? &range.begin : &range.end) += (uintptr_t)stride * (uintptr_t)(PyArray_DIM(array, axis) - 1);
    }
    return range;
}

static bool may_overlap(PyArrayObject *a, PyArrayObject *b)
{
    const address_range first = range_of(a);
    const address_range second = range_of(b);
    return first.begin < second.end && second.begin < first.end;
}

bool can_write_directly(PyArrayObject *out, element_type type, PyArrayObject *input, PyArrayObject *mask)
{
    for (int axis = 0; axis < PyArray_NDIM(out); axis++)
        if (PyArray_DIM(out, axis) > 1 && llabs(PyArray_STRIDE(out, axis)) < PyArray_ITEMSIZE(out))
            return false;
    return same_element_type(element_type_of(PyArray_DESCR(out)), type) && PyArray_ISNOTSWAPPED(out) &&
           !may_overlap(out, input) && !(mask && may_overlap(out, mask));
}
