#include "cpu/plan/positions.h"

#include "cpu/ops/index.h"

enum {
    /* A search costs about 12 ns a row, but no further level. So it pays for few rows, and for those that are long
     * enough. 16-bit floats gain least, as their keys take most of the time. */
    SEARCHED_ROWS = 16,
    SEARCHED_ELEMENTS = 192,
    SEARCHED_BOOLS = 64,
    SEARCHED_HALVES = 2048,
    SEARCHED_MASKED_BYTES = 384,
    SEARCHED_MASKED_LONGS = 24, /* Masked 64-bit integers have no other kernel that reads the mask. */

    /* A probe that finds nothing adds up to this share to the time, and one that succeeds takes at most as long as
     * reading PROBED_BYTES. */
    PROBED_SHARE = 32,
    PROBED_BYTES = 512 * KIB
};

static int64_t shortest_searched(tr_kernel kernel)
{
    static const int16_t lengths[TR_KERNEL_END] = {[TR_KERNEL_search_bool] = SEARCHED_BOOLS,
                                                   [TR_KERNEL_search_half] = SEARCHED_HALVES,
                                                   [TR_KERNEL_masked_search_half] = SEARCHED_HALVES,
                                                   [TR_KERNEL_masked_search_bool] = SEARCHED_MASKED_BYTES,
                                                   [TR_KERNEL_masked_search_8] = SEARCHED_MASKED_BYTES,
                                                   [TR_KERNEL_masked_search_64] = SEARCHED_MASKED_LONGS};
    return lengths[kernel] ? lengths[kernel] : SEARCHED_ELEMENTS;
}

static bool should_search(const tr_planned_pass *planned, const tr_walk *walk, tr_dim innermost)
{
    const tr_kernel kernel = planned->pass.search_kernel;
    if (!kernel || innermost.stride == 0 || innermost.size == 1)
        return false;
    return walk->results * (walk->reduced_count / innermost.size) <= SEARCHED_ROWS ||
           innermost.size >= shortest_searched(kernel);
}

void tr_begin_positions(tr_planned_pass *planned, const tr_walk *walk, const tr_isa *isa, tr_pattern *pattern)
{
    tr_layout *indices = &planned->positions.origins;
    tr_walk_indices(walk, indices);
    pattern->count = indices->rank;
    for (int d = 0; d < indices->rank; d++)
        pattern->runs[indices->rank - 1 - d] = (tr_run){indices->dims[d].size, indices->dims[d].stride != 0};
    if (isa->shuffles && should_search(planned, walk, indices->dims[0]))
        tr_choose_search(&planned->pass, walk->reduced_count);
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

int64_t tr_plan_probe(const tr_planned_pass *planned, int64_t results, int threads)
{
    const tr_level *level = planned->levels;
    if (!tr_has_trait(planned, TR_SEARCHES) || !planned->input.dense || !level->direct ||
        level->outputs != results * level->subblocks || planned->pass.args.positions.row_distance != 1 ||
        (threads == 1 && planned->shared_level < 0))
        return 0;
    const int64_t size = planned->input.element_bytes;
    const int64_t bytes = tr_min(level->block * size / PROBED_SHARE / threads, PROBED_BYTES / results);
    return bytes >= TR_MAX_VECTOR_BYTES ? bytes / size : 0;
}
