#include "ascend/ub_map.h"

#include "ascend/tree.h"

static void add(tr_ascend_ub_map *map, const char *name, int count, int64_t bytes)
{
    if (bytes == 0)
        return;
    map->regions[map->region_count++] = (tr_ascend_region){name, count, bytes};
    map->total_bytes += count * bytes;
}

void tr_ascend_map_ub(const tr_ascend_job *job, const tr_ascend_plan *plan, tr_ascend_ub_map *map)
{
    *map = (tr_ascend_ub_map){0};
    if (plan->tiling_key == TR_ASCEND_EMPTY) {
        add(map, "output", job->buffers.post, plan->tiling.empty.post_buf_size);
    } else if (tr_ascend_has_tree(plan->tiling_key)) {
        const tr_ascend_tree_tiling *tiling = &plan->tiling.tree;
        add(map, "input", job->buffers.pre, tiling->pre_buf_size);
        add(map, "partner", job->buffers.pre_ext, tr_ascend_partner_bytes(job, tiling->pre_buf_size));
        add(map, "output", job->buffers.post, tiling->post_buf_size);
        add(map, "tree", 1, tiling->cache_buf_ub_size);
    } else if (plan->tiling_key == TR_ASCEND_DENSE) {
        const tr_ascend_dense_tiling *tiling = &plan->tiling.dense;
        add(map, "input", 2, tiling->in_buf_size);
        add(map, "tile", 1, tiling->tile_buf_size);
        add(map, "spread", 1, tiling->spread_buf_size);
        add(map, "offsets", 1, tiling->offset_buf_size);
        add(map, "indices", 1, tiling->index_buf_size);
        add(map, "spare", 1, tiling->spare_buf_size);
        add(map, "tree", 1, tiling->tree_buf_size);
        add(map, "output", 2, tiling->out_buf_size);
    } else {
        const tr_ascend_branch_tiling *tiling = &plan->tiling.branch;
        add(map, "input", 2, tiling->in_buf_size);
        add(map, "half", 1, tiling->half_buf_size);
        add(map, "float", 1, tiling->float_buf_size);
        add(map, "running", 1, tiling->running_buf_size);
        add(map, "chunk", 1, tiling->chunk_buf_size);
        add(map, "output", 2, tiling->out_buf_size);
        add(map, "scratch", 1, tiling->tmp_buf_size);
    }
}
