/* What the kernels offer the engine. They know pointers, counts and strides, and cannot fail. */
#ifndef TR_CPU_KERNELS_KERNELS_H
#define TR_CPU_KERNELS_KERNELS_H

#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/kernels/lists.h"

enum {
    TR_MAX_VECTOR_BYTES = 64, /* also how far a kernel may write past its last state, so outputs are always scratch */
    TR_MAX_PLANES = 5,
    TR_ORDER_LANES = 16, /* of the summation order */
    TR_LEAF_ROWS = 8,    /* merged in registers */
    TR_MAX_FOLD_STEPS = 4,

    /* A leaf of adjacent rows up to this size is one stream, which loops prefetch along. Prefetching each row of wide
     * columns as well gained nothing. */
    TR_STREAM_LEAF_BYTES = 2048,
    TR_CACHE_LINE_BYTES = 64
};

#define TR_FAMILIES(X) TR_ALGEBRAS(X) TR_LOADING_FAMILIES(X) TR_CENTRED_FAMILIES(X) TR_WIDENING_FAMILIES(X)
#define TR_FAMILY_ID(name, ...) TR_FAMILY_##name,
typedef enum tr_family { TR_NO_FAMILY, TR_FAMILIES(TR_FAMILY_ID) TR_FAMILY_END } tr_family;

#define TR_STEP_ID(name) TR_STEP_##name,
typedef enum tr_step { TR_STEPS(TR_STEP_ID) TR_STEP_END } tr_step;

typedef struct tr_states {
    char *data;
    ptrdiff_t plane_stride;
} tr_states;

/* Constants that let one family serve several operators; each holds one lane.
 *
 * One signed maximum serves max, min, any and all of every integer type, and any and all of floats: an element's key
 * is (element & keep) ^ flip. A float's key may instead be (rank ^ flip) + turn, by its rank in the order of its type.
 * Sums add element & keep, which may drop its sign. */
typedef struct tr_key {
    uint64_t keep, flip, turn;
    uint64_t skip;     /* an element is left out if these of its bits make a NaN */
    uint64_t infinity; /* its bits */
    uint64_t limit;    /* a larger key settles the result */
} tr_key;

/* Kernels load whole vectors and ignore the spare lanes, but touch nothing at or after `end`. */
typedef struct tr_source {
    const char *data;
    ptrdiff_t plane_stride;
    const char *end;
    const tr_key *key;
    const char *centres; /* for a centred family: one for each state of the target, or NULL if all are 0 */
    ptrdiff_t ahead;     /* how far on to prefetch */
} tr_source;

/* Blocks of rows, each reduced to one row of `width` states. Rows merge as a tree of neighbouring pairs. */
typedef struct tr_tile {
    tr_source source;
    tr_states target;
    int64_t blocks, rows;
    ptrdiff_t block_stride, row_stride;
    int64_t width;
    int64_t last_width; /* the last row stops here, and counts as the identity beyond */

    /* 1, or for a single leaf 2 or 4: deal the rows to that many trees, and fold those in half. */
    int lanes;

    /* A long block may arrive in pieces of whole leaves, which `cache_tree` and `target` carry over. */
    int64_t leaves_before;
    bool unfinished;
    char *cache_tree;
    ptrdiff_t cache_tree_stride; /* between planes; a row of the tree is one state's planes */

    /* For early exits: all columns feed one result, and `decided`, if there is only that one, tells other threads. */
    bool one_result;
    atomic_bool *decided;
} tr_tile;

/* Shuffles for blocks so small that a vector holds several. Each step halves the rows of the blocks in two vectors,
 * merging their low and high halves into one vector; or where rows must merge in their order, the even and odd rows. */
typedef struct tr_fold {
    uint8_t low[TR_MAX_FOLD_STEPS][TR_MAX_VECTOR_BYTES];
    uint8_t high[TR_MAX_FOLD_STEPS][TR_MAX_VECTOR_BYTES];
    uint8_t present[TR_MAX_VECTOR_BYTES]; /* masks the high rows that exist, in the first step */
    uint8_t centres[TR_MAX_VECTOR_BYTES]; /* for each lane of a load, where its centre is among those of the load */
    int steps;
    int blocks_per_load;
    int block_size, folded_size; /* in elements */
} tr_fold;

/* The blocks that become one vector. */
static inline int64_t tr_fold_batch(const tr_fold *fold)
{
    return (int64_t)fold->blocks_per_load << fold->steps;
}

typedef struct tr_family_kernels {
    /* Returns whether the last block ended early, its result being final. */
    bool (*columns)(const tr_tile *tile);
    void (*fold)(const tr_fold *fold, const tr_source *source, int64_t blocks, tr_states target);
    /* Merges a vector of input into every state. */
    void (*include)(const tr_source *values, tr_states states, int64_t count);
} tr_family_kernels;

typedef struct tr_step_args {
    ptrdiff_t plane_stride, target_plane_stride;
    tr_key key;

    bool skips_nan;
    const char *mask;
    uint64_t neutral; /* replaces what the mask excludes */
    double nan_value; /* and NaNs, before a cast to an integer */

    const char *centres; /* one for each element, or */
    bool one_centre;

    double zero;            /* added to float results: +0 turns -0 into +0, and -0 changes nothing */
    double scale;           /* multiplies them */
    double count;           /* of the elements behind a result, */
    const double *counts;   /* unless each has its own */
    double divisor;         /* that count, or for a float variance its degrees of freedom, */
    const double *divisors; /* unless each has its own */
    double ddof;
    bool root;

    bool corrects;        /* The centres are rounded means, so a variance takes out the effect of their errors. */
    double centre_weight; /* A correction may show if the centre times this passes the root of the sum of squares. */
    bool *inaccurate;     /* A step sets this if its states are not good enough for some result. */

    const int64_t *origins; /* the index of row 0 in each column */
    int64_t row_step;       /* and from one row to the next */
    uint64_t index_mask;    /* the bits of an index, below its key */
} tr_step_args;

/* The terms of a logsumexp are scaled so that the largest is this, and all that can show in a result are normal. */
#define TR_LARGEST_TERM_F32 0x1p64F
#define TR_LARGEST_TERM_F64 0x1p128

/* What a variance divides by. */
static inline double tr_degrees_of_freedom(double count, double ddof, bool skips_nan)
{
    return count > ddof && count > 0 ? count - ddof : skips_nan || count == 0 ? (double)NAN : 0;
}

/* Reads and writes exactly `count` elements, at any alignment. */
typedef void tr_step_fn(char *restrict target, const char *restrict source, int64_t count, const tr_step_args *args);

/* A shuffle that packs strided, reversed or byte-swapped items, a vector at a time. An item is an element, or a
 * whole short row. */
typedef struct tr_packing {
    uint8_t table[TR_MAX_VECTOR_BYTES];
    int items; /* per shuffle; 0 if there is no such shuffle */
    int item_bytes;
    bool whole_rows, whole_words;
    bool one_vector;  /* holds them all; otherwise two do */
    ptrdiff_t lowest; /* where those start, from the first item */
} tr_packing;

/* Rows of elements in a caller's tensor, which lies from `begin` to `end`. */
typedef struct tr_patch {
    char *data;
    const char *begin, *end;
    int64_t rows, columns;
    ptrdiff_t row_stride, column_stride;
    ptrdiff_t ahead; /* how far on to prefetch */
    int size;
    bool swapped;
} tr_patch;

typedef struct tr_copy_kernels {
    void (*gather)(char *dense, const tr_patch *patch, const tr_packing *packing);
    void (*scatter)(const char *dense, const tr_patch *patch);
    /* Writes the offsets of the elements instead, from `first`, and up to a vector more. */
    void (*number)(char *dense, const tr_patch *patch, int64_t first);
} tr_copy_kernels;

typedef struct tr_isa {
    const char *name;
    int vector_bytes;
    bool shuffles; /* has the fold kernel */
    const tr_family_kernels *families;
    tr_step_fn *const *steps;
    const tr_copy_kernels *copy;
} tr_isa;

#endif
