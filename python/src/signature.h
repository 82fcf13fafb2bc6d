/* The parameters of the module's functions, and how a call's arguments are matched to them. */
#ifndef TILEREDUCE_PYTHON_SIGNATURE_H
#define TILEREDUCE_PYTHON_SIGNATURE_H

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
    ARG_FILL_VALUE,
    ARG_WEIGHTS,
    ARG_RETURNED,
    ARG_Q,
    ARG_METHOD,
    ARG_OVERWRITE_INPUT,
    ARG_OP,
    ARG_LABELS,
    ARG_GROUPS,
    ARG_WINDOW,
    ARG_MIN_COUNT,
    ARG_CENTER,
    PARAMETER_END
} parameter;

typedef struct parameter_info {
    const char *name;
    const char *default_text; /* NULL if required */
    const char *description;
} parameter_info;

extern const parameter_info parameters[PARAMETER_END];

typedef struct signature {
    const char *name;                    /* the function's */
    int required_count;                  /* these come first */
    int positional_count;                /* the rest are keyword-only */
    parameter parameters[PARAMETER_END]; /* ends at END_OF_PARAMETERS */
    PyObject *defaults[PARAMETER_END];   /* by parameter: the argument that is the same as none, or NULL */
    PyObject *default_axis;              /* an integer, or NULL if by default every axis is reduced */
} signature;

/* Borrowed references by parameter; NULL for one that was left out or given its default. The exception is a signature's
 * `default_axis`, which is filled in, so that a NULL axis always stands for None. */
typedef struct arguments {
    PyObject *of[PARAMETER_END];
    struct state_walk *walk;  /* set if the call acts on an accumulator's states instead of reducing */
    bool is_quiet;            /* a slice with too few elements draws no warning or error */
    bool weights_are_implied; /* the caller gave none, and those here are all 1 */
    bool for_torch;           /* the result is to become a PyTorch tensor */
} arguments;

bool init_signatures(void);

/* Reads a list such as "op, a, labels, axis=0, *, groups, q=None". A parameter has the default that `parameters` gives
 * it, but a required one may be given the default None, and `axis` an integer. */
bool parse_signature(const char *name, const char *list, signature *parsed);

bool parse_arguments(const signature *expected, PyObject *const *values, Py_ssize_t count, PyObject *keywords,
                     arguments *given);

/* A dict that makes the same call when it is passed as keywords. */
PyObject *keywords_of(const signature *expected, const arguments *given);

#endif
