/* PyTorch and JAX tensors as arrays and back, through DLPack and without a copy. */
#ifndef TILEREDUCE_PYTHON_TENSORS_H
#define TILEREDUCE_PYTHON_TENSORS_H

#include "binding.h"
#include "dlpack.h"

PyArray_Descr *descr_of_tensor(const dl_tensor *tensor);

/* An array on a tensor's memory, or None if `value` is not a tensor. */
PyObject *view_tensor(PyObject *value);

/* A new array or NumPy scalar as a tensor of the same kind as `like`. */
PyObject *make_tensor(PyObject *result, PyObject *like);

/* For tilereduce._glue. */
PyObject *view_capsule(PyObject *module, PyObject *capsule);
PyObject *connect_torch(PyObject *module, PyObject *args);

#endif
