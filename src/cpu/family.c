#include "cpu/family.h"

#define CONSTANTS(name, lane_bytes, planes, identity, traits)                                                          \
    enum { LANE_BYTES_##name = (lane_bytes), PLANES_##name = (planes), TRAITS_##name = (traits) };
TR_ALGEBRAS(CONSTANTS)

#define FACTS_WITH(trait, name, algebra, input_bytes)                                                                  \
    [TR_FAMILY_##name] = {                                                                                             \
        #name, TR_FAMILY_##algebra, input_bytes, LANE_BYTES_##algebra, PLANES_##algebra, TRAITS_##algebra | (trait)},
#define OWN_FACTS(name, lane_bytes, ...) FACTS_WITH(0, name, name, lane_bytes)
#define FACTS(name, algebra, load, input_bytes) FACTS_WITH(0, name, algebra, input_bytes)
#define WIDENING_FACTS(name, algebra, load, input_bytes, input_planes) FACTS_WITH(0, name, algebra, input_bytes)
#define CENTRED_FACTS(name, algebra, load, input_bytes) FACTS_WITH(TR_CENTRED, name, algebra, input_bytes)

const tr_family_facts tr_families[TR_FAMILY_END] = {TR_ALGEBRAS(OWN_FACTS) TR_LOADING_FAMILIES(
    FACTS) TR_CENTRED_FAMILIES(CENTRED_FACTS) TR_WIDENING_FAMILIES(WIDENING_FACTS)};

tr_family tr_rescue_family(tr_family family)
{
#define RESCUE(from, to) [TR_FAMILY_##from] = TR_FAMILY_##to
#define WIDE_FLOATS(from, to) RESCUE(from##_bf16, to##_bf16), RESCUE(from##_f32, to##_f32), RESCUE(from##_f64, to##_f64)
#define FLOATS(from, to) RESCUE(from##_f16, to##_f16), WIDE_FLOATS(from, to)
    static const tr_family rescues[TR_FAMILY_END] = {
        RESCUE(sum_bf16, scaled_bf16),
        RESCUE(add_f32, scaled_f32),
        RESCUE(add_f64, scaled_f64),
        RESCUE(sum_f32_in_f64, scaled_f32_in_f64),
        WIDE_FLOATS(filtered, scaled),
        WIDE_FLOATS(counted, scaled),
        WIDE_FLOATS(square, scaled_moments),
        FLOATS(spread, moments),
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
    return rescues[family];
}

tr_family tr_wider_family(tr_family algebra)
{
    static const tr_family wider[TR_FAMILY_END] = {
        [TR_FAMILY_add_i8] = TR_FAMILY_sum_i8,
        [TR_FAMILY_add_i16] = TR_FAMILY_sum_i16,
        [TR_FAMILY_add_i32] = TR_FAMILY_sum_i32,
        [TR_FAMILY_add_i64] = TR_FAMILY_sum_i64,
        [TR_FAMILY_add_powers_32] = TR_FAMILY_widen_powers_32,
        [TR_FAMILY_add_powers_64] = TR_FAMILY_widen_powers_64,
        [TR_FAMILY_add_powers_96] = TR_FAMILY_widen_powers_96,
    };
    return wider[algebra];
}
