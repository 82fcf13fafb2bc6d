#include "timedeltas.h"

/* The rough mean is within a few thousand ticks of the true one, so the sum less count * guess is small, and wrapping
 * arithmetic finds it exactly. */
static int64_t exact_mean(uint64_t wrapped_sum, int64_t count, double rough)
{
    const int64_t guess = rough >= 0x1p63 ? INT64_MAX : rough <= -0x1p63 ? INT64_MIN : (int64_t)rough;
    const int64_t excess = (int64_t)(wrapped_sum - (uint64_t)guess * (uint64_t)count);
    const int64_t mean = guess + excess / count;
    const int64_t remainder = excess % count;
    return mean - (mean > 0 && remainder < 0) + (mean < 0 && remainder > 0);
}

static void *elements_of(composition *c, PyObject *array, const char *dtype)
{
    PyObject *dense = apply(c, "ascontiguousarray", "(Os){}", array, dtype);
    return dense ? PyArray_DATA((PyArrayObject *)dense) : NULL;
}

/* The arrays describe each slice's ticks: the least, their wrapped sum, their count, and their mean in float64. */
static PyObject *exact_mean_ticks(composition *c, PyObject *least, PyObject *sums, PyObject *counts,
                                  PyObject *rough_means)
{
    const uint64_t *sum = elements_of(c, sums, "int64");
    const int64_t *count = elements_of(c, counts, "int64");
    const double *rough = elements_of(c, rough_means, "float64");
    PyArrayObject *means = (PyArrayObject *)apply(c, "array", "(Os){ss}", least, "int64", "order", "C");
    if (!means)
        return NULL;
    /* NaT is the lowest integer, so it is the least element of any slice that has one. */
    int64_t *mean = PyArray_DATA(means);
    for (npy_intp i = 0, size = PyArray_SIZE(means); i < size; i++)
        mean[i] = mean[i] == NPY_DATETIME_NAT || !count[i] ? NPY_DATETIME_NAT : exact_mean(sum[i], count[i], rough[i]);
    return (PyObject *)means;
}

/* The same memory as elements of another 8-byte type. */
static PyObject *view_as(composition *c, PyObject *array, PyArray_Descr *descr, char byte_order)
{
    PyArray_Descr *ordered = PyErr_Occurred() ? NULL : PyArray_DescrNewByteorder(descr, byte_order);
    return ordered ? hold(c, PyArray_View((PyArrayObject *)array, ordered, NULL)) : NULL;
}

PyObject *timedelta_mean(composition *c, const arguments *call)
{
    PyObject *array = call->of[ARG_A];
    PyArray_Descr *descr = PyArray_DESCR((PyArrayObject *)array);
    PyObject *ticks = view_as(c, array, (PyArray_Descr *)hold_descr(c, TR_INT64, false), descr->byteorder);
    PyObject *rough_means = reduce_with(c, TR_MEAN, ticks, call);

    arguments slices = same_slices(call);
    PyObject *sums = reduce_with(c, TR_SUM, ticks, &slices);
    PyObject *included = apply(c, "broadcast_to", "(OO){}", slices.of[ARG_WHERE] ? slices.of[ARG_WHERE] : Py_True,
                               sums ? hold(c, PyObject_GetAttrString(array, "shape")) : NULL);
    PyObject *counts = reduce_with(c, TR_COUNT_NONZERO, included,
                                   &(arguments){.of[ARG_AXIS] = call->of[ARG_AXIS], .walk = call->walk});
    slices.of[ARG_INITIAL] = counts ? hold(c, PyLong_FromLong(0)) : NULL;
    PyObject *least = reduce_with(c, TR_MIN, ticks, &slices);
    if (changes_states(call->walk))
        return least;
    return view_as(c, exact_mean_ticks(c, least, sums, counts, rough_means), descr, NPY_NATIVE);
}
