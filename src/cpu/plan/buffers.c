#include "cpu/plan/buffers.h"

#include "core/cache_tree.h"
#include "cpu/plan/tuning.h"

static int64_t even_width(int64_t width, int64_t longest)
{
    assert(longest > 0);
    return width <= longest ? width : tr_round_up(tr_ceil_div(width, tr_ceil_div(width, longest)), TR_MAX_VECTOR_BYTES);
}

static void take_whole_steps(tr_level *level)
{
    if (level->tile_blocks > level->step_blocks)
        level->tile_blocks = tr_round_down(level->tile_blocks, level->step_blocks);
}

static void size_buffer(tr_level *level, int64_t inputs, int64_t elements, tr_demand demand)
{
    const int64_t size = tr_kernels[level->kernel].input_bytes;
    const int64_t room = (elements / TR_RATIO_FOR_L2 >= inputs ? TR_LEAF_ROWS * demand.widest_tile
                          : elements > inputs                  ? demand.caches.l1_bytes / TR_L1_PER_BUFFER
                                                               : demand.caches.l1_bytes / TR_L1_PER_STAGED_BUFFER) /
                         size;
    level->tile_blocks = tr_min(room, tr_max(inputs, 1)) / tr_max(level->subblock, 1);
    if (inputs > room)
        take_whole_steps(level);
    /* Subblocks that fit in the buffer are simply packed. */
    level->steps_over_gaps &= level->tile_blocks == 0;
    level->tile_width = even_width(level->width, tr_max(room / TR_LEAF_ROWS, demand.narrowest_tile / size));
    level->buffer_bytes =
        tr_max(tr_padded(tr_min(room, inputs) * size), TR_LEAF_ROWS * tr_padded(level->tile_width * size));
}

/* Returns whether too many rows would share a set of L1, as all do if they are a multiple of 4 KiB apart. */
static bool rows_crowd_l1(const tr_level *level)
{
    int crowd = 0;
    for (int64_t row = 0; row < tr_rows_of(level); row++)
        crowd += (uint64_t)(row * level->row_stride + TR_WHOLE_AHEAD_BYTES) % TR_L1_WAY_BYTES <
                 (uint64_t)2 * TR_WHOLE_AHEAD_BYTES;
    return crowd > TR_MOST_ROWS_IN_A_SET;
}

static void plan_prefetch(tr_layout *input, tr_level *level, int64_t elements, tr_caches caches)
{
    if (level->direct && (input->dense || !level->along_rows)) {
        const int64_t span = input->highest - input->lowest;
        const bool cached = span < caches.l3_bytes / 100 * TR_CACHED_PERCENT_OF_L3;
        input->ahead = cached ? TR_NEAR_AHEAD_BYTES : TR_FAR_AHEAD_BYTES;

        /* Up to two leaves are read together, if they are all of a block. */
        const int64_t rows = tr_rows_of(level) <= (int64_t)2 * TR_LEAF_ROWS ? tr_rows_of(level) : TR_LEAF_ROWS;
        const int64_t leaf_bytes = rows * level->row_stride;
        if (span > caches.l3_bytes && input->dense && tr_uses_columns(level) && level->turns == 1 &&
            leaf_bytes > TR_STREAM_LEAF_BYTES && leaf_bytes <= caches.l2_bytes / TR_L2_PER_LEAF_AHEAD)
            input->ahead = tr_max(TR_FAR_AHEAD_BYTES, leaf_bytes + TR_NEAR_AHEAD_BYTES / 2);
        const int64_t row_bytes = tr_min(level->tile_width, level->segment) * input->element_bytes;
        if (!cached && tr_uses_columns(level) && input->ahead < leaf_bytes && rows >= TR_FEWEST_ROWS_AHEAD &&
            row_bytes >= TR_SHORTEST_ROW_AHEAD_BYTES)
            level->row_ahead = TR_ROW_AHEAD_BYTES;
        level->whole_columns = level->turns > 1 && tr_rows_of(level) > TR_LEAF_ROWS &&
                               tr_rows_of(level) <= (cached ? TR_MOST_WHOLE_ROWS : TR_MOST_WHOLE_ROWS_FROM_DRAM) &&
                               !rows_crowd_l1(level);
        return;
    }
    /* Input with gaps is prefetched a fixed number of elements ahead, or for a tile that is narrower than the rows, one
     * row. */
    const int64_t row = tr_max(1, input->dims[0].size);
    int64_t ahead = TR_FAR_AHEAD_BYTES / input->element_bytes;
    if (level->tile_blocks == 0 && level->tile_width < level->width)
        ahead = level->width;
    else if (row < ahead)
        ahead = tr_round_up(ahead, row);
    input->ahead = ahead < elements ? tr_layout_offset(input, ahead) - input->origin : 0;
}

/* Makes the tiles of the first level small enough that their shifts, or their keys and rows, fit in the side arrays. */
static ptrdiff_t place_side_arrays(tr_planned_pass *planned, tr_demand demand, ptrdiff_t used)
{
    tr_level *level = planned->levels;
    const int64_t narrowest = demand.narrowest_tile / tr_kernels[level->kernel].lane_bytes;
    const int64_t most = tr_min(level->outputs, tr_maps_take_mask(planned)
                                                    ? TR_MAP_LENGTH
                                                    : tr_max(TR_MAP_LENGTH, tr_rows_of(level) > 1 ? 2 * narrowest : 0));
    level->tile_blocks = tr_min(level->tile_blocks, level->width <= most ? tr_max(1, TR_MAP_LENGTH / level->width) : 0);
    take_whole_steps(level);
    level->tile_blocks = planned->positions.has_horizon ? tr_min(level->tile_blocks, 1) : level->tile_blocks;
    level->tile_width = tr_min(level->tile_width, even_width(level->width, most));
    planned->side = used;
    planned->side_bytes = tr_padded(tr_round_up(most, TR_MAX_VECTOR_BYTES) * 8);
    return used + 4 * planned->side_bytes;
}

/* Returns the leaves of a block that come before its last. */
static int64_t leaves_in_cache_tree(const tr_level *level)
{
    if (level->turns > 1)
        return level->turns * tr_leaves_per_turn(level) - 1;
    return tr_uses_columns(level) ? (tr_rows_of(level) - 1) / TR_LEAF_ROWS : 0;
}

ptrdiff_t tr_place_buffers(tr_planned_pass *planned, tr_demand demand)
{
    ptrdiff_t used = 0;
    const int64_t elements = tr_element_count(planned);
    for (int i = 0; i < planned->level_count; i++) {
        tr_level *level = &planned->levels[i];
        const tr_kernel_facts *facts = &tr_kernels[level->kernel];
        const int64_t leaves = leaves_in_cache_tree(level);
        if (i > 0 && tr_shared(planned, i - 1)) {
            level->direct = true;
            level->period = level->segment = INT64_MAX;
            level->row_stride = level->width * facts->input_bytes;
            level->block_stride = level->block * facts->input_bytes;
        }
        if (level->direct) {
            level->tile_width =
                leaves > 0 ? even_width(level->width, demand.widest_tile / facts->lane_bytes) : level->width;
            level->tile_blocks = level->tile_width == level->width && level->segment >= level->width ? INT64_MAX : 0;
        } else {
            size_buffer(level, i > 0 ? level[-1].outputs : elements, elements, demand);
            level->buffer = used;
            /* A TR_MASKED kernel finds the mask where the second plane would be. */
            used += level->buffer_bytes * tr_max(planned->planes, facts->traits & TR_MASKED ? 2 : 1);
        }
        if (leaves > 0 && facts->traits & TR_ORDERED) {
            level->cache_tree = used;
            level->cache_tree_bytes =
                tr_padded((level->tile_blocks > 0 ? level->width : level->tile_width) * facts->lane_bytes);
            used += level->cache_tree_bytes * planned->planes * tr_cache_tree_rows(leaves);
        }
    }
    plan_prefetch(&planned->input, planned->levels, elements, demand.caches);
    return planned->positions.locates || tr_kernel_takes_shifts(planned) ? place_side_arrays(planned, demand, used)
                                                                         : used;
}
