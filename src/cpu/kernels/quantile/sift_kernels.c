/* Counts the keys below a bracket, and keeps those inside it. Floats can be sifted as they are, which saves making
 * keys of the many that are not kept. */
#include "cpu/kernels/quantile/parts.h"
#include "cpu/simd/ordering.h"

/* The constants that one copy of the loop is compiled for. */
typedef struct variant {
    int bytes;
    bool floats, counts_nans, counts_bounds;
} variant;

INLINE lane_set below(vec v, vec bound, variant is)
{
    return is.floats ? lanes_less_float(v, bound, is.bytes) : lanes_greater(bound, v, is.bytes);
}

/* A NaN is above every bound, as its key would be. */
INLINE lane_set above(vec v, vec bound, variant is)
{
    return is.floats ? lanes_above_float(v, bound, is.bytes) : lanes_greater(v, bound, is.bytes);
}

INLINE vec bound_of(int64_t key, variant is)
{
    const uint64_t sign = (uint64_t)1 << (8 * is.bytes - 1);
    return vec_splat(is.floats && key < 0 ? sign - (uint64_t)key : (uint64_t)key, is.bytes);
}

typedef struct counts {
    vec below_low, above_low, above_high, numbers;
} counts;

/* Returns the end of the values that have been kept. */
INLINE char *sift_vectors(char *next, const char *values, int vectors, vec low, vec high, counts *c, variant is)
{
    const int bytes = is.bytes;
    vec v[VECTORS_AT_ONCE];
    unsigned choices[VECTORS_AT_ONCE];
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        v[i] = vec_load(values + i * VEC_BYTES);
        const lane_set too_low = below(v[i], low, is);
        const lane_set too_high = above(v[i], high, is);
        choices[i] = lanes_as_choice(too_low | too_high, bytes) ^ every_lane(bytes);
        c->below_low = vec_count(c->below_low, too_low, bytes);
        if (is.counts_bounds) {
            choices[i] = lanes_as_choice(above(v[i], low, is) & below(v[i], high, is), bytes);
            c->above_low = vec_count(c->above_low, above(v[i], low, is), bytes);
            c->above_high = vec_count(c->above_high, too_high, bytes);
        }
        if (is.counts_nans)
            c->numbers = vec_count(c->numbers, lanes_of_numbers(v[i], bytes), bytes);
    }
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        vec_store_chosen(next, v[i], choices[i], bytes);
        next += chosen_bytes(choices[i], bytes);
    }
    return next;
}

INLINE tr_sifted sift_as(char *kept, const tr_sifting *from, const tr_sieve *sieve, variant is)
{
    const int bytes = is.bytes;
    const vec low = bound_of(sieve->low, is);
    const vec high = bound_of(sieve->high, is);
    const int64_t count = tr_round_up(from->count, VEC_BYTES / bytes);
    const ptrdiff_t ahead = from->ahead;
    counts c = {0};
    char *next = kept;
    const char *p = from->values;
    const char *end = p + count * bytes;
    for (; end - p >= VECTORS_AT_ONCE * VEC_BYTES; p += VECTORS_AT_ONCE * VEC_BYTES) {
        UNROLLED
        for (int line = 0; line < VECTORS_AT_ONCE * VEC_BYTES; line += 64)
            __builtin_prefetch(p + ahead + line);
        next = sift_vectors(next, p, VECTORS_AT_ONCE, low, high, &c, is);
    }
    for (; p < end; p += VEC_BYTES)
        next = sift_vectors(next, p, 1, low, high, &c, is);
    if (is.counts_nans)
        *from->nans += count - sum_of_lanes(c.numbers, bytes);
    const int64_t lower = sum_of_lanes(c.below_low, bytes);
    const int64_t between = (next - kept) / bytes;
    if (!is.counts_bounds)
        return (tr_sifted){lower, lower, between, lower + between};
    return (tr_sifted){lower, count - sum_of_lanes(c.above_low, bytes), between,
                       count - sum_of_lanes(c.above_high, bytes)};
}

INLINE tr_sifted sift_sized(char *kept, const tr_sifting *from, const tr_sieve *sieve, int bytes, bool counts_bounds)
{
    return !from->floats ? sift_as(kept, from, sieve, (variant){bytes, false, false, counts_bounds})
           : from->nans  ? sift_as(kept, from, sieve, (variant){bytes, true, true, counts_bounds})
                         : sift_as(kept, from, sieve, (variant){bytes, true, false, counts_bounds});
}

tr_sifted LOOP(sift)(char *kept, const tr_sifting *from, const tr_sieve *sieve, int key_bytes)
{
    if (sieve->counts_bounds)
        return key_bytes == 4 ? sift_sized(kept, from, sieve, 4, true) : sift_sized(kept, from, sieve, 8, true);
    return key_bytes == 4 ? sift_sized(kept, from, sieve, 4, false) : sift_sized(kept, from, sieve, 8, false);
}
