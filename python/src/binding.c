#include "binding.h"

PyObject *numpy_module;

bool check_status(tr_status status)
{
    if (status == TR_OK)
        return true;
    return FAIL(status == TR_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_ValueError, "%s", tr_last_error());
}

PyObject *import_from(const char *module, const char *name)
{
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *value = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return value;
}

PyObject *call_module(const char *module, const char *function, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *tuple = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *callable = tuple ? import_from(module, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, tuple) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(tuple);
    return result;
}

PyObject *call_glue(const char *function, PyObject *first, PyObject *second)
{
    static PyObject *glue;
    if (!glue)
        glue = PyImport_ImportModule("tilereduce._glue");
    PyObject *callable = glue ? PyObject_GetAttrString(glue, function) : NULL;
    PyObject *result = callable ? PyObject_CallFunctionObjArgs(callable, first, second, NULL) : NULL;
    Py_XDECREF(callable);
    return result;
}

void append(PyObject **text, const char *separator, const char *piece)
{
    PyUnicode_AppendAndDel(text, PyUnicode_FromFormat("%s%s", separator, piece));
}
