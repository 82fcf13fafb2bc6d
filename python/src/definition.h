/* Makes a Python function, with its docstring, from a C function and a signature. */
#ifndef TILEREDUCE_PYTHON_DEFINITION_H
#define TILEREDUCE_PYTHON_DEFINITION_H

#include "signature.h"

#define RETURNS_REDUCED "array or scalar\n    Of the same kind as `a`; a scalar for an ndarray when no axis is left."

/* What a docstring says. The tests run the examples. */
typedef struct function_text {
    const char *description;
    const char *examples;                  /* may be NULL */
    const char *returns;                   /* or NULL for RETURNS_REDUCED */
    const char *parameters[PARAMETER_END]; /* by parameter: NULL, or in place of the description that all share */
} function_text;

/* Receives, as `owner`, an object from which context_of gives back the function's context. */
typedef PyObject *entry_point(PyObject *owner, PyObject *const *values, Py_ssize_t count, PyObject *keywords);

/* `context` and the signature's name must last for good. */
bool define_function(PyObject *module, const signature *expected, const function_text *text, entry_point *entry,
                     void *context);

/* The name of `value` if define_function made it, and otherwise `value` itself. */
PyObject *name_of_function(PyObject *value);

static inline void *context_of(PyObject *owner)
{
    return *(void **)PyModule_GetState(owner);
}

#endif
