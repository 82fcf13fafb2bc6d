/* average and nanaverage, on plain arrays. They are the operators mean and nanmean, given weights. */
#include "families.h"
#include "reduction.h"

static PyObject *compute_average(const family_function *self, const arguments *given)
{
    const operator_info *info = operator_of((tr_op)self->variant);
    bool returned = false;
    if (!parse_flag(given, ARG_RETURNED, &returned))
        return NULL;
    if (!real_type_of(given->of[ARG_A]))
        Py_RETURN_NOTIMPLEMENTED;
    if (given->of[ARG_WEIGHTS] || !returned)
        return reduce_array(info, given, true);

    /* The sums of weights of 1 count the elements. An empty slice then draws the warning of a mean, and no error. */
    static npy_bool one = 1;
    static const npy_intp strides[TR_MAX_RANK];
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    arguments counted = *given;
    counted.of[ARG_WEIGHTS] =
        PyArray_New(&PyArray_Type, PyArray_NDIM(input), PyArray_DIMS(input), NPY_BOOL, strides, &one, 0, 0, NULL);
    counted.weights_are_implied = true;
    PyObject *pair = counted.of[ARG_WEIGHTS] ? reduce_array(info, &counted, true) : NULL;
    Py_XDECREF(counted.of[ARG_WEIGHTS]);
    return pair;
}

#define SIGNATURE "a, axis, weights, returned, *, keepdims, where"
#define RETURNS                                                                                                        \
    "array or scalar, or with `returned` a pair of them\n    Floats, of the common type of `a` and `weights`; "        \
    "float64 for integer input."
#define WEIGHTS                                                                                                        \
    "array_like, optional\n    Of the shape of `a`, or of its reduced axes in the order of `axis`. For any\n    "      \
    "other, pass numpy.broadcast_to(weights, a.shape), which copies nothing."

const family_function weight_functions[] = {
    {"average",
     SIGNATURE,
     compute_average,
     TR_MEAN,
     {.description = "Weighted mean over the given axes, like numpy.average.\n\n"
                     "As accurate as `mean`. Overflow or underflow on the way never spoils a result\n"
                     "that fits its type. Weights that add up to 0 raise ZeroDivisionError.",
      .examples = ">>> tilereduce.average([[1, 2], [3, 6]], axis=0, weights=[3, 1])\n"
                  "array([1.5, 3. ])\n"
                  ">>> tilereduce.average([1, 2, 4], weights=[1, 1, 2], returned=True)\n"
                  "(np.float64(2.75), np.float64(4.0))\n",
      .returns = RETURNS,
      .parameters = {[ARG_WEIGHTS] = WEIGHTS}}},
    {"nanaverage",
     SIGNATURE,
     compute_average,
     TR_NANMEAN,
     {.description = "As `average`, leaving out NaNs and their weights.\n\n"
                     "A slice with no weight left gives NaN, with a RuntimeWarning.",
      .examples = ">>> tilereduce.nanaverage([1, np.nan, 4], weights=[2, 5, 1])\n"
                  "np.float64(2.0)\n",
      .returns = RETURNS,
      .parameters = {[ARG_WEIGHTS] = WEIGHTS}}},
    {0},
};
