/* The kernels that product_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_PRODUCT_KERNELS_H
#define TR_CPU_KERNELS_PRODUCT_KERNELS_H

// clang-format off
#define TR_PRODUCT_KERNELS(X)                                                                                          \
    X(mul_f64, mul_f64, own, 8, 1, 0)                                                                                  \
    X(mul_split_f64, mul_split_f64, own, 8, 1, 0)                                                                      \
    X(mul_i64, mul_i64, own, 8, 1, 0)                                                                                  \
    X(prod_f16, mul_f64, f16_as_f64, 2, 1, 0)                                                                          \
    X(prod_bf16, mul_f64, bf16_as_f64, 2, 1, 0)                                                                        \
    X(prod_f32, mul_f64, f32_as_f64, 4, 1, TR_COMMON)                                                                  \
    X(factor_f16, mul_f64, factor_f16, 2, 1, 0)                                                                        \
    X(factor_bf16, mul_f64, factor_bf16, 2, 1, 0)                                                                      \
    X(factor_f32, mul_f64, factor_f32, 4, 1, 0)                                                                        \
    X(factor_f64, mul_f64, factor_f64, 8, 1, 0)                                                                        \
    X(leafwise_f16, mul_split_f64, leafwise_f16, 2, 1, 0)                                                              \
    X(leafwise_bf16, mul_split_f64, leafwise_bf16, 2, 1, 0)                                                            \
    X(leafwise_f32, mul_split_f64, leafwise_f32, 4, 1, 0)                                                              \
    X(leafwise_f64, mul_split_f64, leafwise_f64, 8, 1, 0)                                                              \
    X(leafwise_factor_f16, mul_split_f64, leafwise_factor_f16, 2, 1, 0)                                                \
    X(leafwise_factor_bf16, mul_split_f64, leafwise_factor_bf16, 2, 1, 0)                                              \
    X(leafwise_factor_f32, mul_split_f64, leafwise_factor_f32, 4, 1, 0)                                                \
    X(leafwise_factor_f64, mul_split_f64, leafwise_factor_f64, 8, 1, 0)                                                \
    X(split_f16, mul_split_f64, split_f16, 2, 1, 0)                                                                    \
    X(split_bf16, mul_split_f64, split_bf16, 2, 1, 0)                                                                  \
    X(split_f32, mul_split_f64, split_f32, 4, 1, 0)                                                                    \
    X(split_f64, mul_split_f64, split_f64, 8, 1, 0)                                                                    \
    X(prod_i8, mul_i64, i8_as_64, 1, 1, 0)                                                                             \
    X(prod_u8, mul_i64, u8_as_64, 1, 1, 0)                                                                             \
    X(prod_i16, mul_i64, i16_as_64, 2, 1, 0)                                                                           \
    X(prod_u16, mul_i64, u16_as_64, 2, 1, 0)                                                                           \
    X(prod_i32, mul_i64, i32_as_64, 4, 1, 0)                                                                           \
    X(prod_u32, mul_i64, u32_as_64, 4, 1, 0)
// clang-format on

#endif
