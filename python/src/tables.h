/* The library's tables of operators and types, for tilereduce._tables. */
#ifndef TILEREDUCE_PYTHON_TABLES_H
#define TILEREDUCE_PYTHON_TABLES_H

#include "binding.h"

/* Adds the lists `_operators` and `_dtypes`, which have a dict for each row. */
bool add_tables(PyObject *module);

#endif
