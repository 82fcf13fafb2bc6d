/* What the element types and operators are, apart from any back end. */
#ifndef TR_CORE_TYPES_H
#define TR_CORE_TYPES_H

#include <tilereduce/tilereduce.h>

enum { TR_DTYPE_END = TR_FLOAT64 + 1, TR_OP_END = TR_ALL + 1 };

static inline bool tr_is_float(tr_dtype dtype)
{
    return dtype >= TR_FLOAT16;
}

static inline bool tr_is_unsigned(tr_dtype dtype)
{
    return dtype >= TR_UINT8 && dtype <= TR_UINT64;
}

/* Sums, means and products: the operators that widen, take `cast_to`, and on floats depend on order. */
static inline bool tr_is_arithmetic(tr_op op)
{
    return op == TR_SUM || op == TR_MEAN || op == TR_PROD;
}

/* The type that NumPy returns by default. */
tr_dtype tr_result_dtype(tr_op op, tr_dtype dtype);

#endif
