/* _ArrayAccumulator, the part of tilereduce.Accumulator that takes plain arrays and tensors.
 *
 * Its calls release the GIL while they use its states, so the owner must let in one thread at a time. The owner also
 * keeps the keywords from changing, and never merges one into itself. */
#ifndef TILEREDUCE_PYTHON_ACCUMULATOR_H
#define TILEREDUCE_PYTHON_ACCUMULATOR_H

#include "binding.h"

bool add_accumulator(PyObject *module);

#endif
