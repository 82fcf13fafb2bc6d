/* The weighted loops, which do the first level of a weighted pass on data and weights where they lie. */
#ifndef TR_CPU_KERNELS_WEIGHTED_LOOPS_H
#define TR_CPU_KERNELS_WEIGHTED_LOOPS_H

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

/* The most bytes of states that one row of a tile may leave in each plane. */
enum { TR_WEIGHTED_TILE_BYTES = 16384 };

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

    /* Row r goes to lane r mod `lanes`, and each block leaves a row of states for each of `lane_count` lanes from
     * `first_lane` on. With fewer than TR_ORDER_LANES lanes, none may get more than TR_LEAF_ROWS rows. */
    int lanes, first_lane, lane_count;
    tr_states target;

    /* If a lane gets more: a cache tree, whose rows each have all the planes, `cache_tree_stride` apart. */
    char *cache_tree;
    ptrdiff_t cache_tree_stride;
    ptrdiff_t ahead; /* If this is not 0, the tile is one stream, and the loop prefetches so many bytes ahead. */
} tr_weighted_tile;

typedef struct tr_weighted_kernel {
    /* Takes at least a vector of columns. */
    void (*columns)(const tr_weighted_tile *tile);
    /* Takes one column whose elements are adjacent, as are their weights. It leaves one lane, or all TR_ORDER_LANES. */
    void (*rows)(const tr_weighted_tile *tile);
} tr_weighted_kernel;

typedef struct tr_weighted_loops {
    const tr_weighted_kernel *kernels[TR_WEIGHTED_ELEMENT_END][TR_WEIGHTED_TERMS_END]; /* Some are NULL. */
} tr_weighted_loops;

#endif
