#include "cpu/ops/kernel_facts.h"

#define CONSTANTS(name, lane_bytes, planes, identity, traits)                                                          \
    enum { LANE_BYTES_##name = (lane_bytes), PLANES_##name = (planes), TRAITS_##name = (traits) };
TR_ACCUMULATORS(CONSTANTS)

#define FACTS(name, accumulator, load, input_bytes, input_planes, traits)                                              \
    [TR_KERNEL_##name] = {#name,                                                                                       \
                          TR_KERNEL_##accumulator,                                                                     \
                          input_bytes,                                                                                 \
                          LANE_BYTES_##accumulator,                                                                    \
                          PLANES_##accumulator,                                                                        \
                          TRAITS_##accumulator | (traits)},
const tr_kernel_facts tr_kernels[TR_KERNEL_END] = {TR_KERNELS(FACTS)};

tr_kernel tr_rescue_kernel(tr_kernel kernel)
{
#define RESCUE(from, to) [TR_KERNEL_##from] = TR_KERNEL_##to
#define WIDE_FLOATS(from, to) RESCUE(from##_bf16, to##_bf16), RESCUE(from##_f32, to##_f32), RESCUE(from##_f64, to##_f64)
#define FLOATS(from, to) RESCUE(from##_f16, to##_f16), WIDE_FLOATS(from, to)
    static const tr_kernel rescues[TR_KERNEL_END] = {
        RESCUE(sum_bf16, scaled_bf16),
        RESCUE(add_f32, scaled_f32),
        RESCUE(add_f64, scaled_f64),
        RESCUE(masked_sum_f32, masked_scaled_f32),
        RESCUE(masked_sum_f64, masked_scaled_f64),
        RESCUE(sum_f32_in_f64, scaled_f32_in_f64),
        WIDE_FLOATS(filtered, scaled),
        WIDE_FLOATS(counted, scaled),
        WIDE_FLOATS(square, scaled_moments),
        FLOATS(spread, moments),
        RESCUE(nanspread_f32, nanmoments_f32),
        RESCUE(nanspread_f64, nanmoments_f64),
        RESCUE(counted_moments_f32, scaled_moments_f32),
        RESCUE(counted_moments_f64, scaled_moments_f64),
        FLOATS(moments, scaled_moments),
        FLOATS(nanmoments, scaled_moments),
        RESCUE(low_powers_i64, powers_i64),
        RESCUE(low_powers_u64, powers_u64),
        RESCUE(prod_f16, leafwise_f16),
        RESCUE(prod_bf16, leafwise_bf16),
        RESCUE(prod_f32, leafwise_f32),
        RESCUE(mul_f64, leafwise_f64),
        FLOATS(factor, leafwise_factor),
        FLOATS(leafwise_factor, split),
        FLOATS(leafwise, split),
    };
    return rescues[kernel];
}

tr_kernel tr_wider_kernel(tr_kernel accumulator)
{
    static const tr_kernel wider[TR_KERNEL_END] = {
        [TR_KERNEL_add_i8] = TR_KERNEL_sum_i8,
        [TR_KERNEL_add_i16] = TR_KERNEL_sum_i16,
        [TR_KERNEL_add_i32] = TR_KERNEL_sum_i32,
        [TR_KERNEL_add_i64] = TR_KERNEL_sum_i64,
        [TR_KERNEL_add_powers_32] = TR_KERNEL_widen_powers_32,
        [TR_KERNEL_add_powers_64] = TR_KERNEL_widen_powers_64,
        [TR_KERNEL_add_powers_96] = TR_KERNEL_widen_powers_96,
        [TR_KERNEL_add_split_powers] = TR_KERNEL_widen_split_powers,
    };
    return wider[accumulator];
}
