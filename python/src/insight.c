#include "insight.h"

#include <stdlib.h>

#include <tilereduce/insight.h>

#include "dispatch.h"

static const char capsule_name[] = "tilereduce.trace";

/* Takes over text that the library allocated. */
static PyObject *take_text(char *text)
{
    PyObject *result = PyUnicode_FromString(text);
    free(text);
    return result;
}

static PyObject *set_schedule(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "z:set_schedule", &name))
        return NULL;
    tr_schedule schedule = TR_DEFAULT_SCHEDULE;
    if ((name && !check_status(tr_find_schedule(name, &schedule))) || !check_status(tr_set_schedule(schedule)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *get_schedule(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return PyUnicode_FromString(tr_schedule_name(tr_get_schedule()));
}

PyObject *explain_request(tr_request request, int cores)
{
    request.threads = cores;
    tr_explanation f;
    char *text = NULL;
    if (!check_status(tr_explain(&request, &f, &text)))
        return NULL;
    return Py_BuildValue("{sN ss ss ss ss si si sL sL sL sd sn sn}", "text", take_text(text), "isa", f.isa, "kernel",
                         f.kernel, "template", f.template_name, "schedule", tr_schedule_name(f.schedule), "cores",
                         f.cores, "threads", f.threads, "tasks", (long long)f.tasks, "combine_tasks",
                         (long long)f.combine_tasks, "combine_bytes", (long long)f.combine_bytes, "balance", f.balance,
                         "workspace_bytes", (Py_ssize_t)f.workspace_bytes, "shared_bytes", (Py_ssize_t)f.shared_bytes);
}

/* _explain(operator's name, cores, *arguments of the operator) */
static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    const char *name = NULL;
    int cores = 0;
    if (count < 2)
        return PyErr_Format(PyExc_TypeError, "_explain() needs an operator and a count of cores");
    if (!PyArg_Parse(values[0], "s", &name) || !PyArg_Parse(values[1], "i", &cores))
        return NULL;
    const operator_info *info = find_operator(name);
    arguments given;
    if (!info || !parse_arguments(&info->signature, values + 2, count - 2, keywords, &given))
        return NULL;
    return dispatch_explanation(info, &given, cores);
}

static void free_trace(PyObject *capsule)
{
    /* Until it is stopped, a trace is in use by the thread that started it, which may not be this one. */
    if (PyCapsule_GetContext(capsule))
        tr_trace_free(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *start_trace(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    tr_trace *trace = NULL;
    if (!check_status(tr_trace_start(&trace)))
        return NULL;
    PyObject *capsule = PyCapsule_New(trace, capsule_name, free_trace);
    if (!capsule)
        tr_trace_free(trace);
    return capsule;
}

static PyObject *stop_trace(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    tr_trace *trace = PyCapsule_GetPointer(capsule, capsule_name);
    if (!trace)
        return NULL;
    const tr_status status = tr_trace_stop(trace);
    if (status != TR_INVALID_ARGUMENT)
        PyCapsule_SetContext(capsule, trace);
    return check_status(status) ? Py_NewRef(Py_None) : NULL;
}

static const tr_trace *stopped_trace(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, capsule_name) && PyCapsule_GetContext(capsule))
        return PyCapsule_GetPointer(capsule, capsule_name);
    PyErr_SetString(PyExc_RuntimeError, "a trace can be read only after its `with` block has ended");
    return NULL;
}

static PyObject *trace_events(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const tr_trace *trace = stopped_trace(capsule);
    size_t count = 0;
    const tr_event *events = tr_trace_events(trace, &count);
    PyObject *list = trace ? PyList_New((Py_ssize_t)count) : NULL;
    for (size_t i = 0; list && i < count; i++) {
        const tr_event *e = &events[i];
        PyObject *fields =
            Py_BuildValue("siiiLLLL", tr_activity_name(e->activity), e->worker, e->owner, e->core, (long long)e->phase,
                          (long long)e->task, (long long)e->start_ns, (long long)e->end_ns);
        if (!fields || PyList_SetItem(list, (Py_ssize_t)i, fields) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *trace_json(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const tr_trace *trace = stopped_trace(capsule);
    char *text = NULL;
    return trace && check_status(tr_trace_json(trace, &text)) ? take_text(text) : NULL;
}

static PyObject *trace_timeline(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule = NULL;
    int columns = 0;
    if (!PyArg_ParseTuple(args, "Oi:timeline", &capsule, &columns))
        return NULL;
    const tr_trace *trace = stopped_trace(capsule);
    char *text = NULL;
    return trace && check_status(tr_trace_timeline(trace, columns, &text)) ? take_text(text) : NULL;
}

static PyMethodDef methods[] = {
    {"set_schedule", set_schedule, METH_VARARGS,
     "set_schedule($module, name, /)\n--\n\n"
     "Choose how tasks reach threads. No result depends on it.\n\n"
     "'block' gives each thread one range, 'cyclic' deals tasks in turn, and 'dynamic'\n"
     "has one queue. With 'steal', a thread that has finished its range helps slower\n"
     "ones. None restores that default.\n\n"
     ">>> tilereduce.set_schedule('cyclic')\n"
     ">>> tilereduce.get_schedule()\n"
     "'cyclic'\n"
     ">>> tilereduce.set_schedule(None)\n"},
    {"get_schedule", get_schedule, METH_NOARGS,
     "get_schedule($module, /)\n--\n\n"
     "The schedule in use.\n\n"
     ">>> tilereduce.get_schedule()\n"
     "'steal'\n"},
    {"_explain", (PyCFunction)(void (*)(void))explain, METH_FASTCALL | METH_KEYWORDS, NULL},
    {"_start_trace", start_trace, METH_NOARGS, NULL},
    {"_stop_trace", stop_trace, METH_O, NULL},
    {"_trace_events", trace_events, METH_O, NULL},
    {"_trace_json", trace_json, METH_O, NULL},
    {"_trace_timeline", trace_timeline, METH_VARARGS, NULL},
    {0},
};

bool add_insight(PyObject *module)
{
    return PyModule_AddFunctions(module, methods) == 0;
}
