/* A reduction as a chain of levels.
 *
 * The input, in the plan's order, is a flat array. Each level sees the array below it as blocks of rows, and reduces
 * every block to one row: those rows are the next flat array, and the last is the result. The arrays in between are
 * never whole in memory. A level asks the one below for a cache-sized range at a time, and only ranges of strided,
 * cast or masked input are ever copied.
 *
 * A run of R by A elements usually takes several levels. Seen as rows of 16 A it gives the 16 lanes of the summation
 * order, in vectors that are full however narrow A is; the next level folds those. */
#ifndef TR_CPU_PIPELINE_H
#define TR_CPU_PIPELINE_H

#include "cpu/family.h"
#include "cpu/layout.h"
#include "cpu/recipe.h"
#include "cpu/tasks.h"

enum {
    TR_MAX_LEVELS = 80, /* a level takes a bit or more off 2^56 elements, but for a few that widen or split */
    TR_MAX_FOLDS = 4
};

typedef struct tr_level {
    tr_family family;
    tr_family algebra;   /* of its outputs */
    const tr_fold *fold; /* NULL for the columns kernel */
    int lanes;
    bool one_result;

    /* In elements. A block is cut into `chunks`, each a whole subtree, to share it out or before lanes overflow. */
    int64_t block, chunk, chunks, width;
    int64_t outputs;
    int64_t batch, strip; /* the most chunks, or columns of one chunk, in a kernel call */

    /* Input read in place: columns are adjacent for `segment` of them, and `period` blocks are evenly spaced; or if a
     * row has several segments, those are. */
    bool direct;
    int64_t period, segment;
    ptrdiff_t block_stride, row_stride;

    /* Offsets into a worker's scratch memory, and the bytes of each plane there. */
    ptrdiff_t buffer, buffer_bytes;
    ptrdiff_t cache_tree, cache_tree_bytes;
} tr_level;

typedef struct tr_shared_level {
    tr_tasks tasks;
    ptrdiff_t slots; /* where its outputs are, in the workspace */
} tr_shared_level;

typedef struct tr_pipeline {
    tr_recipe recipe;
    int tiers, planes;
    tr_family first_family[TR_MAX_TIERS];

    bool outermost_first; /* see tr_walk's `repeats_first` */
    int level_count, fold_count;

    /* In a Group plan, all threads first compute the outputs of this level into shared memory; it is -1 in a Base plan.
     * If the results are too few to share out the combine, they compute the next level likewise. */
    int shared_level, shared_count;
    tr_shared_level shared[2];
    ptrdiff_t shared_bytes; /* of a plane */

    tr_grain grain;
    tr_tasks tasks; /* over the results */

    /* Room for the centres of the first level's outputs; or if it `locates`, for its keys and rows, and after them for
     * twice as many origins. */
    ptrdiff_t beside, beside_bytes;
    bool locates;     /* its keys and rows become indices, which the other levels compare */
    bool has_horizon; /* see tr_producer */

    tr_layout input;
    /* Which centre each element has, or each output of the first level if its kernel takes them. For an index, what the
     * index of each element is, and once the levels are planned, that of the first row behind each of those outputs. */
    tr_layout companion;
    tr_fold folds[TR_MAX_FOLDS];
    tr_level levels[TR_MAX_LEVELS];
} tr_pipeline;

/* Chooses the levels, once `recipe`, `input` and `outermost_first` are set. Uses up the pattern. */
void tr_pipeline_plan(tr_pipeline *pipeline, tr_pattern *pattern, const tr_isa *isa, tr_demand demand);

/* Gives the levels their buffers from the start of a worker's scratch memory, and returns the bytes taken. */
ptrdiff_t tr_pipeline_place_buffers(tr_pipeline *pipeline, tr_demand demand);

static inline int64_t tr_rows_of(const tr_level *level)
{
    return tr_ceil_div(level->chunk, level->width);
}

static inline int tr_state_bytes(const tr_level *level)
{
    return tr_families[level->algebra].lane_bytes;
}

static inline const tr_level *tr_last_level(const tr_pipeline *pipeline)
{
    return &pipeline->levels[pipeline->level_count - 1];
}

static inline bool tr_has_trait(const tr_pipeline *pipeline, int trait)
{
    return tr_families[pipeline->recipe.family].traits & trait;
}

/* Otherwise a step takes any centres, ahead of the kernel. */
static inline bool tr_kernel_takes_centres(const tr_pipeline *pipeline)
{
    return pipeline->recipe.centred && tr_has_trait(pipeline, TR_CENTRED);
}

/* NULL if the level is not shared. */
static inline const tr_shared_level *tr_shared(const tr_pipeline *pipeline, int level)
{
    const int index = level - pipeline->shared_level;
    return index >= 0 && index < pipeline->shared_count ? &pipeline->shared[index] : NULL;
}

/* Room for `bytes` of states and the vector that kernels may write after them. */
static inline ptrdiff_t tr_padded(int64_t bytes)
{
    return tr_round_up(bytes, TR_MAX_VECTOR_BYTES) + TR_MAX_VECTOR_BYTES;
}

#endif
