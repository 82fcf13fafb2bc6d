/* Reads a call of `grouped`, for the function itself and for the partial states that its Dask form uses. */
#ifndef TILEREDUCE_PYTHON_GROUPS_H
#define TILEREDUCE_PYTHON_GROUPS_H

#include "reduction.h"
#include "results.h"

#include <tilereduce/grouped.h>

typedef struct group_call {
    reduction reduction; /* For a quantile, only its `call` is set. */
    tr_groups groups;
    int64_t label_strides[TR_MAX_RANK];
    scalar fill_value;
    tr_result_info result;
} group_call;

/* Reads every argument, for an `op` that is an operator. Returns None, or NotImplemented if there is no kernel. */
PyObject *read_group_call(const arguments *given, const char *op, group_call *call);

/* Gives the shape of the result. Its group axis lies in memory where the first labelled axis does in the input. */
void lay_out_groups(const group_call *call, result_layout *layout);

/* Makes an array like a result, which holds the means that the caller gave. */
PyArrayObject *make_means(const group_call *call, const arguments *given, const result_layout *layout);

/* Consumes `result`, an array or a pair of them. Unless the call is quiet, the index -1 becomes the fill value, or
 * raises if there is none. */
PyObject *check_indices(const group_call *call, const arguments *given, PyObject *result);

/* _grouped_state(action, state, other, /, **keywords), with the keywords of `grouped` as NumPy arrays. The action is
 * "start", which returns a state; "update", where `other` is None or an array of the whole shape and the origin;
 * "merge", where it is the later state; or "result". */
PyObject *act_on_grouped_state(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords);

#endif
