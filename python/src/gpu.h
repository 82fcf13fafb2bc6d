/* PyTorch, CuPy and JAX arrays on a GPU. */
#ifndef TILEREDUCE_PYTHON_GPU_H
#define TILEREDUCE_PYTHON_GPU_H

#include "arguments.h"

/* For an input that view_tensor has found to be on a GPU. */
PyObject *reduce_on_gpu(const operator_info *info, const arguments *given);

#endif
