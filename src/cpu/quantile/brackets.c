/* Quantiles of long slices in one pass, after Floyd and Rivest.
 *
 * Two keys from a sample bracket each quantile. The pass counts the keys below each bracket and keeps the few inside
 * it, among which the ranks are then selected. Where the sample shows that a bound repeats, the keys that equal it are
 * only counted, and so take no room. A slice whose sample misleads, so that a rank is outside its bracket or the
 * bracket overflows, is done again by counting digits. */
#include "cpu/quantile/brackets.h"

#include <math.h>
#include <stdatomic.h>

#include "core/arithmetic.h"
#include "cpu/quantile/method.h"
#include "cpu/quantile/tuning.h"

/* A bracket reaches this many standard deviations each way. Random data then falls outside one in 2,000. */
#define DEVIATIONS 3.5

enum {
    BEYOND = 2, /* A bound repeats if the sample has it this many ranks outside the bracket too. */
    SMALLEST_BLOCK = 64,
    BLOCKS_PER_THREAD = 16
};

/* A bracket as two ranks in the sample. One that is out of range stands for the lowest or highest possible key. */
typedef struct reach {
    int64_t low, high;
} reach;

/* Gives up to `most` brackets for a sample with `count` elements that have ranks, and returns how many are needed. */
static int find_reaches(const tr_quantile_job *job, int64_t count, reach *reaches, int most)
{
    int brackets = 0;
    for (int i = 0; i < job->quantiles.count; i++) {
        const double q = job->ascending[i].q;
        const double margin = DEVIATIONS * sqrt((double)count * q * (1 - q)) + DEVIATIONS;
        const reach next = {tr_max((int64_t)(q * (double)count - margin) - 1, -1),
                            tr_min((int64_t)(q * (double)count + margin) + 1, count)};
        if (brackets > 0 && next.low - BEYOND <= reaches[brackets - 1].high + BEYOND)
            reaches[brackets - 1].high = tr_max(reaches[brackets - 1].high, next.high);
        else if (brackets == most)
            return most + 1;
        else
            reaches[brackets++] = next;
    }
    return brackets;
}

/* Threads claim the room in a bracket a block at a time, and each may leave most of its last block empty. */
typedef struct capacity {
    int64_t keys, block;
} capacity;

static capacity capacity_of(reach r, int64_t step, int threads)
{
    const int64_t width = r.high - r.low + 2 * BEYOND;
    const int64_t likely = (width + (int64_t)(DEVIATIONS * sqrt((double)width)) + 2) * step;
    const int64_t block = tr_round_up(likely / BLOCKS_PER_THREAD / threads + 1, SMALLEST_BLOCK);
    return (capacity){tr_round_up(likely, SMALLEST_BLOCK) + block * threads, block};
}

tr_bracket_sizes tr_size_brackets(const tr_quantile_job *job, int64_t length, int threads)
{
    /* The sample costs in proportion to its size, and the keys that are kept to the length over its square root. */
    const double brackets = (double)tr_min(job->quantiles.count, TR_MOST_BRACKETS);
    tr_bracket_sizes sizes = {.step = tr_max(8, (int64_t)(2 * cbrt((double)length / brackets)))};
    sizes.sample = length / sizes.step;
    reach reaches[TR_MOST_BRACKETS];
    sizes.brackets = find_reaches(job, sizes.sample, reaches, TR_MOST_BRACKETS);
    for (int b = 0; b < tr_min(sizes.brackets, TR_MOST_BRACKETS); b++)
        sizes.keys += capacity_of(reaches[b], sizes.step, threads).keys + TR_KEY_PADDING_BYTES / 4;
    sizes.bytes = tr_padded_bytes(tr_max(sizes.keys, sizes.sample), job->line_keys.key_bytes);
    return sizes;
}

typedef struct bracket {
    tr_sieve sieve;
    ptrdiff_t offset; /* Where its keys start in those of the slice, in bytes. */
    capacity room;
    _Atomic int64_t claimed;
    int64_t first_rank, wanted; /* The ranks that lie among its keys, as a range in the slice's list. */
} bracket;

typedef struct slice {
    char *keys; /* These are first the sample's, and then the brackets'. */
    tr_ranks ranks;
    int brackets;
    bool is_sparse; /* So many of its floats are absent that it pays to drop those before the brackets. */
    bool misled;
    bracket bracket[TR_MOST_BRACKETS];
} slice;

/* What one thread has seen of one slice. For each bracket, its block has room from `next` to `end`. */
typedef struct share {
    tr_tally tally;
    struct {
        tr_sifted counts;
        int64_t next, end;
    } of[TR_MOST_BRACKETS];
} share;

typedef struct thread {
    tr_reader reader;
    char *keys, *numbers, *between;
    int64_t *positions;
    share *shares;
} thread;

typedef struct state {
    const tr_group_plan *plan;
    tr_bracket_sizes sizes;
    int64_t tile_slices, tile_length;
    tr_span batch;
    int64_t tasks;
    slice *slices;
    tr_arenas of_slices, of_threads;
    char *spares; /* This is also the memory of a slice that is done again. */
} state;

static thread take_thread(tr_arena *arena, const state *s)
{
    const tr_quantile_job *job = s->plan->job;
    thread t;
    t.shares = tr_take(arena, s->plan->batch, sizeof *t.shares);
    t.keys = tr_take(arena, s->tile_length, job->line_keys.key_bytes);
    t.numbers = tr_take(arena, s->tile_length, job->line_keys.key_bytes);
    t.between = tr_take(arena, s->tile_length, job->line_keys.key_bytes);
    t.positions = tr_take(arena, s->tile_length, sizeof *t.positions);
    t.reader = tr_take_reader(arena, job, s->tile_slices, s->tile_length);
    return t;
}

static thread thread_of(const state *s, int worker)
{
    tr_arena arena = tr_arena_at(s->of_threads, worker);
    return take_thread(&arena, s);
}

/* A thread's shares come first in its memory. */
static share *share_of(const state *s, int worker, int64_t index)
{
    return (share *)tr_arena_at(s->of_threads, worker).block + index;
}

static void take_slice(slice *one, tr_arena *arena, const state *s)
{
    one->keys = tr_take(arena, 1, s->sizes.bytes);
    one->ranks = tr_take_ranks(arena, s->plan->job->quantiles.count);
}

/* Returns the plan for a slice whose sample misleads. */
static tr_group_plan plan_of_retry(const tr_group_plan *plan)
{
    tr_group_plan retry = *plan;
    retry.method = &tr_by_digits;
    retry.batch = 1;
    return retry;
}

static void take_state(state *s, tr_arena *arena, const tr_group_plan *plan)
{
    const tr_quantile_job *job = plan->job;
    s->plan = plan;
    s->sizes = tr_size_brackets(job, plan->positions.count, plan->threads);
    s->tile_slices = job->columns ? tr_min(plan->batch, TR_COLUMNS_ROW_BYTES / job->line_keys.element_bytes) : 1;
    s->tile_length = s->tile_slices > 4 ? TR_COLUMN_LENGTH : TR_LINE_LENGTH;
    tr_arena of_slice = {0};
    tr_arena of_thread = {0};
    slice measured;
    take_slice(&measured, &of_slice, s);
    take_thread(&of_thread, s);
    s->slices = tr_take(arena, plan->batch, sizeof *s->slices);
    s->of_slices = tr_take_arenas(arena, plan->batch, of_slice);
    s->of_threads = tr_take_arenas(arena, plan->threads, of_thread);
    const tr_group_plan retry = plan_of_retry(plan);
    const int64_t spare_bytes = tr_min(plan->batch, plan->threads) * s->sizes.bytes;
    s->spares = tr_take(arena, 1, tr_max(spare_bytes, tr_by_digits.bytes(&retry)));
}

static int64_t bytes(const tr_group_plan *plan)
{
    state s;
    tr_arena arena = {0};
    take_state(&s, &arena, plan);
    return arena.used;
}

static char *spare_of(const state *s, int worker, int64_t index)
{
    return s->spares + (s->plan->batch < s->plan->threads ? index : worker) * s->sizes.bytes;
}

static void clear_shares(const state *s)
{
    for (int worker = 0; worker < s->plan->threads; worker++)
        memset(share_of(s, worker, 0), 0, (size_t)s->batch.count * sizeof(share));
}

static tr_tally tally_of(const state *s, int64_t index)
{
    tr_tally sum = {0, 0};
    for (int worker = 0; worker < s->plan->threads; worker++) {
        sum.excluded += share_of(s, worker, index)->tally.excluded;
        sum.nans += share_of(s, worker, index)->tally.nans;
    }
    return sum;
}

static void read_sample(void *context, int worker, int64_t task)
{
    const state *s = context;
    const tr_quantile_job *job = s->plan->job;
    const tr_span all = s->plan->positions;
    const thread t = thread_of(s, worker);
    const tr_span part = tr_share_of((tr_span){NULL, 0, s->sizes.sample}, task, s->tasks, TR_MAX_VECTOR_BYTES);
    for (int64_t done = 0; done < part.count; done += s->tile_length) {
        const tr_span taken = tr_part_of(part, done, s->tile_length);
        for (int64_t i = 0; i < taken.count; i++) {
            const int64_t position = all.first + tr_sample_position(taken.first + i, s->sizes.step);
            t.positions[i] = all.list ? all.list[position] : position;
        }
        for (int64_t first = 0; first < s->batch.count; first += s->tile_slices) {
            const tr_span slices = tr_part_of(s->batch, first, s->tile_slices);
            tr_masked_lines tile;
            tr_read_tile(&t.reader, slices, (tr_span){t.positions, 0, taken.count}, true, &tile);
            for (int64_t i = 0; i < slices.count; i++)
                job->loops->load_line(s->slices[first + i].keys + taken.first * job->line_keys.key_bytes, &tile, i,
                                      taken.count, &job->line_keys, &t.shares[first + i].tally);
        }
    }
}

/* Finds the keys at the ends of each reach in a sample, which has `count` elements with ranks. */
static void find_sieves(const state *s, slice *one, char *spare, const reach *reaches, int64_t count)
{
    const tr_quantile_job *job = s->plan->job;
    const tr_key_format *format = &job->line_keys;
    int64_t ranks[4 * TR_MOST_BRACKETS];
    int64_t found[4 * TR_MOST_BRACKETS];
    int wanted = 0;
    for (const reach *r = reaches; r < reaches + one->brackets && count > 0; r++) {
        const int64_t ends[] = {r->low - BEYOND, r->low, r->high, r->high + BEYOND};
        for (int i = 0; i < 4; i++)
            ranks[wanted++] = tr_max(0, tr_min(ends[i], count - 1));
    }
    job->loops->select(
        &(tr_selection){one->keys, spare, s->sizes.sample, format->lowest, format->highest, ranks, wanted, found},
        format->key_bytes);
    const bool floats = format->source == TR_FROM_FLOAT;
    for (int b = 0; b < one->brackets; b++) {
        const int64_t *keys = &found[4 * b];
        const bool has_low = reaches[b].low >= 0;
        const bool has_high = reaches[b].high < count;
        tr_sieve *sieve = &one->bracket[b].sieve;
        sieve->low = has_low ? keys[1] : floats ? -(int64_t)format->infinity : format->lowest;
        sieve->high = has_high ? keys[2] : floats ? (int64_t)format->infinity : format->highest;
        /* The integers that a mask excludes repeat the highest key. */
        sieve->counts_bounds = (has_low && keys[0] == keys[1]) || (has_high && keys[2] == keys[3]) ||
                               (job->mask.base && sieve->high == format->highest);
    }
}

static void set_brackets(void *context, int worker, int64_t index)
{
    const state *s = context;
    const tr_quantile_job *job = s->plan->job;
    const tr_key_format *format = &job->line_keys;
    slice *one = &s->slices[index];
    const tr_tally tally = tally_of(s, index);
    const int64_t count = s->sizes.sample - tally.excluded - tally.nans;
    reach reaches[TR_MOST_BRACKETS];
    const int needed = find_reaches(job, count, reaches, TR_MOST_BRACKETS);
    one->brackets = tally.nans > 0 && !job->quantiles.skip_nan ? 0 : (int)tr_min(needed, TR_MOST_BRACKETS);
    one->is_sparse =
        format->source == TR_FROM_FLOAT && 4 * one->brackets * (s->sizes.sample - count) > 5 * s->sizes.sample;
    find_sieves(s, one, spare_of(s, worker, index), reaches, count);
    int64_t used = 0;
    for (int i = 0; i < one->brackets; i++) {
        const reach r = reaches[i];
        bracket *b = &one->bracket[i];
        b->offset = used * format->key_bytes;
        b->room = capacity_of(r, s->sizes.step, s->plan->threads);
        b->room.keys = tr_max(0, tr_min(b->room.keys, s->sizes.keys - used - TR_KEY_PADDING_BYTES / 4));
        atomic_store_explicit(&b->claimed, 0, memory_order_relaxed);
        used = tr_min(used + b->room.keys + TR_KEY_PADDING_BYTES / 4, s->sizes.keys);
    }
}

/* Fills the last vector of some values with the highest key, which as a float is a NaN. */
static void fill_vector(const tr_key_format *format, char *values, int64_t count)
{
    const int64_t word = format->key_bytes == 8 ? format->highest : format->highest << 32 | format->highest;
    for (int i = 0; i < TR_MAX_VECTOR_BYTES / 8; i++)
        tr_set_key(values + count * format->key_bytes, i, 8, word);
}

/* Sifts values through each bracket of their slice. Those that find no room are dropped. */
static void sift(const tr_quantile_job *job, const thread *t, tr_sifting from, slice *one, share *own)
{
    const int key_bytes = job->line_keys.key_bytes;
    if (one->is_sparse) {
        const tr_sieve numbers = {-(int64_t)job->line_keys.infinity, (int64_t)job->line_keys.infinity, false};
        const int64_t count = job->loops->sift(t->numbers, &from, &numbers, key_bytes).between;
        fill_vector(&job->line_keys, t->numbers, count);
        from = (tr_sifting){.values = t->numbers, .count = count, .floats = from.floats};
    }
    for (int i = 0; i < one->brackets; i++, from.nans = NULL) {
        bracket *b = &one->bracket[i];
        const tr_sifted counts = job->loops->sift(t->between, &from, &b->sieve, key_bytes);
        own->of[i].counts.below_low += counts.below_low;
        own->of[i].counts.up_to_low += counts.up_to_low;
        own->of[i].counts.between += counts.between;
        own->of[i].counts.up_to_high += counts.up_to_high;
        for (int64_t done = 0, n = 0; done < counts.between; done += n, own->of[i].next += n) {
            if (own->of[i].next == own->of[i].end) {
                own->of[i].next = atomic_fetch_add_explicit(&b->claimed, b->room.block, memory_order_relaxed);
                own->of[i].end = own->of[i].next + b->room.block;
            }
            n = tr_min(counts.between - done, own->of[i].end - own->of[i].next);
            if (own->of[i].end <= b->room.keys)
                memcpy(one->keys + b->offset + own->of[i].next * key_bytes, t->between + done * key_bytes,
                       (size_t)(n * key_bytes));
        }
    }
}

/* Returns whether the elements are kept as they are, and made keys of only when the brackets are full. */
static bool sifts_elements(const tr_quantile_job *job)
{
    const tr_key_format *format = &job->line_keys;
    return !job->mask.base && format->element_bytes == format->key_bytes && format->flip == 0;
}

static void sift_line(const tr_quantile_job *job, const thread *t, const tr_masked_lines *tile, int64_t line,
                      int64_t count, slice *one, share *own)
{
    const tr_key_format *format = &job->line_keys;
    if (!sifts_elements(job) || one->brackets == 0) {
        job->loops->load_line(t->keys, tile, line, count, format, &own->tally);
        sift(job, t, (tr_sifting){.values = t->keys, .count = count}, one, own);
        return;
    }
    tr_sifting from = {tile->data.base + tile->data.offsets[line], count, tile->data.ahead,
                       format->source == TR_FROM_FLOAT, &own->tally.nans};
    const int64_t missing = -count & (job->isa->vector_bytes / format->key_bytes - 1);
    if (missing > 0) {
        from.values = memcpy(t->keys, from.values, (size_t)(count * format->key_bytes));
        fill_vector(format, t->keys, count);
        own->tally.nans -= from.floats ? missing : 0;
    }
    sift(job, t, from, one, own);
}

static void sift_tile(const state *s, const thread *t, int64_t first, tr_span positions)
{
    const tr_span slices = tr_part_of(s->batch, first, s->tile_slices);
    tr_masked_lines tile;
    tr_read_tile(&t->reader, slices, positions, true, &tile);
    for (int64_t i = 0; i < slices.count; i++)
        sift_line(s->plan->job, t, &tile, i, positions.count, &s->slices[first + i], &t->shares[first + i]);
}

/* Tiles are taken in the order in which they lie in memory. */
static void sift_part(void *context, int worker, int64_t task)
{
    const state *s = context;
    const thread t = thread_of(s, worker);
    const tr_span part = tr_share_of(s->plan->positions, task, s->tasks, s->tile_length);
    const int64_t band = s->plan->job->columns ? s->tile_length : part.count;
    for (int64_t start = 0; start < part.count; start += band)
        for (int64_t first = 0; first < s->batch.count; first += s->tile_slices)
            for (int64_t done = start; done < tr_min(start + band, part.count); done += s->tile_length)
                sift_tile(s, &t, first, tr_part_of(part, done, s->tile_length));
}

/* Finds the ranks that are at a bound, and makes those inside a bracket count from its first key. Returns whether
 * every rank is one or the other. */
static bool place_ranks(const state *s, int64_t index)
{
    slice *one = &s->slices[index];
    tr_ranks *ranks = &one->ranks;
    int64_t r = 0;
    for (int i = 0; i < one->brackets; i++) {
        bracket *b = &one->bracket[i];
        tr_sifted sum = {0, 0, 0, 0};
        for (int worker = 0; worker < s->plan->threads; worker++) {
            const tr_sifted *counts = &share_of(s, worker, index)->of[i].counts;
            sum = (tr_sifted){sum.below_low + counts->below_low, sum.up_to_low + counts->up_to_low,
                              sum.between + counts->between, sum.up_to_high + counts->up_to_high};
        }
        if (r < ranks->wanted && ranks->ranks[r] < sum.below_low)
            return false;
        for (; r < ranks->wanted && ranks->ranks[r] < sum.up_to_low; r++)
            ranks->found[r] = b->sieve.low;
        for (b->first_rank = r; r < ranks->wanted && ranks->ranks[r] < sum.up_to_low + sum.between; r++)
            ranks->ranks[r] -= sum.up_to_low;
        b->wanted = r - b->first_rank;
        if (b->wanted > 0 && atomic_load_explicit(&b->claimed, memory_order_relaxed) > b->room.keys)
            return false;
        for (; r < ranks->wanted && ranks->ranks[r] < sum.up_to_high; r++)
            ranks->found[r] = b->sieve.high;
    }
    return r == ranks->wanted;
}

/* The empty part of each thread's last block is filled with the high bound, which changes no lower rank. */
static void select_in_bracket(void *context, int worker, int64_t task)
{
    const state *s = context;
    const tr_quantile_job *job = s->plan->job;
    const int key_bytes = job->line_keys.key_bytes;
    const int64_t index = task / s->sizes.brackets;
    slice *one = &s->slices[index];
    for (int64_t i = task % s->sizes.brackets; !one->misled && i < one->brackets; i += s->sizes.brackets) {
        bracket *b = &one->bracket[i];
        if (b->wanted == 0)
            continue;
        char *keys = one->keys + b->offset;
        const int64_t count = atomic_load_explicit(&b->claimed, memory_order_relaxed);
        if (sifts_elements(job) && job->line_keys.source == TR_FROM_FLOAT)
            job->loops->load_line(keys, &(tr_masked_lines){.data = {keys, &(int64_t){0}, keys + count * key_bytes, 0}},
                                  0, count, &job->line_keys, &(tr_tally){0, 0});
        for (int other = 0; other < s->plan->threads; other++) {
            const share *theirs = share_of(s, other, index);
            for (int64_t empty = theirs->of[i].next; empty < theirs->of[i].end; empty++)
                tr_set_key(keys, empty, key_bytes, b->sieve.high);
        }
        job->loops->select(&(tr_selection){keys, spare_of(s, worker, index) + b->offset, count, b->sieve.low,
                                           b->sieve.high, one->ranks.ranks + b->first_rank, b->wanted,
                                           one->ranks.found + b->first_rank},
                           key_bytes);
    }
}

static void run_batch(state *s, tr_picks *picks)
{
    const tr_quantile_job *job = s->plan->job;
    const int threads = s->plan->threads;
    const int64_t length = s->plan->positions.count;
    for (int64_t i = 0; i < s->batch.count; i++) {
        tr_arena arena = tr_arena_at(s->of_slices, i);
        take_slice(&s->slices[i], &arena, s);
    }
    clear_shares(s);
    s->tasks = threads;
    tr_run_quantile_tasks(job, threads, s->tasks, read_sample, s);
    tr_run_quantile_tasks(job, threads, s->batch.count, set_brackets, s);
    clear_shares(s);
    s->tasks = tr_count_quantile_tasks(threads, length * s->batch.count);
    tr_run_quantile_tasks(job, threads, s->tasks, sift_part, s);
    for (int64_t i = 0; i < s->batch.count; i++) {
        tr_find_ranks(&s->slices[i].ranks, &job->quantiles, job->ascending,
                      tr_count_ranked(picks, length, tally_of(s, i)));
        s->slices[i].misled = !place_ranks(s, i);
    }
    tr_run_quantile_tasks(job, threads, s->batch.count * s->sizes.brackets, select_in_bracket, s);
}

static void run(const tr_group_plan *plan, tr_span slices, tr_arena arena, tr_picks *picks)
{
    state s;
    take_state(&s, &arena, plan);
    const tr_group_plan retry = plan_of_retry(plan);
    for (int64_t done = 0; done < slices.count; done += s.batch.count) {
        s.batch = tr_next_batch(plan->job, slices, done, plan->batch, 2);
        run_batch(&s, picks);
        for (int64_t i = 0; i < s.batch.count; i++) {
            if (s.slices[i].misled)
                tr_by_digits.run(&retry, tr_part_of(s.batch, i, 1), (tr_arena){s.spares, 0}, picks);
            else
                tr_pick_result(picks, plan->first_result + s.batch.first + i, &s.slices[i].ranks);
        }
    }
}

const tr_method tr_by_brackets = {bytes, run};
