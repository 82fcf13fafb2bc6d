/* Turns a call's operands into arrays, and decides whether the library or NumPy reduces them. */
#ifndef TILEREDUCE_PYTHON_DISPATCH_H
#define TILEREDUCE_PYTHON_DISPATCH_H

#include "arguments.h"

PyObject *dispatch(const operator_info *info, const arguments *given);

#endif
