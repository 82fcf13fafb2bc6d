#include "slices.h"

#include <math.h>
#include <string.h>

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

static bool warn(const char *message)
{
    return PyErr_WarnEx(PyExc_RuntimeWarning, message, 1) == 0;
}

static bool warn_of_short_slice(const reduction *r)
{
    return warn(r->traits & TR_TAKES_DDOF ? "Degrees of freedom <= 0 for slice." : "Mean of empty slice");
}

static double too_few(const reduction *r)
{
    return r->request.ddof > 0 ? r->request.ddof : 0;
}

bool check_slices_before(const reduction *r)
{
    if ((r->traits & TR_INDEXES) && reduced_count(r) == 0)
        return FAIL(PyExc_ValueError, "attempt to get %s of an empty sequence: a reduced axis has size 0",
                    tr_op_name(r->info->row->plain));
    const bool takes_least = r->request.norm == TR_NORM_MINUS_INF;
    if (r->is_partial || result_may_show_short_slices(r) || !(takes_least || (r->traits & TR_AVERAGES)))
        return true;
    bool is_short = reduced_count(r) <= too_few(r);
    if (r->mask && !mask_empties_a_slice(r, &is_short))
        return false;
    if (is_short && takes_least)
        return FAIL(PyExc_ValueError, "a slice has no elements, so its -inf norm is not defined");
    return !is_short || warn_of_short_slice(r);
}

bool result_may_show_short_slices(const reduction *r)
{
    if (r->is_partial)
        return false;
    if (r->traits & TR_SKIPS_NAN)
        return gives_element(r->info) || (r->traits & (TR_AVERAGES | TR_INDEXES));
    return r->mask && (r->traits & (TR_TAKES_DDOF | TR_INDEXES));
}

/* NaN if any value is, and 0 if there are none. */
static bool find_extreme(const reduction *r, tr_op op, PyObject *result, double *extreme)
{
    if (!PyArray_Check(result)) {
        *extreme = PyFloat_AsDouble(result);
        return !PyErr_Occurred();
    }
    PyArrayObject *array = (PyArrayObject *)result;
    int64_t shape[TR_MAX_RANK];
    int64_t strides[TR_MAX_RANK];
    const scalar zero = {0};
    tr_request request = {.op = op, .dtype = r->result_type.part, .initial = zero.bytes};
    describe_array(array, shape, strides, &request);
    scalar bits;
    PyObject *value = run(&request, PyArray_DATA(array), NULL, bits.bytes)
                          ? PyArray_Scalar(bits.bytes, PyArray_DESCR(array), NULL)
                          : NULL;
    const bool ok = value && find_extreme(r, op, value, extreme);
    Py_XDECREF(value);
    return ok;
}

/* An infinity among the elements gives the same results as a lack of them, so the glue looks at the input. */
static bool warn_if_short(const reduction *r, PyObject *result)
{
    PyObject *answer = call_module("tilereduce._slices", "has_short_slice", "OOKOdi", result, r->input,
                                   (unsigned long long)r->reduced.set, r->mask ? (PyObject *)r->mask : Py_True,
                                   too_few(r), (r->traits & TR_SKIPS_NAN) != 0);
    const bool ok = answer && (answer == Py_False || warn_of_short_slice(r));
    Py_XDECREF(answer);
    return ok;
}

bool check_slices_after(const reduction *r, PyObject *result)
{
    double extreme = 0;
    if (!result_may_show_short_slices(r))
        return true;
    if (!find_extreme(r, r->traits & TR_INDEXES ? TR_MIN : TR_MAX, result, &extreme))
        return false;
    if ((r->traits & TR_INDEXES) && extreme < 0)
        return FAIL(PyExc_ValueError, "%s, so %s has no index to give",
                    !r->mask                   ? "All-NaN slice encountered"
                    : r->traits & TR_SKIPS_NAN ? "All-NaN or fully excluded slice encountered"
                                               : "`where` leaves a slice with no element to choose",
                    r->info->name);
    if (gives_element(r->info))
        return !isnan(extreme) || warn("All-NaN slice encountered");
    /* Only the plain variances divide by zero. */
    const bool suspect = isnan(extreme) || (isinf(extreme) && !(r->traits & TR_SKIPS_NAN));
    return !suspect || warn_if_short(r, result);
}
