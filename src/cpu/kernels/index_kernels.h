/* The kernels that index_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_INDEX_KERNELS_H
#define TR_CPU_KERNELS_INDEX_KERNELS_H

// clang-format off
#define TR_INDEX_KERNELS(X)                                                                                            \
    X(first_8, first_8, own, 1, 1, 0)                                                                                  \
    X(first_16, first_16, own, 2, 1, 0)                                                                                \
    X(first_32, first_32, own, 4, 1, 0)                                                                                \
    X(first_64, first_64, own, 8, 1, 0)                                                                                \
    X(first_f32, first_f32, own, 4, 1, 0)                                                                              \
    X(first_f64, first_f64, own, 8, 1, 0)                                                                              \
    X(top_128, top_128, own, 8, 1, 0)                                                                                  \
    X(contender_bool, first_8, contender_bool, 1, 1, 0)                                                                \
    X(contender_16, first_16, contender_16, 2, 1, 0)                                                                   \
    X(contender_32, first_32, contender_32, 4, 1, 0)                                                                   \
    X(contender_64, first_64, contender_64, 8, 1, 0)                                                                   \
    X(masked_contender_bool, first_8, masked_contender_bool, 1, 1, TR_MASKED)                                          \
    X(masked_contender_16, first_16, masked_contender_16, 2, 1, TR_MASKED)                                             \
    X(masked_contender_32, first_32, masked_contender_32, 4, 1, TR_MASKED)                                             \
    X(masked_contender_64, first_64, masked_contender_64, 8, 1, TR_MASKED)                                             \
    X(masked_key_8, first_16, masked_key_8, 1, 1, TR_MASKED)                                                           \
    X(masked_key_16, first_32, masked_key_16, 2, 1, TR_MASKED)                                                         \
    X(masked_key_32, first_64, masked_key_32, 4, 1, TR_MASKED)
// clang-format on

#endif
