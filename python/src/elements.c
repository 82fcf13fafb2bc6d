#include "elements.h"

#include <string.h>

/* By the number that NumPy gives each of its own types. */
static element_type builtin_types[NPY_NTYPES_LEGACY] = {
    [NPY_CFLOAT] = {TR_FLOAT32, true}, [NPY_CDOUBLE] = {TR_FLOAT64, true}};

/* By tr_dtype. A type from another module, such as ml_dtypes, is imported only when one that might be it appears. */
static PyArray_Descr *_Atomic *descrs;

static bool is_builtin(tr_dtype dtype)
{
    return strcmp(tr_describe_dtype(dtype)->numpy_module, "numpy") == 0;
}

/* Returns a borrowed reference. */
static PyArray_Descr *load_descr(tr_dtype dtype)
{
    if (!descrs[dtype]) {
        PyObject *type = import_from(tr_describe_dtype(dtype)->numpy_module, tr_dtype_name(dtype));
        PyArray_Descr *descr = NULL;
        if (type && PyArray_DescrConverter(type, &descr))
            descrs[dtype] = descr;
        Py_XDECREF(type);
    }
    return descrs[dtype];
}

bool init_elements(void)
{
    tr_dtype end = TR_NO_DTYPE + 1;
    while (tr_dtype_name(end))
        end++;
    descrs = PyMem_Calloc(end, sizeof(PyArray_Descr *));
    if (!descrs)
        return PyErr_NoMemory();
    for (tr_dtype dtype = TR_NO_DTYPE + 1; dtype < end; dtype++) {
        if (!is_builtin(dtype))
            continue;
        if (!load_descr(dtype))
            return false;
        /* One type may have two numbers, as int64 is both long and long long. */
        for (int number = 0; number < NPY_NTYPES_LEGACY; number++)
            if (PyTypeNum_ISNUMBER(number) && PyArray_EquivTypenums(number, load_descr(dtype)->type_num))
                builtin_types[number].part = dtype;
    }
    return true;
}

element_type element_type_of(PyArray_Descr *descr)
{
    if ((unsigned)descr->type_num < NPY_NTYPES_LEGACY)
        return builtin_types[descr->type_num];
    for (tr_dtype dtype = TR_NO_DTYPE + 1; tr_dtype_name(dtype); dtype++) {
        if (tr_dtype_size(dtype) != (size_t)PyDataType_ELSIZE(descr))
            continue;
        if (!load_descr(dtype))
            PyErr_Clear();
        else if (load_descr(dtype)->typeobj == descr->typeobj)
            return (element_type){dtype, false};
    }
    return (element_type){TR_NO_DTYPE, false};
}

PyArray_Descr *descr_of(element_type type)
{
    if (type.is_complex)
        return PyArray_DescrFromType(type.part == TR_FLOAT32 ? NPY_COMPLEX64 : NPY_COMPLEX128);
    return (PyArray_Descr *)Py_XNewRef((PyObject *)load_descr(type.part));
}

/* A float from another module, such as bfloat16, has no common type with most others, so it takes part as float32. */
static PyArray_Descr *promotable(element_type type)
{
    return descr_of(is_builtin(type.part) ? type : (element_type){TR_FLOAT32, false});
}

bool promote(element_type a, element_type b, element_type *common)
{
    *common = a;
    if (same_element_type(a, b))
        return true;
    PyArray_Descr *first = promotable(a);
    PyArray_Descr *second = promotable(b);
    PyArray_Descr *result = PyArray_PromoteTypes(first, second);
    Py_DECREF(first);
    Py_DECREF(second);
    if (!result)
        return false;
    *common = element_type_of(result);
    Py_DECREF(result);
    return true;
}
