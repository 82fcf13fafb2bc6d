/* A function for each row of the library's table of operators. */
#ifndef TILEREDUCE_PYTHON_OPERATORS_H
#define TILEREDUCE_PYTHON_OPERATORS_H

#include "signature.h"

typedef struct operator_info {
    tr_op op;
    const char *name; /* this and `traits` repeat the row's, as they are read so often */
    unsigned traits;
    const tr_op_info *row;
    signature signature;
} operator_info;

static inline bool gives_element(const operator_info *info)
{
    return info->row->result == TR_GIVES_ELEMENT;
}

static inline bool gives_bool(const operator_info *info)
{
    return info->row->result == TR_GIVES_BOOL;
}

static inline bool gives_pair(const operator_info *info)
{
    return info->row->pair_names[0] != NULL;
}

/* Cannot fail. */
const operator_info *operator_of(tr_op op);

const operator_info *find_operator(const char *name);

/* Adds a function for each operator. */
bool add_operators(PyObject *module);

#endif
