#include "definition.h"

static void append_default(PyObject **text, const signature *expected, parameter p)
{
    if (p == ARG_AXIS && expected->default_axis)
        PyUnicode_AppendAndDel(text, PyUnicode_FromFormat("=%R", expected->default_axis));
    else if (expected->defaults[p])
        append(text, "=", parameters[p].default_text ? parameters[p].default_text : "None");
}

/* The first line is the form from which inspect.signature reads a C function's parameters. */
static PyObject *make_docstring(const signature *expected, const function_text *written)
{
    const parameter *list = expected->parameters;
    PyObject *text = PyUnicode_FromFormat("%s($module, /", expected->name);
    for (int i = 0; list[i]; i++) {
        append(&text, i == expected->positional_count ? ", *, " : ", ", parameters[list[i]].name);
        append_default(&text, expected, list[i]);
    }
    append(&text, ")\n--\n\n", written->description);
    append(&text, "\n\n", "Parameters\n----------");
    for (const parameter *p = list; *p; p++) {
        append(&text, "\n", parameters[*p].name);
        append(&text, " : ", written->parameters[*p] ? written->parameters[*p] : parameters[*p].description);
    }
    append(&text, "\n\nReturns\n-------\n", written->returns ? written->returns : RETURNS_REDUCED);
    if (written->examples)
        append(&text, "\n\nExamples\n--------\n", written->examples);
    return text;
}

/* One entry point serves many functions, and learns which from the object that it is bound to. That object is a small
 * module, because a C function pickles by its name only if it is bound to one. */
static PyModuleDef owner_definition = {PyModuleDef_HEAD_INIT, .m_name = "tilereduce._core", .m_size = sizeof(void *)};

bool define_function(PyObject *module, const signature *expected, const function_text *text, entry_point *entry,
                     void *context)
{
    /* The method and its docstring are never released, as the function points at them. */
    PyMethodDef *method = PyMem_Malloc(sizeof *method);
    PyObject *docstring = method ? make_docstring(expected, text) : PyErr_NoMemory();
    if (!method || !docstring)
        return false;
    *method = (PyMethodDef){expected->name, (PyCFunction)(void (*)(void))entry, METH_FASTCALL | METH_KEYWORDS,
                            PyUnicode_AsUTF8AndSize(docstring, NULL)};
    PyObject *owner = method->ml_doc ? PyModule_Create(&owner_definition) : NULL;
    if (!owner)
        return false;
    *(void **)PyModule_GetState(owner) = context;
    PyObject *module_name = PyModule_GetNameObject(module);
    PyObject *function = module_name ? PyCFunction_NewEx(method, owner, module_name) : NULL;
    const bool ok = PyModule_AddObjectRef(module, expected->name, function) == 0;
    Py_XDECREF(function);
    Py_XDECREF(module_name);
    Py_DECREF(owner);
    return ok;
}

PyObject *name_of_function(PyObject *value)
{
    PyObject *owner = PyCFunction_Check(value) ? PyCFunction_GetSelf(value) : NULL;
    const bool is_ours = owner && PyModule_Check(owner) && PyModule_GetDef(owner) == &owner_definition;
    return is_ours ? PyObject_GetAttrString(value, "__name__") : Py_NewRef(value);
}
