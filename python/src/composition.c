#include "composition.h"

#include "reduction.h"

bool begin_composition(composition *c)
{
    c->held = PyList_New(0);
    return c->held != NULL;
}

PyObject *end_composition(composition *c, PyObject *result)
{
    result = PyErr_Occurred() ? NULL : Py_XNewRef(result);
    Py_DECREF(c->held);
    return result;
}

PyObject *hold(composition *c, PyObject *object)
{
    const bool held = object && PyList_Append(c->held, object) == 0;
    Py_XDECREF(object);
    return held ? object : NULL;
}

PyObject *hold_descr(composition *c, tr_dtype part, bool is_complex)
{
    return PyErr_Occurred() ? NULL : hold(c, (PyObject *)descr_of((element_type){part, is_complex}));
}

PyObject *apply(composition *c, const char *function, const char *format, ...)
{
    if (PyErr_Occurred())
        return NULL;
    va_list values;
    va_start(values, format);
    PyObject *call = Py_VaBuildValue(format, values);
    va_end(values);
    return call ? hold(c, call_module("tilereduce._glue", "apply", "sN", function, call)) : NULL;
}

PyObject *cast(composition *c, PyObject *array, PyObject *descr)
{
    return array == Py_None ? array : apply(c, "asarray", "(OO){}", array, descr);
}

PyObject *reduce_with(composition *c, tr_op op, PyObject *array, const arguments *keywords)
{
    if (PyErr_Occurred())
        return NULL;
    arguments call = *keywords;
    call.of[ARG_A] = array;
    call.of[ARG_KEEPDIMS] = Py_True;
    PyObject *result = hold(c, reduce_array(operator_of(op), &call, true));
    return result == Py_NotImplemented ? PyErr_Format(PyExc_SystemError, "a step of %s has no kernel", tr_op_name(op))
                                       : result;
}

arguments same_slices(const arguments *given)
{
    return (arguments){.of = {[ARG_AXIS] = given->of[ARG_AXIS], [ARG_WHERE] = given->of[ARG_WHERE]},
                       .walk = given->walk,
                       .is_quiet = true};
}

/* Whether an element near one of `centres` may be an integer that float64 would round. */
static bool outgrows_float64(composition *c, PyObject *array, PyObject *centres)
{
    if (!is_long_integer(type_of_array(array)))
        return false;
    PyObject *are_large =
        apply(c, "greater", "(Od){}", apply(c, "absolute", "(O){}", apply(c, "asarray", "(Os){}", centres, "float64")),
              0x1p52);
    PyObject *any = reduce_with(c, TR_ANY, are_large, &(arguments){0});
    return any && PyObject_IsTrue(any) == 1;
}

/* Two floats whose sum is a number. Some systems have no one float that holds every 64-bit integer. */
typedef struct halves {
    PyObject *high, *low;
} halves;

static halves halves_of(composition *c, PyObject *numbers)
{
    if (!is_long_integer(type_of_array(numbers)))
        return (halves){apply(c, "asarray", "(Os){}", numbers, "longdouble"), hold(c, PyFloat_FromDouble(0))};
    PyObject *low = apply(c, "bitwise_and", "(Oi){}", numbers, 0xffff);
    return (halves){apply(c, "asarray", "(Os){}", apply(c, "subtract", "(OO){}", numbers, low), "float64"),
                    apply(c, "asarray", "(Os){}", low, "float64")};
}

PyObject *deviations(composition *c, PyObject *array, PyObject *centres)
{
    centres = apply(c, "asarray", "(O){}", centres);
    if (!centres)
        return NULL;
    const bool is_complex = type_of_array(array).is_complex || type_of_array(centres).is_complex;
    PyObject *wide = hold_descr(c, TR_FLOAT64, is_complex);
    if (is_complex || !outgrows_float64(c, array, centres))
        return apply(c, "subtract", "(OO){sO}", array, centres, "dtype", wide);
    const halves elements = halves_of(c, array);
    const halves subtracted = halves_of(c, centres);
    PyObject *high = apply(c, "subtract", "(OO){}", elements.high, subtracted.high);
    return cast(c, apply(c, "add", "(OO){}", high, apply(c, "subtract", "(OO){}", elements.low, subtracted.low)), wide);
}

PyObject *call_deviations(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *array = NULL;
    PyObject *centres = NULL;
    composition c;
    if (!PyArg_ParseTuple(args, "O!O", &PyArray_Type, &array, &centres) || !begin_composition(&c))
        return NULL;
    return end_composition(&c, deviations(&c, array, centres));
}
