/* The functions that are no rows of the table of operators. They come in families, each with a file of its own. */
#ifndef TILEREDUCE_PYTHON_FAMILIES_H
#define TILEREDUCE_PYTHON_FAMILIES_H

#include "definition.h"

typedef struct family_function {
    const char *name;
    const char *signature; /* as for parse_signature */

    /* Gets `a`, `where`, `out`, `weights` and `labels` as NumPy arrays in CPU memory, and `op` as its name. Returns an
     * array from make_result, or a pair of them. It returns NotImplemented if the library has no kernel for the types,
     * and Python then takes over. The caller fills `out`, and makes scalars and tensors. */
    PyObject *(*compute)(const struct family_function *self, const arguments *given);
    int variant; /* for `compute` to tell its functions apart by */

    function_text text;
} family_function;

/* Each list ends at a function with no name. */
extern const family_function weight_functions[];
extern const family_function scan_functions[];
extern const family_function quantile_functions[];
extern const family_function grouped_functions[];

/* A function with its signature parsed. */
typedef struct family_member {
    const family_function *function;
    signature signature;
} family_member;

/* NULL, with no exception, if there is none. */
const family_member *find_family_member(const char *name);

/* Adds every function, and `_families`: a dict of the name of each one's family. */
bool add_families(PyObject *module);

#endif
