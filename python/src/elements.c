#include "elements.h"

/* NumPy itself has no bfloat16. ml_dtypes is imported only when a type that might be it appears. */
static PyArray_Descr *bfloat16_descr(void)
{
    static PyArray_Descr *descr;
    if (!descr) {
        PyObject *type = import_from("ml_dtypes", "bfloat16");
        if (type)
            PyArray_DescrConverter(type, &descr);
        Py_XDECREF(type);
    }
    Py_XINCREF((PyObject *)descr);
    return descr;
}

static bool is_bfloat16(PyArray_Descr *descr)
{
    if (PyDataType_ELSIZE(descr) != 2 || (descr->type_num >= 0 && descr->type_num < NPY_NTYPES_LEGACY))
        return false;
    PyArray_Descr *bfloat16 = bfloat16_descr();
    if (!bfloat16) {
        PyErr_Clear();
        return false;
    }
    const bool same = descr->typeobj == bfloat16->typeobj;
    Py_DECREF(bfloat16);
    return same;
}

element_type element_type_of(PyArray_Descr *descr)
{
    static const element_type builtin[NPY_NTYPES_LEGACY] = {
        [NPY_BOOL] = {TR_BOOL, false},
        [NPY_BYTE] = {TR_INT8, false},
        [NPY_UBYTE] = {TR_UINT8, false},
        [NPY_SHORT] = {TR_INT16, false},
        [NPY_USHORT] = {TR_UINT16, false},
        [NPY_INT] = {TR_INT32, false},
        [NPY_UINT] = {TR_UINT32, false},
        [NPY_LONG] = {sizeof(long) == 8 ? TR_INT64 : TR_INT32, false},
        [NPY_ULONG] = {sizeof(long) == 8 ? TR_UINT64 : TR_UINT32, false},
        [NPY_LONGLONG] = {TR_INT64, false},
        [NPY_ULONGLONG] = {TR_UINT64, false},
        [NPY_HALF] = {TR_FLOAT16, false},
        [NPY_FLOAT] = {TR_FLOAT32, false},
        [NPY_DOUBLE] = {TR_FLOAT64, false},
        [NPY_CFLOAT] = {TR_FLOAT32, true},
        [NPY_CDOUBLE] = {TR_FLOAT64, true},
    };
    if ((unsigned)descr->type_num < NPY_NTYPES_LEGACY)
        return builtin[descr->type_num];
    return (element_type){is_bfloat16(descr) ? TR_BFLOAT16 : TR_NO_DTYPE, false};
}

PyArray_Descr *descr_of(element_type type)
{
    static const int numbers[] = {
        [TR_BOOL] = NPY_BOOL,     [TR_INT8] = NPY_INT8,       [TR_INT16] = NPY_INT16,     [TR_INT32] = NPY_INT32,
        [TR_INT64] = NPY_INT64,   [TR_UINT8] = NPY_UINT8,     [TR_UINT16] = NPY_UINT16,   [TR_UINT32] = NPY_UINT32,
        [TR_UINT64] = NPY_UINT64, [TR_FLOAT16] = NPY_FLOAT16, [TR_FLOAT32] = NPY_FLOAT32, [TR_FLOAT64] = NPY_FLOAT64,
    };
    if (type.is_complex)
        return PyArray_DescrFromType(type.part == TR_FLOAT32 ? NPY_COMPLEX64 : NPY_COMPLEX128);
    return type.part == TR_BFLOAT16 ? bfloat16_descr() : PyArray_DescrFromType(numbers[type.part]);
}

/* bfloat16 has no common type with most others, so it takes part as float32. */
static PyArray_Descr *promotable(element_type type)
{
    return descr_of(type.part == TR_BFLOAT16 ? (element_type){TR_FLOAT32, false} : type);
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
