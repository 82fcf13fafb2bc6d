/* Matches a call's arguments to an operator's parameters, and reads those that need no array. */
#ifndef TILEREDUCE_PYTHON_ARGUMENTS_H
#define TILEREDUCE_PYTHON_ARGUMENTS_H

#include "operators.h"

typedef struct parameter_info {
    const char *name;
    const char *default_text; /* NULL if required */
    const char *description;
} parameter_info;

extern const parameter_info parameters[PARAMETER_END];

/* Borrowed references by parameter; NULL for one that was left out or given its default. */
typedef struct arguments {
    PyObject *of[PARAMETER_END];
    struct state_walk *walk; /* set if the call acts on an accumulator's states instead of reducing */
    bool is_quiet;           /* a slice with too few elements draws no warning or error */
    bool for_torch;          /* the result is to become a PyTorch tensor */
} arguments;

typedef struct axis_list {
    int count;
    int axes[TR_MAX_RANK]; /* none negative, none repeated */
    uint64_t set;
} axis_list;

static inline bool has_axis(const axis_list *list, int axis)
{
    return list->set >> axis & 1;
}

bool init_arguments(void);

bool parse_arguments(const operator_info *info, PyObject *const *values, Py_ssize_t count, PyObject *keywords,
                     arguments *given);

bool parse_axes(const operator_info *info, PyObject *axis, int rank, axis_list *reduced);

bool parse_keepdims(PyObject *value, bool *keepdims);

/* From `ddof` or `correction`. */
bool parse_ddof(const arguments *given, double *ddof);

/* From `ord`. */
bool parse_order(const arguments *given, double *order);

/* Whether the library has a norm of that order. Cannot fail. */
bool find_norm(double order, tr_norm *norm);

#endif
