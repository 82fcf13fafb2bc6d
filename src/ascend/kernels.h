/* What the planner knows of the kernels in ascend/kernels: which exist, and how each holds a result in the making. */
#ifndef TR_ASCEND_KERNELS_H
#define TR_ASCEND_KERNELS_H

#include <tilereduce/ascend.h>

typedef enum tr_ascend_arithmetic {
    TR_ASCEND_PLAIN,  /* one number */
    TR_ASCEND_DIGITS, /* a 64-bit sum as three int32 digits, because A2 adds no wider integer */
    TR_ASCEND_INDEXED /* a value and its index */
} tr_ascend_arithmetic;

typedef struct tr_ascend_kernel {
    bool exists;
    bool dense_only; /* the other templates compute in float32, and keep no index */
    tr_ascend_arithmetic arithmetic;
    int tile_planes, planes; /* numbers for each element of a tile, and for each result */
    int folded_planes;       /* of a tile's, those that are folded together; values and indices take turns */
    int casts;               /* that take an element to such a number */
    int64_t number_bytes, result_bytes;
} tr_ascend_kernel;

/* The chip, operator and type must be valid. */
tr_ascend_kernel tr_ascend_kernel_for(tr_ascend_chip chip, tr_op op, tr_dtype dtype);

#endif
