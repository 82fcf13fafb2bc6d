/* Schedules, explanations and traces. tilereduce._insight gives the last two their public form. */
#ifndef TILEREDUCE_PYTHON_INSIGHT_H
#define TILEREDUCE_PYTHON_INSIGHT_H

#include "binding.h"

bool add_insight(PyObject *module);

/* The request's plan on `cores` (0 for the thread count), as the keywords of an Explanation. */
PyObject *explain_request(tr_request request, int cores);

#endif
