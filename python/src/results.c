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

bool insert_axis(result_layout *layout, int place, int64_t size)
{
    if (layout->rank == TR_MAX_RANK)
        return FAIL(PyExc_ValueError, "the result would have more than %d axes", TR_MAX_RANK);
    for (int i = layout->rank++; i > 0; i--) {
        layout->order[i] = layout->order[i - 1] + (layout->order[i - 1] >= place);
        if (i > place)
            layout->shape[i] = layout->shape[i - 1];
    }
    layout->order[0] = place;
    layout->shape[place] = (npy_intp)size;
    return true;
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

bool can_write_directly(PyArrayObject *out, element_type type, PyArrayObject *const *operands, int count)
{
    for (int axis = 0; axis < PyArray_NDIM(out); axis++)
        if (PyArray_DIM(out, axis) > 1 && llabs(PyArray_STRIDE(out, axis)) < PyArray_ITEMSIZE(out))
            return false;
    for (int i = 0; i < count; i++)
        if (operands[i] && may_overlap(out, operands[i]))
            return false;
    return same_element_type(element_type_of(PyArray_DESCR(out)), type) && PyArray_ISNOTSWAPPED(out);
}

PyArrayObject *make_result(const arguments *given, tr_dtype dtype, const result_layout *layout)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    PyArrayObject *out = (PyArrayObject *)given->of[ARG_OUT];
    if (out) {
        PyArrayObject *operands[] = {input, (PyArrayObject *)given->of[ARG_WHERE],
                                     (PyArrayObject *)given->of[ARG_WEIGHTS], (PyArrayObject *)given->of[ARG_LABELS]};
        if (!check_out(out, layout))
            return NULL;
        if (can_write_directly(out, (element_type){dtype, false}, operands, sizeof operands / sizeof(PyArrayObject *)))
            return (PyArrayObject *)Py_NewRef((PyObject *)out);
    }
    if (given->for_torch && !given->of[ARG_DTYPE])
        dtype = torch_result_type(&(tr_request){.dtype = real_type_of((PyObject *)input)}, dtype);
    PyArray_Descr *descr = descr_of((element_type){dtype, false});
    PyObject *result = descr ? new_result(descr, layout, given->for_torch && torch_can_allocate(input)) : NULL;
    Py_XDECREF((PyObject *)descr);
    return (PyArrayObject *)result;
}

void describe_output(array_call *call, PyArrayObject *result, int leading)
{
    for (int axis = 0, kept = 0; axis < call->request.rank; axis++)
        if (!has_axis(&call->reduced, axis)) {
            call->output_strides[kept] = PyArray_STRIDE(result, leading + (call->keepdims ? axis : kept));
            kept++;
        }
    call->request.output_strides = call->output_strides;
}

PyObject *hand_over(PyObject *result, PyObject *out, bool always_array)
{
    if (!result || result == out || (always_array && !out))
        return result;
    if (!out && PyArray_Check(result))
        return PyArray_Return((PyArrayObject *)result);
    PyObject *handed = NULL;
    if (out) {
        handed = call_glue("store", result, out);
    } else {
        PyObject *first = hand_over(Py_NewRef(PyTuple_GetItem(result, 0)), NULL, false);
        handed =
            first ? Py_BuildValue("NN", first, hand_over(Py_NewRef(PyTuple_GetItem(result, 1)), NULL, false)) : NULL;
    }
    Py_DECREF(result);
    return handed;
}
