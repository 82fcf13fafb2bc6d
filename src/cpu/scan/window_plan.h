/* How a call of tr_moving is cut up: windows into pieces, and series into the lanes of tiles. */
#ifndef TR_CPU_SCAN_WINDOW_PLAN_H
#define TR_CPU_SCAN_WINDOW_PLAN_H

#include <tilereduce/scan.h>

#include "cpu/scan/middles.h"
#include "cpu/scan/series.h"

/* Where the lanes of a tile come from. The loops are the same for all three, and so are the results. */
typedef enum tr_arrangement {
    TR_BY_COLUMNS, /* neighbouring columns of a block, which need no regrouping */
    TR_BY_BLOCKS,  /* the same rows of neighbouring blocks, which are short or narrow */
    TR_BY_SPANS    /* successive spans of the rows of one block, which is long and narrow */
} tr_arrangement;

typedef struct tr_window_plan {
    tr_series series;
    const tr_window_loops *loops;
    tr_window_options options;
    int rescue_flags; /* The floating-point flags that call for a rescue. */

    /* The window of result i runs from i - before to i + after. Piece k is the `piece_rows` results from k times that
     * on. A window that is longer than a piece has a middle of at least one. */
    int64_t before, after;
    int piece_rows, leaving_rows;
    bool is_direct; /* Each result is a piece by itself. */
    int64_t pieces;
    int64_t joined_length; /* If not 0, the caller's blocks have this length, and `series` has them as one. */
    tr_middle_shape middle;

    /* A strip is the series that go through tiles together: some columns of each of some blocks. A tile has at most
     * `groups` blocks or spans side by side, and at most `tile_pieces` pieces of each. */
    tr_arrangement arrangement;
    int64_t vector_lanes;
    int64_t strip_columns, groups, tile_pieces;
    bool spreads; /* Tiles are copied even if they could be used in place. */
    int64_t strips_per_block, strips;

    /* Each strip is cut into `cuts` ranges of pieces, and the tasks share those out. */
    int64_t cuts, tasks;
    int threads;
    bool worth_waking;

    /* The size of each of a worker's buffers for tiles, of the one for runs, and of its middles. */
    ptrdiff_t tile_bytes, runs_bytes, middles_bytes;
} tr_window_plan;

/* Returns whether there are loops for moving windows of this operator. */
bool tr_moves(tr_op op);

/* The input must have elements. */
void tr_plan_windows(tr_window_plan *plan, const tr_scan_call *call, const tr_window *window);

#endif
