/* Reduces an array with the library, by NumPy's rules. */
#ifndef TILEREDUCE_PYTHON_REDUCTION_H
#define TILEREDUCE_PYTHON_REDUCTION_H

#include "arguments.h"

/* `a`, `out` and `where` must be arrays, and `mean` an array or a Python number. Returns NotImplemented if the library
 * has no kernel for the call. A result with no axes is a scalar, unless `always_array`. states.h describes a call
 * that has a `walk`. */
PyObject *reduce_array(const operator_info *info, const arguments *given, bool always_array);

/* Takes the same arguments, and returns what explain_request says of the call. Reads and writes no element. */
PyObject *explain_array(const operator_info *info, const arguments *given, int cores);

/* Whether the array `where` holds bools and broadcasts to `array`. */
bool check_where(PyObject *where, PyObject *array);

#endif
