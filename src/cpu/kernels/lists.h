/* The lists from which every kernel, and the planner's knowledge of it, is generated. */
#ifndef TR_CPU_KERNELS_LISTS_H
#define TR_CPU_KERNELS_LISTS_H

enum {
    TR_ORDERED = 1,      /* must follow the summation order */
    TR_RARE = 2,         /* a rescue: gets compact code, not the fastest */
    TR_ENDS_AT_ZERO = 4, /* a state of 0 can never change again */
    TR_KEYED = 8,        /* the largest key; above a limit that the caller sets, no result can change again */
    TR_CAN_END_EARLY = TR_ENDS_AT_ZERO | TR_KEYED
};

/* An algebra is a state and a way to merge two of them. A state has 1 to TR_MAX_PLANES planes with lanes of one
 * size; buffers hold each plane as its own array. Planes after the first start from 0.
 *
 * X(name, lane bytes, planes, identity, traits) */
#define TR_ALGEBRAS(X)                                                                                                 \
    X(add_f32, 4, 1, 0x80000000, TR_ORDERED)                                                                           \
    X(add_f64, 8, 1, 0x8000000000000000, TR_ORDERED)                                                                   \
    X(add_scaled_f32, 4, 2, 0x80000000, TR_ORDERED | TR_RARE)                                                          \
    X(add_scaled_f64, 8, 2, 0x8000000000000000, TR_ORDERED | TR_RARE)                                                  \
    X(mul_f32, 4, 1, 0x3f800000, TR_ORDERED)                                                                           \
    X(mul_f64, 8, 1, 0x3ff0000000000000, TR_ORDERED)                                                                   \
    X(mul_split_f32, 4, 3, 0x3f800000, TR_ORDERED | TR_RARE)                                                           \
    X(mul_split_f64, 8, 2, 0x3ff0000000000000, TR_ORDERED | TR_RARE)                                                   \
    X(add_i8, 1, 1, 0, 0)                                                                                              \
    X(add_i16, 2, 1, 0, 0)                                                                                             \
    X(add_i32, 4, 1, 0, 0)                                                                                             \
    X(add_i64, 8, 1, 0, 0)                                                                                             \
    X(add_i128, 8, 2, 0, 0)                                                                                            \
    X(mul_i64, 8, 1, 1, TR_ENDS_AT_ZERO)                                                                               \
    X(top_8, 1, 1, 0x80, TR_KEYED)                                                                                     \
    X(top_16, 2, 1, 0x8000, TR_KEYED)                                                                                  \
    X(top_32, 4, 1, 0x80000000, TR_KEYED)                                                                              \
    X(top_64, 8, 1, 0x8000000000000000, TR_KEYED)                                                                      \
    X(max_f32, 4, 1, 0xff800000, 0)                                                                                    \
    X(max_f64, 8, 1, 0xfff0000000000000, 0)                                                                            \
    X(min_f32, 4, 1, 0x7f800000, 0)                                                                                    \
    X(min_f64, 8, 1, 0x7ff0000000000000, 0)

/* A family is the kernels of one algebra on one kind of input. Each algebra is the family that reads its own states;
 * these are the others. Narrow integer sums start in lanes twice as wide, and move to wider ones as they fill.
 *
 * X(name, algebra, load, input bytes) */
#define TR_LOADING_FAMILIES(X)                                                                                         \
    X(sum_f16, add_f32, f16, 2)                                                                                        \
    X(sum_bf16, add_f32, bf16, 2)                                                                                      \
    X(sum_f32_in_f64, add_f64, f32_as_f64, 4)                                                                          \
    X(sum_scaled_bf16, add_scaled_f32, scaled_bf16, 2)                                                                 \
    X(sum_scaled_f32, add_scaled_f32, scaled_f32, 4)                                                                   \
    X(sum_scaled_f32_in_f64, add_scaled_f64, scaled_f32_as_f64, 4)                                                     \
    X(sum_scaled_f64, add_scaled_f64, scaled_f64, 8)                                                                   \
    X(prod_f16, mul_f32, f16, 2)                                                                                       \
    X(prod_bf16, mul_f32, bf16, 2)                                                                                     \
    X(prod_leafwise_f16, mul_split_f32, f16, 2)                                                                        \
    X(prod_leafwise_bf16, mul_split_f32, bf16, 2)                                                                      \
    X(prod_leafwise_f32, mul_split_f32, bits, 4)                                                                       \
    X(prod_leafwise_f64, mul_split_f64, bits, 8)                                                                       \
    X(prod_split_f16, mul_split_f32, split_f16, 2)                                                                     \
    X(prod_split_bf16, mul_split_f32, split_bf16, 2)                                                                   \
    X(prod_split_f32, mul_split_f32, split_f32, 4)                                                                     \
    X(prod_split_f64, mul_split_f64, split_f64, 8)                                                                     \
    X(sum_bool, add_i8, truth, 1)                                                                                      \
    X(sum_i8, add_i16, i8_as_16, 1)                                                                                    \
    X(sum_u8, add_i16, u8_as_16, 1)                                                                                    \
    X(sum_i16, add_i32, i16_as_32, 2)                                                                                  \
    X(sum_u16, add_i32, u16_as_32, 2)                                                                                  \
    X(sum_i32, add_i64, i32_as_64, 4)                                                                                  \
    X(sum_u32, add_i64, u32_as_64, 4)                                                                                  \
    X(sum_i64, add_i128, i64_as_128, 8)                                                                                \
    X(sum_u64, add_i128, bits, 8)                                                                                      \
    X(prod_i8, mul_i64, i8_as_64, 1)                                                                                   \
    X(prod_u8, mul_i64, u8_as_64, 1)                                                                                   \
    X(prod_i16, mul_i64, i16_as_64, 2)                                                                                 \
    X(prod_u16, mul_i64, u16_as_64, 2)                                                                                 \
    X(prod_i32, mul_i64, i32_as_64, 4)                                                                                 \
    X(prod_u32, mul_i64, u32_as_64, 4)                                                                                 \
    X(max_half, top_16, max_half, 2)                                                                                   \
    X(min_half, top_16, min_half, 2)

/* A step maps elements one by one. Chains of them cast input, apply masks and turn states into results. */
// clang-format off
#define TR_STEPS(X)                                                                                                    \
    X(bool_to_i32) X(i8_to_i32) X(u8_to_i32) X(i16_to_i32) X(u16_to_i32)                                               \
    X(i8_to_i64) X(i16_to_i64) X(i32_to_i64) X(u32_to_i64)                                                             \
    X(i32_to_i8) X(i32_to_i16) X(i64_to_i32)                                                                           \
    X(truth_8) X(truth_16) X(truth_32) X(truth_64) X(truth_f64)                                                        \
    X(i32_to_f32) X(i32_to_f64) X(i64_to_f32) X(i64_to_f64) X(u64_to_f32) X(u64_to_f64) X(i128_to_f64)                 \
    X(f16_to_f32) X(bf16_to_f32) X(f32_to_f16) X(f32_to_bf16) X(f32_to_f64) X(f64_to_f32) X(f64_to_odd_f32)            \
    X(f64_to_i64)                                                                                                      \
    X(mask_8) X(mask_16) X(mask_32) X(mask_64)                                                                         \
    X(total_f32) X(total_f64) X(mean_f32) X(mean_f32_in_f64) X(mean_f64) X(mean_i16) X(mean_i32)                       \
    X(unscale_f32) X(unscale_f64) X(join_f32) X(join_f64)                                                              \
    X(unkey_8) X(unkey_16) X(unkey_32) X(unkey_64) X(unkey_f16) X(unkey_bf16)                                          \
    X(key_truth_8) X(key_truth_16) X(key_truth_32) X(key_truth_64)
// clang-format on

#endif
