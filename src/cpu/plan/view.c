#include "cpu/plan/view.h"

#include <string.h>

#include "cpu/ops/kernel_facts.h"
#include "cpu/plan/tuning.h"

/* Tries to describe the level's blocks and rows by strides in the caller's tensor. Returns whether that is possible,
 * and gives tiles large enough to be worth reading in place. */
static bool read_in_place(tr_level *level, const tr_layout *layout)
{
    const int64_t size = layout->element_bytes;
    const tr_dim *dim = layout->dims;
    const int64_t adjacent = dim->size;
    level->period = level->segment = INT64_MAX;
    level->row_stride = level->width * size;
    level->block_stride = level->block * size;
    if (layout->dense)
        return true;
    if (dim->stride != size || layout->swapped)
        return false;

    int64_t inside = adjacent; /* The elements in the dimensions that are inside the next one. */
    if (adjacent % level->block != 0) {
        /* Rows are evenly spaced if each is a whole number of steps along one dimension, and a block lies within that
         * dimension. */
        for (dim++; level->width % inside == 0 && inside * dim->size % level->block != 0; dim++)
            inside *= dim->size;
        if (level->fold || level->width % inside != 0)
            return false;
        level->row_stride = level->width / inside * dim->stride;
        level->block_stride = level->block / inside * dim->stride;
        inside *= dim->size;
        if (level->width > adjacent) {
            level->segment = adjacent;
            level->period = layout->dims[1].size;
            level->block_stride = layout->dims[1].stride;
            return adjacent * size >= TR_MIN_SEGMENT_BYTES;
        }
    }
    level->period = inside / level->block;
    if (level->period == 1 && !level->fold && dim + 1 < layout->dims + layout->rank) {
        level->period = dim[1].size;
        level->block_stride = dim[1].stride;
    }
    return level->period * level->block * size >= TR_MIN_DIRECT_BYTES;
}

static void set_lane(uint8_t *table, int lane_bytes, int64_t lane, int64_t from)
{
    const uint64_t bytes = (uint64_t)(from * lane_bytes) * 0x0101010101010101 + 0x0706050403020100;
    if (lane_bytes == 1)
        table[lane] = (uint8_t)bytes;
    else if (lane_bytes == 2)
        memcpy(table + 2 * lane, &bytes, 2);
    else if (lane_bytes == 4)
        memcpy(table + 4 * lane, &bytes, 4);
    else
        memcpy(table + 8 * lane, &bytes, 8);
}

/* Fills the two shuffles of one halving. A block of 6 rows counts as padded to 8, and merges rows 0 to 3 with rows 4, 5
 * and two identities, as the summation order does. If rows must keep their order, rows 0, 2, 4 merge with 1, 3, 5
 * instead. The last row then stands in for any that are missing, which is harmless as it loses every tie to itself. */
static void plan_halving(tr_fold *fold, int round, tr_block_shape from, int64_t lanes, const tr_kernel_facts *facts)
{
    const int size = facts->lane_bytes;
    const bool neighbours = facts->traits & TR_POSITIONS;
    const int64_t pitch = from.rows * from.columns;
    const int64_t half = ((int64_t)1 << tr_ceil_log2(from.rows)) / 2;
    int64_t lane = 0;
    for (int64_t block = 0; block < 2 * from.blocks; block++) {
        const int64_t start = block < from.blocks ? block * pitch : lanes + (block - from.blocks) * pitch;
        for (int64_t row = 0; row < half; row++) {
            const int64_t low = tr_min(neighbours ? 2 * row : row, from.rows - 1);
            const int64_t high = neighbours ? 2 * row + 1 : half + row;
            for (int64_t column = 0; column < from.columns; column++, lane++) {
                set_lane(fold->low[round], size, lane, start + low * from.columns + column);
                set_lane(fold->high[round], size, lane, start + tr_min(high, from.rows - 1) * from.columns + column);
                for (int byte = 0; round == 0 && high < from.rows && byte < size; byte++)
                    fold->present[lane * size + byte] = 0xff;
            }
        }
    }
    /* Spare lanes repeat the first, so that they raise no floating-point flag of their own. */
    for (; lane < lanes; lane++) {
        set_lane(fold->low[round], size, lane, 0);
        set_lane(fold->high[round], size, lane, half * from.columns);
    }
}

static int64_t plan_fold(tr_fold *fold, tr_block_shape shape, int64_t lanes, const tr_kernel_facts *facts)
{
    const int depth = tr_ceil_log2(shape.rows);
    tr_block_shape vector = {lanes / (shape.columns << depth), shape.rows, shape.columns};
    *fold = (tr_fold){.halvings = (int)tr_min(depth, TR_MAX_HALVINGS),
                      .blocks_per_load = (int)vector.blocks,
                      .block_size = (int)(shape.rows * shape.columns)};
    for (int round = 0; round < fold->halvings; round++) {
        plan_halving(fold, round, vector, lanes, facts);
        vector.blocks *= 2;
        vector.rows = (int64_t)1 << (depth - round - 1);
    }
    fold->folded_size = (int)(vector.rows * shape.columns);
    for (int lane = 0; facts->traits & TR_SHIFTED && lane < lanes; lane++)
        set_lane(fold->shifts, facts->lane_bytes, lane,
                 lane / fold->block_size * fold->folded_size + lane % shape.columns);
    return vector.rows;
}

/* Estimates the vector loads and stores that a block takes, with the next level's, if 2^doublings of its rows are seen
 * as one. */
static int64_t view_cost(tr_block_shape shape, int doublings, int lane_bits, int64_t row_width)
{
    const int64_t lanes = (int64_t)1 << lane_bits;
    const int64_t width = shape.columns << doublings;
    const int64_t rows = ((shape.rows - 1) >> doublings) + 1;
    const int64_t vectors = (width + lanes - 1) >> lane_bits;
    int64_t cost = vectors * (rows + (vectors > 1 ? 2 : 1));
    if (rows > TR_LEAF_ROWS)
        cost += vectors * 5 + (width == row_width ? 0 : rows / TR_LEAF_ROWS * (width & (lanes - 1) ? 8 : 2));
    if (doublings == 0)
        return cost;
    if (width <= lanes)
        return cost + 2;
    const int64_t final_vectors = (shape.columns + lanes - 1) >> lane_bits;
    return cost + (2 * shape.columns <= lanes ? vectors + 4 : final_vectors * ((1 << doublings) + 2));
}

static void set_columns(tr_level *level, tr_block_shape shape, int doublings, bool ordered)
{
    level->width = shape.columns << doublings;
    level->trees = ordered ? (int)tr_min(TR_ORDER_LANES >> doublings, 4) : 1;
}

static int64_t plan_columns(tr_level *level, tr_block_shape shape, int64_t lanes, const tr_layout *in_place)
{
    const tr_kernel_facts *facts = &tr_kernels[level->kernel];
    const bool ordered = facts->traits & TR_ORDERED;
    const int lane_bits = tr_floor_log2(lanes);
    int best = 0;
    int64_t best_cost = INT64_MAX;
    for (int doublings = 0; doublings == 0 || shape.rows > (int64_t)1 << doublings; doublings++) {
        if (ordered ? 1 << doublings > TR_ORDER_LANES
                    : doublings > 0 &&
                          (doublings > 6 || (shape.columns << doublings) * facts->lane_bytes > TR_MIN_TILE_WIDTH_BYTES))
            break;
        /* With fewer than 16 rows side by side, the summation order needs several trees, which only a single leaf can
         * have. */
        if (ordered && 1 << doublings < TR_ORDER_LANES && shape.rows > (int64_t)TR_LEAF_ROWS << doublings)
            continue;
        int64_t cost = view_cost(shape, doublings, lane_bits, ordered ? TR_ORDER_LANES : lanes);
        if (facts->traits & TR_POSITIONS) /* Here a load is several instructions, and each output gets an index. */
            cost = 2 * cost + (shape.columns << doublings) * 48 / (lanes * facts->lane_bytes);
        set_columns(level, shape, doublings, ordered);
        if (in_place && !read_in_place(level, in_place))
            cost += (2 * level->block >> lane_bits) + 1;
        if (cost < best_cost) {
            best = doublings;
            best_cost = cost;
        }
    }
    set_columns(level, shape, best, ordered);
    level->one_result = shape.columns == 1 && level->width % lanes == 0;
    return (int64_t)1 << best;
}

int64_t tr_choose_view(tr_level *level, tr_block_shape shape, int vector_bytes, const tr_layout *in_place,
                       tr_fold *fold)
{
    const int lane_bytes = tr_kernels[level->kernel].lane_bytes;
    const int64_t lanes = vector_bytes / lane_bytes;
    int64_t rows_left = 0;
    level->block = shape.rows * shape.columns;

    /* The fold loop takes blocks that fit in a vector, unless there are so few rows that the columns loop is quicker.
     */
    if (fold && shape.rows > 1 && shape.columns << tr_ceil_log2(shape.rows) <= lanes &&
        shape.blocks * shape.rows > TR_LEAF_ROWS) {
        level->fold = fold;
        rows_left = plan_fold(fold, shape, lanes, &tr_kernels[level->kernel]);
        level->width = fold->folded_size;
    } else {
        rows_left = plan_columns(level, shape, lanes, in_place);
    }
    level->direct = in_place && read_in_place(level, in_place);
    return rows_left;
}
