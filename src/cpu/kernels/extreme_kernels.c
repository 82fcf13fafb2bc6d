/* The kernels that find maxima and minima, and with them any and all. */
#include "cpu/kernels/extreme_kernels.h"

#include "cpu/kernels/instantiate.h"
#include "cpu/kernels/ranks.h"

TR_EXTREME_KERNELS(DEFINE_KERNEL)
