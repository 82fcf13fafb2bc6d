/* Compiles the loops for every family, on one instruction set. */
#include "cpu/kernels/fold.h"
#include "cpu/kernels/loads.h"
#include "cpu/kernels/long_blocks.h"
#include "cpu/kernels/short_blocks.h"

#define ALGEBRA(name, lane_bytes, planes, identity, traits)                                                            \
    static const algebra algebra_##name = {lane_bytes, planes, identity, traits, merge_##name, settle_##name};         \
    KERNELS(name, {&algebra_##name, NULL, lane_bytes, 1, false})

#define LOADING_FAMILY(name, algebra_name, load, input_bytes)                                                          \
    KERNELS(name, {&algebra_##algebra_name, load_##load, input_bytes, 1, false})

#define CENTRED_FAMILY(name, algebra_name, load, input_bytes)                                                          \
    KERNELS(name, {&algebra_##algebra_name, load_##load, input_bytes, 1, true})

#define WIDENING_FAMILY(name, algebra_name, load, input_bytes, input_planes)                                           \
    KERNELS(name, {&algebra_##algebra_name, load_##load, input_bytes, input_planes, false})

#define KERNELS(name, ...)                                                                                             \
    static const family family_##name = __VA_ARGS__;                                                                   \
    static void short_##name(const tr_tile *tile)                                                                      \
    {                                                                                                                  \
        short_blocks(&family_##name, tile);                                                                            \
    }                                                                                                                  \
    static bool long_##name(const tr_tile *tile)                                                                       \
    {                                                                                                                  \
        return any_long_blocks(&family_##name, tile);                                                                  \
    }                                                                                                                  \
    static bool columns_##name(const tr_tile *tile)                                                                    \
    {                                                                                                                  \
        if (is_compact(&family_##name))                                                                                \
            return long_##name(tile);                                                                                  \
        return share_tile(&family_##name, short_##name, long_##name, tile);                                            \
    }                                                                                                                  \
    static void batches_##name(const tr_fold *fold, const tr_source *from, int64_t batches, tr_states to)              \
    {                                                                                                                  \
        fold_batches(&family_##name, fold, from, batches, to);                                                         \
    }                                                                                                                  \
    static void fold_##name(const tr_fold *fold, const tr_source *source, int64_t blocks, tr_states to)                \
    {                                                                                                                  \
        fold_blocks(&family_##name, batches_##name, fold, source, blocks, to);                                         \
    }                                                                                                                  \
    static void include_##name(const tr_source *values, tr_states states, int64_t count)                               \
    {                                                                                                                  \
        include(&family_##name, values, states, count);                                                                \
    }

TR_ALGEBRAS(ALGEBRA)
TR_LOADING_FAMILIES(LOADING_FAMILY)
TR_CENTRED_FAMILIES(CENTRED_FAMILY)
TR_WIDENING_FAMILIES(WIDENING_FAMILY)

#define ENTRY(name, ...) [TR_FAMILY_##name] = {columns_##name, VEC_NATIVE ? fold_##name : NULL, include_##name},
static const tr_family_kernels families[TR_FAMILY_END] = {TR_FAMILIES(ENTRY)};

extern tr_step_fn *const ISA_NAME(tr_steps)[];
extern const tr_copy_kernels ISA_NAME(tr_copy);

#define TEXT(name) #name
#define NAME(name) TEXT(name)
const tr_isa ISA_NAME(tr_isa) = {NAME(TR_ISA), VEC_BYTES, VEC_NATIVE, families, ISA_NAME(tr_steps), &ISA_NAME(tr_copy)};
