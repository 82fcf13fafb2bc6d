/* The CPU planner's numbers, measured with bench/ on two Zen 5 cores (48 KiB of L1 and 1 MiB of L2 each, and 32 MiB
 * of L3). X_PER_Y says how many times Y fits in the cache X. None changes a result. */
#ifndef TR_CPU_PLAN_TUNING_H
#define TR_CPU_PLAN_TUNING_H

enum {
    KIB = 1024,

    /* The planner keeps the machine's cache sizes within these bounds. A virtual machine may report the L3 of a whole
     * socket, of which it has only a part. */
    TR_MIN_L1_BYTES = 32 * KIB,
    TR_MAX_L1_BYTES = 64 * KIB,
    TR_MIN_L2_BYTES = 512 * KIB,
    TR_MAX_L2_BYTES = 2048 * KIB,
    TR_MIN_L3_BYTES = 4 * KIB * KIB,
    TR_MAX_L3_BYTES = 32 * KIB * KIB,

    /* The buffer between two levels stays in L1. Once the data has shrunk RATIO_FOR_L2 times, reading long rows of
     * input matters more than where the few states live, and the buffer holds a leaf of the widest tiles. */
    TR_L1_PER_BUFFER = 3,
    TR_RATIO_FOR_L2 = 4,

    /* Staged input, and the final states of a batch, share L1 with the caller's tensors, so they get less. */
    TR_L1_PER_STAGED_BUFFER = 6,
    TR_L1_PER_BATCH = 4,

    /* The rows loop reads from a buffer only if the rows of one step take at most this. One of them then fits any
       buffer. */
    TR_BUFFERED_ROWS_BYTES = 16 * KIB,

    /* With several planes, the rows loop takes up to twice as long over each element as the columns loop. Beyond these
     * lengths, that outweighs the level that it saves. */
    TR_LONGEST_ROW_OF_TWO_PLANES = 512,
    TR_LONGEST_ROW_OF_MANY_PLANES = 128,

    /* A pass's late kernel takes over once there are this many elements for each state. */
    TR_LATE_RATIO = 32,

    /* A tile's rows are long enough for the hardware prefetcher, and short enough for their states to fit a buffer in
       L1, and a leaf of those a small part of L2. */
    TR_MIN_TILE_WIDTH_BYTES = 4 * KIB,
    TR_L2_PER_TILE_ROW = 64,

    /* If the lanes of the summation order lie side by side, their states go out to L3 and back, as the input pushes
     * them out of L2. Taking them in turn avoids that. It pays if the input is larger than L2, for rows of at least the
     * first size, and up to so many. */
    TR_NARROWEST_TURN_BYTES = 4 * KIB,
    TR_MOST_ROWS_IN_TURNS = 511,

    /* Reading all the rows of a block side by side gains 20 to 40% over turns from L3, and 10% from DRAM. It loses up
     * to three times if the rows evict each other from L1, whose sets repeat every WAY_BYTES. */
    TR_MOST_WHOLE_ROWS_FROM_DRAM = 32,
    TR_L1_WAY_BYTES = 4 * KIB,
    TR_MOST_ROWS_IN_A_SET = 10,

    /* From HUGE_MIB of input on, a tile's width is the input's size over HUGE_TILES, up to a width that outlasts the
     * system's readahead. Each thread must still have many tiles, or the slots would be a large share of the input. */
    TR_HUGE_MIB = 2048,
    TR_HUGE_TILES = 8192,
    TR_HUGE_TILES_PER_THREAD = 1024,
    TR_HUGE_MIN_TILE_WIDTH_BYTES = 16 * KIB,
    TR_HUGE_TILE_WIDTH_BYTES = 1024 * KIB,

    /* If there are several passes, the input of a batch takes part of L2, so that the later passes find it there.
     * If its tiles would then be too narrow, the batches of all the threads take part of L3, which gains 10%. */
    TR_L2_PER_REREAD = 4,
    TR_L3_PER_REREAD = 8,

    /* Strided input is read in place if a tile would have the first size, and each of its segments the second.
     * Otherwise it is packed into a buffer. */
    TR_MIN_DIRECT_BYTES = 1 * KIB,
    TR_MIN_SEGMENT_BYTES = 128,

    /* The columns loop steps over gaps only if this many leaves lie in evenly spaced runs. */
    TR_MIN_GAPPED_LEAVES = 8,

    /* Input that stays in L3 is prefetched at the near distance, which gains 10 to 20% from L3; the far one would
     * lose that again. Larger input gains up to 15% at the far distance, which is in loops.h. Packing prefetches at the
     * far distance or one row ahead, and is then 1.2 to 2 times as fast from DRAM. */
    TR_NEAR_AHEAD_BYTES = 2 * KIB,
    TR_CACHED_PERCENT_OF_L3 = 63,

    /* Input that is larger than L3 is prefetched a whole leaf ahead, if the leaf is one stream and fits in L2 so many
     * times. That is up to 1.6 times as fast from DRAM, but would lose 20% from L3. */
    TR_L2_PER_LEAF_AHEAD = 8,

    /* Otherwise each row of a leaf is prefetched by itself, at this distance, if there are enough rows and they are
     * long enough. That gains 5 to 40% from DRAM, and nothing from L3. */
    TR_ROW_AHEAD_BYTES = 1 * KIB,
    TR_FEWEST_ROWS_AHEAD = 3,
    TR_SHORTEST_ROW_AHEAD_BYTES = 512,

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

    /* The direct path saves about 0.1 us a pass, which shows on up to this many elements. */
    TR_MOST_DIRECT_ELEMENTS = 16 * KIB,

    /* A second level is shared only if it makes this many times the tasks that the results would. */
    TR_MIN_MERGE_GAIN = 3,

    /* Once the slots would reach this size, Group makes no more tasks than the threads need. */
    TR_SHARED_BYTES = 4 * KIB * KIB
};

#endif
