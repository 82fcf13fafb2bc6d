#include "dispatch.h"

#include "composed.h"
#include "gpu.h"
#include "reduction.h"
#include "results.h"
#include "tensors.h"

/* The function that is called: one of the last two is set. */
typedef struct callee {
    const signature *signature;
    const operator_info *info;
    const family_function *function;
} callee;

static callee operator_callee(const operator_info *info)
{
    return (callee){&info->signature, info, NULL};
}

static callee member_callee(const family_member *member)
{
    return (callee){&member->signature, NULL, member->function};
}

static PyObject *fall_back(const callee *called, const arguments *given)
{
    PyObject *keywords = keywords_of(called->signature, given);
    const char *module = called->function ? "tilereduce._families" : "tilereduce._fallback";
    return keywords ? call_module(module, "reduce", "sN", called->signature->name, keywords) : NULL;
}

/* NumPy would drop the masks of a list of masked arrays. */
static bool is_no_subclass(PyObject *item)
{
    return PyFloat_CheckExact(item) || PyLong_CheckExact(item) || PyArray_CheckExact(item) || !PyArray_Check(item);
}

static bool is_plain_data(PyObject *value)
{
    if (PyList_CheckExact(value) || PyTuple_CheckExact(value))
        return holds_only(value, is_no_subclass);
    return PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
           PyArray_CheckAnyScalarExact(value);
}

PyObject *as_array(const char *function, parameter role, PyObject *value, bool *is_tensor)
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
    if (role == ARG_WHERE || role == ARG_MEAN)
        return call_glue("convert_operand", value, NULL);
    PyObject *name = PyUnicode_FromString(function);
    view = name ? call_glue("convert", value, name) : NULL;
    Py_XDECREF(name);
    return view;
}

/* The parameters that take arrays. */
static const parameter operand_roles[] = {ARG_A, ARG_WHERE, ARG_OUT, ARG_MEAN, ARG_WEIGHTS, ARG_LABELS};

/* A call on its way to the library or to NumPy. */
typedef struct operands {
    arguments owned;       /* what was converted */
    arguments for_library; /* every operand an array */
    arguments for_numpy;   /* only tensors replaced */
    bool needs_numpy;
    bool may_use_gpu, uses_gpu; /* the caller sets the first; with the second, nothing has been converted */
} operands;

static bool convert_operands(const callee *called, const arguments *given, operands *call)
{
    for (size_t i = 0; i < sizeof operand_roles / sizeof *operand_roles; i++) {
        const parameter role = operand_roles[i];
        if (!given->of[role])
            continue;
        bool is_tensor = false;
        PyObject *array = as_array(called->signature->name, role, given->of[role], &is_tensor);
        if (!array)
            return false;
        call->owned.of[role] = call->for_library.of[role] = array;
        if (array == Py_NotImplemented) {
            call->uses_gpu = call->may_use_gpu && role == ARG_A;
            return call->uses_gpu || FAIL(PyExc_TypeError, "'%s' is on a GPU, and this call of %s runs on the CPU",
                                          parameters[role].name, called->signature->name);
        }
        if (array == Py_None)
            call->needs_numpy = true;
        else if (is_tensor)
            call->for_numpy.of[role] = array;
    }
    if (given->of[ARG_OP]) {
        PyObject *op = name_of_function(given->of[ARG_OP]);
        call->owned.of[ARG_OP] = call->for_library.of[ARG_OP] = call->for_numpy.of[ARG_OP] = op;
        if (!op)
            return false;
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

/* Returns NotImplemented if the library has no kernel for the call. */
static PyObject *compute(const callee *called, const arguments *given, bool always_array)
{
    if (!called->function)
        return reduce_or_compose(called->info, given, always_array);
    PyObject *result = called->function->compute(called->function, given);
    return result == Py_NotImplemented ? result : hand_over(result, given->of[ARG_OUT], always_array);
}

static PyObject *reduce_or_fall_back(const callee *called, const arguments *for_library, const arguments *for_numpy,
                                     bool always_array)
{
    PyObject *result = compute(called, for_library, always_array);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return fall_back(called, for_numpy);
}

static PyObject *reduce_operands(const callee *called, const arguments *given, const operands *call)
{
    const bool gives_tensor = call->for_numpy.of[ARG_A] != given->of[ARG_A] && !given->of[ARG_OUT];
    PyObject *result = call->needs_numpy
                           ? fall_back(called, &call->for_numpy)
                           : reduce_or_fall_back(called, &call->for_library, &call->for_numpy, gives_tensor);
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

static PyObject *convert_and_reduce(const callee *called, const arguments *given)
{
    operands call = {.for_library = *given, .for_numpy = *given, .may_use_gpu = !called->function};
    PyObject *result = NULL;
    if (convert_operands(called, given, &call))
        result = call.uses_gpu ? reduce_on_gpu(called->info, given) : reduce_operands(called, given, &call);
    release(&call);
    return result;
}

static bool needs_no_conversion(const arguments *given)
{
    for (size_t i = 0; i < sizeof operand_roles / sizeof *operand_roles; i++) {
        PyObject *operand = given->of[operand_roles[i]];
        if (operand && !PyArray_CheckExact(operand))
            return false;
    }
    return !given->of[ARG_OP] || PyUnicode_CheckExact(given->of[ARG_OP]);
}

static PyObject *dispatch(callee called, const arguments *given)
{
    return needs_no_conversion(given) ? reduce_or_fall_back(&called, given, given, false)
                                      : convert_and_reduce(&called, given);
}

PyObject *dispatch_operator(const operator_info *info, const arguments *given)
{
    return dispatch(operator_callee(info), given);
}

PyObject *dispatch_member(const family_member *member, const arguments *given)
{
    return dispatch(member_callee(member), given);
}

PyObject *reduce_quietly(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    const char *name = NULL;
    if (count < 1)
        return PyErr_Format(PyExc_TypeError, "_reduce_quietly() needs a function's name");
    if (!PyArg_Parse(values[0], "s", &name))
        return NULL;
    const family_member *member = find_family_member(name);
    const operator_info *info = member ? NULL : find_operator(name);
    if (!member && !info)
        return NULL;
    const callee called = member ? member_callee(member) : operator_callee(info);
    arguments given;
    if (!parse_arguments(called.signature, values + 1, count - 1, keywords, &given))
        return NULL;
    given.is_quiet = true;
    operands call = {.for_library = given, .for_numpy = given};
    PyObject *result = NULL;
    if (convert_operands(&called, &given, &call))
        result = call.needs_numpy ? Py_NewRef(Py_NotImplemented) : compute(&called, &call.for_library, true);
    release(&call);
    return result;
}

PyObject *dispatch_explanation(const operator_info *info, const arguments *given, int cores)
{
    operands call = {.for_library = *given, .for_numpy = *given};
    PyObject *result = NULL;
    const callee called = operator_callee(info);
    if (convert_operands(&called, given, &call))
        result = call.needs_numpy ? Py_NewRef(Py_NotImplemented) : explain_array(info, &call.for_library, cores);
    release(&call);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return PyErr_Format(PyExc_TypeError,
                        "this call of %s has no plan: it is not one call of the engine on a plain array", info->name);
}
