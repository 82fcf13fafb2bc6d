/* What each file of scan loops defines for one instruction set, and the vector helpers that they share. */
#ifndef TR_CPU_KERNELS_SCAN_SCAN_TABLE_H
#define TR_CPU_KERNELS_SCAN_SCAN_TABLE_H

#include "cpu/kernels/loads.h"
#include "cpu/kernels/scan/scan_loops.h"
#include "cpu/simd/scan.h"

extern tr_window_table ISA_NAME(tr_windows);
extern tr_running_table ISA_NAME(tr_running);
void ISA_NAME(tr_gather_groups)(const tr_regrouping *regrouping);
void ISA_NAME(tr_scatter_groups)(const tr_regrouping *regrouping);

/* Scans take the accumulators of the plain reductions, but none of their loops. */
#define DESCRIBE_FOR_SCANS(name, bytes, plane_count, ...)                                                              \
    enum { LANE_BYTES_OF_##name = (bytes), PLANES_OF_##name = (plane_count) };                                         \
    __attribute__((unused)) static const accumulator accumulator_##name = {bytes, plane_count, __VA_ARGS__,            \
                                                                           merge_##name, settle_##name};
TR_ACCUMULATORS(DESCRIBE_FOR_SCANS)

/* Float32 elements are widened if the lanes have 8 bytes. */
INLINE vec load_elements(const char *p, int element_bytes, int lane_bytes)
{
    return element_bytes < lane_bytes ? vec_load_f32_as_f64(p) : vec_load(p);
}

INLINE void store_elements(char *p, vec v, int element_bytes, int lane_bytes)
{
    if (element_bytes < lane_bytes)
        vec_store_f64_as_f32(p, v);
    else
        vec_store(p, v);
}

/* Returns `v` in these lanes, and in the others the NaN that every NaN result is. */
INLINE vec nan_unless(lane_set lanes, vec v, int bytes)
{
    return vec_choose(lanes, v, vec_splat(bytes == 4 ? TR_NAN_BITS_32 : TR_NAN_BITS_64, bytes), bytes);
}

/* The address need not lie in any object. The line goes to L2, where it pushes out nothing that is in use. */
INLINE void prefetch_address(uintptr_t address)
{
    __builtin_prefetch((const void *)address, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

INLINE void prefetch_on(uintptr_t *address, ptrdiff_t step)
{
    prefetch_address(*address);
    *address += (uintptr_t)step;
}

#endif
