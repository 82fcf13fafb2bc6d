/* One kernel launch, as the planner describes it to the kernels.
 *
 * A pass sees its source as an array of slabs by rows by columns, and reduces the rows. A block copies a tile of that
 * array to shared memory, 16 bytes at a time where it can, so device memory is read the same way whatever the pattern.
 * Steps then shrink the tile in the summation order: each thread combines up to 64 values into one state. The final
 * step writes to device memory.
 *
 * A tile has one of three shapes:
 *
 *   all the rows of some slabs, or of a strip of columns   the block needs no other tile
 *   neighbouring rows of a narrow slab                     the steps leave the summation order's 16 lanes
 *   every 16th row of a strip, which is a part of one lane the steps leave one row
 *
 * With the last two, a block takes several tiles and joins their states in a cache tree. In a Group plan several
 * blocks share a slab's rows and write their states to the workspace, where those are the rows of the next pass.
 * Further reduced runs are further passes, but for a short innermost one: its "cells" are reduced by the pass for the
 * run outside it. */
#ifndef TR_CUDA_PASS_H
#define TR_CUDA_PASS_H

#include <tilereduce/tilereduce.h>

enum {
    TR_CUDA_LANES = 16,
    TR_CUDA_VECTOR_BYTES = 16,
    TR_CUDA_LEAF_LEVELS = 4,  /* of the tree that a thread reads in one round */
    TR_CUDA_ROUND_LEVELS = 2, /* of the tree that joins its rounds */
    TR_CUDA_LEAVES = 1 << TR_CUDA_LEAF_LEVELS,
    TR_CUDA_BEYOND = 1 << 28, /* the offset of a leaf or round that never exists */
    TR_CUDA_MAX_STEPS = 4,
    TR_CUDA_MAX_AXES = 32 /* keeps a pass well within the 4 KiB of a kernel's arguments */
};

/* X(name, bytes of state, whether order matters). Each has a kernel for every type it reads, and one for states. */
#define TR_CUDA_ALGEBRAS(X)                                                                                            \
    X(sum_f16, 4, true)                                                                                                \
    X(sum_f32, 8, true)                                                                                                \
    X(sum_f64, 16, true)                                                                                               \
    X(sum_i64, 8, false)                                                                                               \
    X(sum_i128, 16, false)                                                                                             \
    X(prod_f64, 16, true)                                                                                              \
    X(prod_i64, 8, false)                                                                                              \
    X(top_f32, 4, false)                                                                                               \
    X(top_f64, 8, false)                                                                                               \
    X(top_u32, 4, false)                                                                                               \
    X(top_u64, 8, false)

#define TR_CUDA_ENUMERATE(name, bytes, ordered) TR_CUDA_##name,
typedef enum tr_cuda_algebra { TR_CUDA_ALGEBRAS(TR_CUDA_ENUMERATE) } tr_cuda_algebra;

/* The arithmetic of a request, which all of its passes share. */
typedef struct tr_cuda_recipe {
    tr_cuda_algebra algebra;
    tr_dtype dtype; /* that the elements are read as: types that give the same bits share a kernel */
    tr_dtype result_dtype;
    int state_bytes, result_bytes;
    bool ordered, averages, has_initial;
    uint64_t initial; /* the bits of a result */
    double divisor;

    /* max, min, any and all seek the top key. An integer's key, or a truth value's, is (bits & keep) ^ flip. A float's
     * is the float times `sign`. */
    uint64_t keep, flip;
    float sign;
} tr_cuda_recipe;

/* A GPU has no divide instruction, so a divisor comes with a multiplier that is exact for dividends under 2^31. */
typedef struct tr_cuda_divisor {
    uint32_t value;
    uint32_t multiplier; /* 2^(31 + shift) / value, rounded up */
    uint32_t shift;      /* log2(value), rounded up */
} tr_cuda_divisor;

typedef struct tr_cuda_axis {
    int64_t size, stride;
    uint64_t reciprocal; /* (2^64 - 1) / size */
} tr_cuda_axis;

/* Where the values of a dense array really are. */
typedef struct tr_cuda_layout {
    int rank;
    bool dense;
    tr_cuda_axis axes[TR_CUDA_MAX_AXES]; /* innermost first, merged where the strides allow */
} tr_cuda_layout;

/* A tile is made of pieces, which are `pitch` bytes apart in shared memory. They are the tile's rows, or else its parts
 * along the source's innermost axis, of which the first and the last may be short. Each byte lies as far past a 16-byte
 * boundary as in the source, so that misaligned pieces too can be copied as vectors. */
typedef struct tr_cuda_copy {
    bool by_rows;
    bool as_vectors;            /* or else a value at a time */
    tr_cuda_divisor length;     /* of a whole piece, in values */
    int32_t pitch, minus_pitch; /* the compiler would negate it again for every unit */
    uint32_t reciprocal;        /* 2^32 / pitch, rounded up, which is exact for offsets within a tile */

    /* If `strided`, the byte that is x into shared memory, in piece q, is `x * byte_stride + q * gap` into the source.
     * Otherwise, and in a tile that crosses the end of the source's second axis, each vector or value is located in the
     * layout. */
    bool strided;
    int32_t byte_stride, gap;
} tr_cuda_copy;

/* A step has an item for each slab, lane and column that it leaves. Offsets and pitches are in bytes of shared memory.
 * An item's column starts at `slab * slab_pitch + lane * cell_pitch + column * column_pitch` and has `rows` rows. Its
 * first value is `lane * lane_pitch + lane / 16 * skip` further on. */
typedef struct tr_cuda_step {
    uint32_t items;
    tr_cuda_divisor lanes, columns;
    int32_t source, slab_pitch, cell_pitch, column_pitch, lane_pitch, skip, row_pitch;
    int32_t rows; /* or 0 for as many as the tile has */

    /* An item reads its values in rounds, each of which pairs neighbours in `leaves`. Those are offsets from the
     * round's start, and any past the column's end are left out. Where order matters, rounds that are `round_hops[0]`
     * apart are paired, and then pairs that are `round_hops[1]` apart. Otherwise they follow at the first hop to the
     * end. */
    int32_t round_hops[TR_CUDA_ROUND_LEVELS];
    int32_t leaves[TR_CUDA_LEAVES];
    int32_t reach; /* the greatest of `leaves` */

    int32_t target, padding; /* `padding` states follow each slab's, to spread the slabs over the banks */
} tr_cuda_step;

typedef struct tr_cuda_pass {
    const char *source;
    char *target;
    bool first, last; /* whether it reads elements, and whether it writes results; otherwise states */
    int value_shift;  /* log2 of the bytes of one value in the source */
    uint32_t blocks, shared_bytes;

    int64_t slabs, rows, row_values;
    int64_t row_results; /* columns, once cells are reduced */

    /* A tile is `tile_slabs` by `tile_rows` by `strip_values`, of rows that are 2^`spacing_shift` apart. Blocks are
     * numbered by slabs, group and strip. */
    uint32_t tile_slabs, tile_rows, strip_values, strip_results;
    int spacing_shift;
    tr_cuda_divisor strips, groups;

    /* With tiles of one lane, group g starts at lane g mod 2^`lane_groups_shift`. It takes `lane_tiles` tiles there,
     * and then in each further lane that no other group starts at. Otherwise `lane_tiles` is `tiles`. */
    int lane_groups_shift;
    tr_cuda_divisor lane_tiles;
    uint32_t tiles; /* the most that a block takes */
    uint32_t lanes; /* rows that a block leaves of each slab */

    tr_cuda_copy copy;
    int32_t cache_tree; /* its offset in shared memory, which starts with the tile */
    int step_count;     /* those that run on every tile; the final step runs once */

    /* The final step writes dense results, several for each thread, and each from one round with no lanes. */
    bool has_short_results;
    tr_cuda_recipe recipe;
    tr_cuda_step final_step, steps[TR_CUDA_MAX_STEPS];
    tr_cuda_layout source_layout, target_layout;
} tr_cuda_pass;

#endif
