/* What a reduction that takes several calls is written with: engine calls, and NumPy's element-wise functions.
 *
 * Every object that these functions return is borrowed from the composition. Each accepts NULL operands and does
 * nothing while an exception is set, so a sequence of them needs one check, at its end. */
#ifndef TILEREDUCE_PYTHON_COMPOSITION_H
#define TILEREDUCE_PYTHON_COMPOSITION_H

#include "states.h"

typedef struct composition {
    PyObject *held; /* a list that keeps the intermediate objects alive */
} composition;

bool begin_composition(composition *c);

/* Frees the intermediate objects, and returns a new reference to `result`, or NULL if an exception is set. */
PyObject *end_composition(composition *c, PyObject *result);

/* Takes over a new reference. */
PyObject *hold(composition *c, PyObject *object);

PyObject *hold_descr(composition *c, tr_dtype part, bool is_complex);

/* Calls a function of NumPy without floating-point warnings, and returns an array. `format` describes a tuple of
 * arguments and then a dict of keywords, as for Py_BuildValue. */
PyObject *apply(composition *c, const char *function, const char *format, ...);

/* `array` itself if it has that type already, or is the None of a call that only changes states. */
PyObject *cast(composition *c, PyObject *array, PyObject *descr);

/* Reduces `array` with the engine, which must have a kernel for the call. The result keeps the reduced axes. */
PyObject *reduce_with(composition *c, tr_op op, PyObject *array, const arguments *keywords);

/* The `axis`, `where` and `walk` of a call, for a further call that draws no warnings of its own. */
arguments same_slices(const arguments *given);

/* `array` less `centres`, in float64 or complex128, rounded once. */
PyObject *deviations(composition *c, PyObject *array, PyObject *centres);

/* tilereduce._core._deviations(array, centres), for Dask. */
PyObject *call_deviations(PyObject *module, PyObject *args);

static inline element_type type_of_array(PyObject *array)
{
    return element_type_of(PyArray_DESCR((PyArrayObject *)array));
}

#endif
