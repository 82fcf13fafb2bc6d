/* The loops of reductions by group, as their driver sees them.
 *
 * A row is the elements that some slices have at one position along the labelled axes. The loops merge rows into a
 * table, which has a slot for each group, and in each slot an entry for each vector of the row. An entry is a running
 * state, whose float sums have about twice the digits of the accumulator's. A scalar table is for a single slice: its
 * rows and its entries have one lane. */
#ifndef TR_CPU_KERNELS_GROUPED_LOOPS_H
#define TR_CPU_KERNELS_GROUPED_LOOPS_H

#include "cpu/kernels/kernels.h"

enum {
    TR_ROWS_AHEAD = 8, /* The loops prefetch the row that comes this many later. */
    TR_SPARE_SLOTS = 4 /* Rows that belong to no group take turns in so many slots after the last group's. */
};

/* Memory that the driver will read next, with `step` bytes for each row. */
typedef struct tr_hint {
    const char *data;
    ptrdiff_t step;
} tr_hint;

/* Rows, and the slots that they go to. */
typedef struct tr_routing {
    /* The shifts, if the kernel takes any, are in the order of the table: one for each lane of each entry. */
    tr_source source;

    /* The offset of each row from the source's data, and TR_ROWS_AHEAD more. The rows of a scalar table have none: they
     * are adjacent. */
    const int64_t *offsets;
    int64_t vectors; /* In each row. */

    /* There are `count` slots. For `scatter` each is that of a row. For `runs` each is that of all the rows from the
     * previous entry of `ends`, or from 0, up to its own. */
    const int32_t *slots, *ends;
    int64_t count;

    char *table;
    tr_hint hints[2]; /* The loops of a scalar table prefetch these. */
} tr_routing;

/* Both loops merge rows in their order, and give the same bits. */
typedef struct tr_routing_loops {
    void (*scatter)(const tr_routing *routing);
    void (*runs)(const tr_routing *routing);
} tr_routing_loops;

/* The loops over the tables of one accumulator. Each takes a count of entries. */
typedef struct tr_table_loops {
    int (*entry_bytes)(void);
    void (*clear)(char *table, int64_t count);
    void (*join)(char *table, const char *later, int64_t count);
    void (*settle)(const char *table, int64_t count, tr_states target); /* Rounds the entries to ordinary states. */
    tr_routing_loops routing;                                           /* These read the accumulator's states. */
} tr_table_loops;

typedef struct tr_label_survey {
    int32_t highest;
    int16_t changes; /* About how many labels differ from the one before. */
    bool has_negative;
    bool fits; /* Every label kept its value. */
} tr_label_survey;

/* Each `count` is from 1 to INT16_MAX. */
typedef struct tr_label_loops {
    /* These two copy signed integers, of 4 bytes and of 8. The source of the first may be its target. */
    tr_label_survey (*copy)(int32_t *target, const char *source, int count);
    tr_label_survey (*narrow)(int32_t *target, const char *source, int count);

    /* Returns whether no label is below the one before it. */
    bool (*ascend)(const int32_t *labels, int count);

    /* Turns labels into the slots of a table for `groups` groups from `first` on. Returns how many are not spare. */
    int (*place)(int32_t *labels, int count, int32_t first, int32_t groups);

    /* Lists the runs of equal labels as tr_routing wants them, and returns how many there are. */
    int (*find_runs)(const int32_t *labels, int count, int32_t *run_labels, int32_t *ends);
} tr_label_loops;

/* Rows of a caller's tensor, whose last byte is before `end`. An element lies at data + rows[i] + columns[j]. */
typedef struct tr_grid {
    const char *data, *end;
    const int64_t *rows, *columns;
    int64_t height, width;
    int64_t
        pitch; /* The elements from one row of the dense copy to the next. Those past `width` get harmless values. */
    int size;
    bool swapped;
} tr_grid;

/* Each of these copies a grid to dense rows, and may write a vector past them. */
typedef struct tr_grid_loops {
    void (*pick)(char *dense, const tr_grid *grid);
    void (*copy)(char *dense, const tr_grid *grid); /* The columns are adjacent, and not swapped. */
} tr_grid_loops;

typedef struct tr_grouped_loops {
    /* By accumulator: the loops of a table of vectors, and those of a scalar table. */
    const tr_table_loops (*tables)[2];

    /* By kernel, in the same way: loops that also do its load. Only the commonest kernels have them. */
    const tr_routing_loops (*fused)[2];

    const tr_label_loops *labels;
    const tr_grid_loops *grids;
} tr_grouped_loops;

#endif
