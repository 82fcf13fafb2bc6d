/* The kernels that search_kernels.c compiles. kernel_list.h explains the columns. */
#ifndef TR_CPU_KERNELS_SEARCH_KERNELS_H
#define TR_CPU_KERNELS_SEARCH_KERNELS_H

// clang-format off
#define TR_SEARCH_KERNELS(X)                                                                                           \
    X(search_bool, first_64, bools, 1, 1, TR_SEARCHES)                                                                 \
    X(search_8, first_64, integers, 1, 1, TR_SEARCHES)                                                                 \
    X(search_16, first_64, integers, 2, 1, TR_SEARCHES)                                                                \
    X(search_32, first_64, integers, 4, 1, TR_SEARCHES)                                                                \
    X(search_64, first_64, integers, 8, 1, TR_SEARCHES)                                                                \
    X(search_half, first_64, halves, 2, 1, TR_SEARCHES)                                                                \
    X(search_f32, first_64, floats, 4, 1, TR_SEARCHES)                                                                 \
    X(search_f64, first_64, floats, 8, 1, TR_SEARCHES)                                                                 \
    X(masked_search_bool, first_64, bools, 1, 1, TR_SEARCHES | TR_MASKED)                                              \
    X(masked_search_8, first_64, integers, 1, 1, TR_SEARCHES | TR_MASKED)                                              \
    X(masked_search_16, first_64, integers, 2, 1, TR_SEARCHES | TR_MASKED)                                             \
    X(masked_search_32, first_64, integers, 4, 1, TR_SEARCHES | TR_MASKED)                                             \
    X(masked_search_64, first_64, integers, 8, 1, TR_SEARCHES | TR_MASKED)                                             \
    X(masked_search_half, first_64, halves, 2, 1, TR_SEARCHES | TR_MASKED)                                             \
    X(masked_search_f32, first_64, floats, 4, 1, TR_SEARCHES | TR_MASKED)                                              \
    X(masked_search_f64, first_64, floats, 8, 1, TR_SEARCHES | TR_MASKED)
// clang-format on

#endif
