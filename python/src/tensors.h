/* PyTorch and JAX tensors as arrays and back, through DLPack and without a copy. */
#ifndef TILEREDUCE_PYTHON_TENSORS_H
#define TILEREDUCE_PYTHON_TENSORS_H

#include "binding.h"
#include "dlpack.h"

PyArray_Descr *descr_of_tensor(const dl_tensor *tensor);

/* False until view_tensor has met its first PyTorch tensor. Cannot fail. */
bool is_torch_tensor(PyObject *value);

/* Whether `value` is a PyTorch tensor, on any device, that is no more than the elements in its memory: it needs no
 * gradient, nothing traces it, and no negation or conjugation is pending. If so, `tensor` describes it for as long as
 * it is unchanged. Sets no exception; the glue looks at any other tensor, and at the first. */
bool borrow_plain_tensor(PyObject *value, dl_tensor *tensor);

/* An array on a tensor's memory, NotImplemented if that is on an NVIDIA GPU, or None if `value` is not a tensor. */
PyObject *view_tensor(PyObject *value);

/* The type of a request's result for PyTorch. PyTorch has almost no arithmetic on uint64, so it sums and multiplies
 * narrower unsigned integers to int64, which has the same bits. */
tr_dtype torch_result_type(const tr_request *request, tr_dtype numpys);

/* Whether allocate_torch_array may be called in a reduction of `input`, which view_tensor has just made. A watched
 * PyTorch may not hand out memory; make_tensor then copies the result. Cannot fail. */
bool torch_can_allocate(PyArrayObject *input);

/* As allocate_array, but in the memory of a new PyTorch tensor: PyTorch can resize only what it allocated. */
PyObject *allocate_torch_array(PyArray_Descr *descr, int rank, const npy_intp *shape, const npy_intp *strides,
                               size_t bytes);

/* A new array or NumPy scalar as a tensor of the same kind as `like`. */
PyObject *make_tensor(PyObject *result, PyObject *like);

/* For tilereduce._glue. */
PyObject *view_capsule(PyObject *module, PyObject *capsule);
PyObject *connect_torch(PyObject *module, PyObject *args);

#endif
