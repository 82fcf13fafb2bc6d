/* NumPy's rules for the type that a reduction works in. */
#ifndef TILEREDUCE_PYTHON_WORKING_TYPE_H
#define TILEREDUCE_PYTHON_WORKING_TYPE_H

#include "call.h"

/* Sets `input_type`, `traits` and the request's types, leaving its `dtype` at TR_NO_DTYPE if NumPy must do the work.
 * `dtype` may be NULL. */
bool choose_types(reduction *r, PyObject *dtype, bool has_initial);

#endif
