/* grouped, on plain arrays. */
#include "groups.h"

#include <string.h>

#include "families.h"
#include "quantiles.h"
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

/* Sets the request's output strides from those of `result`, past its first `leading` axes. */
static void describe_groups_output(array_call *call, PyArrayObject *result, int leading)
{
    for (int axis = leading; axis < PyArray_NDIM(result); axis++)
        call->output_strides[axis - leading] = PyArray_STRIDE(result, axis);
    call->request.output_strides = call->output_strides;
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
        describe_groups_output(call, first, 0);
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

/* Quantiles */

/* An integer has no NaN to stand for a group that the mask empties, so such a group is looked for first. */
static bool check_mask_leaves_elements(const group_call *g)
{
    const array_call *call = &g->reduction.call;
    tr_request any = call->request;
    any.op = TR_ANY;
    any.dtype = TR_BOOL;
    any.strides = call->mask_strides;
    any.mask_strides = NULL;
    tr_groups groups = g->groups;
    groups.fill_value = &(bool){true};
    char *has_elements = PyMem_Malloc((size_t)g->result.count);
    if (!has_elements)
        return FAIL(PyExc_MemoryError, "cannot allocate %zu bytes", (size_t)g->result.count);
    PyThreadState *saved = release_gil(&any);
    const bool ok = take_gil(saved, tr_grouped(&any, &groups, mask_data(call), NULL, has_elements)) &&
                    (!memchr(has_elements, 0, (size_t)g->result.count) ||
                     FAIL(PyExc_ValueError, "`where` leaves a group with no element, and %s has no NaN to give",
                          tr_dtype_name(g->result.dtype)));
    PyMem_Free(has_elements);
    return ok;
}

static PyObject *find_quantiles(const arguments *given, group_call *g, quantile_list *list)
{
    array_call *call = &g->reduction.call;
    if (!describe_call(NULL, given, call) || !read_labels(given, g) ||
        !check_status(tr_describe_grouped_quantiles(&call->request, &g->groups, &list->quantiles, &g->result)) ||
        !read_fill_value(given, g->result.dtype, g))
        return NULL;
    const bool gives_floats = tr_describe_dtype(g->result.dtype)->kind == TR_FLOATING;
    if (call->mask && !gives_floats && !given->is_quiet && !check_mask_leaves_elements(g))
        return NULL;
    result_layout layout;
    lay_out_groups(g, &layout);
    for (int axis = list->rank - 1; axis >= 0; axis--)
        if (!insert_axis(&layout, 0, list->shape[axis]))
            return NULL;
    PyArrayObject *result = make_result(given, g->result.dtype, &layout);
    if (!result)
        return NULL;
    describe_groups_output(call, result, list->rank);
    if (list->rank > 0)
        list->quantiles.output_stride = PyArray_STRIDE(result, list->rank - 1);
    PyThreadState *saved = release_gil(&call->request);
    if (!take_gil(saved, tr_grouped_quantile(&call->request, &g->groups, &list->quantiles, PyArray_DATA(call->input),
                                             mask_data(call), PyArray_DATA(result))))
        Py_CLEAR(result);
    return (PyObject *)result;
}

static PyObject *select_from_groups(const arguments *given, const family_member *member)
{
    if (!check_keywords(given, &member->signature))
        return NULL;
    if (takes(&member->signature, ARG_Q) && !given->of[ARG_Q])
        return PyErr_Format(PyExc_TypeError, "grouped %s needs q", member->function->name);
    group_call g;
    g.reduction.call.request = (tr_request){.dtype = real_type_of(given->of[ARG_A])};
    if (!g.reduction.call.request.dtype)
        Py_RETURN_NOTIMPLEMENTED;
    quantile_list list;
    PyObject *result = NULL;
    if (parse_quantiles(given, member->function->variant, g.reduction.call.request.dtype, &list))
        result = list.needs_numpy ? Py_NewRef(Py_NotImplemented) : find_quantiles(given, &g, &list);
    release_quantiles(&list);
    return result;
}

static PyObject *compute_groups(const family_function *self, const arguments *given)
{
    (void)self;
    const char *op = NULL;
    if (!parse_name(given, ARG_OP, &op))
        return NULL;
    const family_member *member = find_family_member(op);
    const bool is_quantile = member && member->function->compute == quantile_functions->compute;
    return is_quantile ? select_from_groups(given, member) : reduce_groups(given, op);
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
