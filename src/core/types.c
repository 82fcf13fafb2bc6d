#include "core/types.h"

#include <assert.h>

#define AS_ITSELF(id) TR_##id
#define AS_FLOAT32(id) TR_FLOAT32
#define TYPE(id, name, kind, size, exponent_bits, computed_as, numpy_module, npy_code, dlpack_code)                    \
    [TR_##id] = {name,                                                                                                 \
                 kind,                                                                                                 \
                 size,                                                                                                 \
                 exponent_bits,                                                                                        \
                 (exponent_bits) ? 8 * (size)-1 - (exponent_bits) : 0,                                                 \
                 AS_##computed_as(id),                                                                                 \
                 numpy_module,                                                                                         \
                 npy_code,                                                                                             \
                 dlpack_code},
const tr_dtype_info tr_dtypes[TR_DTYPE_END] = {TR_TYPE_TABLE(TYPE)};

#define NAMES(first, second) first, second
#define EXPANDED(macro, arguments) macro arguments
#define OPERATOR(id, name, plain, passes, rule, traits, signature, outputs, summary)                                   \
    [TR_##id] = {name,                                                                                                 \
                 summary,                                                                                              \
                 signature,                                                                                            \
                 {EXPANDED(NAMES, outputs)},                                                                           \
                 TR_##plain,                                                                                           \
                 rule,                                                                                                 \
                 (traits) | (TR_##plain != TR_##id ? TR_SKIPS_NAN : 0)},
const tr_op_info tr_ops[TR_OP_END] = {TR_OPERATOR_TABLE(OPERATOR)};

/* These two switches fail the build if an enumerator has no row in its table. */
#pragma GCC diagnostic error "-Wswitch"
#define CASE(id, ...) case TR_##id:

const tr_dtype_info *tr_describe_dtype(tr_dtype dtype)
{
    switch (dtype) {
        TR_TYPE_TABLE(CASE)
        return &tr_dtypes[dtype];
    case TR_NO_DTYPE:
        break;
    }
    return NULL;
}

const tr_op_info *tr_describe_op(tr_op op)
{
    switch (op) {
        TR_OPERATOR_TABLE(CASE)
        return &tr_ops[op];
    case TR_NO_OP:
        break;
    }
    return NULL;
}

const char *tr_dtype_name(tr_dtype dtype)
{
    return tr_describe_dtype(dtype) ? tr_dtypes[dtype].name : NULL;
}

size_t tr_dtype_size(tr_dtype dtype)
{
    return tr_describe_dtype(dtype) ? tr_dtypes[dtype].size : 0;
}

const char *tr_op_name(tr_op op)
{
    return tr_describe_op(op) ? tr_ops[op].name : NULL;
}

const char *tr_schedule_name(tr_schedule schedule)
{
    static const char *const names[] = {
        [TR_BLOCK] = "block", [TR_CYCLIC] = "cyclic", [TR_DYNAMIC] = "dynamic", [TR_STEAL] = "steal"};
    return (size_t)schedule < sizeof names / sizeof *names ? names[schedule] : NULL;
}

tr_dtype tr_integer_dtype(tr_dtype_kind kind, size_t size)
{
    for (int dtype = 1; dtype < TR_DTYPE_END; dtype++)
        if (tr_dtypes[dtype].kind == kind && tr_dtypes[dtype].size == size)
            return (tr_dtype)dtype;
    assert(!"no integer type has this size");
    return TR_NO_DTYPE;
}

tr_dtype tr_result_dtype(tr_op op, tr_dtype dtype)
{
    switch (tr_ops[op].result) {
    case TR_GIVES_ELEMENT:
        return dtype;
    case TR_GIVES_TOTAL:
        return tr_is_float(dtype) ? dtype : tr_is_unsigned(dtype) ? TR_UINT64 : TR_INT64;
    case TR_GIVES_FLOAT:
        return tr_is_float(dtype) ? dtype : TR_FLOAT64;
    case TR_GIVES_BOOL:
        return TR_BOOL;
    case TR_GIVES_INT64:
        return TR_INT64;
    case TR_GIVES_DISTANCE:
        return tr_dtypes[dtype].kind == TR_SIGNED ? tr_integer_dtype(TR_UNSIGNED, tr_dtypes[dtype].size) : dtype;
    }
    return TR_NO_DTYPE;
}

static bool float_holds(tr_dtype wide, tr_dtype dtype)
{
    const tr_dtype_info *a = &tr_dtypes[wide];
    const tr_dtype_info *b = &tr_dtypes[dtype];
    if (!tr_is_float(dtype))
        return a->size > b->size;
    return a->exponent_bits >= b->exponent_bits && a->fraction_bits >= b->fraction_bits;
}

tr_dtype tr_weighted_dtype(tr_dtype dtype, tr_dtype weight_dtype)
{
    if (!tr_is_float(dtype))
        return TR_FLOAT64;
    if (float_holds(dtype, weight_dtype))
        return dtype;
    if (tr_is_float(weight_dtype) && float_holds(weight_dtype, dtype))
        return weight_dtype;
    return float_holds(TR_FLOAT32, dtype) && float_holds(TR_FLOAT32, weight_dtype) ? TR_FLOAT32 : TR_FLOAT64;
}
