#include "cpu/family.h"

#define CONSTANTS(name, lane_bytes, planes, identity, traits)                                                          \
    enum { LANE_BYTES_##name = (lane_bytes), PLANES_##name = (planes), TRAITS_##name = (traits) };
TR_ALGEBRAS(CONSTANTS)

#define FACTS(name, algebra, load, input_bytes)                                                                        \
    [TR_FAMILY_##                                                                                                      \
        name] = {#name, TR_FAMILY_##algebra, input_bytes, LANE_BYTES_##algebra, PLANES_##algebra, TRAITS_##algebra},
#define OWN_FACTS(name, lane_bytes, ...) FACTS(name, name, , lane_bytes)

const tr_family_facts tr_families[TR_FAMILY_END] = {TR_ALGEBRAS(OWN_FACTS) TR_LOADING_FAMILIES(FACTS)};

tr_family tr_rescue_family(tr_family family)
{
    static const tr_family rescues[TR_FAMILY_END] = {
        [TR_FAMILY_sum_bf16] = TR_FAMILY_sum_scaled_bf16,
        [TR_FAMILY_add_f32] = TR_FAMILY_sum_scaled_f32,
        [TR_FAMILY_sum_f32_in_f64] = TR_FAMILY_sum_scaled_f32_in_f64,
        [TR_FAMILY_add_f64] = TR_FAMILY_sum_scaled_f64,
        [TR_FAMILY_prod_f16] = TR_FAMILY_prod_leafwise_f16,
        [TR_FAMILY_prod_bf16] = TR_FAMILY_prod_leafwise_bf16,
        [TR_FAMILY_mul_f32] = TR_FAMILY_prod_leafwise_f32,
        [TR_FAMILY_mul_f64] = TR_FAMILY_prod_leafwise_f64,
        [TR_FAMILY_prod_leafwise_f16] = TR_FAMILY_prod_split_f16,
        [TR_FAMILY_prod_leafwise_bf16] = TR_FAMILY_prod_split_bf16,
        [TR_FAMILY_prod_leafwise_f32] = TR_FAMILY_prod_split_f32,
        [TR_FAMILY_prod_leafwise_f64] = TR_FAMILY_prod_split_f64,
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
    };
    return wider[algebra];
}
