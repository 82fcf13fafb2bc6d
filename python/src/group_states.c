/* The partial states of groups, as arrays of bytes. Only tilereduce._dask_grouped uses them. */
#include <string.h>

#include "families.h"
#include "groups.h"

static PyArrayObject *as_state(PyObject *object)
{
    PyArrayObject *state = (PyArrayObject *)object;
    if (PyArray_Check(object) && PyArray_TYPE(state) == NPY_UINT8 && PyArray_ISCARRAY_RO(state))
        return state;
    return (PyArrayObject *)PyErr_Format(PyExc_TypeError, "a state is a dense array of uint8, not %R", object);
}

static PyObject *start(const group_call *g)
{
    const tr_request *request = &g->reduction.call.request;
    size_t bytes = 0;
    if (!check_status(tr_grouped_partial_size(request, &g->groups, &bytes)))
        return NULL;
    const result_layout layout = {1, {(npy_intp)bytes}, {0}};
    PyArrayObject *state = make_result(&(arguments){0}, TR_UINT8, &layout);
    if (state && !check_status(tr_grouped_partial_start(request, &g->groups, PyArray_DATA(state), bytes)))
        Py_CLEAR(state);
    return (PyObject *)state;
}

static void lay_out_densely(const group_call *g, result_layout *layout)
{
    lay_out_groups(g, layout);
    for (int axis = 0; axis < layout->rank; axis++)
        layout->order[axis] = axis;
}

/* `place` is None, or an int64 array of two rows: the whole shape and the origin. */
static bool update(const group_call *g, const arguments *given, PyArrayObject *state, PyObject *place)
{
    const array_call *call = &g->reduction.call;
    tr_chunk chunk = {.input = PyArray_DATA(call->input), .mask = mask_data(call)};
    if (place != Py_None) {
        PyArrayObject *rows = (PyArrayObject *)place;
        if (!PyArray_Check(place) || PyArray_TYPE(rows) != NPY_INT64 || !PyArray_ISCARRAY_RO(rows) ||
            PyArray_SIZE(rows) != 2 * (npy_intp)call->request.rank)
            return FAIL(PyExc_TypeError, "%R is not a whole shape and an origin", place);
        chunk.whole_shape = PyArray_DATA(rows);
        chunk.origin = chunk.whole_shape + call->request.rank;
    }
    result_layout layout;
    lay_out_densely(g, &layout);
    PyArrayObject *means = g->reduction.mean ? make_means(g, given, &layout) : NULL;
    if (g->reduction.mean && !means)
        return false;
    chunk.means = means ? PyArray_DATA(means) : NULL;
    PyThreadState *saved = release_gil(&call->request);
    const bool ok = take_gil(saved, tr_grouped_partial_update(&call->request, &g->groups, &chunk, PyArray_DATA(state),
                                                              (size_t)PyArray_SIZE(state)));
    Py_XDECREF((PyObject *)means);
    return ok;
}

static bool merge(const group_call *g, PyArrayObject *state, PyArrayObject *later)
{
    PyThreadState *saved = PyEval_SaveThread();
    return take_gil(saved, tr_grouped_partial_merge(&g->reduction.call.request, &g->groups, PyArray_DATA(state),
                                                    (size_t)PyArray_SIZE(state), PyArray_DATA(later),
                                                    (size_t)PyArray_SIZE(later)));
}

/* The outputs of a pair come as one array, with an axis of 2 in front. */
static PyObject *finalize(const group_call *g, const arguments *given, PyArrayObject *state)
{
    result_layout layout;
    lay_out_densely(g, &layout);
    if (g->result.outputs == 2 && !insert_axis(&layout, 0, 2))
        return NULL;
    PyArrayObject *result = make_result(given, g->result.dtype, &layout);
    if (!result)
        return NULL;
    PyThreadState *saved = PyEval_SaveThread();
    if (!take_gil(saved, tr_grouped_partial_result(&g->reduction.call.request, &g->groups, PyArray_DATA(state),
                                                   (size_t)PyArray_SIZE(state), PyArray_DATA(result))))
        Py_CLEAR(result);
    return check_indices(g, given, (PyObject *)result);
}

static PyObject *act(const char *action, const group_call *g, const arguments *given, PyObject *own, PyObject *other)
{
    if (strcmp(action, "start") == 0)
        return start(g);
    PyArrayObject *state = as_state(own);
    if (!state || strcmp(action, "result") == 0)
        return state ? finalize(g, given, state) : NULL;
    if (PyArray_FailUnlessWriteable(state, "the state") < 0)
        return NULL;
    const bool ok = strcmp(action, "merge") == 0 ? as_state(other) && merge(g, state, (PyArrayObject *)other)
                                                 : update(g, given, state, other);
    return ok ? Py_NewRef(own) : NULL;
}

static bool is_array_or_absent(PyObject *operand)
{
    return !operand || PyArray_Check(operand) || FAIL(PyExc_TypeError, "%R is not a NumPy array", operand);
}

PyObject *act_on_grouped_state(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    (void)module;
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "_grouped_state takes 3 positional arguments, not %zd", count);
    const char *action = PyUnicode_AsUTF8AndSize(values[0], NULL);
    const char *op = NULL;
    arguments given;
    if (!action || !parse_arguments(&find_family_member("grouped")->signature, values + 3, 0, keywords, &given) ||
        !parse_name(&given, ARG_OP, &op) || !is_array_or_absent(given.of[ARG_A]) ||
        !is_array_or_absent(given.of[ARG_LABELS]) || !is_array_or_absent(given.of[ARG_WHERE]))
        return NULL;
    group_call g;
    PyObject *outcome = read_group_call(&given, op, &g);
    if (outcome != Py_None)
        return outcome;
    Py_DECREF(outcome);
    return act(action, &g, &given, values[1], values[2]);
}
