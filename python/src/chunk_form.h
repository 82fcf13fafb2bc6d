/* What all the chunks of an accumulator have in common: a type, that of their weights, reduced axes, and the sizes of
 * the kept axes. */
#ifndef TILEREDUCE_PYTHON_CHUNK_FORM_H
#define TILEREDUCE_PYTHON_CHUNK_FORM_H

#include "arguments.h"

typedef struct chunk_form {
    PyArray_Descr *descr;  /* owned, in the machine's byte order; NULL before the first chunk */
    tr_dtype weight_dtype; /* TR_NO_DTYPE if the chunks have no weights */
    int rank;
    npy_intp shape[TR_MAX_RANK]; /* 1 along the reduced axes */
    axis_list reduced;
} chunk_form;

/* Describes a chunk of a call with the keywords `given`. `count` receives its number of elements for each result. */
bool read_form(const operator_info *info, const arguments *given, PyArrayObject *chunk, chunk_form *form,
               int64_t *count);

/* Whether `other` may join the chunks that `form` describes. `what` names it in the error. */
bool check_forms_agree(const chunk_form *form, const chunk_form *other, const char *what);

/* Makes `form` a copy of `other` if it has none yet. Cannot fail. */
void adopt_form(chunk_form *form, const chunk_form *other);

/* A read-only array of zeros of this form that takes no memory. The reduced axes have the size `reduced_size`. */
PyObject *stand_in(const chunk_form *form, npy_intp reduced_size);

#endif
