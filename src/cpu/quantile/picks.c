#include "cpu/quantile/picks.h"

#include "core/arithmetic.h"

void tr_take_picks(tr_picks *picks, tr_arena *arena, const tr_quantile_job *job)
{
    const int64_t capacity = tr_min(job->slices * job->groups.count * job->quantiles.count, TR_MAP_LENGTH);
    *picks = (tr_picks){.job = job, .capacity = capacity, .fewest = INT64_MAX};
    picks->lower = tr_take(arena, capacity, sizeof(int64_t));
    picks->upper = tr_take(arena, capacity, sizeof(int64_t));
    picks->fractions = tr_take(arena, capacity, sizeof(double));
    picks->undefined = tr_take(arena, capacity, sizeof *picks->undefined);
    for (int i = 0; i < 3; i++)
        picks->numbers[i] = tr_take(arena, capacity, sizeof(double));
    picks->chain = tr_take(arena, TR_CHAIN_SCRATCH_BYTES, 1);
}

/* Returns where the cast elements are: in `target`, or still in `source` if the chain is empty. */
static char *cast(const tr_picks *picks, const tr_chain *chain, char *target, char *source)
{
    static const tr_map_args none;
    tr_chain_run(chain, picks->job->isa, target, source, picks->count, &none, picks->chain);
    return chain->length ? target : source;
}

static char *unkey(const tr_picks *picks, const tr_key_format *format, char *target, char *keys)
{
    if (format->as_float64)
        return keys;
    picks->job->loops->unkey(target, keys, picks->count, format);
    return target;
}

void tr_store_picks(tr_picks *picks, const tr_key_format *format, const tr_layout *layout)
{
    const tr_quantile_job *job = picks->job;
    const int size = layout->element_bytes;
    char *spare = picks->numbers[1];
    char *numbers = unkey(picks, format, picks->numbers[0], picks->lower);
    if (picks->interpolates) {
        const char *lower = cast(picks, &job->to_float64, picks->lower, numbers);
        const char *upper = cast(picks, &job->to_float64, picks->upper, unkey(picks, format, spare, picks->upper));
        numbers = picks->numbers[2];
        job->loops->interpolate((double *)numbers, (const double *)lower, (const double *)upper,
                                picks->is_uneven ? picks->fractions : NULL, picks->count);
    }
    char *in_place = layout->dense ? job->output + layout->origin + picks->first * size : NULL;
    char *results =
        cast(picks, picks->interpolates ? &job->from_float64 : &job->to_result, in_place ? in_place : spare, numbers);
    for (int64_t i = 0; i < picks->undefined_count; i++) {
        if (size == 1)
            results[picks->undefined[i]] = (char)job->undefined;
        else
            tr_set_key(results, picks->undefined[i], size, (int64_t)job->undefined);
    }
    if (!in_place)
        tr_layout_scatter(layout, job->isa, job->output, picks->first, picks->count, results);
    else if (results != in_place)
        memcpy(in_place, results, (size_t)(picks->count * size));
    picks->count = picks->undefined_count = 0;
    picks->interpolates = picks->is_uneven = false;
}

void tr_flush_results(tr_picks *picks)
{
    if (picks->count > 0)
        tr_store_picks(picks, &picks->job->line_keys, &picks->job->by_result);
}

void tr_pick_result(tr_picks *picks, int64_t result, const tr_ranks *ranks)
{
    const int quantiles = picks->job->quantiles.count;
    const int bytes = picks->job->line_keys.key_bytes;

    for (int q = 0; q < quantiles; q++) {
        const int64_t output = result * quantiles + q;
        if (picks->count == picks->capacity || picks->first + picks->count != output) {
            tr_flush_results(picks);
            picks->first = output;
        }
        const int64_t i = picks->count++;
        if (ranks->count == 0) {
            tr_leave_undefined(picks, i, bytes);
            continue;
        }
        const tr_place place = ranks->places[q];
        tr_set_key(picks->lower, i, bytes, ranks->found[place.rank]);
        tr_set_key(picks->upper, i, bytes, ranks->found[place.rank + (place.fraction > 0)]);
        picks->fractions[i] = place.fraction;
        tr_note_fraction(picks, place.fraction);
    }
}
