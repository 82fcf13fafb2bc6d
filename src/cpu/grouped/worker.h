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

    int64_t column_offsets[TR_OPERAND_END][TR_MAP_LENGTH + TR_MAX_VECTOR_BYTES];
    int64_t packed_offsets[TR_MOST_TRANSPOSED_SLICES];
    double counts[TR_MAP_LENGTH];
} tr_group_scratch;

/* One try at one pass, for some slices of some groups. */
typedef struct tr_batch {
    const tr_group_plan *plan;
    tr_range slices, groups;
    int64_t pitch;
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

static inline int64_t tr_entries_of(const tr_batch *batch, int64_t slots)
{
    return slots * tr_slot_entries(batch->plan, tr_tier_of(batch), batch->pitch);
}

static inline ptrdiff_t tr_bytes_of(const tr_batch *batch, int64_t slots)
{
    return tr_entries_of(batch, slots) * tr_table_of(batch->plan, tr_tier_of(batch))->entry_bytes();
}

/* Returns where the batch's pass puts the sizes of the groups, beside a table; or NULL if it does not find those. */
static inline int64_t *tr_tallies_of(const tr_batch *batch, char *table)
{
    const tr_group_plan *plan = batch->plan;
    return plan->tally_bytes && batch->planned == plan->program.passes ? (int64_t *)(table + plan->table_bytes) : NULL;
}

/* Returns the batch of some of another's slots. */
static inline tr_batch tr_part_of(tr_batch batch, tr_range slots)
{
    batch.groups = (tr_range){batch.groups.first + slots.first, slots.count};
    batch.counts = batch.counts ? batch.counts + slots.first * batch.pitch : NULL;
    batch.shifts += slots.first * batch.pitch * batch.plan->program.shift_bytes;
    return batch;
}

#endif
