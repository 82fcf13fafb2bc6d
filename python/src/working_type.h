/* NumPy's rules for the type that a reduction works in. */
#ifndef TILEREDUCE_PYTHON_WORKING_TYPE_H
#define TILEREDUCE_PYTHON_WORKING_TYPE_H

#include "reduction.h"

/* Sets `input_type`, `traits` and the request's types, leaving its `dtype` at TR_NO_DTYPE if no kernel fits them.
 * `dtype` may be NULL. */
bool choose_types(reduction *r, PyObject *dtype, bool has_initial);

/* `working` starts as the input's type, and becomes `dtype`, or else the common type of the input and the two arrays.
 * Any of the three may be NULL. A type that the library lacks leaves TR_NO_DTYPE. */
bool find_working_type(PyObject *dtype, PyObject *out, PyObject *mean, element_type *working);

bool check_out_type(const operator_info *info, unsigned traits, PyArrayObject *out);

#endif
