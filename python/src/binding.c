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
    static PyObject *_Atomic glue;
    if (!glue)
        glue = PyImport_ImportModule("tilereduce._glue");
    PyObject *callable = glue ? PyObject_GetAttrString(glue, function) : NULL;
    PyObject *result = callable ? PyObject_CallFunctionObjArgs(callable, first, second, NULL) : NULL;
    Py_XDECREF(callable);
    return result;
}

/* Each item is held while it is looked at, since another thread may change a list. */
bool holds_only(PyObject *sequence, bool (*is_allowed)(PyObject *))
{
    const Py_ssize_t count = PySequence_Size(sequence);
    bool allowed = true;
    for (Py_ssize_t i = 0; allowed && i < count; i++) {
        PyObject *item = PySequence_GetItem(sequence, i);
        if (!item)
            PyErr_Clear();
        allowed = item && is_allowed(item);
        Py_XDECREF(item);
    }
    return allowed;
}

void append(PyObject **text, const char *separator, const char *piece)
{
    PyUnicode_AppendAndDel(text, PyUnicode_FromFormat("%s%s", separator, piece));
}
