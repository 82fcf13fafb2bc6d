#include "operators.h"

#include <string.h>

#include "arguments.h"
#include "dispatch.h"
#include "docstrings.h"
#include "familiar.h"

typedef struct operator_function {
    operator_info info;
    PyMethodDef method;
    familiar_call familiar;
} operator_function;

/* Indexed by tr_op, and kept for the life of the process. */
static operator_function *functions;

const operator_info *operator_of(tr_op op)
{
    return &functions[op].info;
}

static void append(PyObject **text, const char *separator, const char *piece)
{
    PyUnicode_AppendAndDel(text, PyUnicode_FromFormat("%s%s", separator, piece));
}

const operator_info *find_operator(const char *name)
{
    for (tr_op op = TR_NO_OP + 1; tr_op_name(op); op++)
        if (strcmp(name, tr_op_name(op)) == 0)
            return operator_of(op);
    PyObject *message = PyUnicode_FromFormat("'%s' is not an operator", name);
    const char *separator = "; choose from ";
    for (tr_op op = TR_NO_OP + 1; tr_op_name(op); op++, separator = ", ")
        append(&message, separator, tr_op_name(op));
    if (message)
        PyErr_SetObject(PyExc_ValueError, message);
    Py_XDECREF(message);
    return NULL;
}

/* Reads a list such as "a, axis, *, keepdims". */
static bool parse_signature(const tr_op_info *row, signature *parsed)
{
    int count = 0;
    for (const char *word = row->signature; *word; word += strspn(word, ", ")) {
        const size_t length = strcspn(word, ", ");
        parameter p = ARG_A;
        while (p < PARAMETER_END &&
               (strlen(parameters[p].name) != length || strncmp(word, parameters[p].name, length) != 0))
            p++;
        if (*word == '*')
            parsed->positional_count = count;
        else if (p < PARAMETER_END && count + 1 < PARAMETER_END)
            parsed->parameters[count++] = p;
        else
            return FAIL(PyExc_SystemError, "the signature of %s has an unknown parameter at '%s'", row->name, word);
        word += length;
    }
    if (!parsed->positional_count)
        parsed->positional_count = count;
    return true;
}

/* The first line is the form from which inspect.signature reads a C function's parameters. */
static PyObject *make_docstring(const operator_info *info)
{
    const operator_text written = info->op < sizeof texts / sizeof *texts ? texts[info->op] : (operator_text){0};
    const parameter *list = info->signature.parameters;
    PyObject *text = PyUnicode_FromFormat("%s($module, /", info->name);
    for (int i = 0; list[i]; i++) {
        append(&text, i == info->signature.positional_count ? ", *, " : ", ", parameters[list[i]].name);
        if (parameters[list[i]].default_text)
            append(&text, "=", parameters[list[i]].default_text);
    }
    append(&text, ")\n--\n\n", written.description ? written.description : info->row->summary);
    append(&text, written.description ? "" : ", over the given axes.", "\n\nParameters\n----------");
    for (int i = 0; list[i]; i++) {
        append(&text, "\n", parameters[list[i]].name);
        append(&text, " : ", parameters[list[i]].description);
    }
    append(&text, "\n\nReturns\n-------\n", gives_pair(info) ? "pair of " : "");
    append(&text, "array or scalar\n    ", "Of the same kind as `a`; a scalar for an ndarray when no axis is left.");
    if (written.examples)
        append(&text, "\n\nExamples\n--------\n", written.examples);
    return text;
}

/* One C function serves every operator, and learns which from the object that it is bound to. That object is a small
 * module, because a C function pickles by its name only if it is bound to one. */
static PyModuleDef owner_definition = {PyModuleDef_HEAD_INIT, .m_name = "tilereduce._core", .m_size = sizeof(tr_op)};

static PyObject *call_operator(PyObject *owner, PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    operator_function *function = &functions[*(tr_op *)PyModule_GetState(owner)];
    const operator_info *info = &function->info;
    arguments given;
    PyObject *result = NULL;
    if (!parse_arguments(info, values, count, keywords, &given) ||
        answer_familiar_call(&function->familiar, info, &given, &result))
        return result;
    return dispatch(info, &given);
}

static bool add_operator(PyObject *module, PyObject *module_name, tr_op op)
{
    const tr_op_info *row = tr_describe_op(op);
    operator_function *made = &functions[op];
    made->info = (operator_info){.op = op, .name = row->name, .traits = row->traits, .row = row};
    /* The docstring is never released, as the function points into it. */
    PyObject *docstring = parse_signature(row, &made->info.signature) ? make_docstring(&made->info) : NULL;
    made->method = (PyMethodDef){row->name, (PyCFunction)(void (*)(void))call_operator, METH_FASTCALL | METH_KEYWORDS,
                                 docstring ? PyUnicode_AsUTF8AndSize(docstring, NULL) : NULL};
    PyObject *owner = made->method.ml_doc ? PyModule_Create(&owner_definition) : NULL;
    if (!owner)
        return false;
    *(tr_op *)PyModule_GetState(owner) = op;
    PyObject *function = PyCFunction_NewEx(&made->method, owner, module_name);
    const bool ok = PyModule_AddObjectRef(module, row->name, function) == 0;
    Py_XDECREF(function);
    Py_DECREF(owner);
    return ok;
}

bool add_operators(PyObject *module)
{
    tr_op end = TR_NO_OP + 1;
    while (tr_op_name(end))
        end++;
    functions = PyMem_Calloc(end, sizeof *functions);
    PyObject *module_name = functions ? PyModule_GetNameObject(module) : PyErr_NoMemory();
    bool ok = module_name != NULL;
    for (tr_op op = TR_NO_OP + 1; ok && op < end; op++)
        ok = add_operator(module, module_name, op);
    Py_XDECREF(module_name);
    return ok;
}
