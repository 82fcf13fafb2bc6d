/* The kernels that search rows of the tensor for their first largest key.
 *
 * Keeping a position in every lane, as index_kernels.c does, takes three times the work of a maximum. A search takes
 * only the maximum of each stretch of a row, and then looks through the best stretch again, which is still in cache.
 * It stops at a key that nothing can beat. Whatever the type, its states are those of first_64. */
#include "cpu/kernels/search_kernels.h"

#include "core/arithmetic.h"
#include "cpu/kernels/contenders.h"
#include "cpu/simd/search.h"

enum { STEP_VECTORS = 4, STEP_BYTES = STEP_VECTORS * VEC_BYTES, STRETCH_BYTES = 2048 };

typedef enum kind { OF_bools, OF_integers, OF_halves, OF_floats } kind;

/* The first four fields are constants. Float32 and float64 are compared as they are, and all else as integer keys. */
typedef struct search {
    kind kind;
    int bytes;
    bool stops_at_nan;
    bool masked;
    key key;
    int64_t limit; /* A key above this is final. */
    ptrdiff_t ahead;
} search;

typedef struct finding {
    int64_t key, offset; /* The offset is in bytes from the start of the row. */
} finding;

INLINE int64_t highest(const search *s)
{
    return INT64_MAX >> (64 - 8 * s->bytes);
}

INLINE vec lowest_keys(const search *s)
{
    return vec_splat((uint64_t)highest(s) + 1, s->bytes) | (s->kind == OF_floats ? s->key.infinity : (vec){0});
}

INLINE vec keys_at(const search *s, const char *p)
{
    return s->kind == OF_bools    ? load_contender_bool(p, s->key).plane[0]
           : s->kind == OF_halves ? contender(vec_load(p), s->key, 2).plane[0]
                                  : vec_load(p) ^ s->key.flip;
}

INLINE lane_set included_at(const search *s, const char *p)
{
    return lanes_included(mask_of(p, s->key.mask_base, s->bytes), s->bytes);
}

/* Returns the offset of a step's vector number `i`. The vectors that would pass `end` fall back to end there. */
INLINE int64_t vector_offset(int64_t step, int64_t i, int64_t end, bool whole)
{
    return whole ? step + i * VEC_BYTES : tr_min(step + i * VEC_BYTES, end - VEC_BYTES);
}

INLINE void prefetch_step(const search *s, const char *p)
{
    UNROLLED
    for (int line = 0; line < STEP_BYTES; line += TR_CACHE_LINE_BYTES)
        __builtin_prefetch(p + s->ahead + line);
}

/* Returns the offset of a step's first key that equals `wanted`, or with `nan` of its first NaN, or else -1. Which of
 * the vectors holds it cannot be predicted, so that takes no branch. */
INLINE int64_t find_in_step(const search *s, const char *row, int64_t step, int64_t end, bool whole, vec wanted,
                            bool nan)
{
    lane_set hits[STEP_VECTORS];
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        const char *p = row + vector_offset(step, i, end, whole);
        const vec keys = keys_at(s, p);
        hits[i] =
            nan ? lanes_unordered(keys, keys, s->bytes) : lanes_equal(keys, wanted, s->bytes, s->kind == OF_floats);
        if (s->masked)
            hits[i] &= included_at(s, p);
    }
    if (whole && !lanes_as_bits(hits[0] | hits[1] | hits[2] | hits[3]))
        return -1;
    uint64_t first = UINT64_MAX;
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        const uint64_t bits = lanes_as_bits(hits[i]);
        const int inside = __builtin_ctzll(bits | (uint64_t)1 << 63) * BYTES_PER_BIT(s->bytes);
        const uint64_t offset = (uint64_t)(vector_offset(step, i, end, whole) + inside) | -(uint64_t)(bits == 0);
        first = offset < first ? offset : first;
    }
    return (int64_t)first;
}

/* Does the same for all of a row from `step` on. */
INLINE int64_t find(const search *s, const char *row, int64_t step, int64_t end, vec wanted)
{
    for (; step + STEP_BYTES < end; step += STEP_BYTES) {
        const int64_t offset = find_in_step(s, row, step, end, true, wanted, false);
        if (offset >= 0)
            return offset;
        if (s->kind == OF_bools)
            prefetch_step(s, row + step);
    }
    return find_in_step(s, row, step, end, false, wanted, false);
}

/* A NaN in `a` is left out. */
INLINE vec larger(const search *s, vec a, vec b)
{
    return s->kind == OF_floats ? vec_max_number(a, b, s->bytes) : vec_max_int(a, b, s->bytes);
}

/* Raises `tops` to the keys of one step. Returns whether the step has a NaN that ends the search. */
INLINE bool take_step(const search *s, const char *row, int64_t step, int64_t end, bool whole, vec *tops)
{
    vec keys[STEP_VECTORS];
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        const char *p = row + vector_offset(step, i, end, whole);
        keys[i] = s->masked ? vec_blend(included_at(s, p), keys_at(s, p), lowest_keys(s), s->bytes) : keys_at(s, p);
        tops[i] = larger(s, keys[i], tops[i]);
    }
    prefetch_step(s, row + step);
    if (!s->stops_at_nan)
        return false;
    if (s->kind == OF_floats)
        return lanes_as_bits(lanes_unordered(keys[0], keys[1], s->bytes) | lanes_unordered(keys[2], keys[3], s->bytes));
    const vec top = larger(s, larger(s, keys[0], keys[1]), larger(s, keys[2], keys[3]));
    return lanes_as_bits(lanes_equal(top, s->key.keep, s->bytes, false));
}

/* Returns the bits of the largest lane of `tops`, with their sign extended. */
INLINE int64_t largest_lane(const search *s, const vec *tops)
{
    vec top = larger(s, larger(s, tops[0], tops[1]), larger(s, tops[2], tops[3]));
    UNROLLED
    for (int bytes = VEC_BYTES / 2; bytes >= 1; bytes /= 2)
        if (bytes >= s->bytes)
            top = larger(s, vec_transpose(top, top, bytes, true), top);
    const int spare = 64 - 8 * s->bytes;
    return (int64_t)((uint64_t)top[0] << spare) >> spare;
}

/* The row has `end` bytes, which fill a vector at least. If every element is left out, the key is INT64_MIN
 * and the offset is -1. */
INLINE finding search_row(const search *s, const char *row, int64_t end)
{
    if (s->kind == OF_bools && !s->masked) {
        const uint64_t first = lanes_as_bits(lanes_equal(keys_at(s, row), vec_splat(1, 1), 1, false));
        const int64_t offset = first ? __builtin_ctzll(first) : find(s, row, 0, end, vec_splat(1, 1));
        return (finding){offset >= 0, tr_max(offset, 0)};
    }
    const uint64_t sign = (uint64_t)highest(s) + 1;
    const vec lowest = lowest_keys(s);
    finding best = {INT64_MIN, 0};
    for (int64_t start = 0; start < end && best.key <= s->limit; start += STRETCH_BYTES) {
        const int64_t stop = tr_min(start + STRETCH_BYTES, end);
        vec tops[STEP_VECTORS] = {lowest, lowest, lowest, lowest};
        int64_t step = start;
        while (step + STEP_BYTES <= stop && !UNLIKELY(take_step(s, row, step, end, true, tops)))
            step += STEP_BYTES;
        if (step < stop && UNLIKELY(take_step(s, row, step, end, false, tops)))
            return (finding){highest(s), find_in_step(s, row, step, end, false, s->key.keep, s->kind == OF_floats)};
        const int64_t bits = largest_lane(s, tops);
        const int64_t top = s->kind == OF_floats && bits < 0 ? -(bits & highest(s)) : bits;
        best.offset = top > best.key ? start : best.offset;
        best.key = tr_max(top, best.key);
    }
    /* A stretch that has only NaNs or excluded elements passes for one of the lowest key, so the search may go on past
     * the best stretch. */
    const uint64_t bits = s->kind == OF_floats && best.key < 0 ? sign - (uint64_t)best.key : (uint64_t)best.key;
    best.offset = find(s, row, best.offset, end, vec_splat(bits, s->bytes));
    const bool absent = best.offset < 0 || (s->kind == OF_halves && best.key < -highest(s));
    return absent ? (finding){INT64_MIN, -1} : best;
}

/* Returns whether the key of every block is final. */
INLINE bool search_blocks(const tr_tile *tile, kind of, int bytes, bool stops_at_nan, bool masked)
{
    const tr_key *k = tile->source.key;
    const uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
    search s = {of,
                bytes,
                stops_at_nan,
                masked,
                {.keep = vec_splat(k->keep, bytes),
                 .flip = vec_splat(of == OF_floats ? k->flip & sign : k->flip, bytes),
                 .skip = vec_splat(k->skip, bytes),
                 .infinity = vec_splat(k->infinity, bytes)},
                of == OF_bools ? 0 : (int64_t)(sign - 2),
                tile->source.ahead};
    const int64_t length = tile->rows * bytes;
    const int64_t rows_before = tile->leaves_before * TR_LEAF_ROWS;
    const int64_t blocks = tile->blocks;
    const ptrdiff_t block_stride = tile->block_stride;
    const char *data = tile->source.data;
    int64_t *keys = (int64_t *)tile->target.data;
    int64_t *rows = (int64_t *)(tile->target.data + tile->target.plane_stride);
    bool final = true;
    for (int64_t b = 0; b < blocks; b++) {
        const char *row = data + b * block_stride;
        /* A row, or the end of one, that is short is filled to a vector with copies of its last element. */
        char filled[VEC_BYTES];
        char filled_mask[VEC_BYTES];
        s.key.mask_base = masked ? tile->source.mask_base : 0;
        if (UNLIKELY(length < VEC_BYTES)) {
            for (int64_t i = 0; i < VEC_BYTES; i += bytes) {
                const char *element = row + tr_min(i, length - bytes);
                memcpy(filled + i, element, (size_t)bytes);
                if (masked)
                    filled_mask[i / bytes] = *mask_of(element, s.key.mask_base, bytes);
            }
            row = filled;
            s.key.mask_base = tr_mask_base(filled, (uintptr_t)filled_mask, bytes);
        }
        const finding found = search_row(&s, row, tr_max(length, VEC_BYTES));
        /* A 64-bit integer may have the lowest key, so for those only a row of -1 says that there is no element. */
        const bool marks_row = masked && of == OF_integers && bytes == 8;
        if (rows_before == 0 || found.key > keys[b] || (marks_row && rows[b] < 0)) {
            keys[b] = found.key;
            rows[b] = marks_row && found.offset < 0
                          ? -1
                          : rows_before + (int64_t)((uint64_t)tr_max(found.offset, 0) / (uint64_t)bytes);
        }
        final &= found.key > s.limit;
    }
    return final;
}

#define DEFINE_SEARCH(name, accumulator, of, bytes, planes, traits)                                                    \
    static bool name(const tr_tile *tile)                                                                              \
    {                                                                                                                  \
        if (OF_##of >= OF_halves && !tile->source.key->skip)                                                           \
            return search_blocks(tile, OF_##of, bytes, true, (traits)&TR_MASKED);                                      \
        return search_blocks(tile, OF_##of, bytes, false, (traits)&TR_MASKED);                                         \
    }                                                                                                                  \
    const tr_kernel_loops ISA_NAME(tr_loops_##name) = {.columns = (name)};

TR_SEARCH_KERNELS(DEFINE_SEARCH)
