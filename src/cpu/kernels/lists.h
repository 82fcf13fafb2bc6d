/* The lists from which every kernel, and the planner's knowledge of it, is generated. */
#ifndef TR_CPU_KERNELS_LISTS_H
#define TR_CPU_KERNELS_LISTS_H

enum {
    TR_ORDERED = 1,      /* must follow the summation order */
    TR_RARE = 2,         /* a rescue: gets compact code, not the fastest */
    TR_ENDS_AT_ZERO = 4, /* a state of 0 can never change again */
    TR_KEYED = 8,        /* the largest key; above a limit that the caller sets, no result can change again */
    TR_POSITIONS = 16,   /* plane 1 is the row that the key came from, so rows must merge in their order */
    TR_TWIN = 32,        /* plane 1 has the identity of plane 0 */
    TR_CENTRED = 64,     /* of a family: measures its input from centres */
    TR_SELECTS = 128,    /* a float maximum or minimum */
    TR_IDEMPOTENT = TR_KEYED | TR_POSITIONS | TR_TWIN | TR_SELECTS, /* a second copy of an element changes nothing */
    TR_CAN_END_EARLY = TR_ENDS_AT_ZERO | TR_KEYED
};

/* An algebra is a state and a way to merge two of them. A state has 1 to TR_MAX_PLANES planes with lanes of one
 * size; buffers hold each plane as its own array. Planes after the first start from 0, unless they are twins.
 *
 * X(name, lane bytes, planes, identity, traits) */
#define TR_ALGEBRAS(X)                                                                                                 \
    X(add_f32, 4, 1, 0x80000000, TR_ORDERED)                                                                           \
    X(add_f64, 8, 1, 0x8000000000000000, TR_ORDERED)                                                                   \
    X(add_counted_f32, 4, 2, 0x80000000, TR_ORDERED)                                                                   \
    X(add_counted_f64, 8, 2, 0x8000000000000000, TR_ORDERED)                                                           \
    X(add_scaled_f32, 4, 3, 0x80000000, TR_ORDERED | TR_RARE)                                                          \
    X(add_scaled_f64, 8, 3, 0x8000000000000000, TR_ORDERED | TR_RARE)                                                  \
    X(add_pair_f32, 4, 2, 0, TR_ORDERED)                                                                               \
    X(add_pair_f64, 8, 2, 0, TR_ORDERED)                                                                               \
    X(add_scaled_moments_f32, 4, 5, 0, TR_ORDERED | TR_RARE)                                                           \
    X(add_scaled_moments_f64, 8, 5, 0, TR_ORDERED | TR_RARE)                                                           \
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
    X(max_f32, 4, 1, 0xff800000, TR_SELECTS)                                                                           \
    X(max_f64, 8, 1, 0xfff0000000000000, TR_SELECTS)                                                                   \
    X(min_f32, 4, 1, 0x7f800000, TR_SELECTS)                                                                           \
    X(min_f64, 8, 1, 0x7ff0000000000000, TR_SELECTS)

/* A family is the kernels of one algebra on one kind of input. Each algebra is the family that reads its own states;
 * these are the others. Narrow integer sums start in lanes twice as wide, and move to wider ones as they fill.
 *
 * X(name, algebra, load, input bytes) */
// clang-format off
#define TR_FOR_WIDE_FLOATS(X, name, algebra)                                                                           \
    X(name##_bf16, algebra##_f32, name##_bf16, 2)                                                                      \
    X(name##_f32, algebra##_f32, name##_f32, 4)                                                                        \
    X(name##_f64, algebra##_f64, name##_f64, 8)
#define TR_FOR_FLOATS(X, name, algebra) X(name##_f16, algebra##_f32, name##_f16, 2) TR_FOR_WIDE_FLOATS(X, name, algebra)
#define TR_FOR_FLOATS_AS_F64(X, name, algebra)                                                                         \
    X(name##_f16, algebra, name##_f16, 2) X(name##_bf16, algebra, name##_bf16, 2)                                      \
    X(name##_f32, algebra, name##_f32, 4) X(name##_f64, algebra, name##_f64, 8)
#define TR_FOR_WIDE_LANES(X, name, algebra)                                                                            \
    X(name##_16, algebra##16, name##_16, 2) X(name##_32, algebra##32, name##_32, 4) X(name##_64, algebra##64, name##_64, 8)
// clang-format on

/* No sum of float16 values can leave the range of float32. */
#define TR_LOADING_FAMILIES(X)                                                                                         \
    X(sum_f16, add_f32, f16, 2)                                                                                        \
    X(sum_bf16, add_f32, bf16, 2)                                                                                      \
    X(sum_f32_in_f64, add_f64, f32_as_f64, 4)                                                                          \
    X(scaled_f32_in_f64, add_scaled_f64, scaled_f32_as_f64, 4)                                                         \
    X(prod_f16, mul_f64, f16_as_f64, 2)                                                                                \
    X(prod_bf16, mul_f64, bf16_as_f64, 2)                                                                              \
    X(prod_f32, mul_f64, f32_as_f64, 4)                                                                                \
    TR_FOR_FLOATS(X, filtered, add)                                                                                    \
    TR_FOR_FLOATS(X, counted, add_counted)                                                                             \
    TR_FOR_WIDE_FLOATS(X, scaled, add_scaled)                                                                          \
    TR_FOR_FLOATS(X, square, add)                                                                                      \
    X(terms_f32, add_pair_f32, terms_f32, 4)                                                                           \
    X(terms_f64, add_pair_f64, terms_f64, 8)                                                                           \
    TR_FOR_FLOATS_AS_F64(X, factor, mul_f64)                                                                           \
    TR_FOR_FLOATS_AS_F64(X, leafwise, mul_split_f64)                                                                   \
    TR_FOR_FLOATS_AS_F64(X, leafwise_factor, mul_split_f64)                                                            \
    TR_FOR_FLOATS_AS_F64(X, split, mul_split_f64)                                                                      \
    TR_FOR_WIDE_LANES(X, nonzero, add_i)                                                                               \
    TR_FOR_WIDE_LANES(X, rank, top_)                                                                                   \
    TR_FOR_WIDE_LANES(X, contender, first_)                                                                            \
    TR_FOR_WIDE_LANES(X, ends, span_)                                                                                  \
    X(ends_8, span_8, ends_8, 1)                                                                                       \
    X(contender_bool, first_8, contender_bool, 1)                                                                      \
    X(sum_bool, add_i8, truth, 1)                                                                                      \
    X(sum_i8, add_i16, i8_as_16, 1)                                                                                    \
    X(sum_u8, add_i16, u8_as_16, 1)                                                                                    \
    X(sum_i16, add_i32, i16_as_32, 2)                                                                                  \
    X(sum_u16, add_i32, u16_as_32, 2)                                                                                  \
    X(sum_i32, add_i64, i32_as_64, 4)                                                                                  \
    X(sum_u32, add_i64, u32_as_64, 4)                                                                                  \
    X(sum_i64, add_i128, i64_as_128, 8)                                                                                \
    X(sum_u64, add_i128, bits, 8)                                                                                      \
    X(square_i8, add_f64, square_i8, 1)                                                                                \
    X(square_u8, add_f64, square_u8, 1)                                                                                \
    X(square_i16, add_f64, square_i16, 2)                                                                              \
    X(square_u16, add_f64, square_u16, 2)                                                                              \
    X(square_i32, add_f64, square_i32, 4)                                                                              \
    X(square_u32, add_f64, square_u32, 4)                                                                              \
    X(powers_i8, add_powers_32, powers_i8, 1)                                                                          \
    X(powers_u8, add_powers_32, powers_u8, 1)                                                                          \
    X(powers_i16, add_powers_64, powers_i16, 2)                                                                        \
    X(powers_u16, add_powers_64, powers_u16, 2)                                                                        \
    X(powers_i32, add_powers_96, powers_i32, 4)                                                                        \
    X(powers_u32, add_powers_96, powers_u32, 4)                                                                        \
    X(powers_i64, add_powers_192, powers_i64, 8)                                                                       \
    X(powers_u64, add_powers_192, powers_u64, 8)                                                                       \
    X(low_powers_i64, add_low_powers, low_powers_i64, 8)                                                               \
    X(low_powers_u64, add_low_powers, low_powers_u64, 8)                                                               \
    X(prod_i8, mul_i64, i8_as_64, 1)                                                                                   \
    X(prod_u8, mul_i64, u8_as_64, 1)                                                                                   \
    X(prod_i16, mul_i64, i16_as_64, 2)                                                                                 \
    X(prod_u16, mul_i64, u16_as_64, 2)                                                                                 \
    X(prod_i32, mul_i64, i32_as_64, 4)                                                                                 \
    X(prod_u32, mul_i64, u32_as_64, 4)

/* The same, for families that subtract a centre as they load. */
#define TR_CENTRED_FAMILIES(X)                                                                                         \
    TR_FOR_FLOATS(X, spread, add)                                                                                      \
    TR_FOR_FLOATS(X, moments, add_pair)                                                                                \
    TR_FOR_FLOATS(X, nanmoments, add_pair)                                                                             \
    TR_FOR_FLOATS(X, scaled_moments, add_scaled_moments)

/* The same, for families that read states of several planes into a wider algebra. The count of those planes follows. */
#define TR_WIDENING_FAMILIES(X)                                                                                        \
    X(widen_powers_32, add_powers_64, widen_powers_32, 4, 2)                                                           \
    X(widen_powers_64, add_powers_192, widen_powers_64, 8, 2)                                                          \
    X(widen_powers_96, add_powers_192, widen_powers_96, 8, 3)

/* A step maps elements one by one. Chains of them prepare input and turn states into results. Steps that differ only
 * in size or type follow each other, so that one can be chosen by adding. */
// clang-format off
#define TR_BY_SIZE(X, name) X(name##_8) X(name##_16) X(name##_32) X(name##_64)
#define TR_BY_FLOAT(X, name) X(name##_f32) X(name##_f64)
#define TR_STEPS(X)                                                                                                    \
    X(bool_to_i32) X(i8_to_i32) X(u8_to_i32) X(i16_to_i32) X(u16_to_i32)                                               \
    X(i8_to_i64) X(i16_to_i64) X(i32_to_i64) X(u32_to_i64)                                                             \
    X(i32_to_i8) X(i32_to_i16) X(i64_to_i32) TR_BY_SIZE(X, truth) X(truth_f64)                                         \
    X(i32_to_f32) X(i32_to_f64) X(i64_to_f32) X(i64_to_f64) X(u64_to_f32) X(u64_to_f64) X(i128_to_f64)                 \
    X(f16_to_f32) X(bf16_to_f32) X(f32_to_f16) X(f32_to_bf16) X(f32_to_f64) X(f64_to_f32) X(f64_to_odd_f32)            \
    X(f64_to_i64)                                                                                                      \
                                                                                                                       \
    TR_BY_SIZE(X, mask) TR_BY_SIZE(X, magnitude) TR_BY_SIZE(X, unsigned) X(fill_nan) X(is_number)                      \
    TR_BY_SIZE(X, mask_with_nan) X(deviation_i64) X(deviation_u64) TR_BY_FLOAT(X, exp)                                 \
                                                                                                                       \
    TR_BY_FLOAT(X, total) TR_BY_FLOAT(X, mean) X(mean_f32_in_f64) X(mean_i16) X(mean_i32) TR_BY_FLOAT(X, count)        \
    TR_BY_FLOAT(X, unscale) X(join) X(product_f32) TR_BY_FLOAT(X, root) TR_BY_FLOAT(X, logsumexp)                      \
    X(degrees_of_freedom) TR_BY_FLOAT(X, check_offset) TR_BY_FLOAT(X, correct) TR_BY_FLOAT(X, unscale_moments)         \
    TR_BY_FLOAT(X, unscale_root) TR_BY_FLOAT(X, recentre) TR_BY_FLOAT(X, recentre_scaled)                              \
    X(numerator_32) X(numerator_64) X(numerator_96) X(numerator_low) X(numerator_192) X(divide_numerator)              \
    TR_BY_SIZE(X, unkey) TR_BY_SIZE(X, key_truth) TR_BY_SIZE(X, unrank) TR_BY_SIZE(X, spread_nan)                      \
    TR_BY_SIZE(X, locate) TR_BY_FLOAT(X, locate) X(locate_narrowly_8) X(locate_narrowly_16) \
    X(index_32) X(index_64) X(index_128) TR_BY_SIZE(X, row)
// clang-format on

#endif
