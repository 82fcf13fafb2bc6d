/* The loops that every kernel has. They know pointers, counts and strides, and cannot fail. */
#ifndef TR_CPU_KERNELS_LOOPS_H
#define TR_CPU_KERNELS_LOOPS_H

#include <stdatomic.h>

#include "cpu/kernels/key.h"

enum {
    TR_ORDER_LANES = 16, /* The summation order deals elements to this many lanes. */
    TR_LEAF_ROWS = 8,    /* A leaf is this many rows, which are merged in registers. */
    TR_MAX_HALVINGS = 4,
    TR_MAX_ROW_LENGTH = 2048, /* The most elements that the rows loop takes in a row. */

    /* The most rows that the whole-columns loop takes, and how far ahead it prefetches each. */
    TR_MOST_WHOLE_ROWS = 64,
    TR_WHOLE_AHEAD_BYTES = 256,

    /* A leaf of adjacent rows is one stream. The loops prefetch along that if the leaf has at most this size, or if the
     * source's `ahead` reaches past it. */
    TR_STREAM_LEAF_BYTES = 2048,

    /* A source whose `ahead` is at least this is taken to come from DRAM. */
    TR_FAR_AHEAD_BYTES = 4096,
    TR_CACHE_LINE_BYTES = 64
};

/* An array of states. Plane k starts at data + k * plane_stride. */
typedef struct tr_states {
    char *data;
    ptrdiff_t plane_stride;
} tr_states;

/* The input of a loop. Loops load whole vectors and ignore the spare lanes, but touch nothing at or after `end`. */
typedef struct tr_source {
    const char *data;
    ptrdiff_t plane_stride;
    const char *end;
    const tr_key *key;
    ptrdiff_t ahead; /* The loop prefetches this many bytes past what it reads. */

    /* For a TR_SHIFTED kernel: one shift for each state of the target, or NULL if all are 0. */
    const char *shifts;

    /* For a TR_MASKED kernel, from tr_mask_base. The mask has the layout of the data, with one byte for an element. */
    uintptr_t mask_base;
} tr_source;

/* Returns the number b for which the mask byte of the element at address p is at b + p / element_bytes, given the
 * addresses of one element and of its mask byte. A loop can then walk both arrays with one pointer. */
static inline uintptr_t tr_mask_base(const char *element, uintptr_t mask_byte, int element_bytes)
{
    return mask_byte - ((uintptr_t)element >> __builtin_ctz((unsigned)element_bytes));
}

/* Elements that lie in runs of `run` bytes, with 0 or more bytes of `gap` after each. The first gap comes after `left`
 * bytes. With `repeats`, each run is copies of one element, and `gap` is the distance to the next element. No run is
 * shorter than a leaf, and no leaf longer than TR_STREAM_LEAF_BYTES. */
typedef struct tr_gaps {
    ptrdiff_t run, gap, left;
    bool repeats;
} tr_gaps;

/* What one call of the columns loop covers: blocks of rows, each reduced to one row of `width` states. Rows merge as a
 * tree of neighbouring pairs. */
typedef struct tr_tile {
    tr_source source;
    tr_states target;
    int64_t blocks, rows;
    ptrdiff_t block_stride, row_stride;
    int64_t width;
    int64_t last_width; /* The last row stops here, and counts as the identity beyond. */

    /* Usually 1. For a single leaf it may be 2 or 4: the rows are then dealt in turn to that many trees, which fold in
     * half as the lanes of the summation order do. */
    int trees;

    /* If `row_ahead` is not 0, each row is prefetched by itself, so many bytes ahead. `next` is then the distance from
     * the source's data to the tile that is likely to follow. */
    ptrdiff_t row_ahead, next;

    /* A tall block may arrive over several calls, in whole leaves. `cache_tree` and `target` carry its states over. */
    int64_t leaves_before;
    bool unfinished;
    char *cache_tree;
    ptrdiff_t cache_tree_stride; /* From one plane to the next. Each row of the cache tree has all the planes. */

    /* If `gaps.run` is not 0, the tile is unfinished, its rows follow each other, and there are gaps between its
     * elements. */
    tr_gaps gaps;

    /* `one_result` says that all the columns feed one result, so that one final lane ends the block. If the whole
     * reduction has only that result, the loop also sets `decided`, which stops the other threads. */
    bool one_result;
    atomic_bool *decided;
} tr_tile;

/* The shuffles for blocks so small that a vector holds several. `spread` cuts a load into 2^halvings equal pieces, and
 * puts one row of every block in each. A halving then takes two vectors, and merges neighbouring groups of pieces, so
 * that one vector holds the blocks of both. For two rows of three, a and b, in eight lanes:
 *
 *     a0 a1 a2 b0 b1 b2 .  .      a load
 *     a0 b0 a1 b1 a2 b2 -  -      spread over four pieces, of which the last is absent
 *     a0+a2 b0+b2 a1 b1 | ...     the first halving; the other half of the vector comes from the next load
 *     a b | ...                   the second; the other quarters come from three more loads */
typedef struct tr_fold {
    uint8_t spread[TR_MAX_VECTOR_BYTES];
    uint8_t present[TR_MAX_VECTOR_BYTES]; /* All ones in the lanes of the first halving whose second row exists. */
    uint8_t collect[TR_MAX_VECTOR_BYTES]; /* The shuffle that puts the folded blocks in order, without gaps. */
    uint8_t shifts[TR_MAX_VECTOR_BYTES];  /* The shuffle that gives each lane of a load the shift of its result. */
    int halvings;
    int blocks_per_load;
    int block_size, folded_size; /* The elements in a block, before and after. */
} tr_fold;

/* Returns how many blocks fold into one vector of states. */
static inline int64_t tr_blocks_per_vector(const tr_fold *fold)
{
    return (int64_t)fold->blocks_per_load << fold->halvings;
}

typedef struct tr_kernel_loops {
    /* Returns whether the last block ended early, because its result was final. */
    bool (*columns)(const tr_tile *tile);
    /* Takes a tile that has all of 9 to TR_MOST_WHOLE_ROWS rows, and at least a cache line of states in each, and
     * merges them in the summation order. Only ordered kernels that are not compact have this loop. */
    void (*whole_columns)(const tr_tile *tile);
    /* Takes a tile of one column, whose blocks each have adjacent elements: more than a vector, and up to
     * TR_MAX_ROW_LENGTH. A TR_POSITIONS kernel must merge neighbours, and so lacks this loop. */
    void (*rows)(const tr_tile *tile);
    void (*fold)(const tr_fold *fold, const tr_source *source, int64_t blocks, tr_states target);
    /* Merges one vector of input into every state. */
    void (*include)(const tr_source *values, tr_states states, int64_t count);
} tr_kernel_loops;

#endif
