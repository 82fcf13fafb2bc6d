/* The form of a served result: its order in memory, and its type. Ours follows the input's order, as the results of
 * NumPy's ufuncs do. */
#include <math.h>
#include <stdlib.h>

#include "accelerate.h"
#include "call.h"

/* An axis of length 1, like one that is broadcast, has the step 0 and no place in the order. */
static int64_t step_of(PyArrayObject *input, const int64_t *strides, int axis)
{
    return PyArray_DIM(input, axis) > 1 ? llabs(strides[axis]) : 0;
}

/* Whether no axis is the faster of a pair by one list of strides and not by the other. */
static bool agree(PyArrayObject *input, const int64_t *first, const int64_t *second)
{
    for (int i = 0; i < PyArray_NDIM(input); i++)
        for (int j = 0; j < i; j++) {
            const int64_t steps[] = {step_of(input, first, j), step_of(input, first, i), step_of(input, second, j),
                                     step_of(input, second, i)};
            if (steps[0] && steps[1] && steps[2] && steps[3] && (steps[0] < steps[1]) != (steps[2] < steps[3]))
                return false;
        }
    return true;
}

static bool agrees_with_input(PyObject *operand, PyArrayObject *input, const int64_t *strides)
{
    int64_t others[TR_MAX_RANK];
    return !operand || !broadcast((PyArrayObject *)operand, input, others) || agree(input, strides, others);
}

static bool has_one_q(const arguments *given)
{
    return PyArray_IsPythonNumber(given->of[ARG_Q]);
}

verdict judge_order(const numpy_function *function, const arguments *given)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    PyObject *axis = given->of[ARG_AXIS];
    const int rank = PyArray_NDIM(input);
    const Py_ssize_t reduced = !axis ? rank : PyTuple_CheckExact(axis) ? PyTuple_Size(axis) : 1;
    const bool keeps_shape = axis && (function->habits & KEEPS_SHAPE);
    if (rank - (keeps_shape ? 0 : reduced) < 2 || (function->habits & (GIVES_C_ORDER | Q_IS_FASTEST)))
        return SERVED;

    int64_t strides[TR_MAX_RANK] = {0};
    int64_t c_order[TR_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++) {
        strides[i] = PyArray_STRIDE(input, i);
        c_order[i] = rank - i;
        /* NumPy places a broadcast axis according to the copies that it makes on the way. */
        if (strides[i] == 0 && PyArray_DIM(input, i) > 1)
            return OTHER_ORDER;
    }
    const bool needs_c_order = (function->habits & ORDER_VARIES) || ((function->habits & MERGES_AXES) && reduced > 1);
    PyObject *weights = given->of[ARG_WEIGHTS];
    const bool is_known =
        (!needs_c_order || agree(input, strides, c_order)) && agrees_with_input(given->of[ARG_WHERE], input, strides) &&
        agrees_with_input(given->of[ARG_MEAN], input, strides) &&
        (!weights || PyArray_NDIM((PyArrayObject *)weights) < rank || agrees_with_input(weights, input, strides));
    return is_known ? SERVED : OTHER_ORDER;
}

/* Consumes `array`, which may be NULL, and returns a view with its axis `first` in front and the others following it
 * in a cycle. */
static PyObject *rotate_axes(PyObject *array, int first)
{
    if (!array)
        return NULL;
    npy_intp axes[TR_MAX_RANK];
    PyArray_Dims order = {axes, PyArray_NDIM((PyArrayObject *)array)};
    for (int i = 0; i < order.len; i++)
        axes[i] = (first + i) % order.len;
    PyObject *view = PyArray_Transpose((PyArrayObject *)array, &order);
    Py_DECREF(array);
    return view;
}

/* Consumes `array`, which may be NULL. */
static PyObject *in_c_order(PyObject *array)
{
    if (!array || PyArray_IS_C_CONTIGUOUS((PyArrayObject *)array))
        return array;
    PyObject *copy = PyArray_NewCopy((PyArrayObject *)array, NPY_CORDER);
    Py_DECREF(array);
    return copy;
}

PyObject *match_order(const numpy_function *function, const arguments *given, PyObject *result)
{
    if (!(function->habits & (GIVES_C_ORDER | Q_IS_FASTEST)) || !PyArray_Check(result))
        return result;
    if (!(function->habits & Q_IS_FASTEST) || has_one_q(given))
        return in_c_order(result);
    const int last = PyArray_NDIM((PyArrayObject *)result) - 1;
    return rotate_axes(in_c_order(rotate_axes(result, 1)), last);
}

static bool begins_with_nan(PyObject *result)
{
    PyArrayObject *array = (PyArrayObject *)result;
    return PyArray_Check(result) && PyArray_TYPE(array) == NPY_DOUBLE && isnan(*(const double *)PyArray_DATA(array));
}

PyObject *match_type(const numpy_function *function, const arguments *given, PyObject *result)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    void *type = NULL;
    if (result && (function->habits & KEEPS_TYPE) && PyArray_ISSIGNED(input))
        type = PyArray_DESCR(input)->typeobj;
    if (result && (function->habits & NAN_SETS_TYPE) && !has_one_q(given) && begins_with_nan(result))
        type = PyArray_DESCR(input);
    if (!type)
        return result;
    PyObject *cast = PyObject_CallMethod(result, "astype", "O", type);
    Py_DECREF(result);
    return cast;
}
