#include "cpu/run/turns.h"

#include "core/cache_tree.h"

/* Returns the distance from the tile's data to the set that follows this one. */
static ptrdiff_t start_of_next(const tr_level *level, const tr_tile *tile, int64_t block, int64_t turn)
{
    if (turn + 1 < level->turns)
        return block * tile->block_stride + tr_reversed_bits(turn + 1, tr_floor_log2(level->turns)) * tile->row_stride;
    return block + 1 < tile->blocks ? (block + 1) * tile->block_stride : tile->next;
}

void tr_run_in_turns(const tr_level *level, tr_kernel kernel, const tr_kernel_loops *loops, const tr_tile *tile)
{
    const tr_kernel_facts *facts = &tr_kernels[kernel];
    if (level->whole_columns && loops->whole_columns && tile->width * facts->lane_bytes >= TR_CACHE_LINE_BYTES) {
        loops->whole_columns(tile);
        return;
    }
    const int turn_bits = tr_floor_log2(level->turns);
    const int leaf_bits = tr_floor_log2(tr_leaves_per_turn(level));
    tr_tile set = *tile;
    set.blocks = 1;
    set.row_stride = tile->row_stride * level->turns;
    for (int64_t block = 0; block < tile->blocks; block++) {
        const ptrdiff_t offset = block * tile->width * facts->lane_bytes;
        set.source.shifts = tile->source.shifts ? tile->source.shifts + offset : NULL;
        for (int64_t turn = 0; turn < level->turns; turn++) {
            const int64_t first_row = tr_reversed_bits(turn, turn_bits);
            set.source.data = tile->source.data + block * tile->block_stride + first_row * tile->row_stride;
            set.next = start_of_next(level, tile, block, turn) - (set.source.data - tile->source.data);
            set.rows = (tile->rows - first_row + level->turns - 1) >> turn_bits;

            /* The loop ends a block by merging every row of the cache tree that the count of leaves has a bit for. So
             * it is told only of the sets that this one merges with, and its target is the next row up. */
            const int merged = tr_cache_tree_level(turn);
            set.leaves_before = (((int64_t)1 << merged) - 1) << leaf_bits;
            char *row = tile->cache_tree + (ptrdiff_t)(leaf_bits + merged) * facts->planes * tile->cache_tree_stride;
            set.target = merged == turn_bits ? (tr_states){tile->target.data + offset, tile->target.plane_stride}
                                             : (tr_states){row, tile->cache_tree_stride};
            loops->columns(&set);
        }
    }
}
