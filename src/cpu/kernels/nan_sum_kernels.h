/* The kernels that nan_sum_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_NAN_SUM_KERNELS_H
#define TR_CPU_KERNELS_NAN_SUM_KERNELS_H

// clang-format off
#define TR_NAN_SUM_KERNELS(X)                                                                                          \
    X(filtered_f16, add_f32, filtered_f16, 2, 1, 0)                                                                    \
    X(filtered_bf16, add_f32, filtered_bf16, 2, 1, 0)                                                                  \
    X(filtered_f32, add_f32, filtered_f32, 4, 1, 0)                                                                    \
    X(filtered_f64, add_f64, filtered_f64, 8, 1, 0)                                                                    \
    X(counted_f16, add_counted_f32, counted_f16, 2, 1, 0)                                                              \
    X(counted_bf16, add_counted_f32, counted_bf16, 2, 1, 0)                                                            \
    X(counted_f32, add_counted_f32, counted_f32, 4, 1, 0)                                                              \
    X(counted_f64, add_counted_f64, counted_f64, 8, 1, 0)
// clang-format on

#endif
