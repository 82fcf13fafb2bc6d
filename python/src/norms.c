#include "norms.h"

#include <float.h>
#include <math.h>

#include "complex_parts.h"
#include "working_type.h"

/* A power of a lower order cannot leave float64's range, and a ratio that underflowed would still count in the sum. */
static const double SCALED_FROM_ORDER = 1.0 / 16;

/* The magnitude whose power leads each slice's sum. 0 and inf become the nearest numbers that can divide. */
static PyObject *find_scales(composition *c, PyObject *magnitudes, double order, arguments slices)
{
    const bool is_float32 = type_of_array(magnitudes).part == TR_FLOAT32;
    const double least = is_float32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const double most = is_float32 ? FLT_MAX : DBL_MAX;
    slices.of[ARG_INITIAL] = hold(c, PyFloat_FromDouble(order > 0 ? least : most));
    return apply(c, "clip", "(Odd){}", reduce_with(c, order > 0 ? TR_MAX : TR_MIN, magnitudes, &slices), least, most);
}

/* The state of a norm of any order: the sum so far of (magnitude / scale) ^ order. It is two doubles, which keep
 * the roundings of a long run of updates out of a float64 result. */
typedef struct scaled_sum {
    double sum, remainder;
    double scale; /* 0 before the first chunk */
} scaled_sum;

static scaled_sum add_scaled_sums(scaled_sum a, scaled_sum b, double order)
{
    if (a.scale == 0 || b.scale == 0)
        return a.scale == 0 ? b : a;
    const bool b_leads = order > 0 ? b.scale > a.scale : b.scale < a.scale;
    const scaled_sum leading = b_leads ? b : a;
    const scaled_sum other = b_leads ? a : b;
    const long double factor = powl((long double)other.scale / leading.scale, order);
    const long double added = ((long double)other.sum + other.remainder) * factor;
    const long double sum = leading.sum + added;
    if (!isfinite((double)sum))
        return (scaled_sum){(double)sum, 0, leading.scale};
    const long double taken = sum - leading.sum;
    const long double lost = (leading.sum - (sum - taken)) + (added - taken) + leading.remainder;
    const double rounded = (double)(sum + lost);
    return (scaled_sum){rounded, (double)((sum - rounded) + lost), leading.scale};
}

/* Adds a chunk's sums and scales to the next state, merges a later state into it, or replaces them with its own. */
static bool act_on_sums(composition *c, state_walk *walk, double order, PyObject **sums, PyObject **scales)
{
    *sums = apply(c, "array", "(Os){ss}", *sums, "float64", "order", "C");
    *scales = apply(c, "array", "(Os){ss}", *scales, "float64", "order", "C");
    if (!*scales)
        return false;
    double *sum = PyArray_DATA((PyArrayObject *)*sums);
    double *scale = PyArray_DATA((PyArrayObject *)*scales);
    const size_t count = (size_t)PyArray_SIZE((PyArrayObject *)*sums);
    void *memory = NULL;
    const void *later = NULL;
    if (!take_own_state(walk, count * sizeof(scaled_sum), &memory, &later))
        return false;
    scaled_sum *state = memory;
    for (size_t i = 0; i < count; i++) {
        if (changes_states(walk)) {
            const scaled_sum part = later ? ((const scaled_sum *)later)[i] : (scaled_sum){sum[i], 0, scale[i]};
            state[i] = add_scaled_sums(state[i], part, order);
        } else {
            sum[i] = state[i].sum;
            scale[i] = state[i].scale;
        }
    }
    return true;
}

/* scale * sum((magnitude / scale) ^ order) ^ (1 / order), in float64. No term is above 1, and one of them is 1, so the
 * sum stays in range. Overwrites `magnitudes`. */
static PyObject *power_norm(composition *c, PyObject *magnitudes, double order, arguments slices)
{
    state_walk *walk = slices.walk;
    slices.walk = NULL;
    PyObject *scales = NULL;
    if (fabs(order) >= SCALED_FROM_ORDER) {
        scales = find_scales(c, magnitudes, order, slices);
        apply(c, "divide", "(OOO){}", magnitudes, scales, magnitudes);
    }
    apply(c, "power", "(OdO){}", magnitudes, order, magnitudes);
    slices.of[ARG_DTYPE] = hold_descr(c, TR_FLOAT64, false);
    PyObject *sums = reduce_with(c, TR_SUM, magnitudes, &slices);
    if (!scales)
        scales = apply(c, "ones_like", "(O){}", sums);
    if (walk && !act_on_sums(c, walk, order, &sums, &scales))
        return NULL;
    if (changes_states(walk))
        return Py_None;
    return apply(c, "multiply", "(OO){}", apply(c, "power", "(Od){}", sums, 1 / order), scales);
}

/* Returns the input in the type that `dtype` names, or NotImplemented if the library lacks that type. */
static PyObject *cast_input(composition *c, PyObject *array, PyObject *dtype)
{
    element_type working;
    if (!find_working_type(dtype, NULL, NULL, &working))
        return NULL;
    if (is_whole(working))
        return PyErr_Format(PyExc_TypeError, "vector_norm needs a float or complex dtype, not %R", dtype);
    if (!working.part)
        return Py_NotImplemented;
    if (type_of_array(array).is_complex && !working.is_complex)
        return PyErr_Format(PyExc_TypeError, "vector_norm of complex numbers needs a complex dtype, not %R", dtype);
    return cast(c, array, hold_descr(c, working.part, working.is_complex));
}

PyObject *compose_norm(composition *c, arguments call)
{
    double order = 2;
    if (!parse_order(&call, &order))
        return NULL;
    if (call.of[ARG_DTYPE]) {
        call.of[ARG_A] = cast_input(c, call.of[ARG_A], call.of[ARG_DTYPE]);
        call.of[ARG_DTYPE] = NULL;
        if (!call.of[ARG_A] || call.of[ARG_A] == Py_NotImplemented)
            return call.of[ARG_A];
    }
    if (order == 2)
        return complex_euclidean_norm(c, call);

    const element_type input = type_of_array(call.of[ARG_A]);
    const tr_dtype result = is_whole(input) ? TR_FLOAT64 : input.part;
    /* A root of an order below 1 magnifies the terms' rounding errors. */
    const bool float32_serves = result != TR_FLOAT64 && fabs(order) >= 1 && (double)(float)order == order;
    PyObject *magnitudes = apply(c, "absolute", "(O){sO}", call.of[ARG_A], "dtype",
                                 hold_descr(c, float32_serves ? TR_FLOAT32 : TR_FLOAT64, false));
    if (!magnitudes)
        return NULL;
    tr_norm unused = TR_NORM_2;
    PyObject *norms = find_norm(order, &unused) ? reduce_with(c, TR_VECTOR_NORM, magnitudes, &call)
                                                : power_norm(c, magnitudes, order, same_slices(&call));
    return cast(c, norms, hold_descr(c, result, false));
}
