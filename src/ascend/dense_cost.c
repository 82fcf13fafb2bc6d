/* The work of the Dense template, counted call by call as ascend/kernels/tilereduce/kernels/dense.h makes them. */
#include "ascend/cost.h"
#include "ascend/figures.h"

/* Vector calls: to merge two values with their indices, to leave only the indices of a tile's best values, to split an
 * int32 into two digits, to carry through three, and for one axis of a table. */
enum { INDEXED_CALLS = 14, LOCATE_CALLS = 9, SPLIT_CALLS = 3, CARRY_CALLS = 8, TABLE_CALLS = 8 };

/* One element-wise call on each of some planes. 64-bit numbers fill twice the vectors. */
static double calls(const tr_ascend_job *job, int count, int64_t lanes)
{
    return count * combine_cycles((double)(lanes * job->kernel.number_bytes) / TR_ASCEND_LANE_BYTES);
}

static double merge_cycles(const tr_ascend_job *job, int planes, int64_t lanes)
{
    return calls(job, job->kernel.arithmetic == TR_ASCEND_INDEXED && planes > 1 ? INDEXED_CALLS : planes, lanes);
}

/* Folds rows in halves, down to one. */
static double fold_rows_cycles(const tr_ascend_job *job, int planes, int64_t rows, int64_t width)
{
    double cycles = 0;
    for (; rows > 1; rows = tr_ceil_div(rows, 2))
        cycles += merge_cycles(job, planes, rows / 2 * width);
    return cycles;
}

/* A step takes a call for each slab, or else one for each vector of a slab, which repeats over the slabs. */
static double fold_slabs_cycles(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const tr_ascend_kernel *kernel = &job->kernel;
    const bool may_repeat = kernel->number_bytes == TR_ASCEND_LANE_BYTES &&
                            dense->pitch * TR_ASCEND_LANE_BYTES <= TR_ASCEND_MAX_REPEATS * job->platform.block_bytes;
    const int64_t batches = tr_ceil_div(dense->slabs, TR_ASCEND_MAX_REPEATS);
    double cycles = 0;
    for (int64_t rows = dense->fold_count; rows > dense->fold_len;) {
        const int64_t kept = tr_round_up(tr_ceil_div(rows, 2), dense->fold_len);
        const int64_t lanes = (rows - kept) * dense->fold_width;
        const int64_t vectors = tr_ceil_div(lanes, TR_ASCEND_REPEAT_LANES);
        if (may_repeat && vectors < dense->slabs)
            cycles += (double)(kernel->folded_planes * vectors * (2 * dense->slabs + CALL_CYCLES * batches));
        else
            cycles += (double)dense->slabs * merge_cycles(job, kernel->folded_planes, lanes);
        rows = kept;
    }
    return cycles;
}

/* A row of results is copied into the tree, merged there once on average, and its digits are carried. */
static double tree_cycles(const tr_ascend_job *job, int64_t lanes, bool merged)
{
    const int carries = job->kernel.arithmetic == TR_ASCEND_DIGITS ? (1 + merged) * CARRY_CALLS : 0;
    return calls(job, job->kernel.planes + carries, lanes) +
           (merged ? merge_cycles(job, job->kernel.planes, lanes) : 0);
}

static double tile_cycles(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const tr_ascend_kernel *kernel = &job->kernel;
    const bool indexed = kernel->arithmetic == TR_ASCEND_INDEXED;
    const int planes = kernel->folded_planes;
    const double reduce =
        fold_slabs_cycles(job, dense) +
        (double)dense->gathers * calls(job, planes, tr_round_up(dense->lanes, TR_ASCEND_REPEAT_LANES)) +
        fold_rows_cycles(job, planes, dense->gathers, dense->lane_pitch);
    return kernel->casts * move_cycles((double)dense->length) +
           calls(job,
                 indexed      ? LOCATE_CALLS
                 : planes > 1 ? SPLIT_CALLS
                              : 0,
                 dense->length) +
           (indexed ? 2 : 1) * reduce + tree_cycles(job, dense->lanes, tr_ascend_tiles_per_result(&dense->tile) > 1);
}

static double finish_cycles(const tr_ascend_job *job, int64_t lanes)
{
    if (job->kernel.arithmetic == TR_ASCEND_DIGITS)
        return calls(job, 4, lanes);
    return (job->kernel.casts + 1) * move_cycles((double)lanes);
}

static double table_cycles(int axes, int64_t length)
{
    return (TABLE_CALLS * axes + 3) * move_cycles((double)length) + CALL_CYCLES * tr_ceil_log2(length);
}

static double tables_cycles(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const int axes = job->axis_count - dense->choice.row_axis;
    return (dense->gathers ? table_cycles((axes + 1 - dense->choice.row_axis % 2) / 2, dense->lanes) : 0) +
           (job->kernel.arithmetic == TR_ASCEND_INDEXED ? 2 * table_cycles(axes, dense->length) : 0) +
           (job->kernel.arithmetic == TR_ASCEND_DIGITS ? table_cycles(2, 2 * dense->lanes) : 0);
}

static double second_phase_ns(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const tr_ascend_speeds *speeds = job->chip->speeds;
    const int planes = job->kernel.planes;
    const double row_bytes = (double)(planes * dense->strip * job->kernel.number_bytes);
    const double cycles = fold_rows_cycles(job, planes, dense->strip_rows, dense->strip) +
                          tree_cycles(job, dense->strip, false) + finish_cycles(job, dense->strip);
    const double strip_ns = speeds->wait_ns + (double)dense->strip_rows * row_bytes / core_read_rate +
                            cycles / speeds->clock_ghz + store_ns + row_bytes / core_write_rate;
    const int64_t strips = tr_ceil_div(job->total[TR_SIDE_A], dense->strip);
    double total = 0;
    for (int64_t rows = dense->choice.groups; rows > 1; rows = tr_ceil_div(rows, dense->strip_rows))
        total += barrier_ns + (double)tr_ceil_div(rows / dense->strip_rows * strips, dense->cores) * strip_ns;
    return total;
}

tr_ascend_work tr_ascend_dense_work(const tr_ascend_job *job, const tr_ascend_dense *dense)
{
    const tr_ascend_dense_choice *choice = &dense->choice;
    const tr_ascend_cut *a = &dense->tile.cuts[TR_SIDE_A];
    const tr_ascend_cut *r = &dense->tile.cuts[TR_SIDE_R];
    const int64_t e = job->element_bytes;
    const bool grouped = choice->groups > 1;
    const int64_t items = tr_ceil_div(dense->items, dense->cores);
    const int64_t r_tiles = tr_ascend_tiles_per_result(&dense->tile);
    const int64_t lanes = grouped ? items * a->positions : tr_ascend_positions_before(job, a, items);
    const double result_bytes =
        (double)(grouped ? job->kernel.planes * job->kernel.number_bytes : job->kernel.result_bytes);
    const double tiles = (double)items * (double)r_tiles;

    /* Each claim waits for memory, and so does the last one at each counter, which finds no item. */
    const bool claimed = tr_ascend_is_claimed(choice->schedule);
    const int64_t claims = claimed ? items + (choice->schedule == TR_STEAL ? dense->cores : 1) : 0;

    const int64_t total = job->total[TR_SIDE_A] * job->total[TR_SIDE_R];
    const tr_ascend_axis *rows = &job->axes[choice->row_axis];
    const int64_t run = rows->stride * (choice->packed ? rows->size : 1);
    const int64_t burst_bytes = tr_ascend_dense_copy(job, dense).burst_bytes;
    return (tr_ascend_work){.read_bytes = (double)(total * e),
                            .written_bytes = (double)(job->total[TR_SIDE_A] * choice->groups) * result_bytes,
                            .burst_bytes = burst_bytes,
                            .burst_starts = burst_bytes | (run < total ? run * e : 0),
                            .core_read_bytes =
                                (double)lanes * (double)(tr_ascend_positions_before(job, r, r_tiles) * e),
                            .core_copy_calls = tiles,
                            .core_waits = (tiles + 1) / 2 + (double)claims,
                            .core_vector_cycles = tables_cycles(job, dense) + tiles * tile_cycles(job, dense) +
                                                  (double)items * finish_cycles(job, dense->lanes),
                            .core_stores = (double)items,
                            .core_written_bytes = (double)lanes * result_bytes,
                            .double_buffered = true,
                            .exposed_share = 1 / tiles,
                            .starts_with_barrier = claimed,
                            .second_phase_ns = grouped ? second_phase_ns(job, dense) : 0};
}
