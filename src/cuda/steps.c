#include "cuda/steps.h"

#include <assert.h>

#include "cuda/divisor.h"
#include "cuda/tuning.h"

enum {
    BANK_ROW_BYTES = 128, /* addresses this far apart share a bank */
    WARP = 32,
    LANE_LEVELS = 4,
    MOST_LEVELS = TR_CUDA_LEAF_LEVELS + TR_CUDA_ROUND_LEVELS
};

/* What the next step will read. */
typedef struct array {
    int64_t offset, slabs, rows, columns, slab_pitch, row_pitch, value_bytes;
    bool ragged; /* the last tile of a slab has fewer rows */
} array;

/* A step over `a` that leaves `lanes` rows of each slab. Its tree is still to be set. */
static tr_cuda_step step_over(const array *a, int64_t lanes)
{
    return (tr_cuda_step){.items = (uint32_t)(a->slabs * lanes * a->columns),
                          .lanes = tr_cuda_divisor_of(lanes),
                          .columns = tr_cuda_divisor_of(a->columns),
                          .source = (int32_t)a->offset,
                          .slab_pitch = (int32_t)a->slab_pitch,
                          .column_pitch = (int32_t)a->value_bytes,
                          .lane_pitch = (int32_t)a->row_pitch,
                          .row_pitch = (int32_t)a->row_pitch,
                          .rows = a->ragged ? 0 : (int32_t)a->rows,
                          .round_hops = {TR_CUDA_BEYOND, TR_CUDA_BEYOND}};
}

/* Level k of an item's tree joins values that are hops[k] bytes apart. */
static void set_tree(tr_cuda_step *step, int levels, const int64_t *hops)
{
    const int leaf_levels = (int)tr_min(levels, TR_CUDA_LEAF_LEVELS);
    for (int leaf = 1; leaf < TR_CUDA_LEAVES; leaf++)
        step->leaves[leaf] =
            leaf >> leaf_levels ? TR_CUDA_BEYOND : step->leaves[leaf & (leaf - 1)] + (int32_t)hops[__builtin_ctz(leaf)];
    step->reach = step->leaves[TR_CUDA_LEAVES - 1];
    for (int level = leaf_levels; level < levels; level++)
        step->round_hops[level - leaf_levels] = (int32_t)hops[level];
}

/* Gives a step shared memory for its states, and makes those the array `a`. */
static void append(tr_cuda_pass *pass, array *a, tr_cuda_step step, bool pad)
{
    assert(pass->step_count < TR_CUDA_MAX_STEPS);
    step.target = (int32_t)pass->shared_bytes;
    if (pad && a->slabs > 1 && step.lanes.value % 2 == 0 && a->columns < WARP)
        step.padding = (int32_t)a->columns;
    pass->steps[pass->step_count++] = step;
    a->offset = step.target;
    a->rows = step.lanes.value;
    a->value_bytes = pass->recipe.state_bytes;
    a->row_pitch = a->columns * a->value_bytes;
    a->slab_pitch = a->rows * a->row_pitch + step.padding * a->value_bytes;
    a->ragged = false;
    pass->shared_bytes += (uint32_t)tr_round_up(a->slabs * a->slab_pitch, TR_CUDA_VECTOR_BYTES);
}

/* The fewest rows that a step should leave of each slab. Each thread needs an item. And slabs that are a round number
 * of bytes apart share banks: with more lanes, fewer slabs meet in a warp. */
static int64_t fewest_lanes(const tr_cuda_pass *pass, const array *a)
{
    const int64_t period = tr_min(a->slab_pitch & -a->slab_pitch, BANK_ROW_BYTES);
    const int64_t to_spread = period * TR_CUDA_SHARED_RATE / (BANK_ROW_BYTES * a->columns * a->value_bytes);
    if (pass->step_count > 0 && a->rows <= TR_CUDA_LEAVES)
        return 1;
    const int64_t to_share = tr_min(TR_CUDA_THREADS / (a->slabs * a->columns), tr_ceil_div(a->rows, TR_CUDA_LEAVES));
    return tr_max(1, tr_max(to_share, a->slabs > 1 ? tr_min(to_spread, a->rows / TR_CUDA_ITEM_VALUES) : 1));
}

/* The summation order as a list of levels: first those that pair neighbours within a lane, then the lanes' folds. */
typedef struct order {
    int64_t lanes; /* 16, or 1 if the rows are all of one lane */
    int pairings, folds;
} order;

static order order_of(int64_t rows, int64_t lanes)
{
    return (order){lanes, tr_ceil_log2(tr_ceil_div(rows, lanes)), tr_ceil_log2(tr_min(rows, lanes))};
}

static int64_t rows_between(order o, int level)
{
    return level < o.pairings ? o.lanes << level : (int64_t)1 << (o.pairings + o.folds - 1 - level);
}

static int64_t rows_after(order o, int64_t rows, int levels)
{
    return levels < o.pairings ? tr_ceil_div(rows, o.lanes << levels) * o.lanes
                               : (int64_t)1 << (o.pairings + o.folds - levels);
}

static tr_cuda_step step_in_order(const array *a, order o, int levels)
{
    tr_cuda_step step = step_over(a, rows_after(o, a->rows, levels));
    int64_t hops[MOST_LEVELS] = {0};
    for (int level = 0; level < levels; level++)
        hops[level] = rows_between(o, level) * a->row_pitch;
    set_tree(&step, levels, hops);
    if (o.lanes == 1)
        step.lane_pitch <<= levels;
    else if (levels < o.pairings)
        step.skip = (int32_t)(((o.lanes << levels) - o.lanes) * a->row_pitch);
    return step;
}

static tr_cuda_step next_in_order(const tr_cuda_pass *pass, const array *a, bool folds_lanes)
{
    const order o = order_of(a->rows, pass->spacing_shift ? 1 : TR_CUDA_LANES);
    const int64_t lanes = fewest_lanes(pass, a);
    int levels = (int)tr_min(MOST_LEVELS, o.pairings + (folds_lanes ? o.folds : 0));
    while (levels > 2 && rows_after(o, a->rows, levels) < lanes &&
           (levels > o.pairings || levels > TR_CUDA_LEAF_LEVELS))
        levels--;
    return step_in_order(a, o, levels);
}

/* An item takes all the rows that are `lanes` apart. */
static tr_cuda_step next_in_any_order(const tr_cuda_pass *pass, const array *a)
{
    const int64_t lanes = fewest_lanes(pass, a);
    const int64_t values = tr_ceil_div(a->rows, lanes);
    tr_cuda_step step = step_over(a, lanes);
    int64_t hops[MOST_LEVELS];
    for (int level = 0; level < MOST_LEVELS; level++)
        hops[level] = lanes * a->row_pitch << level;
    set_tree(&step, (int)tr_min(MOST_LEVELS, tr_ceil_log2(values)), hops);
    return step;
}

/* A step with an item for each column of each cell. With `rows` of 1, each row of the tile is a slab to it; with more,
 * it reduces those too, and must be the only step. */
static tr_cuda_step step_over_cells(const array *a, const tr_cuda_view *view, int64_t rows)
{
    const int64_t cell_row_bytes = view->cell_columns * a->value_bytes;
    const array cells = {.slabs = a->slabs * a->rows / rows,
                         .rows = 1,
                         .columns = view->cell_columns,
                         .slab_pitch = rows > 1 ? a->slab_pitch : a->row_pitch,
                         .row_pitch = rows * a->row_pitch,
                         .value_bytes = a->value_bytes};
    tr_cuda_step step = step_over(&cells, a->columns / view->cell_columns);
    step.cell_pitch = (int32_t)(view->cell_rows * cell_row_bytes);
    step.lane_pitch = 0;

    const order inner = order_of(view->cell_rows, TR_CUDA_LANES);
    const order outer = order_of(rows, TR_CUDA_LANES);
    for (int leaf = 0; leaf < TR_CUDA_LEAVES; leaf++) {
        int64_t cell_row = 0;
        int64_t row = 0;
        for (int level = 0; level < inner.folds + outer.folds; level++)
            if (leaf >> level & 1)
                *(level < inner.folds ? &cell_row : &row) +=
                    level < inner.folds ? rows_between(inner, level) : rows_between(outer, level - inner.folds);
        const bool exists = leaf >> (inner.folds + outer.folds) == 0 && cell_row < view->cell_rows && row < rows;
        step.leaves[leaf] = exists ? (int32_t)(row * a->row_pitch + cell_row * cell_row_bytes) : TR_CUDA_BEYOND;
        step.reach = (int32_t)tr_max(step.reach, step.leaves[leaf]);
    }
    return step;
}

/* The kernel finds an item faster by two indices than by three. */
static void drop_lanes_if_possible(tr_cuda_step *step, int64_t slabs)
{
    if (slabs == 1) {
        step->slab_pitch = step->cell_pitch;
    } else if (step->columns.value == 1) {
        step->columns = step->lanes;
        step->column_pitch = step->cell_pitch;
    } else {
        return;
    }
    step->lanes = tr_cuda_divisor_of(1);
}

void tr_cuda_plan_steps(tr_cuda_pass *pass, const tr_cuda_view *view, int64_t slab_pitch, int64_t row_pitch)
{
    array a = {.slabs = pass->tile_slabs,
               .rows = pass->tile_rows,
               .columns = pass->strip_results,
               .slab_pitch = slab_pitch,
               .row_pitch = row_pitch,
               .value_bytes = 1 << pass->value_shift,
               .ragged = true};
    const bool whole = pass->tile_rows >= view->rows;
    pass->step_count = 0;
    pass->lanes = 1;
    if (view->cell_rows > 1 && whole && tr_ceil_log2(view->cell_rows) + tr_ceil_log2(a.rows) <= TR_CUDA_LEAF_LEVELS) {
        pass->final_step = step_over_cells(&a, view, a.rows);
        drop_lanes_if_possible(&pass->final_step, a.slabs);
        return;
    }
    if (view->cell_rows > 1) {
        array cells = {.slabs = a.slabs * a.rows, .columns = view->cell_columns};
        append(pass, &cells, step_over_cells(&a, view, 1), false);
        a.offset = cells.offset;
        a.value_bytes = cells.value_bytes;
        a.row_pitch = cells.slab_pitch;
        a.slab_pitch = a.rows * a.row_pitch;
    }

    /* A tile's states can be joined to another's only while the lanes are apart. */
    const bool keeps_lanes = pass->recipe.ordered && !whole && pass->spacing_shift == 0;
    for (;;) {
        const tr_cuda_step step =
            pass->recipe.ordered ? next_in_order(pass, &a, !keeps_lanes) : next_in_any_order(pass, &a);
        if (step.lanes.value == 1 && pass->tiles == 1) {
            pass->final_step = step;
            return;
        }
        append(pass, &a, step, true);
        if (a.rows == (keeps_lanes ? TR_CUDA_LANES : 1))
            break;
    }
    if (keeps_lanes && pass->groups.value > 1) {
        pass->lanes = TR_CUDA_LANES;
        a.columns *= TR_CUDA_LANES;
        a.rows = 1;
    }
    pass->final_step = step_in_order(&a, order_of(a.rows, TR_CUDA_LANES), tr_ceil_log2(a.rows));
}
