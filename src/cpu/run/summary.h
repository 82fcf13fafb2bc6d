/* Merging the summary of a chunk into a caller's partial state, one batch of results at a time. */
#ifndef TR_CPU_RUN_SUMMARY_H
#define TR_CPU_RUN_SUMMARY_H

#include "cpu/run/partial.h"
#include "cpu/run/worker.h"

/* Where a chunk lies in a larger tensor. It turns an index into the chunk into an index into that tensor. */
typedef struct tr_placement {
    int64_t first; /* The index of the chunk's first element. */
    int rank;
    tr_dim
        dims[TR_MAX_RANK]; /* The chunk's reduced axes, innermost first, each with its stride in the larger tensor. */
} tr_placement;

typedef struct tr_update {
    tr_partials held;              /* The caller's state, with its results in C order. */
    int64_t elements;              /* How many the chunk has for each result. */
    const tr_placement *placement; /* If this is NULL, indices count on from the elements behind `held`. */
} tr_update;

/* The worker's last pass has just made the batch's summary. */
void tr_merge_summary(const tr_worker *worker, tr_range batch, const tr_update *update);

/* Makes indices into a chunk those into the whole. One of -1 means that no element took part, and stays as it is. */
void tr_place_indices(int64_t *indices, int64_t count, const tr_placement *placement);

#endif
