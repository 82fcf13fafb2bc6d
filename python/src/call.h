/* One call, as the files that prepare, run and check it share it. */
#ifndef TILEREDUCE_PYTHON_CALL_H
#define TILEREDUCE_PYTHON_CALL_H

#include "arguments.h"
#include "elements.h"

/* Room for one value of any type. */
typedef struct scalar {
    _Alignas(double) char bytes[2 * sizeof(double)];
} scalar;

/* The request points at copies of the arrays' shapes and strides, which another thread could otherwise change. */
typedef struct reduction {
    const operator_info *info;
    PyArrayObject *input, *mask, *out;
    unsigned traits; /* the operator's, but integers have no NaN to skip */
    element_type input_type, result_type;
    axis_list reduced;
    PyObject *mean; /* an array or a Python number */
    bool keepdims, is_quiet, for_torch;
    struct state_walk *walk;
    int64_t fewest; /* the least count of elements behind a mean or variance, if the library was asked for it */
    tr_request request;
    int64_t shape[TR_MAX_RANK], strides[TR_MAX_RANK], mask_strides[TR_MAX_RANK], output_strides[TR_MAX_RANK];
    scalar initial;
} reduction;

/* Makes `array` the request's input. The request points at `shape` and `strides`, which this fills. */
void describe_array(PyArrayObject *array, int64_t *shape, int64_t *strides, tr_request *request);

/* In each result, before any mask. In floating point, which cannot overflow. */
double reduced_count(const reduction *r);

/* Lets other threads run if a call of the library with this request may take long. Cannot fail. */
PyThreadState *release_gil(const tr_request *request);

/* Undoes release_gil once that call has returned `status`, and then acts as check_status. */
bool take_gil(PyThreadState *saved, tr_status status);

/* tr_reduce, without the GIL if it may take long. `fewest` is NULL, or as for tr_reduce_counting. */
bool run(const tr_request *request, const void *input, const void *mask, void *output, int64_t *fewest);

#endif
