/* What the method of brackets will need for slices of some length, which decides whether it is used. */
#ifndef TR_CPU_QUANTILE_BRACKETS_H
#define TR_CPU_QUANTILE_BRACKETS_H

#include "cpu/quantile/job.h"

typedef struct tr_bracket_sizes {
    int64_t sample, step; /* The sample has one element from each `step`. */
    int brackets;         /* Quantiles that are close share one. */
    int64_t keys;         /* The room for the keys inside them. */
    int64_t bytes;        /* That of the sample and those keys. */
} tr_bracket_sizes;

tr_bracket_sizes tr_size_brackets(const tr_quantile_job *job, int64_t length, int threads);

#endif
