#include "chunks.h"

#include "composition.h"
#include "timedeltas.h"

/* A product of this many fractions, each at least 1/2, is still a normal float64. */
enum { FRACTIONS_AT_ONCE = 1000 };

static PyObject *call_deviations(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *array = NULL;
    PyObject *centres = NULL;
    composition c;
    if (!PyArg_ParseTuple(args, "O!O", &PyArray_Type, &array, &centres) || !begin_composition(&c))
        return NULL;
    return end_composition(&c, deviations(&c, array, centres));
}

static PyObject *call_exact_mean_ticks(PyObject *Py_UNUSED(module), PyObject *state)
{
    composition c;
    if (!begin_composition(&c))
        return NULL;
    static const char *const names[] = {"least", "sum", "count", "mean"};
    PyObject *fields[4] = {0};
    for (int i = 0; i < 4 && !PyErr_Occurred(); i++)
        fields[i] = hold(&c, PyMapping_GetItemString(state, names[i]));
    return end_composition(&c, exact_mean_ticks(&c, fields[0], fields[1], fields[2], fields[3]));
}

/* Splits the factors into fractions and exponents, multiplies runs of fractions, and repeats until one is left. */
static PyObject *split_product(composition *c, PyObject *factors, PyObject *axes)
{
    axis_list reduced;
    if (!parse_axes(operator_of(TR_PROD), axes, PyArray_NDIM((PyArrayObject *)factors), &reduced))
        return NULL;
    const arguments slices = {.of[ARG_AXIS] = axes};
    PyObject *exponents = hold(c, PyLong_FromLong(0));
    for (int i = 0;;) {
        PyObject *powers = apply(c, "empty_like", "(Os){}", factors, "intc");
        PyObject *fractions = apply(c, "empty_like", "(Os){}", factors, "float64");
        apply(c, "frexp", "(OOO){}", factors, fractions, powers);
        exponents = apply(c, "add", "(OO){}", exponents, reduce_with(c, TR_SUM, powers, &slices));
        if (!exponents)
            return NULL;
        const npy_intp *shape = PyArray_DIMS((PyArrayObject *)fractions);
        while (i < reduced.count && shape[reduced.axes[i]] <= 1)
            i++;
        if (i == reduced.count)
            return hold(c, PyTuple_Pack(2, fractions, exponents));
        PyObject *starts = apply(c, "arange", "(ini){}", 0, shape[reduced.axes[i]], FRACTIONS_AT_ONCE);
        factors = apply(c, "multiply.reduceat", "(OOi){}", fractions, starts, reduced.axes[i]);
    }
}

static PyObject *call_split_product(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *factors = NULL;
    PyObject *axes = NULL;
    composition c;
    if (!PyArg_ParseTuple(args, "O!O", &PyArray_Type, &factors, &axes) || !begin_composition(&c))
        return NULL;
    return end_composition(&c, split_product(&c, factors, axes));
}

bool add_chunk_functions(PyObject *module)
{
    static PyMethodDef methods[] = {{"_deviations", call_deviations, METH_VARARGS, NULL},
                                    {"_exact_mean_ticks", call_exact_mean_ticks, METH_O, NULL},
                                    {"_split_product", call_split_product, METH_VARARGS, NULL},
                                    {0}};
    return PyModule_AddFunctions(module, methods) == 0;
}
