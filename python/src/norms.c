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

/* scale * sum((magnitude / scale) ^ order) ^ (1 / order), in float64. No term is above 1, and one of them is 1, so the
 * sum stays in range. Overwrites `magnitudes`. */
static PyObject *power_norm(composition *c, PyObject *magnitudes, double order, arguments slices)
{
    PyObject *scales = NULL;
    if (fabs(order) >= SCALED_FROM_ORDER) {
        scales = find_scales(c, magnitudes, order, slices);
        apply(c, "divide", "(OOO){}", magnitudes, scales, magnitudes);
    }
    apply(c, "power", "(OdO){}", magnitudes, order, magnitudes);
    slices.of[ARG_DTYPE] = hold_descr(c, TR_FLOAT64, false);
    PyObject *roots = apply(c, "power", "(Od){}", reduce_with(c, TR_SUM, magnitudes, &slices), 1 / order);
    return scales ? apply(c, "multiply", "(OO){}", roots, scales) : roots;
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
