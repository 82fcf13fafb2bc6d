#include "tensors.h"

#include "allocator.h"
#include "elements.h"

/* Set once the glue has met PyTorch. */
static struct {
    PyTypeObject *_Atomic type; /* set last, so a thread that sees it sees the rest */
    const dl_exchange_api *api; /* NULL if this PyTorch has no C exchange table, which saves 2 microseconds a call */
    PyObject *forward_ad;
    PyObject *watchers;   /* a tuple of functions, each of which is true while something intercepts PyTorch's calls */
    PyObject *allocators; /* a dict by NumPy type, filled from the glue as each is first needed */
    PyObject *requires_grad, *is_neg, *is_conj, *storage_offset, *current_level; /* attribute names */
} torch;

PyArray_Descr *descr_of_tensor(const dl_tensor *tensor)
{
    const bool is_complex = tensor->type_code == DL_COMPLEX && tensor->type_bits >= 64;
    const int code = is_complex ? DL_FLOAT : tensor->type_code;
    const size_t bits = is_complex ? tensor->type_bits / 2 : tensor->type_bits;
    const tr_dtype_info *type = NULL;
    for (tr_dtype dtype = TR_NO_DTYPE + 1; tensor->type_lanes == 1 && (type = tr_describe_dtype(dtype)); dtype++)
        if (type->dlpack_code == code && 8 * type->size == bits)
            return descr_of((element_type){dtype, is_complex});
    PyErr_Format(PyExc_TypeError, "cannot reduce a tensor of %d-bit elements with DLPack type code %d",
                 tensor->type_bits, tensor->type_code);
    return NULL;
}

static bool check_tensor(const dl_tensor *tensor)
{
    const int device = tensor->device_type;
    if (device != DL_CPU && device != DL_CUDA_HOST && device != DL_ROCM_HOST)
        return FAIL(PyExc_TypeError, "the tensor is not in CPU memory, but on DLPack device type %d", device);
    if (tensor->rank > TR_MAX_RANK)
        return FAIL(PyExc_ValueError, "the tensor has %d axes, and the limit is %d", tensor->rank, TR_MAX_RANK);
    bool empty = false;
    for (int axis = 0; axis < tensor->rank; axis++)
        empty |= tensor->shape[axis] == 0;
    return tensor->data || empty || FAIL(PyExc_TypeError, "the tensor has no memory of its own to read");
}

/* The array keeps `owner` alive. */
static PyObject *view_memory(const dl_tensor *tensor, PyObject *owner)
{
    PyArray_Descr *descr = check_tensor(tensor) ? descr_of_tensor(tensor) : NULL;
    if (!descr)
        return NULL;
    npy_intp shape[TR_MAX_RANK];
    npy_intp strides[TR_MAX_RANK];
    for (int axis = 0; axis < tensor->rank; axis++) {
        shape[axis] = (npy_intp)tensor->shape[axis];
        strides[axis] = tensor->strides ? (npy_intp)dl_stride_bytes(tensor, axis) : 0;
    }
    static char nothing;
    char *data = tensor->data ? (char *)tensor->data + tensor->byte_offset : &nothing;
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, descr, tensor->rank, shape, tensor->strides ? strides : NULL,
                                           data, NPY_ARRAY_WRITEABLE, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(owner)) < 0)
        Py_CLEAR(array);
    return array;
}

/* The capsule is left unconsumed, so its own destructor releases the tensor when the array goes. */
PyObject *view_capsule(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return view_memory(PyCapsule_GetPointer(capsule, "dltensor"), capsule);
    const dl_versioned_tensor *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (versioned && versioned->version.major != DL_MAJOR_VERSION)
        return PyErr_Format(PyExc_BufferError, "DLPack version %u is not supported", versioned->version.major);
    return versioned ? view_memory(&versioned->tensor, capsule) : NULL;
}

PyObject *connect_torch(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *type = NULL;
    PyObject *capsule = NULL;
    PyObject *forward_ad = NULL;
    PyObject *watchers = NULL;
    if (!PyArg_ParseTuple(args, "O!OOO!", &PyType_Type, &type, &capsule, &forward_ad, &PyTuple_Type, &watchers))
        return NULL;
    const dl_exchange_api *api = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    torch.allocators = PyDict_New();
    torch.requires_grad = PyUnicode_InternFromString("requires_grad");
    torch.is_neg = PyUnicode_InternFromString("is_neg");
    torch.is_conj = PyUnicode_InternFromString("is_conj");
    torch.storage_offset = PyUnicode_InternFromString("storage_offset");
    torch.current_level = PyUnicode_InternFromString("_current_level");
    if (PyErr_Occurred())
        return NULL;
    torch.api = api && api->version.major == DL_MAJOR_VERSION && api->export_borrowed ? api : NULL;
    torch.forward_ad = Py_NewRef(forward_ad);
    torch.watchers = Py_NewRef(watchers);
    torch.type = (PyTypeObject *)Py_NewRef(type);
    Py_RETURN_NONE;
}

bool is_torch_tensor(PyObject *value)
{
    return torch.type && PyObject_TypeCheck(value, torch.type);
}

/* Consumes `value`, which may be NULL. */
static bool is_false(PyObject *value)
{
    Py_XDECREF(value);
    return value == Py_False;
}

static bool forward_gradients_are_off(void)
{
    PyObject *level = PyObject_GetAttr(torch.forward_ad, torch.current_level);
    const bool off = level && PyLong_AsLong(level) == -1 && !PyErr_Occurred();
    Py_XDECREF(level);
    return off;
}

/* Whether no tracer, dispatch mode or torch.func transform is at work on this thread. */
static bool torch_is_unwatched(void)
{
    bool unwatched = true;
    for (Py_ssize_t i = 0; unwatched && i < PyTuple_Size(torch.watchers); i++) {
        PyObject *answer = PyObject_CallNoArgs(PyTuple_GetItem(torch.watchers, i));
        unwatched = answer && PyObject_Not(answer) == 1;
        Py_XDECREF(answer);
    }
    return unwatched;
}

/* A tensor whose storage has no memory, such as a functionalized one, is exported as NULL plus its storage offset. */
static bool has_memory(PyObject *value, const dl_tensor *tensor)
{
    PyObject *offset = PyObject_CallMethodObjArgs(value, torch.storage_offset, NULL);
    const size_t elements = offset ? PyLong_AsSize_t(offset) : 0;
    Py_XDECREF(offset);
    return !PyErr_Occurred() && (uintptr_t)tensor->data + tensor->byte_offset != elements * (tensor->type_bits / 8);
}

bool borrow_plain_tensor(PyObject *value, dl_tensor *tensor)
{
    if (Py_TYPE(value) != torch.type || !torch.api)
        return false;
    /* DLPack tells nothing of gradients, of tracing, or of a pending negation or conjugation. */
    const bool plain =
        is_false(PyObject_GetAttr(value, torch.requires_grad)) && forward_gradients_are_off() && torch_is_unwatched() &&
        is_false(PyObject_CallMethodObjArgs(value, torch.is_neg, NULL)) &&
        torch.api->export_borrowed(value, tensor) == 0 && has_memory(value, tensor) &&
        (tensor->type_code != DL_COMPLEX || is_false(PyObject_CallMethodObjArgs(value, torch.is_conj, NULL)));
    if (!plain)
        PyErr_Clear();
    return plain;
}

PyObject *view_tensor(PyObject *value)
{
    dl_tensor tensor;
    const bool plain = borrow_plain_tensor(value, &tensor);
    if (plain && tensor.device_type == DL_CPU)
        return view_memory(&tensor, value);
    if (plain && tensor.device_type == DL_CUDA)
        Py_RETURN_NOTIMPLEMENTED;
    /* The glue either copes or explains. */
    return call_glue("view_tensor", value, NULL);
}

tr_dtype torch_result_type(const tr_request *request, tr_dtype numpys)
{
    return numpys == TR_UINT64 && request->dtype != TR_UINT64 && !request->cast_to && request->op != TR_PTP ? TR_INT64
                                                                                                            : numpys;
}

bool torch_can_allocate(PyArrayObject *input)
{
    /* A view that borrows a tensor's memory directly was made just now, while nothing watched. */
    PyObject *base = PyArray_BASE(input);
    if (base && Py_TYPE(base) == torch.type)
        return true;
    const bool can = torch.api && torch_is_unwatched();
    PyErr_Clear();
    return can;
}

/* The borrowed pair that tilereduce._torch.allocators gives for the type, which must be one of the library's. */
static PyObject *torch_allocators(PyArray_Descr *descr)
{
    PyObject *pair = PyDict_GetItemWithError(torch.allocators, (PyObject *)descr);
    if (pair || PyErr_Occurred())
        return pair;
    /* Another thread may have stored a pair meanwhile, and be using it. */
    PyObject *made = call_module("tilereduce._torch", "allocators", "(O)", descr);
    pair = made ? PyObject_CallMethod(torch.allocators, "setdefault", "OO", descr, made) : NULL;
    Py_XDECREF(made);
    Py_XDECREF(pair);
    return pair;
}

static PyObject *new_torch_tensor(PyArray_Descr *descr, int rank, const npy_intp *shape, const npy_intp *strides)
{
    PyObject *allocators = torch_allocators(descr);
    if (!allocators || rank == 0)
        return allocators ? PyObject_CallNoArgs(PyTuple_GetItem(allocators, 0)) : NULL;
    npy_intp steps[TR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        steps[axis] = strides[axis] / PyDataType_ELSIZE(descr);
    PyObject *shape_tuple = PyArray_IntTupleFromIntp(rank, shape);
    PyObject *steps_tuple = shape_tuple ? PyArray_IntTupleFromIntp(rank, steps) : NULL;
    PyObject *tensor =
        steps_tuple ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(allocators, 1), shape_tuple, steps_tuple, NULL)
                    : NULL;
    Py_XDECREF(steps_tuple);
    Py_XDECREF(shape_tuple);
    return tensor;
}

PyObject *allocate_torch_array(PyArray_Descr *descr, int rank, const npy_intp *shape, const npy_intp *strides,
                               size_t bytes)
{
    PyObject *owner = new_torch_tensor(descr, rank, shape, strides);
    dl_tensor tensor;
    PyObject *array = owner && torch.api->export_borrowed(owner, &tensor) == 0 ? view_memory(&tensor, owner) : NULL;
    if (array)
        ask_for_huge_pages(tensor.data, bytes);
    Py_XDECREF(owner);
    return array;
}

PyObject *make_tensor(PyObject *result, PyObject *like)
{
    PyObject *owner = PyArray_CheckExact(result) ? PyArray_BASE((PyArrayObject *)result) : NULL;
    return owner && is_torch_tensor(owner) ? Py_NewRef(owner) : call_glue("make_tensor", result, like);
}
