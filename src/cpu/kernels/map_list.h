/* The list of maps. A map is an element-wise loop; chains of them prepare input, and turn states into results.
 * TR_<KIND>_MAPS is defined by <kind>_maps.c. */
#ifndef TR_CPU_KERNELS_MAP_LIST_H
#define TR_CPU_KERNELS_MAP_LIST_H

#include "core/type_table.h"

// clang-format off
#define TR_EACH_SIZE(X, name) X(name##_8) X(name##_16) X(name##_32) X(name##_64)
#define TR_EACH_PRECISION(X, name) X(name##_f32) X(name##_f64)

#define TR_CAST_MAPS(X)                                                                                                \
    X(bool_to_i32) X(i8_to_i32) X(u8_to_i32) X(i16_to_i32) X(u16_to_i32)                                               \
    X(i8_to_i64) X(i16_to_i64) X(i32_to_i64) X(u32_to_i64)                                                             \
    X(i32_to_i8) X(i32_to_i16) X(i64_to_i32) TR_EACH_SIZE(X, truth) X(truth_f64)                                       \
    X(i32_to_f32) X(i32_to_f64) X(i64_to_f32) X(i64_to_f64) X(u64_to_f32) X(u64_to_f64) X(i128_to_f64)                 \
    X(f16_to_f32) X(bf16_to_f32) X(f32_to_f16) X(f32_to_bf16) X(f32_to_f64) X(f64_to_f32) X(f64_to_odd_f32)            \
    X(u32_to_f32) X(u32_to_f64) TR_EACH_PRECISION(X, truncate_32) TR_EACH_PRECISION(X, truncate_64)

#define TR_INPUT_MAPS(X)                                                                                               \
    TR_EACH_SIZE(X, mask) TR_EACH_SIZE(X, mask_with_nan) TR_EACH_SIZE(X, magnitude) TR_EACH_SIZE(X, unsigned)          \
    X(fill_nan) X(is_number) X(always) X(deviation_i64) X(deviation_u64)

#define TR_SUM_MAPS(X)                                                                                                 \
    TR_EACH_PRECISION(X, total) TR_EACH_PRECISION(X, mean) X(mean_f32_in_f64) X(mean_i16) X(mean_i32)                  \
    TR_EACH_PRECISION(X, count) TR_EACH_PRECISION(X, unscale) X(fewest)                                                \
    X(summarize_scaled_sum_f32) X(summarize_sum_f64) X(summarize_scaled_sum_f64)                                       \
    X(merge_sum_f64) X(merge_wide_sum) X(merge_sum_i64) X(merge_sum_i128) X(wide_sum) X(plus_initial)

#define TR_PRODUCT_MAPS(X)                                                                                             \
    X(join) X(product_f32)                                                                                             \
    X(summarize_product) X(summarize_split_product) X(merge_product) X(merge_product_i64)                              \
    X(join_with_initial) X(times_initial)

#define TR_EXTREME_MAPS(X)                                                                                             \
    TR_EACH_SIZE(X, unkey) TR_EACH_SIZE(X, key_truth) TR_EACH_SIZE(X, unrank)                                          \
    TR_EACH_SIZE(X, high_end) TR_EACH_SIZE(X, low_end) TR_EACH_SIZE(X, merge_top) TR_EACH_SIZE(X, merge_span)      \
    X(merge_any) X(merge_all) TR_EACH_SIZE(X, extent) TR_EACH_PRECISION(X, extent) X(extent_f16) X(extent_bf16)    \
    X(extent_bool)

#define TR_INDEX_MAPS(X)                                                                                               \
    TR_EACH_SIZE(X, locate) TR_EACH_PRECISION(X, locate) X(locate_narrowly_8) X(locate_narrowly_16)                    \
    X(index_32) X(index_64) X(index_128) TR_EACH_SIZE(X, row)                                                          \
    TR_EACH_PRECISION(X, key_of) X(key_of_32) X(key_of_64) TR_EACH_SIZE(X, merge_index) X(fill_index)

#define TR_LOGSUMEXP_MAPS(X)                                                                                           \
    TR_EACH_PRECISION(X, exp) TR_EACH_PRECISION(X, logsumexp)                                                          \
    TR_EACH_PRECISION(X, summarize_terms) TR_EACH_PRECISION(X, merge_terms) TR_EACH_PRECISION(X, logsumexp_of_terms)

#define TR_VARIANCE_MAPS(X)                                                                                            \
    X(degrees_of_freedom) TR_EACH_PRECISION(X, root) TR_EACH_PRECISION(X, check_offset) TR_EACH_PRECISION(X, correct)  \
    TR_EACH_PRECISION(X, unscale_moments) TR_EACH_PRECISION(X, unscale_root)                                           \
    TR_EACH_PRECISION(X, reshift) TR_EACH_PRECISION(X, reshift_scaled) TR_EACH_PRECISION(X, moment_count)              \
    X(at_least_one)

#define TR_PARTIAL_VARIANCE_MAPS(X)                                                                                    \
    TR_EACH_PRECISION(X, summarize_squares) TR_EACH_PRECISION(X, summarize_scaled_squares)                             \
    TR_EACH_PRECISION(X, summarize_moments) TR_EACH_PRECISION(X, summarize_scaled_moments)                             \
    X(merge_wide_squares) TR_EACH_PRECISION(X, merge_moments) X(wide_variance) X(wide_deviation) X(mean_if_any)

#define TR_INTEGER_VARIANCE_MAPS(X)                                                                                    \
    X(numerator_32) X(numerator_64) X(numerator_96) X(numerator_low) X(numerator_192) X(divide_numerator)              \
    X(numerator_split) X(split_sum) X(merge_powers_64) X(merge_powers_192)

#define TR_WEIGHTED_MAPS(X)                                                                                            \
    TR_EACH_PRECISION(X, weigh) TR_EACH_PRECISION(X, weigh_pair) TR_EACH_PRECISION(X, weigh_scaled)                    \
    TR_EACH_PRECISION(X, weighted_sum) TR_EACH_PRECISION(X, weighted_mean) TR_EACH_PRECISION(X, weight_sum)            \
    TR_EACH_PRECISION(X, summarize_weighted) TR_EACH_PRECISION(X, summarize_weights)                                   \
    TR_EACH_PRECISION(X, merge_weighted) TR_EACH_PRECISION(X, kept_weighted_mean) X(kept_weighted_sum)

#define TR_MAPS(X)                                                                                                     \
    TR_CAST_MAPS(X) TR_INPUT_MAPS(X) TR_SUM_MAPS(X) TR_PRODUCT_MAPS(X) TR_EXTREME_MAPS(X) TR_INDEX_MAPS(X)             \
    TR_LOGSUMEXP_MAPS(X) TR_VARIANCE_MAPS(X) TR_PARTIAL_VARIANCE_MAPS(X) TR_INTEGER_VARIANCE_MAPS(X)                  \
    TR_WEIGHTED_MAPS(X)

/* A type that is computed as float32 has two more maps in cast_maps.c, widen_<ENUMERATOR> and narrow_<ENUMERATOR>.
 * Each reader of the list defines TR_TYPE_MAP(name), and expands TR_TYPE_MAPS. */
#define TR_MAPS_OF_TYPE(id, name, kind, size, exponent_bits, computed_as, ...) TR_MAPS_AS_##computed_as(id)
#define TR_MAPS_AS_ITSELF(id)
#define TR_MAPS_AS_FLOAT32(id) TR_TYPE_MAP(widen_##id) TR_TYPE_MAP(narrow_##id)
#define TR_TYPE_MAPS TR_TYPE_TABLE(TR_MAPS_OF_TYPE)
// clang-format on

#endif
