/* What the element types and operators are, apart from any back end. */
#ifndef TR_CORE_TYPES_H
#define TR_CORE_TYPES_H

#include <tilereduce/tilereduce.h>

enum { TR_DTYPE_END = TR_FLOAT64 + 1, TR_OP_END = TR_NANARGMIN + 1 };

static inline bool tr_is_float(tr_dtype dtype)
{
    return dtype >= TR_FLOAT16;
}

static inline bool tr_is_unsigned(tr_dtype dtype)
{
    return dtype >= TR_UINT8 && dtype <= TR_UINT64;
}

enum {
    TR_TAKES_CAST = 1,
    TR_TAKES_INITIAL = 2,
    TR_TAKES_DDOF = 4,
    TR_NEEDS_ELEMENTS = 8, /* or else an initial value */
    TR_GIVES_FLOAT = 16,
    TR_GIVES_PAIR = 32
};

typedef struct tr_op_facts {
    const char *name;
    tr_op plain; /* the same operator, but for one that leaves out NaNs */
    int traits;
} tr_op_facts;

extern const tr_op_facts tr_ops[TR_OP_END];

/* The type that NumPy returns by default. */
tr_dtype tr_result_dtype(tr_op op, tr_dtype dtype);

#endif
