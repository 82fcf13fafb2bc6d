/* Turns a call's operands into arrays, and decides whether the library or NumPy reduces them. */
#ifndef TILEREDUCE_PYTHON_DISPATCH_H
#define TILEREDUCE_PYTHON_DISPATCH_H

#include "arguments.h"

PyObject *dispatch(const operator_info *info, const arguments *given);

/* Plans that call for `cores` instead of making it. */
PyObject *dispatch_explanation(const operator_info *info, const arguments *given, int cores);

#endif
