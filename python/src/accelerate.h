/* The gates of tilereduce.accelerate(). One stands before the first statement of each NumPy function that we have, and
 * either answers the call as NumPy would, or says why NumPy must. */
#ifndef TILEREDUCE_PYTHON_ACCELERATE_H
#define TILEREDUCE_PYTHON_ACCELERATE_H

#include "signature.h"

/* _make_gate(our function's name, NumPy's parameters as pairs of name and default, the class PassOn, the method `get`
 * of np.errstate's context variable, whether NumPy is older than 2.5). The gate takes a value for every parameter, in
 * order. */
PyObject *make_gate(PyObject *module, PyObject *args);

/* The rest is shared by the files accelerate*.c. Their functions that return a verdict may leave an exception set, and
 * the verdict is then FAILED. */

/* X(name, the reason that the report gives) */
#define VERDICTS(X)                                                                                                    \
    X(SERVED, "")                                                                                                      \
    X(FAILED, "the call raised an error")                                                                              \
    X(NOT_AN_ARRAY, "the input is not a plain array")                                                                  \
    X(NO_ELEMENTS, "the input is empty or has no axes")                                                                \
    X(OTHER_TYPE, "the input's type is not served")                                                                    \
    X(OTHER_DTYPE, "dtype is no safe cast to a served type")                                                           \
    X(HAS_OUT, "out is given")                                                                                         \
    X(OTHER_ARGUMENT, "an argument is not served")                                                                     \
    X(OTHER_ORDER, "the result's memory order is uncertain")                                                           \
    X(WATCHES_UNDERFLOW, "np.errstate watches for underflow")                                                          \
    X(MAY_WARN, "the result is not finite, and NumPy may warn")

typedef enum verdict {
#define X(name, reason) name,
    VERDICTS(X)
#undef X
        VERDICT_END
} verdict;

/* How one of NumPy's functions behaves. */
enum {
    DOES_ARITHMETIC = 1 << 0, /* it may signal floating-point errors */
    NEEDS_FLOATS = 1 << 1,    /* with an integer `dtype`, it rounds in its own way or raises */
    ONE_AXIS = 1 << 2,        /* it refuses a tuple of axes */
    NO_BOOLS = 1 << 3,        /* it refuses bools, in most cases */
    RAISES_IF_EMPTY = 1 << 4, /* a slice of only NaNs is an error */
    KEEPS_CLASS = 1 << 5,     /* the result for a np.memmap is one too */
    MAY_SELECT = 1 << 6,      /* a result that needs no arithmetic keeps the input's class and byte order */
    GIVES_C_ORDER = 1 << 7,   /* the result is in C order, and not in the input's */
    Q_IS_FASTEST = 1 << 8,    /* so is this one, except that its first axis, of quantiles, is the fastest in memory */
    ORDER_VARIES = 1 << 9,    /* the result's order is known only for an input in C order */
    MERGES_AXES = 1 << 10,    /* the same holds when there are several axes, as it reshapes the input */
    KEEPS_SHAPE = 1 << 11,    /* the result has the input's shape */
    KEEPS_TYPE = 1 << 12,     /* the result for signed integers wraps into their type, where ours is unsigned */
    LISTS_DIFFER = 1 << 13,   /* a list takes another path than an array, with other warnings */
    NAN_SETS_TYPE = 1 << 14,  /* before NumPy 2.5, a first slice of only NaNs gives the result the input's type */
};

typedef struct numpy_function {
    const char *name;
    unsigned habits;
    const char *empty_warning; /* its warning about a slice with too few numbers, if it skips NaN and has one */
} numpy_function;

/* Bools, integers and floats of up to 64 bits. NumPy's results keep the metadata of a type, and the difference between
 * two C integers of one size, which ours do not. */
static inline bool is_served_type(PyArray_Descr *descr)
{
    const int type = descr->type_num;
    const bool is_integer = (type >= NPY_BOOL && type <= NPY_UINT16) || type == NPY_INT32 || type == NPY_UINT32 ||
                            type == NPY_INT64 || type == NPY_UINT64;
    return (is_integer || type == NPY_FLOAT || type == NPY_DOUBLE || type == NPY_HALF) && !PyDataType_METADATA(descr) &&
           !PyDataType_HASFIELDS(descr);
}

/* Whether NumPy's function means the same by every argument as ours. `a` must be an array of a served type. */
verdict judge_arguments(const numpy_function *function, const arguments *given);

/* Whether we can tell the order in memory of NumPy's result. Cannot fail. */
verdict judge_order(const numpy_function *function, const arguments *given);

/* Consumes `result`, and returns it in the order of NumPy's. */
PyObject *match_order(const numpy_function *function, const arguments *given, PyObject *result);

/* Consumes `result`, which may be NULL, and returns it in the type of NumPy's. */
PyObject *match_type(const numpy_function *function, const arguments *given, PyObject *result);

/* Whether NumPy would give `result` with no floating-point warning. If so, `has_empty_slice` says whether it would give
 * its `empty_warning`. */
verdict judge_result(const numpy_function *function, const arguments *given, PyObject *result, bool *has_empty_slice);

/* Whether np.errstate ignores underflow, which we cannot detect. */
verdict judge_errstate(PyObject *get_errstate);

#endif
