/* The list from which the planner's knowledge of every kernel is generated.
 *
 * A kernel is an accumulator and a load, which turns a vector of input into states. Each accumulator has a kernel of
 * the same name, whose load `own` reads the states that an earlier level left. TR_<KIND>_KERNELS is compiled by
 * <kind>_kernels.c, which holds its loads. That file sees no other kind's list, so a new kernel recompiles one kind.
 *
 * X(name, accumulator, load, input bytes, input planes that the load reads, traits of the load) */
#ifndef TR_CPU_KERNELS_KERNEL_LIST_H
#define TR_CPU_KERNELS_KERNEL_LIST_H

#include "cpu/kernels/accumulator_list.h"
#include "cpu/kernels/extreme_kernels.h"
#include "cpu/kernels/index_kernels.h"
#include "cpu/kernels/integer_sum_kernels.h"
#include "cpu/kernels/integer_variance_kernels.h"
#include "cpu/kernels/logsumexp_kernels.h"
#include "cpu/kernels/nan_sum_kernels.h"
#include "cpu/kernels/norm_kernels.h"
#include "cpu/kernels/product_kernels.h"
#include "cpu/kernels/search_kernels.h"
#include "cpu/kernels/sum_kernels.h"
#include "cpu/kernels/variance_kernels.h"

// clang-format off
#define TR_KERNELS(X)                                                                                                  \
    TR_SUM_KERNELS(X)                                                                                                  \
    TR_NAN_SUM_KERNELS(X)                                                                                              \
    TR_INTEGER_SUM_KERNELS(X)                                                                                          \
    TR_PRODUCT_KERNELS(X)                                                                                              \
    TR_EXTREME_KERNELS(X)                                                                                              \
    TR_INDEX_KERNELS(X)                                                                                                \
    TR_SEARCH_KERNELS(X)                                                                                               \
    TR_NORM_KERNELS(X)                                                                                                 \
    TR_LOGSUMEXP_KERNELS(X)                                                                                            \
    TR_VARIANCE_KERNELS(X)                                                                                             \
    TR_INTEGER_VARIANCE_KERNELS(X)
// clang-format on

#endif
