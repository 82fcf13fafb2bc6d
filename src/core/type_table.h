/* The one table of element types. tr_dtype_info in tilereduce.h explains the columns.
 *
 * X(enumerator, name, kind, bytes, exponent bits, type it is computed as, NumPy module, .npy code, DLPack code) */
#ifndef TR_CORE_TYPE_TABLE_H
#define TR_CORE_TYPE_TABLE_H

// clang-format off
#define TR_TYPE_TABLE(X)                                                                                               \
    X(BOOL,     "bool",     TR_BOOLEAN,  1, 0,  BOOL,     "numpy",     "b1", 6)                                        \
    X(INT8,     "int8",     TR_SIGNED,   1, 0,  INT8,     "numpy",     "i1", 0)                                        \
    X(INT16,    "int16",    TR_SIGNED,   2, 0,  INT16,    "numpy",     "i2", 0)                                        \
    X(INT32,    "int32",    TR_SIGNED,   4, 0,  INT32,    "numpy",     "i4", 0)                                        \
    X(INT64,    "int64",    TR_SIGNED,   8, 0,  INT64,    "numpy",     "i8", 0)                                        \
    X(UINT8,    "uint8",    TR_UNSIGNED, 1, 0,  UINT8,    "numpy",     "u1", 1)                                        \
    X(UINT16,   "uint16",   TR_UNSIGNED, 2, 0,  UINT16,   "numpy",     "u2", 1)                                        \
    X(UINT32,   "uint32",   TR_UNSIGNED, 4, 0,  UINT32,   "numpy",     "u4", 1)                                        \
    X(UINT64,   "uint64",   TR_UNSIGNED, 8, 0,  UINT64,   "numpy",     "u8", 1)                                        \
    X(FLOAT16,  "float16",  TR_FLOATING, 2, 5,  FLOAT16,  "numpy",     "f2", 2)                                        \
    X(BFLOAT16, "bfloat16", TR_FLOATING, 2, 8,  BFLOAT16, "ml_dtypes", "V2", 4)                                        \
    X(FLOAT32,  "float32",  TR_FLOATING, 4, 8,  FLOAT32,  "numpy",     "f4", 2)                                        \
    X(FLOAT64,  "float64",  TR_FLOATING, 8, 11, FLOAT64,  "numpy",     "f8", 2)
// clang-format on

#endif
