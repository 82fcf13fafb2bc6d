/* The weighted loops, which do the first level of a weighted pass on data and weights where they lie. */
#ifndef TR_CPU_KERNELS_WEIGHTED_LOOPS_H
#define TR_CPU_KERNELS_WEIGHTED_LOOPS_H

#include "core/arithmetic.h"
#include "cpu/kernels/loops.h"

/* The elements that the loops can read. Integers become doubles, and float16 becomes float32. */
typedef enum tr_weighted_element {
    TR_NO_WEIGHTED_ELEMENT,
    TR_WEIGHS_F16,
    TR_WEIGHS_F32,
    TR_WEIGHS_F32_AS_F64,
    TR_WEIGHS_F64,
    TR_WEIGHS_U8,
    TR_WEIGHS_I16,
    TR_WEIGHS_U16,
    TR_WEIGHS_I32,
    TR_WEIGHTED_ELEMENT_END
} tr_weighted_element;

/* What a state holds. */
typedef enum tr_weighted_terms {
    TR_PRODUCTS,         /* Each element times its weight. */
    TR_PAIRS,            /* That, and the weight. */
    TR_PAIRS_OF_NUMBERS, /* Those two, or zeros if the element is NaN. */
    TR_WEIGHTED_TERMS_END
} tr_weighted_terms;

enum {
    TR_WEIGHTED_TILE_BYTES = 16384, /* The most bytes of states that one row of a tile may leave in each plane. */
    TR_NARROW_VECTORS = 2,          /* The narrow loop takes rows of fewer vectors than this. */
    TR_ROWS_TOGETHER = 8            /* The rows loop takes so many long rows at a time, to share their weights. */
};

/* The data or the weights of a tile. */
typedef struct tr_weighted_source {
    const char *data;
    const char *end; /* Nothing at or after this is touched. */
    ptrdiff_t block_stride, row_stride;
} tr_weighted_source;

/* Blocks of `rows` by `columns` adjacent elements. The weights have the type of the states. */
typedef struct tr_weighted_tile {
    tr_weighted_source elements, weights;
    bool weight_per_row; /* A row has one weight, and not one for each column. */
    int64_t blocks, rows, columns;

    /* Row r goes to lane r mod `lanes`. With fewer than TR_ORDER_LANES lanes, none may get more than TR_LEAF_ROWS rows.
     * The lanes fold in half until `lanes_left` remain, and each block leaves a row of states for `lane_count` of
     * those, from `first_lane` on. */
    int lanes, lanes_left, first_lane, lane_count;
    tr_states target;

    /* Room for tr_weighted_tree_rows of a cache tree. Each row has all the planes, `cache_tree_stride` apart. */
    char *cache_tree;
    ptrdiff_t cache_tree_stride;

    bool is_cached; /* The data is likely to be in L3, which is quickest read in other ways than memory is. */
} tr_weighted_tile;

static inline int64_t tr_weighted_leaves(int64_t rows)
{
    return (rows - 1) / ((int64_t)TR_LEAF_ROWS * TR_ORDER_LANES) + 1;
}

/* The tree may also fold the lanes. */
static inline int tr_weighted_tree_rows(int64_t rows)
{
    return tr_ceil_log2(tr_weighted_leaves(rows)) + TR_MAX_HALVINGS;
}

typedef struct tr_weighted_kernel {
    /* Takes at least a vector of columns. */
    void (*columns)(const tr_weighted_tile *tile);
    /* Takes whole rows that follow each other, as do their weights, and leaves all TR_ORDER_LANES lanes. */
    void (*narrow)(const tr_weighted_tile *tile);
    /* Takes one column whose elements are adjacent, as are their weights. It leaves all TR_ORDER_LANES lanes, or folds
     * them. */
    void (*rows)(const tr_weighted_tile *tile);
    /* Folds whole vectors of states, as tr_fold says. Every load has the same vector of weights. This may be NULL. */
    void (*fold)(const tr_fold *fold, const char *elements, const char *weights, int64_t vectors, tr_states target);
} tr_weighted_kernel;

typedef struct tr_weighted_loops {
    const tr_weighted_kernel *kernels[TR_WEIGHTED_ELEMENT_END][TR_WEIGHTED_TERMS_END]; /* Some are NULL. */
} tr_weighted_loops;

#endif
