#include "reduction.h"

#include <math.h>

#include "insight.h"
#include "results.h"
#include "slices.h"
#include "states.h"
#include "tensors.h"
#include "weights.h"
#include "working_type.h"

/* NumPy subtracts whatever broadcasts against the input, but the library takes one mean a result. Cannot fail. */
static bool has_one_mean_a_result(const reduction *r)
{
    PyArrayObject *mean = (PyArrayObject *)r->mean;
    int64_t strides[TR_MAX_RANK];
    bool fits = broadcast(mean, r->call.input, strides);
    for (int i = 0; fits && i < r->call.reduced.count; i++) {
        const int axis = r->call.reduced.axes[i] - (r->call.request.rank - PyArray_NDIM(mean));
        fits = axis < 0 || PyArray_DIM(mean, axis) == 1;
    }
    return fits;
}

/* Whether the means may be integers that float64 would round, beside elements that are not rounded. Cannot fail. */
static bool has_long_integer_means(const reduction *r)
{
    if (!is_long_integer(r->input_type) || r->call.request.cast_to)
        return false;
    if (PyArray_Check(r->mean))
        return is_long_integer(element_type_of(PyArray_DESCR((PyArrayObject *)r->mean)));
    const double mean = PyLong_Check(r->mean) ? PyLong_AsDouble(r->mean) : 0;
    PyErr_Clear(); /* An integer beyond float64's range is refused later. */
    return fabs(mean) >= 0x1p53 && fabs(mean) <= 0x1p64;
}

/* The library reads the means from where the results will go. */
static bool store_means(const reduction *r, PyObject *target)
{
    PyObject *stored =
        call_module("tilereduce._glue", "store_means", "OOKi", r->mean, target,
                    (unsigned long long)(r->call.keepdims ? 0 : r->call.reduced.set), r->call.request.rank);
    Py_XDECREF(stored);
    return stored != NULL;
}

static bool pack_initial(reduction *r, PyArray_Descr *descr, PyObject *value)
{
    r->call.request.initial = r->initial.bytes;
    return PyArray_Pack(descr, r->initial.bytes, value) == 0;
}

static bool read_initial(reduction *r, PyArray_Descr *descr, PyObject *initial)
{
    if (initial != Py_None)
        return pack_initial(r, descr, initial);
    if (r->call.mask || reduced_count(&r->call) == 0)
        return FAIL(PyExc_ValueError, "%s with initial=None needs a first element, so it takes no %s", r->info->name,
                    r->call.mask ? "mask" : "empty axis");
    if (!(r->traits & TR_ADDS))
        return true;
    /* Starting from the first element is the same as starting from -0. */
    PyObject *zero = r->result_type.is_complex ? PyComplex_FromDoubles(-0.0, -0.0) : PyFloat_FromDouble(-0.0);
    const bool ok = zero && pack_initial(r, descr, zero);
    Py_XDECREF(zero);
    return ok;
}

/* Where it can, makes the two parts of complex numbers a kept axis, so that one pass does both. */
static bool add_axis_of_parts(reduction *r)
{
    if (!r->input_type.is_complex || r->call.request.initial || r->call.request.rank == TR_MAX_RANK)
        return false;
    const int axis = r->call.request.rank++;
    r->call.shape[axis] = 2;
    r->call.strides[axis] = (int64_t)tr_dtype_size(r->input_type.part);
    r->call.mask_strides[axis] = 0;
    r->call.output_strides[axis - r->call.reduced.count] = (int64_t)tr_dtype_size(r->result_type.part);
    return true;
}

/* Makes one call of the library. For a state, `step_bytes` is the distance between its results. */
static bool call_library(reduction *r, const char *input, char *output, size_t step_bytes)
{
    const void *mask = mask_data(&r->call);
    int64_t *fewest = needs_counting(r) ? &r->fewest : NULL;
    const void *weights = r->weights ? PyArray_DATA(r->weights) : NULL;
    if (r->walk) {
        r->walk->weights = weights;
        return act_on_state(r->walk, &r->call.request, input, mask, output, step_bytes, fewest);
    }
    PyThreadState *saved = release_gil(&r->call.request);
    return take_gil(saved, tr_reduce_weighted(&r->call.request, input, weights, mask, output, fewest));
}

/* `output_strides` must be set, unless the call is on states. */
static bool compute(reduction *r, char *output)
{
    const char *input = PyArray_DATA(r->call.input);
    const size_t result_part = tr_dtype_size(r->result_type.part);
    if (!check_slices_before(r))
        return false;
    r->call.request.output_strides = r->call.output_strides;
    if (!r->input_type.is_complex || add_axis_of_parts(r))
        return call_library(r, input, output, result_part);

    if (!call_library(r, input, output, 2 * result_part))
        return false;
    if (r->call.request.initial)
        r->call.request.initial = r->initial.bytes + result_part;
    return call_library(r, input + tr_dtype_size(r->input_type.part), output + result_part, 2 * result_part);
}

static bool compute_into(reduction *r, PyArrayObject *target)
{
    describe_output(&r->call, target, 0);
    return compute(r, PyArray_DATA(target));
}

/* Consumes `result`, which may be NULL. */
static PyObject *checked(const reduction *r, PyObject *result)
{
    if (result && !check_slices_after(r, result))
        Py_CLEAR(result);
    return result;
}

/* Consumes both, which may be NULL. */
static PyObject *checked_pair(const reduction *r, PyObject *first, PyObject *second)
{
    PyObject *pair = first && second && check_slices_after(r, second) ? PyTuple_Pack(2, first, second) : NULL;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return pair;
}

static bool has_two_outputs(const reduction *r)
{
    return gives_pair(r->info) || r->call.request.gives_weight_sums;
}

static PyObject *deliver_scalars(reduction *r, PyArray_Descr *descr)
{
    scalar values[2];
    r->call.request.pair_stride = has_two_outputs(r) ? sizeof *values : 0;
    PyObject *first = compute(r, values[0].bytes) ? PyArray_Scalar(values[0].bytes, descr, NULL) : NULL;
    if (!first || !has_two_outputs(r))
        return checked(r, first);
    return checked_pair(r, first, PyArray_Scalar(values[1].bytes, descr, NULL));
}

/* Whether the results go straight into PyTorch's memory. */
static bool in_torch(const reduction *r)
{
    return r->for_torch && torch_can_allocate(r->call.input);
}

static PyObject *deliver_pair(reduction *r, PyArray_Descr *descr, const result_layout *layout)
{
    PyObject *first = new_result(descr, layout, in_torch(r));
    PyObject *second = first ? new_result(descr, layout, in_torch(r)) : NULL;
    if (second) {
        r->call.request.pair_stride =
            (intptr_t)PyArray_DATA((PyArrayObject *)second) - (intptr_t)PyArray_DATA((PyArrayObject *)first);
        if (!compute_into(r, (PyArrayObject *)first))
            Py_CLEAR(second);
    }
    return checked_pair(r, first, second);
}

/* Consumes `target`, which may be NULL. */
static PyObject *fill(reduction *r, PyObject *target)
{
    if (target && ((r->mean && !store_means(r, target)) || !compute_into(r, (PyArrayObject *)target)))
        Py_CLEAR(target);
    return checked(r, target);
}

/* Updates or merges states. An update takes its means as a reduction does, from where the results would go. */
static PyObject *change_states(reduction *r, PyArray_Descr *descr, const result_layout *layout)
{
    scalar unused;
    const bool needs_means = r->mean && r->walk->action == UPDATE_STATES;
    PyObject *means = needs_means ? new_result(descr, layout, false) : NULL;
    const bool ok = needs_means ? means && store_means(r, means) && compute(r, PyArray_DATA((PyArrayObject *)means))
                                : compute(r, unused.bytes);
    Py_XDECREF(means);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *deliver(reduction *r, PyArray_Descr *descr, bool always_array)
{
    result_layout layout;
    lay_out_result(&r->call.request, &r->call.reduced, r->call.keepdims, &layout);
    /* A state's results are in C order, whatever the order of a chunk. */
    for (int axis = 0; r->walk && axis < layout.rank; axis++)
        layout.order[axis] = axis;
    if (changes_states(r->walk))
        return change_states(r, descr, &layout);
    if (r->out) {
        if (!check_out(r->out, &layout))
            return NULL;
        /* A call that fails leaves `out` as it was, even if it fails by a warning about its mask. */
        const bool may_fail_late =
            r->mean || (r->call.mask && needs_counting(r)) || ((r->traits & TR_INDEXES) && may_choose_nothing(r));
        if (!may_fail_late &&
            can_write_directly(r->out, r->result_type, (PyArrayObject *[]){r->call.input, r->call.mask}, 2))
            return fill(r, Py_NewRef((PyObject *)r->out));
    } else if (layout.rank == 0 && !always_array && !r->mean) {
        return deliver_scalars(r, descr);
    }
    if (has_two_outputs(r))
        return deliver_pair(r, descr, &layout);
    return hand_over(fill(r, new_result(descr, &layout, in_torch(r))), (PyObject *)r->out, always_array);
}

/* The library says what type the result has; the keywords that it would insist on come later. */
static PyArray_Descr *find_result_type(reduction *r)
{
    const tr_request bare = {.op = r->call.request.op,
                             .dtype = r->call.request.dtype,
                             .cast_to = r->call.request.cast_to,
                             .weight_dtype = r->call.request.weight_dtype};
    tr_result_info result;
    if (!check_status(tr_describe_result(&bare, &result)))
        return NULL;
    const tr_dtype part = r->for_torch ? torch_result_type(&bare, result.dtype) : result.dtype;
    r->result_type = (element_type){part, r->input_type.is_complex};
    return descr_of(r->result_type);
}

/* Returns the result's descriptor, or NotImplemented if the library has no kernel for the types. */
static PyObject *prepare(reduction *r, const operator_info *info, const arguments *given)
{
    /* Filled field by field, as clearing its arrays would be a good part of a small call's cost. */
    r->info = info;
    r->call.input = (PyArrayObject *)given->of[ARG_A];
    r->out = (PyArrayObject *)given->of[ARG_OUT];
    r->mean = given->of[ARG_MEAN];
    r->weights = (PyArrayObject *)given->of[ARG_WEIGHTS];
    r->weights_are_implied = given->weights_are_implied;
    r->is_quiet = given->is_quiet;
    r->walk = given->walk;
    r->for_torch = given->for_torch;
    r->call.request = (tr_request){.op = info->op, .means_given = r->mean != NULL};
    double order = 2;
    if (!choose_types(r, given->of[ARG_DTYPE], given->of[ARG_INITIAL] != NULL) || !parse_order(given, &order))
        return NULL;
    if (!r->call.request.dtype || (given->of[ARG_ORD] && !find_norm(order, &r->call.request.norm)))
        return Py_NewRef(Py_NotImplemented);
    if (!describe_call(info, given, &r->call) ||
        ((r->traits & TR_TAKES_DDOF) && !parse_ddof(given, &r->call.request.ddof)))
        return NULL;
    if (given->of[ARG_FILL_VALUE]) {
        r->call.request.fill_index = &r->fill_index;
        if (!parse_integer(given, ARG_FILL_VALUE, &r->fill_index))
            return NULL;
    }
    if (r->weights || (r->walk && r->walk->weight_dtype)) {
        r->call.request.weight_dtype = r->weights ? real_type_of((PyObject *)r->weights) : r->walk->weight_dtype;
        if (!r->call.request.weight_dtype || r->input_type.is_complex)
            return Py_NewRef(Py_NotImplemented);
        if (!parse_flag(given, ARG_RETURNED, &r->call.request.gives_weight_sums) ||
            (r->weights && !describe_weights(given, &r->call, r->weight_strides)))
            return NULL;
    }
    if (r->mean && (has_long_integer_means(r) || (PyArray_Check(r->mean) && !has_one_mean_a_result(r))))
        return Py_NewRef(Py_NotImplemented);

    PyArray_Descr *descr = find_result_type(r);
    PyObject *initial = given->of[ARG_INITIAL];
    if (descr && initial && !read_initial(r, descr, initial))
        Py_CLEAR(descr);
    return (PyObject *)descr;
}

PyObject *reduce_array(const operator_info *info, const arguments *given, bool always_array)
{
    reduction r;
    PyObject *descr = prepare(&r, info, given);
    if (!descr || descr == Py_NotImplemented)
        return descr;
    PyObject *result = deliver(&r, (PyArray_Descr *)descr, always_array);
    Py_DECREF(descr);
    return result;
}

PyObject *explain_array(const operator_info *info, const arguments *given, int cores)
{
    reduction r;
    PyObject *descr = prepare(&r, info, given);
    if (!descr || descr == Py_NotImplemented)
        return descr;
    Py_DECREF(descr);
    /* Where the results go changes nothing that an explanation shows, so the output keeps its default strides. */
    add_axis_of_parts(&r);
    return explain_request(r.call.request, cores);
}
