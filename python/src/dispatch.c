#include "dispatch.h"

#include "composed.h"
#include "gpu.h"
#include "reduction.h"
#include "tensors.h"

static PyObject *fall_back(const operator_info *info, const arguments *given)
{
    PyObject *keywords = PyDict_New();
    for (int p = ARG_A; keywords && p < PARAMETER_END; p++)
        if (given->of[p] && PyDict_SetItemString(keywords, parameters[p].name, given->of[p]) < 0)
            Py_CLEAR(keywords);
    PyObject *result = keywords ? call_module("tilereduce._fallback", "reduce", "sO", info->name, keywords) : NULL;
    Py_XDECREF(keywords);
    return result;
}

static bool is_plain_data(PyObject *value)
{
    return PyList_CheckExact(value) || PyTuple_CheckExact(value) || PyFloat_CheckExact(value) ||
           PyLong_CheckExact(value) || PyBool_Check(value) || PyArray_CheckAnyScalarExact(value);
}

PyObject *as_array(const operator_info *info, parameter role, PyObject *value, bool *is_tensor)
{
    *is_tensor = false;
    if (PyArray_CheckExact(value))
        return Py_NewRef(value);
    if (role == ARG_OUT) {
        *is_tensor = !PyArray_Check(value);
        return call_glue("view_output", value, NULL);
    }
    /* As in NumPy's arithmetic, a Python number widens nothing. */
    if (role == ARG_MEAN && (PyFloat_CheckExact(value) || PyLong_CheckExact(value)))
        return Py_NewRef(value);
    if (is_plain_data(value))
        return PyArray_FromAny(value, role == ARG_WHERE ? PyArray_DescrFromType(NPY_BOOL) : NULL, 0, 0, 0, NULL);
    PyObject *view = view_tensor(value);
    *is_tensor = view != Py_None;
    if (*is_tensor)
        return view;
    Py_DECREF(view);
    if (role != ARG_A)
        return call_glue("convert_operand", value, NULL);
    PyObject *name = PyUnicode_FromString(info->name);
    view = name ? call_glue("convert", value, name) : NULL;
    Py_XDECREF(name);
    return view;
}

/* A call on its way to the library or to NumPy. */
typedef struct operands {
    arguments owned;       /* what was converted */
    arguments for_library; /* every operand an array */
    arguments for_numpy;   /* only tensors replaced */
    bool needs_numpy;
    bool may_use_gpu, uses_gpu; /* the caller sets the first; with the second, nothing has been converted */
} operands;

static bool convert_operands(const operator_info *info, const arguments *given, operands *call)
{
    static const parameter roles[] = {ARG_A, ARG_WHERE, ARG_OUT, ARG_MEAN};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        const parameter role = roles[i];
        if (!given->of[role])
            continue;
        bool is_tensor = false;
        PyObject *array = as_array(info, role, given->of[role], &is_tensor);
        if (!array)
            return false;
        call->owned.of[role] = call->for_library.of[role] = array;
        if (array == Py_NotImplemented) {
            call->uses_gpu = call->may_use_gpu && role == ARG_A;
            return call->uses_gpu ||
                   FAIL(PyExc_TypeError, "'%s' is on a GPU, and this call runs on the CPU", parameters[role].name);
        }
        if (array == Py_None)
            call->needs_numpy = true;
        else if (is_tensor)
            call->for_numpy.of[role] = array;
    }
    call->for_library.for_torch = !given->of[ARG_OUT] && is_torch_tensor(given->of[ARG_A]);
    if (!given->of[ARG_DTYPE] || call->for_numpy.of[ARG_A] == given->of[ARG_A])
        return true;
    PyObject *dtype = call_glue("numpy_dtype", given->of[ARG_DTYPE], given->of[ARG_A]);
    call->owned.of[ARG_DTYPE] = call->for_library.of[ARG_DTYPE] = call->for_numpy.of[ARG_DTYPE] = dtype;
    return dtype != NULL;
}

static PyObject *make_tensors(PyObject *result, PyObject *like)
{
    if (!PyTuple_Check(result))
        return make_tensor(result, like);
    PyObject *first = make_tensor(PyTuple_GetItem(result, 0), like);
    return first ? Py_BuildValue("NN", first, make_tensor(PyTuple_GetItem(result, 1), like)) : NULL;
}

static PyObject *reduce_or_fall_back(const operator_info *info, const arguments *for_library,
                                     const arguments *for_numpy, bool always_array)
{
    PyObject *result = reduce_or_compose(info, for_library, always_array);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return fall_back(info, for_numpy);
}

static PyObject *reduce_operands(const operator_info *info, const arguments *given, const operands *call)
{
    const bool gives_tensor = call->for_numpy.of[ARG_A] != given->of[ARG_A] && !given->of[ARG_OUT];
    PyObject *result = call->needs_numpy
                           ? fall_back(info, &call->for_numpy)
                           : reduce_or_fall_back(info, &call->for_library, &call->for_numpy, gives_tensor);
    const bool filled_tensor = given->of[ARG_OUT] && call->for_numpy.of[ARG_OUT] != given->of[ARG_OUT];
    if (!result || !(gives_tensor || filled_tensor))
        return result;
    PyObject *tensor = gives_tensor ? make_tensors(result, given->of[ARG_A]) : Py_NewRef(given->of[ARG_OUT]);
    Py_DECREF(result);
    return tensor;
}

static void release(operands *call)
{
    for (int p = ARG_A; p < PARAMETER_END; p++)
        Py_XDECREF(call->owned.of[p]);
}

PyObject *dispatch(const operator_info *info, const arguments *given)
{
    if (PyArray_CheckExact(given->of[ARG_A]) && !given->of[ARG_WHERE] && !given->of[ARG_OUT] && !given->of[ARG_MEAN])
        return reduce_or_fall_back(info, given, given, false);
    operands call = {.for_library = *given, .for_numpy = *given, .may_use_gpu = true};
    PyObject *result = NULL;
    if (convert_operands(info, given, &call))
        result = call.uses_gpu ? reduce_on_gpu(info, given) : reduce_operands(info, given, &call);
    release(&call);
    return result;
}

PyObject *reduce_quietly(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    const char *name = NULL;
    if (count < 1)
        return PyErr_Format(PyExc_TypeError, "_reduce_quietly() needs an operator");
    const operator_info *info = PyArg_Parse(values[0], "s", &name) ? find_operator(name) : NULL;
    arguments given;
    if (!info || !parse_arguments(info, values + 1, count - 1, keywords, &given))
        return NULL;
    given.is_quiet = true;
    operands call = {.for_library = given, .for_numpy = given};
    PyObject *result = NULL;
    if (convert_operands(info, &given, &call))
        result = call.needs_numpy ? Py_NewRef(Py_NotImplemented) : reduce_or_compose(info, &call.for_library, true);
    release(&call);
    return result;
}

PyObject *dispatch_explanation(const operator_info *info, const arguments *given, int cores)
{
    operands call = {.for_library = *given, .for_numpy = *given};
    PyObject *result = NULL;
    if (convert_operands(info, given, &call))
        result = call.needs_numpy ? Py_NewRef(Py_NotImplemented) : explain_array(info, &call.for_library, cores);
    release(&call);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return PyErr_Format(PyExc_TypeError,
                        "this call of %s has no plan: it is not one call of the engine on a plain array", info->name);
}
