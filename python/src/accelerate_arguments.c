/* The arguments that a gate serves. Our functions accept more than NumPy's, so each form is listed, and any other is
 * left to NumPy. An argument of a listed form may still be wrong, as an axis out of range is: ours then raises. */
#include <math.h>

#include "accelerate.h"

static bool is_integer(PyObject *value)
{
    return PyLong_CheckExact(value) || (PyArray_IsScalar(value, Integer) && !PyArray_IsScalar(value, Timedelta));
}

static bool is_number(PyObject *value)
{
    return PyFloat_CheckExact(value) || PyLong_CheckExact(value);
}

static bool is_served_axis(const numpy_function *function, PyObject *axis)
{
    return is_integer(axis) || (PyTuple_CheckExact(axis) && !(function->habits & ONE_AXIS) && PyTuple_Size(axis) > 0 &&
                                holds_only(axis, is_integer));
}

/* NumPy's versions disagree on whether a q that is a np.float64 widens the result. */
static bool is_served_q(PyObject *q, PyArrayObject *input)
{
    if (PyList_CheckExact(q) || PyTuple_CheckExact(q))
        return PySequence_Size(q) > 0 && holds_only(q, is_number);
    if (!PyArray_CheckExact(q))
        return is_number(q) || (Py_IS_TYPE(q, &PyDoubleArrType_Type) && PyArray_TYPE(input) != NPY_FLOAT &&
                                PyArray_TYPE(input) != NPY_HALF);
    PyArrayObject *array = (PyArrayObject *)q;
    return PyArray_NDIM(array) == 1 && PyArray_SIZE(array) > 0 &&
           (PyArray_TYPE(array) == NPY_DOUBLE || PyArray_TYPE(array) == NPY_INT64);
}

static bool is_end(PyObject *q)
{
    return PyLong_CheckExact(q) && (PyNumber_AsSsize_t(q, NULL) | 1) == 1;
}

/* Whether NumPy may take quantiles from the input as they are: by a method that does not interpolate, or for the
 * integers 0 and 1. */
static bool may_only_select(const arguments *given)
{
    PyObject *q = given->of[ARG_Q];
    return given->of[ARG_METHOD] || is_end(q) || (PyArray_Check(q) && PyArray_ISINTEGER((PyArrayObject *)q)) ||
           ((PyList_CheckExact(q) || PyTuple_CheckExact(q)) && holds_only(q, is_end));
}

/* NumPy takes weights of the input's shape, or of the shape of the axes as they are listed. */
static bool are_served_weights(const numpy_function *function, const arguments *given)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    PyArrayObject *weights = (PyArrayObject *)given->of[ARG_WEIGHTS];
    if (given->of[ARG_Q] || !PyArray_CheckExact((PyObject *)weights) || !is_served_type(PyArray_DESCR(weights)))
        return false;
    if (PyArray_SAMESHAPE(input, weights))
        return true;
    PyObject *axes = given->of[ARG_AXIS];
    const bool is_tuple = axes && PyTuple_CheckExact(axes);
    if (!axes || !is_served_axis(function, axes) || PyArray_NDIM(weights) != (is_tuple ? PyTuple_Size(axes) : 1))
        return false;
    const int rank = PyArray_NDIM(input);
    for (int i = 0; i < PyArray_NDIM(weights); i++) {
        const Py_ssize_t axis = PyNumber_AsSsize_t(is_tuple ? PyTuple_GetItem(axes, i) : axes, NULL);
        if (axis < -rank || axis >= rank || PyArray_DIM(input, (int)(axis + rank) % rank) != PyArray_DIM(weights, i))
            return false;
    }
    return true;
}

/* NumPy's functions differ in how a mean of another type than the variance's changes the result. */
static bool is_served_mean(const arguments *given)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    PyArrayObject *mean = (PyArrayObject *)given->of[ARG_MEAN];
    return !given->of[ARG_DTYPE] && PyArray_CheckExact((PyObject *)mean) && is_served_type(PyArray_DESCR(mean)) &&
           PyArray_TYPE(mean) == (PyArray_ISFLOAT(input) ? PyArray_TYPE(input) : NPY_DOUBLE);
}

/* Our other norms are computed with NumPy's help, and no quicker. */
static bool is_served_order(PyObject *order)
{
    const double value = is_number(order) ? PyFloat_AsDouble(order) : NAN;
    return value == 0 || value == 1 || value == 2 || isinf(value);
}

static bool is_served_argument(const numpy_function *function, const arguments *given, parameter role)
{
    PyObject *value = given->of[role];
    switch (role) {
    case ARG_AXIS:
        return is_served_axis(function, value);
    case ARG_KEEPDIMS:
        return PyBool_Check(value);
    case ARG_WHERE:
        return PyArray_CheckExact(value) && PyArray_TYPE((PyArrayObject *)value) == NPY_BOOL;
    case ARG_INITIAL:
        return is_number(value);
    case ARG_DDOF:
    case ARG_CORRECTION:
        return is_number(value) && PyFloat_AsDouble(value) >= 0;
    case ARG_MEAN:
        return is_served_mean(given);
    case ARG_ORD:
        return is_served_order(value);
    case ARG_Q:
        return is_served_q(value, (PyArrayObject *)given->of[ARG_A]);
    case ARG_METHOD:
        return PyUnicode_CheckExact(value);
    case ARG_OVERWRITE_INPUT:
        return PyBool_Check(value) && PyArray_ISWRITEABLE((PyArrayObject *)given->of[ARG_A]);
    case ARG_WEIGHTS:
        return are_served_weights(function, given);
    default:
        return false;
    }
}

/* An unsafe cast may draw a warning from NumPy. */
static verdict judge_dtype(const numpy_function *function, PyArrayObject *input, PyObject *dtype)
{
    PyArray_Descr *descr = NULL;
    if (!(PyType_Check(dtype) || PyArray_DescrCheck(dtype) || PyUnicode_CheckExact(dtype)))
        return OTHER_DTYPE;
    if (!PyArray_DescrConverter(dtype, &descr))
        return FAILED;
    const bool is_served = is_served_type(descr) && PyArray_CanCastSafely(PyArray_TYPE(input), descr->type_num) &&
                           (PyDataType_ISFLOAT(descr) || !(function->habits & NEEDS_FLOATS));
    Py_DECREF(descr);
    return is_served ? SERVED : OTHER_DTYPE;
}

verdict judge_arguments(const numpy_function *function, const arguments *given)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    if (PyArray_NDIM(input) == 0 || PyArray_SIZE(input) == 0)
        return NO_ELEMENTS;
    if ((function->habits & NO_BOOLS) && PyArray_ISBOOL(input))
        return OTHER_TYPE;
    if ((function->habits & MAY_SELECT) && (PyArray_ISBYTESWAPPED(input) || !PyArray_CheckExact((PyObject *)input)) &&
        may_only_select(given))
        return OTHER_ARGUMENT;
    if (given->of[ARG_OUT])
        return HAS_OUT;
    for (parameter role = ARG_A + 1; role < PARAMETER_END; role++)
        if (given->of[role] && role != ARG_DTYPE && !is_served_argument(function, given, role))
            return PyErr_Occurred() ? FAILED : OTHER_ARGUMENT;
    return given->of[ARG_DTYPE] ? judge_dtype(function, input, given->of[ARG_DTYPE]) : SERVED;
}
