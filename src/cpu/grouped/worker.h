/* What one thread knows while it works on a batch. */
#ifndef TR_CPU_GROUPED_WORKER_H
#define TR_CPU_GROUPED_WORKER_H

#include "cpu/grouped/plan.h"

/* A thread's scratch memory. Every part is a multiple of TR_MAX_VECTOR_BYTES. */
typedef struct tr_group_scratch {
    /* A block of rows. The offsets are those in each operand. */
    tr_label_block slots, run_slots, run_ends;
    int64_t positions[TR_BLOCK_ROWS];
    int64_t row_offsets[TR_OPERAND_END][TR_BLOCK_ROWS + TR_ROWS_AHEAD];
    int64_t buffer_offsets[TR_BLOCK_ROWS + TR_ROWS_AHEAD];

    /* A piece of that block, on its way to being states. */
    char copied[TR_COPIED_ELEMENTS * 8 + TR_MAX_VECTOR_BYTES];
    char states[2][TR_MAX_PLANES][TR_MAP_BYTES];
    char staged[TR_MAP_BYTES];
    tr_staging staging;

    int64_t column_offsets[TR_OPERAND_END][TR_MAP_LENGTH + TR_MAX_VECTOR_BYTES / 8];
    double counts[TR_MAP_LENGTH];
} tr_group_scratch;

/* One try at one pass, for some slices of some groups. */
typedef struct tr_batch {
    const tr_group_plan *plan;
    tr_range slices, groups;
    const tr_group_pass *planned;
    int tier;

    /* What earlier passes found, in the order of the table. The counts are NULL if no later pass needs them. */
    double *counts;
    char *shifts;
} tr_batch;

static inline const tr_group_tier *tr_tier_of(const tr_batch *batch)
{
    return &batch->planned->tiers[batch->tier];
}

#endif
