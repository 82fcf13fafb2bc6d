#include "working_type.h"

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

/* Takes in the type of `operand`, if it is an array. A type that the library lacks leaves none. */
static bool widen(element_type *working, PyObject *operand)
{
    if (!operand || !PyArray_Check(operand) || !working->part)
        return true;
    const element_type other = element_type_of(PyArray_DESCR((PyArrayObject *)operand));
    if (other.part)
        return promote(*working, other, working);
    *working = other;
    return true;
}

bool find_working_type(PyObject *dtype, PyObject *out, PyObject *mean, element_type *working)
{
    return dtype ? read_dtype(dtype, working) : widen(working, out) && widen(working, mean);
}

bool check_out_type(const operator_info *info, unsigned traits, PyArrayObject *out)
{
    PyArray_Descr *descr = PyArray_DESCR(out);
    if ((traits & TR_INDEXES) && !PyArray_CanCastSafely(descr->type_num, NPY_INT64))
        return FAIL(PyExc_TypeError, "%s gives indices, so out cannot hold %S", info->name, descr);
    const bool needs_floats = (traits & TR_ROOTS) || ((traits & TR_SKIPS_NAN) && (traits & TR_AVERAGES));
    if (needs_floats && is_whole(element_type_of(descr)))
        return FAIL(PyExc_TypeError, "%s gives floats, so out cannot hold %S", info->name, descr);
    return true;
}

/* For a call whose keywords bring in other types. */
static bool choose_cast(reduction *r, PyObject *dtype, bool has_initial)
{
    const element_type input = r->input_type;
    /* An average of integers is float64 already, and a cast would lose their exact sum. */
    const bool exact = !dtype && (r->traits & TR_AVERAGES) && is_whole(input);
    element_type working = exact ? (element_type){TR_FLOAT64, false} : input;
    if (!find_working_type(dtype, (PyObject *)r->out, r->mean, &working))
        return false;
    if ((r->traits & TR_SKIPS_NAN) && (r->traits & TR_AVERAGES) && is_whole(working))
        return FAIL(PyExc_TypeError, "%s of floats needs a float dtype, not %R", r->info->name, dtype);
    if (!working.part || working.is_complex != input.is_complex ||
        ((r->traits & TR_CASTS_TO_FLOAT) && is_whole(working)))
        return true;
    /* Widening keeps the order of the elements, so it can follow a selection; but `initial` may need it first. */
    if (gives_element(r->info) && has_initial && working.part != input.part)
        return true;
    if ((r->traits & TR_TAKES_CAST) && !exact)
        r->call.request.cast_to = working.part;
    r->call.request.dtype = input.part;
    return true;
}

bool choose_types(reduction *r, PyObject *dtype, bool has_initial)
{
    const element_type input = r->input_type = element_type_of(PyArray_DESCR(r->call.input));
    r->traits = r->info->traits;
    if ((r->traits & TR_SKIPS_NAN) && is_whole(input))
        r->traits &= ~(unsigned)TR_SKIPS_NAN;
    if (!input.part || (input.is_complex && (r->traits & (TR_ADDS | TR_SKIPS_NAN)) != TR_ADDS))
        return true;
    if (r->out && !check_out_type(r->info, r->traits, r->out))
        return false;
    if ((dtype || r->out || r->mean) && !(gives_bool(r->info) || (r->traits & TR_INDEXES)))
        return choose_cast(r, dtype, has_initial);
    r->call.request.dtype = input.part;
    return true;
}
