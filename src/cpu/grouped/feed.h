/* From a block of rows to a table: copying, staging, making states, and merging those. */
#ifndef TR_CPU_GROUPED_FEED_H
#define TR_CPU_GROUPED_FEED_H

#include "cpu/grouped/worker.h"

/* Up to TR_BLOCK_ROWS rows. The slot of each is in the scratch memory's `slots`. */
typedef struct tr_block {
    int count;
    const int64_t *positions; /* Or NULL if they count up from `first`. */
    int64_t first;
    bool has_runs;
} tr_block;

/* Prepares the scratch memory for the blocks of a batch. */
void tr_start_feeding(const tr_batch *batch, tr_group_scratch *scratch);

void tr_feed(const tr_batch *batch, tr_group_scratch *scratch, tr_block block, char *table);

#endif
