/* Where a result goes: a new array laid out like the input, or the caller's `out`. */
#ifndef TILEREDUCE_PYTHON_RESULTS_H
#define TILEREDUCE_PYTHON_RESULTS_H

#include "arguments.h"
#include "elements.h"

typedef struct result_layout {
    int rank;
    npy_intp shape[TR_MAX_RANK];
    int order[TR_MAX_RANK]; /* the axes, outermost in memory first */
} result_layout;

void lay_out_result(const tr_request *request, const axis_list *reduced, bool keepdims, result_layout *layout);

/* `descr` is borrowed. */
PyObject *new_result(PyArray_Descr *descr, const result_layout *layout, bool in_torch);

bool check_out(PyArrayObject *out, const result_layout *layout);

/* Whether the library can write `out` while it reads the others. `mask` may be NULL. Cannot fail. */
bool can_write_directly(PyArrayObject *out, element_type type, PyArrayObject *input, PyArrayObject *mask);

/* Raises ValueError. `format` has a %R for the array's shape and one for the expected shape. */
bool fail_on_shape(const char *format, PyArrayObject *array, int rank, const npy_intp *expected);

#endif
