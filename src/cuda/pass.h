/* One kernel launch, as the planner describes it to the kernels.
 *
 * A pass sees its source as a dense array of slabs by rows by columns, and reduces the rows. A block copies a tile of
 * that array to shared memory as it lies, 16 bytes at a time, so device memory is read the same way whatever the
 * pattern. Steps then shrink the tile in the summation order: each thread combines a few values into one state.
 *
 * If a slab's rows do not fit one tile, the block takes several, cuts each down to the order's 16 lanes, and joins
 * them in a cache tree. In a Group plan several blocks share the rows and write their lanes to the workspace, where
 * they are the rows of the next pass. Further reduced runs are further passes, but for a short innermost one: its
 * "cells" are reduced by the first step of the pass for the run outside it. */
#ifndef TR_CUDA_PASS_H
#define TR_CUDA_PASS_H

#include <tilereduce/tilereduce.h>

enum {
    TR_CUDA_LANES = 16,
    TR_CUDA_COPY_BYTES = 16,
    TR_CUDA_MAX_DEPTH = 4,  /* of the tree that a thread holds in registers */
    TR_CUDA_FREE_DEPTH = 2, /* the one depth that is compiled where order is free */
    TR_CUDA_MAX_STEPS = 8,
    TR_CUDA_MAX_AXES = 32 /* keeps a pass well within the 4 KiB of a kernel's arguments */
};

/* X(name, bytes of state, whether order matters). There is one kernel for each. */
#define TR_CUDA_ALGEBRAS(X)                                                                                            \
    X(sum_f32, 8, true)                                                                                                \
    X(sum_f64, 16, true)                                                                                               \
    X(prod_f32, 16, true)                                                                                              \
    X(prod_f64, 16, true)                                                                                              \
    X(sum_i64, 8, false)                                                                                               \
    X(sum_i128, 16, false)                                                                                             \
    X(prod_i64, 8, false)                                                                                              \
    X(top_32, 4, false)                                                                                                \
    X(top_64, 8, false)

#define TR_CUDA_ENUMERATE(name, bytes, ordered) TR_CUDA_##name,
typedef enum tr_cuda_algebra { TR_CUDA_ALGEBRAS(TR_CUDA_ENUMERATE) } tr_cuda_algebra;

/* The arithmetic of a request, which all of its passes share. */
typedef struct tr_cuda_recipe {
    tr_cuda_algebra algebra;
    tr_dtype dtype, result_dtype;
    int state_bytes, result_bytes;
    bool ordered, averages, has_initial;
    uint64_t initial; /* the bits of a result */
    double divisor;

    /* max, min, any and all seek the top key. An integer's key, or a truth value's, is (bits & keep) ^ flip. A float's
     * is (its rank ^ flip) - turn, which takes the worst infinity to 0, and so all NaNs to the top. */
    uint64_t keep, flip, turn;
} tr_cuda_recipe;

/* A GPU has no divide instruction, so divisors come with their reciprocals. */
typedef struct tr_cuda_divisor {
    uint32_t value, reciprocal; /* 2^31 / value, rounded up: exact while dividend * value < 2^31 */
} tr_cuda_divisor;

typedef struct tr_cuda_axis {
    int64_t size, stride;
    uint64_t reciprocal; /* (2^64 - 1) / size */
} tr_cuda_axis;

/* Where the elements of a dense array really are. */
typedef struct tr_cuda_layout {
    int rank;
    bool dense;
    tr_cuda_axis axes[TR_CUDA_MAX_AXES]; /* innermost first, merged where the strides allow */
} tr_cuda_layout;

/* Items are numbered by slab, lane and column. Offsets and pitches are in bytes of shared memory. An item's column
 * starts at `slab * slab_pitch + lane * cell_pitch` plus its place in the row, and has `rows` rows; its first value is
 * `lane * lane_pitch + lane / 16 * skip` further on. */
typedef struct tr_cuda_step {
    uint32_t items;
    tr_cuda_divisor lanes, columns;
    uint32_t source, slab_pitch, cell_pitch, lane_pitch, skip, row_pitch;
    uint32_t rows; /* or 0 for as many as the tile has */

    /* Level k of the item's tree joins values hops[k] apart. With a depth of 0, which needs a free order, the item
     * takes every value hops[0] apart, to the end of its column. */
    int depth;
    uint32_t hops[TR_CUDA_MAX_DEPTH];

    uint32_t target, padding; /* `padding` states follow each slab's, to spread the slabs over the banks */
} tr_cuda_step;

typedef struct tr_cuda_pass {
    tr_cuda_recipe recipe;
    bool first, last; /* whether it reads elements, and whether it writes results; otherwise states */
    const char *source;
    char *target;
    int value_shift; /* log2 of the bytes of one value in the source */

    int64_t slabs, rows, row_bytes, source_bytes;
    int64_t row_results; /* columns, once cells are reduced */

    /* A tile is whole slabs, or some rows of a strip of one. A block takes up to `chunks` tiles down its strip. */
    uint32_t tile_slabs, tile_rows, strip_bytes, chunks;
    tr_cuda_divisor strip_results;
    uint32_t strips, groups, blocks;
    uint32_t lanes; /* rows that a block leaves of each slab */

    /* The tile starts shared memory. A strip's rows are `tile_pitch` apart there, and take up to `copies` each; a tile
     * of whole rows is copied as one piece. */
    uint32_t tile_pitch;
    tr_cuda_divisor copies;
    uint32_t cache_tree, shared_bytes;

    int tile_steps, step_count; /* those after `tile_steps` run once, on the cache tree's total */
    tr_cuda_step steps[TR_CUDA_MAX_STEPS];
    tr_cuda_layout source_layout, target_layout;
} tr_cuda_pass;

#endif
