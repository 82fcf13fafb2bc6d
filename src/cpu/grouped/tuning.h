/* The numbers by which reductions by group are planned, measured on the cores of cpu/plan/tuning.h. None changes a
 * result. */
#ifndef TR_CPU_GROUPED_TUNING_H
#define TR_CPU_GROUPED_TUNING_H

#include "cpu/plan/tuning.h"

enum {
    /* So many labels are read at a time. They, their elements and the next block of both share L1 with a table. */
    TR_BLOCK_ROWS = 512,

    /* Rows that only need copying go through a buffer of this many elements. */
    TR_COPIED_ELEMENTS = 2048,

    /* Holding an entry in registers pays for the mispredicted end of a run from these mean lengths on. */
    TR_SHORTEST_SCALAR_RUN = 16,
    TR_SHORTEST_VECTOR_RUN = 4,

    /* A tile of rows that are read in place has up to this many bytes in each. */
    TR_TILE_ROW_BYTES = 4 * KIB,

    /* A transposed tile follows this many slices at once, or more while it has fewer than TR_TILE_ELEMENTS. */
    TR_TRANSPOSED_SLICES = 16,
    TR_MOST_TRANSPOSED_SLICES = 64,
    TR_TILE_ELEMENTS = 16 * KIB,

    /* Each of those slices is prefetched this far ahead. */
    TR_SLICE_AHEAD_BYTES = 512,

    /* Sorting the labels is cheap beside rows of the first size. It pays from the second on if it avoids a large table.
     */
    TR_ALWAYS_SORTED_ROW_BYTES = 1 * KIB,
    TR_LEAST_SORTED_ROW_BYTES = 64,

    /* A table up to the first size suits L2. Above the second, the slices are taken one at a time. */
    TR_SMALL_TABLE_BYTES = 512 * KIB,
    TR_LARGE_TABLE_BYTES = 16 * KIB * KIB,

    /* If a batch can find its own rows, it takes groups until it has this much table or this much input. */
    TR_BATCH_TABLE_BYTES = 64 * KIB,
    TR_BATCH_INPUT_BYTES = 256 * KIB,

    /* Merging a row into a table takes this many times as long as a plain reduction of it. */
    TR_WORK_PER_INPUT_BYTE = 2,

    /* An element of a scalar table, a label or a result takes about as long as reading this many bytes. */
    TR_SCALAR_WORK_BYTES = 24,

    TR_HUGE_PAGES_FROM_BYTES = 4 * KIB * KIB
};

#endif
