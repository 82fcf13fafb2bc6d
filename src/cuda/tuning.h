/* The CUDA back end's tuning constants. None changes a bit of any result. */
#ifndef TR_CUDA_TUNING_H
#define TR_CUDA_TUNING_H

enum {
    /* Every thread pays to find its block's tile, so blocks are small. Eight of them leave each thread 64 registers. */
    TR_CUDA_THREADS = 128,
    TR_CUDA_RESIDENT_BLOCKS = 8,

    /* A tile with its states and cache tree. A kernel gets this much without asking. */
    TR_CUDA_SHARED_BYTES = 48 << 10,

    /* The copies that a thread starts in one turn of its loop. Values of 1 and 2 bytes are waited for after each. */
    TR_CUDA_ITEM_BATCH = 4,
    TR_CUDA_BATCH = 8,
    TR_CUDA_NARROW_BATCH = 16
};

#ifdef TR_KNOBS
extern int knobs[];
#include "/tmp/k/knobs.h"
#define KNOB(name, value) (knobs[K_##name] >= 0 ? knobs[K_##name] : (value))
#else
#define KNOB(name, value) (value)
#endif
#define TR_CUDA_TILE_BYTES KNOB(TILE, 32 << 10)
#define TR_CUDA_SMALL_TILE_BYTES KNOB(SMALL_TILE, 4 << 10)
#define TR_CUDA_NARROW_STRIP_BYTES KNOB(NARROW, 128)
#define TR_CUDA_SECTOR_BYTES KNOB(SECTOR, 32)
#define TR_CUDA_CACHED_BYTES KNOB(CACHED, 8 << 20)
#define TR_CUDA_PADDED_SLAB_BYTES KNOB(PAD, 512)
#define TR_CUDA_STRIP_BYTES KNOB(STRIP, 1024)
#define TR_CUDA_TILES_PER_LAUNCH KNOB(PER_LAUNCH, 4)
#define TR_CUDA_WAVES KNOB(WAVES, 1)
#define TR_CUDA_ITEM_VALUES KNOB(ITEM_VALUES, 4)
#define TR_CUDA_SHARED_RATE KNOB(RATE, 32)
#define TR_CUDA_EARLY_LAUNCH KNOB(PDL, 1)

#endif
