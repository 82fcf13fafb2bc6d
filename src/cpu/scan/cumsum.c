#include "cpu/scan/cumsum.h"

#include <stdlib.h>
#include <string.h>

#include "core/split.h"
#include "core/status.h"
#include "core/types.h"
#include "cpu/kernels/scan/scan_loops.h"
#include "cpu/ops/casts.h"
#include "cpu/scan/tuning.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"

static const tr_rescue shrinking = {.scale = 0x1p-64};

/* What a tr_carry holds. A total of integers is in the bits of `high`. */
typedef struct carry {
    double high, low;
    uint64_t is_shrunk; /* The total left the range of float64, and is kept at the scale of a rescue. */
} carry;
_Static_assert(sizeof(carry) == sizeof(tr_carry), "a tr_carry has room for exactly this");

/* A strip is the series that go through the loops together: some columns of one block, or some whole blocks. If there
 * are too few strips for the threads, each is cut into ranges of whole segments. A first job then finds the totals of
 * the segments, from which come the carries at the cuts. */
typedef struct job {
    tr_series series;
    const tr_running_loops *loops;
    const tr_rescue *rescue;
    bool can_overflow;
    atomic_bool overflowed;

    int64_t strip_columns, strip_blocks, strips_per_block, strips;
    int64_t tile_rows, segments, cuts;
    int64_t totalled_segments; /* by the first job */
    tr_job pool;

    /* Planes with an entry for each series: the carries at the start of each cut, if any are needed, and the total of
     * each segment. The carries of the last cut end as those of the whole series. */
    char *carries, *totals;
    ptrdiff_t plane_bytes;

    char *workspace;
    ptrdiff_t tile_bytes, state_plane_bytes, worker_bytes;
} job;

/* A task's memory, and the index after the last element that is its own. */
typedef struct worker {
    tr_access access;
    tr_states states;
    char *input, *output;
    int64_t end;
} worker;

typedef struct strip {
    int64_t block, blocks, column, columns;
} strip;

static void choose_loops(job *j, const tr_scan_call *call)
{
    const tr_dtype result = call->problem.result_dtype;
    tr_dtype reached = call->request->dtype;
    const bool skips_nan = tr_ops[call->request->op].traits & TR_SKIPS_NAN && tr_is_float(reached);
    const tr_scan_type type = !tr_is_float(result) ? TR_SCAN_I64 : result == TR_FLOAT64 ? TR_SCAN_F64 : TR_SCAN_F32;
    const tr_dtype computed = type == TR_SCAN_I64 ? TR_INT64 : type == TR_SCAN_F64 ? TR_FLOAT64 : TR_FLOAT32;
    j->can_overflow = reached == TR_FLOAT64 && result == TR_FLOAT64;
    j->loops = (*call->machine.isa->scan->running)[type][skips_nan && type != TR_SCAN_I64];

    tr_series_init(&j->series, call, computed);
    tr_chain *casts = &j->series.read.casts;
    if (skips_nan && type == TR_SCAN_I64) {
        tr_chain_add_cast(casts, reached, TR_FLOAT64);
        tr_chain_add(casts, TR_MAP_fill_nan);
        reached = TR_FLOAT64;
    }
    tr_chain_add_cast(casts, reached, result);
    tr_series_read_as(&j->series, result, computed);
}

static void cut_strips(job *j, bool has_carries)
{
    const tr_series *s = &j->series;
    const int64_t threads = j->pool.threads;
    int64_t strips = tr_ceil_div(s->columns, TR_RUNNING_COLUMNS);
    if (s->blocks * strips < threads * TR_SCAN_TASKS_PER_THREAD &&
        (s->columns * s->read.element_bytes >= threads * TR_SHARED_ROW_BYTES || s->length < 2 * TR_SEGMENT_LENGTH))
        strips = tr_round_up(strips, tr_ceil_div(threads, s->blocks));
    j->strip_columns = tr_strip_width(s, strips);
    j->strips_per_block = tr_ceil_div(s->columns, j->strip_columns);
    const bool bundles = j->strips_per_block == 1 && (s->columns == 1 || !has_carries);
    j->strip_blocks = bundles ? tr_max(1, TR_RUNNING_TILE_ELEMENTS / (s->length * s->columns)) : 1;
    j->strips = tr_ceil_div(s->blocks, j->strip_blocks) * j->strips_per_block;

    const int64_t rows = TR_RUNNING_TILE_ELEMENTS / j->strip_columns;
    j->tile_rows = s->columns == 1 || j->strip_blocks > 1 ? rows : tr_round_up(rows, TR_QUAD_LENGTH);
    if (s->length <= 2 * TR_QUAD_LENGTH)
        j->tile_rows = tr_max(j->tile_rows, s->length);
    j->segments = tr_ceil_div(s->length, TR_SEGMENT_LENGTH);
    const bool uneven = j->strips < 2 * threads && j->strips % threads;
    j->cuts = uneven ? tr_min(j->segments, j->strips < threads ? tr_ceil_div(threads, j->strips) : 2) : 1;
    j->totalled_segments = tr_even_split(j->segments, j->cuts, j->cuts - 1).first;
    if (!s->output && j->cuts > 1) {
        j->cuts = 1;
        j->totalled_segments = j->segments;
    }
}

static strip strip_at(const job *j, int64_t index)
{
    const int64_t block = index / j->strips_per_block * j->strip_blocks;
    const tr_range columns =
        tr_strip_columns(&j->series, j->strip_columns, j->series.isa->vector_bytes / 8, index % j->strips_per_block);
    return (strip){block, tr_min(j->strip_blocks, j->series.blocks - block), columns.first, columns.count};
}

/* Takes these rows of a strip through the loop. A tile that the loop would overrun into the elements of another task,
 * or past the tensor, is copied. */
static void run_tile(const job *j, const worker *w, strip s, tr_running_tile *tile, bool writes)
{
    const tr_series *series = &j->series;
    const int64_t first = (s.block * series->length + tile->position) * series->columns + s.column;
    const int64_t rows = s.blocks * tile->rows;
    const int64_t next = first + series->columns * rows;
    const bool overruns = series->columns < series->isa->vector_bytes / 8;
    const tr_runs runs = {first, s.columns, series->columns, rows,
                          overruns && next + TR_RUNNING_OVERRUN > w->end ? TR_COPIED : TR_IN_PLACE};
    const tr_placed_runs input = tr_read_runs(&w->access, &runs, w->input);
    if (overruns && input.data == w->input) /* The spare lanes must not hold numbers that are slow or raise a flag. */
        memset(input.data + rows * input.stride, 0, TR_MAX_VECTOR_BYTES);
    const tr_placed_runs output = writes ? tr_place_runs(&w->access, &runs, w->output) : (tr_placed_runs){0};
    tile->input = input.data;
    tile->input_stride = input.stride;
    tile->output = output.data;
    tile->output_stride = output.stride;

    tile->input_ahead = tr_ahead_at(series, &series->read, next, series->columns, 1);
    tile->output_ahead = tr_ahead_at(series, &series->written, next, series->columns, 1);
    (series->columns == 1 ? j->loops->along : j->loops->across)(tile);
    if (writes)
        tr_write_runs(&w->access, &runs, w->output);
}

/* Takes some segments of a strip through the loop. It starts from the `carries` of all the series, and leaves the new
 * ones there; or starts from 0, if that is NULL. Given `totals`, it stores the segments' total there, and no results.
 */
static void run_strip(const job *j, const worker *w, strip s, tr_range segments, char *carries, char *totals)
{
    const tr_states states = w->states;
    const int64_t start = segments.first * TR_SEGMENT_LENGTH;
    const int64_t end = tr_min(start + segments.count * TR_SEGMENT_LENGTH, j->series.length);
    const ptrdiff_t offset = 8 * (s.block * j->series.columns + s.column);
    const size_t bytes = 8 * (size_t)(s.blocks * s.columns);
    const bool has_states = carries || totals || end - start > j->tile_rows;
    if (has_states)
        memset(states.data, 0, (size_t)(TR_RUNNING_PLANES * states.plane_stride));
    for (int plane = 0; carries && plane < TR_CARRY_PLANES; plane++)
        memcpy(states.data + plane * states.plane_stride, carries + plane * j->plane_bytes + offset, bytes);

    tr_running_tile tile = {.blocks = s.blocks, .columns = s.columns, .states = has_states ? states : (tr_states){0}};
    for (tile.position = start; tile.position < end; tile.position += tile.rows) {
        tile.rows = tr_min(j->tile_rows, end - tile.position);
        tile.ends = tile.position + tile.rows == end;
        run_tile(j, w, s, &tile, j->series.output && !totals);
    }

    if (totals)
        memcpy(totals + offset, states.data, bytes);
    for (int plane = 0; carries && plane < TR_CARRY_PLANES; plane++)
        memcpy(carries + plane * j->plane_bytes + offset, states.data + plane * states.plane_stride, bytes);
}

static char *carries_of_cut(const job *j, int64_t cut)
{
    return j->carries ? j->carries + cut * TR_CARRY_PLANES * j->plane_bytes : NULL;
}

static void note_overflow(job *j)
{
    if (tr_fp_take_flags(j->can_overflow ? TR_FP_OVERFLOW : 0))
        atomic_store_explicit(&j->overflowed, true, memory_order_relaxed);
}

/* Returns the segments of one of a strip's parts. */
static tr_range segments_of(const job *j, int64_t part, bool totalling)
{
    return totalling ? (tr_range){part, 1} : tr_even_split(j->segments, j->cuts, part);
}

static worker worker_at(const job *j, int index, strip last, tr_range last_segments)
{
    char *memory = j->workspace + index * j->worker_bytes;
    const tr_states states = {memory + sizeof(tr_series_scratch), j->state_plane_bytes};
    char *input = states.data + TR_RUNNING_PLANES * states.plane_stride;
    const int64_t length = j->series.length;
    const int64_t rows = tr_min((last_segments.first + last_segments.count) * TR_SEGMENT_LENGTH, length);
    return (worker){{&j->series, (tr_series_scratch *)memory, j->rescue},
                    states,
                    input,
                    input + j->tile_bytes,
                    ((last.block + last.blocks - 1) * length + rows) * j->series.columns};
}

static void run_parts(job *j, int worker_index, int64_t task, bool totalling)
{
    const tr_fp_state caller = tr_fp_enter();
    tr_fp_test_and_clear(TR_FP_OVERFLOW);
    const int64_t per_strip = totalling ? j->totalled_segments : j->cuts;
    const tr_range parts = tr_even_split(j->strips * per_strip, j->pool.tasks, task);
    const int64_t last = parts.first + parts.count - 1;
    const worker w =
        worker_at(j, worker_index, strip_at(j, last / per_strip), segments_of(j, last % per_strip, totalling));
    for (int64_t index = parts.first; index <= last; index++) {
        const int64_t part = index % per_strip;
        run_strip(j, &w, strip_at(j, index / per_strip), segments_of(j, part, totalling),
                  totalling ? NULL : carries_of_cut(j, part), totalling ? j->totals + part * j->plane_bytes : NULL);
    }
    note_overflow(j);
    tr_fp_leave(caller);
}

static void find_totals(void *context, int worker_index, int64_t task)
{
    run_parts(context, worker_index, task, true);
}

static void write_results(void *context, int worker_index, int64_t task)
{
    run_parts(context, worker_index, task, false);
}

static void share_out(job *j, tr_task_fn *run, int64_t parts_per_strip)
{
    j->pool.run = run;
    j->pool.tasks = tr_min(j->strips * parts_per_strip, j->pool.threads * TR_SCAN_TASKS_PER_THREAD);
    tr_pool_run(&j->pool);
}

/* Each cut's carries are those of the cut before, and the totals of that one's segments. */
static void carry_to_cuts(const job *j)
{
    const int64_t count = j->series.blocks * j->series.columns;
    int64_t segment = 0;
    assert(j->carries);
    for (int64_t cut = j->cuts > 1; cut < j->cuts; cut++) {
        const tr_states carries = {carries_of_cut(j, cut), j->plane_bytes};
        if (cut > 0)
            memcpy(carries.data, carries_of_cut(j, cut - 1), (size_t)(TR_CARRY_PLANES * j->plane_bytes));
        const int64_t end = cut > 0 ? tr_even_split(j->segments, j->cuts, cut).first : j->segments;
        j->loops->advance(carries, (tr_states){j->totals + segment * j->plane_bytes, j->plane_bytes}, end - segment,
                          count);
        segment = end;
    }
}

static void load_carries(const job *j, const tr_layout *items, const tr_carry *before)
{
    memset(j->carries, 0, (size_t)(TR_CARRY_PLANES * j->plane_bytes));
    for (int64_t i = 0; before && i < j->series.blocks * j->series.columns; i++) {
        carry c;
        memcpy(&c, (const char *)before + tr_layout_offset(items, i), sizeof c);
        if ((c.is_shrunk != 0) != (j->rescue != NULL)) {
            const double scale = j->rescue ? shrinking.scale : 1 / shrinking.scale;
            c = (carry){c.high * scale, isfinite(c.high * scale) ? c.low * scale : 0, 0};
        }
        memcpy(j->carries + 8 * i, &c.high, 8);
        memcpy(j->carries + j->plane_bytes + 8 * i, &c.low, 8);
    }
}

/* A rescue replaces only the carries that the first attempt did not keep finite. */
static void store_carries(const job *j, const tr_layout *items, tr_carry *after)
{
    const char *carries = carries_of_cut(j, j->cuts - 1);
    for (int64_t i = 0; i < j->series.blocks * j->series.columns; i++) {
        char *place = (char *)after + tr_layout_offset(items, i);
        carry c = {0};
        if (j->rescue)
            memcpy(&c, place, sizeof c);
        if (j->rescue && isfinite(c.high))
            continue;
        memcpy(&c.high, carries + 8 * i, 8);
        memcpy(&c.low, carries + j->plane_bytes + 8 * i, 8);
        c.is_shrunk = j->rescue != NULL;
        memcpy(place, &c, sizeof c);
    }
}

static void attempt(job *j, const tr_layout *items, const tr_carry *before, tr_carry *after)
{
    if (j->carries)
        load_carries(j, items, before);
    note_overflow(j);
    if (j->totalled_segments > 0) {
        memset(j->totals, 0, (size_t)(j->totalled_segments * j->plane_bytes + TR_MAX_VECTOR_BYTES));
        share_out(j, find_totals, j->totalled_segments);
        carry_to_cuts(j);
        note_overflow(j);
    }
    if (j->totalled_segments < j->segments)
        share_out(j, write_results, j->cuts);
    if (after)
        store_carries(j, items, after);
}

tr_status tr_cpu_cumsum(const tr_scan_call *call, const tr_carry *before, tr_carry *after)
{
    job j;
    j.pool = (tr_job){.context = &j, .schedule = call->machine.schedule};
    j.pool.threads = tr_scan_threads(call, TR_RUNNING_WORK_BYTES, &j.pool.worth_waking);
    choose_loops(&j, call);
    cut_strips(&j, before || after);

    const int64_t strip_series = j.strip_columns * tr_min(j.strip_blocks, j.series.blocks);
    j.tile_bytes = j.strips_per_block == 1 ? tr_runs_bytes(j.tile_rows * j.strip_columns, 1)
                                           : tr_runs_bytes(j.strip_columns, j.tile_rows);
    j.state_plane_bytes = tr_runs_bytes(strip_series, 1);
    j.worker_bytes = (ptrdiff_t)sizeof(tr_series_scratch) + TR_RUNNING_PLANES * j.state_plane_bytes + 2 * j.tile_bytes;
    j.plane_bytes = tr_round_up(8 * call->problem.kept_count, TR_MAX_VECTOR_BYTES);
    const int64_t carry_planes = before || after || j.totalled_segments > 0 ? TR_CARRY_PLANES * j.cuts : 0;
    const ptrdiff_t shared_bytes = (carry_planes + j.totalled_segments) * j.plane_bytes + TR_MAX_VECTOR_BYTES;
    void *memory = NULL;
    TR_TRY(tr_scan_allocate(j.worker_bytes * j.pool.threads + shared_bytes, 1, &memory, &j.workspace));
    char *shared = j.workspace + j.worker_bytes * j.pool.threads;
    j.carries = carry_planes ? shared : NULL;
    j.totals = shared + carry_planes * j.plane_bytes;

    tr_layout items;
    if (before || after)
        tr_series_items(call, sizeof(tr_carry), &items);
    const tr_fp_state caller = tr_fp_enter();
    tr_fp_test_and_clear(TR_FP_OVERFLOW);
    atomic_init(&j.overflowed, false);
    j.rescue = NULL;
    attempt(&j, &items, before, after);
    j.rescue = &shrinking;
    if (atomic_load_explicit(&j.overflowed, memory_order_relaxed))
        attempt(&j, &items, before, after);
    tr_fp_leave(caller);
    free(memory);
    return TR_OK;
}
