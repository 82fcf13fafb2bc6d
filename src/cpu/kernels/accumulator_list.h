/* The list of accumulators, and the traits of accumulators and loads. */
#ifndef TR_CPU_KERNELS_ACCUMULATOR_LIST_H
#define TR_CPU_KERNELS_ACCUMULATOR_LIST_H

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
    TR_COMMON = 512,  /* It is quick and much used, so it gets more variants of the loops. */
    TR_SELDOM = 2048, /* It is seldom used, or takes little of the time, so it gets compact code as rescues do. */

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
// clang-format on

#endif
