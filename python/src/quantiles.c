/* median, quantile, percentile and their nan forms, on plain arrays. */
#include "quantiles.h"

#include <string.h>

#include "families.h"
#include "results.h"
#include "weights.h"

/* NumPy warns of each slice that has only NaNs. Beyond this many, that would take longer than the call. */
enum { MOST_WARNINGS = 8 };

static bool parse_method(const arguments *given, tr_quantile_method *method)
{
    const char *name = "linear";
    if (!parse_name(given, ARG_METHOD, &name))
        return false;
    for (*method = 0; tr_quantile_method_name(*method); ++*method)
        if (strcmp(name, tr_quantile_method_name(*method)) == 0)
            return true;
    PyObject *names = PyUnicode_FromString("");
    for (tr_quantile_method known = 0; tr_quantile_method_name(known); known++)
        append(&names, known ? ", " : "", tr_quantile_method_name(known));
    if (names)
        PyErr_Format(PyExc_ValueError, "'%s' is not a valid method. Use one of: %U", name, names);
    Py_XDECREF(names);
    return false;
}

static bool copy_values(PyArrayObject *q, quantile_list *list)
{
    if (PyArray_NDIM(q) > 2)
        return FAIL(PyExc_ValueError, "q must be a scalar or 1d, but has %d axes", PyArray_NDIM(q));
    if (PyArray_SIZE(q) > INT_MAX)
        return FAIL(PyExc_ValueError, "q has %zd elements, and may have up to %d", PyArray_SIZE(q), INT_MAX);
    list->rank = PyArray_NDIM(q);
    for (int axis = 0; axis < list->rank; axis++)
        list->shape[axis] = PyArray_DIM(q, axis);
    list->quantiles.count = (int)PyArray_SIZE(q);
    list->many = PyMem_Calloc((size_t)list->quantiles.count, sizeof(double));
    if (!list->many)
        return PyErr_NoMemory();
    PyObject *dense = PyArray_FROM_OTF((PyObject *)q, NPY_DOUBLE, NPY_ARRAY_IN_ARRAY);
    if (dense)
        memcpy(list->many, PyArray_DATA((PyArrayObject *)dense), (size_t)list->quantiles.count * sizeof(double));
    Py_XDECREF(dense);
    return dense != NULL;
}

/* Gives the type of `q`. `is_weak` is whether it is a Python number, which widens no result. */
static bool parse_values(PyObject *q, quantile_list *list, tr_dtype *type, bool *is_weak)
{
    *is_weak = PyFloat_CheckExact(q) || PyLong_CheckExact(q);
    if (*is_weak) {
        *type = PyLong_CheckExact(q) ? TR_INT64 : TR_FLOAT64;
        list->one = PyFloat_AsDouble(q);
        return !PyErr_Occurred();
    }
    PyObject *array = PyArray_FROM_O(q);
    *type = array ? real_type_of(array) : TR_NO_DTYPE;
    list->needs_numpy = !*type;
    const bool ok = array && (list->needs_numpy || copy_values((PyArrayObject *)array, list));
    Py_XDECREF(array);
    return ok;
}

static bool scale_values(double *values, int count, bool in_percent)
{
    for (int i = 0; i < count; i++) {
        if (!(values[i] >= 0 && values[i] <= (in_percent ? 100 : 1))) {
            PyObject *value = PyFloat_FromDouble(values[i]);
            if (value)
                PyErr_Format(PyExc_ValueError, "%s must be in the range [0, %d], and one is %R",
                             in_percent ? "Percentiles" : "Quantiles", in_percent ? 100 : 1, value);
            Py_XDECREF(value);
            return false;
        }
        values[i] /= in_percent ? 100 : 1;
    }
    return true;
}

static bool is_float_type(tr_dtype dtype)
{
    return tr_describe_dtype(dtype)->kind == TR_FLOATING;
}

bool parse_quantiles(const arguments *given, int variant, tr_dtype input, quantile_list *list)
{
    *list = (quantile_list){.quantiles = {.q = &list->one, .count = 1, .skip_nan = variant & SKIPS_NAN}, .one = 0.5};
    if (variant & IS_MEDIAN)
        return true;
    tr_quantiles *quantiles = &list->quantiles;
    tr_dtype type = TR_NO_DTYPE;
    bool is_weak = false;
    if (!parse_values(given->of[ARG_Q], list, &type, &is_weak) || list->needs_numpy)
        return !PyErr_Occurred();
    double *values = list->many ? list->many : &list->one;
    quantiles->q = values;
    if (!scale_values(values, quantiles->count, variant & IN_PERCENT) || !parse_method(given, &quantiles->method))
        return false;

    /* The linear quantiles 0 and 1 are elements, and keep their type if they are asked for as integers. */
    if (quantiles->method == TR_QUANTILE_LINEAR && !is_float_type(type) && !(variant & IN_PERCENT))
        quantiles->method = TR_QUANTILE_LOWER;
    if (is_weak || tr_quantile_method_selects(quantiles->method))
        return true;
    element_type common = {TR_FLOAT64, false};
    if (is_float_type(type) && type != TR_FLOAT64 &&
        !promote((element_type){input, false}, (element_type){type, false}, &common))
        return false;
    quantiles->result_dtype = common.part;
    return true;
}

void release_quantiles(quantile_list *list)
{
    PyMem_Free(list->many);
}

/* Counts the NaNs among the results for the first quantile, up to MOST_WARNINGS. */
static int count_undefined(const array_call *call, PyArrayObject *result, const tr_result_info *info)
{
    const tr_request request = {.op = TR_NANCOUNT,
                                .dtype = info->dtype,
                                .rank = info->rank,
                                .shape = info->shape,
                                .strides = call->output_strides};
    int64_t numbers = 0;
    if (!run(&request, PyArray_DATA(result), NULL, &numbers, NULL))
        return -1;
    return info->count - numbers < MOST_WARNINGS ? (int)(info->count - numbers) : MOST_WARNINGS;
}

static bool report_empty_slices(const arguments *given, const array_call *call, bool skips_nan, PyArrayObject *result,
                                const tr_result_info *info)
{
    if (!is_float_type(info->dtype))
        return FAIL(PyExc_ValueError, "where leaves a slice empty, and no %s stands for the quantile of nothing",
                    tr_dtype_name(info->dtype));
    if (!skips_nan || reduced_count(call) == 0)
        return warn_unless_quiet(given, "Mean of empty slice");
    int left = count_undefined(call, result, info);
    while (left > 0 && warn_unless_quiet(given, "All-NaN slice encountered"))
        left--;
    return left == 0;
}

/* The library writes `out` itself only if the call cannot fail afterwards, and one stride leads through `q`. */
static PyArrayObject *make_quantiles(const arguments *given, const array_call *call, const quantile_list *list,
                                     tr_dtype dtype)
{
    result_layout layout;
    lay_out_result(&call->request, &call->reduced, call->keepdims, &layout);
    for (int axis = list->rank - 1; axis >= 0; axis--)
        if (!insert_axis(&layout, 0, list->shape[axis]))
            return NULL;
    arguments own = *given;
    PyArrayObject *out = (PyArrayObject *)given->of[ARG_OUT];
    if (out && layout.rank == 0 && PyArray_NDIM(out) == 1 && PyArray_SIZE(out) == 1) {
        own.of[ARG_OUT] = NULL; /* NumPy lets a single quantile go into a vector of one. */
    } else if (out && (list->rank == 2 || (call->mask && !is_float_type(dtype)))) {
        if (!check_out(out, &layout))
            return NULL;
        own.of[ARG_OUT] = NULL;
    }
    return make_result(&own, dtype, &layout);
}

static PyObject *find_quantiles(const arguments *given, array_call *call, quantile_list *list)
{
    tr_quantiles *quantiles = &list->quantiles;
    if (!is_float_type(call->request.dtype) && !quantiles->result_dtype && reduced_count(call) == 0)
        quantiles->result_dtype = TR_FLOAT64;
    tr_result_info info;
    if (!check_status(tr_describe_quantiles(&call->request, quantiles, &info)))
        return NULL;
    PyArrayObject *result = make_quantiles(given, call, list, info.dtype);
    if (!result)
        return NULL;
    if (quantiles->count > 0)
        describe_output(call, result, list->rank);
    if (list->rank > 0)
        quantiles->output_stride = PyArray_STRIDE(result, list->rank == 2 && list->shape[1] > 1);
    int64_t fewest = 0;
    PyThreadState *saved = release_gil(&call->request);
    const tr_status status = tr_quantile(&call->request, quantiles, PyArray_DATA(call->input), mask_data(call),
                                         PyArray_DATA(result), &fewest);
    if (!take_gil(saved, status) ||
        (fewest == 0 && !given->is_quiet && !report_empty_slices(given, call, quantiles->skip_nan, result, &info)))
        Py_CLEAR(result);
    return (PyObject *)result;
}

static PyObject *find_weighted_quantiles(const arguments *given, array_call *call, quantile_list *list)
{
    if (list->quantiles.method != TR_QUANTILE_INVERTED_CDF)
        return PyErr_Format(PyExc_ValueError, "Only method 'inverted_cdf' supports weights. Got: %V.",
                            given->of[ARG_METHOD], "linear");
    if (!real_type_of(given->of[ARG_WEIGHTS]))
        Py_RETURN_NOTIMPLEMENTED;
    arguments converted = *given;
    PyObject *weights = converted.of[ARG_WEIGHTS] = PyArray_FROM_OTF(given->of[ARG_WEIGHTS], NPY_DOUBLE, 0);
    int64_t strides[TR_MAX_RANK];
    PyObject *result = NULL;
    if (weights && describe_weights(&converted, call, strides)) {
        call->request.weight_dtype = TR_NO_DTYPE; /* Those fields are for sums. */
        call->request.weight_strides = NULL;
        list->quantiles.weights = PyArray_DATA((PyArrayObject *)weights);
        list->quantiles.weight_strides = strides;
        result = find_quantiles(given, call, list);
        list->quantiles.weight_strides = NULL;
    }
    Py_XDECREF(weights);
    return result;
}

static PyObject *compute(const family_function *self, const arguments *given)
{
    array_call call;
    call.request = (tr_request){.dtype = real_type_of(given->of[ARG_A])};
    if (!call.request.dtype)
        Py_RETURN_NOTIMPLEMENTED;
    quantile_list list;
    PyObject *result = NULL;
    if (parse_quantiles(given, self->variant, call.request.dtype, &list) && describe_call(NULL, given, &call))
        result = list.needs_numpy         ? Py_NewRef(Py_NotImplemented)
                 : given->of[ARG_WEIGHTS] ? find_weighted_quantiles(given, &call, &list)
                                          : find_quantiles(given, &call, &list);
    release_quantiles(&list);
    return result;
}

#define OF_MEDIAN "a, axis, out, overwrite_input, keepdims, *, where"
#define OF_QUANTILE "a, q, axis, out, overwrite_input, method, keepdims, *, weights, where"
#define WEIGHTS                                                                                                        \
    [ARG_WEIGHTS] =                                                                                                    \
        "array_like, optional\n    For the method 'inverted_cdf': shaped like `a`, or like its reduced axes."
#define PERCENT [ARG_Q] = "float or array_like of float\n    The percentiles to compute, from 0 to 100."
#define RETURNS                                                                                                        \
    "array or scalar\n    Of the same kind as `a`. The axes of `q` come first, and then those that are kept."

const family_function quantile_functions[] = {
    {"median",
     OF_MEDIAN,
     compute,
     IS_MEDIAN,
     {.description = "Median over the given axes, like numpy.median.",
      .examples = ">>> tilereduce.median([[1, 9, 2], [4, 3, 8]], axis=1).tolist()\n[2.0, 4.0]\n"}},
    {"nanmedian",
     OF_MEDIAN,
     compute,
     IS_MEDIAN | SKIPS_NAN,
     {.description = "Median of the elements that are not NaN, like numpy.nanmedian.",
      .examples = ">>> tilereduce.nanmedian([1, np.nan, 2])\nnp.float64(1.5)\n"}},
    {"quantile",
     OF_QUANTILE,
     compute,
     0,
     {.description = "Quantiles over the given axes, like numpy.quantile.",
      .examples = ">>> tilereduce.quantile([1, 2, np.inf], [0.25, 0.5]).tolist()\n[1.5, 2.0]\n",
      .returns = RETURNS,
      .parameters = {WEIGHTS}}},
    {"nanquantile",
     OF_QUANTILE,
     compute,
     SKIPS_NAN,
     {.description = "Quantiles of the elements that are not NaN, like numpy.nanquantile.",
      .examples = ">>> tilereduce.nanquantile([1, np.nan, 5], 0.25)\nnp.float64(2.0)\n",
      .returns = RETURNS,
      .parameters = {WEIGHTS}}},
    {"percentile",
     OF_QUANTILE,
     compute,
     IN_PERCENT,
     {.description = "Percentiles over the given axes, like numpy.percentile.",
      .examples = ">>> tilereduce.percentile([4, 1, 3, 2], [0, 50], method='lower').tolist()\n[1, 2]\n",
      .returns = RETURNS,
      .parameters = {WEIGHTS, PERCENT}}},
    {"nanpercentile",
     OF_QUANTILE,
     compute,
     IN_PERCENT | SKIPS_NAN,
     {.description = "Percentiles of the elements that are not NaN, like numpy.nanpercentile.",
      .examples = ">>> tilereduce.nanpercentile([1, np.nan, 5], 75)\nnp.float64(4.0)\n",
      .returns = RETURNS,
      .parameters = {WEIGHTS, PERCENT}}},
    {0},
};
