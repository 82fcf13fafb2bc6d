/* moving, cumsum and nancumsum, on plain arrays. */
#include "scans.h"

#include <tilereduce/scan.h>

#include "families.h"
#include "results.h"
#include "working_type.h"

static PyArrayObject *make_same_shape(const arguments *given, array_call *call, tr_dtype dtype)
{
    result_layout layout;
    call->reduced.set = 0; /* The request still lists the axis to move along. */
    lay_out_result(&call->request, &call->reduced, false, &layout);
    PyArrayObject *result = make_result(given, dtype, &layout);
    if (result)
        describe_output(call, result, 0);
    return result;
}

static PyObject *compute_moving(const family_function *Py_UNUSED(self), const arguments *given)
{
    array_call call;
    call.request = (tr_request){.dtype = real_type_of(given->of[ARG_A])};
    if (!call.request.dtype)
        Py_RETURN_NOTIMPLEMENTED;
    const char *name = NULL;
    tr_window window = {.min_count_given = given->of[ARG_MIN_COUNT] != NULL};
    const operator_info *info = parse_name(given, ARG_OP, &name) ? find_operator(name) : NULL;
    if (!info || !describe_call(NULL, given, &call) || !parse_integer(given, ARG_WINDOW, &window.length) ||
        !parse_integer(given, ARG_MIN_COUNT, &window.min_count) || !parse_flag(given, ARG_CENTER, &window.center) ||
        !parse_ddof(given, &call.request.ddof))
        return NULL;
    call.request.op = info->op;

    tr_result_info described;
    if (!check_status(tr_describe_moving(&call.request, &window, &described)))
        return NULL;
    PyArrayObject *result = make_same_shape(given, &call, described.dtype);
    if (!result)
        return NULL;
    PyThreadState *saved = release_gil(&call.request);
    if (!take_gil(saved, tr_moving(&call.request, &window, PyArray_DATA(call.input), PyArray_DATA(result))))
        Py_CLEAR(result);
    return (PyObject *)result;
}

/* Leaves the request's `dtype` at TR_NO_DTYPE if the library lacks a type. */
static bool describe_cumsum(const arguments *given, tr_op op, array_call *call, tr_result_info *described)
{
    PyObject *axis = given->of[ARG_AXIS];
    element_type working = {real_type_of(given->of[ARG_A]), false};
    call->request = (tr_request){.op = op};
    if (!working.part)
        return true;
    const tr_dtype dtype = working.part;
    const bool casts = given->of[ARG_DTYPE] || given->of[ARG_OUT];
    if (casts && !find_working_type(given->of[ARG_DTYPE], given->of[ARG_OUT], NULL, &working))
        return false;
    if (!working.part || working.is_complex)
        return true;
    if (axis && (PyTuple_Check(axis) || PyList_Check(axis)))
        return FAIL(PyExc_TypeError, "axis must be an integer or None, not %R", axis);
    call->request.dtype = dtype;
    call->request.cast_to = casts ? working.part : TR_NO_DTYPE;
    if (!describe_call(find_operator("sum"), given, call))
        return false;
    if (!axis || call->request.rank == 0) {
        call->request.axes = NULL;
        call->request.axis_count = 0;
    }
    return check_status(tr_describe_cumsum(&call->request, described));
}

/* Makes the one axis of a flattened input, and describes it to the library as the input's axes in C order. */
static PyArrayObject *make_flat(const arguments *given, array_call *call, const tr_result_info *described)
{
    result_layout layout;
    layout.rank = 1;
    layout.shape[0] = (npy_intp)described->count;
    layout.order[0] = 0;
    PyArrayObject *result = make_result(given, described->dtype, &layout);
    if (!result || described->count == 0)
        return result;
    int64_t stride = PyArray_STRIDE(result, 0);
    for (int axis = call->request.rank - 1; axis >= 0; stride *= axis > 0 ? call->shape[axis] : 1, axis--)
        call->output_strides[axis] = stride;
    call->request.output_strides = call->output_strides;
    return result;
}

static PyObject *write_cumsum(const arguments *given, array_call *call, const tr_result_info *described,
                              const tr_carry *before)
{
    PyArrayObject *result =
        call->request.axes ? make_same_shape(given, call, described->dtype) : make_flat(given, call, described);
    if (!result)
        return NULL;
    PyThreadState *saved = release_gil(&call->request);
    if (!take_gil(saved,
                  tr_cumsum_chunk(&call->request, before, PyArray_DATA(call->input), PyArray_DATA(result), NULL)))
        Py_CLEAR(result);
    return (PyObject *)result;
}

static PyObject *compute_cumsum(const family_function *self, const arguments *given)
{
    array_call call;
    tr_result_info described;
    if (!describe_cumsum(given, (tr_op)self->variant, &call, &described))
        return NULL;
    return call.request.dtype ? write_cumsum(given, &call, &described, NULL) : Py_NewRef(Py_NotImplemented);
}

static PyObject *carry_past(array_call *call, const tr_carry *before, npy_intp series)
{
    const npy_intp shape[] = {series, sizeof(tr_carry) / sizeof(uint64_t)};
    PyArrayObject *after = (PyArrayObject *)PyArray_SimpleNew(2, shape, NPY_UINT64);
    if (!after)
        return NULL;
    PyThreadState *saved = release_gil(&call->request);
    if (!take_gil(saved, tr_cumsum_chunk(&call->request, before, PyArray_DATA(call->input), NULL, PyArray_DATA(after))))
        Py_CLEAR(after);
    return (PyObject *)after;
}

PyObject *cumsum_chunk(PyObject *Py_UNUSED(module), PyObject *args)
{
    arguments given = {0};
    PyObject *before = NULL;
    int skips_nan = 0;
    int wants_carries = 0;
    if (!PyArg_ParseTuple(args, "O!O!OpOp:_cumsum_chunk", &PyArray_Type, &given.of[ARG_A], &PyLong_Type,
                          &given.of[ARG_AXIS], &given.of[ARG_DTYPE], &skips_nan, &before, &wants_carries))
        return NULL;
    array_call call;
    tr_result_info described;
    if (!describe_cumsum(&given, skips_nan ? TR_NANSUM : TR_SUM, &call, &described))
        return NULL;
    if (!call.request.dtype)
        return PyErr_Format(PyExc_TypeError, "there is no running total of a chunk of %S",
                            PyArray_DESCR((PyArrayObject *)given.of[ARG_A]));

    npy_intp series = 1;
    for (int axis = 0; axis < call.request.rank; axis++)
        series *= has_axis(&call.reduced, axis) ? 1 : (npy_intp)call.shape[axis];
    PyArrayObject *carries =
        before == Py_None ? NULL : (PyArrayObject *)PyArray_FROMANY(before, NPY_UINT64, 2, 2, NPY_ARRAY_CARRAY_RO);
    if (!carries && before != Py_None)
        return NULL;
    const tr_carry *data = carries ? PyArray_DATA(carries) : NULL;
    PyObject *result = NULL;
    if (carries && (PyArray_DIM(carries, 0) != series || PyArray_DIM(carries, 1) * sizeof(uint64_t) != sizeof *data))
        PyErr_Format(PyExc_ValueError, "the chunk has %zd series, but the chunks before it had %zd", series,
                     PyArray_DIM(carries, 0));
    else
        result = wants_carries ? carry_past(&call, data, series) : write_cumsum(&given, &call, &described, data);
    Py_XDECREF((PyObject *)carries);
    return result;
}

#define CUMSUM_TEXT                                                                                                    \
    .returns = "array\n    Of the same kind and shape as `a`, or flat if `axis` is None.",                             \
    .parameters = {[ARG_AXIS] = "int, optional\n    The axis to add along; by default, `a` is flattened."}

const family_function scan_functions[] = {
    {"moving",
     "op, a, window, axis=-1, *, min_count, center, ddof",
     compute_moving,
     0,
     {.description = "A statistic of the window that ends at each element, or is centred on it.\n\n"
                     "No value outside a window changes its result, and the time does not grow\nwith the window.",
      .examples = ">>> tilereduce.moving('sum', [2, np.inf, 1, 1, 3], 2)\narray([nan, inf, inf,  2.,  4.])\n"
                  ">>> tilereduce.moving('nanmax', [1, np.nan, 3, 2], 3, min_count=1, center=True)\n"
                  "array([1., 3., 3., 3.])\n",
      .returns = "array\n    Of the same kind and shape as `a`, and of the type of its mean.",
      .parameters = {[ARG_OP] = "str or function of tilereduce\n"
                                "    'sum', 'mean', 'var', 'std', 'max', 'min' or a nan form of those.",
                     [ARG_AXIS] = "int, optional\n    The axis to move along.",
                     [ARG_MIN_COUNT] = "int, optional\n    A window with fewer elements gives NaN; by default, "
                                       "`window`.\n    A nan form counts only numbers."}}},
    {"cumsum",
     "a, axis, dtype, out",
     compute_cumsum,
     TR_SUM,
     {.description = "Running totals, like numpy.cumsum, each as accurate as sum would make it.",
      .examples = ">>> tilereduce.cumsum(np.full(2_000_000, 0.1, np.float32))[-1]\nnp.float32(200000.0)\n",
      CUMSUM_TEXT}},
    {"nancumsum",
     "a, axis, dtype, out",
     compute_cumsum,
     TR_NANSUM,
     {.description = "Running totals in which NaN counts as 0, like numpy.nancumsum.",
      .examples = ">>> tilereduce.nancumsum([1, np.nan, 2])\narray([1., 1., 3.])\n",
      CUMSUM_TEXT}},
    {0},
};
