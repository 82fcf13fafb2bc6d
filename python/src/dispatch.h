/* Turns a call's operands into arrays, and decides whether the library or Python reduces them. */
#ifndef TILEREDUCE_PYTHON_DISPATCH_H
#define TILEREDUCE_PYTHON_DISPATCH_H

#include "arguments.h"
#include "families.h"

PyObject *dispatch_operator(const operator_info *info, const arguments *given);
PyObject *dispatch_member(const family_member *member, const arguments *given);

/* An array with the operand's elements, None if its type has a say in the result, or NotImplemented if it is
 * on a GPU. */
PyObject *as_array(const char *function, parameter role, PyObject *value, bool *is_tensor);

/* _reduce_quietly(function's name, *its arguments), for containers to which a slice with too few elements is no fault.
 * It draws no warning, and its index is -1. Returns arrays, or NotImplemented for a call that would go to NumPy. */
PyObject *reduce_quietly(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords);

/* Plans that call for `cores` instead of making it. */
PyObject *dispatch_explanation(const operator_info *info, const arguments *given, int cores);

#endif
