/* The kernels that variance_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_VARIANCE_KERNELS_H
#define TR_CPU_KERNELS_VARIANCE_KERNELS_H

// clang-format off
#define TR_VARIANCE_KERNELS(X)                                                                                         \
    X(add_pair_f32, add_pair_f32, own, 4, 1, 0)                                                                        \
    X(add_pair_f64, add_pair_f64, own, 8, 1, 0)                                                                        \
    X(add_counted_pair_f32, add_counted_pair_f32, own, 4, 1, TR_SELDOM)                                                \
    X(add_counted_pair_f64, add_counted_pair_f64, own, 8, 1, TR_SELDOM)                                                \
    X(add_scaled_moments_f32, add_scaled_moments_f32, own, 4, 1, 0)                                                    \
    X(add_scaled_moments_f64, add_scaled_moments_f64, own, 8, 1, 0)                                                    \
    X(spread_f16, add_f32, spread_f16, 2, 1, TR_SHIFTED)                                                               \
    X(spread_bf16, add_f32, spread_bf16, 2, 1, TR_SHIFTED)                                                             \
    X(spread_f32, add_f32, spread_f32, 4, 1, TR_SHIFTED)                                                               \
    X(spread_f64, add_f64, spread_f64, 8, 1, TR_SHIFTED)                                                               \
    X(nanspread_f32, add_f32, nanspread_f32, 4, 1, TR_SHIFTED)                                                         \
    X(nanspread_f64, add_f64, nanspread_f64, 8, 1, TR_SHIFTED)                                                         \
    X(moments_f16, add_pair_f32, moments_f16, 2, 1, TR_SHIFTED)                                                        \
    X(moments_bf16, add_pair_f32, moments_bf16, 2, 1, TR_SHIFTED)                                                      \
    X(moments_f32, add_pair_f32, moments_f32, 4, 1, TR_SHIFTED)                                                        \
    X(moments_f64, add_pair_f64, moments_f64, 8, 1, TR_SHIFTED)                                                        \
    X(nanmoments_f16, add_pair_f32, nanmoments_f16, 2, 1, TR_SHIFTED)                                                  \
    X(nanmoments_bf16, add_pair_f32, nanmoments_bf16, 2, 1, TR_SHIFTED)                                                \
    X(nanmoments_f32, add_pair_f32, nanmoments_f32, 4, 1, TR_SHIFTED)                                                  \
    X(nanmoments_f64, add_pair_f64, nanmoments_f64, 8, 1, TR_SHIFTED)                                                  \
    X(counted_moments_f32, add_counted_pair_f32, counted_moments_f32, 4, 1, TR_SHIFTED)                                \
    X(counted_moments_f64, add_counted_pair_f64, counted_moments_f64, 8, 1, TR_SHIFTED)                                \
    X(scaled_moments_f16, add_scaled_moments_f32, scaled_moments_f16, 2, 1, TR_SHIFTED)                                \
    X(scaled_moments_bf16, add_scaled_moments_f32, scaled_moments_bf16, 2, 1, TR_SHIFTED)                              \
    X(scaled_moments_f32, add_scaled_moments_f32, scaled_moments_f32, 4, 1, TR_SHIFTED)                                \
    X(scaled_moments_f64, add_scaled_moments_f64, scaled_moments_f64, 8, 1, TR_SHIFTED)
// clang-format on

#endif
