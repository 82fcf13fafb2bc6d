/* The CUDA back end's tuning constants. NONE HAS BEEN MEASURED: each is reasoned from the H100's data sheet (132
 * multiprocessors with 228 KiB of shared memory each, 3.35 TB/s). None changes a bit of any result. */
#ifndef TR_CUDA_TUNING_H
#define TR_CUDA_TUNING_H

enum {
    /* Every thread pays to find its block's tile, so blocks are small. Eight of them leave each thread 64 registers. */
    TR_CUDA_THREADS = 128,
    TR_CUDA_RESIDENT_BLOCKS = 8,

    /* Covering a latency of about 0.7 us takes 18 KiB in flight on each multiprocessor, so one waiting tile does it.
     * Small inputs get smaller tiles, to reach more multiprocessors. */
    TR_CUDA_TILE_BYTES = 32 << 10,
    TR_CUDA_SMALL_TILE_BYTES = 4 << 10,

    /* A tile with its states and cache tree. A kernel gets this much without asking. */
    TR_CUDA_SHARED_BYTES = 48 << 10,

    /* The copies that a thread starts in one turn of its loop. Values of 1 and 2 bytes are waited for after each turn.
     */
    TR_CUDA_BATCH = 8,
    TR_CUDA_NARROW_BATCH = 16,

    /* The short results that a thread works on at once. */
    TR_CUDA_ITEM_BATCH = 4,

    /* A strip of long columns is this wide, which leaves few states for a tile's bytes. A strip with all its rows may
     * be as narrow as a cache line, or as a sector if the whole source is small enough to stay in the L2 cache. */
    TR_CUDA_STRIP_BYTES = 1 << 10,
    TR_CUDA_NARROW_STRIP_BYTES = 128,
    TR_CUDA_SECTOR_BYTES = 32,
    TR_CUDA_CACHED_BYTES = 8 << 20,

    /* A second launch should cost about as much as reading this many tiles one after another. */
    TR_CUDA_TILES_PER_LAUNCH = 4,

    /* A Group plan has this many times the blocks that run at once. */
    TR_CUDA_WAVES = 1,

    /* The bytes a cycle that shared memory must deliver in spite of bank conflicts. It can deliver 128, and device
     * memory about 13. Slabs of up to the second size are padded to avoid conflicts. */
    TR_CUDA_SHARED_RATE = 32,
    TR_CUDA_PADDED_SLAB_BYTES = 512,

    /* Finding an item's place takes longer than reading this many values, so no conflict is worth finer items. */
    TR_CUDA_ITEM_VALUES = 4
};

#endif
