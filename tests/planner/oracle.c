#include "oracle.h"

#include <string.h>

#include "core/arithmetic.h"

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return "the oracle requires " #condition;                                                                  \
    } while (0)

typedef struct facts {
    const trial *t;
    int64_t e, block, outputs, elements;
    int64_t max_gap;
    tr_ascend_buffers buffers;
    int32_t result_of[ORACLE_WALK_LIMIT]; /* plus 1; cleared when the element is read */
    int64_t good_reads, bad_reads;
} facts;

static void number_results(facts *f)
{
    int64_t filled = 1;
    int32_t results = 1;
    f->result_of[0] = 1;
    for (int axis = f->t->request.rank - 1; axis >= 0; axis--) {
        const int32_t step = is_reduced(f->t, axis) ? 0 : results;
        for (int64_t i = filled; i < filled * f->t->shape[axis]; i++)
            f->result_of[i] = f->result_of[i - filled] + step;
        filled *= f->t->shape[axis];
        results *= step ? (int32_t)f->t->shape[axis] : 1;
    }
}

static void read_element(facts *f, int64_t offset, int64_t result)
{
    if (offset >= 0 && offset < f->elements && f->result_of[offset] == result + 1) {
        f->result_of[offset] = 0;
        f->good_reads++;
    } else {
        f->bad_reads++;
    }
}

typedef struct box {
    int64_t first[TR_ASCEND_MAX_AXES], end[TR_ASCEND_MAX_AXES];
} box;

static void place_side(const tr_ascend_tree_tiling *tiling, int cut, int64_t factor, int64_t loop, box *tile)
{
    for (int axis = cut; axis < tiling->axis_num; axis += 2) {
        tile->first[axis] = 0;
        tile->end[axis] = tiling->axis_shape[axis];
    }
    for (int axis = cut; axis >= 0; axis -= 2, factor = 1) {
        const int64_t chunks = tr_ceil_div(tiling->axis_shape[axis], factor);
        tile->first[axis] = loop % chunks * factor;
        tile->end[axis] = tr_min(tile->first[axis] + factor, tiling->axis_shape[axis]);
        loop /= chunks;
    }
}

static void read_box(facts *f, const tr_ascend_tree_tiling *tiling, const box *tile, int axis, int64_t offset,
                     int64_t result)
{
    if (axis == tiling->axis_num) {
        read_element(f, offset, result);
        return;
    }
    for (int64_t i = tile->first[axis]; i < tile->end[axis]; i++)
        read_box(f, tiling, tile, axis + 1, offset + i * tiling->axis_stride[axis],
                 axis % 2 ? result : result * tiling->axis_shape[axis] + i);
}

static void walk_tree(facts *f)
{
    const tr_ascend_tree_tiling *tiling = &f->t->plan.tiling.tree;
    const int64_t groups = tiling->r_group_cnt;
    const int64_t r_loops = tiling->r_loop_cnt_total;
    int64_t a_end = 0;
    for (int64_t core = 0; core < f->t->plan.block_dim; core++) {
        const int64_t share =
            core < tiling->a_big_core_cnt ? tiling->a_big_core_loop_cnt : tiling->a_small_core_loop_cnt;
        const int64_t a_first = groups ? core / groups : a_end;
        a_end = a_first + (groups ? 1 : share);
        for (int64_t a = a_first; a < a_end; a++) {
            for (int64_t r = groups ? core % groups : 0; r < r_loops; r += tr_max(groups, 1)) {
                box tile = {{0}, {0}};
                place_side(tiling, tiling->a_split_idx, tiling->a_ub_factor, a, &tile);
                place_side(tiling, tiling->r_split_idx, tiling->r_ub_factor, r, &tile);
                read_box(f, tiling, &tile, 0, 0, 0);
            }
        }
    }
}

/* Lists the tile's axes as they lie in UB, innermost first, and checks the copy that they make. */
static const char *tree_copy_fault(const facts *f, const tr_ascend_tree_tiling *tiling)
{
    int64_t extents[TR_ASCEND_MAX_AXES] = {0};
    int64_t strides[TR_ASCEND_MAX_AXES] = {0};
    int count = 0;
    for (int start = tiling->axis_num - 1; start >= tiling->axis_num - 2; start--) {
        const int cut = start % 2 ? tiling->r_split_idx : tiling->a_split_idx;
        const int64_t factor = start % 2 ? tiling->r_ub_factor : tiling->a_ub_factor;
        for (int axis = start; axis >= cut; axis -= 2) {
            extents[count] = axis == cut ? factor : tiling->axis_shape[axis];
            strides[count] = tiling->axis_stride[axis];
            count += count == 0 || extents[count] > 1;
        }
    }
    REQUIRE(extents[0] > 0 && extents[0] * f->e < 1 << 21);
    const int64_t shortest = (tiling->axis_shape[tiling->axis_num - 1] - 1) % extents[0] + 1;
    REQUIRE(count == 1 || (extents[1] <= 4095 && (strides[1] - shortest) * f->e < f->max_gap));
    return NULL;
}

static const char *tree_fault(const facts *f)
{
    const tr_ascend_plan *plan = &f->t->plan;
    const tr_ascend_tree_tiling *tiling = &plan->tiling.tree;
    const tr_ascend_buffers *buffers = &f->buffers;
    int64_t units[2] = {tiling->a_ub_factor, tiling->r_ub_factor_align};
    int64_t loops[2] = {1, 1};
    for (int axis = 0; axis < tiling->axis_num; axis++) {
        const int cut = axis % 2 ? tiling->r_split_idx : tiling->a_split_idx;
        const int64_t factor = axis % 2 ? tiling->r_ub_factor : tiling->a_ub_factor;
        const int64_t size = tiling->axis_shape[axis];
        if (axis > cut)
            units[axis % 2] *= axis == tiling->axis_num - 1 ? tr_round_up(size, f->block / f->e) : size;
        else
            loops[axis % 2] *= axis == cut ? tr_ceil_div(size, factor) : size;
    }
    REQUIRE(loops[0] == tiling->a_loop_cnt_total && loops[1] == tiling->r_loop_cnt_total);
    REQUIRE(units[0] == tiling->a_ub_factor * tiling->inner_a_prod_align);
    REQUIRE(units[1] == tiling->r_ub_factor_align * tiling->inner_r_prod_align);
    REQUIRE(units[(tiling->axis_num - 1) % 2] * f->e % f->block == 0);
    REQUIRE(tiling->pre_buf_size >= units[0] * units[1] * 4 && tiling->post_buf_size >= units[0] * 4);
    REQUIRE((tiling->pre_buf_size | tiling->post_buf_size | tiling->cache_buf_ub_size) % f->block == 0);
    const int64_t partner = tr_max(tiling->pre_buf_size, f->t->request.op == TR_PROD ? 256 : 0);
    REQUIRE(buffers->pre * tiling->pre_buf_size + buffers->pre_ext * partner + buffers->post * tiling->post_buf_size +
                tiling->cache_buf_ub_size <=
            f->t->platform.ub_bytes);

    const int64_t groups = tiling->r_group_cnt;
    int levels = 1;
    for (int64_t leaves = 1; 2 * leaves < tr_ceil_div(loops[1], tr_max(groups, 1)); leaves *= 2)
        levels++;
    REQUIRE(levels * tr_round_up(units[0] * 4, f->block) <= tiling->cache_buf_ub_size);
    REQUIRE((groups > 0) == (plan->tiling_key == TR_ASCEND_GROUP) && plan->block_dim == tiling->used_core_num);
    if (groups) {
        REQUIRE(plan->schedule_mode == 1 && groups <= loops[1] && plan->block_dim == groups * loops[0]);
        REQUIRE(groups * f->block <= tiling->pre_buf_size && plan->user_workspace_bytes >= groups * f->outputs * 4);
    } else {
        REQUIRE(tiling->a_big_core_cnt * tiling->a_big_core_loop_cnt +
                    (plan->block_dim - tiling->a_big_core_cnt) * tiling->a_small_core_loop_cnt ==
                loops[0]);
    }
    return tree_copy_fault(f, tiling);
}

static void walk_branch(facts *f)
{
    const tr_ascend_branch_tiling *tiling = &f->t->plan.tiling.branch;
    const int64_t items = (tiling->used_core_num - 1) * tiling->items_per_core + tiling->last_core_items;
    for (int64_t item = 0; item < items; item++) {
        const int64_t outer = item / tiling->a0_tile_cnt;
        const int64_t first = item % tiling->a0_tile_cnt * tiling->tile_a0_len;
        for (int64_t r = 0; r < tr_min(tiling->r_chunk_cnt * tiling->r_chunk, tiling->r); r++)
            for (int64_t j = first; j < tr_min(first + tiling->tile_a0_len, tiling->a0); j++)
                read_element(f, (outer * tiling->r + r) * tiling->a0 + j, outer * tiling->a0 + j);
    }
}

static const char *branch_fault(const facts *f)
{
    const tr_ascend_plan *plan = &f->t->plan;
    const tr_ascend_branch_tiling *tiling = &plan->tiling.branch;
    const int64_t rows = tiling->items_per_copy;
    REQUIRE(rows == 1 || (plan->tiling_key == TR_ASCEND_AR_FULL_LOAD && rows > 1 && rows <= 4095));
    const int64_t lanes = tiling->tile_a0_len * rows;
    const int64_t k = lanes * (tiling->a0 == 1 ? tr_round_up(tiling->r_chunk, f->block / f->e) : tiling->r_chunk);
    const bool split = plan->tiling_key == TR_ASCEND_AR_COLUMN_SPLIT || plan->tiling_key == TR_ASCEND_ARA_ROW_SPLIT;
    REQUIRE(tiling->a1 * tiling->a0 == f->outputs && f->outputs * tiling->r == f->elements);
    REQUIRE((tiling->a0 == 1) == (plan->tiling_key <= TR_ASCEND_AR_COLUMN_SPLIT));
    REQUIRE(tiling->r_chunk_cnt == tr_ceil_div(tiling->r, tiling->r_chunk) && (split || tiling->r_chunk_cnt == 1));
    REQUIRE(tiling->a0_tile_cnt == tr_ceil_div(tiling->a0, lanes) && plan->block_dim == tiling->used_core_num);
    REQUIRE((plan->block_dim - 1) * tiling->items_per_core + tiling->last_core_items ==
            tiling->a1 * tiling->a0_tile_cnt);
    REQUIRE(tiling->last_core_items >= 1 && tiling->last_core_items <= tiling->items_per_core);
    REQUIRE(tiling->a0 == 1 || (tiling->r_chunk <= 255 && lanes * f->e % f->block == 0));
    REQUIRE(tiling->a0 == 1 || tiling->r_chunk == 1 || (tiling->a0 - 1) / lanes * lanes * f->e < f->max_gap);
    const int64_t buffers[][3] = {
        {2, tiling->in_buf_size, k * f->e},
        {1, tiling->half_buf_size, f->e == 1 ? 2 * k : 0},
        {1, tiling->float_buf_size, f->e < 4 ? 4 * k : 0},
        {1, tiling->running_buf_size, 4 * lanes},
        {1, tiling->chunk_buf_size, split ? 4 * lanes : 0},
        {2, tiling->out_buf_size, lanes * f->e},
        {1, tiling->tmp_buf_size, tr_max(4096, 8 * tr_ceil_div(k, 64))},
    };
    int64_t total = 0;
    for (size_t i = 0; i < COUNT(buffers); i++) {
        REQUIRE(buffers[i][1] >= buffers[i][2] && buffers[i][1] % f->block == 0);
        total += buffers[i][0] * buffers[i][1];
    }
    REQUIRE(total <= f->t->platform.ub_bytes);
    return NULL;
}

/* The number of a tile's positions along an axis. */
static int64_t dense_extent(const tr_ascend_dense_tiling *tiling, int axis)
{
    if (axis > tiling->row_axis + 1)
        return tiling->axis_shape[axis];
    return axis < tiling->row_axis ? 1 : axis == tiling->row_axis ? tiling->row_cnt : tiling->row_factor;
}

/* A Dense tile is the box of a Base tile with the same cuts. */
static void walk_dense(facts *f)
{
    const tr_ascend_dense_tiling *tiling = &f->t->plan.tiling.dense;
    const int a_cut = (tiling->row_axis + 1) & ~1;
    const int r_cut = tiling->row_axis | 1;
    tr_ascend_tree_tiling axes = {.axis_num = tiling->axis_num};
    memcpy(axes.axis_shape, tiling->axis_shape, sizeof axes.axis_shape);
    memcpy(axes.axis_stride, tiling->axis_stride, sizeof axes.axis_stride);
    for (int64_t i = 0; i < tiling->a_loop_cnt_total * tiling->r_loop_cnt_total; i++) {
        box tile = {{0}, {0}};
        place_side(&axes, a_cut, dense_extent(tiling, a_cut), i / tiling->r_loop_cnt_total, &tile);
        place_side(&axes, r_cut, dense_extent(tiling, r_cut), i % tiling->r_loop_cnt_total, &tile);
        read_box(f, &axes, &tile, 0, 0, 0);
    }
}

/* The checker's sweep shows that the kernel stays inside each buffer. Here are the limits that large shapes reach. */
static const char *dense_fault(const facts *f)
{
    const tr_ascend_plan *plan = &f->t->plan;
    const tr_ascend_dense_tiling *tiling = &plan->tiling.dense;
    int64_t held[2] = {1, 1};
    int64_t loops[2] = {1, 1};
    for (int axis = 0; axis < tiling->axis_num; axis++) {
        held[axis % 2] *= dense_extent(tiling, axis);
        loops[axis % 2] *= tr_ceil_div(tiling->axis_shape[axis], dense_extent(tiling, axis));
    }
    REQUIRE(loops[0] == tiling->a_loop_cnt_total && loops[1] == tiling->r_loop_cnt_total);
    REQUIRE(held[0] * held[1] <= 32768 && tiling->row_pitch * tiling->row_cnt >= held[0] * held[1]);
    const int64_t row_stride = tiling->axis_stride[tiling->row_axis];
    const int64_t row = held[0] * held[1] / tiling->row_cnt;
    if (tiling->row_cnt > 1 && (row != row_stride || row != tiling->row_pitch)) {
        REQUIRE(tiling->row_cnt <= 4095 && tiling->row_pitch * f->e % f->block == 0);
        REQUIRE((row_stride - ((row_stride - 1) % row + 1)) * f->e < f->max_gap);
    }
    const int64_t groups = tiling->r_group_cnt;
    const bool claims = tiling->schedule == TR_DYNAMIC || tiling->schedule == TR_STEAL;
    REQUIRE(groups >= 1 && groups <= loops[1] && plan->block_dim == tiling->used_core_num);
    REQUIRE(!claims || f->t->platform.chip == TR_ASCEND_950);
    REQUIRE(plan->schedule_mode == 1 || (groups == 1 && !claims));
    REQUIRE(plan->user_workspace_bytes >=
            (groups > 1 ? groups * f->outputs * 4 : 0) + (claims ? 512 * plan->block_dim : 0));
    REQUIRE(tiling->in_buf_size >= tiling->row_pitch * tiling->row_cnt * f->e &&
            tiling->out_buf_size >= held[0] * f->e);
    REQUIRE(tiling->tree_buf_size >= (tr_floor_log2(tr_ceil_div(loops[1], groups)) + 1) * held[0] * 4);
    REQUIRE(2 * (tiling->in_buf_size + tiling->out_buf_size) + tiling->tile_buf_size + tiling->spread_buf_size +
                tiling->offset_buf_size + tiling->index_buf_size + tiling->spare_buf_size + tiling->tree_buf_size <=
            f->t->platform.ub_bytes);
    return NULL;
}

static const char *empty_fault(const facts *f)
{
    const tr_ascend_empty_tiling *tiling = &f->t->plan.tiling.empty;
    REQUIRE(tiling->a_total == f->outputs && f->t->plan.block_dim == tr_max(tiling->used_core_num, 1));
    if (f->outputs == 0)
        return NULL;
    REQUIRE(tiling->a_big_core_cnt * tiling->a_big_core_loop_cnt +
                (tiling->used_core_num - tiling->a_big_core_cnt) * tiling->a_small_core_loop_cnt ==
            tr_ceil_div(f->outputs, tiling->a_ub_factor));
    REQUIRE(tiling->post_buf_size >= 4 * tiling->a_ub_factor && tiling->post_buf_size % f->block == 0);
    REQUIRE(f->buffers.post * tiling->post_buf_size <= f->t->platform.ub_bytes);
    return NULL;
}

const char *oracle_fault(const trial *t)
{
    static facts f;
    f.t = t;
    f.e = (int64_t)tr_dtype_size(t->request.dtype);
    f.block = t->platform.block_bytes;
    f.max_gap = (int64_t)1 << (t->platform.chip == TR_ASCEND_950 ? 40 : 32);
    f.buffers = t->request.buffers.pre ? t->request.buffers : (tr_ascend_buffers)TR_ASCEND_DEFAULT_BUFFERS;
    f.outputs = f.elements = 1;
    f.good_reads = f.bad_reads = 0;
    for (int axis = 0; axis < t->request.rank; axis++) {
        f.elements *= t->shape[axis];
        f.outputs *= is_reduced(t, axis) ? 1 : t->shape[axis];
    }
    const tr_ascend_plan *plan = &t->plan;
    REQUIRE(plan->a_total == f.outputs && plan->block_dim >= 1 && plan->block_dim <= t->platform.cores);
    REQUIRE(plan->workspace_bytes >= plan->user_workspace_bytes + t->platform.system_workspace_bytes);
    REQUIRE((plan->tiling_key == TR_ASCEND_EMPTY) == (f.elements == 0));
    if (f.elements == 0)
        return empty_fault(&f);
    const bool tree = tr_ascend_has_tree(plan->tiling_key);
    const bool dense = plan->tiling_key == TR_ASCEND_DENSE;
    const char *fault = tree ? tree_fault(&f) : dense ? dense_fault(&f) : branch_fault(&f);
    if (fault || f.elements > ORACLE_WALK_LIMIT)
        return fault;
    number_results(&f);
    (tree ? walk_tree : dense ? walk_dense : walk_branch)(&f);
    REQUIRE(f.good_reads == f.elements && f.bad_reads == 0);
    return NULL;
}
