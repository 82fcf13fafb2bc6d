/* Quantiles of long slices by counting. This takes any number of quantiles, little memory, and a number of passes that
 * no data can raise above the digits of a key. One pass is enough for elements of up to 16 bits.
 *
 * A range of keys is cut into equal bins, and a pass counts the keys in each. Every bin that holds a wanted rank is a
 * range of the next level, so the levels make a tree, down which each pass leads the keys. A rank is found once its
 * range has only one value. When the ranges hold few keys, a last pass collects those, and the rest are selected. */
#include <stdatomic.h>

#include "core/arithmetic.h"
#include "cpu/quantile/method.h"
#include "cpu/quantile/tuning.h"

enum {
    MOST_DIGIT_BITS = 16,
    FEWEST_DIGIT_BITS = 4,
    MOST_LEVELS = 64 / FEWEST_DIGIT_BITS + 1,
    KEYS_PER_BIN = 4, /* With fewer keys than this for each of its bins, a thread would mostly clear and add them. */
    KEYS_TO_COLLECT = 128 << 10,
    LARGE_SLICE_PER_COUNTS = 32 /* The counts of all the threads take this small a part of a large slice. */
};

typedef struct range {
    int64_t low, high;
    int shift; /* The bin of a key is (key - low) >> shift. */
    int64_t first_bin;
    int64_t below, keys;        /* The keys of the slice that are below it, and in it. */
    int64_t first_rank, wanted; /* The ranks that lie in it, as a range in the slice's list. */
} range;

typedef struct level {
    range *ranges;
    int64_t count, bins;
    uint32_t *children; /* For each bin, 1 more than the index of its range in the next level; or 0 if it has none. */
} level;

typedef struct extremes {
    int64_t lowest, highest;
} extremes;

typedef struct thread {
    tr_tally *tally;
    int64_t *counts;
    extremes *extremes; /* Those of the keys in each range. */
    tr_reader reader;
    char *loaded;
    int64_t *keys;
    uint32_t *ranges; /* The range that each of the keys is in. */
} thread;

typedef struct state {
    const tr_group_plan *plan;
    int threads;
    int64_t bins, most_ranges, most_collected;
    tr_arenas of_threads;
    level levels[MOST_LEVELS];
    tr_ranks ranks;
    char *collected, *spare;
    int64_t *collected_ranks, *collected_found;

    int64_t slice, tasks;
    int depth; /* The level whose ranges this pass counts or collects. */
    bool collects;
    _Atomic int64_t claimed;
} state;

static thread take_thread(tr_arena *arena, const state *s)
{
    thread t;
    t.tally = tr_take(arena, 1, sizeof *t.tally);
    t.counts = tr_take(arena, s->bins, sizeof *t.counts);
    t.extremes = tr_take(arena, s->most_ranges, sizeof *t.extremes);
    t.loaded = tr_take(arena, TR_LINE_LENGTH, sizeof(int64_t));
    t.keys = tr_take(arena, TR_LINE_LENGTH, sizeof *t.keys);
    t.ranges = tr_take(arena, TR_LINE_LENGTH, sizeof *t.ranges);
    t.reader = tr_take_reader(arena, s->plan->job, 1, TR_LINE_LENGTH);
    return t;
}

static thread thread_of(const state *s, int worker)
{
    tr_arena arena = tr_arena_at(s->of_threads, worker);
    return take_thread(&arena, s);
}

static void take_state(state *s, tr_arena *arena, const tr_group_plan *plan)
{
    const tr_quantile_job *job = plan->job;
    const int64_t length = plan->positions.count;
    const int key_bits = 8 * job->line_keys.element_bytes;
    s->plan = plan;
    s->most_ranges = tr_min(2 * (int64_t)job->quantiles.count, tr_min(length, (int64_t)1 << tr_min(key_bits, 32)));
    const int range_bits = tr_ceil_log2(s->most_ranges);
    const int64_t slice_bytes = length * job->line_keys.element_bytes;
    const int64_t affordable = slice_bytes > TR_LARGE_SLICE_BYTES
                                   ? slice_bytes / LARGE_SLICE_PER_COUNTS / plan->threads / (int64_t)sizeof(int64_t)
                                   : length / (2 * KEYS_PER_BIN);
    const int bits =
        (int)tr_max(tr_min(tr_floor_log2(affordable + 1), MOST_DIGIT_BITS), range_bits + FEWEST_DIGIT_BITS);
    s->bins = (int64_t)1 << tr_min(bits, key_bits);
    s->threads = (int)tr_max(1, tr_min(plan->threads, length / KEYS_PER_BIN / s->bins));
    s->most_collected = key_bits <= bits ? 0 : tr_max(length / 256, tr_min(length / 16, KEYS_TO_COLLECT));

    tr_arena of_thread = {0};
    take_thread(&of_thread, s);
    s->of_threads = tr_take_arenas(arena, s->threads, of_thread);
    const int64_t counted = 1 + tr_ceil_div(tr_max(key_bits - bits, 0), bits - range_bits);
    assert(counted > 0 && counted < MOST_LEVELS);
    for (int i = 0; i <= counted; i++) {
        s->levels[i].ranges = tr_take(arena, s->most_ranges, sizeof(range));
        s->levels[i].children = tr_take(arena, i < counted ? s->bins : 0, sizeof(uint32_t));
    }
    s->ranks = tr_take_ranks(arena, job->quantiles.count);
    s->collected_ranks = tr_take(arena, job->quantiles.count, 2 * sizeof(int64_t));
    s->collected_found = tr_take(arena, job->quantiles.count, 2 * sizeof(int64_t));
    s->collected = tr_take(arena, s->most_collected, sizeof(int64_t));
    s->spare = tr_take(arena, s->most_collected, sizeof(int64_t));
}

static int64_t bytes(const tr_group_plan *plan)
{
    state s;
    tr_arena arena = {0};
    take_state(&s, &arena, plan);
    return arena.used;
}

static inline uint64_t distance(int64_t from, int64_t to)
{
    return (uint64_t)to - (uint64_t)from;
}

/* A key lies outside its range only if another thread is changing the input. It must still not lead out of bounds. */
static inline int64_t bin_of(const range *r, int64_t key)
{
    return r->first_bin + (int64_t)(distance(r->low, tr_max(r->low, tr_min(key, r->high))) >> r->shift);
}

static inline __attribute__((always_inline)) void count_first_digits(const thread *t, range root, int64_t count,
                                                                     int key_bytes)
{
    const char *keys = t->loaded;
    int64_t *counts = t->counts;
    extremes seen = *t->extremes;
    for (int64_t i = 0; i < count; i++) {
        const int64_t key = tr_key_at(keys, i, key_bytes);
        counts[distance(root.low, key) >> root.shift]++;
        seen = (extremes){tr_min(seen.lowest, key), tr_max(seen.highest, key)};
    }
    *t->extremes = seen;
}

/* Keeps the keys that lie in some range of the current level, and returns how many. */
static inline __attribute__((always_inline)) int64_t descend(const state *s, const thread *t, int64_t count,
                                                             int key_bytes)
{
    const range root = s->levels[0].ranges[0];
    const uint32_t *children = s->levels[0].children;
    const char *loaded = t->loaded;
    int64_t *keys = t->keys;
    uint32_t *in = t->ranges;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t key = tr_key_at(loaded, i, key_bytes);
        const uint32_t child = children[distance(root.low, key) >> root.shift];
        keys[kept] = key;
        in[kept] = child - 1;
        kept += child != 0;
    }
    for (int depth = 1; depth < s->depth; depth++) {
        const range *ranges = s->levels[depth].ranges;
        children = s->levels[depth].children;
        count = kept;
        kept = 0;
        for (int64_t i = 0; i < count; i++) {
            const int64_t key = keys[i];
            const uint32_t child = children[bin_of(&ranges[in[i]], key)];
            keys[kept] = key;
            in[kept] = child - 1;
            kept += child != 0;
        }
    }
    return kept;
}

static void count_digits(const state *s, const thread *t, int64_t count)
{
    const range *ranges = s->levels[s->depth].ranges;
    const thread own = *t;
    for (int64_t i = 0; i < count; i++) {
        const int64_t key = own.keys[i];
        extremes *seen = &own.extremes[own.ranges[i]];
        own.counts[bin_of(&ranges[own.ranges[i]], key)]++;
        if (key < seen->lowest)
            seen->lowest = key;
        if (key > seen->highest)
            seen->highest = key;
    }
}

/* The ranges hold no more keys than there is room for, unless another thread is changing the input. */
static void collect(state *s, const thread *t, int64_t count)
{
    const int64_t first = count ? atomic_fetch_add_explicit(&s->claimed, count, memory_order_relaxed) : 0;
    if (first + count <= s->most_collected)
        memcpy(s->collected + first * (ptrdiff_t)sizeof *t->keys, t->keys, (size_t)count * sizeof *t->keys);
}

static void read_part(void *context, int worker, int64_t task)
{
    state *s = context;
    const tr_quantile_job *job = s->plan->job;
    const bool wide = job->line_keys.key_bytes == 8;
    const thread t = thread_of(s, worker);
    const tr_span part = tr_share_of(s->plan->positions, task, s->tasks, TR_LINE_LENGTH);
    for (int64_t done = 0; done < part.count; done += TR_LINE_LENGTH) {
        const tr_span positions = tr_part_of(part, done, TR_LINE_LENGTH);
        tr_masked_lines tile;
        tr_read_tile(&t.reader, (tr_span){NULL, s->slice, 1}, positions, true, &tile);
        job->loops->load_line(t.loaded, &tile, 0, positions.count, &job->line_keys, t.tally);
        if (s->depth == 0 && wide) {
            count_first_digits(&t, s->levels[0].ranges[0], positions.count, 8);
        } else if (s->depth == 0) {
            count_first_digits(&t, s->levels[0].ranges[0], positions.count, 4);
        } else {
            const int64_t kept = wide ? descend(s, &t, positions.count, 8) : descend(s, &t, positions.count, 4);
            if (s->collects)
                collect(s, &t, kept);
            else
                count_digits(s, &t, kept);
        }
    }
}

/* Shares the bins among the ranges of a level. */
static void cut_ranges(const state *s, level *l)
{
    const int bits = tr_floor_log2(s->bins / l->count);
    l->bins = 0;
    for (range *r = l->ranges; r < l->ranges + l->count; r++) {
        const uint64_t width = distance(r->low, r->high);
        r->shift = (int)tr_max(0, 64 - __builtin_clzll(width) - bits);
        r->first_bin = l->bins;
        l->bins += (int64_t)(width >> r->shift) + 1;
    }
}

/* Counts the keys in the bins of the current level. Returns the first thread, to which the others' are added. */
static thread count_level(state *s)
{
    level *l = &s->levels[s->depth];
    cut_ranges(s, l);
    for (int worker = 0; worker < s->threads; worker++) {
        const thread t = thread_of(s, worker);
        *t.tally = (tr_tally){0, 0};
        memset(t.counts, 0, (size_t)l->bins * sizeof *t.counts);
        for (int64_t i = 0; i < l->count; i++)
            t.extremes[i] = (extremes){INT64_MAX, INT64_MIN};
    }
    tr_run_quantile_tasks(s->plan->job, s->threads, s->tasks, read_part, s);
    const thread sum = thread_of(s, 0);
    for (int worker = 1; worker < s->threads; worker++) {
        const thread t = thread_of(s, worker);
        *sum.tally = (tr_tally){sum.tally->excluded + t.tally->excluded, sum.tally->nans + t.tally->nans};
        for (int64_t i = 0; i < l->bins; i++)
            sum.counts[i] += t.counts[i];
        for (int64_t i = 0; i < l->count; i++)
            sum.extremes[i] = (extremes){tr_min(sum.extremes[i].lowest, t.extremes[i].lowest),
                                         tr_max(sum.extremes[i].highest, t.extremes[i].highest)};
    }
    return sum;
}

/* Makes the next level from the bins that hold wanted ranks, and returns how many keys those have. A range covers its
 * whole bin as far as the keys that were seen reach, so every key that descends to it lies in it. */
static int64_t find_next_level(state *s, const thread *sum)
{
    const level *l = &s->levels[s->depth];
    level *next = &s->levels[s->depth + 1];
    int64_t keys = 0;
    next->count = 0;
    memset(l->children, 0, (size_t)l->bins * sizeof *l->children);
    for (int64_t i = 0; i < l->count; i++) {
        const range *r = &l->ranges[i];
        const int64_t end = r->first_rank + r->wanted;
        const int64_t last_bin = bin_of(r, r->high);
        int64_t rank = r->first_rank;
        for (int64_t bin = r->first_bin, below = r->below; rank < end && bin <= last_bin; below += sum->counts[bin++]) {
            range child = {.below = below, .keys = sum->counts[bin], .first_rank = rank};
            while (rank < end && s->ranks.ranks[rank] < below + child.keys)
                rank++;
            child.wanted = rank - child.first_rank;
            if (child.wanted == 0)
                continue;
            const uint64_t start = (uint64_t)(bin - r->first_bin) << r->shift;
            const uint64_t last = start + (((uint64_t)1 << r->shift) - 1);
            child.low = tr_max((int64_t)((uint64_t)r->low + start), sum->extremes[i].lowest);
            child.high = last < distance(r->low, sum->extremes[i].highest) ? (int64_t)((uint64_t)r->low + last)
                                                                           : sum->extremes[i].highest;
            for (int64_t found = child.first_rank; found < rank; found++)
                s->ranks.found[found] = child.low;
            if (child.low >= child.high)
                continue;
            keys += child.keys;
            next->ranges[next->count++] = child;
            l->children[bin] = (uint32_t)next->count;
        }
    }
    return keys;
}

static void select_in_level(state *s, int64_t keys)
{
    const level *l = &s->levels[s->depth];
    s->collects = true;
    atomic_store_explicit(&s->claimed, 0, memory_order_relaxed);
    tr_run_quantile_tasks(s->plan->job, s->threads, s->tasks, read_part, s);
    int64_t wanted = 0;
    int64_t before = 0;
    for (const range *r = l->ranges; r < l->ranges + l->count; before += r++->keys)
        for (int64_t i = 0; i < r->wanted; i++)
            s->collected_ranks[wanted++] = s->ranks.ranks[r->first_rank + i] - r->below + before;
    s->plan->job->loops->select(&(tr_selection){s->collected, s->spare, keys, l->ranges[0].low,
                                                l->ranges[l->count - 1].high, s->collected_ranks, wanted,
                                                s->collected_found},
                                sizeof(int64_t));
    const int64_t *found = s->collected_found;
    for (const range *r = l->ranges; r < l->ranges + l->count; found += r++->wanted)
        memcpy(s->ranks.found + r->first_rank, found, (size_t)r->wanted * sizeof *found);
}

static void run_slice(state *s, tr_picks *picks)
{
    const tr_quantile_job *job = s->plan->job;
    range *root = s->levels[0].ranges;
    *root = (range){.low = job->line_keys.lowest, .high = job->line_keys.highest};
    s->levels[0].count = 1;
    s->depth = 0;
    s->collects = false;
    thread sum = count_level(s);
    tr_find_ranks(&s->ranks, &job->quantiles, job->ascending,
                  tr_count_ranked(picks, s->plan->positions.count, *sum.tally));
    root->wanted = s->ranks.wanted;
    for (int64_t keys = 0; (keys = find_next_level(s, &sum)) > 0; sum = count_level(s)) {
        s->depth++;
        if (keys <= s->most_collected) {
            select_in_level(s, keys);
            return;
        }
    }
}

static void run(const tr_group_plan *plan, tr_span slices, tr_arena arena, tr_picks *picks)
{
    state s;
    take_state(&s, &arena, plan);
    s.tasks = tr_count_quantile_tasks(s.threads, plan->positions.count);
    for (s.slice = slices.first; s.slice < slices.first + slices.count; s.slice++) {
        run_slice(&s, picks);
        tr_pick_result(picks, plan->first_result + s.slice, &s.ranks);
    }
}

const tr_method tr_by_digits = {bytes, run};
