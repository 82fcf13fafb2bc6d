/* The CPU planner's numbers, measured with bench/ on two Zen 5 cores (48 KiB of L1 and 1 MiB of L2 each). None
 * changes a result. */
#ifndef TR_CPU_PLAN_TUNING_H
#define TR_CPU_PLAN_TUNING_H

enum {
    KIB = 1024,

    /* The buffer between two levels stays in L1. Once the data has shrunk RATIO_FOR_L2 times, reading long rows of
     * input matters more than where the few states live, and the buffer holds a leaf of the widest tiles. */
    TR_L1_BUFFER_BYTES = 16 * KIB,
    TR_RATIO_FOR_L2 = 4,

    /* Staged input, and the final states of a batch, share L1 with the caller's tensors, so they get less. */
    TR_STAGED_BUFFER_BYTES = 8 * KIB,
    TR_BATCH_BYTES = 6 * KIB,

    /* A tile's rows are long enough for the hardware prefetcher, and short enough for their states to stay in L1. */
    TR_MIN_TILE_WIDTH_BYTES = 4 * KIB,
    TR_MAX_TILE_WIDTH_BYTES = 16 * KIB,

    /* From HUGE_MIB of input on, a tile's width is the input's size over HUGE_TILES, up to a width that outlasts the
     * system's readahead. Each thread must still have many tiles, or the slots would be a large share of the input. */
    TR_HUGE_MIB = 2048,
    TR_HUGE_TILES = 8192,
    TR_HUGE_TILES_PER_THREAD = 1024,
    TR_HUGE_TILE_WIDTH_BYTES = 1024 * KIB,

    /* If there are several passes, a batch has about this much input, so that the later passes find it in L2. */
    TR_REREAD_BYTES = 256 * KIB,

    /* Strided input is read in place if a tile would have the first size, and each of its segments the second.
     * Otherwise it is packed into a buffer. */
    TR_MIN_DIRECT_BYTES = 1 * KIB,
    TR_MIN_SEGMENT_BYTES = 128,

    /* Input of up to CACHED_BYTES is prefetched at the near distance, which gains 10 to 20% from L3; the far one would
     * lose that again. Larger input gains up to 15% at the far distance. Packing prefetches at the far distance or one
     * row ahead, and is then 1.2 to 2 times as fast from DRAM. */
    TR_NEAR_AHEAD_BYTES = 2 * KIB,
    TR_FAR_AHEAD_BYTES = 4 * KIB,
    TR_CACHED_BYTES = 20 * KIB * KIB,

    /* Writing a result backwards costs about as much as reading this many bytes backwards. */
    TR_BYTES_TO_REVERSE_OUTPUT = 32,

    /* Less work than this does not pay for another spinning thread, for waking one, or for another task. */
    TR_BYTES_PER_THREAD = 192 * KIB,
    TR_BYTES_TO_WAKE = 768 * KIB,
    TR_MIN_TASK_BYTES = 32 * KIB,

    /* Others can take over from a slow thread if it has several tasks, but each task costs up to 0.5 us. A thread gets
     * up to MIN_TASKS_PER_THREAD if each would have SMALL_TASK_BYTES, and up to MAX_TASKS_PER_THREAD if each would have
     * TASK_BYTES. Group and narrow tiles cost more, so they are used to make more than one only of the larger size. */
    TR_MIN_TASKS_PER_THREAD = 4,
    TR_MAX_TASKS_PER_THREAD = 32,
    TR_SMALL_TASK_BYTES = 256 * KIB,
    TR_TASK_BYTES = 1024 * KIB,

    /* Progress is reported between tasks, so even one thread gets a task for about this much work. */
    TR_PROGRESS_BYTES = 128 * KIB * KIB,
    TR_MAX_PROGRESS_TASKS = 8192,

    /* A second level is shared only if it makes this many times the tasks that the results would. */
    TR_MIN_MERGE_GAIN = 3,

    /* Once the slots would reach this size, Group makes no more tasks than the threads need. */
    TR_SHARED_BYTES = 4 * KIB * KIB
};

#endif
