/* The loops that every kernel has. They know pointers, counts and strides, and cannot fail. */
#ifndef TR_CPU_KERNELS_LOOPS_H
#define TR_CPU_KERNELS_LOOPS_H

#include <stdatomic.h>

#include "cpu/kernels/key.h"

enum {
    TR_ORDER_LANES = 16, /* The summation order deals elements to this many lanes. */
    TR_LEAF_ROWS = 8,    /* A leaf is this many rows, which are merged in registers. */
    TR_MAX_HALVINGS = 4,

    /* A leaf of adjacent rows up to this size is one stream, which the loops prefetch along. Prefetching each row of a
     * wide tile as well gained nothing. */
    TR_STREAM_LEAF_BYTES = 2048,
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

    /* A tall block may arrive over several calls, in whole leaves. `cache_tree` and `target` carry its states over. */
    int64_t leaves_before;
    bool unfinished;
    char *cache_tree;
    ptrdiff_t cache_tree_stride; /* From one plane to the next. Each row of the cache tree has all the planes. */

    /* `one_result` says that all the columns feed one result, so that one final lane ends the block. If the whole
     * reduction has only that result, the loop also sets `decided`, which stops the other threads. */
    bool one_result;
    atomic_bool *decided;
} tr_tile;

/* Shuffles for blocks so small that a vector holds several. Each halving takes two vectors of blocks, and merges the
 * low half of each block's rows with the high half, which fills one vector. Where rows must merge in their order, it
 * merges the even rows with the odd ones. */
typedef struct tr_fold {
    uint8_t low[TR_MAX_HALVINGS][TR_MAX_VECTOR_BYTES];
    uint8_t high[TR_MAX_HALVINGS][TR_MAX_VECTOR_BYTES];
    uint8_t present[TR_MAX_VECTOR_BYTES]; /* All ones in the lanes of the first halving whose high row exists. */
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
    void (*fold)(const tr_fold *fold, const tr_source *source, int64_t blocks, tr_states target);
    /* Merges one vector of input into every state. */
    void (*include)(const tr_source *values, tr_states states, int64_t count);
} tr_kernel_loops;

#endif
