/* Reduces an array with the library, by NumPy's rules. */
#ifndef TILEREDUCE_PYTHON_REDUCTION_H
#define TILEREDUCE_PYTHON_REDUCTION_H

#include "call.h"

/* One call of an operator, as the files that prepare, run and check it share it. */
typedef struct reduction {
    const operator_info *info;
    PyArrayObject *out;
    unsigned traits; /* the operator's, but integers have no NaN to skip */
    element_type input_type, result_type;
    PyObject *mean;         /* an array or a Python number */
    PyArrayObject *weights; /* NULL for an accumulator's stand-in, whose request still has their type */
    bool is_quiet, for_torch, weights_are_implied;
    struct state_walk *walk;
    int64_t fewest; /* the least count of elements behind a mean or variance, if the library was asked for it */
    scalar initial;
    int64_t fill_index;
    array_call call;
    int64_t weight_strides[TR_MAX_RANK];
} reduction;

/* `a`, `out`, `where` and `weights` must be arrays, and `mean` an array or a Python number. Returns NotImplemented if
 * the library has no kernel for the call. A result with no axes is a scalar, unless `always_array`. states.h describes
 * a call that has a `walk`. */
PyObject *reduce_array(const operator_info *info, const arguments *given, bool always_array);

/* Takes the same arguments, and returns what explain_request says of the call. Reads and writes no element. */
PyObject *explain_array(const operator_info *info, const arguments *given, int cores);

#endif
