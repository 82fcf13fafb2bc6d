#include "complex_parts.h"

#include <math.h>

#include "reduction.h"

/* The same memory as real numbers, with a last axis that holds the two parts. */
static PyObject *view_parts(composition *c, PyObject *array)
{
    PyObject *real = apply(c, "real", "(O){}", array);
    PyObject *column = apply(c, "expand_dims", "(Oi){}", array, -1);
    if (!column)
        return NULL;
    PyArray_Descr *descr = PyArray_DESCR((PyArrayObject *)real);
    return hold(c, PyArray_View((PyArrayObject *)column, (PyArray_Descr *)Py_NewRef((PyObject *)descr), NULL));
}

/* Makes the call's `axis` and `where` apply to the parts of `array`, whose axis is reduced if `joins_parts`. */
static bool aim_at_parts(composition *c, tr_op op, PyObject *array, bool joins_parts, arguments *call)
{
    const int rank = PyArray_NDIM((PyArrayObject *)array);
    axis_list reduced;
    if (!parse_axes(operator_of(op), call->of[ARG_AXIS], rank, &reduced))
        return false;
    npy_intp axes[TR_MAX_RANK];
    for (int i = 0; i < reduced.count; i++)
        axes[i] = reduced.axes[i];
    axes[reduced.count] = rank;
    call->of[ARG_AXIS] = hold(c, PyArray_IntTupleFromIntp(reduced.count + joins_parts, axes));
    if (call->of[ARG_WHERE] && call->of[ARG_AXIS] && check_where(call->of[ARG_WHERE], array))
        call->of[ARG_WHERE] = apply(c, "expand_dims", "(Oi){}", call->of[ARG_WHERE], -1);
    return !PyErr_Occurred();
}

static PyObject *drop_last_axis(composition *c, PyObject *array)
{
    return array == Py_None ? array : apply(c, "squeeze", "(Oi){}", array, -1);
}

bool leave_out_nans(composition *c, arguments *call)
{
    PyObject *array = call->of[ARG_A];
    PyObject *where = call->of[ARG_WHERE];
    if (where && !check_where(where, array))
        return false;
    PyObject *is_number = apply(c, "equal", "(OO){}", array, array);
    call->of[ARG_WHERE] = where ? apply(c, "logical_and", "(OO){}", is_number, where) : is_number;
    return call->of[ARG_WHERE] != NULL;
}

/* With no more than `ddof` elements, a part that has no spread is 0 / 0, which must not hide that the other is inf.
 * Such a NaN differs from that of a NaN or infinite element in that the part's mean is finite. */
static PyObject *keep_infinities(composition *c, PyObject *of_parts, PyObject *parts, const arguments *call)
{
    if (!call->walk) {
        PyObject *any = reduce_with(c, TR_ANY, apply(c, "isinf", "(O){}", of_parts), &(arguments){0});
        if (!any || PyObject_Not(any))
            return of_parts;
    }
    const arguments slices = same_slices(call);
    PyObject *means = reduce_with(c, TR_MEAN, parts, &slices);
    if (changes_states(call->walk))
        return means;
    PyObject *has_numbers = apply(c, "isfinite", "(O){}", means);
    PyObject *are_infinite = apply(c, "isinf", "(O){}", of_parts);
    PyObject *is_hidden = apply(c, "logical_and", "(OO){}", has_numbers, apply(c, "flip", "(Oi){}", are_infinite, -1));
    return apply(c, "where", "(OdO){}", is_hidden, INFINITY, of_parts);
}

/* The variances of the two parts add up, so their roots make a Euclidean norm, which cannot overflow on the way. */
PyObject *complex_variance(composition *c, tr_op op, bool is_root, PyObject *array, arguments call)
{
    double ddof = 0;
    if (PyErr_Occurred() || !parse_ddof(&call, &ddof) || !aim_at_parts(c, op, array, false, &call))
        return NULL;
    PyObject *parts = view_parts(c, array);
    PyObject *of_parts = reduce_with(c, op, parts, &call);
    /* One element has a spread only about a given mean. */
    if (ddof >= (call.of[ARG_MEAN] ? 1 : 2))
        of_parts = keep_infinities(c, of_parts, parts, &call);
    if (changes_states(call.walk))
        return of_parts;
    const arguments last_axis = {.of[ARG_AXIS] = of_parts ? hold(c, PyLong_FromLong(-1)) : NULL};
    return drop_last_axis(c, reduce_with(c, is_root ? TR_VECTOR_NORM : TR_SUM, of_parts, &last_axis));
}

PyObject *complex_euclidean_norm(composition *c, arguments call)
{
    PyObject *array = call.of[ARG_A];
    if (!aim_at_parts(c, TR_VECTOR_NORM, array, true, &call))
        return NULL;
    return drop_last_axis(c, reduce_with(c, TR_VECTOR_NORM, view_parts(c, array), &call));
}
