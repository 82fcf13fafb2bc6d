/* The exact mean of timedeltas, whose sum may not fit in 64 bits. */
#ifndef TILEREDUCE_PYTHON_TIMEDELTAS_H
#define TILEREDUCE_PYTHON_TIMEDELTAS_H

#include "composition.h"

/* Truncates towards zero and spreads NaT, as NumPy does. The result keeps the reduced axes. */
PyObject *timedelta_mean(composition *c, const arguments *call);

#endif
