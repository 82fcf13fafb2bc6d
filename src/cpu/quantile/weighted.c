/* Weighted quantiles. The weights of a slice are added up in the order of its keys, and equal keys keep the order of
 * their positions. The result is the first element at which that sum is above 0, and at least q of the whole. */
#include "cpu/quantile/weighted.h"

#include <math.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "cpu/quantile/tuning.h"

typedef struct room {
    const tr_group_plan *plan;
    tr_reader reader;
    tr_line_reader weight_reader;
    char *loaded;

    /* The elements of the slice that count, which includes NaNs unless they are skipped. */
    int64_t count;
    tr_tally tally;
    int64_t *keys;
    double *weights;

    int64_t *order;
    double *sums; /* This is spare room until the keys are sorted. */
    tr_ranks ranks;
} room;

static void take_room(room *r, tr_arena *arena, const tr_group_plan *plan)
{
    const int64_t length = plan->positions.count;
    const int64_t tile_length = tr_min(length, TR_LINE_LENGTH);
    r->plan = plan;
    r->reader = tr_take_reader(arena, plan->job, 1, tile_length);
    r->weight_reader = tr_take_line_reader(arena, &plan->job->weights, 1, tile_length);
    r->loaded = tr_take(arena, tile_length, sizeof(int64_t));
    r->keys = tr_take(arena, length, sizeof *r->keys);
    r->weights = tr_take(arena, length, sizeof *r->weights);
    r->order = tr_take(arena, length, sizeof *r->order);
    r->sums = tr_take(arena, length, sizeof *r->sums);
    r->ranks = tr_take_ranks(arena, plan->job->quantiles.count);
}

static int64_t bytes(const tr_group_plan *plan)
{
    room r;
    tr_arena arena = {0};
    take_room(&r, &arena, plan);
    return arena.used;
}

static void read_slice(room *r, int64_t slice)
{
    const tr_quantile_job *job = r->plan->job;
    const tr_key_format *format = &job->line_keys;
    const bool skips = job->quantiles.skip_nan && format->source == TR_FROM_FLOAT;
    const tr_span one = {NULL, slice, 1};
    int64_t count = 0;
    r->tally = (tr_tally){0, 0};
    for (int64_t done = 0; done < r->plan->positions.count; done += TR_LINE_LENGTH) {
        const tr_span positions = tr_part_of(r->plan->positions, done, TR_LINE_LENGTH);
        tr_masked_lines tile;
        tr_lines weights;
        tr_read_tile(&r->reader, one, positions, true, &tile);
        tr_read_lines(&r->weight_reader, job->isa, one, positions, true, &weights);
        job->loops->load_line(r->loaded, &tile, 0, positions.count, format, &r->tally);
        const char *mask = tile.mask.base ? tile.mask.base + tile.mask.offsets[0] : NULL;
        const char *weight = weights.base + weights.offsets[0];
        for (int64_t i = 0; i < positions.count; i++, weight += sizeof(double)) {
            const int64_t key = tr_key_at(r->loaded, i, format->key_bytes);
            r->keys[count] = key;
            memcpy(&r->weights[count], weight, sizeof(double));
            count += (!mask || mask[i]) & !(skips && key == format->highest);
        }
    }
    r->count = count;
}

tr_status tr_check_quantile_weights(const tr_group_plan *plan, tr_arena arena)
{
    room r;
    take_room(&r, &arena, plan);
    for (int64_t slice = 0; slice < plan->job->slices; slice++) {
        read_slice(&r, slice);
        double sum = 0;
        for (int64_t i = 0; i < r.count; i++) {
            if (r.weights[i] < 0)
                return TR_FAIL(TR_INVALID_ARGUMENT, "Weights must be non-negative, and one is %g", r.weights[i]);
            sum += r.weights[i];
        }
        if (r.count > 0 && !(sum > 0 && isfinite(sum)))
            return TR_FAIL(TR_INVALID_ARGUMENT, "Weights included NaN, inf or were all zero: a slice's add up to %g",
                           sum);
    }
    return TR_OK;
}

static void sort_words(const room *r, int64_t first, int64_t count)
{
    int64_t *words = r->order + first;
    r->plan->job->loops->select(
        &(tr_selection){(char *)words, (char *)r->sums, count, INT64_MIN, INT64_MAX, NULL, count, words},
        sizeof *words);
}

static int64_t word_of(uint64_t key_bits, int64_t index, int index_bits)
{
    return (int64_t)((key_bits << index_bits | (uint64_t)index) ^ (uint64_t)INT64_MIN);
}

/* Sorts words that have a key above an index, and leaves the indices in `order`. If a key does not fit, its high bits
 * are sorted first, and then the low bits of those that tie. */
static void sort_indices(const room *r)
{
    const int index_bits = tr_ceil_log2(r->count + (r->count == 1));
    const int dropped = r->plan->job->line_keys.key_bytes == 8 ? index_bits : 0;
    const uint64_t lowest = (uint64_t)r->plan->job->line_keys.lowest;
    const int64_t indices = ((int64_t)1 << index_bits) - 1;
    for (int64_t i = 0; i < r->count; i++)
        r->order[i] = word_of(((uint64_t)r->keys[i] - lowest) >> dropped, i, index_bits);
    sort_words(r, 0, r->count);
    for (int64_t first = 0, end = 1; dropped && first < r->count; first = end++) {
        while (end < r->count && (r->order[end] | indices) == (r->order[first] | indices))
            end++;
        if (end - first == 1)
            continue;
        for (int64_t i = first; i < end; i++)
            r->order[i] =
                word_of((uint64_t)(r->keys[r->order[i] & indices] & indices), r->order[i] & indices, index_bits);
        sort_words(r, first, end - first);
    }
    for (int64_t i = 0; i < r->count; i++)
        r->order[i] &= indices;
}

static void find_keys(room *r)
{
    const tr_quantiles *quantiles = &r->plan->job->quantiles;
    sort_indices(r);
    double total = 0;
    for (int64_t i = 0; i < r->count; i++)
        r->sums[i] = total += r->weights[r->order[i]];
    for (int q = 0; q < quantiles->count; q++) {
        int64_t low = 0;
        for (int64_t high = r->count - 1; low < high;) {
            const int64_t middle = low + (high - low) / 2;
            const double share = r->sums[middle] / total;
            if (share > 0 && share >= quantiles->q[q])
                high = middle;
            else
                low = middle + 1;
        }
        r->ranks.places[q] = (tr_place){q, 0};
        r->ranks.found[q] = r->keys[r->order[low]];
    }
}

static void run(const tr_group_plan *plan, tr_span slices, tr_arena arena, tr_picks *picks)
{
    room r;
    take_room(&r, &arena, plan);
    for (int64_t slice = slices.first; slice < slices.first + slices.count; slice++) {
        read_slice(&r, slice);
        r.ranks.count = tr_count_ranked(picks, plan->positions.count, r.tally);
        if (r.ranks.count > 0 && r.count > 0)
            find_keys(&r);
        else
            r.ranks.count = 0;
        tr_pick_result(picks, plan->first_result + slice, &r.ranks);
    }
}

const tr_method tr_by_weights = {bytes, run};
