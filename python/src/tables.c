#include "tables.h"

static PyObject *operator_row(int index)
{
    static const char *const results[] = {
        [TR_GIVES_ELEMENT] = "element", [TR_GIVES_TOTAL] = "total", [TR_GIVES_FLOAT] = "float",
        [TR_GIVES_BOOL] = "bool",       [TR_GIVES_INT64] = "int64", [TR_GIVES_DISTANCE] = "distance"};
    static const struct {
        const char *name;
        unsigned bit;
    } traits[] = {{"skips_nan", TR_SKIPS_NAN},
                  {"averages", TR_AVERAGES},
                  {"indexes", TR_INDEXES},
                  {"takes_ddof", TR_TAKES_DDOF},
                  {"takes_initial", TR_TAKES_INITIAL},
                  {"takes_norm", TR_TAKES_NORM},
                  {"needs_elements", TR_NEEDS_ELEMENTS},
                  {"on_cuda", TR_ON_CUDA},
                  {"on_ascend", TR_ON_ASCEND}};
    const tr_op_info *op = tr_describe_op((tr_op)index);
    if (!op)
        Py_RETURN_NONE;
    PyObject *outputs = op->pair_names[0] ? Py_BuildValue("(ss)", op->pair_names[0], op->pair_names[1])
                                          : Py_BuildValue("(s)", op->name);
    PyObject *row = Py_BuildValue("{sssssssN}", "name", op->name, "plain", tr_op_name(op->plain), "gives",
                                  results[op->result], "outputs", outputs);
    for (size_t i = 0; row && i < sizeof traits / sizeof *traits; i++)
        if (PyDict_SetItemString(row, traits[i].name, op->traits & traits[i].bit ? Py_True : Py_False) < 0)
            Py_CLEAR(row);
    return row;
}

static PyObject *dtype_row(int index)
{
    static const char *const kinds[] = {
        [TR_BOOLEAN] = "b", [TR_SIGNED] = "i", [TR_UNSIGNED] = "u", [TR_FLOATING] = "f"};
    const tr_dtype_info *type = tr_describe_dtype((tr_dtype)index);
    if (!type)
        Py_RETURN_NONE;
    return Py_BuildValue("{ssssss}", "name", type->name, "kind", kinds[type->kind], "module", type->numpy_module);
}

/* `make_row` returns None for the first index past the table. */
static bool add_table(PyObject *module, const char *name, PyObject *(*make_row)(int index))
{
    PyObject *rows = PyList_New(0);
    bool ok = PyModule_AddObjectRef(module, name, rows) == 0;
    for (int index = 1, more = ok; more; index++) {
        PyObject *row = make_row(index);
        ok = row && (row == Py_None || PyList_Append(rows, row) == 0);
        more = ok && row != Py_None;
        Py_XDECREF(row);
    }
    Py_XDECREF(rows);
    return ok;
}

bool add_tables(PyObject *module)
{
    return add_table(module, "_operators", operator_row) && add_table(module, "_dtypes", dtype_row);
}
