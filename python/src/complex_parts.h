/* Statistics of complex numbers, from the engine's statistics of their real and imaginary parts.
 *
 * Arrays are read in place, and must have fewer than TR_MAX_RANK axes. Results keep the reduced axes. */
#ifndef TILEREDUCE_PYTHON_COMPLEX_PARTS_H
#define TILEREDUCE_PYTHON_COMPLEX_PARTS_H

#include "composition.h"

/* Narrows the call's `where` to the elements that have no NaN in either part. */
bool leave_out_nans(composition *c, arguments *call);

/* `op` is a variance, or with `is_root` a standard deviation. The call's `mean` is absent or 0. */
PyObject *complex_variance(composition *c, tr_op op, bool is_root, PyObject *array, arguments call);

PyObject *complex_euclidean_norm(composition *c, arguments call);

#endif
