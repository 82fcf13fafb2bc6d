#include "core/types.h"

static const struct {
    const char *name;
    size_t size;
} dtypes[TR_DTYPE_END] = {
    [TR_BOOL] = {"bool", 1},       [TR_INT8] = {"int8", 1},         [TR_INT16] = {"int16", 2},
    [TR_INT32] = {"int32", 4},     [TR_INT64] = {"int64", 8},       [TR_UINT8] = {"uint8", 1},
    [TR_UINT16] = {"uint16", 2},   [TR_UINT32] = {"uint32", 4},     [TR_UINT64] = {"uint64", 8},
    [TR_FLOAT16] = {"float16", 2}, [TR_BFLOAT16] = {"bfloat16", 2}, [TR_FLOAT32] = {"float32", 4},
    [TR_FLOAT64] = {"float64", 8},
};

enum {
    TOTAL = TR_TAKES_CAST | TR_TAKES_INITIAL,
    AVERAGE = TR_TAKES_CAST | TR_GIVES_FLOAT,
    SPREAD = AVERAGE | TR_TAKES_DDOF,
    EXTREME = TR_TAKES_INITIAL | TR_NEEDS_ELEMENTS
};

#define PLAIN(op, name, traits) [TR_##op] = {name, TR_##op, traits}
#define WITH_NAN_FORM(op, name, traits) PLAIN(op, name, traits), [TR_NAN##op] = {"nan" name, TR_##op, traits}

const tr_op_facts tr_ops[TR_OP_END] = {
    WITH_NAN_FORM(SUM, "sum", TOTAL),
    WITH_NAN_FORM(MEAN, "mean", AVERAGE),
    WITH_NAN_FORM(MAX, "max", EXTREME),
    WITH_NAN_FORM(MIN, "min", EXTREME),
    WITH_NAN_FORM(PROD, "prod", TOTAL),
    PLAIN(ANY, "any", 0),
    PLAIN(ALL, "all", 0),
    WITH_NAN_FORM(VAR, "var", SPREAD),
    WITH_NAN_FORM(STD, "std", SPREAD),
    WITH_NAN_FORM(ARGMAX, "argmax", TR_NEEDS_ELEMENTS),
    WITH_NAN_FORM(ARGMIN, "argmin", TR_NEEDS_ELEMENTS),
    PLAIN(COUNT_NONZERO, "count_nonzero", 0),
    PLAIN(VECTOR_NORM, "vector_norm", TR_GIVES_FLOAT),
    PLAIN(LOGSUMEXP, "logsumexp", TR_GIVES_FLOAT),
    PLAIN(MINMAX, "minmax", TR_NEEDS_ELEMENTS | TR_GIVES_PAIR),
    PLAIN(MEAN_VAR, "mean_var", SPREAD | TR_GIVES_PAIR),
};

const char *tr_schedule_name(tr_schedule schedule)
{
    static const char *const names[] = {
        [TR_BLOCK] = "block", [TR_CYCLIC] = "cyclic", [TR_DYNAMIC] = "dynamic", [TR_STEAL] = "steal"};
    return (unsigned)schedule <= TR_STEAL ? names[schedule] : NULL;
}

const char *tr_dtype_name(tr_dtype dtype)
{
    return (unsigned)dtype < TR_DTYPE_END ? dtypes[dtype].name : NULL;
}

size_t tr_dtype_size(tr_dtype dtype)
{
    return (unsigned)dtype < TR_DTYPE_END ? dtypes[dtype].size : 0;
}

const char *tr_op_name(tr_op op)
{
    return (unsigned)op < TR_OP_END ? tr_ops[op].name : NULL;
}

tr_dtype tr_result_dtype(tr_op op, tr_dtype dtype)
{
    if (tr_ops[op].traits & TR_GIVES_FLOAT)
        return tr_is_float(dtype) ? dtype : TR_FLOAT64;
    switch (tr_ops[op].plain) {
    case TR_ANY:
    case TR_ALL:
        return TR_BOOL;
    case TR_ARGMAX:
    case TR_ARGMIN:
    case TR_COUNT_NONZERO:
        return TR_INT64;
    case TR_SUM:
    case TR_PROD:
        return tr_is_float(dtype) ? dtype : tr_is_unsigned(dtype) ? TR_UINT64 : TR_INT64;
    default:
        return dtype;
    }
}
