#include "familiar.h"

#include <math.h>
#include <string.h>

#include "call.h"

enum {
    CALLS_TO_KEEP_A_PLAN = 16, /* Planning costs about as much as so many calls save. */
    MOST_BYTES = 1 << 15,      /* So little input needs only one thread, which may keep the GIL. */
    EVERY_AXIS = 2
};

static bool read_form(const arguments *given, call_form *f)
{
    PyArrayObject *array = (PyArrayObject *)given->of[ARG_A];
    uintptr_t others = 0;
    for (int p = ARG_AXIS + 1; p < PARAMETER_END; p++)
        others |= (uintptr_t)given->of[p];
    if (others || !PyArray_CheckExact((PyObject *)array))
        return false;
    const int last = PyArray_NDIM(array) - 1;
    if (last < 0 || last > 1 || PyArray_TYPE(array) > NPY_DOUBLE || PyArray_ISBYTESWAPPED(array))
        return false;
    *f = (call_form){tr_get_isa(),
                     PyArray_TYPE(array),
                     last + 1,
                     EVERY_AXIS,
                     {PyArray_DIM(array, 0), PyArray_DIM(array, last)},
                     {PyArray_STRIDE(array, 0), PyArray_STRIDE(array, last)}};
    if (!given->of[ARG_AXIS])
        return true;
    int overflow = 0;
    const long axis =
        PyLong_CheckExact(given->of[ARG_AXIS]) ? PyLong_AsLongAndOverflow(given->of[ARG_AXIS], &overflow) : 2;
    if (overflow || axis < -f->rank || axis >= f->rank)
        return false;
    f->axis = last == 0 ? EVERY_AXIS : (int)(axis & 1);
    return true;
}

static bool is_same(const call_form *a, const call_form *b)
{
    return a->shape[0] == b->shape[0] && a->shape[1] == b->shape[1] && a->type == b->type && a->axis == b->axis &&
           a->rank == b->rank && a->strides[0] == b->strides[0] && a->strides[1] == b->strides[1] && a->isa == b->isa;
}

/* If anything fails, the call is left to the usual path, which reports it. */
static void keep_plan(familiar_call *known, const operator_info *info, PyArrayObject *array)
{
    const call_form *f = &known->latest;
    int64_t shape[2];
    int64_t strides[2];
    tr_request request = {.op = info->op, .dtype = element_type_of(PyArray_DESCR(array)).part, .threads = 1};
    describe_array(array, shape, strides, &request);
    if (f->axis != EVERY_AXIS) {
        request.axes = &f->axis;
        request.axis_count = 1;
    }
    const npy_intp bytes = PyArray_NBYTES(array);
    tr_result_info result;
    tr_plan *plan = NULL;
    if (bytes == 0 || bytes > MOST_BYTES || gives_pair(info) || tr_describe_result(&request, &result) != TR_OK ||
        tr_plan_create(&request, &plan) != TR_OK)
        return;
    void *workspace = PyMem_Malloc(tr_plan_workspace_bytes(plan));
    if (!workspace) {
        tr_plan_free(plan);
        return;
    }
    tr_plan_free(known->plan);
    PyMem_Free(known->workspace);
    Py_XDECREF((PyObject *)known->result);
    known->planned = *f;
    known->calls_in_a_row = 0;
    known->plan = plan;
    known->workspace = workspace;
    known->workspace_bytes = tr_plan_workspace_bytes(plan);
    known->result = descr_of((element_type){result.dtype, false});
}

/* Where a slice has only NaNs, a nan form gives NaN or the index -1. The usual path must then warn or raise. */
static bool may_have_empty_slice(int type, const char *results, npy_intp count)
{
    bool found = false;
    for (npy_intp i = 0; i < count; i++) {
        union {
            float f32;
            double f64;
            int64_t index;
        } value;
        if (type == NPY_FLOAT)
            memcpy(&value, results + i * (npy_intp)sizeof value.f32, sizeof value.f32);
        else
            memcpy(&value, results + i * (npy_intp)sizeof value, sizeof value);
        found |= type == NPY_FLOAT ? isnan(value.f32) : type == NPY_DOUBLE ? isnan(value.f64) : value.index < 0;
    }
    return found;
}

/* Returns a new reference; or NULL, which without an exception means that the usual path must answer. */
static PyObject *run_plan(const familiar_call *known, const operator_info *info, PyArrayObject *input)
{
    const call_form *f = &known->planned;
    const npy_intp count = f->axis == EVERY_AXIS ? 1 : f->shape[1 - f->axis];
    scalar single;
    PyObject *array = NULL;
    if (f->axis != EVERY_AXIS) {
        array = PyArray_SimpleNewFromDescr(1, &count, (PyArray_Descr *)Py_NewRef((PyObject *)known->result));
        if (!array)
            return NULL;
    }
    void *results = array ? PyArray_DATA((PyArrayObject *)array) : single.bytes;
    const bool skips_nan = info->traits & TR_SKIPS_NAN && PyTypeNum_ISFLOAT(f->type);
    if (!check_status(tr_plan_execute(known->plan, PyArray_DATA(input), NULL, results, known->workspace,
                                      known->workspace_bytes)) ||
        (skips_nan && may_have_empty_slice(known->result->type_num, results, count))) {
        Py_XDECREF(array);
        return NULL;
    }
    return array ? array : PyArray_Scalar(results, known->result, NULL);
}

bool answer_familiar_call(familiar_call *known, const operator_info *info, const arguments *given, PyObject **result)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    call_form f;
    if (!read_form(given, &f) || !try_to_enter(&known->is_busy))
        return false;
    const bool is_planned = is_same(&f, &known->planned);
    if (is_planned) {
        known->calls_in_a_row = 0;
        *result = run_plan(known, info, input);
    } else {
        known->calls_in_a_row = is_same(&f, &known->latest) ? (known->calls_in_a_row + 1) % CALLS_TO_KEEP_A_PLAN : 0;
        known->latest = f;
        if (known->calls_in_a_row + 1 == CALLS_TO_KEEP_A_PLAN)
            keep_plan(known, info, input);
    }
    leave(&known->is_busy);
    return is_planned && (*result || PyErr_Occurred());
}
