/* The loops that find quantiles, as their drivers in cpu/quantile see them.
 *
 * They work on keys: signed integers that are in the order of the elements. Both zeros of a float have the key 0. An
 * element that is absent, being NaN or excluded by the mask, has the highest key that the type allows. So the lowest
 * ranks are those of the elements that are present, even if some of those have that key too.
 *
 * A sorting network takes keys of 2, 4 or 8 bytes, and takes float64 as it is, since AVX2 and NEON have a minimum for
 * that and none for int64. All the other loops take keys of 4 or 8 bytes. */
#ifndef TR_CPU_KERNELS_QUANTILE_LOOPS_H
#define TR_CPU_KERNELS_QUANTILE_LOOPS_H

#include <string.h>

#include "cpu/kernels/key.h"

enum {
    /* A loop may read this far past an array of keys, and one that makes keys fills their last vector. */
    TR_KEY_PADDING_BYTES = 256,

    /* A sorting network first sorts blocks of this many rows, and then merges them. */
    TR_NETWORK_BLOCK = 16
};

typedef enum tr_key_source { TR_FROM_INTEGER, TR_FROM_FLOAT, TR_FROM_BOOL } tr_key_source;

/* How the elements of one type become keys. */
typedef struct tr_key_format {
    tr_key_source source;
    int element_bytes, key_bytes;
    bool as_float64;     /* The keys are float64 numbers, and +inf stands for an absent one. */
    uint64_t keep, flip; /* The key of an integer is (element & keep) ^ flip, after its sign is extended. */
    uint64_t infinity;   /* The bits of +inf in a float type. */
    int64_t lowest, highest;
} tr_key_format;

/* Lines of elements that lie side by side. Line i starts at base + offsets[i]. */
typedef struct tr_lines {
    const char *base;
    const int64_t *offsets;
    const char *end; /* Nothing from here on may be read. */
    ptrdiff_t ahead; /* A loop prefetches this many bytes past what it reads. */
} tr_lines;

/* Elements, and the bytes of their mask in lines of the same shape. `mask.base` is NULL if there is none. */
typedef struct tr_masked_lines {
    tr_lines data, mask;
} tr_masked_lines;

/* The absent elements of a slice. A NaN that the mask excludes counts only as excluded. */
typedef struct tr_tally {
    int64_t excluded, nans;
} tr_tally;

/* Slices side by side, one in each lane. A stack holds as many slices as a vector has lanes: its row j is a vector of
 * their elements j. The stacks lie `stack_bytes` apart. */
typedef struct tr_stacks {
    char *keys;
    ptrdiff_t stack_bytes;
    int64_t slices, rows;
    char *excluded, *nans; /* The tally of each slice, in integers as wide as the keys. */
} tr_stacks;

/* The keys to keep. Those that equal a bound are kept too, unless they are to be counted instead. */
typedef struct tr_sieve {
    int64_t low, high;
    bool counts_bounds;
} tr_sieve;

/* What is sifted: keys, or floats as wide as their keys. Whole vectors are read, and all their lanes count. */
typedef struct tr_sifting {
    const char *values;
    int64_t count;
    ptrdiff_t ahead;
    bool floats;
    int64_t *nans; /* NULL, or a count to add the NaNs among the floats to. */
} tr_sifting;

/* The values that were kept are `between`. Before them in order come `up_to_low`, of which those past `below_low` equal
 * the low bound. Those after them equal the high bound, as far as `up_to_high`. */
typedef struct tr_sifted {
    int64_t below_low, up_to_low, between, up_to_high;
} tr_sifted;

/* The ranks to find among some keys, all of which lie from `low` to `high`. Rank 0 is that of the lowest key. */
typedef struct tr_selection {
    char *keys, *spare; /* Each has room for the keys and their padding. Both are overwritten. */
    int64_t count, low, high;
    const int64_t *ranks; /* In ascending order; or NULL for every rank, which sorts the keys. */
    int64_t wanted;
    int64_t *found; /* This receives the key of each wanted rank. */
} tr_selection;

typedef struct tr_quantile_loops {
    /* Writes `length` lines, `pitch` bytes apart, each with one element of `size` bytes from each of `count` lines. It
     * fills the last vector of each, and writes them in order, so the pitch may also be less than a vector. The offsets
     * must go on to a multiple of TR_MAX_VECTOR_BYTES lines. */
    void (*transpose)(char *target, ptrdiff_t pitch, const tr_lines *lines, int64_t count, int64_t length, int size);

    /* Makes the keys of one line, which is part of a slice, and adds to that slice's tally. */
    void (*load_line)(char *keys, const tr_masked_lines *tile, int64_t line, int64_t length,
                      const tr_key_format *format, tr_tally *tally);

    /* Makes each line a row of the stacks, and sets the tallies. Returns whether any element may be absent. */
    bool (*load_stacks)(const tr_stacks *stacks, const tr_masked_lines *tile, const tr_key_format *format);

    /* Fills the rows of each stack past the last, up to tr_network_rows, as `sort` needs. Sorting leaves them so. */
    void (*pad)(const tr_stacks *stacks, const tr_key_format *format);

    /* Sorts each lane far enough for rows `first` to `last` to be right. */
    void (*sort)(const tr_stacks *stacks, int64_t first, int64_t last, const tr_key_format *format);

    /* Copies one row of every stack to `keys`. */
    void (*take_row)(char *keys, const tr_stacks *stacks, int64_t row, int key_bytes);

    /* Takes time linear in the count for each wanted rank, whatever the keys are. */
    void (*select)(const tr_selection *selection, int key_bytes);

    /* Copies the values that the sieve keeps, and up to a vector more. */
    tr_sifted (*sift)(char *kept, const tr_sifting *from, const tr_sieve *sieve, int key_bytes);

    /* Turns keys back into elements. */
    void (*unkey)(char *restrict elements, const char *restrict keys, int64_t count, const tr_key_format *format);

    void (*fill)(double *fractions, double fraction, int64_t count);

    /* Gives the numbers that lie the given fractions of the way from `lower` to `upper`. Each fraction is below 1.
     * Where one is 0 the two are equal. If none is other than 0 or 0.5, `fractions` may be NULL. It
     * fills the last vector of the results. */
    void (*interpolate)(double *results, const double *lower, const double *upper, const double *fractions,
                        int64_t count);
} tr_quantile_loops;

/* Returns the rows that a stack needs for slices of this length: the next power of two. */
static inline int64_t tr_network_rows(int64_t length)
{
    return length <= 2 ? 2 : (int64_t)1 << (64 - __builtin_clzll((unsigned long long)length - 1));
}

static inline int64_t tr_key_at(const char *keys, int64_t index, int bytes)
{
    int16_t two = 0;
    int32_t four = 0;
    int64_t eight = 0;
    return bytes == 2   ? (memcpy(&two, keys + 2 * index, 2), two)
           : bytes == 4 ? (memcpy(&four, keys + 4 * index, 4), four)
                        : (memcpy(&eight, keys + 8 * index, 8), eight);
}

static inline void tr_set_key(char *keys, int64_t index, int bytes, int64_t key)
{
    if (bytes == 2)
        memcpy(keys + 2 * index, &key, 2);
    else if (bytes == 4)
        memcpy(keys + 4 * index, &key, 4);
    else
        memcpy(keys + 8 * index, &key, 8);
}

/* Returns a position in part `index` of a sample that takes one element from each `step`. The positions follow no
 * pattern that data is likely to share, and are the same in every call. */
static inline int64_t tr_sample_position(int64_t index, int64_t step)
{
    const uint32_t mixed = (uint32_t)(index + 1) * 0x9e3779b1U;
    const uint64_t fraction = (mixed ^ mixed >> 15) * 0x85ebca6bU >> 16;
    return index * step + (int64_t)(fraction * (uint64_t)step >> 16);
}

#endif
