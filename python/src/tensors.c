#include "tensors.h"

#include <stdlib.h>

#include "elements.h"

static const struct {
    element_type type;
    uint8_t code, bits;
} dl_types[] = {
    {{TR_FLOAT32, false}, DL_FLOAT, 32},   {{TR_FLOAT64, false}, DL_FLOAT, 64},  {{TR_FLOAT16, false}, DL_FLOAT, 16},
    {{TR_BFLOAT16, false}, DL_BFLOAT, 16}, {{TR_BOOL, false}, DL_BOOL, 8},       {{TR_INT8, false}, DL_INT, 8},
    {{TR_INT16, false}, DL_INT, 16},       {{TR_INT32, false}, DL_INT, 32},      {{TR_INT64, false}, DL_INT, 64},
    {{TR_UINT8, false}, DL_UINT, 8},       {{TR_UINT16, false}, DL_UINT, 16},    {{TR_UINT32, false}, DL_UINT, 32},
    {{TR_UINT64, false}, DL_UINT, 64},     {{TR_FLOAT32, true}, DL_COMPLEX, 64}, {{TR_FLOAT64, true}, DL_COMPLEX, 128}};
enum { DL_TYPE_COUNT = sizeof dl_types / sizeof *dl_types };

/* Set once the glue has met a PyTorch with the C exchange table, which saves 2 microseconds a call. */
static struct {
    PyTypeObject *type;
    const dl_exchange_api *api;
    PyObject *forward_ad;
    PyObject *requires_grad, *is_neg, *is_conj, *current_level; /* attribute names */
} torch;

PyArray_Descr *descr_of_tensor(const dl_tensor *tensor)
{
    for (int i = 0; tensor->type_lanes == 1 && i < DL_TYPE_COUNT; i++)
        if (dl_types[i].code == tensor->type_code && dl_types[i].bits == tensor->type_bits)
            return descr_of(dl_types[i].type);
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
        strides[axis] = tensor->strides ? (npy_intp)tensor->strides[axis] * (tensor->type_bits / 8) : 0;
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
    if (!PyArg_ParseTuple(args, "O!OO", &PyType_Type, &type, &capsule, &forward_ad))
        return NULL;
    const dl_exchange_api *api = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    if (!api)
        return NULL;
    if (api->version.major != DL_MAJOR_VERSION || !api->export_borrowed)
        Py_RETURN_NONE;
    torch.requires_grad = PyUnicode_InternFromString("requires_grad");
    torch.is_neg = PyUnicode_InternFromString("is_neg");
    torch.is_conj = PyUnicode_InternFromString("is_conj");
    torch.current_level = PyUnicode_InternFromString("_current_level");
    if (PyErr_Occurred())
        return NULL;
    torch.api = api;
    torch.forward_ad = Py_NewRef(forward_ad);
    torch.type = (PyTypeObject *)Py_NewRef(type);
    Py_RETURN_NONE;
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

/* Whether the memory is all there is to a tensor: DLPack tells nothing of gradients or of pending negation. */
static bool borrow_plain_tensor(PyObject *value, dl_tensor *tensor)
{
    return is_false(PyObject_GetAttr(value, torch.requires_grad)) && forward_gradients_are_off() &&
           is_false(PyObject_CallMethodObjArgs(value, torch.is_neg, NULL)) &&
           torch.api->export_borrowed(value, tensor) == 0 && tensor->device_type == DL_CPU && tensor->data &&
           (tensor->type_code != DL_COMPLEX || is_false(PyObject_CallMethodObjArgs(value, torch.is_conj, NULL)));
}

PyObject *view_tensor(PyObject *value)
{
    if (Py_TYPE(value) == torch.type) {
        dl_tensor tensor;
        if (borrow_plain_tensor(value, &tensor))
            return view_memory(&tensor, value);
        /* The glue either copes or explains. */
        PyErr_Clear();
    }
    return call_glue("view_tensor", value, NULL);
}

typedef struct exported_array {
    dl_versioned_tensor managed;
    int64_t shape_and_strides[];
} exported_array;

/* PyTorch may call this on any thread, and during shutdown. */
static void release_array(dl_versioned_tensor *managed)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(managed->context);
        PyGILState_Release(state);
    }
    free(managed);
}

static PyObject *make_torch_tensor(PyArrayObject *array, int dl_type)
{
    const int rank = PyArray_NDIM(array);
    exported_array *exported = malloc(sizeof *exported + 2 * (size_t)rank * sizeof(int64_t));
    if (!exported)
        return PyErr_NoMemory();
    int64_t *shape = exported->shape_and_strides;
    int64_t *strides = shape + rank;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = PyArray_DIM(array, axis);
        strides[axis] = PyArray_STRIDE(array, axis) / PyArray_ITEMSIZE(array);
    }
    exported->managed = (dl_versioned_tensor){.version = {DL_MAJOR_VERSION, 0},
                                              .context = Py_NewRef((PyObject *)array),
                                              .deleter = release_array,
                                              .tensor = {.data = PyArray_DATA(array),
                                                         .device_type = DL_CPU,
                                                         .rank = rank,
                                                         .type_code = dl_types[dl_type].code,
                                                         .type_bits = dl_types[dl_type].bits,
                                                         .type_lanes = 1,
                                                         .shape = shape,
                                                         .strides = strides}};
    void *tensor = NULL;
    return torch.api->import_owned(&exported->managed, &tensor) == 0 ? tensor : NULL;
}

PyObject *make_tensor(PyObject *result, PyObject *like)
{
    if (torch.type && PyObject_TypeCheck(like, torch.type) && PyArray_CheckExact(result)) {
        const element_type type = element_type_of(PyArray_DESCR((PyArrayObject *)result));
        for (int i = 0; i < DL_TYPE_COUNT; i++)
            if (same_element_type(dl_types[i].type, type))
                return make_torch_tensor((PyArrayObject *)result, i);
    }
    return call_glue("make_tensor", result, like);
}
