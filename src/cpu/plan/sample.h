/* The sample: about a sixteenth of each result's elements, from which a pass can estimate what would take a whole read.
 *
 * It is taken along the outermost reduced axis that is long enough, in evenly spaced pieces. Along an axis of 1000, the
 * pieces are 0 to 2, 48 to 50, and so on up to 960 to 962. Results depend on it, so tests/order.py defines it too. */
#ifndef TR_CPU_PLAN_SAMPLE_H
#define TR_CPU_PLAN_SAMPLE_H

#include "core/request.h"

/* A request for the sample alone. Its axis is split in two: the pieces, and the elements of a piece. */
typedef struct tr_sample {
    tr_request request;
    tr_problem problem;
    int64_t shape[TR_MAX_RANK], strides[TR_MAX_RANK];
} tr_sample;

/* Returns the elements in each result's sample, or 0 if the request is too small to have one. */
int64_t tr_find_sample(tr_sample *sample, const tr_request *request, const tr_problem *problem);

#endif
