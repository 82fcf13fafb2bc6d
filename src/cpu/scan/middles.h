/* The middles of long windows: for each piece, the merged summaries of the pieces before it that lie wholly within all
 * its windows.
 *
 * Those are built up by doubling. For a middle of 13 pieces, a level holds for each piece the summary of it alone, the
 * next level that of the last 2 pieces, and so on through 3, 6, 12 and 13. Each level is one element-wise merge of the
 * level below with itself, delayed, or with level 0. That takes at most 2 log2(13) merges for a piece of some 60 rows,
 * rounds as a tree of pairs does, and vectorises across pieces as well as across series. */
#ifndef TR_CPU_SCAN_MIDDLES_H
#define TR_CPU_SCAN_MIDDLES_H

#include "cpu/kernels/scan/scan_loops.h"

enum { TR_MAX_MIDDLE_LEVELS = 2 * 56 };

/* An array of summaries, of which those of the last `delay` pieces before `next` are still needed. */
typedef struct tr_middle_level {
    tr_states summaries;
    int64_t next, capacity;
    int64_t delay;
    bool doubles; /* It merges the level below with itself, and not with level 0. */
} tr_middle_level;

typedef struct tr_middles {
    const tr_window_loops *loops;
    const tr_window_options *options;
    int64_t width; /* summaries for each piece */
    int count;
    tr_middle_level levels[TR_MAX_MIDDLE_LEVELS];
} tr_middles;

/* A middle has `pieces` pieces. Each has at most `width` summaries, and at most `batch` summaries are added at once. */
typedef struct tr_middle_shape {
    int64_t pieces, width, batch;
} tr_middle_shape;

/* Returns the bytes of memory that the levels need. */
ptrdiff_t tr_middles_bytes(const tr_window_loops *loops, tr_middle_shape shape);

/* Starts with no elements before the first piece. `loops` and `options` must be set. */
void tr_middles_start(tr_middles *middles, tr_middle_shape shape, char *memory);

/* Adds the next `pieces` pieces of `piece_rows`, which follow each other down the rows, and returns their middles. The
 * `lanes` lanes of each are summaries in order, and may themselves be those of several pieces. */
tr_states tr_middles_add(tr_middles *middles, tr_present_rows rows, int64_t lanes, int64_t pieces, int piece_rows);

#endif
