/* grouped, on plain arrays. */
#include "groups.h"

#include <string.h>

#include "families.h"
#include "working_type.h"

/* Arguments */

static bool takes(const signature *own, parameter role)
{
    const parameter *p = own->parameters;
    while (*p && *p != role)
        p++;
    return *p == role;
}

/* Refuses the keywords that the statistic's own function lacks. */
static bool check_keywords(const arguments *given, const signature *own)
{
    static const parameter optional[] = {ARG_DTYPE,      ARG_INITIAL, ARG_WHERE, ARG_DDOF,  ARG_MEAN,
                                         ARG_CORRECTION, ARG_ORD,     ARG_Q,     ARG_METHOD};
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++)
        if (given->of[optional[i]] && !takes(own, optional[i]))
            return FAIL(PyExc_TypeError, "grouped %s takes no %s", own->name, parameters[optional[i]].name);
    return true;
}

/* Reads `labels` and `groups`, once the call is described. */
static bool read_labels(const arguments *given, group_call *g)
{
    const array_call *call = &g->reduction.call;
    PyArrayObject *labels = (PyArrayObject *)given->of[ARG_LABELS];
    const tr_dtype dtype = PyArray_SIZE(labels) > 0 ? real_type_of((PyObject *)labels) : TR_INT8;
    if (!dtype || tr_describe_dtype(dtype)->kind == TR_FLOATING)
        return FAIL(PyExc_TypeError, "labels must hold integers, not %S", PyArray_DESCR(labels));
    npy_intp shape[TR_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < call->request.rank; axis++)
        if (has_axis(&call->reduced, axis))
            shape[rank++] = (npy_intp)call->shape[axis];
    if (PyArray_NDIM(labels) != rank || !PyArray_CompareLists(PyArray_DIMS(labels), shape, rank))
        return fail_on_shape("labels has shape %R, but the reduced axes have shape %R", labels, rank, shape);
    for (int axis = 0; axis < rank; axis++)
        g->label_strides[axis] = PyArray_STRIDE(labels, axis);
    g->groups = (tr_groups){PyArray_DATA(labels), dtype, 0, g->label_strides, PyArray_ISBYTESWAPPED(labels), NULL};
    if (given->of[ARG_GROUPS])
        return parse_integer(given, ARG_GROUPS, &g->groups.count);
    PyThreadState *saved = release_gil(&call->request);
    return take_gil(saved, tr_count_groups(&call->request, &g->groups, &g->groups.count));
}

static bool read_fill_value(const arguments *given, tr_dtype dtype, group_call *g)
{
    g->groups.fill_value = given->of[ARG_FILL_VALUE] ? g->fill_value.bytes : NULL;
    return !g->groups.fill_value || parse_scalar(given, ARG_FILL_VALUE, dtype, &g->fill_value);
}

static bool read_options(const arguments *given, group_call *g)
{
    reduction *r = &g->reduction;
    tr_request *request = &r->call.request;
    double order = 2;
    if (!parse_order(given, &order) || !parse_ddof(given, &request->ddof))
        return false;
    if (!find_norm(order, &request->norm))
        return FAIL(PyExc_ValueError, "ord is %R, but groups take only 0, 1, 2, inf and -inf", given->of[ARG_ORD]);
    if (given->of[ARG_INITIAL] == Py_None)
        return FAIL(PyExc_ValueError, "initial is None, but a group may have no first element to start from");

    /* The library says what type the result has; the keywords that it would insist on come after that. */
    const tr_request bare = {.op = request->op, .dtype = request->dtype, .cast_to = request->cast_to};
    if (!check_status(tr_describe_result(&bare, &g->result)) || !read_fill_value(given, g->result.dtype, g))
        return false;
    request->initial = given->of[ARG_INITIAL] ? r->initial.bytes : NULL;
    return !request->initial || parse_scalar(given, ARG_INITIAL, g->result.dtype, &r->initial);
}

PyObject *read_group_call(const arguments *given, const char *op, group_call *call)
{
    reduction *r = &call->reduction;
    r->info = find_operator(op);
    if (!r->info || !check_keywords(given, &r->info->signature))
        return NULL;
    r->call.input = (PyArrayObject *)given->of[ARG_A];
    r->out = NULL;
    r->mean = given->of[ARG_MEAN];
    r->call.request = (tr_request){.op = r->info->op, .means_given = r->mean != NULL};
    if (!choose_types(r, given->of[ARG_DTYPE], given->of[ARG_INITIAL] != NULL))
        return NULL;
    if (!r->call.request.dtype || r->input_type.is_complex)
        Py_RETURN_NOTIMPLEMENTED;
    if (!describe_call(NULL, given, &r->call) || !read_labels(given, call) || !read_options(given, call) ||
        !check_status(tr_describe_grouped(&r->call.request, &call->groups, &call->result)))
        return NULL;
    Py_RETURN_NONE;
}

/* Results */

void lay_out_groups(const group_call *call, result_layout *layout)
{
    axis_list dropped = call->reduction.call.reduced;
    const int group_axis = __builtin_ctzll(dropped.set);
    dropped.set &= dropped.set - 1;
    lay_out_result(&call->reduction.call.request, &dropped, false, layout);
    layout->shape[group_axis] = (npy_intp)call->groups.count;
}

PyArrayObject *make_means(const group_call *call, const arguments *given, const result_layout *layout)
{
    PyArrayObject *means = make_result(given, call->result.dtype, layout);
    PyObject *stored = means ? call_glue("store", given->of[ARG_MEAN], (PyObject *)means) : NULL;
    Py_XDECREF((PyObject *)means);
    return (PyArrayObject *)stored;
}

PyObject *check_indices(const group_call *call, const arguments *given, PyObject *result)
{
    const reduction *r = &call->reduction;
    if (!result || given->is_quiet || !(r->traits & TR_INDEXES))
        return result;
    int64_t *indices = PyArray_DATA((PyArrayObject *)result);
    int64_t fill_value = -1;
    if (call->groups.fill_value)
        memcpy(&fill_value, call->groups.fill_value, sizeof fill_value);
    int64_t signs = 0;
    for (int64_t i = 0, count = call->result.count; i < count; i++) {
        signs |= indices[i];
        indices[i] = indices[i] == -1 ? fill_value : indices[i];
    }
    if (signs >= 0 || call->groups.fill_value)
        return result;
    Py_DECREF(result);
    return PyErr_Format(PyExc_ValueError,
                        "every element of some group is NaN or excluded, so %s has no index: give a fill_value",
                        r->info->name);
}

static PyObject *reduce_groups(const arguments *given, const char *op)
{
    group_call g;
    PyObject *outcome = read_group_call(given, op, &g);
    if (outcome != Py_None)
        return outcome;
    Py_DECREF(outcome);
    array_call *call = &g.reduction.call;
    result_layout layout;
    lay_out_groups(&g, &layout);
    PyArrayObject *first =
        g.reduction.mean ? make_means(&g, given, &layout) : make_result(given, g.result.dtype, &layout);
    PyArrayObject *second = first && g.result.outputs == 2 ? make_result(given, g.result.dtype, &layout) : NULL;
    bool ok = first && (second || g.result.outputs == 1);
    if (ok) {
        for (int axis = 0; axis < layout.rank; axis++)
            call->output_strides[axis] = PyArray_STRIDE(first, axis);
        call->request.output_strides = call->output_strides;
        call->request.pair_stride = second ? (intptr_t)PyArray_DATA(second) - (intptr_t)PyArray_DATA(first) : 0;
        PyThreadState *saved = release_gil(&call->request);
        ok = take_gil(saved, tr_grouped(&call->request, &g.groups, PyArray_DATA(call->input), mask_data(call),
                                        PyArray_DATA(first)));
    }
    PyObject *result = !ok ? NULL : second ? PyTuple_Pack(2, first, second) : Py_NewRef((PyObject *)first);
    Py_XDECREF((PyObject *)first);
    Py_XDECREF((PyObject *)second);
    return check_indices(&g, given, result);
}

static PyObject *compute_groups(const family_function *self, const arguments *given)
{
    (void)self;
    const char *op = NULL;
    return parse_name(given, ARG_OP, &op) ? reduce_groups(given, op) : NULL;
}

const family_function grouped_functions[] = {
    {"grouped",
     "op, a, labels, axis=0, *, groups, fill_value, dtype, initial, where, ddof, mean, correction, ord, q=None, method",
     compute_groups,
     0,
     {.description = "Reduce each group of positions along the given axes.\n\n"
                     "The keywords from `dtype` on are those of the reduction itself.",
      .examples = ">>> tilereduce.grouped('mean', [1.0, 2.0, 6.0, 9.0], [0, 1, 0, -1]).tolist()\n"
                  "[3.5, 2.0]\n"
                  ">>> tilereduce.grouped('max', [[1, 5], [7, 2]], [2, 2], fill_value=0).tolist()\n"
                  "[[0, 0], [0, 0], [7, 5]]\n",
      .returns = "array or pair of arrays\n    The group axis takes the place of the first reduced axis.",
      .parameters = {[ARG_FILL_VALUE] = "scalar, optional\n    The result of an empty group. By default it is the\n"
                                        "    identity, or else NaN for a float result, or else an error.",
                     [ARG_MEAN] = "array_like, optional\n    The centres to measure from, shaped as the result."}}},
    {0},
};
