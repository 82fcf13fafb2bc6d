/* Reads the arguments that need no array. */
#ifndef TILEREDUCE_PYTHON_ARGUMENTS_H
#define TILEREDUCE_PYTHON_ARGUMENTS_H

#include "elements.h"
#include "operators.h"

/* Room for one value of any type. */
typedef struct scalar {
    _Alignas(double) char bytes[2 * sizeof(double)];
} scalar;

typedef struct axis_list {
    int count;
    int axes[TR_MAX_RANK]; /* none negative, none repeated */
    uint64_t set;
} axis_list;

static inline bool has_axis(const axis_list *list, int axis)
{
    return list->set >> axis & 1;
}

/* `info` is NULL for a function that is no operator. */
bool parse_axes(const operator_info *info, PyObject *axis, int rank, axis_list *reduced);

/* False if the argument was left out. */
bool parse_flag(const arguments *given, parameter role, bool *flag);

/* These two leave the value as it is if the argument was left out. The name is borrowed from the argument. */
bool parse_integer(const arguments *given, parameter role, int64_t *integer);
bool parse_name(const arguments *given, parameter role, const char **name);

/* Stores the argument, which must have been given, as a `dtype`. Refuses a value that an integer type would change. */
bool parse_scalar(const arguments *given, parameter role, tr_dtype dtype, scalar *value);

/* From `ddof` or `correction`. */
bool parse_ddof(const arguments *given, double *ddof);

/* From `ord`. */
bool parse_order(const arguments *given, double *order);

/* Whether the library has a norm of that order. Cannot fail. */
bool find_norm(double order, tr_norm *norm);

#endif
