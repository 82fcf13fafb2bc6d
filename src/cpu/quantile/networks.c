/* Quantiles of many short slices, by sorting them side by side. */
#include "core/arithmetic.h"
#include "cpu/quantile/method.h"

/* The offsets in a stack of the two rows that a quantile lies between. */
typedef struct rows {
    int32_t lower, upper;
    double fraction;
} rows;

typedef struct room {
    const tr_group_plan *plan;
    tr_reader reader;
    tr_stacks stacks;

    /* For a batch with absent elements: how many elements of each slice have ranks, the distinct such counts, and for
     * each of those, whether it is in that list and where the current quantile falls. */
    int16_t *counts, *distinct;
    bool *listed;
    rows *places;
    int16_t *undefined; /* The slices that have no result. */
    int64_t undefined_count;
} room;

static void take_room(room *r, tr_arena *arena, const tr_group_plan *plan)
{
    const tr_quantile_job *job = plan->job;
    const int64_t length = plan->positions.count;
    const int key_bytes = job->stack_keys.key_bytes;
    const int vector_bytes = job->isa->vector_bytes;
    r->plan = plan;
    r->stacks = (tr_stacks){.slices = plan->batch, .rows = length};
    /* Long stacks are one cache line further apart, or their rows would all fall in the same sets. */
    r->stacks.stack_bytes = tr_network_rows(length) * vector_bytes + (length > 8 ? TR_MAX_VECTOR_BYTES : 0);
    r->stacks.keys = tr_take(arena, tr_ceil_div(plan->batch * key_bytes, vector_bytes), r->stacks.stack_bytes);
    r->stacks.excluded = tr_take(arena, plan->batch, key_bytes);
    r->stacks.nans = tr_take(arena, plan->batch, key_bytes);
    r->reader = tr_take_reader(arena, job, length, plan->batch);
    r->counts = tr_take(arena, plan->batch, sizeof *r->counts);
    r->undefined = tr_take(arena, plan->batch, sizeof *r->undefined);
    r->distinct = tr_take(arena, length + 2, sizeof *r->distinct);
    r->listed = tr_take(arena, length + 1, sizeof *r->listed);
    r->places = tr_take(arena, length + 1, sizeof *r->places);
}

static int64_t bytes(const tr_group_plan *plan)
{
    room r;
    tr_arena arena = {0};
    take_room(&r, &arena, plan);
    return arena.used;
}

/* Sorts the rows that the quantiles can fall on, if slices have from `fewest` to `most` elements with ranks. */
static void sort(const room *r, int64_t fewest, int64_t most)
{
    const tr_quantile_job *job = r->plan->job;
    const tr_place first = tr_place_of(job->quantiles.method, job->ascending[0].q, fewest);
    const tr_place last = tr_place_of(job->quantiles.method, job->ascending[job->quantiles.count - 1].q, most);
    /* The margin of one row is for rounding, by which a lower quantile may have the higher rank. */
    job->loops->sort(&r->stacks, tr_max(first.rank - 1, 0), tr_min(last.rank + 2, most - 1), &job->stack_keys);
}

static void store(const room *r, tr_picks *picks, int64_t first_slice, int q)
{
    const tr_quantile_job *job = r->plan->job;
    picks->first = q * job->slices * job->groups.count + r->plan->first_result + first_slice;
    picks->count = r->stacks.slices;
    tr_store_picks(picks, &job->stack_keys, &job->by_quantile);
}

static void finish_whole_slices(const room *r, tr_picks *picks, int64_t first_slice)
{
    const tr_quantile_job *job = r->plan->job;
    const tr_stacks *stacks = &r->stacks;
    const int64_t count = tr_count_ranked(picks, stacks->rows, (tr_tally){0, 0});
    sort(r, count, count);
    for (int q = 0; q < job->quantiles.count; q++) {
        const tr_place place = tr_place_of(job->quantiles.method, job->quantiles.q[q], count);
        job->loops->take_row(picks->lower, stacks, place.rank, job->stack_keys.key_bytes);
        tr_note_fraction(picks, place.fraction);
        if (picks->interpolates)
            job->loops->take_row(picks->upper, stacks, place.rank + 1, job->stack_keys.key_bytes);
        if (picks->is_uneven)
            job->loops->fill(picks->fractions, place.fraction, stacks->slices);
        store(r, picks, first_slice, q);
    }
}

/* Sets the counts and lists the distinct ones. Returns how many those are. */
static inline __attribute__((always_inline)) int64_t count_slices(room *r, tr_picks *picks, int key_bytes)
{
    const tr_stacks stacks = r->stacks;
    const bool skip_nan = r->plan->job->quantiles.skip_nan;
    int16_t *restrict counts = r->counts;
    bool *restrict listed = r->listed;
    int64_t fewest = picks->fewest;
    memset(listed, 0, (size_t)stacks.rows + 1);
    for (int64_t i = 0; i < stacks.slices; i++) {
        const tr_tally tally = {tr_key_at(stacks.excluded, i, key_bytes), tr_key_at(stacks.nans, i, key_bytes)};
        counts[i] = (int16_t)tr_count_ranked_of(stacks.rows, tally, skip_nan, &fewest);
        listed[counts[i]] = true;
    }
    picks->fewest = fewest;
    int64_t undefined = 0;
    for (int64_t i = 0; listed[0] && i < stacks.slices; i++) {
        r->undefined[undefined] = (int16_t)i;
        undefined += counts[i] == 0;
    }
    r->undefined_count = undefined;
    int64_t distinct = 0;
    for (int64_t count = 1; count <= stacks.rows; count++) {
        r->distinct[distinct] = (int16_t)count;
        distinct += listed[count];
    }
    return distinct;
}

static inline __attribute__((always_inline)) void pick_lanes(const room *r, const tr_picks *picks, int key_bytes)
{
    const tr_stacks stacks = r->stacks;
    const tr_picks into = *picks;
    const int16_t *counts = r->counts;
    const rows *places = r->places;
    const ptrdiff_t row_bytes = r->plan->job->isa->vector_bytes;
    for (int64_t i = 0, stack = 0; i < stacks.slices; stack++) {
        const char *lane = stacks.keys + stack * stacks.stack_bytes;
        for (const int64_t end = tr_min(i + row_bytes / key_bytes, stacks.slices); i < end; i++, lane += key_bytes) {
            const rows place = places[counts[i]];
            memcpy(into.lower + i * key_bytes, lane + place.lower, (size_t)key_bytes);
            memcpy(into.upper + i * key_bytes, lane + place.upper, (size_t)key_bytes);
            into.fractions[i] = place.fraction;
        }
    }
}

static inline __attribute__((always_inline)) void finish_ragged_slices(room *r, tr_picks *picks, int64_t first_slice,
                                                                       int key_bytes)
{
    const tr_quantiles *quantiles = &r->plan->job->quantiles;
    const int64_t distinct = count_slices(r, picks, key_bytes);
    if (distinct > 0)
        sort(r, r->distinct[0], r->distinct[distinct - 1]);
    const int row_bytes = r->plan->job->isa->vector_bytes;
    r->places[0] = (rows){0, 0, 0};
    for (int q = 0; q < quantiles->count; q++) {
        for (int64_t i = 0; i < distinct; i++) {
            const tr_place place = tr_place_of(quantiles->method, quantiles->q[q], r->distinct[i]);
            const int32_t lower = (int32_t)place.rank * row_bytes;
            r->places[r->distinct[i]] = (rows){lower, lower + (place.fraction > 0 ? row_bytes : 0), place.fraction};
            tr_note_fraction(picks, place.fraction);
        }
        pick_lanes(r, picks, key_bytes);
        for (int64_t i = 0; i < r->undefined_count; i++)
            tr_leave_undefined(picks, r->undefined[i], key_bytes);
        store(r, picks, first_slice, q);
    }
}

static void run(const tr_group_plan *plan, tr_span slices, tr_arena arena, tr_picks *picks)
{
    const tr_quantile_job *job = plan->job;
    const int key_bytes = job->stack_keys.key_bytes;
    const int64_t enough = tr_max(plan->batch / 8, job->isa->vector_bytes / key_bytes);
    room r;
    take_room(&r, &arena, plan);
    job->loops->pad(&r.stacks, &job->stack_keys);
    tr_flush_results(picks);
    for (int64_t done = 0; done < slices.count; done += r.stacks.slices) {
        const tr_span batch = tr_next_batch(job, slices, done, plan->batch, enough);
        tr_masked_lines tile;
        tr_read_tile(&r.reader, batch, plan->positions, false, &tile);
        r.stacks.slices = batch.count;
        if (!job->loops->load_stacks(&r.stacks, &tile, &job->stack_keys))
            finish_whole_slices(&r, picks, batch.first);
        else if (key_bytes == 2)
            finish_ragged_slices(&r, picks, batch.first, 2);
        else if (key_bytes == 4)
            finish_ragged_slices(&r, picks, batch.first, 4);
        else
            finish_ragged_slices(&r, picks, batch.first, 8);
    }
}

const tr_method tr_by_networks = {bytes, run};
