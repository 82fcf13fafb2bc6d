/* Computing a range of a level's outputs, on one thread. */
#ifndef TR_CPU_PRODUCE_H
#define TR_CPU_PRODUCE_H

#include "cpu/plan.h"

/* Scratch memory for one block of elements on its way in or out. */
typedef struct tr_staging {
    char chain[TR_CHAIN_SCRATCH_BYTES];
    char elements[TR_CHAIN_BLOCK_BYTES];
    char mask[TR_CHAIN_BLOCK + TR_MAX_VECTOR_BYTES];
} tr_staging;

typedef struct tr_producer {
    const tr_plan *plan;
    const tr_pipeline *pipeline;
    int tier;
    const char *input, *mask;
    char *shared, *scratch;
    atomic_bool *decided; /* if there is one result, and it can be known early */
} tr_producer;

/* Writes `count` states, and up to a vector more. Once `decided` is set they mean nothing. */
void tr_produce(const tr_producer *producer, int level, int64_t first, int64_t count, tr_states target);

#endif
