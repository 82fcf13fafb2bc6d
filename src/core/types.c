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

static const char *const op_names[TR_OP_END] = {
    [TR_SUM] = "sum",   [TR_MEAN] = "mean", [TR_MAX] = "max", [TR_MIN] = "min",
    [TR_PROD] = "prod", [TR_ANY] = "any",   [TR_ALL] = "all",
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
    return (unsigned)op < TR_OP_END ? op_names[op] : NULL;
}

tr_dtype tr_result_dtype(tr_op op, tr_dtype dtype)
{
    if (op == TR_ANY || op == TR_ALL)
        return TR_BOOL;
    if (!tr_is_arithmetic(op) || tr_is_float(dtype))
        return dtype;
    if (op == TR_MEAN)
        return TR_FLOAT64;
    return tr_is_unsigned(dtype) ? TR_UINT64 : TR_INT64;
}
