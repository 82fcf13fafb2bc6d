/* Warnings and errors for results that have too few elements. */
#ifndef TILEREDUCE_PYTHON_SLICES_H
#define TILEREDUCE_PYTHON_SLICES_H

#include "reduction.h"

/* Reports what the shape and the mask show. */
bool check_slices_before(const reduction *r);

/* Whether only the library can count the elements behind a mean or variance, and so must set `fewest`. Cannot fail. */
bool needs_counting(const reduction *r);

/* Whether some result may turn out to have no element to choose. Cannot fail. */
bool may_choose_nothing(const reduction *r);

/* Reports what `fewest` and the result, an array or a scalar, show. */
bool check_slices_after(const reduction *r, PyObject *result);

#endif
