/* Translates between NumPy's element types and the library's. */
#ifndef TILEREDUCE_PYTHON_ELEMENTS_H
#define TILEREDUCE_PYTHON_ELEMENTS_H

#include "binding.h"

typedef struct element_type {
    tr_dtype part; /* TR_NO_DTYPE if the library has no such type */
    bool is_complex;
} element_type;

static inline bool same_element_type(element_type a, element_type b)
{
    return a.part == b.part && a.is_complex == b.is_complex;
}

static inline bool is_whole(element_type type)
{
    return type.part && tr_describe_dtype(type.part)->kind != TR_FLOATING;
}

/* Whether the type has integers that float64 would round. */
static inline bool is_long_integer(element_type type)
{
    return is_whole(type) && tr_dtype_size(type.part) >= sizeof(double);
}

bool init_elements(void);

/* Ignores byte order, and cannot fail. */
element_type element_type_of(PyArray_Descr *descr);

PyArray_Descr *descr_of(element_type type);

/* NumPy's common type of two that the library has. */
bool promote(element_type a, element_type b, element_type *common);

#endif
