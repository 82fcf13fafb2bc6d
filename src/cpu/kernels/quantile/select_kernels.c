/* Selection among the keys of one slice.
 *
 * A quickselect splits the keys from one buffer into the other, and goes on with each side that has a wanted rank. Its
 * pivot comes from a sample, and is placed to leave few keys on that side. It knows the bounds of each side's keys, so
 * it stops at a side whose keys are all equal. If splits keep coming out badly it halves those bounds instead, which it
 * can do only once for each bit of a key. */
#include "cpu/kernels/quantile/parts.h"
#include "cpu/simd/ordering.h"

enum {
    SMALL_SAMPLE = 16,
    KEYS_FOR_LARGE_SAMPLE = 2048, /* From here on a better pivot saves more than selecting it costs. */
    BAD_SPLITS = 6
};

/* A selection among some of the keys. Its ranks still count from the lowest of all. */
typedef struct part {
    tr_selection of;
    int64_t below; /* The keys that are lower than all of these. */
    int patience;  /* The bad splits that it may still have. */
} part;

typedef void select_fn(part *p);

INLINE int64_t few_keys(int bytes)
{
    return 4 * VEC_BYTES / bytes >= 32 ? 32 : 16;
}

/* Sorts up to `capacity` keys by counting those below each. Equal keys all go to the first of their places, so this
 * returns a bit for each place that it has filled. */
INLINE uint64_t sort_few(int64_t *sorted, const char *keys, int64_t count, int capacity, int bytes)
{
    const int vectors = capacity * bytes / VEC_BYTES;
    vec all[8];
    vec below[8];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        all[v] = vec_load(keys + v * VEC_BYTES);
        below[v] = (vec){0};
    }
    for (int64_t i = 0; i < count; i++) {
        const vec key = vec_load_repeated(keys + i * bytes, bytes);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            below[v] = vec_count(below[v], lanes_greater(all[v], key, bytes), bytes);
    }
    char places[8 * VEC_BYTES];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        vec_store(places + v * VEC_BYTES, below[v]);
    uint64_t filled = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = tr_key_at(places, i, bytes);
        sorted[place] = tr_key_at(keys, i, bytes);
        filled |= (uint64_t)1 << place;
    }
    return filled;
}

INLINE int64_t key_of_rank(const int64_t *sorted, uint64_t filled, int64_t rank)
{
    return sorted[rank - __builtin_clzll(filled << (63 - rank))];
}

INLINE int64_t wanted_rank(const part *p, int64_t index)
{
    return p->of.ranks ? p->of.ranks[index] - p->below : index;
}

/* Adds keys to both sides of the gap that starts at `low`, and returns where it then starts. */
INLINE char *split_vectors(char *low, ptrdiff_t gap, const char *keys, int vectors, vec pivot, int bytes)
{
    vec v[VECTORS_AT_ONCE];
    UNROLLED
    for (int i = 0; i < vectors; i++)
        v[i] = vec_load(keys + i * VEC_BYTES);
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        const unsigned choice = lanes_as_choice(lanes_greater(pivot, v[i], bytes), bytes);
        vec_store_split(low, low + gap - i * VEC_BYTES, v[i], choice, bytes);
        low += chosen_bytes(choice, bytes);
    }
    return low;
}

/* Moves the keys below the pivot to the start of `target`, and the others to its end. Returns how many are below. The
 * last, partial vector goes first, so the gap that remains is always a whole number of vectors. */
INLINE int64_t split(char *target, const char *keys, int64_t count, int64_t pivot_key, int bytes)
{
    const vec pivot = vec_splat((uint64_t)pivot_key, bytes);
    const ptrdiff_t tail = count * bytes & (VEC_BYTES - 1);
    const char *end = keys + count * bytes - tail;
    const unsigned beyond = every_lane(bytes) & ~0U << tail / CHOICE_BYTES(bytes);
    const vec last = vec_load(end);
    const unsigned last_choice = lanes_as_choice(lanes_greater(pivot, last, bytes), bytes) & ~beyond;
    vec_store_split(target, target + count * bytes, last, last_choice | beyond, bytes);
    char *low = target + chosen_bytes(last_choice, bytes);
    ptrdiff_t gap = end - keys;
    for (; gap >= VECTORS_AT_ONCE * VEC_BYTES; gap -= VECTORS_AT_ONCE * VEC_BYTES)
        low = split_vectors(low, gap, end - gap, VECTORS_AT_ONCE, pivot, bytes);
    for (; gap > 0; gap -= VEC_BYTES)
        low = split_vectors(low, gap, end - gap, 1, pivot, bytes);
    return (low - target) / bytes;
}

/* Returns the rank in a sample of a pivot that is likely to lie just beyond the wanted ranks, towards the middle. */
INLINE int64_t aim(const part *p, int64_t sample)
{
    const int64_t from_bottom = wanted_rank(p, p->of.wanted - 1) + 1;
    const int64_t from_top = p->of.count - wanted_rank(p, 0);
    const float expected = (float)tr_min(from_bottom, from_top) * (float)sample / (float)p->of.count;
    const int64_t margin = (int64_t)1 << tr_floor_log2((int64_t)(2 * expected) + 1) / 2;
    const int64_t rank = tr_min((int64_t)expected + (sample > SMALL_SAMPLE ? 2 * margin : margin), sample / 2);
    return from_bottom < from_top ? rank : sample - 1 - rank;
}

INLINE void take_sample(const part *p, int64_t sample, int64_t step, int bytes)
{
    UNROLLED
    for (int64_t i = 0; i < sample; i++)
        tr_set_key(p->of.spare, i, bytes, tr_key_at(p->of.keys, tr_sample_position(i, step), bytes));
}

INLINE int64_t choose_pivot(const part *p, select_fn *select, int bytes)
{
    const tr_selection *s = &p->of;
    if (UNLIKELY(p->patience <= 0))
        return s->high - (int64_t)(((uint64_t)s->high - (uint64_t)s->low) / 2);
    if (s->count < KEYS_FOR_LARGE_SAMPLE) {
        int64_t sorted[SMALL_SAMPLE];
        take_sample(p, SMALL_SAMPLE, (int64_t)((uint64_t)s->count / SMALL_SAMPLE), bytes);
        const uint64_t filled = sort_few(sorted, s->spare, SMALL_SAMPLE, SMALL_SAMPLE, bytes);
        return key_of_rank(sorted, filled, aim(p, SMALL_SAMPLE));
    }
    const int power = tr_floor_log2(s->count) / 2 + 1;
    const int64_t sample = (int64_t)1 << power;
    const int64_t rank = aim(p, sample);
    int64_t pivot = 0;
    take_sample(p, sample, s->count >> power, bytes);
    select(&(part){{s->spare, s->spare + sample * bytes, sample, s->low, s->high, &rank, 1, &pivot}, 0, BAD_SPLITS});
    return pivot;
}

INLINE void select_sized(part p, select_fn *select, int bytes)
{
    tr_selection *s = &p.of;
    while (s->count > few_keys(bytes) && s->low < s->high) {
        /* No key is below the low bound, so a pivot there moves up by one, and splits off the keys that equal it. */
        const int64_t pivot = tr_max(choose_pivot(&p, select, bytes), s->low + 1);
        const int64_t lower = split(s->spare, s->keys, s->count, pivot, bytes);
        int64_t wanted = s->ranks ? 0 : lower;
        for (int64_t i = 0; s->ranks && i < s->wanted; i++)
            wanted += s->ranks[i] - p.below < lower;

        const int64_t most = s->count - s->count / 8;
        part low = {{s->spare, s->keys, lower, s->low, pivot - 1, s->ranks, wanted, s->found},
                    p.below,
                    p.patience - (lower > most)};
        p = (part){{s->spare + lower * bytes, s->keys + lower * bytes, s->count - lower, pivot, s->high,
                    s->ranks ? s->ranks + wanted : NULL, s->wanted - wanted, s->found + wanted},
                   p.below + lower,
                   p.patience - (s->count - lower > most)};
        if (s->wanted == 0)
            p = low;
        else if (wanted > 0)
            select(&(part){low.of, low.below, low.patience});
    }
    if (s->low == s->high) {
        for (int64_t i = 0; i < s->wanted; i++)
            s->found[i] = s->low;
        return;
    }
    int64_t sorted[32];
    const uint64_t filled = sort_few(sorted, s->keys, s->count, (int)few_keys(bytes), bytes);
    for (int64_t i = 0; i < s->wanted; i++)
        s->found[i] = key_of_rank(sorted, filled, wanted_rank(&p, i));
}

static void select_32(part *p)
{
    select_sized(*p, select_32, 4);
}

static void select_64(part *p)
{
    select_sized(*p, select_64, 8);
}

void LOOP(select)(const tr_selection *selection, int key_bytes)
{
    if (selection->wanted > 0)
        (key_bytes == 4 ? select_32 : select_64)(&(part){*selection, 0, BAD_SPLITS});
}
