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

/* The fold loop is that of plain kernels. Its load finds the weights where a masked kernel's would find the mask. */
INLINE __attribute__((unused)) state weigh_folded(const weigher *f, const char *p, key k)
{
    return weigh(f, load_elements(f, p), vec_load((const char *)k.mask_base)); // NOLINT(performance-no-int-to-ptr)
}

INLINE __attribute__((unused)) void fold_weighted(const kernel *f, const tr_fold *fold, const char *elements,
                                                  const char *weights, int64_t vectors, tr_states target)
{
    static const tr_key no_key;
    const tr_source source = {
        .data = elements, .key = &no_key, .ahead = TR_STREAM_LEAF_BYTES, .mask_base = (uintptr_t)weights};
    fold_vectors(f, fold, &source, vectors, target);
}

#define DEFINE_STORE(sums)                                                                                             \
    static __attribute__((unused)) void store_##sums(vec *states, int64_t rows, int vectors, bool keeps_lanes,         \
                                                     tr_states target)                                                 \
    {                                                                                                                  \
        static const kernel own = {.accumulator = &accumulator_##sums};                                                \
        store_rows(&own, states, rows, vectors, keeps_lanes, target);                                                  \
    }
DEFINE_STORE(add_f32)
DEFINE_STORE(add_f64)
DEFINE_STORE(add_pair_f32)
DEFINE_STORE(add_pair_f64)

#define DEFINE_LEAF(name, suffix, form, height)                                                                        \
    static void leaf_##name##_##suffix(const weighted_leaf *at)                                                        \
    {                                                                                                                  \
        weigh_leaf(&weigher_##name, at, form, height);                                                                 \
    }

#define DEFINE_TILE_LOOP(name, loop, first_argument)                                                                   \
    static void loop##_##name(const tr_weighted_tile *tile)                                                            \
    {                                                                                                                  \
        loop(first_argument, tile);                                                                                    \
    }

/* Pairs without NaNs come with few results or with weights that vary, and so seldom with short rows. */
#define TAKES_SHORT_ROWS(element, terms)                                                                               \
    (TR_##terms != TR_PAIRS && TR_WEIGHS_##element != TR_WEIGHS_F16 && TR_WEIGHS_##element <= TR_WEIGHS_U8)

#define DEFINE_NAMED(name, element, bytes, sums, terms)                                                                \
    static const weigher weigher_##name = {                                                                            \
        {.accumulator = &accumulator_##sums, .load = load_##element, .input_bytes = (bytes)},                          \
        TR_##terms == TR_PAIRS_OF_NUMBERS,                                                                             \
        TAKES_SHORT_ROWS(element, terms)};                                                                             \
    DEFINE_LEAF(name, one, ONE_WEIGHT, TR_LEAF_ROWS)                                                                   \
    DEFINE_LEAF(name, per_column, WEIGHT_PER_COLUMN, TR_LEAF_ROWS)                                                     \
    DEFINE_LEAF(name, per_lane, WEIGHT_PER_LANE, TR_LEAF_ROWS)                                                         \
    DEFINE_LEAF(name, two, ONE_WEIGHT, 2)                                                                              \
    DEFINE_LEAF(name, four, ONE_WEIGHT, 4)                                                                             \
    static const leaf_loops leaves_##name = {&weigher_##name,                                                          \
                                             {leaf_##name##_one, leaf_##name##_per_column, leaf_##name##_per_lane},    \
                                             leaf_##name##_two,                                                        \
                                             leaf_##name##_four};                                                      \
    DEFINE_TILE_LOOP(name, weigh_columns, &leaves_##name)                                                              \
    DEFINE_TILE_LOOP(name, weigh_narrow, &leaves_##name)                                                               \
    static void row_leaves_##name(const row_group *group, int64_t leaves)                                              \
    {                                                                                                                  \
        weigh_row_leaves(&weigher_##name, group, leaves);                                                              \
    }                                                                                                                  \
    static void row_ends_##name(const row_group *group, const row_end *end, vec *target)                               \
    {                                                                                                                  \
        weigh_row_ends(&weigher_##name, group, end, target);                                                           \
    }                                                                                                                  \
    static const row_loops rows_##name = {&weigher_##name, row_leaves_##name, row_ends_##name, store_##sums};          \
    DEFINE_TILE_LOOP(name, weigh_rows, &rows_##name)                                                                   \
    LOAD(name, weigh_folded(&weigher_##name, p, k))                                                                    \
    static const kernel folded_##name = {                                                                              \
        .accumulator = &accumulator_##sums, .load = load_##name, .input_bytes = (bytes)};                              \
    static void fold_##name(const tr_fold *fold, const char *elements, const char *weights, int64_t vectors,           \
                            tr_states to)                                                                              \
    {                                                                                                                  \
        fold_weighted(&folded_##name, fold, elements, weights, vectors, to);                                           \
    }                                                                                                                  \
    static const tr_weighted_kernel kernel_##name = {weigh_columns_##name, weigh_narrow_##name, weigh_rows_##name,     \
                                                     TR_##terms == TR_PAIRS ? NULL : fold_##name};
#define DEFINE_WEIGHTED(element, bytes, sums, terms) DEFINE_NAMED(element##_##terms, element, bytes, sums, terms)
WEIGHTED_KERNELS(DEFINE_WEIGHTED)

#define ENTRY(element, bytes, sums, terms) [TR_WEIGHS_##element][TR_##terms] = &kernel_##element##_##terms,
const tr_weighted_loops ISA_NAME(tr_weighted) = {{[TR_NO_WEIGHTED_ELEMENT] = {NULL}, WEIGHTED_KERNELS(ENTRY)}};
