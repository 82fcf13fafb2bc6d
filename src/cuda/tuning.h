/* The CUDA back end's tuning constants. None changes a bit of any result. Times were measured on an H100 SXM with
 * inputs of 512 MiB, which its memory delivers in 179 us; constants without one are reasoned from its data sheet. */
#ifndef TR_CUDA_TUNING_H
#define TR_CUDA_TUNING_H

enum {
    /* Every thread pays to find its block's tile, so blocks are small. Eight of them leave each thread 64 registers. */
    TR_CUDA_THREADS = 128,
    TR_CUDA_RESIDENT_BLOCKS = 8,

    /* Covering a latency of about 0.7 us takes 18 KiB in flight on each multiprocessor, so one waiting tile does it.
     * Eight tiles of 24 KiB fit a multiprocessor: the channel means of uint8 images take 192 us, and 210 with 32 KiB.
     * Where order matters a tile has a power of two of rows, and 24 KiB is slower. Small inputs get smaller tiles, to
     * reach more multiprocessors. */
    TR_CUDA_TILE_BYTES = 24 << 10,
    TR_CUDA_ORDERED_TILE_BYTES = 32 << 10,
    TR_CUDA_SMALL_TILE_BYTES = 4 << 10,

    /* A tile with its states and cache tree. A kernel gets this much without asking. */
    TR_CUDA_SHARED_BYTES = 48 << 10,

    /* The copies that a thread starts in one turn of its loop. Values of 1 and 2 bytes are waited for after each turn.
     */
    TR_CUDA_BATCH = 8,
    TR_CUDA_NARROW_BATCH = 16,

    /* The short results that a thread works on at once. */
    TR_CUDA_ITEM_BATCH = 4,

    /* A strip of long columns is this wide, which leaves few states for a tile's bytes: bfloat16 column sums take
     * 200 us, and 287 with 1 KiB. A strip with all its rows may be as narrow as a cache line, or as a sector if the
     * whole source is small enough to stay in the L2 cache. */
    TR_CUDA_STRIP_BYTES = 512,
    TR_CUDA_NARROW_STRIP_BYTES = 128,
    TR_CUDA_SECTOR_BYTES = 32,
    TR_CUDA_CACHED_BYTES = 8 << 20,

    /* The bytes a cycle that shared memory must deliver in spite of bank conflicts. It can deliver 128, and device
     * memory about 13. Slabs of up to the second size are padded to avoid conflicts, without which products of short
     * rows take 289 us. */
    TR_CUDA_SHARED_RATE = 32,
    TR_CUDA_PADDED_SLAB_BYTES = 512,

    /* Finding an item's place takes longer than reading this many values, so no conflict is worth finer items. */
    TR_CUDA_ITEM_VALUES = 4
};

#endif
