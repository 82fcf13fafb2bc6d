#include "operators.h"

#include <string.h>

#include "arguments.h"
#include "definition.h"
#include "dispatch.h"
#include "docstrings.h"
#include "familiar.h"

typedef struct operator_function {
    operator_info info;
    familiar_call familiar;
} operator_function;

/* Indexed by tr_op, and kept for the life of the process. */
static operator_function *functions;

const operator_info *operator_of(tr_op op)
{
    return &functions[op].info;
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

static PyObject *call_operator(PyObject *owner, PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    operator_function *function = context_of(owner);
    const operator_info *info = &function->info;
    arguments given;
    PyObject *result = NULL;
    if (!parse_arguments(&info->signature, values, count, keywords, &given) ||
        answer_familiar_call(&function->familiar, info, &given, &result))
        return result;
    return dispatch_operator(info, &given);
}

static bool add_operator(PyObject *module, tr_op op)
{
    const tr_op_info *row = tr_describe_op(op);
    operator_function *made = &functions[op];
    made->info = (operator_info){.op = op, .name = row->name, .traits = row->traits, .row = row};
    const operator_text written = op < sizeof texts / sizeof *texts ? texts[op] : (operator_text){0};
    const function_text text = {.description = written.description ? written.description : row->summary,
                                .examples = written.examples,
                                .returns = gives_pair(&made->info) ? "pair of " RETURNS_REDUCED : NULL};
    return parse_signature(row->name, row->signature, &made->info.signature) &&
           define_function(module, &made->info.signature, &text, call_operator, made);
}

bool add_operators(PyObject *module)
{
    tr_op end = TR_NO_OP + 1;
    while (tr_op_name(end))
        end++;
    functions = PyMem_Calloc(end, sizeof *functions);
    bool ok = functions || PyErr_NoMemory();
    for (tr_op op = TR_NO_OP + 1; ok && op < end; op++)
        ok = add_operator(module, op);
    return ok;
}
