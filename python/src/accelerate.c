#include "accelerate.h"

#include <string.h>

#include "composed.h"
#include "familiar.h"
#include "families.h"
#include "results.h"

#define AVERAGES (DOES_ARITHMETIC | NEEDS_FLOATS)
#define INDEXES (ONE_AXIS | GIVES_C_ORDER | KEEPS_CLASS)
#define QUANTILES (DOES_ARITHMETIC | NO_BOOLS | MAY_SELECT)
#define ALL_NAN "All-NaN slice encountered"
#define NO_FREEDOM "Degrees of freedom <= 0 for slice."

static const numpy_function numpy_functions[] = {
    {"sum", DOES_ARITHMETIC, NULL},
    {"nansum", DOES_ARITHMETIC, NULL},
    {"prod", DOES_ARITHMETIC, NULL},
    {"nanprod", DOES_ARITHMETIC, NULL},
    {"mean", AVERAGES, NULL},
    {"nanmean", AVERAGES, "Mean of empty slice"},
    {"var", AVERAGES, NULL},
    {"nanvar", AVERAGES, NO_FREEDOM},
    {"std", AVERAGES, NULL},
    {"nanstd", AVERAGES, NO_FREEDOM},
    {"max", 0, NULL},
    {"nanmax", LISTS_DIFFER, ALL_NAN},
    {"min", 0, NULL},
    {"nanmin", LISTS_DIFFER, ALL_NAN},
    {"any", 0, NULL},
    {"all", 0, NULL},
    {"count_nonzero", 0, NULL},
    {"argmax", INDEXES, NULL},
    {"nanargmax", INDEXES | RAISES_IF_EMPTY, NULL},
    {"argmin", INDEXES, NULL},
    {"nanargmin", INDEXES | RAISES_IF_EMPTY, NULL},
    {"ptp", DOES_ARITHMETIC | NO_BOOLS | KEEPS_TYPE, NULL},
    {"vector_norm", DOES_ARITHMETIC | MERGES_AXES, NULL},
    {"average", DOES_ARITHMETIC, NULL},
    {"cumsum", DOES_ARITHMETIC | ONE_AXIS | KEEPS_SHAPE, NULL},
    {"nancumsum", DOES_ARITHMETIC | ONE_AXIS | KEEPS_SHAPE, NULL},
    {"median", DOES_ARITHMETIC | MERGES_AXES, NULL},
    {"nanmedian", DOES_ARITHMETIC | NO_BOOLS | ORDER_VARIES, ALL_NAN},
    {"quantile", QUANTILES | GIVES_C_ORDER, NULL},
    {"nanquantile", QUANTILES | Q_IS_FASTEST | NAN_SETS_TYPE, ALL_NAN},
    {"percentile", QUANTILES | GIVES_C_ORDER, NULL},
    {"nanpercentile", QUANTILES | Q_IS_FASTEST | NAN_SETS_TYPE, ALL_NAN},
    {0},
};

/* In elements. NumPy counts bytes with vectors. Measured on an AMD EPYC (Zen 5). */
enum { SHORT_COUNT = 256, SHORT_COUNT_OF_BYTES = 8192 };

typedef struct gate {
    numpy_function function;
    const operator_info *info; /* our function is this operator, or else this member of a family */
    const family_function *member;
    familiar_call familiar;

    /* NumPy's parameters, in its order. One that our function lacks has the role END_OF_PARAMETERS. */
    Py_ssize_t count;
    parameter roles[PARAMETER_END];
    PyObject *numpy_defaults[PARAMETER_END];
    const signature *ours;

    PyObject *get_errstate;
} gate;

/* These are set with the first gate. Like the gates, they are kept for the life of the process. */
static PyObject *refusals[VERDICT_END];
static PyObject *memmap_type;
static arguments no_arguments;

static verdict read_arguments(const gate *g, PyObject *const *values, arguments *given)
{
    given->of[ARG_A] = values[0];
    for (Py_ssize_t i = 1; i < g->count; i++) {
        const parameter role = g->roles[i];
        if (values[i] == g->numpy_defaults[i])
            continue;
        if (!role)
            return OTHER_ARGUMENT;
        /* NumPy reads Ellipsis and None differently from us where they are not its own defaults. */
        if (values[i] != g->ours->defaults[role] || values[i] == Py_Ellipsis || values[i] == Py_None)
            given->of[role] = values[i];
    }
    return SERVED;
}

/* NumPy's own loop counts a few elements in less time than the library takes to plan. */
static bool is_short_count(const gate *g, const arguments *given)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    return g->info && g->info->op == TR_COUNT_NONZERO && !given->of[ARG_AXIS] && !given->of[ARG_KEEPDIMS] &&
           PyArray_SIZE(input) <= (PyArray_ITEMSIZE(input) == 1 ? SHORT_COUNT_OF_BYTES : SHORT_COUNT);
}

static PyObject *count_with_numpy(PyObject *array)
{
    npy_intp count = PyArray_CountNonzero((PyArrayObject *)array);
    PyArray_Descr *descr = count < 0 ? NULL : PyArray_DescrFromType(NPY_INTP);
    PyObject *result = descr ? PyArray_Scalar(&count, descr, NULL) : NULL;
    Py_XDECREF((PyObject *)descr);
    return result;
}

/* Calls our function on arrays. It never goes back to NumPy's, so no gate is entered twice. */
static PyObject *compute(gate *g, const arguments *given)
{
    PyObject *result = NULL;
    if (is_short_count(g, given))
        return count_with_numpy(given->of[ARG_A]);
    if (g->info)
        return answer_familiar_call(&g->familiar, g->info, given, &result) ? result
                                                                           : reduce_or_compose(g->info, given, false);
    result = g->member->compute(g->member, given);
    return result == Py_NotImplemented ? result : hand_over(result, NULL, false);
}

/* Sets `result` to a new reference if the call is served, or to NULL if its warning is raised as an error. */
static verdict serve_array(gate *g, const arguments *given, PyObject **result)
{
    const numpy_function *function = &g->function;
    verdict found = judge_arguments(function, given);
    if (found == SERVED)
        found = judge_order(function, given);
    if (found == SERVED && (function->habits & DOES_ARITHMETIC) && PyArray_ISFLOAT((PyArrayObject *)given->of[ARG_A]))
        found = judge_errstate(g->get_errstate);
    if (found != SERVED)
        return found;

    PyObject *ours = compute(g, given);
    bool has_empty_slice = false;
    found = !ours                       ? FAILED
            : ours == Py_NotImplemented ? OTHER_TYPE
                                        : judge_result(function, given, ours, &has_empty_slice);
    if (found != SERVED) {
        Py_XDECREF(ours);
        return found;
    }
    *result = match_type(function, given, match_order(function, given, ours));
    /* The gate has no frame of its own, so level 2 is the caller of NumPy's function. */
    if (*result && has_empty_slice && PyErr_WarnEx(PyExc_RuntimeWarning, function->empty_warning, 2) < 0)
        Py_CLEAR(*result);
    return SERVED;
}

/* Whether a value is a list or tuple that seems to hold numbers or plain arrays, such as the frames of a stack. */
static bool is_list_of_numbers(PyObject *list)
{
    PyObject *value = Py_NewRef(list);
    for (int depth = 0; depth < TR_MAX_RANK && (PyList_CheckExact(value) || PyTuple_CheckExact(value)); depth++) {
        PyObject *first = PySequence_GetItem(value, 0);
        Py_DECREF(value);
        if (!first) {
            PyErr_Clear();
            return false;
        }
        value = first;
    }
    const bool is_numeric =
        value != list && (PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
                          (PyArray_CheckExact(value) && is_served_type(PyArray_DESCR((PyArrayObject *)value))) ||
                          PyArray_IsScalar(value, Floating) || PyArray_IsScalar(value, Integer));
    Py_DECREF(value);
    return is_numeric;
}

static verdict serve(gate *g, PyObject *const *values, PyObject **result)
{
    PyObject *input = values[0];
    const bool is_array =
        PyArray_CheckExact(input) || ((PyObject *)Py_TYPE(input) == memmap_type && !(g->function.habits & KEEPS_CLASS));
    if (!is_array && ((g->function.habits & LISTS_DIFFER) || !is_list_of_numbers(input)))
        return NOT_AN_ARRAY;
    if (is_array && !is_served_type(PyArray_DESCR((PyArrayObject *)input)))
        return OTHER_TYPE;
    /* Copying so large a structure is quicker than the string instruction that compilers clear it with. */
    arguments given = no_arguments;
    given.is_quiet = !(g->function.habits & RAISES_IF_EMPTY);
    verdict found = read_arguments(g, values, &given);
    if (found != SERVED || is_array)
        return found == SERVED ? serve_array(g, &given, result) : found;

    PyObject *array = given.of[ARG_A] = PyArray_FromAny(input, NULL, 0, 0, 0, NULL);
    if (!array)
        return FAILED;
    found = is_served_type(PyArray_DESCR((PyArrayObject *)array)) ? serve_array(g, &given, result) : OTHER_TYPE;
    Py_DECREF(array);
    return found;
}

static PyObject *call_gate(PyObject *capsule, PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    gate *g = PyCapsule_GetPointer(capsule, NULL);
    if (count + (keywords ? PyTuple_Size(keywords) : 0) != g->count)
        return PyErr_Format(PyExc_TypeError, "the gate of %s takes %zd arguments", g->function.name, g->count);
    PyObject *result = NULL;
    const verdict found = serve(g, values, &result);
    if (found == SERVED)
        return result;
    /* NumPy will raise its own error for the call, or else answer it. An interruption is no error of the call's. */
    if (found == FAILED) {
        if (!PyErr_ExceptionMatches(PyExc_Exception))
            return NULL;
        PyErr_Clear();
    }
    return Py_NewRef(refusals[found]);
}

static bool make_refusals(PyObject *pass_on)
{
#define X(name, reason) reason,
    static const char *const reasons[] = {VERDICTS(X)};
#undef X
    for (int v = FAILED; v < VERDICT_END; v++)
        if (!refusals[v] && !(refusals[v] = PyObject_CallFunction(pass_on, "s", reasons[v])))
            return false;
    return memmap_type || (memmap_type = PyObject_GetAttrString(numpy_module, "memmap"));
}

static bool find_our_function(gate *g, const char *name)
{
    const numpy_function *row = numpy_functions;
    while (row->name && strcmp(row->name, name) != 0)
        row++;
    if (!row->name)
        return FAIL(PyExc_ValueError, "no gate is defined for '%s'", name);
    g->function = *row;
    const family_member *member = find_family_member(name);
    g->member = member ? member->function : NULL;
    g->info = member ? NULL : find_operator(name);
    g->ours = member ? &member->signature : g->info ? &g->info->signature : NULL;
    return g->ours != NULL;
}

/* The defaults are borrowed from `list`. */
static bool read_parameters(gate *g, PyObject *list)
{
    g->count = PyList_Size(list);
    if (g->count < 1 || g->count > PARAMETER_END)
        return FAIL(PyExc_ValueError, "NumPy's %s has %zd parameters", g->function.name, g->count);
    for (Py_ssize_t i = 0; i < g->count; i++) {
        const char *name = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "sO", &name, &g->numpy_defaults[i]))
            return false;
        const parameter *role = g->ours->parameters;
        while (*role && strcmp(parameters[*role].name, name) != 0)
            role++;
        g->roles[i] = *role;
    }
    return true;
}

PyObject *make_gate(PyObject *Py_UNUSED(module), PyObject *args)
{
    static PyMethodDef method = {"gate", (PyCFunction)(void (*)(void))call_gate, METH_FASTCALL | METH_KEYWORDS, NULL};
    const char *name = NULL;
    PyObject *list = NULL;
    PyObject *pass_on = NULL;
    int is_before_2_5 = 0;
    gate made = {0};
    if (!PyArg_ParseTuple(args, "sO!OOp", &name, &PyList_Type, &list, &pass_on, &made.get_errstate, &is_before_2_5) ||
        !make_refusals(pass_on) || !find_our_function(&made, name) || !read_parameters(&made, list))
        return NULL;
    if (!is_before_2_5)
        made.function.habits &= ~(unsigned)NAN_SETS_TYPE;
    gate *g = PyMem_Malloc(sizeof *g);
    PyObject *capsule = g ? PyCapsule_New(g, NULL, NULL) : PyErr_NoMemory();
    PyObject *function = capsule ? PyCFunction_New(&method, capsule) : NULL;
    Py_XDECREF(capsule);
    if (!function) {
        PyMem_Free(g);
        return NULL;
    }
    *g = made;
    Py_INCREF(g->get_errstate);
    for (Py_ssize_t i = 0; i < g->count; i++)
        Py_INCREF(g->numpy_defaults[i]);
    return function;
}
