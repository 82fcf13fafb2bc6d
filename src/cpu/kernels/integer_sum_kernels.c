/* The kernels that add and count integers. A narrow sum starts in lanes twice as wide as its elements, and the
 * planner moves it to wider lanes before they can overflow. */
#include "cpu/kernels/integer_sum_kernels.h"

#include "cpu/kernels/instantiate.h"

WIDENING_LOADS(8, 16)
WIDENING_LOADS(16, 32)
WIDENING_LOADS(32, 64)
LOAD(bits, plain(vec_load(p)))
LOAD(i64_as_128, ((state){{vec_load(p), vec_signs(vec_load(p), 8)}}))

#define NONZERO_LOAD(bits)                                                                                             \
    LOAD(nonzero_##bits, plain(VEC_INT(vec_load(p) & k.keep, !=, (vec){0}, (bits) / 8) & vec_splat(1, (bits) / 8)))
NONZERO_LOAD(16)
NONZERO_LOAD(32)
NONZERO_LOAD(64)

LOAD(masked_sum_u8, masked(vec_load_widened(p, 1, 2, false), k, 2))
LOAD(masked_sum_u16, masked(vec_load_widened(p, 2, 4, false), k, 4))
LOAD(masked_sum_i32, masked(vec_load_widened(p, 4, 8, true), k, 8))
LOAD(masked_sum_i64, masked(vec_load(p), k, 8))

TR_INTEGER_SUM_KERNELS(DEFINE_KERNEL)
