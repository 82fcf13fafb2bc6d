/* Where quantiles fall among the sorted elements of a slice. Rank 0 is that of the lowest. */
#ifndef TR_CPU_QUANTILE_RANKS_H
#define TR_CPU_QUANTILE_RANKS_H

#include <tilereduce/quantile.h>

#include "cpu/quantile/arena.h"

/* A quantile lies this fraction of the way from the element of this rank to the next. The fraction is below 1. */
typedef struct tr_place {
    int64_t rank;
    double fraction;
} tr_place;

/* For a count of at least 1. */
tr_place tr_place_of(tr_quantile_method method, double q, int64_t count);

/* A quantile, and its index in the caller's list. */
typedef struct tr_wanted {
    double q;
    int index;
} tr_wanted;

void tr_sort_quantiles(const tr_quantiles *quantiles, tr_wanted *ascending);

/* The ranks that all the quantiles need of a slice, and room for the keys that have them. */
typedef struct tr_ranks {
    int64_t count; /* The elements that they are for. */
    int64_t wanted;
    int64_t *ranks; /* They are in ascending order, and distinct. */
    int64_t *found;
    tr_place *places; /* There is one for each quantile, whose `rank` is an index into `ranks`. */
} tr_ranks;

/* Gives the ranks for no elements. */
tr_ranks tr_take_ranks(tr_arena *arena, int quantiles);

void tr_find_ranks(tr_ranks *ranks, const tr_quantiles *quantiles, const tr_wanted *ascending, int64_t count);

#endif
