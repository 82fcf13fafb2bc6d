#include "gpu.h"

#include <tilereduce/cuda.h>

#include "elements.h"
#include "tensors.h"

/* The fields of a tilereduce._gpu.Framework. */
enum { EXPORT, STREAM, EMPTY, FINISH };

/* One of the framework's arrays. */
typedef struct gpu_array {
    PyObject *object;
    void *data;
} gpu_array;

typedef struct gpu_call {
    PyObject *framework;
    PyObject *input;   /* borrowed */
    PyObject *capsule; /* left unconsumed, to keep `tensor` valid; NULL if that is borrowed from PyTorch */
    dl_tensor tensor;
    gpu_array output, workspace;
    PyArray_Descr *result_descr;
    tr_request request;
    axis_list reduced;
    bool keepdims;
    int64_t shape[TR_MAX_RANK], strides[TR_MAX_RANK];
    uint64_t initial;
} gpu_call;

static bool check_gpu_status(tr_status status)
{
    return status == TR_UNSUPPORTED ? FAIL(PyExc_RuntimeError, "%s", tr_last_error()) : check_status(status);
}

static PyObject *field(const gpu_call *call, int index)
{
    return PyTuple_GetItem(call->framework, index);
}

static bool export_input(gpu_call *call)
{
    if (borrow_plain_tensor(call->input, &call->tensor))
        return true;
    call->capsule = PyObject_CallFunctionObjArgs(field(call, EXPORT), call->input, NULL);
    const dl_tensor *tensor = call->capsule ? PyCapsule_GetPointer(call->capsule, "dltensor") : NULL;
    if (!tensor)
        return false;
    call->tensor = *tensor;
    return tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED ||
           FAIL(PyExc_TypeError, "the tensor is not on an NVIDIA GPU, but on DLPack device type %d",
                tensor->device_type);
}

/* Takes over `descr`, which may be NULL. */
static bool real_type(PyArray_Descr *descr, tr_dtype *dtype)
{
    if (!descr)
        return false;
    const element_type type = element_type_of(descr);
    *dtype = type.part;
    const bool ok = (type.part && !type.is_complex) || FAIL(PyExc_TypeError, "the GPU does not take %S", descr);
    Py_DECREF(descr);
    return ok;
}

static bool read_cast(PyObject *given, PyObject *input, tr_dtype *dtype)
{
    PyObject *converted = call_glue("numpy_dtype", given, input);
    PyArray_Descr *descr = NULL;
    const bool ok = converted && PyArray_DescrConverter(converted, &descr) && real_type(descr, dtype);
    Py_XDECREF(converted);
    return ok;
}

static bool read_request(gpu_call *call, const operator_info *info, const arguments *given)
{
    for (int p = ARG_A; p < PARAMETER_END; p++)
        if (given->of[p] && p != ARG_A && p != ARG_AXIS && p != ARG_DTYPE && p != ARG_KEEPDIMS && p != ARG_INITIAL)
            return FAIL(PyExc_TypeError, "the GPU does not take the argument '%s'", parameters[p].name);
    if (given->of[ARG_INITIAL] == Py_None)
        return FAIL(PyExc_TypeError, "the GPU does not take initial=None");
    const dl_tensor *tensor = &call->tensor;
    if (tensor->rank > TR_MAX_RANK)
        return FAIL(PyExc_ValueError, "the tensor has %d axes, and the limit is %d", tensor->rank, TR_MAX_RANK);

    tr_request *request = &call->request;
    *request = (tr_request){.op = info->op, .rank = tensor->rank, .shape = call->shape, .axes = call->reduced.axes};
    for (int axis = 0; axis < tensor->rank; axis++) {
        call->shape[axis] = tensor->shape[axis];
        call->strides[axis] = tensor->strides ? dl_stride_bytes(tensor, axis) : 0;
    }
    request->strides = tensor->strides ? call->strides : NULL;
    if (!real_type(descr_of_tensor(tensor), &request->dtype) ||
        (given->of[ARG_DTYPE] && !read_cast(given->of[ARG_DTYPE], call->input, &request->cast_to)) ||
        !parse_axes(info, given->of[ARG_AXIS], tensor->rank, &call->reduced) ||
        !parse_flag(given, ARG_KEEPDIMS, &call->keepdims))
        return false;
    request->axis_count = call->reduced.count;
    request->initial = given->of[ARG_INITIAL] ? &call->initial : NULL;

    tr_result_info result;
    if (!check_status(tr_describe_result(request, &result)))
        return false;
    const tr_dtype part = is_torch_tensor(call->input) ? torch_result_type(request, result.dtype) : result.dtype;
    call->result_descr = descr_of((element_type){part, false});
    return call->result_descr &&
           (!request->initial || PyArray_Pack(call->result_descr, &call->initial, given->of[ARG_INITIAL]) == 0);
}

static bool allocate(gpu_call *call, gpu_array *array, int rank, const npy_intp *shape, PyArray_Descr *descr)
{
    PyObject *sizes = PyArray_IntTupleFromIntp(rank, shape);
    PyObject *pair = sizes ? PyObject_CallFunctionObjArgs(field(call, EMPTY), call->input, sizes, descr, NULL) : NULL;
    if (pair) {
        array->object = Py_NewRef(PyTuple_GetItem(pair, 0));
        array->data = PyLong_AsVoidPtr(PyTuple_GetItem(pair, 1));
    }
    Py_XDECREF(pair);
    Py_XDECREF(sizes);
    return !PyErr_Occurred();
}

static bool allocate_both(gpu_call *call, size_t workspace_bytes)
{
    npy_intp shape[TR_MAX_RANK];
    int rank = 0;
    bool empty = false;
    for (int axis = 0; axis < call->request.rank; axis++) {
        const bool reduced = has_axis(&call->reduced, axis);
        empty |= reduced && call->request.shape[axis] == 0;
        if (!reduced || call->keepdims)
            shape[rank++] = reduced ? 1 : (npy_intp)call->request.shape[axis];
    }
    if (empty && call->request.op == TR_MEAN && PyErr_WarnEx(PyExc_RuntimeWarning, "Mean of empty slice", 1) < 0)
        return false;
    PyArray_Descr *byte = PyArray_DescrFromType(NPY_UINT8);
    const bool ok =
        allocate(call, &call->output, rank, shape, call->result_descr) &&
        (!workspace_bytes || allocate(call, &call->workspace, 1, &(npy_intp){(npy_intp)workspace_bytes}, byte));
    Py_DECREF(byte);
    return ok;
}

static bool queue(gpu_call *call)
{
    size_t bytes = 0;
    if (!check_gpu_status(tr_cuda_workspace_bytes(&call->request, &bytes)) || !allocate_both(call, bytes))
        return false;
    PyObject *handle = PyObject_CallFunction(field(call, STREAM), "i", call->tensor.device_id);
    struct CUstream_st *stream = handle ? PyLong_AsVoidPtr(handle) : NULL;
    const bool waits = field(call, FINISH) != Py_None;
    const char *input = call->tensor.data ? (char *)call->tensor.data + call->tensor.byte_offset : NULL;
    Py_XDECREF(handle);
    if (PyErr_Occurred())
        return false;

    /* Even a launch blocks once the stream's queue is full. */
    PyThreadState *saved = PyEval_SaveThread();
    tr_status status = tr_cuda_reduce(&call->request, input, call->output.data, call->workspace.data, bytes, stream);
    if (status == TR_OK && waits)
        status = tr_cuda_wait(stream);
    PyEval_RestoreThread(saved);
    return check_gpu_status(status);
}

static bool queue_on_its_device(gpu_call *call)
{
    const int device = call->tensor.device_id;
    int previous = 0;
    if (!check_gpu_status(tr_cuda_set_device(device, &previous)))
        return false;
    const bool ok = queue(call);
    const tr_status restored = previous == device ? TR_OK : tr_cuda_set_device(previous, &previous);
    return ok && check_gpu_status(restored);
}

PyObject *reduce_on_gpu(const operator_info *info, const arguments *given)
{
    gpu_call call = {.framework = call_glue("gpu_framework", given->of[ARG_A], NULL), .input = given->of[ARG_A]};
    PyObject *result = NULL;
    if (call.framework && export_input(&call) && read_request(&call, info, given) && queue_on_its_device(&call)) {
        PyObject *finish = field(&call, FINISH);
        result = finish == Py_None ? Py_NewRef(call.output.object)
                                   : PyObject_CallFunctionObjArgs(finish, call.output.object, NULL);
    }
    Py_XDECREF(call.capsule);
    Py_XDECREF(call.output.object);
    Py_XDECREF(call.workspace.object);
    Py_XDECREF((PyObject *)call.result_descr);
    Py_XDECREF(call.framework);
    return result;
}
