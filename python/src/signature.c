#include "signature.h"

#include <stdlib.h>
#include <string.h>

const parameter_info parameters[PARAMETER_END] = {
    [ARG_A] = {"a", NULL, "array_like, or a pandas, xarray, Dask, PyTorch or JAX object\n    The elements to reduce."},
    [ARG_AXIS] = {"axis", "None", "int or sequence of ints, optional\n    The axes to reduce; by default, all."},
    [ARG_DTYPE] = {"dtype", "None", "dtype, optional\n    Cast each element to this type first, and return it."},
    [ARG_OUT] = {"out", "None",
                 "ndarray or PyTorch tensor, optional\n    Filled with the result, and returned. It may overlap `a`."},
    [ARG_KEEPDIMS] = {"keepdims", "False", "bool, optional\n    Keep the reduced axes, with length 1."},
    [ARG_INITIAL] = {"initial", "...", "scalar, optional\n    A value included once in every result."},
    [ARG_WHERE] = {"where", "True", "array_like of bool, optional\n    The elements to include, broadcast to `a`."},
    [ARG_DDOF] = {"ddof", "0", "float, optional\n    The divisor is the count of elements less this."},
    [ARG_MEAN] = {"mean", "None", "array_like, optional\n    The centres to measure from, shaped as with `keepdims`."},
    [ARG_CORRECTION] = {"correction", "None", "float, optional\n    The array API's name for `ddof`."},
    [ARG_ORD] = {"ord", "2", "float, optional\n    The order of the norm, which may be 0, negative or infinite."},
    [ARG_FILL_VALUE] = {"fill_value", "None", "scalar, optional\n    The result where there is no element."},
    [ARG_WEIGHTS] = {"weights", "None", "array_like, optional\n    The weight of each element."},
    [ARG_RETURNED] = {"returned", "False",
                      "bool, optional\n    Return the pair of the result and the sum of its weights."},
    [ARG_Q] = {"q", NULL, "float or array_like of float\n    The quantiles to compute, from 0 to 1."},
    [ARG_METHOD] = {"method", "'linear'",
                    "str, optional\n    How to estimate a quantile: any method of numpy.quantile."},
    [ARG_OVERWRITE_INPUT] = {"overwrite_input", "False",
                             "bool, optional\n    Has no effect: the input is never changed."},
    [ARG_OP] = {"op", NULL, "str or function of tilereduce\n    The reduction, such as 'mean'."},
    [ARG_LABELS] = {"labels", NULL,
                    "array_like of int\n    The group of each position along `axis`; a negative label leaves it out."},
    [ARG_GROUPS] = {"groups", "None", "int, optional\n    The number of groups; by default, the largest label plus 1."},
    [ARG_WINDOW] = {"window", NULL, "int\n    The number of elements in a window."},
    [ARG_MIN_COUNT] = {"min_count", "None",
                       "int, optional\n    A window with fewer elements gives NaN; by default, `window`."},
    [ARG_CENTER] = {"center", "False",
                    "bool, optional\n    Centre each window on its result, instead of ending it there."},
};

_Static_assert(PARAMETER_END <= 32, "parse_arguments keeps a bit for each parameter");

static PyObject *names[PARAMETER_END];
static PyObject *defaults[PARAMETER_END];
static PyObject *numpy_no_value;
static arguments no_arguments;

/* Python has one object for each of these values, so an argument is compared with its default by identity. */
static PyObject *literal(const char *text)
{
    switch (*text) {
    case 'N':
        return Py_None;
    case 'T':
        return Py_True;
    case 'F':
        return Py_False;
    case '.':
        return Py_Ellipsis;
    case '\'': {
        PyObject *string = PyUnicode_FromStringAndSize(text + 1, (Py_ssize_t)strcspn(text + 1, "'"));
        if (string)
            PyUnicode_InternInPlace(&string);
        return string;
    }
    default:
        return PyLong_FromLong(strtol(text, NULL, 10));
    }
}

bool init_signatures(void)
{
    for (int p = ARG_A; p < PARAMETER_END; p++) {
        names[p] = PyUnicode_InternFromString(parameters[p].name);
        defaults[p] = names[p] && parameters[p].default_text ? literal(parameters[p].default_text) : NULL;
        if (PyErr_Occurred())
            return false;
    }
    /* Wrappers of NumPy's functions pass this on for a keyword that they were not given. */
    numpy_no_value = PyObject_GetAttrString(numpy_module, "_NoValue");
    return numpy_no_value != NULL;
}

static parameter parameter_named(const char *word, size_t length)
{
    for (parameter p = ARG_A; p < PARAMETER_END; p++)
        if (strlen(parameters[p].name) == length && strncmp(word, parameters[p].name, length) == 0)
            return p;
    return END_OF_PARAMETERS;
}

bool parse_signature(const char *name, const char *list, signature *parsed)
{
    *parsed = (signature){.name = name};
    int count = 0;
    for (const char *word = list; *word; word += strcspn(word, ", "), word += strspn(word, ", ")) {
        if (*word == '*') {
            parsed->positional_count = count;
            continue;
        }
        const size_t length = strcspn(word, "=, ");
        const parameter p = parameter_named(word, length);
        if (!p || count + 1 == PARAMETER_END)
            return FAIL(PyExc_SystemError, "the signature of %s has an unknown parameter at '%s'", name, word);
        parsed->parameters[count++] = p;
        parsed->defaults[p] = defaults[p];
        if (word[length] == '=')
            *(p == ARG_AXIS ? &parsed->default_axis : &parsed->defaults[p]) = literal(word + length + 1);
        parsed->required_count += !parsed->defaults[p];
    }
    if (!parsed->positional_count)
        parsed->positional_count = count;
    return !PyErr_Occurred();
}

static parameter find_parameter(const parameter *list, PyObject *keyword)
{
    /* Keywords written in source code are interned, so identity nearly always finds them. */
    for (const parameter *p = list; *p; p++)
        if (names[*p] == keyword)
            return *p;
    while (*list && PyUnicode_Compare(names[*list], keyword) != 0)
        list++;
    return *list;
}

/* For the spellings of PyTorch, xarray and the command. */
static const char *hint_for(PyObject *keyword)
{
    static const char *const axis_names[] = {"dim", "dims", "axes"};
    for (size_t i = 0; i < sizeof axis_names / sizeof *axis_names; i++)
        if (PyUnicode_CompareWithASCIIString(keyword, axis_names[i]) == 0)
            return ". Did you mean 'axis'?";
    return PyUnicode_CompareWithASCIIString(keyword, "keepdim") == 0 ? ". Did you mean 'keepdims'?" : "";
}

static void take(const signature *expected, parameter p, PyObject *value, arguments *given)
{
    if (value != expected->defaults[p] && value != numpy_no_value)
        given->of[p] = value;
}

bool parse_arguments(const signature *expected, PyObject *const *values, Py_ssize_t count, PyObject *keywords,
                     arguments *given)
{
    if (count > expected->positional_count)
        return FAIL(PyExc_TypeError, "%s() takes from %d to %d positional arguments but %zd were given", expected->name,
                    expected->required_count, expected->positional_count, count);
    /* Copying so large a structure is quicker than the string instruction that compilers clear it with. */
    *given = no_arguments;
    uint32_t seen = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        seen |= 1U << expected->parameters[i];
        take(expected, expected->parameters[i], values[i], given);
    }
    const Py_ssize_t keyword_count = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < keyword_count; i++) {
        PyObject *keyword = PyTuple_GetItem(keywords, i);
        const parameter p = find_parameter(expected->parameters, keyword);
        if (!p)
            return FAIL(PyExc_TypeError, "%s() got an unexpected keyword argument %R%s", expected->name, keyword,
                        hint_for(keyword));
        if (seen >> p & 1)
            return FAIL(PyExc_TypeError, "%s() got multiple values for argument %R", expected->name, keyword);
        seen |= 1U << p;
        take(expected, p, values[count + i], given);
    }
    for (int i = 0; i < expected->required_count; i++)
        if (!given->of[expected->parameters[i]])
            return FAIL(PyExc_TypeError, "%s() missing 1 required positional argument: %R", expected->name,
                        names[expected->parameters[i]]);
    if (!(seen >> ARG_AXIS & 1))
        given->of[ARG_AXIS] = expected->default_axis;
    return true;
}

PyObject *keywords_of(const signature *expected, const arguments *given)
{
    PyObject *keywords = PyDict_New();
    for (int p = ARG_A; keywords && p < PARAMETER_END; p++) {
        PyObject *value = !given->of[p] && p == ARG_AXIS && expected->default_axis ? Py_None : given->of[p];
        if (value && PyDict_SetItem(keywords, names[p], value) < 0)
            Py_CLEAR(keywords);
    }
    return keywords;
}
