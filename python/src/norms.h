/* The vector norms that the engine has no kernel for: those of complex numbers, and those of any order. */
#ifndef TILEREDUCE_PYTHON_NORMS_H
#define TILEREDUCE_PYTHON_NORMS_H

#include "composition.h"

/* The result keeps the reduced axes. All but the Euclidean norm make a temporary array of the magnitudes. */
PyObject *compose_norm(composition *c, arguments call);

#endif
