#include "operators.h"

#include <string.h>

#include "arguments.h"
#include "dispatch.h"
#include "docstrings.h"

static const signature like_sum = {7, {ARG_A, ARG_AXIS, ARG_DTYPE, ARG_OUT, ARG_KEEPDIMS, ARG_INITIAL, ARG_WHERE}};
static const signature like_mean = {5, {ARG_A, ARG_AXIS, ARG_DTYPE, ARG_OUT, ARG_KEEPDIMS, ARG_WHERE}};
static const signature like_max = {6, {ARG_A, ARG_AXIS, ARG_OUT, ARG_KEEPDIMS, ARG_INITIAL, ARG_WHERE}};
static const signature like_any = {4, {ARG_A, ARG_AXIS, ARG_OUT, ARG_KEEPDIMS, ARG_WHERE}};
static const signature like_var = {
    6, {ARG_A, ARG_AXIS, ARG_DTYPE, ARG_OUT, ARG_DDOF, ARG_KEEPDIMS, ARG_WHERE, ARG_MEAN, ARG_CORRECTION}};
static const signature like_argmax = {3, {ARG_A, ARG_AXIS, ARG_OUT, ARG_KEEPDIMS, ARG_WHERE}};
static const signature like_count = {2, {ARG_A, ARG_AXIS, ARG_KEEPDIMS, ARG_WHERE}};
static const signature like_norm = {1, {ARG_A, ARG_AXIS, ARG_KEEPDIMS, ARG_ORD, ARG_WHERE}};
static const signature like_minmax = {2, {ARG_A, ARG_AXIS, ARG_KEEPDIMS}};
static const signature like_mean_var = {
    3, {ARG_A, ARG_AXIS, ARG_DTYPE, ARG_DDOF, ARG_KEEPDIMS, ARG_WHERE, ARG_CORRECTION}};

/* One C function each, rather than one bound to different objects, because only plain module functions pickle. */
#define DEFINE_OPERATOR(name, op, signature, traits)                                                                   \
    static const operator_info name##_info = {#name, op, &(signature), traits, name##_description, name##_examples};   \
    static PyObject *call_##name(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count,               \
                                 PyObject *keywords)                                                                   \
    {                                                                                                                  \
        arguments given;                                                                                               \
        return parse_arguments(&name##_info, values, count, keywords, &given) ? dispatch(&name##_info, &given) : NULL; \
    }
OPERATORS(DEFINE_OPERATOR)

#define INFO(name, ...) &name##_info,
static const operator_info *const operators[] = {OPERATORS(INFO)};

#define METHOD(name, ...) {#name, (PyCFunction)(void (*)(void))call_##name, METH_FASTCALL | METH_KEYWORDS, NULL},
static PyMethodDef methods[] = {OPERATORS(METHOD){0}};

static void append(PyObject **text, const char *separator, const char *piece)
{
    PyUnicode_AppendAndDel(text, PyUnicode_FromFormat("%s%s", separator, piece));
}

const operator_info *find_operator(const char *name)
{
    for (int i = 0; methods[i].ml_name; i++)
        if (strcmp(name, operators[i]->name) == 0)
            return operators[i];
#define LISTED(name, ...) ", " #name
    PyErr_Format(PyExc_ValueError, "'%s' is not an operator; choose from %s", name, &OPERATORS(LISTED)[2]);
    return NULL;
}

const char *plain_name(const operator_info *info)
{
    return info->name + (info->traits & SKIPS_NAN ? strlen("nan") : 0);
}

/* The first line is the form from which inspect.signature reads a C function's parameters. */
static PyObject *make_docstring(const operator_info *info)
{
    const parameter *list = info->signature->parameters;
    PyObject *text = PyUnicode_FromFormat("%s($module, /", info->name);
    for (int i = 0; list[i]; i++) {
        append(&text, i == info->signature->positional_count ? ", *, " : ", ", parameters[list[i]].name);
        if (parameters[list[i]].default_text)
            append(&text, "=", parameters[list[i]].default_text);
    }
    append(&text, ")\n--\n\n", info->description);
    append(&text, "\n\n", "Parameters\n----------");
    for (int i = 0; list[i]; i++) {
        append(&text, "\n", parameters[list[i]].name);
        append(&text, " : ", parameters[list[i]].description);
    }
    append(&text, "\n\nReturns\n-------\n", info->traits & PAIRS ? "pair of " : "");
    append(&text, "array or scalar\n    ", "Of the same kind as `a`; a scalar for an ndarray when no axis is left.");
    append(&text, "\n\nExamples\n--------\n", info->examples);
    return text;
}

bool add_operators(PyObject *module)
{
    for (int i = 0; methods[i].ml_name; i++) {
        /* Never released: the function points into it for the life of the process. */
        PyObject *docstring = make_docstring(operators[i]);
        methods[i].ml_doc = docstring ? PyUnicode_AsUTF8AndSize(docstring, NULL) : NULL;
        if (!methods[i].ml_doc)
            return false;
    }
    return PyModule_AddFunctions(module, methods) == 0;
}
