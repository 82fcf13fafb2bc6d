#include "slices.h"

#include <math.h>
#include <string.h>

#include "states.h"

/* The library's -inf norm of a slice that the mask empties is inf, like that of a slice of infinities. So this reduces
 * the mask too. It is not expanded along the axes that it is broadcast over, unless the outcome goes into a state. */
static bool check_mask_leaves_elements(const reduction *r)
{
    static const bool included = true;
    int64_t shape[TR_MAX_RANK];
    int64_t strides[TR_MAX_RANK];
    size_t count = 1;
    for (int axis = 0; axis < r->call.request.rank; axis++) {
        strides[axis] = r->call.mask ? r->call.mask_strides[axis] : 0;
        shape[axis] = strides[axis] == 0 && r->call.shape[axis] > 0 && !r->walk ? 1 : r->call.shape[axis];
        count *= has_axis(&r->call.reduced, axis) ? 1 : (size_t)shape[axis];
    }
    const tr_request request = {.op = TR_ANY,
                                .dtype = TR_BOOL,
                                .rank = r->call.request.rank,
                                .shape = shape,
                                .axes = r->call.reduced.axes,
                                .axis_count = r->call.reduced.count,
                                .strides = strides};
    const void *mask = r->call.mask ? PyArray_DATA(r->call.mask) : &included;
    char *filled = PyMem_Malloc(count);
    if (!filled)
        return FAIL(PyExc_MemoryError, "cannot allocate %zu bytes", count);
    const bool ok = r->walk ? act_on_state(r->walk, &request, mask, NULL, filled, 1, NULL)
                            : run(&request, mask, NULL, filled, NULL);
    const bool has_empty = ok && !changes_states(r->walk) && !r->is_quiet && memchr(filled, 0, count);
    PyMem_Free(filled);
    return has_empty ? FAIL(PyExc_ValueError, "a slice has no elements, so its -inf norm is not defined") : ok;
}

/* The warning names the user's line, which for an accumulator is two frames further out. */
static bool warn(const reduction *r, const char *message)
{
    return PyErr_WarnEx(PyExc_RuntimeWarning, message, r->walk ? 3 : 1) == 0;
}

static bool warn_if_too_few(const reduction *r, double count)
{
    if (r->is_quiet || count > fmax(r->call.request.ddof, 0))
        return true;
    return warn(r, r->traits & TR_TAKES_DDOF ? "Degrees of freedom <= 0 for slice." : "Mean of empty slice");
}

bool check_slices_before(const reduction *r)
{
    if (r->call.request.norm == TR_NORM_MINUS_INF &&
        (r->walk || (!r->is_quiet && (r->call.mask || reduced_count(&r->call) == 0))))
        return check_mask_leaves_elements(r);
    if (r->walk)
        return true;
    if ((r->traits & TR_INDEXES) && reduced_count(&r->call) == 0)
        return FAIL(PyExc_ValueError, "attempt to get %s of an empty sequence: a reduced axis has size 0",
                    tr_op_name(r->info->row->plain));
    return !(r->traits & TR_AVERAGES) || needs_counting(r) || warn_if_too_few(r, reduced_count(&r->call));
}

bool needs_counting(const reduction *r)
{
    return (r->traits & TR_AVERAGES) && !r->is_quiet &&
           (r->call.mask || r->walk || r->weights || (r->traits & TR_SKIPS_NAN));
}

bool may_choose_nothing(const reduction *r)
{
    if (r->is_quiet || r->call.request.fill_index)
        return false;
    if (r->traits & TR_INDEXES)
        return r->call.mask || r->walk || (r->traits & TR_SKIPS_NAN);
    return gives_element(r->info) && (r->traits & TR_SKIPS_NAN);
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
    PyObject *value = run(&request, PyArray_DATA(array), NULL, bits.bytes, NULL)
                          ? PyArray_Scalar(bits.bytes, PyArray_DESCR(array), NULL)
                          : NULL;
    const bool ok = value && find_extreme(r, op, value, extreme);
    Py_XDECREF(value);
    return ok;
}

bool check_slices_after(const reduction *r, PyObject *result)
{
    if (needs_counting(r) && r->fewest == 0 && r->call.request.weight_dtype && !r->weights_are_implied)
        return r->info->traits & TR_SKIPS_NAN
                   ? warn(r, "Mean of empty slice, or of weights that sum to zero")
                   : FAIL(PyExc_ZeroDivisionError,
                          "Weights sum to zero, can't be normalized; nanaverage would give NaN for such a slice");
    if (needs_counting(r))
        return warn_if_too_few(r, (double)r->fewest);
    if (!may_choose_nothing(r))
        return true;
    /* Where there was nothing to choose, the library gives the index -1 or the element NaN. */
    double extreme = 0;
    if (!find_extreme(r, TR_MIN, result, &extreme))
        return false;
    if (!(r->traits & TR_INDEXES))
        return !isnan(extreme) || warn(r, "All-NaN slice encountered");
    const char *cause = !(r->traits & TR_SKIPS_NAN) ? "`where` leaves a slice with no element to choose"
                        : r->call.mask || r->walk   ? "All-NaN or fully excluded slice encountered"
                                                    : "All-NaN slice encountered";
    return extreme >= 0 || FAIL(PyExc_ValueError, "%s, so %s has no index to give", cause, r->info->name);
}
