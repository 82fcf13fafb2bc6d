/* The numbers by which scans cut their work, measured as those of plan/tuning.h are. None changes a result. */
#ifndef TR_CPU_SCAN_TUNING_H
#define TR_CPU_SCAN_TUNING_H

#include "cpu/plan/tuning.h"

enum {
    /* An element of a scan takes about as long as reducing this many bytes does. */
    TR_WINDOW_WORK_BYTES = 32,
    TR_RUNNING_WORK_BYTES = 12,
    TR_SCAN_TASKS_PER_THREAD = 8,

    /* A tile of windows that is read in place is this wide. Walking down its columns, a loop comes back to the cache
     * line of each row, so many of those must not crowd into one of L1's sets, which repeat every 4 KiB. If they would,
     * the tile is copied, and is narrower so that its copies stay in L2. */
    TR_STRIP_BYTES = 4 * KIB,
    TR_COPIED_STRIP_BYTES = 1 * KIB,
    TR_L1_PERIOD_BYTES = 4 * KIB,
    TR_MOST_CROWDED_LINES = 48,
    TR_NARROWEST_STRIP_BYTES = 256,
    TR_FEWEST_TILE_ROWS = 8,

    /* Series of up to this many elements share a tile with their neighbours. If they have so few that preparing a tile
     * for each would show, they do so even if their columns alone would fill a vector. */
    TR_LONGEST_BUNDLED_SERIES = 2 * KIB,
    TR_ALWAYS_BUNDLED_SERIES = 256,
    TR_ROWS_PER_TILE = 32, /* Preparing a tile takes as long as sliding down this many rows. */

    /* A tile that is regrouped has about this many elements, which stay in L1 with their results. A tile of short
     * windows that is copied has at least this many pieces, since the piece before them is copied too. */
    TR_REGROUPED_ELEMENTS = 1 * KIB,
    TR_COPIED_PIECES = 4,

    /* A tile of long windows that is read in place has more, since each call merges the middles of only a sixtieth as
     * many. One that is regrouped has less, as it is read from two places. */
    TR_LONG_TILE_ELEMENTS = 2 * KIB,
    TR_LONG_REGROUPED_BYTES = 4 * KIB,

    /* Direct windows go along rows, so their strips are wide. They take narrow blocks as one flat row, and blocks of
     * at least so many elements all as one. */
    TR_DIRECT_STRIP_BYTES = 16 * KIB,
    TR_NARROW_DIRECT_COLUMNS = 64,
    TR_SHORTEST_JOINED_BLOCK = 16,

    /* A task that starts within a series first summarizes one window of it, so it takes at least this many. */
    TR_WINDOWS_PER_TASK = 16,

    /* Running totals go down strips of this many columns, whose states stay in L1, a tile of this many elements at a
     * time. Threads share out the columns of a block only if each gets this many bytes of a row. */
    TR_RUNNING_COLUMNS = 512,
    TR_RUNNING_TILE_ELEMENTS = 2 * KIB,
    TR_SHARED_ROW_BYTES = 1 * KIB
};

#endif
