/* tilereduce._core: the module's definition and its settings. */
#define DEFINES_NUMPY_API
#include "accelerate.h"
#include "accumulator.h"
#include "composition.h"
#include "dispatch.h"
#include "elements.h"
#include "families.h"
#include "groups.h"
#include "insight.h"
#include "scans.h"
#include "tables.h"
#include "tensors.h"

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    int threads = 0;
    if (!PyArg_ParseTuple(args, "i:set_num_threads", &threads) || !check_status(tr_set_num_threads(threads)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return PyLong_FromLong(tr_get_num_threads());
}

static PyObject *set_isa(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "z:set_isa", &name) || !check_status(tr_set_isa(name)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *get_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return Py_BuildValue("z", tr_get_isa());
}

static PyMethodDef methods[] = {
    {"set_num_threads", set_num_threads, METH_VARARGS,
     "set_num_threads($module, threads, /)\n--\n\n"
     "Set the most threads that a reduction uses. No result depends on it.\n\n"
     "0 restores the default: TILEREDUCE_NUM_THREADS, or else OMP_NUM_THREADS, or\n"
     "else the cores that CPU affinity and the container's quota allow.\n\n"
     ">>> tilereduce.set_num_threads(1)\n"
     ">>> tilereduce.get_num_threads()\n"
     "1\n"
     ">>> tilereduce.set_num_threads(0)\n"},
    {"get_num_threads", get_num_threads, METH_NOARGS,
     "get_num_threads($module, /)\n--\n\n"
     "The most threads that a reduction uses.\n\n"
     ">>> tilereduce.get_num_threads() >= 1\n"
     "True\n"},
    {"set_isa", set_isa, METH_VARARGS,
     "set_isa($module, name, /)\n--\n\n"
     "Choose 'portable', 'avx2', 'avx512' or 'neon' kernels. No result depends on it.\n\n"
     "None restores the default: TILEREDUCE_ISA, or else the best that this CPU has.\n\n"
     ">>> tilereduce.set_isa('portable')\n"
     ">>> tilereduce.get_isa()\n"
     "'portable'\n"
     ">>> tilereduce.set_isa(None)\n"},
    {"get_isa", get_isa, METH_NOARGS,
     "get_isa($module, /)\n--\n\n"
     "The instruction set in use.\n\n"
     ">>> tilereduce.get_isa() in ('portable', 'avx2', 'avx512', 'neon')\n"
     "True\n"},
    {"_reduce_quietly", (PyCFunction)(void (*)(void))reduce_quietly, METH_FASTCALL | METH_KEYWORDS, NULL},
    {"_cumsum_chunk", cumsum_chunk, METH_VARARGS, NULL},
    {"_grouped_state", (PyCFunction)(void (*)(void))act_on_grouped_state, METH_FASTCALL | METH_KEYWORDS, NULL},
    {"_make_gate", make_gate, METH_VARARGS, NULL},
    {"_deviations", call_deviations, METH_VARARGS, NULL},
    {"_view_capsule", view_capsule, METH_O, NULL},
    {"_connect_torch", connect_torch, METH_VARARGS, NULL},
    {0},
};

/* Many packages have an extension named _core. threadpoolctl tells ours from theirs by this symbol. */
Py_EXPORTED_SYMBOL const char tilereduce_core_module = 0;

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tilereduce._core", .m_size = -1,
                                     .m_methods = methods};
    if (PyArray_ImportNumPyAPI() < 0)
        return NULL;
    numpy_module = PyImport_ImportModule("numpy");
    PyObject *module = numpy_module && init_signatures() && init_elements() ? PyModule_Create(&definition) : NULL;
    if (module && (!add_operators(module) || !add_families(module) || !add_tables(module) || !add_insight(module) ||
                   !add_accumulator(module) || PyModule_AddStringConstant(module, "__version__", TR_VERSION) < 0))
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
