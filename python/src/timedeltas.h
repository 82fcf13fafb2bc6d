/* The exact mean of timedeltas, whose sum may not fit in 64 bits. */
#ifndef TILEREDUCE_PYTHON_TIMEDELTAS_H
#define TILEREDUCE_PYTHON_TIMEDELTAS_H

#include "composition.h"

/* Truncates towards zero and spreads NaT, as NumPy does. The result keeps the reduced axes. */
PyObject *timedelta_mean(composition *c, const arguments *call);

/* The last step of that, on arrays of one shape that describe each slice's ticks: the least, their wrapped sum, their
 * count, and their mean in float64. Returns ticks. */
PyObject *exact_mean_ticks(composition *c, PyObject *least, PyObject *sums, PyObject *counts, PyObject *rough_means);

#endif
