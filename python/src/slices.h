/* Warnings and errors for results that have too few elements. */
#ifndef TILEREDUCE_PYTHON_SLICES_H
#define TILEREDUCE_PYTHON_SLICES_H

#include "call.h"

/* What the shape and the mask show. */
bool check_slices_before(const reduction *r);

/* Whether check_slices_after has anything to look for. Cannot fail. */
bool result_may_show_short_slices(const reduction *r);

/* What the result, an array or a scalar, shows. Ordinary data costs one pass over the result and none over the input.
 */
bool check_slices_after(const reduction *r, PyObject *result);

#endif
