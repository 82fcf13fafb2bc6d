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
    ARG_DDOF,
    ARG_MEAN,
    ARG_CORRECTION,
    ARG_ORD,
    PARAMETER_END
} parameter;

typedef struct signature {
    int positional_count; /* the rest are keyword-only */
    parameter parameters[PARAMETER_END];
} signature;

enum operator_trait {
    ADDS = 1 << 0,      /* so a complex result is two real ones, unless it skips NaN */
    AVERAGES = 1 << 1,  /* works in floating point, and warns of an empty slice */
    SELECTS = 1 << 2,   /* returns one of the elements, and has no identity */
    TESTS = 1 << 3,     /* returns bool */
    SKIPS_NAN = 1 << 4, /* so the values, and not only the mask, can empty a slice */
    DEVIATES = 1 << 5,  /* averages squared distances from the mean */
    ROOTS = 1 << 6,     /* takes a square root, which no integer `out` can hold */
    INDEXES = 1 << 7,   /* returns the position of an element */
    PAIRS = 1 << 8      /* returns two results */
};

typedef struct operator_info {
    const char *name; /* also NumPy's, where it has one */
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
    X(all, TR_ALL, like_any, TESTS)                                                                                    \
    X(var, TR_VAR, like_var, AVERAGES | DEVIATES)                                                                      \
    X(std, TR_STD, like_var, AVERAGES | DEVIATES | ROOTS)                                                              \
    X(argmax, TR_ARGMAX, like_argmax, INDEXES)                                                                         \
    X(argmin, TR_ARGMIN, like_argmax, INDEXES)                                                                         \
    X(count_nonzero, TR_COUNT_NONZERO, like_count, 0)                                                                  \
    X(vector_norm, TR_VECTOR_NORM, like_norm, 0)                                                                       \
    X(logsumexp, TR_LOGSUMEXP, like_count, 0)                                                                          \
    X(minmax, TR_MINMAX, like_minmax, SELECTS | PAIRS)                                                                 \
    X(mean_var, TR_MEAN_VAR, like_mean_var, AVERAGES | DEVIATES | PAIRS)                                               \
    X(nansum, TR_NANSUM, like_sum, SKIPS_NAN | ADDS)                                                                   \
    X(nanmean, TR_NANMEAN, like_mean, SKIPS_NAN | ADDS | AVERAGES)                                                     \
    X(nanmax, TR_NANMAX, like_max, SKIPS_NAN | SELECTS)                                                                \
    X(nanmin, TR_NANMIN, like_max, SKIPS_NAN | SELECTS)                                                                \
    X(nanprod, TR_NANPROD, like_sum, SKIPS_NAN)                                                                        \
    X(nanvar, TR_NANVAR, like_var, SKIPS_NAN | AVERAGES | DEVIATES)                                                    \
    X(nanstd, TR_NANSTD, like_var, SKIPS_NAN | AVERAGES | DEVIATES | ROOTS)                                            \
    X(nanargmax, TR_NANARGMAX, like_argmax, SKIPS_NAN | INDEXES)                                                       \
    X(nanargmin, TR_NANARGMIN, like_argmax, SKIPS_NAN | INDEXES)

const operator_info *find_operator(const char *name);

/* The operator's name, or that of its plain form if it skips NaN. */
const char *plain_name(const operator_info *info);

/* Adds a function for each operator. */
bool add_operators(PyObject *module);

#endif
