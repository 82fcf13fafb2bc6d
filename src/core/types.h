/* The tables of element types and operators, as the library itself reads them. */
#ifndef TR_CORE_TYPES_H
#define TR_CORE_TYPES_H

#include <tilereduce/tilereduce.h>

#include "core/operator_table.h"
#include "core/type_table.h"

/* Each END is one more than the last enumerator, and so is the length of an array indexed by them. */
#define TR_TYPE_ROW(id, ...) TR_TYPE_ROW_##id,
#define TR_OPERATOR_ROW(id, ...) TR_OPERATOR_ROW_##id,
enum { TR_NO_TYPE_ROW, TR_TYPE_TABLE(TR_TYPE_ROW) TR_DTYPE_END };
enum { TR_NO_OPERATOR_ROW, TR_OPERATOR_TABLE(TR_OPERATOR_ROW) TR_OP_END };

extern const tr_dtype_info tr_dtypes[TR_DTYPE_END];
extern const tr_op_info tr_ops[TR_OP_END];

static inline bool tr_is_op(tr_op op)
{
    return (int)op > 0 && (int)op < TR_OP_END;
}

static inline bool tr_is_dtype(tr_dtype dtype)
{
    return (int)dtype > 0 && (int)dtype < TR_DTYPE_END;
}

static inline bool tr_is_float(tr_dtype dtype)
{
    return tr_dtypes[dtype].kind == TR_FLOATING;
}

static inline bool tr_is_unsigned(tr_dtype dtype)
{
    return tr_dtypes[dtype].kind == TR_UNSIGNED;
}

static inline int tr_output_count(tr_op op)
{
    return tr_ops[op].pair_names[0] ? 2 : 1;
}

static inline int tr_outputs_of(const tr_request *request)
{
    return request->gives_weight_sums ? 2 : tr_output_count(request->op);
}

/* Returns the integer type of this kind and size, which must exist. */
tr_dtype tr_integer_dtype(tr_dtype_kind kind, size_t size);

/* Returns the type of an operator's results when the request has no cast. */
tr_dtype tr_result_dtype(tr_op op, tr_dtype dtype);

/* Does the same for a weighted sum or mean. */
tr_dtype tr_weighted_dtype(tr_dtype dtype, tr_dtype weight_dtype);

#endif
