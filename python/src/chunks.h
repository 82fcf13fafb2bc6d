/* What tilereduce._partials needs to keep of a Dask chunk, where a float64 result would lose range or digits. */
#ifndef TILEREDUCE_PYTHON_CHUNKS_H
#define TILEREDUCE_PYTHON_CHUNKS_H

#include "binding.h"

/* Adds the functions, which _core.pyi describes. */
bool add_chunk_functions(PyObject *module);

#endif
