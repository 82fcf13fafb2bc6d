/* Compiles the loops for a list of kernels. Each <kind>_kernels.c defines its loads, and expands its list with
 * DEFINE_KERNEL. */
#ifndef TR_CPU_KERNELS_INSTANTIATE_H
#define TR_CPU_KERNELS_INSTANTIATE_H

#include "cpu/kernels/fold.h"
#include "cpu/kernels/loads.h"
#include "cpu/kernels/long_blocks.h"
#include "cpu/kernels/rows.h"
#include "cpu/kernels/short_blocks.h"
#include "cpu/kernels/whole_columns.h"

#define DESCRIBE_ACCUMULATOR(name, lane_bytes, planes, identity, traits)                                               \
    enum { TRAITS_##name = (traits) };                                                                                 \
    _Static_assert((planes) * (VEC_BYTES / (lane_bytes)) <= MERGED_VECTORS, "too many planes for the rows loop");      \
    __attribute__((unused)) static const accumulator accumulator_##name = {lane_bytes, planes,       identity,         \
                                                                           traits,     merge_##name, settle_##name};
TR_ACCUMULATORS(DESCRIBE_ACCUMULATOR)

#define load_own NULL

/* Unlike the fields of a kernel, these are known before anything is inlined, so the loops that they rule out take no
 * time to compile. */
#define IS_COMPACT(accumulator, traits) (!VEC_NATIVE || TRAITS_##accumulator & TR_RARE || (traits)&TR_SELDOM)
#define GOES_ALONG(accumulator, traits) (!IS_COMPACT(accumulator, traits) && TRAITS_##accumulator & TR_ORDERED)

#define DEFINE_KERNEL(name, accumulator_name, load, input_bytes, input_planes, traits)                                 \
    INLINE state row_##name(const leaf *at, int64_t row);                                                              \
    static const kernel kernel_##name = {                                                                              \
        &accumulator_##accumulator_name, load_##load, input_bytes, input_planes, traits, row_##name};                  \
    INLINE state row_##name(const leaf *at, int64_t row)                                                               \
    {                                                                                                                  \
        return read_row(&kernel_##name, at, row);                                                                      \
    }                                                                                                                  \
    static void short_##name(const tr_tile *tile, ptrdiff_t prefetched)                                                \
    {                                                                                                                  \
        short_blocks(&kernel_##name, tile, prefetched);                                                                \
    }                                                                                                                  \
    static __attribute__((noinline)) void along_##name(const tr_tile *tile, const stretch *s, char *to)                \
    {                                                                                                                  \
        take_along(&kernel_##name, tile, s, to);                                                                       \
    }                                                                                                                  \
    static bool long_##name(const tr_tile *tile)                                                                       \
    {                                                                                                                  \
        return long_blocks(&kernel_##name, tile, GOES_ALONG(accumulator_name, traits) ? along_##name : NULL,           \
                           long_##name);                                                                               \
    }                                                                                                                  \
    static bool wide_##name(const tr_tile *tile, const wide_leaf *w)                                                   \
    {                                                                                                                  \
        return take_wide_leaf(&kernel_##name, tile, w);                                                                \
    }                                                                                                                  \
    static bool columns_##name(const tr_tile *tile)                                                                    \
    {                                                                                                                  \
        return share_tile(sizes_of(&kernel_##name), most_short_rows(&kernel_##name), short_##name, long_##name,        \
                          wide_##name, tile);                                                                          \
    }                                                                                                                  \
    static void whole_##name(const tr_tile *tile)                                                                      \
    {                                                                                                                  \
        whole_columns(&kernel_##name, tile);                                                                           \
    }                                                                                                                  \
    static void rows_##name(const tr_tile *tile)                                                                       \
    {                                                                                                                  \
        reduce_rows(&kernel_##name, tile);                                                                             \
    }                                                                                                                  \
    static void vectors_##name(const tr_fold *fold, const tr_source *from, int64_t vectors, tr_states to)              \
    {                                                                                                                  \
        fold_vectors(&kernel_##name, fold, from, vectors, to);                                                         \
    }                                                                                                                  \
    static void fold_##name(const tr_fold *fold, const tr_source *source, int64_t blocks, tr_states to)                \
    {                                                                                                                  \
        fold_blocks(sizes_of(&kernel_##name), vectors_##name, fold, source, blocks, to);                               \
    }                                                                                                                  \
    static void include_##name(const tr_source *values, tr_states states, int64_t count)                               \
    {                                                                                                                  \
        include(&kernel_##name, values, states, count);                                                                \
    }                                                                                                                  \
    const tr_kernel_loops ISA_NAME(tr_loops_##name) = {                                                                \
        IS_COMPACT(accumulator_name, traits) ? long_##name : columns_##name,                                           \
        GOES_ALONG(accumulator_name, traits) ? whole_##name : NULL,                                                    \
        VEC_NATIVE && !(TRAITS_##accumulator_name & TR_POSITIONS) ? rows_##name : NULL,                                \
        VEC_NATIVE ? fold_##name : NULL, include_##name};

#endif
