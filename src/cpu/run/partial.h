/* The arrays of a partial state: merging them, and finalizing them into results. api/state_header.h has the rest. */
#ifndef TR_CPU_RUN_PARTIAL_H
#define TR_CPU_RUN_PARTIAL_H

#include "cpu/plan/plan.h"

/* The partial states of some results. The arrays may lie at any address. */
typedef struct tr_partials {
    tr_states planes;
    char *counts;     /* One double for each result, or NULL if each has `elements`. */
    int64_t elements; /* How many each result has been shown. While that is 0, the arrays hold nothing. */
} tr_partials;

/* One merge of `later` into `held`. If `later` has counts, `held` must have them too. */
typedef struct tr_merging {
    const tr_state_format *format;
    tr_partials held, later;
    int64_t index_offset; /* This is added to the indices in `later`, unless `held` is empty. */
} tr_merging;

/* Merges `count` results on this thread. They start at `held_first` in one set of arrays, and `later_first` in the
 * other. */
void tr_merge_range(const tr_isa *isa, const tr_merging *merging, int64_t held_first, int64_t later_first,
                    int64_t count);

/* Merges all the results, on as many threads as pay. */
void tr_merge_partials(const tr_machine *machine, const tr_merging *merging, int64_t results);

/* Writes the results of states that are not empty, one output after the other. Returns the least of their counts. */
int64_t tr_finalize_partials(const tr_machine *machine, const tr_state_format *format, const tr_state_ending *ending,
                             tr_partials held, int64_t results, char *output);

#endif
