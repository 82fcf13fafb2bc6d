/* The loops of windows and of running totals, as their drivers in cpu/scan see them. */
#ifndef TR_CPU_KERNELS_SCAN_SCAN_LOOPS_H
#define TR_CPU_KERNELS_SCAN_SCAN_LOOPS_H

#include "cpu/kernels/loops.h"

/* These set the order of the additions, which tests/order_scan.py defines. */
enum {
    TR_LONGEST_DIRECT_WINDOW = 4, /* Each result is then a piece by itself, except in a variance. */
    TR_MAX_PIECE_BYTES = 512,     /* of one series, in the type that the loops read */
    TR_MIN_PIECE_ROWS = 32,       /* for a window that is longer than a piece; the rows that it leaves over are fewer */
    TR_ROWS_PER_MIDDLE = 32,      /* what a middle costs, in leaving rows, when choosing the length of a piece */
    TR_QUAD_LENGTH = 4,
    TR_STRETCH_LENGTH = 32,
    TR_SEGMENT_LENGTH = 2048
};

/* An extreme has no order, so its direct windows may be longer where that is quicker. */
enum { TR_LONGEST_DIRECT_EXTREME = 7 };

/* Every result that is NaN has these bits. */
#define TR_NAN_BITS_32 0x7fc00000
#define TR_NAN_BITS_64 0x7ff8000000000000

/* Memory to prefetch. Row r of a loop's column of vectors c asks for `address` + r * `row_step` + c * `column_step`. */
typedef struct tr_ahead {
    uintptr_t address;
    ptrdiff_t row_step, column_step;
} tr_ahead;

/* Rows of elements, of which only those from `first` up to `end` lie within the series. `data` is row `first`. */
typedef struct tr_present_rows {
    const char *data;
    ptrdiff_t stride;
    int first, end;
} tr_present_rows;

/* The constants of one call of tr_moving. */
typedef struct tr_window_options {
    double least_count; /* A window of fewer elements gives NaN. */
    double ddof;
    int64_t full_count; /* The elements in a window that no end of its series cuts short. */
    bool divides, roots;
    bool flips; /* An extreme is a maximum, or the 64-bit integers are signed. */
} tr_window_options;

/* The windows that end in one piece of each of `width` lanes. With a window of 11 and pieces of 4 rows:
 *
 *      leaving rows      middle     entering rows
 *     0 1 2 3 4 5       . . . .       0 1 2 3
 *     x x x x x x       x x x x       x              result 0
 *           x x x       x x x x       x x x x        result 3
 *
 * Result r merges the leaving rows from r on, the middle, and the entering rows up to r. Nothing is ever subtracted, so
 * no value outside a window can change its result. A window of up to TR_MAX_PIECE_BYTES is one piece, with no middle.
 *
 * A loop reads and writes `width` lanes, or its `column_lanes` if that is more. */
typedef struct tr_window_tile {
    const tr_window_options *options;
    tr_present_rows leaving, entering; /* The entering rows start from 0. */
    tr_states middles;                 /* `width` for each piece; `data` is NULL if there are none. */
    char *results;
    ptrdiff_t result_stride;
    int rows; /* of results */
    int64_t width;
    int pieces; /* This many follow each other down the rows, all alike.  */
    tr_ahead leaving_ahead, entering_ahead, results_ahead;
} tr_window_tile;

/* A summary is the state of some whole pieces, in planes of `lane_bytes`. All bytes 0 stand for no elements. */
typedef struct tr_window_loops {
    int lane_bytes;
    int column_lanes; /* in the vectors that the loops take side by side, which are at most a cache line */
    int summary_planes;
    void (*slide)(const tr_window_tile *tile);
    /* As `slide`, for pieces of one row with no middle. NULL for a variance. */
    void (*slide_directly)(const tr_window_tile *tile);

    void (*summarize)(const tr_window_options *options, const tr_present_rows *rows, int64_t width, tr_states to);

    /* Reads and writes up to a vector past `count` summaries. */
    void (*merge)(const tr_window_options *options, const tr_states *earlier, const tr_states *later,
                  const tr_states *to, int64_t count);
} tr_window_loops;

/* The types in which the loops read their elements. Windows of 64-bit integers give float64. */
typedef enum tr_scan_type { TR_SCAN_F32, TR_SCAN_F64, TR_SCAN_I64, TR_SCAN_TYPES } tr_scan_type;
typedef enum tr_window_kind { TR_WINDOW_SUM, TR_WINDOW_VARIANCE, TR_WINDOW_EXTREME, TR_WINDOW_KINDS } tr_window_kind;

/* Moves elements between groups, each of which has rows of its own, and a tile that has the groups side by side:
 *
 *     group 0: a0 a1 a2 ...        a0 b0 c0 d0
 *     group 1: b0 b1 b2 ...   <->  a1 b1 c1 d1
 *     ...                          a2 b2 c2 d2
 *
 * Each of a0, a1 and so on is `item_bytes`, a multiple of 4. */
typedef struct tr_regrouping {
    char *apart, *tile;
    ptrdiff_t group_stride, tile_stride, item_bytes;
    int64_t groups, rows;
    uintptr_t ahead; /* The loop prefetches `ahead_bytes` from here, evenly over its time. */
    ptrdiff_t ahead_bytes;
} tr_regrouping;

/* The planes of a running total's state, from the outermost addition in. The first two are its carry. */
enum { TR_CARRY_HIGH, TR_CARRY_LOW, TR_SEGMENT_HIGH, TR_SEGMENT_LOW, TR_STRETCH_SUM, TR_RUNNING_PLANES };
enum { TR_CARRY_PLANES = 2 };

/* Blocks of `rows` by `columns`, which follow each other. Each column of each block is a series, or a part of one. If a
 * row is narrower than a vector, the tile is dense, and the loops read and write up to TR_RUNNING_OVERRUN elements past
 * it. */
enum { TR_RUNNING_OVERRUN = TR_MAX_VECTOR_BYTES / 8 };
typedef struct tr_running_tile {
    const char *input;
    char *output; /* NULL if only the states are wanted */
    ptrdiff_t input_stride, output_stride;
    int64_t blocks, rows, columns;

    /* One state for each column of each block, in planes of 8 bytes; or NULL to start from 0 and keep nothing. */
    tr_states states;
    int64_t position;                   /* of row 0 in the series */
    bool ends;                          /* After the last row, the carries must hold the whole totals. */
    tr_ahead input_ahead, output_ahead; /* Here a row and a column are single elements. */
} tr_running_tile;

typedef struct tr_running_loops {
    /* For one dense column. A segment starts at row 0, the tile ends, and the states are only carries. */
    void (*along)(const tr_running_tile *tile);

    /* For several. A quad starts at row 0. With states there is only one block, and their planes have a vector of room.
     */
    void (*across)(const tr_running_tile *tile);

    /* Adds to `count` carries the totals of their next `segments`, a plane each. Takes whole vectors. */
    void (*advance)(tr_states carries, tr_states totals, int64_t segments, int64_t count);
} tr_running_loops;

/* Where the last index is 1, the loops leave out NaNs. Integers have no such loops, and no extremes. */
typedef const tr_window_loops *const tr_window_table[TR_WINDOW_KINDS][TR_SCAN_TYPES][2];
typedef const tr_running_loops *const tr_running_table[TR_SCAN_TYPES][2];

typedef struct tr_scan_loops {
    tr_window_table *windows;
    tr_running_table *running;
    void (*gather_groups)(const tr_regrouping *regrouping);
    void (*scatter_groups)(const tr_regrouping *regrouping);
} tr_scan_loops;

#endif
