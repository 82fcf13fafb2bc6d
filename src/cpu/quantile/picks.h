/* Turns selected keys into results, many at a time. A pick is the two keys behind one output and the fraction of the
 * way from one to the other. */
#ifndef TR_CPU_QUANTILE_PICKS_H
#define TR_CPU_QUANTILE_PICKS_H

#include "cpu/quantile/job.h"

/* What one thread has picked and not yet stored. */
typedef struct tr_picks {
    const tr_quantile_job *job;
    int64_t capacity; /* This is at most TR_MAP_LENGTH. */
    int64_t first, count;
    char *lower, *upper;
    double *fractions;
    int16_t *undefined; /* This lists the picks whose slices have no result. */
    int64_t undefined_count;
    bool interpolates; /* Some fraction is not 0. Otherwise only the lower keys are used. */
    bool is_uneven;    /* Some fraction is neither 0 nor 0.5. Otherwise the fractions are not used. */
    char *numbers[3], *chain;

    int64_t fewest; /* The fewest elements in any slice so far. */
} tr_picks;

void tr_take_picks(tr_picks *picks, tr_arena *arena, const tr_quantile_job *job);

static inline void tr_note_fraction(tr_picks *picks, double fraction)
{
    picks->interpolates |= fraction > 0;
    picks->is_uneven |= fraction > 0 && fraction != 0.5;
}

/* The keys become 0, since that of an absent element would send the interpolation down its slow path. */
static inline void tr_leave_undefined(tr_picks *picks, int64_t index, int key_bytes)
{
    picks->undefined[picks->undefined_count++] = (int16_t)index;
    tr_set_key(picks->lower, index, key_bytes, 0);
    tr_set_key(picks->upper, index, key_bytes, 0);
    picks->fractions[index] = 0;
}

/* Stores the picks as the elements of `layout` from `first` on, and forgets them. */
void tr_store_picks(tr_picks *picks, const tr_key_format *format, const tr_layout *layout);

/* Returns how many elements of a slice have ranks, which is 0 if it has a NaN that is not skipped. Lowers `fewest` to
 * the number that it has after the mask and `skip_nan`. */
static inline int64_t tr_count_ranked_of(int64_t length, tr_tally tally, bool skip_nan, int64_t *fewest)
{
    const int64_t counted = length - tally.excluded - (skip_nan ? tally.nans : 0);
    *fewest = counted < *fewest ? counted : *fewest;
    return (skip_nan | (tally.nans == 0)) ? counted : 0;
}

static inline int64_t tr_count_ranked(tr_picks *picks, int64_t length, tr_tally tally)
{
    const tr_quantile_job *job = picks->job;
    return length == 0 && job->grouped ? 0 : tr_count_ranked_of(length, tally, job->quantiles.skip_nan, &picks->fewest);
}

/* Picks every quantile of one result from the line keys that were found. They are stored by the next flush at latest.
 */
void tr_pick_result(tr_picks *picks, int64_t result, const tr_ranks *ranks);
void tr_flush_results(tr_picks *picks);

#endif
