/* Gathers the kernels and maps of one instruction set into its tr_isa. One that is listed but not defined fails the
 * link. */
#include "cpu/kernels/grouped/loops.h"
#include "cpu/kernels/kernels.h"
#include "cpu/kernels/weighted/loops.h"
#include "cpu/simd/simd.h"

#define DECLARE_KERNEL(name, ...) extern const tr_kernel_loops ISA_NAME(tr_loops_##name);
#define KERNEL_ENTRY(name, ...) [TR_KERNEL_##name] = &ISA_NAME(tr_loops_##name),
TR_KERNELS(DECLARE_KERNEL)
static const tr_kernel_loops *const kernels[TR_KERNEL_END] = {TR_KERNELS(KERNEL_ENTRY)};

#define TR_TYPE_MAP(name) extern tr_map_fn ISA_NAME(tr_map_##name);
TR_MAPS(TR_TYPE_MAP)
TR_TYPE_MAPS
#undef TR_TYPE_MAP
#define TR_TYPE_MAP(name) [TR_MAP_##name] = ISA_NAME(tr_map_##name),
static tr_map_fn *const maps[TR_MAP_END] = {TR_MAPS(TR_TYPE_MAP) TR_TYPE_MAPS};

extern const tr_copy_loops ISA_NAME(tr_copy);
extern const tr_weighted_loops ISA_NAME(tr_weighted);
extern const struct tr_scan_loops ISA_NAME(tr_scan);
extern const struct tr_quantile_loops ISA_NAME(tr_quantile_loops);
extern const tr_grouped_loops ISA_NAME(tr_grouped);

#define TEXT(name) #name
#define NAME(name) TEXT(name)
const tr_isa ISA_NAME(tr_isa) = {
    .name = NAME(TR_ISA),
    .vector_bytes = VEC_BYTES,
    .shuffles = VEC_NATIVE,
    .kernels = kernels,
    .maps = maps,
    .copy = &ISA_NAME(tr_copy),
    .weighted = &ISA_NAME(tr_weighted),
    .scan = &ISA_NAME(tr_scan),
    .quantile = &ISA_NAME(tr_quantile_loops),
    .grouped = &ISA_NAME(tr_grouped),
};
