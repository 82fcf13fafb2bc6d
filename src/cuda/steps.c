#include "cuda/steps.h"

#include <assert.h>

#include "core/arithmetic.h"
#include "cuda/tuning.h"

enum { BANK_BYTES = 4, BANKS = 32 };

/* What the next step will read. */
typedef struct array {
    int64_t offset, slabs, rows, columns, slab_pitch, row_pitch;
    bool ragged; /* the last tile of a slab has fewer rows */
} array;

/* Starts a step that leaves `lanes` rows of each slab, and makes `a` its output. */
static tr_cuda_step *add_step(tr_cuda_pass *pass, array *a, int64_t lanes, bool pad)
{
    assert(pass->step_count < TR_CUDA_MAX_STEPS);
    tr_cuda_step *step = &pass->steps[pass->step_count++];
    *step = (tr_cuda_step){.items = (uint32_t)(a->slabs * lanes * a->columns),
                           .lanes = tr_cuda_divisor_of(lanes),
                           .columns = tr_cuda_divisor_of(a->columns),
                           .source = (uint32_t)a->offset,
                           .slab_pitch = (uint32_t)a->slab_pitch,
                           .lane_pitch = (uint32_t)a->row_pitch,
                           .row_pitch = (uint32_t)a->row_pitch,
                           .rows = a->ragged ? 0 : (uint32_t)a->rows,
                           .target = pass->shared_bytes};
    if (pad && a->slabs > 1 && lanes % 2 == 0 && a->columns < BANKS)
        step->padding = (uint32_t)a->columns;
    a->offset = step->target;
    a->rows = lanes;
    a->row_pitch = a->columns * pass->recipe.state_bytes;
    a->slab_pitch = lanes * a->row_pitch + (int64_t)step->padding * pass->recipe.state_bytes;
    a->ragged = false;
    pass->shared_bytes += (uint32_t)tr_round_up(a->slabs * a->slab_pitch, TR_CUDA_COPY_BYTES);
    return step;
}

/* An item takes the rows `lanes` apart. A tree folds them in half, so its longest hop comes first. */
static void set_fold(tr_cuda_step *step, int64_t rows, int64_t lanes, bool ordered)
{
    const int depth = (int)tr_max(1, tr_ceil_log2(tr_ceil_div(rows, lanes)));
    step->depth = ordered ? depth : depth <= TR_CUDA_FREE_DEPTH ? TR_CUDA_FREE_DEPTH : 0;
    step->hops[0] = (uint32_t)lanes * step->row_pitch;
    for (int level = 0; level < step->depth; level++)
        step->hops[level] = (uint32_t)lanes * step->row_pitch << (step->depth - 1 - level);
}

static void fold(tr_cuda_pass *pass, array *a, int64_t lanes)
{
    const int64_t rows = a->rows;
    set_fold(add_step(pass, a, lanes, true), rows, lanes, pass->recipe.ordered);
}

/* An item takes neighbouring values of one of the order's 16 lanes. */
static void pair(tr_cuda_pass *pass, array *a)
{
    const int64_t per_lane = tr_ceil_div(a->rows, TR_CUDA_LANES);
    const int depth = (int)tr_min(tr_ceil_log2(per_lane), TR_CUDA_MAX_DEPTH);
    tr_cuda_step *step = add_step(pass, a, tr_ceil_div(per_lane, 1 << depth) * TR_CUDA_LANES, true);
    const uint32_t hop = TR_CUDA_LANES * step->row_pitch;
    step->skip = (hop << depth) - hop;
    step->depth = depth;
    for (int level = 0; level < depth; level++)
        step->hops[level] = hop << level;
}

/* Each row of the tile is a slab to this step, and each cell a lane. */
static void reduce_cells(tr_cuda_pass *pass, array *a, const tr_cuda_view *view)
{
    array cells = {.slabs = a->slabs * a->rows,
                   .rows = view->cell_rows,
                   .columns = view->cell_columns,
                   .slab_pitch = a->row_pitch,
                   .row_pitch = view->cell_columns << pass->value_shift};
    tr_cuda_step *step = add_step(pass, &cells, a->columns / view->cell_columns, false);
    step->cell_pitch = (uint32_t)view->cell_rows * step->row_pitch;
    step->lane_pitch = 0;
    set_fold(step, view->cell_rows, 1, pass->recipe.ordered);
    a->offset = cells.offset;
    a->row_pitch = cells.slab_pitch;
    a->slab_pitch = a->rows * a->row_pitch;
}

/* A tile cannot be padded, so slabs a round number of bytes apart share banks. This many lanes, a power of two, put
 * few enough slabs in a warp. */
static int64_t lanes_to_spread(const array *a)
{
    const int64_t period = tr_min(a->slab_pitch & -a->slab_pitch, BANKS * BANK_BYTES);
    const int64_t lanes = period / (BANK_BYTES * TR_CUDA_BANK_CONFLICTS * a->columns);
    return a->slabs > 1 && lanes > 1 ? (int64_t)1 << tr_floor_log2(lanes) : 1;
}

static void reduce_in_order(tr_cuda_pass *pass, array *a, bool whole)
{
    const int64_t lanes = lanes_to_spread(a);
    if (a->rows <= TR_CUDA_LANES && lanes > 1 && a->rows >= lanes * TR_CUDA_ITEM_VALUES)
        fold(pass, a, lanes);
    while (a->rows > TR_CUDA_LANES)
        pair(pass, a);
    pass->tile_steps = pass->step_count;
    if (pass->groups == 1)
        fold(pass, a, 1);
    if (whole)
        pass->tile_steps = pass->step_count;
}

static void reduce_in_any_order(tr_cuda_pass *pass, array *a)
{
    const int64_t lanes = tr_max(lanes_to_spread(a), TR_CUDA_THREADS / (a->slabs * a->columns));
    fold(pass, a, tr_max(1, tr_min(lanes, a->rows / TR_CUDA_ITEM_VALUES)));
    while (a->rows > 1)
        fold(pass, a, tr_ceil_div(a->rows, TR_CUDA_LANES));
    pass->tile_steps = pass->step_count;
}

void tr_cuda_plan_steps(tr_cuda_pass *pass, const tr_cuda_view *view)
{
    array a = {.slabs = pass->tile_slabs,
               .rows = pass->tile_rows,
               .columns = pass->strip_results.value,
               .slab_pitch = (int64_t)pass->tile_rows * pass->tile_pitch,
               .row_pitch = pass->tile_pitch,
               .ragged = true};
    pass->step_count = 0;
    if (view->cell_rows > 1)
        reduce_cells(pass, &a, view);
    if (pass->recipe.ordered)
        reduce_in_order(pass, &a, pass->tile_rows >= view->rows);
    else
        reduce_in_any_order(pass, &a);
    pass->lanes = (uint32_t)a.rows;
}
