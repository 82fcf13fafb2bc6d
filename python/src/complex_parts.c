#include "complex_parts.h"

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
    return apply(c, "squeeze", "(Oi){}", array, -1);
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

/* The variances of the two parts add up, so their roots make a Euclidean norm, which cannot overflow on the way. */
PyObject *complex_variance(composition *c, tr_op op, bool is_root, PyObject *array, arguments call)
{
    if (PyErr_Occurred() || !aim_at_parts(c, op, array, false, &call))
        return NULL;
    PyObject *of_parts = reduce_with(c, op, view_parts(c, array), &call);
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
