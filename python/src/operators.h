/* The table of operators, from which the functions, their signatures and their docstrings are made. */
#ifndef TILEREDUCE_PYTHON_OPERATORS_H
#define TILEREDUCE_PYTHON_OPERATORS_H

#include "binding.h"

typedef enum parameter {
    END_OF_PARAMETERS,
    ARG_A,
    ARG_AXIS,
    ARG_DTYPE,
    ARG_OUT,
    ARG_KEEPDIMS,
    ARG_INITIAL,
    ARG_WHERE,
    PARAMETER_END
} parameter;

typedef struct signature {
    int positional_count; /* the rest are keyword-only */
    parameter parameters[PARAMETER_END];
} signature;

enum operator_trait {
    ADDS = 1 << 0,     /* so a complex result is two real ones */
    AVERAGES = 1 << 1, /* works in floating point, and warns of an empty slice */
    SELECTS = 1 << 2,  /* returns one of the elements, and has no identity */
    TESTS = 1 << 3     /* returns bool */
};

typedef struct operator_info {
    const char *name; /* also NumPy's */
    tr_op op;
    const signature *signature;
    unsigned traits;
    const char *description;
    const char *examples;
} operator_info;

/* X(name, library operator, signature, traits). docstrings.h has the text for each name. */
#define OPERATORS(X)                                                                                                   \
    X(sum, TR_SUM, like_sum, ADDS)                                                                                     \
    X(mean, TR_MEAN, like_mean, ADDS | AVERAGES)                                                                       \
    X(max, TR_MAX, like_max, SELECTS)                                                                                  \
    X(min, TR_MIN, like_max, SELECTS)                                                                                  \
    X(prod, TR_PROD, like_sum, 0)                                                                                      \
    X(any, TR_ANY, like_any, TESTS)                                                                                    \
    X(all, TR_ALL, like_any, TESTS)

const operator_info *find_operator(const char *name);

/* Adds a function for each operator. */
bool add_operators(PyObject *module);

#endif
