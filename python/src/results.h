/* Where a result goes: a new array laid out like the input, or the caller's `out`. */
#ifndef TILEREDUCE_PYTHON_RESULTS_H
#define TILEREDUCE_PYTHON_RESULTS_H

#include "call.h"

typedef struct result_layout {
    int rank;
    npy_intp shape[TR_MAX_RANK];
    int order[TR_MAX_RANK]; /* the axes, outermost in memory first */
} result_layout;

/* The kept axes, in the input's memory order. With no axis in `reduced`, that is the input's whole shape. */
void lay_out_result(const tr_request *request, const axis_list *reduced, bool keepdims, result_layout *layout);

/* Adds an axis before the one now at `place`, and makes it the outermost in memory. */
bool insert_axis(result_layout *layout, int place, int64_t size);

/* `descr` is borrowed. */
PyObject *new_result(PyArray_Descr *descr, const result_layout *layout, bool in_torch);

bool check_out(PyArrayObject *out, const result_layout *layout);

/* Whether the library can write `out` while it reads the operands, of which some may be NULL. Cannot fail. */
bool can_write_directly(PyArrayObject *out, element_type type, PyArrayObject *const *operands, int count);

/* The array, in the machine's byte order, that a family's function has the library fill. It is `out`, once checked, if
 * that has this type and overlaps no operand. Otherwise it is new, and in PyTorch's memory if it is to be a tensor. */
PyArrayObject *make_result(const arguments *given, tr_dtype dtype, const result_layout *layout);

/* Sets the request's strides of the kept axes from those of `result`, past its first `leading` axes. */
void describe_output(array_call *call, PyArrayObject *result, int leading);

/* Consumes `result`, which is an array, a pair of them or NULL. Stores it in `out` unless that is NULL or the same.
 * Otherwise an array with no axes becomes a scalar, unless `always_array`. */
PyObject *hand_over(PyObject *result, PyObject *out, bool always_array);

#endif
