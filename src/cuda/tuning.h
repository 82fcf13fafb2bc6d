/* The CUDA back end's tuning constants. NONE HAS BEEN MEASURED: each is reasoned from the H100's data sheet (132
 * multiprocessors with 228 KiB of shared memory each, 3.35 TB/s). None changes a bit of any result. */
#ifndef TR_CUDA_TUNING_H
#define TR_CUDA_TUNING_H

enum {
    /* Four blocks of 256 leave each thread 64 registers, and let some blocks load while others compute. The kernels
     * with 16-byte states would spill, so they get three blocks and 80 registers. */
    TR_CUDA_THREADS = 256,
    TR_CUDA_NARROW_BLOCKS = 4,
    TR_CUDA_WIDE_BLOCKS = 3,

    /* Covering a latency of about 0.7 us takes 18 KiB in flight on each multiprocessor, so one waiting tile does it.
     * Small inputs get smaller tiles, to reach more multiprocessors. */
    TR_CUDA_TILE_BYTES = 32 << 10,
    TR_CUDA_SMALL_TILE_BYTES = 4 << 10,

    /* A tile with its states and cache tree. At this much three blocks still fit; most plans take less. */
    TR_CUDA_SHARED_BYTES = 72 << 10,

    /* The narrowest strip of columns. An ordered operator keeps 16 states a column, so it stops at one cache line. */
    TR_CUDA_ORDERED_STRIP_BYTES = 128,
    TR_CUDA_STRIP_BYTES = 256,

    /* A second launch should cost about as much as reading this many tiles one after another. */
    TR_CUDA_TILES_PER_LAUNCH = 4,

    /* Shared memory delivers about nine times what device memory does, so two-way bank conflicts are let pass. */
    TR_CUDA_BANK_CONFLICTS = 2,

    /* Finding an item's place takes about as long as reading this many values, so items are not cut finer. */
    TR_CUDA_ITEM_VALUES = 4
};

#define TR_CUDA_RESIDENT_BLOCKS(state_bytes) ((state_bytes) < 16 ? TR_CUDA_NARROW_BLOCKS : TR_CUDA_WIDE_BLOCKS)

#endif
