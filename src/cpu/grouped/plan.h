/* The plan of a reduction by group.
 *
 * The work is cut into batches. Each is a tile, which is some slices, by a range of groups, and has a table of its own.
 * The positions are cut into segments, which belong to the order of summation: each segment is merged into a table
 * that starts empty, and those tables are then joined in turn. */
#ifndef TR_CPU_GROUPED_PLAN_H
#define TR_CPU_GROUPED_PLAN_H

#include "cpu/grouped/census.h"
#include "cpu/grouped/passes.h"
#include "cpu/grouped/views.h"

/* How a batch finds its rows. */
typedef enum tr_route {
    TR_BY_SCAN,   /* It reads all the labels. */
    TR_BY_SEARCH, /* The labels ascend, so it reads only its own stretch of them. */
    TR_BY_ROSTER
} tr_route;

/* How the slices of a tile lie in the input. */
typedef enum tr_tile_kind {
    TR_ONE_SLICE, /* The table is scalar. */
    TR_ADJACENT,  /* A row is read in place. */
    TR_APART      /* The rows are copied, which is a transposition if each slice lies in one piece. */
} tr_tile_kind;

/* Where an outlet's values go: the outputs, or else the planes of a partial state and then its counts. */
enum { TR_COUNTS_VIEW = TR_MAX_PLANES, TR_MEANS_VIEW, TR_VIEW_END };

typedef struct tr_group_plan {
    tr_machine machine;
    tr_group_program program;
    tr_labels labels;
    tr_operand_view operands[TR_OPERAND_END];
    tr_output_view views[TR_VIEW_END];
    int64_t slices;
    tr_dtype result_dtype;
    bool means_given, stores_counts;
    const tr_state_format *format; /* Or NULL, unless the passes make a partial state. */

    tr_route route;
    tr_roster roster; /* On the other routes it has at most the sizes. */
    int64_t segments, segment_length;

    /* Tiles do not span a multiple of `period` slices. The rows of their tables are multiples of `lanes`. */
    tr_tile_kind kind;
    int64_t width, lanes, period, tiles_per_period, tiles;
    int64_t range_length, ranges;
    int spare_slots;

    int threads;
    bool worth_waking;
    bool shares_segments; /* The threads take the segments of one batch at a time, and not batches of their own. */
    ptrdiff_t table_bytes;

    /* If this is not 0, the first pass finds the sizes of its groups itself, in so many bytes after each table. */
    ptrdiff_t tally_bytes;
} tr_group_plan;

/* Chooses all from `route` on. It may read the labels, and fail for them. `wants_sizes` asks for the roster's sizes. */
tr_status tr_plan_batches(tr_group_plan *plan, bool wants_sizes);

static inline const tr_table_loops *tr_table_of(const tr_group_plan *plan, const tr_group_tier *tier)
{
    return &plan->machine.isa->grouped->tables[tier->accumulator][plan->kind == TR_ONE_SLICE];
}

/* Returns the lanes in each row of a tile of `width` slices: in a table, and in the buffers on the way there. */
int64_t tr_pitch_of(const tr_group_plan *plan, int64_t width);

/* Returns the entries in each slot of a tier's table. */
int64_t tr_slot_entries(const tr_group_plan *plan, const tr_group_tier *tier, int64_t pitch);

#endif
