#include "composed.h"

#include "call.h"
#include "complex_parts.h"
#include "norms.h"
#include "reduction.h"
#include "results.h"
#include "timedeltas.h"
#include "working_type.h"

/* Whether compose makes `where` leave out the NaNs. An extreme would then need `initial`, and is only ever cast. */
static bool is_masked_for_nans(const operator_info *info)
{
    return (info->traits & TR_SKIPS_NAN) && !gives_element(info);
}

/* A variance of complex numbers, or about means that vary within a slice or are long integers. */
static PyObject *compose_variance(composition *c, const operator_info *info, arguments call, element_type working)
{
    PyObject *array = call.of[ARG_A];
    /* NumPy gives a complex variance only if `dtype` asks for one. */
    PyObject *descr =
        hold_descr(c, is_whole(working) ? TR_FLOAT64 : working.part, working.is_complex && call.of[ARG_DTYPE]);
    call.of[ARG_DTYPE] = NULL;
    tr_op op = info->op;
    if (call.of[ARG_MEAN]) {
        /* The mask leaves out the NaN elements. A NaN that a mean brings in must not be skipped. */
        op = info->row->plain;
        PyObject *centred = deviations(c, array, call.of[ARG_MEAN]);
        if (centred && !PyArray_SAMESHAPE((PyArrayObject *)centred, (PyArrayObject *)array))
            fail_on_shape("mean widens the input to shape %R, but must broadcast to %R", (PyArrayObject *)centred,
                          PyArray_NDIM((PyArrayObject *)array), PyArray_DIMS((PyArrayObject *)array));
        array = centred;
        call.of[ARG_MEAN] = hold(c, PyLong_FromLong(0));
    } else {
        array = cast(c, array, hold_descr(c, working.part, true));
    }
    if (PyErr_Occurred())
        return NULL;
    if (!type_of_array(array).is_complex)
        return cast(c, reduce_with(c, op, array, &call), descr);
    if (!gives_pair(info))
        return cast(c, complex_variance(c, op, info->traits & TR_ROOTS, array, call), descr);
    const arguments slices = same_slices(&call);
    PyObject *mean = reduce_with(c, TR_MEAN, array, &slices);
    PyObject *variance = cast(c, complex_variance(c, TR_VAR, false, array, call), descr);
    return variance ? hold(c, PyTuple_Pack(2, mean, variance)) : NULL;
}

/* For a cast that the engine does not make as it reads, and for the nan forms of complex sums. */
static PyObject *cast_and_reduce(composition *c, const operator_info *info, arguments call, element_type working)
{
    const element_type input = type_of_array(call.of[ARG_A]);
    /* Only the step between real and complex numbers is made here, unless the engine takes no `dtype` at all. */
    const bool casts_fully = !input.is_complex || working.part == TR_BOOL;
    PyObject *array = cast(c, call.of[ARG_A], hold_descr(c, (casts_fully ? working : input).part, working.is_complex));
    if (!gives_element(info))
        call.of[ARG_DTYPE] = hold_descr(c, working.part, working.is_complex);
    /* The mask that leaves out the NaNs lets the plain form serve for complex numbers, but rules out initial=None. */
    if (is_masked_for_nans(info) && call.of[ARG_INITIAL] == Py_None)
        call.of[ARG_INITIAL] = NULL;
    return reduce_with(c, working.is_complex ? info->row->plain : info->op, array, &call);
}

/* Whether the engine's arithmetic on real numbers is enough. It neither multiplies nor orders complex ones, and has no
 * variance in integers, nor NumPy's of complex numbers about a real mean. */
static bool can_compose(const operator_info *info, const arguments *given, element_type input, element_type working)
{
    if (!working.part)
        return false;
    if (working.is_complex)
        return info->traits & (TR_ADDS | TR_TAKES_DDOF);
    return !(info->traits & TR_TAKES_DDOF) || !(input.is_complex || (given->of[ARG_DTYPE] && is_whole(working)));
}

/* Returns an array or a pair of them that keeps the reduced axes, or NotImplemented. */
static PyObject *compose(composition *c, const operator_info *info, const arguments *given)
{
    arguments call = *given;
    call.of[ARG_OUT] = NULL;
    call.for_torch = false;
    PyObject *array = call.of[ARG_A];
    if (PyArray_TYPE((PyArrayObject *)array) == NPY_TIMEDELTA)
        return info->row->plain == TR_MEAN && !call.of[ARG_DTYPE] ? timedelta_mean(c, &call) : Py_NotImplemented;
    const element_type input = type_of_array(array);
    /* The two parts of complex numbers need an axis of their own. */
    if (!input.part || PyArray_NDIM((PyArrayObject *)array) == TR_MAX_RANK)
        return Py_NotImplemented;
    if (info->traits & TR_TAKES_NORM)
        return compose_norm(c, call);
    if (gives_bool(info) || info->op == TR_COUNT_NONZERO)
        return reduce_with(c, info->op, cast(c, array, hold_descr(c, TR_BOOL, false)), &call);

    if (info->op == TR_NANCOUNT) /* The mask leaves out the NaNs, so any other elements would do. */
        return leave_out_nans(c, &call)
                   ? reduce_with(c, TR_NANCOUNT, cast(c, array, hold_descr(c, TR_BOOL, false)), &call)
                   : NULL;

    element_type working = input;
    if (!find_working_type(given->of[ARG_DTYPE], given->of[ARG_OUT], given->of[ARG_MEAN], &working))
        return NULL;
    if (!can_compose(info, given, input, working))
        return Py_NotImplemented;
    if (given->of[ARG_OUT] && !check_out_type(info, info->traits, (PyArrayObject *)given->of[ARG_OUT]))
        return NULL;
    if (is_masked_for_nans(info) && !leave_out_nans(c, &call))
        return NULL;
    return (info->traits & TR_TAKES_DDOF ? compose_variance : cast_and_reduce)(c, info, call, working);
}

/* Gives `kept`, which has the reduced axes, the form that the caller asked for. */
static PyObject *deliver(composition *c, PyObject *kept, const result_layout *layout, PyObject *out, bool always_array)
{
    PyArray_Dims shape = {(npy_intp *)layout->shape, layout->rank};
    PyObject *result = kept ? hold(c, PyArray_Newshape((PyArrayObject *)kept, &shape, NPY_CORDER)) : NULL;
    if (result && out)
        return hold(c, call_glue("store", result, out));
    return result && !always_array ? hold(c, PyArray_Return((PyArrayObject *)Py_NewRef(result))) : result;
}

static PyObject *compose_and_deliver(composition *c, const operator_info *info, const arguments *given,
                                     bool always_array)
{
    PyObject *kept = compose(c, info, given);
    if (!kept || kept == Py_NotImplemented || changes_states(given->walk))
        return kept;
    int64_t shape[TR_MAX_RANK];
    int64_t strides[TR_MAX_RANK];
    tr_request input = {0};
    describe_array((PyArrayObject *)given->of[ARG_A], shape, strides, &input);
    axis_list reduced;
    bool keepdims = false;
    if (!parse_axes(info, given->of[ARG_AXIS], input.rank, &reduced) || !parse_flag(given, ARG_KEEPDIMS, &keepdims))
        return NULL;
    result_layout layout;
    lay_out_result(&input, &reduced, keepdims, &layout);
    PyObject *out = given->of[ARG_OUT];
    if (out && !check_out((PyArrayObject *)out, &layout))
        return NULL;
    if (!gives_pair(info))
        return deliver(c, kept, &layout, out, always_array);
    PyObject *first = deliver(c, PyTuple_GetItem(kept, 0), &layout, NULL, always_array);
    PyObject *second = first ? deliver(c, PyTuple_GetItem(kept, 1), &layout, NULL, always_array) : NULL;
    return second ? hold(c, PyTuple_Pack(2, first, second)) : NULL;
}

PyObject *reduce_or_compose(const operator_info *info, const arguments *given, bool always_array)
{
    PyObject *result = reduce_array(info, given, always_array);
    if (result != Py_NotImplemented || given->of[ARG_WEIGHTS])
        return result;
    Py_DECREF(result);
    composition c;
    return begin_composition(&c) ? end_composition(&c, compose_and_deliver(&c, info, given, always_array)) : NULL;
}
