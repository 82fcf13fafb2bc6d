#include "gpu.h"

#include <tilereduce/cuda.h>

#include "elements.h"
#include "tensors.h"

/* One of the framework's arrays. Its capsule is left unconsumed, and keeps `tensor` valid. */
typedef struct gpu_array {
    PyObject *object, *capsule;
    const dl_tensor *tensor;
} gpu_array;

typedef struct gpu_call {
    PyObject *loan; /* a tilereduce._gpu.Loan */
    gpu_array input, output, workspace;
    PyArray_Descr *result_descr;
    tr_request request;
    axis_list reduced;
    bool keepdims;
    int64_t strides[TR_MAX_RANK];
    uint64_t initial;
} gpu_call;

static bool check_gpu_status(tr_status status)
{
    return status == TR_UNSUPPORTED ? FAIL(PyExc_RuntimeError, "%s", tr_last_error()) : check_status(status);
}

/* Takes over `object`, which may be NULL. */
static bool export_array(const gpu_call *call, PyObject *object, gpu_array *array)
{
    array->object = object;
    array->capsule = object ? PyObject_CallMethod(call->loan, "export", "(O)", object) : NULL;
    array->tensor = array->capsule ? PyCapsule_GetPointer(array->capsule, "dltensor") : NULL;
    if (!array->tensor)
        return false;
    const int device = array->tensor->device_type;
    return device == DL_CUDA || device == DL_CUDA_MANAGED ||
           FAIL(PyExc_TypeError, "the tensor is not on an NVIDIA GPU, but on DLPack device type %d", device);
}

static void *data_of(const gpu_array *array)
{
    return array->tensor && array->tensor->data ? (char *)array->tensor->data + array->tensor->byte_offset : NULL;
}

static void release(gpu_array *array)
{
    Py_XDECREF(array->capsule);
    Py_XDECREF(array->object);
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

static bool read_cast(PyObject *given, tr_dtype *dtype)
{
    PyObject *converted = call_glue("numpy_dtype", given, NULL);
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
    const dl_tensor *tensor = call->input.tensor;
    if (tensor->rank > TR_MAX_RANK)
        return FAIL(PyExc_ValueError, "the tensor has %d axes, and the limit is %d", tensor->rank, TR_MAX_RANK);

    tr_request *request = &call->request;
    *request = (tr_request){.op = info->op, .rank = tensor->rank, .shape = tensor->shape, .axes = call->reduced.axes};
    for (int axis = 0; tensor->strides && axis < tensor->rank; axis++)
        call->strides[axis] = tensor->strides[axis] * (tensor->type_bits / 8);
    request->strides = tensor->strides ? call->strides : NULL;
    if (!real_type(descr_of_tensor(tensor), &request->dtype) ||
        (given->of[ARG_DTYPE] && !read_cast(given->of[ARG_DTYPE], &request->cast_to)) ||
        !parse_axes(info, given->of[ARG_AXIS], tensor->rank, &call->reduced) ||
        !parse_keepdims(given->of[ARG_KEEPDIMS], &call->keepdims))
        return false;
    request->axis_count = call->reduced.count;
    request->initial = given->of[ARG_INITIAL] ? &call->initial : NULL;

    tr_result_info result;
    if (!check_status(tr_describe_result(request, &result)))
        return false;
    call->result_descr = descr_of((element_type){result.dtype, false});
    return call->result_descr &&
           (!request->initial || PyArray_Pack(call->result_descr, &call->initial, given->of[ARG_INITIAL]) == 0);
}

static bool allocate(gpu_call *call, gpu_array *array, int rank, const npy_intp *shape, PyArray_Descr *descr)
{
    PyObject *sizes = PyArray_IntTupleFromIntp(rank, shape);
    PyObject *object = sizes ? PyObject_CallMethod(call->loan, "empty", "OO", sizes, descr) : NULL;
    Py_XDECREF(sizes);
    return export_array(call, object, array);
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
    PyObject *handle = PyObject_GetAttrString(call->loan, "stream");
    PyObject *must_wait = handle ? PyObject_GetAttrString(call->loan, "must_wait") : NULL;
    struct CUstream_st *stream = must_wait ? PyLong_AsVoidPtr(handle) : NULL;
    const bool waits = must_wait == Py_True;
    Py_XDECREF(handle);
    Py_XDECREF(must_wait);
    if (PyErr_Occurred())
        return false;

    /* Even a launch blocks once the stream's queue is full. */
    PyThreadState *saved = PyEval_SaveThread();
    tr_status status = tr_cuda_reduce(&call->request, data_of(&call->input), data_of(&call->output),
                                      data_of(&call->workspace), bytes, stream);
    if (status == TR_OK && waits)
        status = tr_cuda_wait(stream);
    PyEval_RestoreThread(saved);
    return check_gpu_status(status);
}

static bool queue_on_its_device(gpu_call *call)
{
    const int device = call->input.tensor->device_id;
    int previous = 0;
    if (!check_gpu_status(tr_cuda_set_device(device, &previous)))
        return false;
    const bool ok = queue(call);
    const tr_status restored = previous == device ? TR_OK : tr_cuda_set_device(previous, &previous);
    return ok && check_gpu_status(restored);
}

PyObject *retry_on_gpu(const operator_info *info, const arguments *given)
{
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
        return NULL;
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    gpu_call call = {.loan = call_glue("lend_gpu_array", given->of[ARG_A], NULL)};
    if (call.loan == Py_None) {
        Py_DECREF(call.loan);
        PyErr_Restore(type, value, traceback);
        return NULL;
    }
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);

    const bool ok = call.loan && export_array(&call, Py_NewRef(given->of[ARG_A]), &call.input) &&
                    read_request(&call, info, given) && queue_on_its_device(&call);
    PyObject *result = ok ? PyObject_CallMethod(call.loan, "finish", "(O)", call.output.object) : NULL;
    release(&call.input);
    release(&call.output);
    release(&call.workspace);
    Py_XDECREF((PyObject *)call.result_descr);
    Py_XDECREF(call.loan);
    return result;
}
