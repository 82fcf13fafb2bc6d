/* The kernels that multiply. */
#include "cpu/kernels/product_kernels.h"

#include "cpu/kernels/instantiate.h"

WIDENING_LOADS(8, 64)
WIDENING_LOADS(16, 64)
WIDENING_LOADS(32, 64)
LOAD(f16_as_f64, plain(vec_load_f16_as_f64(p)))
LOAD(bf16_as_f64, plain(vec_load_bf16_as_f64(p)))
LOAD(f32_as_f64, plain(vec_load_f32_as_f64(p)))

/* Factors of every float type are multiplied in float64. */
#define FACTOR_LOADS(type, v)                                                                                          \
    LOAD(factor_##type, plain(vec_blend(lanes_of_numbers(v, 8), v, (vec)((f64v){0} + 1), 8)))                          \
    LOAD(leafwise_##type, plain(v))                                                                                    \
    LOAD(leafwise_factor_##type, load_factor_##type(p, k))                                                             \
    LOAD(split_##type, settle_mul_split_f64(plain(unless_left_out(v, v, (vec)((f64v){0} + 1), k, 8))))

FACTOR_LOADS(f16, vec_load_f16_as_f64(p))
FACTOR_LOADS(bf16, vec_load_bf16_as_f64(p))
FACTOR_LOADS(f32, vec_load_f32_as_f64(p))
FACTOR_LOADS(f64, vec_load(p))

TR_PRODUCT_KERNELS(DEFINE_KERNEL)
