#include "reduction.h"

#include <string.h>

#include "elements.h"
#include "insight.h"
#include "results.h"

/* Fewer elements take microseconds, and winning the GIL back from another thread can take milliseconds. */
enum { RELEASE_GIL_FROM_ELEMENTS = 1 << 15 };

/* Room for one value of any type. */
typedef struct scalar {
    _Alignas(double) char bytes[2 * sizeof(double)];
} scalar;

/* The request points at copies of the arrays' shapes and strides, which another thread could otherwise change. */
typedef struct reduction {
    const operator_info *info;
    PyArrayObject *input, *mask, *out;
    element_type input_type, result_type;
    axis_list reduced;
    bool keepdims;
    tr_request request;
    int64_t shape[TR_MAX_RANK], strides[TR_MAX_RANK], mask_strides[TR_MAX_RANK], output_strides[TR_MAX_RANK];
    scalar initial;
} reduction;

static bool read_dtype(PyObject *dtype, element_type *type)
{
    /* NumPy's reductions also take a class such as numpy.dtypes.Float32DType. */
    if (PyObject_TypeCheck(dtype, &PyArrayDTypeMeta_Type)) {
        PyObject *scalar_type = PyObject_GetAttrString(dtype, "type");
        PyArray_Descr *descr = scalar_type ? PyArray_DescrFromTypeObject(scalar_type) : NULL;
        if (descr)
            *type = element_type_of(descr);
        Py_XDECREF(scalar_type);
        Py_XDECREF((PyObject *)descr);
        return descr != NULL;
    }
    PyArray_Descr *descr = NULL;
    if (!PyArray_DescrConverter(dtype, &descr))
        return false;
    *type = element_type_of(descr);
    const bool ok = PyArray_ISNBO(descr->byteorder) ||
                    FAIL(PyExc_TypeError, "dtype selects a type and not a byte order, so it cannot be %R", descr);
    Py_DECREF(descr);
    return ok;
}

/* The common type of `out` and of what the operator works in anyway. */
static bool promote_with_out(const reduction *r, element_type usual, element_type *working)
{
    const element_type out_type = element_type_of(PyArray_DESCR(r->out));
    return !out_type.part || promote(usual, out_type, working);
}

/* Sets the request's types, leaving `dtype` at TR_NO_DTYPE if NumPy must do the work. */
static bool choose_types(reduction *r, const arguments *given)
{
    const unsigned traits = r->info->traits;
    const element_type input = r->input_type = element_type_of(PyArray_DESCR(r->input));
    if (!input.part || (input.is_complex && !(traits & ADDS)))
        return true;
    PyObject *dtype = given->of[ARG_DTYPE];
    if ((dtype || r->out) && !(traits & TESTS)) {
        /* An average of integers is float64 already, and a cast would lose their exact sum. */
        const bool exact = !dtype && (traits & AVERAGES) && (PyArray_ISINTEGER(r->input) || PyArray_ISBOOL(r->input));
        const element_type usual = exact ? (element_type){TR_FLOAT64, false} : input;
        element_type working = {TR_NO_DTYPE, false};
        if (!(dtype ? read_dtype(dtype, &working) : promote_with_out(r, usual, &working)))
            return false;
        if (!working.part || working.is_complex != input.is_complex)
            return true;
        /* Widening keeps the order of the elements, so it can follow a selection; but `initial` may need it first. */
        if ((traits & SELECTS) && given->of[ARG_INITIAL] && working.part != input.part)
            return true;
        if (!(traits & SELECTS) && !exact)
            r->request.cast_to = working.part;
    }
    r->request.dtype = input.part;
    return true;
}

static void describe_input(reduction *r)
{
    tr_request *request = &r->request;
    request->rank = PyArray_NDIM(r->input);
    for (int axis = 0; axis < request->rank; axis++) {
        r->shape[axis] = PyArray_DIM(r->input, axis);
        r->strides[axis] = PyArray_STRIDE(r->input, axis);
    }
    request->shape = r->shape;
    request->strides = r->strides;
    request->axes = r->reduced.axes;
    request->byte_swapped = PyArray_ISBYTESWAPPED(r->input);
}

static bool describe_mask(reduction *r)
{
    if (PyArray_TYPE(r->mask) != NPY_BOOL)
        return FAIL(PyExc_TypeError, "where must hold bools, not %S", PyArray_DESCR(r->mask));
    const int missing = r->request.rank - PyArray_NDIM(r->mask);
    bool fits = missing >= 0;
    for (int axis = 0; fits && axis < r->request.rank; axis++) {
        const npy_intp size = axis < missing ? 1 : PyArray_DIM(r->mask, axis - missing);
        fits = size == 1 || size == r->shape[axis];
        r->mask_strides[axis] = size == 1 ? 0 : PyArray_STRIDE(r->mask, axis - missing);
    }
    r->request.mask_strides = r->mask_strides;
    return fits || fail_on_shape("where has shape %R, which does not broadcast to %R", r->mask, PyArray_NDIM(r->input),
                                 PyArray_DIMS(r->input));
}

static bool reduces_nothing(const reduction *r)
{
    for (int i = 0; i < r->reduced.count; i++)
        if (r->shape[r->reduced.axes[i]] == 0)
            return true;
    return false;
}

static bool pack_initial(reduction *r, PyArray_Descr *descr, PyObject *value)
{
    r->request.initial = r->initial.bytes;
    return PyArray_Pack(descr, r->initial.bytes, value) == 0;
}

static bool read_initial(reduction *r, PyArray_Descr *descr, PyObject *initial)
{
    if (initial != Py_None)
        return pack_initial(r, descr, initial);
    if (r->mask || reduces_nothing(r))
        return FAIL(PyExc_ValueError, "%s with initial=None needs a first element, so it takes no %s", r->info->name,
                    r->mask ? "mask" : "empty axis");
    if (!(r->info->traits & ADDS))
        return true;
    /* Starting from the first element is the same as starting from -0. */
    PyObject *zero = r->result_type.is_complex ? PyComplex_FromDoubles(-0.0, -0.0) : PyFloat_FromDouble(-0.0);
    const bool ok = zero && pack_initial(r, descr, zero);
    Py_XDECREF(zero);
    return ok;
}

static bool run(const tr_request *request, const void *input, const void *mask, void *output)
{
    /* In floating point, which cannot overflow; an empty axis still leaves results to write. */
    double elements = 1;
    for (int axis = 0; axis < request->rank; axis++)
        elements *= request->shape[axis] ? (double)request->shape[axis] : 1;
    PyThreadState *saved = elements >= RELEASE_GIL_FROM_ELEMENTS ? PyEval_SaveThread() : NULL;
    const tr_status status = tr_reduce(request, input, mask, output);
    if (saved)
        PyEval_RestoreThread(saved);
    return check_status(status);
}

/* Whether the mask leaves some result with no element. The mask is not expanded along the axes it is broadcast over. */
static bool mask_empties_a_slice(const reduction *r, bool *empties)
{
    int64_t shape[TR_MAX_RANK];
    size_t count = 1;
    for (int axis = 0; axis < r->request.rank; axis++) {
        shape[axis] = r->mask_strides[axis] == 0 && r->shape[axis] > 0 ? 1 : r->shape[axis];
        count *= has_axis(&r->reduced, axis) ? 1 : (size_t)shape[axis];
    }
    const tr_request request = {.op = TR_ANY,
                                .dtype = TR_BOOL,
                                .rank = r->request.rank,
                                .shape = shape,
                                .axes = r->reduced.axes,
                                .axis_count = r->reduced.count,
                                .strides = r->mask_strides};
    char *filled = PyMem_Malloc(count);
    if (!filled)
        return FAIL(PyExc_MemoryError, "cannot allocate %zu bytes", count);
    const bool ok = run(&request, PyArray_DATA(r->mask), NULL, filled);
    *empties = ok && memchr(filled, 0, count);
    PyMem_Free(filled);
    return ok;
}

static bool warn_of_empty_slices(const reduction *r)
{
    bool empty = reduces_nothing(r);
    if (r->mask && !mask_empties_a_slice(r, &empty))
        return false;
    return !empty || PyErr_WarnEx(PyExc_RuntimeWarning, "Mean of empty slice", 1) == 0;
}

/* Where it can, makes the two parts of complex numbers a kept axis, so that one pass does both. */
static bool add_axis_of_parts(reduction *r)
{
    if (!r->input_type.is_complex || r->request.initial || r->request.rank == TR_MAX_RANK)
        return false;
    const int axis = r->request.rank++;
    r->shape[axis] = 2;
    r->strides[axis] = (int64_t)tr_dtype_size(r->input_type.part);
    r->mask_strides[axis] = 0;
    r->output_strides[axis - r->reduced.count] = (int64_t)tr_dtype_size(r->result_type.part);
    return true;
}

/* `output_strides` must be set. */
static bool compute(reduction *r, char *output)
{
    tr_request *request = &r->request;
    const char *input = PyArray_DATA(r->input);
    const void *mask = r->mask ? PyArray_DATA(r->mask) : NULL;
    if ((r->info->traits & AVERAGES) && !warn_of_empty_slices(r))
        return false;
    request->output_strides = r->output_strides;
    if (!r->input_type.is_complex || add_axis_of_parts(r))
        return run(request, input, mask, output);

    const size_t input_part = tr_dtype_size(r->input_type.part);
    const size_t result_part = tr_dtype_size(r->result_type.part);
    if (!run(request, input, mask, output))
        return false;
    if (request->initial)
        request->initial = r->initial.bytes + result_part;
    return run(request, input + input_part, mask, output + result_part);
}

static bool compute_into(reduction *r, PyArrayObject *target)
{
    for (int axis = 0, kept = 0; axis < r->request.rank; axis++)
        if (!has_axis(&r->reduced, axis)) {
            r->output_strides[kept] = PyArray_STRIDE(target, r->keepdims ? axis : kept);
            kept++;
        }
    return compute(r, PyArray_DATA(target));
}

static PyObject *deliver(reduction *r, PyArray_Descr *descr, bool always_array)
{
    result_layout layout;
    lay_out_result(&r->request, &r->reduced, r->keepdims, &layout);
    if (r->out) {
        if (!check_out(r->out, &layout))
            return NULL;
        if (can_write_directly(r->out, r->result_type, r->input, r->mask))
            return compute_into(r, r->out) ? Py_NewRef((PyObject *)r->out) : NULL;
    } else if (layout.rank == 0 && !always_array) {
        scalar value;
        return compute(r, value.bytes) ? PyArray_Scalar(value.bytes, descr, NULL) : NULL;
    }
    PyObject *result = new_result(descr, &layout);
    if (result && !compute_into(r, (PyArrayObject *)result))
        Py_CLEAR(result);
    if (!result || !r->out)
        return result;
    PyObject *out = call_glue("store", result, (PyObject *)r->out);
    Py_DECREF(result);
    return out;
}

/* The library says what type the result has; the keywords that it would insist on come later. */
static PyArray_Descr *find_result_type(reduction *r)
{
    const tr_request bare = {.op = r->request.op, .dtype = r->request.dtype, .cast_to = r->request.cast_to};
    tr_result_info result;
    if (!check_status(tr_describe_result(&bare, &result)))
        return NULL;
    r->result_type = (element_type){result.dtype, r->input_type.is_complex};
    return descr_of(r->result_type);
}

/* Returns the result's descriptor, or NotImplemented if the library has no kernel for the types. */
static PyObject *prepare(reduction *r, const operator_info *info, const arguments *given)
{
    /* Filled field by field, as clearing its arrays would be a good part of a small call's cost. */
    r->info = info;
    r->input = (PyArrayObject *)given->of[ARG_A];
    r->mask = (PyArrayObject *)given->of[ARG_WHERE];
    r->out = (PyArrayObject *)given->of[ARG_OUT];
    r->request = (tr_request){.op = info->op};
    if (!choose_types(r, given))
        return NULL;
    if (!r->request.dtype)
        return Py_NewRef(Py_NotImplemented);
    describe_input(r);
    if (!parse_axes(info, given->of[ARG_AXIS], r->request.rank, &r->reduced) ||
        !parse_keepdims(given->of[ARG_KEEPDIMS], &r->keepdims) || (r->mask && !describe_mask(r)))
        return NULL;
    r->request.axis_count = r->reduced.count;

    PyArray_Descr *descr = find_result_type(r);
    PyObject *initial = given->of[ARG_INITIAL];
    if (descr && initial && !read_initial(r, descr, initial))
        Py_CLEAR(descr);
    return (PyObject *)descr;
}

PyObject *reduce_array(const operator_info *info, const arguments *given, bool always_array)
{
    reduction r;
    PyObject *descr = prepare(&r, info, given);
    if (!descr || descr == Py_NotImplemented)
        return descr;
    PyObject *result = deliver(&r, (PyArray_Descr *)descr, always_array);
    Py_DECREF(descr);
    return result;
}

PyObject *explain_array(const operator_info *info, const arguments *given, int cores)
{
    reduction r;
    PyObject *descr = prepare(&r, info, given);
    if (!descr || descr == Py_NotImplemented)
        return descr;
    Py_DECREF(descr);
    /* Where the results go changes nothing that an explanation shows, so the output keeps its default strides. */
    add_axis_of_parts(&r);
    return explain_request(r.request, cores);
}
