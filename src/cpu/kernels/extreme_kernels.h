/* The kernels that extreme_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_EXTREME_KERNELS_H
#define TR_CPU_KERNELS_EXTREME_KERNELS_H

// clang-format off
#define TR_EXTREME_KERNELS(X)                                                                                          \
    X(top_8, top_8, own, 1, 1, 0)                                                                                      \
    X(top_16, top_16, own, 2, 1, 0)                                                                                    \
    X(top_32, top_32, own, 4, 1, 0)                                                                                    \
    X(top_64, top_64, own, 8, 1, 0)                                                                                    \
    X(span_8, span_8, own, 1, 1, 0)                                                                                    \
    X(span_16, span_16, own, 2, 1, 0)                                                                                  \
    X(span_32, span_32, own, 4, 1, 0)                                                                                  \
    X(span_64, span_64, own, 8, 1, 0)                                                                                  \
    X(max_f32, max_f32, own, 4, 1, 0)                                                                                  \
    X(max_f64, max_f64, own, 8, 1, 0)                                                                                  \
    X(min_f32, min_f32, own, 4, 1, 0)                                                                                  \
    X(min_f64, min_f64, own, 8, 1, 0)                                                                                  \
    X(rank_16, top_16, rank_16, 2, 1, 0)                                                                               \
    X(rank_32, top_32, rank_32, 4, 1, 0)                                                                               \
    X(rank_64, top_64, rank_64, 8, 1, 0)                                                                               \
    X(ends_8, span_8, ends_8, 1, 1, 0)                                                                                 \
    X(ends_16, span_16, ends_16, 2, 1, 0)                                                                              \
    X(ends_32, span_32, ends_32, 4, 1, 0)                                                                              \
    X(ends_64, span_64, ends_64, 8, 1, 0)
// clang-format on

#endif
