/* The kernels that sum_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_SUM_KERNELS_H
#define TR_CPU_KERNELS_SUM_KERNELS_H

// clang-format off
#define TR_SUM_KERNELS(X)                                                                                              \
    X(add_f32, add_f32, own, 4, 1, 0)                                                                                  \
    X(add_f64, add_f64, own, 8, 1, 0)                                                                                  \
    X(add_counted_f32, add_counted_f32, own, 4, 1, 0)                                                                  \
    X(add_counted_f64, add_counted_f64, own, 8, 1, 0)                                                                  \
    X(add_scaled_f32, add_scaled_f32, own, 4, 1, 0)                                                                    \
    X(add_scaled_f64, add_scaled_f64, own, 8, 1, 0)                                                                    \
    X(sum_f16, add_f32, f16, 2, 1, TR_COMMON)                                                                          \
    X(sum_bf16, add_f32, bf16, 2, 1, TR_COMMON)                                                                        \
    X(sum_f32_in_f64, add_f64, f32_as_f64, 4, 1, 0)                                                                    \
    X(scaled_f32_in_f64, add_scaled_f64, scaled_f32_as_f64, 4, 1, 0)                                                   \
    X(scaled_bf16, add_scaled_f32, scaled_bf16, 2, 1, 0)                                                               \
    X(scaled_f32, add_scaled_f32, scaled_f32, 4, 1, 0)                                                                 \
    X(scaled_f64, add_scaled_f64, scaled_f64, 8, 1, 0)                                                                 \
    X(masked_sum_f32, add_f32, masked_sum_f32, 4, 1, TR_MASKED)                                                        \
    X(masked_sum_f64, add_f64, masked_sum_f64, 8, 1, TR_MASKED)                                                        \
    X(masked_scaled_f32, add_scaled_f32, masked_scaled_f32, 4, 1, TR_MASKED)                                           \
    X(masked_scaled_f64, add_scaled_f64, masked_scaled_f64, 8, 1, TR_MASKED)
// clang-format on

#endif
