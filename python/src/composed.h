/* Reduces an array by one call of the engine where there is one, and else by several: for complex numbers, norms of
 * any order, means of timedeltas, and casts or means that the engine does not take. */
#ifndef TILEREDUCE_PYTHON_COMPOSED_H
#define TILEREDUCE_PYTHON_COMPOSED_H

#include "arguments.h"

/* As reduce_array. Returns NotImplemented for arithmetic that the engine lacks, such as that of long doubles. */
PyObject *reduce_or_compose(const operator_info *info, const arguments *given, bool always_array);

#endif
