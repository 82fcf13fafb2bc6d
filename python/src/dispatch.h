/* Turns a call's operands into arrays, and decides whether the library or NumPy reduces them. */
#ifndef TILEREDUCE_PYTHON_DISPATCH_H
#define TILEREDUCE_PYTHON_DISPATCH_H

#include "arguments.h"

PyObject *dispatch(const operator_info *info, const arguments *given);

/* _reduce_partial(operator's name, *its arguments), for a part of an array. A short slice is no fault there, so it
 * draws no warning, and its index is -1. Returns arrays, or NotImplemented for a call that would go to NumPy. */
PyObject *reduce_partial(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords);

/* Plans that call for `cores` instead of making it. */
PyObject *dispatch_explanation(const operator_info *info, const arguments *given, int cores);

#endif
