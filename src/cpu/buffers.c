/* How much each level takes at a time, and where that lies in a worker's scratch memory. */
#include "core/cache_tree.h"
#include "cpu/pipeline.h"
#include "cpu/tuning.h"

static int64_t even_strip(int64_t width, int64_t longest)
{
    return width <= longest ? width : tr_round_up(tr_ceil_div(width, tr_ceil_div(width, longest)), TR_MAX_VECTOR_BYTES);
}

static void size_buffer(tr_level *level, int64_t inputs, int64_t elements, tr_demand demand)
{
    const int64_t size = tr_families[level->family].input_bytes;
    const int64_t piece = (elements / TR_RATIO_FOR_L2 >= inputs ? TR_LEAF_ROWS * demand.longest_strip
                           : elements > inputs                  ? TR_L1_PIECE_BYTES
                                                                : TR_STAGED_PIECE_BYTES) /
                          size;
    level->batch = tr_min(piece, tr_max(inputs, 1)) / tr_max(level->chunk, 1);
    if (level->fold && inputs > piece)
        level->batch = tr_round_down(level->batch, tr_fold_batch(level->fold));
    level->strip = even_strip(level->width, tr_max(piece / TR_LEAF_ROWS, demand.shortest_strip / size));
    level->buffer_bytes =
        tr_max(tr_padded(tr_min(piece, inputs) * size), TR_LEAF_ROWS * tr_padded(level->strip * size));
}

static void plan_prefetch(tr_layout *input, const tr_level *level, int64_t elements)
{
    if (level->direct) {
        input->ahead = input->highest - input->lowest < TR_CACHED_BYTES ? TR_NEAR_AHEAD_BYTES : TR_FAR_AHEAD_BYTES;
        return;
    }
    /* Strips are packed from one row after another. */
    const int64_t row = tr_max(1, input->dims[0].size);
    int64_t ahead = TR_FAR_AHEAD_BYTES / input->element_bytes;
    if (level->batch == 0 && level->strip < level->width)
        ahead = level->width;
    else if (row < ahead)
        ahead = tr_round_up(ahead, row);
    input->ahead = ahead < elements ? tr_layout_offset(input, ahead) - input->origin : 0;
}

/* The first level of an index passes its keys and rows through a small buffer, as that of a variance does its
 * centres. */
static ptrdiff_t place_beside(tr_pipeline *pipeline, tr_demand demand, ptrdiff_t used)
{
    tr_level *level = pipeline->levels;
    const int64_t strip = demand.shortest_strip / tr_families[level->family].lane_bytes;
    const int64_t most =
        tr_min(level->outputs, pipeline->recipe.masked ? TR_CHAIN_BLOCK
                                                       : tr_max(TR_CHAIN_BLOCK, tr_rows_of(level) > 1 ? 2 * strip : 0));
    level->batch = tr_min(level->batch, level->width <= most ? tr_max(1, TR_CHAIN_BLOCK / level->width) : 0);
    if (level->fold && level->batch > tr_fold_batch(level->fold))
        level->batch = tr_round_down(level->batch, tr_fold_batch(level->fold));
    level->batch = pipeline->has_horizon ? tr_min(level->batch, 1) : level->batch;
    level->strip = tr_min(level->strip, even_strip(level->width, most));
    pipeline->beside = used;
    pipeline->beside_bytes = tr_padded(tr_round_up(most, TR_MAX_VECTOR_BYTES) * 8);
    return used + 4 * pipeline->beside_bytes;
}

ptrdiff_t tr_pipeline_place_buffers(tr_pipeline *pipeline, tr_demand demand)
{
    ptrdiff_t used = 0;
    const tr_level *first = pipeline->levels;
    const int64_t elements = first->outputs / (first->chunks * first->width) * first->block;
    for (int i = 0; i < pipeline->level_count; i++) {
        tr_level *level = &pipeline->levels[i];
        const tr_family_facts *facts = &tr_families[level->family];
        const int64_t leaves = level->fold ? 0 : (tr_rows_of(level) - 1) / TR_LEAF_ROWS;
        if (i > 0 && tr_shared(pipeline, i - 1)) {
            level->direct = true;
            level->period = level->segment = INT64_MAX;
            level->row_stride = level->width * facts->input_bytes;
            level->block_stride = level->block * facts->input_bytes;
        }
        if (level->direct) {
            level->strip =
                leaves > 0 ? even_strip(level->width, demand.longest_strip / facts->lane_bytes) : level->width;
            level->batch = level->strip == level->width && level->segment >= level->width ? INT64_MAX : 0;
        } else {
            size_buffer(level, i > 0 ? level[-1].outputs : elements, elements, demand);
            level->buffer = used;
            used += level->buffer_bytes * pipeline->planes;
        }
        if (leaves > 0 && facts->traits & TR_ORDERED) {
            level->cache_tree = used;
            level->cache_tree_bytes = tr_padded((level->batch > 0 ? level->width : level->strip) * facts->lane_bytes);
            used += level->cache_tree_bytes * pipeline->planes * tr_cache_tree_rows(leaves);
        }
    }
    plan_prefetch(&pipeline->input, first, elements);
    return pipeline->locates || tr_kernel_takes_centres(pipeline) ? place_beside(pipeline, demand, used) : used;
}
