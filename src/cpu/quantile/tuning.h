/* The numbers that choose among the quantile methods and size their work, measured with `python -m bench.quantiles` on
 * two Zen 5 cores. None changes a result. */
#ifndef TR_CPU_QUANTILE_TUNING_H
#define TR_CPU_QUANTILE_TUNING_H

enum {
    /* Work is counted in elements, and a result counts as several. Less than these does not pay for another spinning
     * thread, for waking one, or for another task. */
    TR_WORK_PER_RESULT = 8,
    TR_WORK_PER_THREAD = 6 << 10,
    TR_WORK_TO_WAKE = 64 << 10,
    TR_JOINT_WORK_PER_THREAD = 24 << 10, /* Threads that share a batch meet several times. */
    TR_WORK_PER_TASK = 32 << 10,
    TR_QUANTILE_TASKS_PER_THREAD = 16,

    /* The stacks of a batch stay in L1, unless the rows that they are read from would then be shorter than this. */
    TR_STACKS_BYTES = 16 << 10,
    TR_STACKS_ROW_BYTES = 256,
    TR_LONGEST_NETWORK = 2048,

    /* A slice is read this many elements at a time; or fewer, with so many bytes from each row, if it is a column. */
    TR_LINE_LENGTH = 1024,
    TR_COLUMN_LENGTH = 512,
    TR_COLUMNS_ROW_BYTES = 128,

    /* Columns are copied whole until a thread has this many bytes of them, or else a few. */
    TR_COPIED_BYTES = 1 << 20,
    TR_FEW_SLICES = 3,

    /* A slice is copied only up to this size. With very many quantiles nothing else is as quick up to the second. */
    TR_LARGEST_COPY_BYTES = 8 << 20,
    TR_LARGE_SLICE_BYTES = 64 << 20,
    TR_MANY_QUANTILES = 1000,

    /* Shorter slices than these would not repay the bins of digits, or a sample. */
    TR_SHORTEST_FOR_DIGITS = 64 << 10,
    TR_SHORTEST_FOR_BRACKETS = 16 << 10,

    /* With more brackets than this, counting digits is quicker on any instruction set. */
    TR_MOST_BRACKETS = 12,

    /* A thread sifts as many columns at once as this many bytes hold the brackets of, or else those of a few slices. */
    TR_BRACKETS_BYTES = 4 << 20
};

#endif
