/* The kernels that integer_variance_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_INTEGER_VARIANCE_KERNELS_H
#define TR_CPU_KERNELS_INTEGER_VARIANCE_KERNELS_H

// clang-format off
#define TR_INTEGER_VARIANCE_KERNELS(X)                                                                                 \
    X(add_powers_32, add_powers_32, own, 4, 1, 0)                                                                      \
    X(add_powers_64, add_powers_64, own, 8, 1, 0)                                                                      \
    X(add_powers_96, add_powers_96, own, 8, 1, 0)                                                                      \
    X(add_low_powers, add_low_powers, own, 8, 1, 0)                                                                    \
    X(add_split_powers, add_split_powers, own, 8, 1, TR_SELDOM)                                                        \
    X(add_powers_192, add_powers_192, own, 8, 1, TR_SELDOM)                                                            \
    X(powers_i8, add_powers_32, powers_i8, 1, 1, 0)                                                                    \
    X(powers_u8, add_powers_32, powers_u8, 1, 1, 0)                                                                    \
    X(powers_i16, add_powers_64, powers_i16, 2, 1, 0)                                                                  \
    X(powers_u16, add_powers_64, powers_u16, 2, 1, 0)                                                                  \
    X(powers_i32, add_powers_96, powers_i32, 4, 1, 0)                                                                  \
    X(powers_u32, add_powers_96, powers_u32, 4, 1, 0)                                                                  \
    X(powers_i64, add_split_powers, powers_i64, 8, 1, TR_SELDOM)                                                       \
    X(powers_u64, add_split_powers, powers_u64, 8, 1, TR_SELDOM)                                                       \
    X(low_powers_i64, add_low_powers, low_powers_i64, 8, 1, 0)                                                         \
    X(low_powers_u64, add_low_powers, low_powers_u64, 8, 1, 0)                                                         \
    X(widen_powers_32, add_powers_64, widen_powers_32, 4, 2, 0)                                                        \
    X(widen_powers_64, add_powers_192, widen_powers_64, 8, 2, TR_SELDOM)                                               \
    X(widen_split_powers, add_powers_192, widen_split_powers, 8, 6, TR_SELDOM)                                         \
    X(widen_powers_96, add_powers_192, widen_powers_96, 8, 3, TR_SELDOM)
// clang-format on

#endif
