/* What every file of the extension shares: Python's and NumPy's interfaces, and a few helpers over them. */
#ifndef TILEREDUCE_PYTHON_BINDING_H
#define TILEREDUCE_PYTHON_BINDING_H

#include <Python.h>

#include <stdatomic.h>

#define PY_ARRAY_UNIQUE_SYMBOL tilereduce_numpy_api
#ifndef DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <tilereduce/tilereduce.h>

/* Throughout, a function that returns false or NULL has set a Python exception, and a returned object is a new
 * reference, unless its comment says otherwise. */
#define FAIL(exception, ...) (PyErr_Format(exception, __VA_ARGS__), false)

/* Borrowed, and set when the module is imported. */
extern PyObject *numpy_module;

/* These guard a cache that threads share. One that cannot enter does without the cache. Where there is a GIL, that is
 * guard enough. */
static inline bool try_to_enter(atomic_bool *is_busy)
{
#ifdef Py_GIL_DISABLED
    return !atomic_exchange_explicit(is_busy, true, memory_order_acquire);
#else
    (void)is_busy;
    return true;
#endif
}

static inline void leave(atomic_bool *is_busy)
{
    atomic_store_explicit(is_busy, false, memory_order_release);
}

/* Raises the library's last error unless `status` is TR_OK. */
bool check_status(tr_status status);

PyObject *import_from(const char *module, const char *name);

/* `format` describes a tuple of the arguments, as for Py_BuildValue. */
PyObject *call_module(const char *module, const char *function, const char *format, ...);

/* Whether every item of a list or tuple is allowed. Sets no exception: the answer is no if an item cannot be read. */
bool holds_only(PyObject *sequence, bool (*is_allowed)(PyObject *));

/* Adds both strings to `text`, which becomes or stays NULL on failure. */
void append(PyObject **text, const char *separator, const char *piece);

/* Calls a function of tilereduce._glue with one argument, or two if `second` is not NULL. */
PyObject *call_glue(const char *function, PyObject *first, PyObject *second);

#endif
