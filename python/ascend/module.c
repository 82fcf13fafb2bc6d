/* tilereduce._ascend: the planner's calls, with plans passed as bytes. tilereduce/ascend.py gives them their form. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <string.h>

#include <tilereduce/ascend.h>

typedef struct job {
    tr_ascend_platform platform;
    tr_ascend_request request;
    int64_t shape[TR_MAX_RANK];
    int axes[TR_MAX_RANK];
} job;

/* Reads a tuple of ints into `sizes` or else `axes`, and returns its length, or -1 with an exception set. */
static int read_list(PyObject *tuple, const char *name, int64_t *sizes, int *axes)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count > TR_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "%s has %zd entries, and the limit is %d", name, count, TR_MAX_RANK);
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (!(sizes ? PyArg_Parse(item, "L", &sizes[i]) : PyArg_Parse(item, "i", &axes[i])))
            return -1;
    }
    return (int)count;
}

/* A converter for "O&". */
static int read_job(PyObject *tuple, void *destination)
{
    job *out = destination;
    tr_ascend_platform *platform = &out->platform;
    tr_ascend_request *request = &out->request;
    PyObject *shape = NULL;
    PyObject *axes = NULL;
    *out = (job){.request = {.shape = out->shape, .axes = out->axes}};
    return PyArg_Parse(tuple, "(i(LLLLL)iiOOi(iii)ii)", &platform->chip, &platform->cores, &platform->ub_bytes,
                       &platform->block_bytes, &platform->cache_line_bytes, &platform->system_workspace_bytes,
                       &request->op, &request->dtype, &shape, &axes, &request->method, &request->buffers.pre,
                       &request->buffers.pre_ext, &request->buffers.post, &request->schedule, &request->combine) &&
           (request->rank = read_list(shape, "shape", out->shape, NULL)) >= 0 &&
           (request->axis_count = read_list(axes, "axes", NULL, out->axes)) >= 0;
}

static PyObject *refuse(void)
{
    PyErr_SetString(PyExc_ValueError, tr_last_error());
    return NULL;
}

static PyObject *make_plan(PyObject *Py_UNUSED(module), PyObject *argument)
{
    job given;
    tr_ascend_plan plan;
    if (!read_job(argument, &given))
        return NULL;
    if (tr_ascend_make_plan(&given.platform, &given.request, &plan) != TR_OK)
        return refuse();
    return PyBytes_FromStringAndSize((const char *)&plan, sizeof plan);
}

/* Appends a new reference, and consumes the list if that fails. Either may be NULL. */
static PyObject *append(PyObject *list, PyObject *item)
{
    if (list && (!item || PyList_Append(list, item) < 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *assess(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    job given;
    tr_ascend_plan plan;
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "O&y#", read_job, &given, &bytes, &size))
        return NULL;
    if (size != (Py_ssize_t)sizeof plan)
        return PyErr_Format(PyExc_ValueError, "a plan has %zu bytes, not %zd", sizeof plan, size);
    memcpy(&plan, bytes, sizeof plan);
    tr_ascend_assessment found;
    if (tr_ascend_assess(&given.platform, &given.request, &plan, &found) != TR_OK)
        return refuse();
    char text[TR_ASCEND_TEXT_BYTES];
    tr_ascend_format(&plan, text, sizeof text);
    PyObject *regions = PyList_New(0);
    for (int i = 0; regions && i < found.ub.region_count; i++) {
        const tr_ascend_region *region = &found.ub.regions[i];
        regions = append(regions, Py_BuildValue("(siL)", region->name, region->count, (long long)region->bytes));
    }
    return Py_BuildValue("(issNLLddN)", (int)plan.tiling_key, text, tr_ascend_template_name(plan.tiling_key), regions,
                         (long long)found.tile_bytes, (long long)found.burst_bytes, found.balance, found.cost.total_us,
                         PyBool_FromLong(found.has_kernel));
}

static PyObject *fields(PyObject *Py_UNUSED(module), PyObject *argument)
{
    static const char *const formats[] = {
        [TR_ASCEND_INT32] = "i", [TR_ASCEND_INT64] = "q", [TR_ASCEND_PER_AXIS] = "9q", [TR_ASCEND_FLOAT] = "f"};
    _Static_assert(TR_ASCEND_MAX_AXES == 9, "the format of a list names its length");
    int key = 0;
    if (!PyArg_Parse(argument, "i", &key))
        return NULL;
    PyObject *list = PyList_New(0);
    for (const tr_ascend_field *field = tr_ascend_fields((tr_ascend_template)key); list && field->name; field++)
        list = append(list, Py_BuildValue("(sns)", field->name, (Py_ssize_t)field->offset, formats[field->type]));
    return list;
}

static PyObject *find_platform(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name = NULL;
    long long cores = 0;
    tr_ascend_platform platform;
    if (!PyArg_ParseTuple(arguments, "sL", &name, &cores))
        return NULL;
    if (tr_ascend_find_platform(name, cores, &platform) != TR_OK)
        return refuse();
    return Py_BuildValue("(iLLLLL)", (int)platform.chip, (long long)platform.cores, (long long)platform.ub_bytes,
                         (long long)platform.block_bytes, (long long)platform.cache_line_bytes,
                         (long long)platform.system_workspace_bytes);
}

static PyObject *names(PyObject *Py_UNUSED(module), PyObject *argument)
{
    int value = 0;
    if (!PyArg_Parse(argument, "i", &value))
        return NULL;
    const tr_op_info *op = tr_describe_op((tr_op)value);
    return Py_BuildValue("{szszszszsz}", "method", tr_ascend_method_name((tr_ascend_method)value), "op",
                         op && (op->traits & TR_ON_ASCEND) ? op->name : NULL, "dtype", tr_dtype_name((tr_dtype)value),
                         "schedule", tr_schedule_name((tr_schedule)value), "combine",
                         tr_ascend_combine_name((tr_ascend_combine)value));
}

static PyMethodDef functions[] = {
    {"make_plan", make_plan, METH_O, NULL}, {"assess", assess, METH_VARARGS, NULL},
    {"fields", fields, METH_O, NULL},       {"find_platform", find_platform, METH_VARARGS, NULL},
    {"names", names, METH_O, NULL},         {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tilereduce._ascend", .m_methods = functions,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__ascend(void)
{
    return PyModuleDef_Init(&definition);
}
