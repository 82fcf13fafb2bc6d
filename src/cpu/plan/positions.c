#include "cpu/plan/positions.h"

void tr_begin_positions(tr_planned_pass *planned, const tr_walk *walk, tr_pattern *pattern)
{
    tr_layout *indices = &planned->positions.origins;
    tr_walk_indices(walk, indices);
    pattern->count = indices->rank;
    for (int d = 0; d < indices->rank; d++)
        pattern->runs[indices->rank - 1 - d] = (tr_run){indices->dims[d].size, indices->dims[d].stride != 0};
    planned->positions.has_horizon =
        tr_has_trait(planned, TR_KEYED) && walk->results == 1 && pattern->count == 1 && !tr_maps_take_mask(planned);
}

/* Until now `origins` has held the index of every element. The run that the level reduces becomes two dimensions, for
 * the rows that are left of a subblock and for the subblocks. */
void tr_plan_origins(tr_planned_pass *planned, tr_block_shape shape, int64_t rows_left)
{
    const tr_level *level = planned->levels;
    tr_layout *origins = &planned->positions.origins;
    const tr_layout indices = *origins;
    tr_layout_start(origins, 1, false);
    int64_t inside = 1;
    for (int d = 0; d < indices.rank; inside *= indices.dims[d++].size) {
        const tr_dim dim = indices.dims[d];
        if (shape.rows == 1 || inside != shape.columns) {
            tr_layout_wrap(origins, dim, false);
            continue;
        }
        /* The fold loop merges neighbouring rows, and the columns loop merges rows that are `rows_left` apart. */
        const int64_t row_distance = level->fold ? dim.stride : rows_left * dim.stride;
        planned->pass.args.positions.row_distance = row_distance;
        tr_layout_wrap(origins, (tr_dim){rows_left, level->fold ? dim.stride << level->fold->halvings : dim.stride},
                       false);
        tr_layout_wrap(origins, (tr_dim){level->subblocks, tr_rows_of(level) * row_distance}, false);
    }
}

void tr_end_positions(tr_planned_pass *planned)
{
    const bool row_is_index = planned->level_count == 1 && planned->shared_level < 0 && !tr_maps_take_mask(planned) &&
                              planned->pass.args.positions.row_distance <= 1;
    planned->positions.locates = !row_is_index;
    if (row_is_index)
        planned->levels->accumulator = tr_kernels[planned->pass.kernel].accumulator;
}
