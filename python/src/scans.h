/* The part of the scans' binding that the module adds by itself. */
#ifndef TILEREDUCE_PYTHON_SCANS_H
#define TILEREDUCE_PYTHON_SCANS_H

#include "binding.h"

/* `_cumsum_chunk` of _core.pyi. */
PyObject *cumsum_chunk(PyObject *module, PyObject *args);

#endif
