/* The weights of a sum or mean. */
#ifndef TILEREDUCE_PYTHON_WEIGHTS_H
#define TILEREDUCE_PYTHON_WEIGHTS_H

#include "call.h"

/* Sets the request's fields for `weights`, whose type the library must have. By NumPy's rule they have the shape of the
 * input, or that of its reduced axes in the order given. The request points at `strides`, which this fills. */
bool describe_weights(const arguments *given, array_call *call, int64_t *strides);

#endif
