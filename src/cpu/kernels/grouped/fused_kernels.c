/* The kernels whose loads the loops of groups do themselves. Any other kernel first leaves its states in a buffer. */
#include "cpu/kernels/deviations.h"
#include "cpu/kernels/grouped/routing.h"
#include "cpu/kernels/ranks.h"

#define FLOAT_LOADS(type, bytes)                                                                                       \
    LOAD(filtered_##type, plain(filtered(vec_load(p), k, bytes)))                                                      \
    LOAD(counted_##type, counted(vec_load(p), bytes))                                                                  \
    LOAD(moments_##type, moments(VEC_FLOAT(vec_load(p), -, k.shift, bytes), bytes))                                    \
    LOAD(nanmoments_##type, nanmoments(vec_load(p), k, bytes))
FLOAT_LOADS(f32, 4)
FLOAT_LOADS(f64, 8)
LOAD(f16, plain(vec_load_f16(p)))
LOAD(bf16, plain(vec_load_bf16(p)))
WIDENING_LOADS(16, 32)
LOAD(i32_as_64, plain(vec_load_widened(p, 4, 8, true)))

/* X(name, accumulator, load, input bytes, traits of the load), as in the kernel's own list. */
// clang-format off
#define FLOAT_KERNELS(X, type, bytes)                                                                                  \
    X(filtered_##type, add_##type, filtered_##type, bytes, 0)                                                          \
    X(counted_##type, add_counted_##type, counted_##type, bytes, 0)                                                    \
    X(moments_##type, add_pair_##type, moments_##type, bytes, TR_SHIFTED)                                              \
    X(nanmoments_##type, add_pair_##type, nanmoments_##type, bytes, TR_SHIFTED)

#define FUSED_KERNELS(X)                                                                                               \
    FLOAT_KERNELS(X, f32, 4)                                                                                           \
    FLOAT_KERNELS(X, f64, 8)                                                                                           \
    X(sum_f16, add_f32, f16, 2, 0)                                                                                     \
    X(sum_bf16, add_f32, bf16, 2, 0)                                                                                   \
    X(sum_i16, add_i32, i16_as_32, 2, 0)                                                                               \
    X(sum_u16, add_i32, u16_as_32, 2, 0)                                                                               \
    X(sum_i32, add_i64, i32_as_64, 4, 0)                                                                               \
    X(rank_16, top_16, rank_16, 2, 0)                                                                                  \
    X(rank_32, top_32, rank_32, 4, 0)                                                                                  \
    X(rank_64, top_64, rank_64, 8, 0)
// clang-format on

#define DEFINE_FUSED(name, accumulator_name, load_name, bytes, load_traits)                                            \
    static const kernel kernel_##name = {.accumulator = &accumulator_##accumulator_name,                               \
                                         .load = load_##load_name,                                                     \
                                         .input_bytes = (bytes),                                                       \
                                         .input_planes = 1,                                                            \
                                         .traits = (load_traits)};                                                     \
    DEFINE_ROUTING(name)
FUSED_KERNELS(DEFINE_FUSED)

#define FUSED_ENTRY(name, ...)                                                                                         \
    [TR_KERNEL_##name] = {{scatter_rows_##name, take_runs_##name}, {scatter_scalars_##name, take_scalar_runs_##name}},
const tr_routing_loops ISA_NAME(tr_fused_routing)[TR_KERNEL_END][2] = {FUSED_KERNELS(FUSED_ENTRY)};
