/* The kernels that logsumexp_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_LOGSUMEXP_KERNELS_H
#define TR_CPU_KERNELS_LOGSUMEXP_KERNELS_H

// clang-format off
#define TR_LOGSUMEXP_KERNELS(X)                                                                                        \
    X(terms_f32, add_pair_f32, terms_f32, 4, 1, 0)                                                                     \
    X(terms_f64, add_pair_f64, terms_f64, 8, 1, 0)
// clang-format on

#endif
