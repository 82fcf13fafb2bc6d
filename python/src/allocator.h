/* Memory for large results and partial states: aligned to a cache line, and not faulted in afresh by every call. */
#ifndef TILEREDUCE_PYTHON_ALLOCATOR_H
#define TILEREDUCE_PYTHON_ALLOCATOR_H

#include "binding.h"

/* An uninitialised array of `bytes` bytes that owns its data. `descr` is borrowed. */
PyObject *allocate_array(PyArray_Descr *descr, int rank, const npy_intp *shape, const npy_intp *strides, size_t bytes);

/* Large memory from another allocator is then faulted in as quickly as NumPy's. Cannot fail. */
void ask_for_huge_pages(void *data, size_t bytes);

#endif
