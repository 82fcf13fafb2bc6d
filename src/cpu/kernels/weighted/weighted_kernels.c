/* Compiles the weighted loops for the commonest types. Any other is staged, as is every type in the portable build. */
#include "cpu/kernels/weighted/columns.h"
#include "cpu/kernels/weighted/rows.h"
#include "cpu/simd/integers.h"

#if VEC_NATIVE
LOAD(F16, plain(vec_load_f16(p)))
LOAD(F32, plain(vec_load(p)))
LOAD(F32_AS_F64, plain(vec_load_f32_as_f64(p)))
LOAD(F64, plain(vec_load(p)))
LOAD(U8, plain(vec_load_integers_as_f64(p, 1, false)))
LOAD(I16, plain(vec_load_integers_as_f64(p, 2, true)))
LOAD(U16, plain(vec_load_integers_as_f64(p, 2, false)))
LOAD(I32, plain(vec_load_integers_as_f64(p, 4, true)))

/* X(element, its bytes, accumulator, terms) */
// clang-format off
#define OF_ANY(X, element, bytes, bits)                                                                                  \
    X(element, bytes, add_f##bits, PRODUCTS) X(element, bytes, add_pair_f##bits, PAIRS)
#define OF_FLOATS(X, element, bytes, bits)                                                                               \
    OF_ANY(X, element, bytes, bits) X(element, bytes, add_pair_f##bits, PAIRS_OF_NUMBERS)
#define WEIGHTED_KERNELS(X)                                                                                            \
    OF_FLOATS(X, F32, 4, 32) OF_FLOATS(X, F32_AS_F64, 4, 64) OF_FLOATS(X, F64, 8, 64)                                  \
    OF_ANY(X, F16, 2, 32) OF_ANY(X, U8, 1, 64) OF_ANY(X, I16, 2, 64) OF_ANY(X, U16, 2, 64) OF_ANY(X, I32, 4, 64)
// clang-format on
#else
#define WEIGHTED_KERNELS(X)
#endif

#define DEFINE_WEIGHTED(element, bytes, sums, terms)                                                                   \
    static const weigher weigher_##element##_##terms = {                                                               \
        {.accumulator = &accumulator_##sums, .load = load_##element, .input_bytes = (bytes)},                          \
        TR_##terms == TR_PAIRS_OF_NUMBERS};                                                                            \
    static void weigh_columns_##element##_##terms(const tr_weighted_tile *tile)                                        \
    {                                                                                                                  \
        weigh_columns(&weigher_##element##_##terms, tile);                                                             \
    }                                                                                                                  \
    static void weigh_rows_##element##_##terms(const tr_weighted_tile *tile)                                           \
    {                                                                                                                  \
        weigh_rows(&weigher_##element##_##terms, tile);                                                                \
    }                                                                                                                  \
    static const tr_weighted_kernel kernel_##element##_##terms = {weigh_columns_##element##_##terms,                   \
                                                                  weigh_rows_##element##_##terms};
WEIGHTED_KERNELS(DEFINE_WEIGHTED)

#define ENTRY(element, bytes, sums, terms) [TR_WEIGHS_##element][TR_##terms] = &kernel_##element##_##terms,
const tr_weighted_loops ISA_NAME(tr_weighted) = {{[TR_NO_WEIGHTED_ELEMENT] = {NULL}, WEIGHTED_KERNELS(ENTRY)}};
