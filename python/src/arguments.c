#include "arguments.h"

#include <math.h>

static bool is_integer(PyObject *value)
{
    return PyLong_CheckExact(value) || (!PyBool_Check(value) && !PyArray_IsScalar(value, Bool) && PyIndex_Check(value));
}

static bool read_axis(PyObject *value, Py_ssize_t *axis)
{
    if (!is_integer(value))
        return FAIL(PyExc_TypeError, "an axis must be an integer, not %R", value);
    *axis = PyNumber_AsSsize_t(value, PyExc_OverflowError);
    return *axis != -1 || !PyErr_Occurred();
}

static bool add_axis(Py_ssize_t given, int rank, axis_list *reduced)
{
    if (given < -rank || given >= rank) {
        PyObject *type = import_from("numpy.exceptions", "AxisError");
        PyObject *error = type ? PyObject_CallFunction(type, "ni", given, rank) : NULL;
        if (error)
            PyErr_SetObject(type, error);
        Py_XDECREF(error);
        Py_XDECREF(type);
        return false;
    }
    const int axis = (int)(given < 0 ? given + rank : given);
    if (has_axis(reduced, axis))
        return FAIL(PyExc_ValueError, "duplicate value in 'axis': axis %d is named twice", axis);
    reduced->set |= (uint64_t)1 << axis;
    reduced->axes[reduced->count++] = axis;
    return true;
}

static bool add_axes(PyObject *sequence, int rank, axis_list *reduced)
{
    PyObject *tuple = PySequence_Tuple(sequence);
    bool ok = tuple != NULL;
    for (Py_ssize_t i = 0, axis = 0; ok && i < PyTuple_Size(tuple); i++)
        ok = read_axis(PyTuple_GetItem(tuple, i), &axis) && add_axis(axis, rank, reduced);
    Py_XDECREF(tuple);
    return ok;
}

bool parse_axes(const operator_info *info, PyObject *axis, int rank, axis_list *reduced)
{
    reduced->count = 0;
    reduced->set = 0;
    if (!axis) {
        for (int i = 0; i < rank; i++)
            add_axis(i, rank, reduced);
        return true;
    }
    if (!PyLong_CheckExact(axis) && (PyTuple_Check(axis) || PyList_Check(axis)))
        return add_axes(axis, rank, reduced);
    Py_ssize_t single = 0;
    if (!read_axis(axis, &single))
        return false;
    /* NumPy lets a scalar be reduced along a bare 0 or -1, except by its averages. */
    if (rank == 0 && (single == 0 || single == -1) && info && !(info->traits & TR_AVERAGES))
        return true;
    return add_axis(single, rank, reduced);
}

bool parse_flag(const arguments *given, parameter role, bool *flag)
{
    PyObject *value = given->of[role];
    if (value && !PyIndex_Check(value) && !PyArray_IsScalar(value, Bool))
        return FAIL(PyExc_TypeError, "%s must be a bool, not %R", parameters[role].name, value);
    const int truth = value ? PyObject_IsTrue(value) : 0;
    *flag = truth > 0;
    return truth >= 0;
}

bool parse_integer(const arguments *given, parameter role, int64_t *integer)
{
    PyObject *value = given->of[role];
    if (!value)
        return true;
    if (!is_integer(value))
        return FAIL(PyExc_TypeError, "%s must be an integer, not %R", parameters[role].name, value);
    int overflow = 0;
    *integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow)
        return FAIL(PyExc_OverflowError, "%s is %R, which does not fit in 64 bits", parameters[role].name, value);
    return *integer != -1 || !PyErr_Occurred();
}

bool parse_name(const arguments *given, parameter role, const char **name)
{
    PyObject *value = given->of[role];
    if (!value)
        return true;
    if (!PyUnicode_Check(value))
        return FAIL(PyExc_TypeError, "%s must be a string, not %R", parameters[role].name, value);
    return PyArg_Parse(value, "s", name);
}

bool parse_scalar(const arguments *given, parameter role, tr_dtype dtype, scalar *value)
{
    const element_type type = {dtype, false};
    PyArray_Descr *descr = descr_of(type);
    bool ok = descr && PyArray_Pack(descr, value->bytes, given->of[role]) == 0;
    if (ok && is_whole(type)) {
        PyObject *stored = PyArray_Scalar(value->bytes, descr, NULL);
        ok = stored && PyObject_RichCompareBool(stored, given->of[role], Py_EQ) == 1;
        Py_XDECREF(stored);
    }
    Py_XDECREF((PyObject *)descr);
    if (ok || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_ValueError)))
        return ok;
    PyErr_Clear();
    return FAIL(PyExc_ValueError, "%s is %R, which %s cannot hold", parameters[role].name, given->of[role],
                tr_dtype_name(dtype));
}

static bool read_number(const arguments *given, parameter role, double *number)
{
    *number = given->of[role] ? PyFloat_AsDouble(given->of[role]) : 0;
    if (!PyErr_Occurred())
        return !isnan(*number) || FAIL(PyExc_ValueError, "%s cannot be NaN", parameters[role].name);
    if (PyErr_ExceptionMatches(PyExc_TypeError))
        PyErr_Format(PyExc_TypeError, "%s must be a real number, not %R", parameters[role].name, given->of[role]);
    return false;
}

bool parse_ddof(const arguments *given, double *ddof)
{
    if (!read_number(given, ARG_DDOF, ddof))
        return false;
    if (!given->of[ARG_CORRECTION])
        return true;
    if (*ddof != 0)
        return FAIL(PyExc_ValueError, "ddof and correction can't be provided simultaneously.");
    return read_number(given, ARG_CORRECTION, ddof);
}

bool parse_order(const arguments *given, double *order)
{
    *order = 2;
    return !given->of[ARG_ORD] || given->of[ARG_ORD] == Py_None || read_number(given, ARG_ORD, order);
}

bool find_norm(double order, tr_norm *norm)
{
    static const double orders[] = {
        [TR_NORM_2] = 2, [TR_NORM_0] = 0, [TR_NORM_1] = 1, [TR_NORM_INF] = INFINITY, [TR_NORM_MINUS_INF] = -INFINITY};
    for (size_t candidate = 0; candidate < sizeof orders / sizeof *orders; candidate++)
        if (orders[candidate] == order) {
            *norm = (tr_norm)candidate;
            return true;
        }
    return false;
}
