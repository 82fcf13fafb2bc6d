/* The warnings that NumPy would give for a served call. The library raises no floating-point flags, but NumPy's show in
 * the result: an overflow or a division by zero leaves an infinity, and an invalid operation a NaN. So a finite result
 * is served, and an infinite one is left to NumPy. A NaN, which is usual in real data, needs a look at the input. */
#include <math.h>

#include "accelerate.h"
#include "call.h"

/* Reduces an array of floats to one number, by a sum that skips NaN or by the largest magnitude. */
static bool summarize(tr_op op, PyObject *floats, double *summary)
{
    if (!PyArray_Check(floats)) {
        const double value = PyFloat_AsDouble(floats);
        *summary = op == TR_NANSUM && isnan(value) ? 0 : value;
        return value != -1 || !PyErr_Occurred();
    }
    int64_t shape[TR_MAX_RANK];
    int64_t strides[TR_MAX_RANK];
    tr_request request = {.op = op, .dtype = real_type_of(floats)};
    describe_array((PyArrayObject *)floats, shape, strides, &request);
    if (op == TR_VECTOR_NORM)
        request.norm = TR_NORM_INF;
    if (request.dtype == TR_FLOAT16)
        request.cast_to = TR_FLOAT32;
    union {
        float f32;
        double f64;
    } value = {0};
    const bool ok = run(&request, PyArray_DATA((PyArrayObject *)floats), NULL, &value, NULL);
    *summary = request.dtype == TR_FLOAT64 ? value.f64 : value.f32;
    return ok;
}

static verdict judge_infinities(PyObject *floats)
{
    double sum = 0;
    return !summarize(TR_NANSUM, floats, &sum) ? FAILED : isfinite(sum) ? SERVED : MAY_WARN;
}

/* Whether a NaN in the result can come only from NaNs or infinities in the input. */
static bool has_only_data_to_blame(const arguments *given, PyObject *result)
{
    PyArrayObject *input = (PyArrayObject *)given->of[ARG_A];
    PyObject *ddof = given->of[ARG_CORRECTION] ? given->of[ARG_CORRECTION] : given->of[ARG_DDOF];
    const npy_intp results = PyArray_Check(result) ? PyArray_SIZE((PyArrayObject *)result) : 1;
    return PyArray_ISFLOAT(input) && !given->of[ARG_WHERE] && !given->of[ARG_WEIGHTS] && !given->of[ARG_INITIAL] &&
           !given->of[ARG_MEAN] && (!ddof || PyFloat_AsDouble(ddof) * (double)results < (double)PyArray_SIZE(input));
}

verdict judge_result(const numpy_function *function, const arguments *given, PyObject *result, bool *has_empty_slice)
{
    const bool does_arithmetic = function->habits & DOES_ARITHMETIC;
    if (!(does_arithmetic || function->empty_warning) ||
        !(PyArray_Check(result) ? PyArray_ISFLOAT((PyArrayObject *)result) : PyArray_IsScalar(result, Floating)))
        return SERVED;
    double largest = 0;
    if (!summarize(TR_VECTOR_NORM, result, &largest))
        return FAILED;
    if (!isnan(largest))
        return isinf(largest) && does_arithmetic ? MAY_WARN : SERVED;
    if (!has_only_data_to_blame(given, result))
        return MAY_WARN;
    *has_empty_slice = function->empty_warning != NULL;
    if (!does_arithmetic)
        return SERVED;
    const verdict found = judge_infinities(result);
    return found == SERVED ? judge_infinities(given->of[ARG_A]) : found;
}

static verdict judge_underflow_mode(void)
{
    PyObject *modes = PyObject_CallMethod(numpy_module, "geterr", NULL);
    PyObject *mode = modes ? PyMapping_GetItemString(modes, "under") : NULL;
    const verdict found = !mode                                                   ? FAILED
                          : PyUnicode_CompareWithASCIIString(mode, "ignore") == 0 ? SERVED
                                                                                  : WATCHES_UNDERFLOW;
    Py_XDECREF(mode);
    Py_XDECREF(modes);
    return found;
}

verdict judge_errstate(PyObject *get_errstate)
{
    /* The settings are immutable, so the verdict on the latest ones is kept. They are None until something sets them.
     */
    static atomic_bool is_busy;
    static PyObject *latest;
    static verdict latest_verdict;
    PyObject *settings = PyObject_CallFunctionObjArgs(get_errstate, Py_None, NULL);
    if (!settings)
        return FAILED;
    verdict found = SERVED;
    bool is_known = settings == Py_None;
    if (!is_known && try_to_enter(&is_busy)) {
        is_known = settings == latest;
        found = latest_verdict;
        leave(&is_busy);
    }
    if (!is_known)
        found = judge_underflow_mode();
    if (!is_known && found != FAILED && try_to_enter(&is_busy)) {
        PyObject *earlier = latest;
        latest = settings;
        latest_verdict = found;
        leave(&is_busy);
        settings = earlier;
    }
    Py_XDECREF(settings);
    return found;
}
