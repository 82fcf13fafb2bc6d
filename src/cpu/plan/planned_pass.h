/* A pass as a series of levels.
 *
 * The input, in the order that the plan visits it, is a flat array. Each level sees the array below it as blocks of
 * rows, and reduces every block to one row. Those rows are the next flat array, and the last array has one state for
 * each result. ARCHITECTURE.md draws an example.
 *
 * The arrays between levels are never whole in memory: a level asks the one below for a cache-sized range at a time. */
#ifndef TR_CPU_PLAN_PLANNED_PASS_H
#define TR_CPU_PLAN_PLANNED_PASS_H

#include "core/axes.h"
#include "cpu/ops/kernel_facts.h"
#include "cpu/ops/pass.h"
#include "cpu/plan/layout.h"
#include "cpu/plan/tasks.h"

enum {
    TR_MAX_LEVELS = 80, /* All but a few levels at least halve the data, which starts at 2^56 elements or fewer. */
    TR_MAX_FOLDS = 4
};

/* The elements that a level is to reduce: `blocks` blocks, each of `rows` by `columns`. */
typedef struct tr_block_shape {
    int64_t blocks, rows, columns;
} tr_block_shape;

typedef struct tr_level {
    tr_kernel kernel;
    tr_kernel accumulator; /* The accumulator whose states the level leaves. */
    const tr_fold *fold;   /* The shuffles of the fold loop, or NULL if the level uses another. */
    bool along_rows;       /* The level uses the rows loop. */
    int trees;             /* This and `one_result` are passed on to each tr_tile. */
    bool one_result;

    /* The elements in a block, in a subblock and in a row. A block is cut into `subblocks`, each of which leaves a row
     * of its own, to share it among threads or to stop integers from overflowing. `outputs` counts all the states left.
     */
    int64_t block, subblock, subblocks, width;
    int64_t outputs;

    /* Usually 1. Otherwise the rows of a block are dealt to this many sets, each of which is one or more lanes of the
     * summation order. The sets take turns in the columns loop, and are folded in its cache tree. */
    int64_t turns;
    bool whole_columns; /* The whole-columns loop replaces the turns, wherever the kernel and the tile allow. */

    /* The loop takes so many blocks in one step, and wastes part of a step on any fewer. */
    int64_t step_blocks;

    /* A tile is up to `tile_blocks` whole subblocks; or if that is 0, up to `tile_width` columns of one subblock. */
    int64_t tile_blocks, tile_width;

    /* A `direct` level reads its input where it lies, and any other from a buffer. In a direct level's input, `segment`
     * columns lie side by side, and `period` blocks are `block_stride` bytes apart. If a row has several segments, then
     * `period` and `block_stride` describe the segments and not the blocks. */
    bool direct;
    int64_t period, segment;
    ptrdiff_t block_stride, row_stride;
    ptrdiff_t row_ahead; /* As in tr_tile. */

    /* A first level that is not direct, only because of gaps between long runs of elements, still reads most of its
     * leaves in place. See tr_gaps. */
    bool steps_over_gaps;

    /* The offsets of the level's buffer and cache tree in a worker's scratch memory, and the bytes of one plane of
     * each. */
    ptrdiff_t buffer, buffer_bytes;
    ptrdiff_t cache_tree, cache_tree_bytes;
} tr_level;

/* A level whose outputs all the threads compute into shared memory, before any goes on to the next level. */
typedef struct tr_shared_level {
    tr_tasks tasks;
    ptrdiff_t slots; /* The offset of those outputs in the workspace. */
} tr_shared_level;

/* What a pass needs if its kernel is TR_POSITIONS. See positions.h. */
typedef struct tr_positions {
    bool locates;     /* The first level's keys and rows go through the map `locate`, and later levels compare those. */
    bool has_horizon; /* There is one result, and indices follow memory order, so the search can end early. */
    tr_layout origins; /* For each output of the first level, the index of the element in its row 0. */
} tr_positions;

typedef struct tr_planned_pass {
    tr_pass pass;
    int tiers;
    int planes;                           /* The most planes that a state has, at any level and tier. */
    tr_kernel first_kernel[TR_MAX_TIERS]; /* The first level's kernel in each tier. */

    bool mask_follows_data; /* The mask's strides are the data's, divided by the size of an element. */
    bool outermost_first;   /* The outermost run is reduced first, as tr_walk's `repeats_first` asks. */
    int panel_step; /* A panel of a crossed mask holds every so many-th row. If this is 0, no panels are used. */
    int level_count, fold_count;

    /* The first shared level, or -1 if there is none. The next is shared too if the results are too few to share out.
     */
    int shared_level, shared_count;
    tr_shared_level shared[2];
    ptrdiff_t shared_bytes; /* From one plane of the slots to the next. */

    tr_task_size task_size;
    tr_tasks tasks; /* These share out the results. */

    /* Four arrays of `side_bytes` in a worker's scratch memory, for one tile of the first level. A TR_SHIFTED kernel
     * has its shifts in the first. A pass that locates has its keys in the first, its rows in the second, then origins.
     */
    ptrdiff_t side, side_bytes;

    tr_layout input;
    /* Where to find the shift of each input element; or for a TR_SHIFTED kernel, of each output of the first level. */
    tr_layout shifts;
    tr_positions positions;
    tr_fold folds[TR_MAX_FOLDS];
    tr_level levels[TR_MAX_LEVELS];
} tr_planned_pass;

static inline int64_t tr_rows_of(const tr_level *level)
{
    return tr_ceil_div(level->subblock, level->width);
}

/* Returns the leaves that one turn counts for in the cache tree, which is a power of two. */
static inline int64_t tr_leaves_per_turn(const tr_level *level)
{
    return (int64_t)1 << tr_ceil_log2(tr_ceil_div(tr_rows_of(level), level->turns * TR_LEAF_ROWS));
}

/* Returns whether the level uses the columns loop, which alone can take part of a block. */
static inline bool tr_uses_columns(const tr_level *level)
{
    return !level->fold && !level->along_rows;
}

/* Returns the bytes in one plane of one of the level's outputs. */
static inline int tr_state_bytes(const tr_level *level)
{
    return tr_kernels[level->accumulator].lane_bytes;
}

static inline const tr_level *tr_last_level(const tr_planned_pass *planned)
{
    return &planned->levels[planned->level_count - 1];
}

/* Returns the elements that the first level reads. */
static inline int64_t tr_element_count(const tr_planned_pass *planned)
{
    const tr_level *first = planned->levels;
    return first->outputs / (first->subblocks * first->width) * first->block;
}

/* Returns whether the kernel that reads the input has a trait. */
static inline bool tr_has_trait(const tr_planned_pass *planned, int trait)
{
    return tr_kernels[planned->pass.kernel].traits & trait;
}

/* Returns whether the kernel subtracts the shifts. In any other pass that has shifts, a staging map does. */
static inline bool tr_kernel_takes_shifts(const tr_planned_pass *planned)
{
    return planned->pass.shifted && tr_has_trait(planned, TR_SHIFTED);
}

/* Returns whether the mask is an argument of the maps. If there is a mask, it is otherwise read by the kernel. */
static inline bool tr_maps_take_mask(const tr_planned_pass *planned)
{
    return planned->pass.masked && !tr_has_trait(planned, TR_MASKED);
}

/* Returns NULL if the level is not shared. */
static inline const tr_shared_level *tr_shared(const tr_planned_pass *planned, int level)
{
    const int index = level - planned->shared_level;
    return index >= 0 && index < planned->shared_count ? &planned->shared[index] : NULL;
}

/* Returns the room for `bytes` of states and for the vector that kernels may write after them. */
static inline ptrdiff_t tr_padded(int64_t bytes)
{
    return tr_round_up(bytes, TR_MAX_VECTOR_BYTES) + TR_MAX_VECTOR_BYTES;
}

#endif
