/* Choosing a kernel or a map by type. Each choice gives 0, for none, if it has no entry for that type. */
#ifndef TR_CPU_OPS_CHOOSE_H
#define TR_CPU_OPS_CHOOSE_H

#include "core/types.h"
#include "cpu/kernels/kernels.h"

#define K(name) TR_KERNEL_##name
#define M(name) TR_MAP_##name

static inline int tr_by_size(size_t bytes, int for_1, int for_2, int for_4, int for_8)
{
    return bytes == 1 ? for_1 : bytes == 2 ? for_2 : bytes == 4 ? for_4 : bytes == 8 ? for_8 : 0;
}

static inline int tr_by_float(tr_dtype dtype, int f16, int bf16, int f32, int f64)
{
    return dtype == TR_FLOAT16    ? f16
           : dtype == TR_BFLOAT16 ? bf16
           : dtype == TR_FLOAT32  ? f32
           : dtype == TR_FLOAT64  ? f64
                                  : 0;
}

/* KERNEL_BY_SIZE(top, 2) is the kernel top_16, and MAP_BY_PRECISION(root, 8) is the map root_f64. */
#define KERNEL_BY_SIZE(name, bytes)                                                                                    \
    ((tr_kernel)tr_by_size(bytes, K(name##_8), K(name##_16), K(name##_32), K(name##_64)))
#define KERNEL_BY_WIDE_SIZE(name, bytes) ((tr_kernel)tr_by_size(bytes, 0, K(name##_16), K(name##_32), K(name##_64)))
#define KERNEL_BY_PRECISION(name, bytes) ((tr_kernel)tr_by_size(bytes, 0, 0, K(name##_f32), K(name##_f64)))
#define KERNEL_BY_FLOAT(name, dtype)                                                                                   \
    ((tr_kernel)tr_by_float(dtype, K(name##_f16), K(name##_bf16), K(name##_f32), K(name##_f64)))
#define MAP_BY_SIZE(name, bytes) ((tr_map)tr_by_size(bytes, M(name##_8), M(name##_16), M(name##_32), M(name##_64)))
#define MAP_BY_PRECISION(name, bytes) ((tr_map)tr_by_size(bytes, 0, 0, M(name##_f32), M(name##_f64)))

#endif
