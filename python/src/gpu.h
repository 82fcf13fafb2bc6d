/* PyTorch, CuPy and JAX arrays on a GPU. */
#ifndef TILEREDUCE_PYTHON_GPU_H
#define TILEREDUCE_PYTHON_GPU_H

#include "arguments.h"

/* Call with the exception from viewing the operands as CPU arrays, which stands unless the input is on a GPU. Asking
 * only then costs calls on the CPU nothing. */
PyObject *retry_on_gpu(const operator_info *info, const arguments *given);

#endif
