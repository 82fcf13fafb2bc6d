/* What all the threads and methods of one call share. */
#ifndef TR_CPU_QUANTILE_JOB_H
#define TR_CPU_QUANTILE_JOB_H

#include <stdlib.h>

#include "cpu/kernels/chain.h"
#include "cpu/kernels/quantile/loops.h"
#include "cpu/quantile/quantile.h"
#include "cpu/quantile/ranks.h"

/* An operand, seen as slices. Position p of slice s lies at the offset of s in `kept` plus that of p in `reduced`. */
typedef struct tr_sliced {
    const char *base, *end; /* `base` is NULL if the call has no such operand, or no elements. */
    tr_layout kept, reduced;
} tr_sliced;

/* Returns the bytes between the nearest distinct elements of a layout, or the most there can be if it has none. */
static inline uint64_t tr_nearest_bytes(const tr_layout *layout)
{
    return layout->rank > 0 && layout->dims[0].stride ? (uint64_t)llabs(layout->dims[0].stride) : UINT64_MAX;
}

typedef struct tr_quantile_job {
    const tr_isa *isa;
    const tr_quantile_loops *loops;
    int threads;
    tr_schedule schedule;
    int64_t work;

    tr_quantiles quantiles;
    const tr_wanted *ascending;
    tr_quantile_groups groups; /* A call without groups has one, of every position. */
    bool grouped;

    int64_t slices;
    bool columns; /* Neighbouring slices are nearer in memory than neighbouring positions are. */
    tr_sliced data, mask, weights;
    tr_key_format line_keys, stack_keys;

    /* Result r is that of slice r % slices in group r / slices. `by_result` has its quantiles side by side, and
     * `by_quantile` has all the results for one quantile and then those for the next. */
    char *output;
    tr_layout by_result, by_quantile;
    tr_chain to_result, to_float64, from_float64;
    uint64_t undefined; /* The bits of the result of a slice that has none. */
} tr_quantile_job;

/* Sets all but `ascending`. `whole` is room for the starts of the one group of a call that has none. */
void tr_describe_job(tr_quantile_job *job, const tr_request *request, const tr_quantiles *quantiles,
                     const tr_problem *problem, const tr_machine *machine, const tr_quantile_groups *groups,
                     const void *input, const void *mask, void *output, int64_t whole[2]);

#endif
