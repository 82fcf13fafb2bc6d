#include "states.h"

#include <string.h>

#include <tilereduce/partial.h>

#include "allocator.h"

typedef struct state_view {
    void *data;
    size_t bytes;
    bool takes_masks;
} state_view;

static state_view view_state(PyObject *pair)
{
    PyArrayObject *array = (PyArrayObject *)PyTuple_GetItem(pair, 0);
    return (state_view){PyArray_DATA(array), (size_t)PyArray_SIZE(array), PyTuple_GetItem(pair, 1) == Py_True};
}

static bool find_state(const state_walk *walk, PyObject *states, state_view *state)
{
    if (walk->done >= PyList_Size(states))
        return FAIL(PyExc_ValueError, "the accumulators have different keywords, so their states do not match");
    *state = view_state(PyList_GetItem(states, walk->done));
    return true;
}

static PyObject *new_state(size_t bytes, bool takes_masks, bool is_zeroed)
{
    PyArray_Descr *descr = PyArray_DescrFromType(NPY_UINT8);
    PyObject *array = allocate_array(descr, 1, &(npy_intp){(npy_intp)bytes}, NULL, bytes);
    Py_DECREF(descr);
    if (array && is_zeroed)
        memset(PyArray_DATA((PyArrayObject *)array), 0, bytes);
    return array ? Py_BuildValue("(NO)", array, takes_masks ? Py_True : Py_False) : NULL;
}

/* Whether the next state is yet to be made. */
static bool is_first_change(const state_walk *walk)
{
    return changes_states(walk) && walk->done == PyList_Size(walk->states);
}

/* The same request, as one with a mask or without. */
static tr_request with_masks(tr_request request, bool takes_masks)
{
    static const int64_t any_strides[TR_MAX_RANK];
    request.mask_strides = takes_masks ? any_strides : NULL;
    return request;
}

static bool merge(const tr_request *request, state_view state, state_view later)
{
    const tr_request own = with_masks(*request, state.takes_masks);
    PyThreadState *saved = release_gil(request);
    return take_gil(saved, tr_partial_merge(&own, state.data, state.bytes, later.data, later.bytes));
}

/* The first elements overwrite all of a state. Until then, zeros keep stale memory out of a pickle. */
static PyObject *start(const state_walk *walk, const tr_request *request, bool takes_masks)
{
    const tr_request own = with_masks(*request, takes_masks);
    size_t bytes = 0;
    PyObject *pair =
        check_status(tr_partial_size(&own, &bytes)) ? new_state(bytes, takes_masks, !walk->has_elements) : NULL;
    if (pair && !check_status(tr_partial_start(&own, view_state(pair).data, bytes)))
        Py_CLEAR(pair);
    return pair;
}

/* Finds the state to change. One that takes masks may be larger, so it replaces a plain one only when it must. */
static bool find_state_to_change(state_walk *walk, const tr_request *request, bool takes_masks, state_view *state)
{
    const bool is_new = is_first_change(walk);
    if (!is_new && !find_state(walk, walk->states, state))
        return false;
    if (!is_new && (state->takes_masks || !takes_masks))
        return true;
    PyObject *pair = start(walk, request, takes_masks);
    const bool ok = pair && (is_new ? PyList_Append(walk->states, pair) == 0
                                    : merge(request, view_state(pair), *state) &&
                                          PyList_SetItem(walk->states, walk->done, Py_NewRef(pair)) == 0);
    if (ok)
        *state = view_state(pair);
    Py_XDECREF(pair);
    return ok;
}

static bool update(state_walk *walk, const tr_request *request, const tr_chunk *chunk)
{
    state_view state;
    if (!find_state_to_change(walk, request, chunk->mask != NULL, &state))
        return false;
    PyThreadState *saved = release_gil(request);
    return take_gil(saved, tr_partial_update(request, chunk, state.data, state.bytes));
}

static bool finalize(const state_walk *walk, const tr_request *request, void *output, int64_t *fewest)
{
    state_view state;
    if (!find_state(walk, walk->states, &state))
        return false;
    const tr_request own = with_masks(*request, state.takes_masks);
    PyThreadState *saved = release_gil(request);
    return take_gil(saved, tr_partial_result(&own, state.data, state.bytes, output, fewest));
}

/* The library writes a state's results back to back, so a pair, or one part of complex numbers, goes through a copy. */
static bool finalize_apart(const state_walk *walk, const tr_request *request, char *output, size_t step_bytes,
                           int64_t pair_stride, int64_t *fewest)
{
    /* An axis of size 0 would make tr_describe_result refuse an extreme. */
    int64_t shape[TR_MAX_RANK];
    memcpy(shape, request->shape, (size_t)request->rank * sizeof *shape);
    for (int i = 0; i < request->axis_count; i++)
        shape[request->axes[i]] = 1;
    tr_request filled = *request;
    filled.shape = shape;
    tr_result_info result;
    if (!check_status(tr_describe_result(&filled, &result)))
        return false;
    const size_t size = tr_dtype_size(result.dtype);
    const size_t count = (size_t)result.count;
    if (result.outputs == 1 && step_bytes == size)
        return finalize(walk, request, output, fewest);
    char *dense = PyMem_Malloc((size_t)result.outputs * count * size);
    if (!dense)
        return FAIL(PyExc_MemoryError, "cannot allocate room for %zu results", count);
    const bool ok = finalize(walk, request, dense, fewest);
    const size_t run = step_bytes == size ? count : 1;
    for (int k = 0; ok && k < result.outputs; k++)
        for (size_t i = 0; i < count; i += run)
            memcpy(output + k * pair_stride + i * step_bytes, dense + (k * count + i) * size, run * size);
    PyMem_Free(dense);
    return ok;
}

bool act_on_state(state_walk *walk, const tr_request *request, const void *input, const void *mask, char *output,
                  size_t step_bytes, int64_t *fewest)
{
    tr_request dense = *request;
    dense.output_strides = NULL;
    dense.pair_stride = 0;
    bool ok = false;
    state_view state;
    state_view later;
    switch (walk->action) {
    case UPDATE_STATES:
        ok = update(walk, &dense,
                    &(tr_chunk){input, mask, dense.means_given ? output : NULL, walk->whole_shape, walk->origin,
                                walk->weights});
        break;
    case MERGE_STATES:
        ok = find_state(walk, walk->later, &later) && find_state_to_change(walk, &dense, later.takes_masks, &state) &&
             merge(&dense, state, later);
        break;
    case FINALIZE_STATES:
        ok = finalize_apart(walk, &dense, output, step_bytes, request->pair_stride, fewest);
        break;
    }
    walk->done += ok;
    return ok;
}

static bool find_own_state(const state_walk *walk, PyObject *states, size_t bytes, void **data)
{
    state_view state;
    if (!find_state(walk, states, &state))
        return false;
    *data = state.data;
    return state.bytes == bytes ||
           FAIL(PyExc_ValueError, "the state has %zu bytes, where %zu were expected", state.bytes, bytes);
}

bool take_own_state(state_walk *walk, size_t bytes, void **state, const void **later)
{
    if (is_first_change(walk)) {
        PyObject *pair = new_state(bytes, false, true);
        const bool added = pair && PyList_Append(walk->states, pair) == 0;
        Py_XDECREF(pair);
        if (!added)
            return false;
    }
    void *counterpart = NULL;
    const bool ok = find_own_state(walk, walk->states, bytes, state) &&
                    (walk->action != MERGE_STATES || find_own_state(walk, walk->later, bytes, &counterpart));
    *later = counterpart;
    walk->done += ok;
    return ok;
}

PyObject *copy_states(PyObject *states)
{
    PyObject *copies = PyList_New(0);
    for (Py_ssize_t i = 0; copies && i < PyList_Size(states); i++) {
        PyObject *array = NULL;
        int takes_masks = 0;
        PyObject *copy = PyArg_Parse(PyList_GetItem(states, i), "(Op)", &array, &takes_masks)
                             ? PyArray_FROMANY(array, NPY_UINT8, 1, 1, NPY_ARRAY_ENSURECOPY)
                             : NULL;
        PyObject *pair = copy ? Py_BuildValue("(NO)", copy, takes_masks ? Py_True : Py_False) : NULL;
        if (!pair || PyList_Append(copies, pair) < 0)
            Py_CLEAR(copies);
        Py_XDECREF(pair);
    }
    return copies;
}

size_t bytes_of_states(PyObject *states)
{
    size_t bytes = 0;
    for (Py_ssize_t i = 0; i < PyList_Size(states); i++)
        bytes += view_state(PyList_GetItem(states, i)).bytes;
    return bytes;
}
