/* The CPU planner's numbers, measured with bench/ on two Zen 5 cores (48 KiB of L1 and 1 MiB of L2 each). None
 * changes a result. */
#ifndef TR_CPU_PLAN_TUNING_H
#define TR_CPU_PLAN_TUNING_H

enum {
    KIB = 1024,

    /* A level that has shrunk the data little hands it on in pieces that stay in L1. After RATIO_FOR_L2 times, long
     * runs of input matter more than where the few results live, and a piece is a leaf of the longest strips. */
    TR_L1_BUFFER_BYTES = 16 * KIB,

    TR_STAGED_BUFFER_BYTES = 8 * KIB, /* these two share L1 with more of the tensors themselves */
    TR_BATCH_BYTES = 6 * KIB,
    TR_RATIO_FOR_L2 = 4,

    /* Wide columns go in strips: long enough for the hardware prefetcher, short enough for their states to stay in L1.
     */
    TR_MIN_TILE_WIDTH_BYTES = 4 * KIB,
    TR_MAX_TILE_WIDTH_BYTES = 16 * KIB,

    /* From this size on, strips are this share of the input, up to a size that outlasts the system's readahead. */
    TR_HUGE_MIB = 2048,
    TR_HUGE_TILES = 8192,
    TR_HUGE_TILES_PER_THREAD = 1024, /* with fewer, the slots of Group grow to a large share of the input */
    TR_HUGE_TILE_WIDTH_BYTES = 1024 * KIB,

    /* Two passes over the same elements go a piece at a time, which stays in L2. */
    TR_REREAD_BYTES = 256 * KIB,

    /* Strided input is read in place if one kernel call covers this much; otherwise it is packed first. */
    TR_MIN_DIRECT_BYTES = 1 * KIB,
    TR_MIN_SEGMENT_BYTES = 128, /* and if it comes in stretches of this much */

    /* Prefetching gains 10 to 20% from L3, where the far distance loses that again, and up to 15% beyond it. Packing
     * always takes the far one, or else a row, which makes it 1.2 to 2 times as fast from DRAM. */
    TR_NEAR_AHEAD_BYTES = 2 * KIB,
    TR_FAR_AHEAD_BYTES = 4 * KIB,
    TR_CACHED_BYTES = 20 * KIB * KIB,

    /* Writing a result backwards costs about as much as reading this many bytes backwards. */
    TR_BYTES_TO_REVERSE_OUTPUT = 32,

    /* Less work than this does not pay for another spinning thread, for waking one, or for another task. */
    TR_BYTES_PER_THREAD = 192 * KIB,
    TR_BYTES_TO_WAKE = 768 * KIB,
    TR_MIN_TASK_BYTES = 32 * KIB,

    /* Others can take over from a slow thread if it has several tasks, but each costs up to 0.5 us. A thread gets up to
     * the first number as they reach the small size, and up to the second as they reach the full size. Group and short
     * strips cost more, so they make more than one task a thread only if there are enough of the full size. */
    TR_MIN_TASKS_PER_THREAD = 4,
    TR_MAX_TASKS_PER_THREAD = 32,
    TR_SMALL_TASK_BYTES = 256 * KIB,
    TR_TASK_BYTES = 1024 * KIB,
    TR_PROGRESS_BYTES = 128 * KIB * KIB,
    TR_MAX_PROGRESS_STEPS = 8192,

    /* A phase more in the combine must share it out this many times as widely. */
    TR_MIN_MERGE_GAIN = 3,

    /* Group makes no more tasks than it needs once their partial results reach this size. */
    TR_SHARED_BYTES = 4 * KIB * KIB
};

#endif
