/* docs/ascend-tiling.md gives the source of each figure, and the model's error on the published timings. */
#include "ascend/cost.h"

#include <math.h>

#include "ascend/branch.h"
#include "ascend/figures.h"

/* Fitted: what a burst costs beyond its bytes. */
static const double burst_overhead_bytes = 13.5;

enum {
    DATA_BLOCK_BYTES = 32,
    MEMORY_LINE_BYTES = 512,
    MISALIGNMENT_BURST_BYTES = 2048 /* the length at which the loss was measured; longer bursts dilute it */
};

/* Casts between the input's type and float32: 8-bit types pass through half. */
static double cast_cycles(const tr_ascend_job *job, double lanes)
{
    const int casts = job->element_bytes == 1 ? 2 : job->element_bytes == 2;
    return casts * move_cycles(lanes);
}

/* The rows are folded into one vector each, which two sums within blocks finish. */
static double row_reduce_cycles(const tr_ascend_job *job, int64_t rows, int64_t columns)
{
    const int64_t vectors = tr_ceil_div(columns, TR_ASCEND_REPEAT_LANES);
    const double left = (double)(rows * tr_min(columns, TR_ASCEND_REPEAT_LANES)) * repeats_per_lane;
    return (double)(vectors - 1) * (2 * (double)rows + job->chip->speeds->row_step_cycles) + (left + 38) +
           (columns > 8 ? left / 8 + 38 : 0);
}

/* The tile is folded in half until one row is left. */
static double column_reduce_cycles(int64_t rows, int64_t columns)
{
    return combine_cycles((double)(rows * columns)) + CALL_CYCLES * tr_ceil_log2(rows);
}

static double second_phase_ns(const tr_ascend_job *job, const tr_ascend_tile *tile, int64_t cores)
{
    const tr_ascend_speeds *speeds = job->chip->speeds;
    const int64_t columns = tr_ascend_strip_columns(job, tile->groups, tr_ascend_tile_bytes(tile),
                                                    tr_ascend_row_bytes(job, tile->cuts[TR_SIDE_A].unit));
    const int64_t strips = tr_ceil_div(job->total[TR_SIDE_A], columns * cores);
    const double strip_ns = speeds->wait_ns +
                            (double)(tile->groups * tr_ascend_row_bytes(job, columns)) / core_read_rate +
                            column_reduce_cycles(tile->groups, columns) / speeds->clock_ghz + store_ns +
                            (double)(columns * job->element_bytes) / core_write_rate;
    return barrier_ns + (double)strips * strip_ns;
}

/* Core 0 is the busiest: it has the most tiles and, starting at a first chunk, the fewest short ones. */
tr_ascend_work tr_ascend_tree_work(const tr_ascend_job *job, const tr_ascend_tile *tile, const tr_ascend_load *load,
                                   int64_t cores)
{
    const tr_ascend_cut *a = &tile->cuts[TR_SIDE_A];
    const tr_ascend_cut *r = &tile->cuts[TR_SIDE_R];
    const int64_t e = job->element_bytes;
    const int64_t a_tiles = tr_ceil_div(a->loops, cores);
    const int64_t r_tiles = tr_ascend_tiles_per_result(tile);
    const int64_t lanes = tr_ascend_positions_before(job, a, a_tiles);
    const int64_t result_bytes = tile->groups > 1 ? TR_ASCEND_LANE_BYTES : e;

    /* Short chunks are processed at full size. Each leaf of the tree is one tile, or two combined. */
    const double elements = (double)(a->unit * r->unit);
    const int64_t leaves = (int64_t)1 << (tr_ascend_tree_levels(tile) - 1);
    const double reduce = tr_ascend_tail(job) == TR_SIDE_R ? row_reduce_cycles(job, a->unit, r->unit)
                                                           : column_reduce_cycles(r->unit, a->unit);
    const double cycles = (double)r_tiles * cast_cycles(job, elements) +
                          (double)(r_tiles - leaves) * combine_cycles(elements) +
                          (double)leaves * (reduce + combine_cycles((double)a->unit));

    const int64_t row = job->axes[job->axis_count - 1].size;
    const int64_t total = job->total[TR_SIDE_A] * job->total[TR_SIDE_R];
    const double tiles = (double)(a_tiles * r_tiles);
    return (tr_ascend_work){.read_bytes = (double)(total * e),
                            .written_bytes = (double)(job->total[TR_SIDE_A] * tile->groups * result_bytes),
                            .burst_bytes = load->copy.burst_bytes,
                            .burst_starts = load->copy.burst_bytes | (row < total ? row * e : 0),
                            .core_read_bytes = (double)(lanes * tr_ascend_positions_before(job, r, r_tiles) * e),
                            .core_copy_calls = tiles * (double)load->calls,
                            .core_waits = tiles,
                            .core_vector_cycles = (double)a_tiles * cycles,
                            .core_stores = (double)a_tiles,
                            .core_written_bytes = (double)(lanes * result_bytes),
                            .second_phase_ns = tile->groups > 1 ? second_phase_ns(job, tile, cores) : 0};
}

static tr_ascend_work branch_work(const tr_ascend_job *job, const tr_ascend_branch_tiling *tiling)
{
    const int64_t e = job->element_bytes;
    const int64_t items = tiling->items_per_core;
    const int64_t width = tiling->tile_a0_len;
    const int64_t lanes = items / tiling->a0_tile_cnt * tiling->a0 + items % tiling->a0_tile_cnt * width;
    const bool rows = tiling->a0 == 1;
    const int64_t batch = tiling->items_per_copy;
    const int64_t batches = tr_ceil_div(items, batch);
    const int64_t columns = tr_round_up(tiling->r_chunk, rows ? job->block_elements : 1);
    const double cycles =
        cast_cycles(job, (double)(batch * columns * width)) +
        (rows ? row_reduce_cycles(job, batch, columns) : column_reduce_cycles(tiling->r_chunk, width)) +
        combine_cycles((double)(batch * width));
    const int64_t burst_bytes = tr_ascend_branch_copy(job, tiling).burst_bytes;
    const double tiles = (double)(batches * tiling->r_chunk_cnt);
    return (tr_ascend_work){.read_bytes = (double)(job->total[TR_SIDE_A] * tiling->r * e),
                            .written_bytes = (double)(job->total[TR_SIDE_A] * e),
                            .burst_bytes = burst_bytes,
                            .burst_starts = burst_bytes | (rows ? tiling->r : tiling->a0) * e,
                            .core_read_bytes = (double)(lanes * tiling->r * e),
                            .core_copy_calls = tiles,
                            .core_waits = tiles / 2,
                            .core_vector_cycles = tiles * cycles,
                            .core_stores = (double)batches,
                            .core_written_bytes = (double)(lanes * e),
                            .double_buffered = true};
}

static tr_ascend_work empty_work(const tr_ascend_job *job, const tr_ascend_empty_tiling *tiling)
{
    if (tiling->a_total == 0)
        return (tr_ascend_work){0};
    const int64_t chunks = tiling->a_small_core_loop_cnt + (tiling->a_big_core_cnt > 0);
    const int64_t lanes = tr_min(chunks * tiling->a_ub_factor, tiling->a_total);
    const double bytes = (double)(job->own_kernel ? job->element_bytes : job->kernel.result_bytes);
    return (tr_ascend_work){.written_bytes = (double)tiling->a_total * bytes,
                            .core_stores = (double)chunks,
                            .core_written_bytes = (double)lanes * bytes};
}

tr_ascend_work tr_ascend_work_of(const tr_ascend_job *job, const tr_ascend_plan *plan)
{
    if (plan->tiling_key == TR_ASCEND_EMPTY)
        return empty_work(job, &plan->tiling.empty);
    if (plan->tiling_key == TR_ASCEND_DENSE) {
        const tr_ascend_dense_choice choice = tr_ascend_choice_of(job, &plan->tiling.dense);
        const tr_ascend_dense dense = tr_ascend_dense_of(job, &choice);
        return tr_ascend_dense_work(job, &dense);
    }
    if (!tr_ascend_has_tree(plan->tiling_key))
        return branch_work(job, &plan->tiling.branch);
    const tr_ascend_tile tile = tr_ascend_tile_of(job, plan);
    const tr_ascend_load load = tr_ascend_tile_load(job, &tile);
    return tr_ascend_tree_work(job, &tile, &load, plan->block_dim);
}

/* How many bytes' worth of time one byte of input takes to read. */
static double burst_weight(const tr_ascend_speeds *speeds, const tr_ascend_work *work)
{
    const int64_t bytes = work->burst_bytes;
    if (bytes == 0)
        return 0;
    const double weight = ((double)tr_round_up(bytes, DATA_BLOCK_BYTES) + burst_overhead_bytes) / (double)bytes;
    const int64_t boundary = tr_min((int64_t)1 << tr_floor_log2(bytes), MEMORY_LINE_BYTES);
    if ((work->burst_starts & (boundary - 1)) == 0)
        return weight;
    return weight *
           (1 + speeds->misaligned_loss * MISALIGNMENT_BURST_BYTES / (double)tr_max(bytes, MISALIGNMENT_BURST_BYTES));
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

tr_ascend_times tr_ascend_times_of(const tr_ascend_speeds *speeds, const tr_ascend_work *work)
{
    const double weight = burst_weight(speeds, work);
    const double copying =
        larger(work->core_read_bytes * weight / core_read_rate, work->core_copy_calls * speeds->call_ns);
    return (tr_ascend_times){.memory = (work->read_bytes * weight + work->written_bytes) / speeds->memory_rate,
                             .load = work->core_waits * speeds->wait_ns + copying,
                             .vector = work->core_vector_cycles / speeds->clock_ghz,
                             .store = work->core_stores * store_ns + work->core_written_bytes / core_write_rate};
}

tr_ascend_cost tr_ascend_cost_of(const tr_ascend_speeds *speeds, const tr_ascend_work *work)
{
    const tr_ascend_times times = tr_ascend_times_of(speeds, work);
    const double memory = times.memory;
    const double in_turn = times.load + times.vector + times.store;
    const double longest = larger(larger(times.load, times.vector), times.store);
    const double core = work->double_buffered ? longest + (in_turn - longest) * work->exposed_share : in_turn;
    const double launch = speeds->launch_ns + (work->starts_with_barrier ? store_ns + barrier_ns : 0);

    /* The larger of the two limits would mean perfect overlap, and their sum none. This lies between, and unlike the
     * larger it still prefers the plan that leaves more slack in the other. */
    const double total = launch + sqrt(memory * memory + core * core) + work->second_phase_ns;
    return (tr_ascend_cost){.launch_us = launch * 1e-3,
                            .memory_us = memory * 1e-3,
                            .core_us = core * 1e-3,
                            .second_phase_us = work->second_phase_ns * 1e-3,
                            .total_us = total * 1e-3};
}
