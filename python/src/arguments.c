#include "arguments.h"

#include <math.h>

const parameter_info parameters[PARAMETER_END] = {
    [ARG_A] = {"a", NULL, "array_like, or a pandas, xarray, Dask, PyTorch or JAX object\n    The elements to reduce."},
    [ARG_AXIS] = {"axis", "None", "int or sequence of ints, optional\n    The axes to reduce; by default, all."},
    [ARG_DTYPE] = {"dtype", "None", "dtype, optional\n    Cast each element to this type first, and return it."},
    [ARG_OUT] = {"out", "None",
                 "ndarray or PyTorch tensor, optional\n    Filled with the result, and returned. It may overlap `a`."},
    [ARG_KEEPDIMS] = {"keepdims", "False", "bool, optional\n    Keep the reduced axes, with length 1."},
    [ARG_INITIAL] = {"initial", "...", "scalar, optional\n    A value included once in every result."},
    [ARG_WHERE] = {"where", "True", "array_like of bool, optional\n    The elements to include, broadcast to `a`."},
    [ARG_DDOF] = {"ddof", "0", "float, optional\n    The divisor is the count of elements less this."},
    [ARG_MEAN] = {"mean", "None", "array_like, optional\n    The centres to measure from, shaped as with `keepdims`."},
    [ARG_CORRECTION] = {"correction", "None", "float, optional\n    The array API's name for `ddof`."},
    [ARG_ORD] = {"ord", "2", "float, optional\n    The order of the norm, which may be 0, negative or infinite."},
};

static PyObject *names[PARAMETER_END];
static PyObject *defaults[PARAMETER_END];
static PyObject *numpy_no_value;

bool init_arguments(void)
{
    for (int p = ARG_A; p < PARAMETER_END; p++) {
        names[p] = PyUnicode_InternFromString(parameters[p].name);
        if (!names[p])
            return false;
    }
    defaults[ARG_AXIS] = defaults[ARG_DTYPE] = defaults[ARG_OUT] = Py_None;
    defaults[ARG_KEEPDIMS] = Py_False;
    defaults[ARG_INITIAL] = Py_Ellipsis;
    defaults[ARG_WHERE] = Py_True;
    defaults[ARG_MEAN] = defaults[ARG_CORRECTION] = Py_None;
    /* Python has one object for each small integer. */
    defaults[ARG_DDOF] = PyLong_FromLong(0);
    defaults[ARG_ORD] = PyLong_FromLong(2);
    /* Wrappers of NumPy's functions pass this on for a keyword that they were not given. */
    numpy_no_value = PyObject_GetAttrString(numpy_module, "_NoValue");
    return numpy_no_value != NULL;
}

static parameter find_parameter(const parameter *list, PyObject *keyword)
{
    /* Keywords written in source code are interned, so identity nearly always finds them. */
    for (const parameter *p = list; *p; p++)
        if (names[*p] == keyword)
            return *p;
    while (*list && PyUnicode_Compare(names[*list], keyword) != 0)
        list++;
    return *list;
}

/* For the spellings of PyTorch, xarray and the command. */
static const char *hint_for(PyObject *keyword)
{
    static const char *const axis_names[] = {"dim", "dims", "axes"};
    for (size_t i = 0; i < sizeof axis_names / sizeof *axis_names; i++)
        if (PyUnicode_CompareWithASCIIString(keyword, axis_names[i]) == 0)
            return ". Did you mean 'axis'?";
    return PyUnicode_CompareWithASCIIString(keyword, "keepdim") == 0 ? ". Did you mean 'keepdims'?" : "";
}

bool parse_arguments(const operator_info *info, PyObject *const *values, Py_ssize_t count, PyObject *keywords,
                     arguments *given)
{
    const signature *expected = &info->signature;
    if (count > expected->positional_count)
        return FAIL(PyExc_TypeError, "%s() takes from 1 to %d positional arguments but %zd were given", info->name,
                    expected->positional_count, count);
    *given = (arguments){0};
    for (Py_ssize_t i = 0; i < count; i++)
        given->of[expected->parameters[i]] = values[i];
    const Py_ssize_t keyword_count = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < keyword_count; i++) {
        PyObject *keyword = PyTuple_GetItem(keywords, i);
        const parameter p = find_parameter(expected->parameters, keyword);
        if (!p)
            return FAIL(PyExc_TypeError, "%s() got an unexpected keyword argument %R%s", info->name, keyword,
                        hint_for(keyword));
        if (given->of[p])
            return FAIL(PyExc_TypeError, "%s() got multiple values for argument %R", info->name, keyword);
        given->of[p] = values[count + i];
    }
    if (!given->of[ARG_A])
        return FAIL(PyExc_TypeError, "%s() missing 1 required positional argument: 'a'", info->name);
    for (int p = ARG_AXIS; p < PARAMETER_END; p++)
        if (given->of[p] == defaults[p] || given->of[p] == numpy_no_value)
            given->of[p] = NULL;
    return true;
}

static bool read_axis(PyObject *value, Py_ssize_t *axis)
{
    if (!PyLong_CheckExact(value) && (PyBool_Check(value) || PyArray_IsScalar(value, Bool) || !PyIndex_Check(value)))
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
    if (rank == 0 && (single == 0 || single == -1) && !(info->traits & TR_AVERAGES))
        return true;
    return add_axis(single, rank, reduced);
}

bool parse_keepdims(PyObject *value, bool *keepdims)
{
    if (value && !PyIndex_Check(value) && !PyArray_IsScalar(value, Bool))
        return FAIL(PyExc_TypeError, "keepdims must be a bool, not %R", value);
    const int truth = value ? PyObject_IsTrue(value) : 0;
    *keepdims = truth > 0;
    return truth >= 0;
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
