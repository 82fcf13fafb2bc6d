#include "families.h"

#include <string.h>

#include "dispatch.h"

/* The module tilereduce._dask_<name> has the family's lazy form. */
static const struct family {
    const char *name;
    const family_function *functions;
} families[] = {
    {"weights", weight_functions},
    {"scans", scan_functions},
    {"quantiles", quantile_functions},
    {"grouped", grouped_functions},
    {0},
};

/* Kept for the life of the process. */
static family_member *members;
static size_t member_count;

const family_member *find_family_member(const char *name)
{
    for (size_t i = 0; i < member_count; i++)
        if (strcmp(name, members[i].function->name) == 0)
            return &members[i];
    return NULL;
}

static PyObject *call_member(PyObject *owner, PyObject *const *values, Py_ssize_t count, PyObject *keywords)
{
    const family_member *member = context_of(owner);
    arguments given;
    return parse_arguments(&member->signature, values, count, keywords, &given) ? dispatch_member(member, &given)
                                                                                : NULL;
}

static bool add_family(PyObject *module, const struct family *family, PyObject *family_names)
{
    PyObject *name = PyUnicode_FromString(family->name);
    bool ok = name != NULL;
    for (const family_function *function = family->functions; ok && function->name; function++) {
        family_member *member = &members[member_count++];
        member->function = function;
        ok = parse_signature(function->name, function->signature, &member->signature) &&
             define_function(module, &member->signature, &function->text, call_member, member) &&
             PyDict_SetItemString(family_names, function->name, name) == 0;
    }
    Py_XDECREF(name);
    return ok;
}

bool add_families(PyObject *module)
{
    size_t count = 0;
    for (const struct family *family = families; family->name; family++)
        for (const family_function *function = family->functions; function->name; function++)
            count++;
    members = PyMem_Calloc(count, sizeof *members);
    PyObject *family_names = members ? PyDict_New() : PyErr_NoMemory();
    bool ok = members && PyModule_AddObjectRef(module, "_families", family_names) == 0;
    for (const struct family *family = families; ok && family->name; family++)
        ok = add_family(module, family, family_names);
    Py_XDECREF(family_names);
    return ok;
}
