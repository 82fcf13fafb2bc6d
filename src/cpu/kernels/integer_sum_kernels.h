/* The kernels that integer_sum_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_INTEGER_SUM_KERNELS_H
#define TR_CPU_KERNELS_INTEGER_SUM_KERNELS_H

// clang-format off
#define TR_INTEGER_SUM_KERNELS(X)                                                                                      \
    X(add_i8, add_i8, own, 1, 1, 0)                                                                                    \
    X(add_i16, add_i16, own, 2, 1, 0)                                                                                  \
    X(add_i32, add_i32, own, 4, 1, 0)                                                                                  \
    X(add_i64, add_i64, own, 8, 1, 0)                                                                                  \
    X(add_i128, add_i128, own, 8, 1, 0)                                                                                \
    X(sum_bool, add_i8, truth, 1, 1, 0)                                                                                \
    X(sum_i8, add_i16, i8_as_16, 1, 1, 0)                                                                              \
    X(sum_u8, add_i16, u8_as_16, 1, 1, 0)                                                                              \
    X(sum_i16, add_i32, i16_as_32, 2, 1, 0)                                                                            \
    X(sum_u16, add_i32, u16_as_32, 2, 1, 0)                                                                            \
    X(sum_i32, add_i64, i32_as_64, 4, 1, 0)                                                                            \
    X(sum_u32, add_i64, u32_as_64, 4, 1, 0)                                                                            \
    X(sum_i64, add_i128, i64_as_128, 8, 1, 0)                                                                          \
    X(sum_u64, add_i128, bits, 8, 1, 0)                                                                                \
    X(nonzero_16, add_i16, nonzero_16, 2, 1, 0)                                                                        \
    X(nonzero_32, add_i32, nonzero_32, 4, 1, 0)                                                                        \
    X(nonzero_64, add_i64, nonzero_64, 8, 1, 0)                                                                        \
    X(masked_sum_u8, add_i16, masked_sum_u8, 1, 1, TR_MASKED)                                                          \
    X(masked_sum_u16, add_i32, masked_sum_u16, 2, 1, TR_MASKED)                                                        \
    X(masked_sum_i32, add_i64, masked_sum_i32, 4, 1, TR_MASKED)                                                        \
    X(masked_sum_i64, add_i64, masked_sum_i64, 8, 1, TR_MASKED)
// clang-format on

#endif
