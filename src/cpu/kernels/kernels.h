/* All that is compiled for one instruction set, as the rest of the engine sees it. */
#ifndef TR_CPU_KERNELS_KERNELS_H
#define TR_CPU_KERNELS_KERNELS_H

#include "cpu/kernels/copy.h"
#include "cpu/kernels/kernel_list.h"
#include "cpu/kernels/loops.h"
#include "cpu/kernels/map.h"
#include "cpu/kernels/map_list.h"

#define TR_KERNEL_ID(name, ...) TR_KERNEL_##name,
typedef enum tr_kernel { TR_NO_KERNEL, TR_KERNELS(TR_KERNEL_ID) TR_KERNEL_END } tr_kernel;

#define TR_TYPE_MAP(name) TR_MAP_##name,
typedef enum tr_map { TR_NO_MAP, TR_MAPS(TR_TYPE_MAP) TR_TYPE_MAPS TR_MAP_END } tr_map;
#undef TR_TYPE_MAP

typedef struct tr_isa {
    const char *name;
    int vector_bytes;
    bool shuffles; /* Whether the kernels have the fold loop and the rows loop. */
    const tr_kernel_loops *const *kernels;
    tr_map_fn *const *maps;
    const tr_copy_loops *copy;
    const struct tr_weighted_loops *weighted; /* See weighted/loops.h. */

    /* The loops of the drivers that do not use levels. Each structure is defined in the subfolder of its name. */
    const struct tr_quantile_loops *quantile;
    const struct tr_scan_loops *scan;
    const struct tr_grouped_loops *grouped;
} tr_isa;

#endif
