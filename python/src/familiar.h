/* A small call spends most of its time in being understood. So each operator keeps a plan for a plain call on a small
 * array once it has had the same one many times in a row, as in a loop, and then goes straight to that plan. */
#ifndef TILEREDUCE_PYTHON_FAMILIAR_H
#define TILEREDUCE_PYTHON_FAMILIAR_H

#include "arguments.h"

/* All that the plan of a call on a vector or matrix depends on. The type is one of NumPy's own. */
typedef struct call_form {
    const char *isa;
    int type, rank, axis;
    npy_intp shape[2], strides[2];
} call_form;

typedef struct familiar_call {
    atomic_bool is_busy;
    call_form latest, planned;
    int calls_in_a_row;
    tr_plan *plan;
    void *workspace;
    size_t workspace_bytes;
    PyArray_Descr *result;
} familiar_call;

/* Returns whether the call was answered. `result` is then a new reference, or NULL with an exception set. */
bool answer_familiar_call(familiar_call *known, const operator_info *info, const arguments *given, PyObject **result);

#endif
