/* The lists from which every kernel, and the planner's knowledge of it, is generated. */
#ifndef TR_CPU_KERNELS_KERNEL_LIST_H
#define TR_CPU_KERNELS_KERNEL_LIST_H

enum {
    /* Traits of an accumulator. */
    TR_ORDERED = 1,      /* It rounds, so its merges must follow the summation order. */
    TR_RARE = 2,         /* Only rescues use it, so it gets compact code and not the fastest. */
    TR_ENDS_AT_ZERO = 4, /* A state of 0 can never change again. */
    TR_KEYED = 8,        /* It keeps the largest key. Above a limit that the operator sets, a key is final. */
    TR_POSITIONS = 16,   /* Plane 1 holds the row that plane 0 came from, so rows must merge in their order. */
    TR_TWIN = 32,        /* Plane 1 starts from the same identity as plane 0. */
    TR_FLOAT_EXTREME = 64,

    /* With any of these, a second copy of an element changes no result. */
    TR_IDEMPOTENT = TR_KEYED | TR_POSITIONS | TR_TWIN | TR_FLOAT_EXTREME,
    TR_CAN_END_EARLY = TR_ENDS_AT_ZERO | TR_KEYED,

    /* Traits of a load. */
    TR_SHIFTED = 128, /* It subtracts its result's shift from each element. */
    TR_MASKED = 256,  /* It reads the mask as well as the data. */

    /* The kernel has only the loop of search_kernels.c, which takes blocks that are one element wide. */
    TR_SEARCHES = 1024
};

/* An accumulator is a kind of state and a way to merge two such states. A state has 1 to TR_MAX_PLANES numbers of one
 * size, and a buffer of states holds each of those numbers in an array of its own, a plane. Planes after the first
 * start from 0, unless the accumulator is TR_TWIN.
 *
 * X(name, lane bytes, planes, identity, traits) */
// clang-format off
#define TR_ACCUMULATORS(X)                                                                                             \
    X(add_f32, 4, 1, 0x80000000, TR_ORDERED)                                                                           \
    X(add_f64, 8, 1, 0x8000000000000000, TR_ORDERED)                                                                   \
    X(add_counted_f32, 4, 2, 0x80000000, TR_ORDERED)                                                                   \
    X(add_counted_f64, 8, 2, 0x8000000000000000, TR_ORDERED)                                                           \
    X(add_scaled_f32, 4, 3, 0x80000000, TR_ORDERED | TR_RARE)                                                          \
    X(add_scaled_f64, 8, 3, 0x8000000000000000, TR_ORDERED | TR_RARE)                                                  \
    X(add_pair_f32, 4, 2, 0, TR_ORDERED)                                                                               \
    X(add_pair_f64, 8, 2, 0, TR_ORDERED)                                                                               \
    X(add_counted_pair_f32, 4, 3, 0, TR_ORDERED)                                                                       \
    X(add_counted_pair_f64, 8, 3, 0, TR_ORDERED)                                                                       \
    X(add_scaled_moments_f32, 4, 6, 0, TR_ORDERED | TR_RARE)                                                           \
    X(add_scaled_moments_f64, 8, 6, 0, TR_ORDERED | TR_RARE)                                                           \
    X(mul_f64, 8, 1, 0x3ff0000000000000, TR_ORDERED)                                                                   \
    X(mul_split_f64, 8, 2, 0x3ff0000000000000, TR_ORDERED | TR_RARE)                                                   \
    X(add_i8, 1, 1, 0, 0)                                                                                              \
    X(add_i16, 2, 1, 0, 0)                                                                                             \
    X(add_i32, 4, 1, 0, 0)                                                                                             \
    X(add_i64, 8, 1, 0, 0)                                                                                             \
    X(add_i128, 8, 2, 0, 0)                                                                                            \
    X(add_powers_32, 4, 2, 0, 0)                                                                                       \
    X(add_powers_64, 8, 2, 0, 0)                                                                                       \
    X(add_powers_96, 8, 3, 0, 0)                                                                                       \
    X(add_low_powers, 8, 4, 0, 0)                                                                                      \
    X(add_split_powers, 8, 6, 0, 0)                                                                                    \
    X(add_powers_192, 8, 5, 0, 0)                                                                                      \
    X(mul_i64, 8, 1, 1, TR_ENDS_AT_ZERO)                                                                               \
    X(top_8, 1, 1, 0x80, TR_KEYED)                                                                                     \
    X(top_16, 2, 1, 0x8000, TR_KEYED)                                                                                  \
    X(top_32, 4, 1, 0x80000000, TR_KEYED)                                                                              \
    X(top_64, 8, 1, 0x8000000000000000, TR_KEYED)                                                                      \
    X(span_8, 1, 2, 0x80, TR_TWIN)                                                                                     \
    X(span_16, 2, 2, 0x8000, TR_TWIN)                                                                                  \
    X(span_32, 4, 2, 0x80000000, TR_TWIN)                                                                              \
    X(span_64, 8, 2, 0x8000000000000000, TR_TWIN)                                                                      \
    X(first_8, 1, 2, 0x80, TR_KEYED | TR_POSITIONS)                                                                    \
    X(first_16, 2, 2, 0x8000, TR_KEYED | TR_POSITIONS)                                                                 \
    X(first_32, 4, 2, 0x80000000, TR_KEYED | TR_POSITIONS)                                                             \
    X(first_64, 8, 2, 0x8000000000000000, TR_KEYED | TR_POSITIONS)                                                     \
    X(first_f32, 4, 2, 0xff800000, TR_POSITIONS)                                                                       \
    X(first_f64, 8, 2, 0xfff0000000000000, TR_POSITIONS)                                                               \
    X(top_128, 8, 2, 0x8000000000000000, 0)                                                                            \
    X(max_f32, 4, 1, 0xff800000, TR_FLOAT_EXTREME)                                                                     \
    X(max_f64, 8, 1, 0xfff0000000000000, TR_FLOAT_EXTREME)                                                             \
    X(min_f32, 4, 1, 0x7f800000, TR_FLOAT_EXTREME)                                                                     \
    X(min_f64, 8, 1, 0x7ff0000000000000, TR_FLOAT_EXTREME)

/* A kernel is an accumulator and a load, which turns a vector of input into states. Each accumulator has a kernel of
 * the same name, whose load `own` reads the states that an earlier level left. TR_<KIND>_KERNELS is compiled by
 * <kind>_kernels.c, which holds its loads.
 *
 * X(name, accumulator, load, input bytes, input planes that the load reads, traits of the load) */
#define TR_SUM_KERNELS(X)                                                                                              \
    X(add_f32, add_f32, own, 4, 1, 0)                                                                                  \
    X(add_f64, add_f64, own, 8, 1, 0)                                                                                  \
    X(add_counted_f32, add_counted_f32, own, 4, 1, 0)                                                                  \
    X(add_counted_f64, add_counted_f64, own, 8, 1, 0)                                                                  \
    X(add_scaled_f32, add_scaled_f32, own, 4, 1, 0)                                                                    \
    X(add_scaled_f64, add_scaled_f64, own, 8, 1, 0)                                                                    \
    X(sum_f16, add_f32, f16, 2, 1, 0)                                                                                  \
    X(sum_bf16, add_f32, bf16, 2, 1, 0)                                                                                \
    X(sum_f32_in_f64, add_f64, f32_as_f64, 4, 1, 0)                                                                    \
    X(scaled_f32_in_f64, add_scaled_f64, scaled_f32_as_f64, 4, 1, 0)                                                   \
    X(scaled_bf16, add_scaled_f32, scaled_bf16, 2, 1, 0)                                                               \
    X(scaled_f32, add_scaled_f32, scaled_f32, 4, 1, 0)                                                                 \
    X(scaled_f64, add_scaled_f64, scaled_f64, 8, 1, 0)                                                                 \
    X(masked_sum_f32, add_f32, masked_sum_f32, 4, 1, TR_MASKED)                                                        \
    X(masked_sum_f64, add_f64, masked_sum_f64, 8, 1, TR_MASKED)                                                        \
    X(masked_scaled_f32, add_scaled_f32, masked_scaled_f32, 4, 1, TR_MASKED)                                           \
    X(masked_scaled_f64, add_scaled_f64, masked_scaled_f64, 8, 1, TR_MASKED)

#define TR_NAN_SUM_KERNELS(X)                                                                                          \
    X(filtered_f16, add_f32, filtered_f16, 2, 1, 0)                                                                    \
    X(filtered_bf16, add_f32, filtered_bf16, 2, 1, 0)                                                                  \
    X(filtered_f32, add_f32, filtered_f32, 4, 1, 0)                                                                    \
    X(filtered_f64, add_f64, filtered_f64, 8, 1, 0)                                                                    \
    X(counted_f16, add_counted_f32, counted_f16, 2, 1, 0)                                                              \
    X(counted_bf16, add_counted_f32, counted_bf16, 2, 1, 0)                                                            \
    X(counted_f32, add_counted_f32, counted_f32, 4, 1, 0)                                                              \
    X(counted_f64, add_counted_f64, counted_f64, 8, 1, 0)

#define TR_INTEGER_SUM_KERNELS(X)                                                                                      \
    X(add_i8, add_i8, own, 1, 1, 0)                                                                                    \
    X(add_i16, add_i16, own, 2, 1, 0)                                                                                  \
    X(add_i32, add_i32, own, 4, 1, 0)                                                                                  \
    X(add_i64, add_i64, own, 8, 1, 0)                                                                                  \
    X(add_i128, add_i128, own, 8, 1, 0)                                                                                \
    X(sum_bool, add_i8, truth, 1, 1, 0)                                                                                \
    X(sum_i8, add_i16, i8_as_16, 1, 1, 0)                                                                              \
    X(sum_u8, add_i16, u8_as_16, 1, 1, 0)                                                                              \
    X(sum_i16, add_i32, i16_as_32, 2, 1, 0)                                                                            \
    X(sum_u16, add_i32, u16_as_32, 2, 1, 0)                                                                            \
    X(sum_i32, add_i64, i32_as_64, 4, 1, 0)                                                                            \
    X(sum_u32, add_i64, u32_as_64, 4, 1, 0)                                                                            \
    X(sum_i64, add_i128, i64_as_128, 8, 1, 0)                                                                          \
    X(sum_u64, add_i128, bits, 8, 1, 0)                                                                                \
    X(nonzero_16, add_i16, nonzero_16, 2, 1, 0)                                                                        \
    X(nonzero_32, add_i32, nonzero_32, 4, 1, 0)                                                                        \
    X(nonzero_64, add_i64, nonzero_64, 8, 1, 0)                                                                        \
    X(masked_sum_u8, add_i16, masked_sum_u8, 1, 1, TR_MASKED)                                                          \
    X(masked_sum_u16, add_i32, masked_sum_u16, 2, 1, TR_MASKED)                                                        \
    X(masked_sum_i32, add_i64, masked_sum_i32, 4, 1, TR_MASKED)                                                        \
    X(masked_sum_i64, add_i64, masked_sum_i64, 8, 1, TR_MASKED)

#define TR_PRODUCT_KERNELS(X)                                                                                          \
    X(mul_f64, mul_f64, own, 8, 1, 0)                                                                                  \
    X(mul_split_f64, mul_split_f64, own, 8, 1, 0)                                                                      \
    X(mul_i64, mul_i64, own, 8, 1, 0)                                                                                  \
    X(prod_f16, mul_f64, f16_as_f64, 2, 1, 0)                                                                          \
    X(prod_bf16, mul_f64, bf16_as_f64, 2, 1, 0)                                                                        \
    X(prod_f32, mul_f64, f32_as_f64, 4, 1, 0)                                                                          \
    X(factor_f16, mul_f64, factor_f16, 2, 1, 0)                                                                        \
    X(factor_bf16, mul_f64, factor_bf16, 2, 1, 0)                                                                      \
    X(factor_f32, mul_f64, factor_f32, 4, 1, 0)                                                                        \
    X(factor_f64, mul_f64, factor_f64, 8, 1, 0)                                                                        \
    X(leafwise_f16, mul_split_f64, leafwise_f16, 2, 1, 0)                                                              \
    X(leafwise_bf16, mul_split_f64, leafwise_bf16, 2, 1, 0)                                                            \
    X(leafwise_f32, mul_split_f64, leafwise_f32, 4, 1, 0)                                                              \
    X(leafwise_f64, mul_split_f64, leafwise_f64, 8, 1, 0)                                                              \
    X(leafwise_factor_f16, mul_split_f64, leafwise_factor_f16, 2, 1, 0)                                                \
    X(leafwise_factor_bf16, mul_split_f64, leafwise_factor_bf16, 2, 1, 0)                                              \
    X(leafwise_factor_f32, mul_split_f64, leafwise_factor_f32, 4, 1, 0)                                                \
    X(leafwise_factor_f64, mul_split_f64, leafwise_factor_f64, 8, 1, 0)                                                \
    X(split_f16, mul_split_f64, split_f16, 2, 1, 0)                                                                    \
    X(split_bf16, mul_split_f64, split_bf16, 2, 1, 0)                                                                  \
    X(split_f32, mul_split_f64, split_f32, 4, 1, 0)                                                                    \
    X(split_f64, mul_split_f64, split_f64, 8, 1, 0)                                                                    \
    X(prod_i8, mul_i64, i8_as_64, 1, 1, 0)                                                                             \
    X(prod_u8, mul_i64, u8_as_64, 1, 1, 0)                                                                             \
    X(prod_i16, mul_i64, i16_as_64, 2, 1, 0)                                                                           \
    X(prod_u16, mul_i64, u16_as_64, 2, 1, 0)                                                                           \
    X(prod_i32, mul_i64, i32_as_64, 4, 1, 0)                                                                           \
    X(prod_u32, mul_i64, u32_as_64, 4, 1, 0)

#define TR_EXTREME_KERNELS(X)                                                                                          \
    X(top_8, top_8, own, 1, 1, 0)                                                                                      \
    X(top_16, top_16, own, 2, 1, 0)                                                                                    \
    X(top_32, top_32, own, 4, 1, 0)                                                                                    \
    X(top_64, top_64, own, 8, 1, 0)                                                                                    \
    X(span_8, span_8, own, 1, 1, 0)                                                                                    \
    X(span_16, span_16, own, 2, 1, 0)                                                                                  \
    X(span_32, span_32, own, 4, 1, 0)                                                                                  \
    X(span_64, span_64, own, 8, 1, 0)                                                                                  \
    X(max_f32, max_f32, own, 4, 1, 0)                                                                                  \
    X(max_f64, max_f64, own, 8, 1, 0)                                                                                  \
    X(min_f32, min_f32, own, 4, 1, 0)                                                                                  \
    X(min_f64, min_f64, own, 8, 1, 0)                                                                                  \
    X(rank_16, top_16, rank_16, 2, 1, 0)                                                                               \
    X(rank_32, top_32, rank_32, 4, 1, 0)                                                                               \
    X(rank_64, top_64, rank_64, 8, 1, 0)                                                                               \
    X(ends_8, span_8, ends_8, 1, 1, 0)                                                                                 \
    X(ends_16, span_16, ends_16, 2, 1, 0)                                                                              \
    X(ends_32, span_32, ends_32, 4, 1, 0)                                                                              \
    X(ends_64, span_64, ends_64, 8, 1, 0)

#define TR_INDEX_KERNELS(X)                                                                                            \
    X(first_8, first_8, own, 1, 1, 0)                                                                                  \
    X(first_16, first_16, own, 2, 1, 0)                                                                                \
    X(first_32, first_32, own, 4, 1, 0)                                                                                \
    X(first_64, first_64, own, 8, 1, 0)                                                                                \
    X(first_f32, first_f32, own, 4, 1, 0)                                                                              \
    X(first_f64, first_f64, own, 8, 1, 0)                                                                              \
    X(top_128, top_128, own, 8, 1, 0)                                                                                  \
    X(contender_bool, first_8, contender_bool, 1, 1, 0)                                                                \
    X(contender_16, first_16, contender_16, 2, 1, 0)                                                                   \
    X(contender_32, first_32, contender_32, 4, 1, 0)                                                                   \
    X(contender_64, first_64, contender_64, 8, 1, 0)                                                                   \
    X(masked_contender_bool, first_8, masked_contender_bool, 1, 1, TR_MASKED)                                          \
    X(masked_contender_16, first_16, masked_contender_16, 2, 1, TR_MASKED)                                             \
    X(masked_contender_32, first_32, masked_contender_32, 4, 1, TR_MASKED)                                             \
    X(masked_contender_64, first_64, masked_contender_64, 8, 1, TR_MASKED)                                             \
    X(masked_key_8, first_16, masked_key_8, 1, 1, TR_MASKED)                                                           \
    X(masked_key_16, first_32, masked_key_16, 2, 1, TR_MASKED)                                                         \
    X(masked_key_32, first_64, masked_key_32, 4, 1, TR_MASKED)

#define TR_SEARCH_KERNELS(X)                                                                                           \
    X(search_bool, first_64, bools, 1, 1, TR_SEARCHES)                                                                 \
    X(search_8, first_64, integers, 1, 1, TR_SEARCHES)                                                                 \
    X(search_16, first_64, integers, 2, 1, TR_SEARCHES)                                                                \
    X(search_32, first_64, integers, 4, 1, TR_SEARCHES)                                                                \
    X(search_64, first_64, integers, 8, 1, TR_SEARCHES)                                                                \
    X(search_half, first_64, halves, 2, 1, TR_SEARCHES)                                                                \
    X(search_f32, first_64, floats, 4, 1, TR_SEARCHES)                                                                 \
    X(search_f64, first_64, floats, 8, 1, TR_SEARCHES) \
    X(masked_search_f32, first_64, floats, 4, 1, TR_SEARCHES | TR_MASKED) \
    X(masked_search_f64, first_64, floats, 8, 1, TR_SEARCHES | TR_MASKED)

#define TR_NORM_KERNELS(X)                                                                                             \
    X(square_f16, add_f32, square_f16, 2, 1, 0)                                                                        \
    X(square_bf16, add_f32, square_bf16, 2, 1, 0)                                                                      \
    X(square_f32, add_f32, square_f32, 4, 1, 0)                                                                        \
    X(square_f64, add_f64, square_f64, 8, 1, 0)                                                                        \
    X(square_i8, add_f64, square_i8, 1, 1, 0)                                                                          \
    X(square_u8, add_f64, square_u8, 1, 1, 0)                                                                          \
    X(square_i16, add_f64, square_i16, 2, 1, 0)                                                                        \
    X(square_u16, add_f64, square_u16, 2, 1, 0)                                                                        \
    X(square_i32, add_f64, square_i32, 4, 1, 0)                                                                        \
    X(square_u32, add_f64, square_u32, 4, 1, 0)

#define TR_LOGSUMEXP_KERNELS(X)                                                                                        \
    X(terms_f32, add_pair_f32, terms_f32, 4, 1, 0)                                                                     \
    X(terms_f64, add_pair_f64, terms_f64, 8, 1, 0)

#define TR_VARIANCE_KERNELS(X)                                                                                         \
    X(add_pair_f32, add_pair_f32, own, 4, 1, 0)                                                                        \
    X(add_pair_f64, add_pair_f64, own, 8, 1, 0)                                                                        \
    X(add_counted_pair_f32, add_counted_pair_f32, own, 4, 1, 0)                                                        \
    X(add_counted_pair_f64, add_counted_pair_f64, own, 8, 1, 0)                                                        \
    X(add_scaled_moments_f32, add_scaled_moments_f32, own, 4, 1, 0)                                                    \
    X(add_scaled_moments_f64, add_scaled_moments_f64, own, 8, 1, 0)                                                    \
    X(spread_f16, add_f32, spread_f16, 2, 1, TR_SHIFTED)                                                               \
    X(spread_bf16, add_f32, spread_bf16, 2, 1, TR_SHIFTED)                                                             \
    X(spread_f32, add_f32, spread_f32, 4, 1, TR_SHIFTED)                                                               \
    X(spread_f64, add_f64, spread_f64, 8, 1, TR_SHIFTED)                                                               \
    X(nanspread_f32, add_f32, nanspread_f32, 4, 1, TR_SHIFTED)                                                         \
    X(nanspread_f64, add_f64, nanspread_f64, 8, 1, TR_SHIFTED)                                                         \
    X(moments_f16, add_pair_f32, moments_f16, 2, 1, TR_SHIFTED)                                                        \
    X(moments_bf16, add_pair_f32, moments_bf16, 2, 1, TR_SHIFTED)                                                      \
    X(moments_f32, add_pair_f32, moments_f32, 4, 1, TR_SHIFTED)                                                        \
    X(moments_f64, add_pair_f64, moments_f64, 8, 1, TR_SHIFTED)                                                        \
    X(nanmoments_f16, add_pair_f32, nanmoments_f16, 2, 1, TR_SHIFTED)                                                  \
    X(nanmoments_bf16, add_pair_f32, nanmoments_bf16, 2, 1, TR_SHIFTED)                                                \
    X(nanmoments_f32, add_pair_f32, nanmoments_f32, 4, 1, TR_SHIFTED)                                                  \
    X(nanmoments_f64, add_pair_f64, nanmoments_f64, 8, 1, TR_SHIFTED)                                                  \
    X(counted_moments_f32, add_counted_pair_f32, counted_moments_f32, 4, 1, TR_SHIFTED)                                \
    X(counted_moments_f64, add_counted_pair_f64, counted_moments_f64, 8, 1, TR_SHIFTED)                                \
    X(scaled_moments_f16, add_scaled_moments_f32, scaled_moments_f16, 2, 1, TR_SHIFTED)                                \
    X(scaled_moments_bf16, add_scaled_moments_f32, scaled_moments_bf16, 2, 1, TR_SHIFTED)                              \
    X(scaled_moments_f32, add_scaled_moments_f32, scaled_moments_f32, 4, 1, TR_SHIFTED)                                \
    X(scaled_moments_f64, add_scaled_moments_f64, scaled_moments_f64, 8, 1, TR_SHIFTED)

#define TR_INTEGER_VARIANCE_KERNELS(X)                                                                                 \
    X(add_powers_32, add_powers_32, own, 4, 1, 0)                                                                      \
    X(add_powers_64, add_powers_64, own, 8, 1, 0)                                                                      \
    X(add_powers_96, add_powers_96, own, 8, 1, 0)                                                                      \
    X(add_low_powers, add_low_powers, own, 8, 1, 0)                                                                    \
    X(add_split_powers, add_split_powers, own, 8, 1, 0)                                                                \
    X(add_powers_192, add_powers_192, own, 8, 1, 0)                                                                    \
    X(powers_i8, add_powers_32, powers_i8, 1, 1, 0)                                                                    \
    X(powers_u8, add_powers_32, powers_u8, 1, 1, 0)                                                                    \
    X(powers_i16, add_powers_64, powers_i16, 2, 1, 0)                                                                  \
    X(powers_u16, add_powers_64, powers_u16, 2, 1, 0)                                                                  \
    X(powers_i32, add_powers_96, powers_i32, 4, 1, 0)                                                                  \
    X(powers_u32, add_powers_96, powers_u32, 4, 1, 0)                                                                  \
    X(powers_i64, add_split_powers, powers_i64, 8, 1, 0)                                                               \
    X(powers_u64, add_split_powers, powers_u64, 8, 1, 0)                                                               \
    X(low_powers_i64, add_low_powers, low_powers_i64, 8, 1, 0)                                                         \
    X(low_powers_u64, add_low_powers, low_powers_u64, 8, 1, 0)                                                         \
    X(widen_powers_32, add_powers_64, widen_powers_32, 4, 2, 0)                                                        \
    X(widen_powers_64, add_powers_192, widen_powers_64, 8, 2, 0)                                                       \
    X(widen_split_powers, add_powers_192, widen_split_powers, 8, 6, 0)                                                 \
    X(widen_powers_96, add_powers_192, widen_powers_96, 8, 3, 0)

#define TR_KERNELS(X)                                                                                                  \
    TR_SUM_KERNELS(X)                                                                                                  \
    TR_NAN_SUM_KERNELS(X)                                                                                              \
    TR_INTEGER_SUM_KERNELS(X)                                                                                          \
    TR_PRODUCT_KERNELS(X)                                                                                              \
    TR_EXTREME_KERNELS(X)                                                                                              \
    TR_INDEX_KERNELS(X)                                                                                                \
    TR_SEARCH_KERNELS(X)                                                                                               \
    TR_NORM_KERNELS(X)                                                                                                 \
    TR_LOGSUMEXP_KERNELS(X)                                                                                            \
    TR_VARIANCE_KERNELS(X)                                                                                             \
    TR_INTEGER_VARIANCE_KERNELS(X)
// clang-format on

#endif
