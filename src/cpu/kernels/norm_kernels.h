/* The kernels that norm_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_NORM_KERNELS_H
#define TR_CPU_KERNELS_NORM_KERNELS_H

// clang-format off
#define TR_NORM_KERNELS(X)                                                                                             \
    X(square_f16, add_f32, square_f16, 2, 1, 0)                                                                        \
    X(square_bf16, add_f32, square_bf16, 2, 1, 0)                                                                      \
    X(square_f32, add_f32, square_f32, 4, 1, 0)                                                                        \
    X(square_f64, add_f64, square_f64, 8, 1, 0)                                                                        \
    X(square_i8, add_f64, square_i8, 1, 1, 0)                                                                          \
    X(square_u8, add_f64, square_u8, 1, 1, 0)                                                                          \
    X(square_i16, add_f64, square_i16, 2, 1, 0)                                                                        \
    X(square_u16, add_f64, square_u16, 2, 1, 0)                                                                        \
    X(square_i32, add_f64, square_i32, 4, 1, 0)                                                                        \
    X(square_u32, add_f64, square_u32, 4, 1, 0)
// clang-format on

#endif
