/* The kernels that add floats but leave out their NaNs or their signs, and that count the terms for a nanmean. */
#include "cpu/kernels/nan_sum_kernels.h"

#include "cpu/kernels/instantiate.h"

#define NAN_SUM_LOADS(type, v, bytes)                                                                                  \
    LOAD(filtered_##type, plain(filtered(v, k, bytes)))                                                                \
    LOAD(counted_##type, counted(v, bytes))
FOR_FLOATS(NAN_SUM_LOADS)

TR_NAN_SUM_KERNELS(DEFINE_KERNEL)
