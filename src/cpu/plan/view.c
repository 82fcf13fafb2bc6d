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

/* Fills the shuffles of tr_fold. A block of 6 rows counts as padded to 8, and first merges rows 0 to 3 with rows 4, 5
 * and two identities, as the summation order does. If rows must keep their order, rows 0, 2, 4 merge with 1, 3, 5
 * instead. The last row is loaded in place of any that are absent. Returns the rows that are left of each block. */
static int64_t plan_fold(tr_fold *fold, tr_block_shape shape, int64_t lanes, const tr_kernel_facts *facts)
{
    const int size = facts->lane_bytes;
    const int depth = tr_ceil_log2(shape.rows);
    const int halvings = (int)tr_min(depth, TR_MAX_HALVINGS);
    const int64_t rows_left = (int64_t)1 << (depth - halvings);
    *fold = (tr_fold){.halvings = halvings,
                      .blocks_per_load = (int)(lanes / (shape.columns << depth)),
                      .block_size = (int)(shape.rows * shape.columns),
                      .folded_size = (int)(rows_left * shape.columns)};
    const int64_t piece_lanes = lanes >> halvings;
    const int64_t used = (int64_t)fold->blocks_per_load * fold->folded_size;
    for (int64_t piece = 0; piece < 1 << halvings; piece++) {
        const int64_t mirrored = tr_reversed_bits(piece, halvings);
        for (int64_t place = 0; place < piece_lanes; place++) {
            /* Spare lanes repeat the first, so that they raise no floating-point flag of their own. */
            const int64_t result = place < used ? place : 0;
            const int64_t row_left = result % fold->folded_size / shape.columns;
            const int64_t row =
                facts->traits & TR_POSITIONS ? (row_left << halvings) + mirrored : piece * rows_left + row_left;
            const int64_t lane = piece * piece_lanes + place;
            set_lane(fold->spread, size, lane,
                     result / fold->folded_size * fold->block_size + tr_min(row, shape.rows - 1) * shape.columns +
                         result % shape.columns);
            if (lane >= lanes / 2 && row < shape.rows) {
                memset(fold->present + (lane - lanes / 2) * size, 0xff, (size_t)size);
                memset(fold->present + lane * size, 0xff, (size_t)size);
            }
            /* The halvings leave the blocks of load number `piece` in the piece whose number has the bits reversed. */
            if (place < used)
                set_lane(fold->collect, size, piece * used + place, mirrored * piece_lanes + place);
        }
    }
    for (int64_t lane = used << halvings; lane < lanes; lane++)
        set_lane(fold->collect, size, lane, 0);
    for (int lane = 0; facts->traits & TR_SHIFTED && lane < lanes; lane++)
        set_lane(fold->shifts, size, lane, lane / fold->block_size * fold->folded_size + lane % shape.columns);
    return rows_left;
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

/* The rows loop takes plain rows that are longer than a vector. Where a vector has very many lanes, it needs enough
 * rows to fill them; and if it reads from a buffer, that should hold a good share of those. */
static bool suits_rows_loop(tr_level *level, tr_block_shape shape, int64_t lanes, const tr_view_choices *choices)
{
    const tr_kernel_facts *facts = &tr_kernels[level->kernel];
    if (shape.columns > 1 || facts->traits & TR_POSITIONS || shape.rows <= lanes ||
        shape.rows > tr_min(TR_MAX_ROW_LENGTH, choices->most_rows) ||
        (lanes > TR_ORDER_LANES && 2 * shape.blocks < lanes))
        return false;
    const int64_t longest = facts->planes > 2 ? TR_LONGEST_ROW_OF_MANY_PLANES : TR_LONGEST_ROW_OF_TWO_PLANES;
    if (facts->planes > 1 && shape.rows > longest)
        return false;
    level->width = 1;
    return (choices->in_place && read_in_place(level, choices->in_place)) ||
           shape.rows * facts->input_bytes * tr_max(lanes, 4) <= TR_BUFFERED_ROWS_BYTES;
}

static bool can_step_over_gaps(const tr_level *level, const tr_layout *layout)
{
    const int64_t leaf = TR_LEAF_ROWS * level->width;
    const int traits = tr_kernels[level->kernel].traits;
    const tr_dim run = layout->dims[0];
    const bool in_order = run.stride == layout->element_bytes && layout->dims[1].stride >= run.size * run.stride;
    return tr_uses_columns(level) && traits & TR_ORDERED && !(traits & TR_MASKED) && !layout->swapped &&
           (in_order || run.stride == 0) && leaf * layout->element_bytes <= TR_STREAM_LEAF_BYTES && run.size >= leaf &&
           run.size * layout->dims[1].size >= TR_MIN_GAPPED_LEAVES * leaf;
}

int64_t tr_choose_view(tr_level *level, tr_block_shape shape, const tr_view_choices *choices)
{
    const int64_t lanes = choices->isa->vector_bytes / tr_kernels[level->kernel].lane_bytes;
    const tr_layout *in_place = choices->in_place;
    int64_t rows_left = 1;
    level->block = shape.rows * shape.columns;
    level->step_blocks = level->turns = 1;

    if (tr_kernels[level->kernel].traits & TR_SEARCHES) {
        assert(shape.columns == 1);
    } else if (choices->isa->shuffles && suits_rows_loop(level, shape, lanes, choices)) {
        level->along_rows = true;
        level->step_blocks = lanes;
    } else if (choices->isa->shuffles && choices->fold && shape.rows > 1 &&
               shape.columns << tr_ceil_log2(shape.rows) <= lanes && shape.blocks * shape.rows > TR_LEAF_ROWS) {
        /* The fold loop takes blocks that fit in a vector, unless there are so few rows that the columns loop is
         * quicker. */
        level->fold = choices->fold;
        rows_left = plan_fold(choices->fold, shape, lanes, &tr_kernels[level->kernel]);
        level->width = level->fold->folded_size;
        level->step_blocks = tr_blocks_per_vector(level->fold);
    } else {
        rows_left = plan_columns(level, shape, lanes, in_place);
    }
    level->direct = in_place && read_in_place(level, in_place);
    level->steps_over_gaps = in_place && !level->direct && can_step_over_gaps(level, in_place);
    return rows_left;
}

bool tr_take_lanes_in_turn(tr_level *level, tr_block_shape shape, const tr_view_choices *choices)
{
    const tr_kernel_facts *facts = &tr_kernels[level->kernel];
    if (!choices->in_place || !(facts->traits & TR_ORDERED) || !tr_uses_columns(level) ||
        level->width == shape.columns || shape.rows > TR_MOST_ROWS_IN_TURNS)
        return false;
    level->turns = level->width / shape.columns;
    level->width = shape.columns;
    level->steps_over_gaps = false;
    level->direct = read_in_place(level, choices->in_place);
    return level->direct && level->row_stride != 0 &&
           tr_min(level->width, level->segment) * facts->input_bytes >= TR_NARROWEST_TURN_BYTES;
}
