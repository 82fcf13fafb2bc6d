#include "ascend/grid.h"

#include "ascend/dense.h"
#include "core/split.h"

tr_ascend_grid tr_ascend_grid_of(const tr_ascend_plan *plan)
{
    tr_ascend_grid grid = {.r_tiles = 1, .groups = 1, .schedule = TR_BLOCK};
    if (plan->tiling_key == TR_ASCEND_EMPTY) {
        grid.a_tiles = plan->a_total ? tr_ceil_div(plan->a_total, plan->tiling.empty.a_ub_factor) : 0;
    } else if (plan->tiling_key == TR_ASCEND_DENSE) {
        const tr_ascend_dense_tiling *tiling = &plan->tiling.dense;
        grid.a_tiles = tiling->a_loop_cnt_total;
        grid.r_tiles = tiling->r_loop_cnt_total;
        grid.groups = tiling->r_group_cnt;
        grid.schedule = (tr_schedule)tiling->schedule;
        grid.combine = (tr_ascend_combine)tiling->combine;
    } else if (tr_ascend_has_tree(plan->tiling_key)) {
        grid.a_tiles = plan->tiling.tree.a_loop_cnt_total;
        grid.r_tiles = plan->tiling.tree.r_loop_cnt_total;
        grid.groups = tr_max(plan->tiling.tree.r_group_cnt, 1);
    } else {
        const tr_ascend_branch_tiling *tiling = &plan->tiling.branch;
        grid.items_per_core = tr_ceil_div(tiling->items_per_core, tiling->items_per_copy);
        grid.a_tiles =
            (plan->block_dim - 1) * grid.items_per_core + tr_ceil_div(tiling->last_core_items, tiling->items_per_copy);
        grid.r_tiles = tiling->r_chunk_cnt;
    }
    return grid;
}

int64_t tr_ascend_tiles_of_core(const tr_ascend_plan *plan, int64_t core)
{
    const tr_ascend_grid grid = tr_ascend_grid_of(plan);
    if (grid.items_per_core)
        return tr_min(grid.items_per_core, grid.a_tiles - core * grid.items_per_core) * grid.r_tiles;
    const tr_range items = tr_even_split(grid.a_tiles * grid.groups, plan->block_dim, core);
    if (grid.groups == 1)
        return items.count * grid.r_tiles;
    const bool in_turn = grid.schedule == TR_CYCLIC || grid.schedule == TR_DYNAMIC;
    int64_t tiles = 0;
    for (int64_t i = 0; i < items.count; i++) {
        const int64_t item = in_turn ? core + i * plan->block_dim : items.first + i;
        tiles += tr_even_split(grid.r_tiles, grid.groups, item % grid.groups).count;
    }
    return tiles;
}

/* The reverse of tr_even_split. */
static int64_t worker_of(int64_t item, int64_t items, int64_t workers)
{
    const int64_t each = items / workers;
    const int64_t spare = items % workers;
    return item < spare * (each + 1) ? item / (each + 1) : (item - spare) / each;
}

int tr_ascend_core_of_tile(const tr_ascend_plan *plan, int64_t a_tile, int64_t r_tile)
{
    const tr_ascend_grid grid = tr_ascend_grid_of(plan);
    if (tr_ascend_is_claimed(grid.schedule) || a_tile < 0 || a_tile >= grid.a_tiles || r_tile < 0 ||
        r_tile >= grid.r_tiles)
        return -1;
    if (grid.items_per_core)
        return (int)(a_tile / grid.items_per_core);
    if (grid.schedule == TR_CYCLIC)
        return (int)((a_tile * grid.groups + r_tile % grid.groups) % plan->block_dim);
    const int64_t item = a_tile * grid.groups + worker_of(r_tile, grid.r_tiles, grid.groups);
    return (int)worker_of(item, grid.a_tiles * grid.groups, plan->block_dim);
}
