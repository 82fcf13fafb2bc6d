/* Computing a range of a level's outputs, on one thread. */
#ifndef TR_CPU_PRODUCE_H
#define TR_CPU_PRODUCE_H

#include "cpu/plan.h"

/* Scratch memory for one block of elements on its way in or out. */
typedef struct tr_staging {
    char chain[TR_CHAIN_SCRATCH_BYTES];
    char elements[TR_CHAIN_BLOCK_BYTES];
    char centres[TR_CHAIN_BLOCK_BYTES];
    char mask[TR_CHAIN_BLOCK + TR_MAX_VECTOR_BYTES];
} tr_staging;

typedef struct tr_producer {
    const tr_plan *plan;
    const tr_pipeline *pipeline;
    int tier;
    const char *input, *mask;
    char *shared, *scratch;
    atomic_bool *decided; /* if there is one result, and it can be known early */
    /* If there is one result, and it is an index in the order of the input: the start of the first chunk that is known
     * to hold the highest key there is. Nothing after that chunk can win. */
    _Atomic int64_t *horizon;

    /* What earlier pipelines found, from result number `first_known` on. */
    double *divisors;
    char *centres;
    int64_t first_known;

    tr_range origins; /* those of an index that are in scratch memory */
} tr_producer;

static inline tr_staging *tr_staging_of(const tr_producer *producer)
{
    return (tr_staging *)(producer->scratch + producer->plan->staging);
}

/* Writes `count` states, and up to a vector more. Once `decided` is set they mean nothing. */
void tr_produce(tr_producer *producer, int level, int64_t first, int64_t count, tr_states target);

#endif
