#include "cpu/scan/moving.h"

#include <stdlib.h>
#include <string.h>

#include "core/split.h"
#include "core/status.h"
#include "runtime/fp_state.h"
#include "runtime/pool.h"

typedef struct worker {
    const tr_window_plan *plan;
    tr_access access;
    char *entering, *leaving, *results, *runs, *middle_memory;
    tr_middles middles;

    /* What the next regrouping prefetches. */
    uintptr_t ahead;
    ptrdiff_t ahead_bytes;
} worker;

/* Some columns of some blocks. `first` is the index of the first element of the first. */
typedef struct strip {
    int64_t first, columns, blocks;
} strip;

/* The `pieces` pieces from `piece` on, of each of `groups` blocks or spans that start `group_step` elements apart. */
typedef struct tile {
    strip strip;
    int64_t piece, pieces;
    int64_t groups, group_step, lanes;
} tile;

/* Rows of a tile, as a loop reads them. `data` is the row at `position` in the series of the first group. */
typedef struct held_rows {
    const char *data;
    ptrdiff_t stride;
    int64_t position;
} held_rows;

/* Returns the part of these rows that lies within the series. */
static tr_range within(const tr_window_plan *plan, int64_t position, int64_t rows)
{
    const int64_t first = tr_max(position, 0);
    return (tr_range){first, tr_max(0, tr_min(position + rows, plan->series.length) - first)};
}

/* Of the ranges of `rows` rows that start a piece apart, from `position` on, returns how many lie as the first does:
 * wholly within the series or wholly outside. */
static int64_t count_alike(const tr_window_plan *plan, int64_t position, int64_t rows)
{
    const int64_t length = plan->series.length;
    if (position >= length || rows == 0)
        return INT64_MAX;
    const int64_t room = position < 0 ? -position - rows : length - position - rows;
    return room < plan->piece_rows ? 1 : room / plan->piece_rows + 1;
}

/* Returns how many pieces from this one on can share a call of a loop. */
static int64_t pieces_alike(const tr_window_plan *plan, int64_t piece)
{
    const int64_t position = piece * plan->piece_rows;
    return tr_min(tr_min(count_alike(plan, position - plan->before, plan->leaving_rows),
                         count_alike(plan, position + plan->after, plan->piece_rows)),
                  count_alike(plan, position, plan->piece_rows));
}

/* Returns the next tile of a strip, which ends before the piece `end`. */
static tile next_tile(const tr_window_plan *plan, strip s, int64_t piece, int64_t end)
{
    const tr_series *series = &plan->series;
    tile t = {s, piece, tr_min(plan->tile_pieces, end - piece), s.blocks, series->length * series->columns, 0};
    if (plan->arrangement != TR_BY_SPANS && plan->middle.pieces)
        t.pieces = tr_min(t.pieces, pieces_alike(plan, piece));
    if (plan->arrangement == TR_BY_SPANS) {
        const int64_t alike = tr_min(pieces_alike(plan, piece), end - piece);
        t.groups = tr_min(plan->groups, alike);
        t.pieces = tr_min(plan->tile_pieces, alike / t.groups);
        t.group_step = t.pieces * plan->piece_rows * series->columns;
    }
    t.lanes = t.groups * s.columns;
    return t;
}

static int64_t piece_after(const tr_window_plan *plan, const tile *t)
{
    return t->piece + t->pieces * (plan->arrangement == TR_BY_SPANS ? t->groups : 1);
}

/* Spans of one row lie side by side already. Each row of such a tile is the one before, shifted by a row of the block.
 */
static bool is_flat(const tr_window_plan *plan, const tile *t)
{
    return plan->arrangement == TR_BY_SPANS && plan->piece_rows * t->pieces == 1 && t->lanes >= plan->vector_lanes;
}

/* A tile's rows serve the loops as they are, unless they are several groups or narrower than a vector. */
static bool is_regrouped(const tr_window_plan *plan, const tile *t)
{
    return (t->groups > 1 && !is_flat(plan, t)) || t->lanes < plan->vector_lanes;
}

static tr_runs runs_of(const tr_window_plan *plan, const tile *t, tr_range rows)
{
    const int64_t columns = plan->series.columns;
    const int64_t first = t->strip.first + rows.first * columns;
    if (is_regrouped(plan, t))
        return (tr_runs){first, rows.count * columns, t->group_step, t->groups, TR_IN_PLACE};
    return (tr_runs){first, t->lanes, columns, rows.count, plan->spreads ? TR_SPREAD : TR_IN_PLACE};
}

static tr_regrouping regrouping_of(worker *w, const tile *t, tr_placed_runs apart, char *buffer, int64_t rows)
{
    const ptrdiff_t size = w->plan->series.read.element_bytes;
    const ptrdiff_t stride = tr_round_up(t->lanes, w->plan->vector_lanes) * size;
    w->ahead += (uintptr_t)w->ahead_bytes;
    return (tr_regrouping){apart.data,
                           buffer,
                           apart.stride,
                           stride,
                           t->strip.columns * size,
                           t->groups,
                           rows,
                           w->ahead - (uintptr_t)w->ahead_bytes,
                           w->ahead_bytes};
}

static held_rows read_rows(worker *w, const tile *t, int64_t position, int64_t count, char *buffer)
{
    const tr_window_plan *plan = w->plan;
    const tr_range rows = within(plan, position, count);
    if (rows.count == 0)
        return (held_rows){buffer, 0, rows.first};
    const tr_runs runs = runs_of(plan, t, rows);
    const bool regrouped = is_regrouped(plan, t);
    const tr_placed_runs read = tr_read_runs(&w->access, &runs, regrouped ? w->runs : buffer);
    if (!regrouped)
        return (held_rows){read.data, read.stride, rows.first};
    const tr_regrouping regrouping = regrouping_of(w, t, read, buffer, rows.count);
    if (t->lanes < plan->vector_lanes) /* The spare lanes must not hold numbers that are slow or raise a flag. */
        memset(buffer, 0, (size_t)(rows.count * regrouping.tile_stride));
    plan->series.isa->scan->gather_groups(&regrouping);
    return (held_rows){buffer, regrouping.tile_stride, rows.first};
}

static tr_present_rows present_rows(const tr_window_plan *plan, held_rows held, int64_t position, int count)
{
    const tr_range rows = within(plan, position, count);
    if (rows.count == 0)
        return (tr_present_rows){.data = held.data};
    const int first = (int)(rows.first - position);
    return (tr_present_rows){held.data + (rows.first - held.position) * held.stride, held.stride, first,
                             first + (int)rows.count};
}

/* Returns what to prefetch for the tile after this one, while the loop takes `rows` rows from `position` on. A
 * regrouped tile is one range of its tensor, or is part of a strip that is, so that is prefetched in order. */
static tr_ahead ahead_in(const tr_window_plan *plan, const tile *t, const tr_side *side, int64_t position, int64_t rows)
{
    const tr_series *s = &plan->series;
    const int64_t lanes = plan->vector_lanes;
    if (plan->strips_per_block > 1 && piece_after(plan, t) == plan->pieces) {
        const int64_t row = position - t->piece * plan->piece_rows;
        return tr_ahead_at(s, side, t->strip.first + t->lanes + row * s->columns, s->columns, lanes);
    }
    const int64_t next = plan->arrangement == TR_BY_BLOCKS
                             ? t->groups * (t->group_step + position * s->columns)
                             : (position + (piece_after(plan, t) - t->piece) * plan->piece_rows) * s->columns;
    return plan->arrangement == TR_BY_COLUMNS ? tr_ahead_at(s, side, t->strip.first + next, s->columns, lanes)
                                              : tr_ahead_at(s, side, t->strip.first + next, lanes, rows * lanes);
}

/* Long windows spend under half their time in the loop that slides. If that prefetched both tensors, the CPU would drop
 * many of the requests, so the `regroupings` of a tile share out one. */
static void prefetch_in_regroupings(worker *w, const tile *t, const tr_side *side, int64_t position, int regroupings)
{
    const int64_t rows = t->pieces * w->plan->piece_rows;
    const tr_ahead ahead = ahead_in(w->plan, t, side, position, rows);
    w->ahead = ahead.address;
    w->ahead_bytes = ahead.column_step * t->lanes / (w->plan->vector_lanes * regroupings);
}

static void summarize_tile(worker *w, const tile *t)
{
    const tr_window_plan *plan = w->plan;
    const int64_t position = t->piece * plan->piece_rows + plan->after;
    prefetch_in_regroupings(w, t, &plan->series.read, position, 1);
    const held_rows held = read_rows(w, t, position, t->pieces * plan->piece_rows, w->entering);
    tr_middles_add(&w->middles, present_rows(plan, held, position, plan->piece_rows), t->lanes, t->pieces,
                   plan->piece_rows);
}

/* The rows of a regrouped tile have no gaps between them, so direct windows can take them all as one. */
static void flatten(tr_window_tile *call)
{
    call->width *= call->pieces;
    call->pieces = 1;
    call->entering_ahead.column_step = call->entering_ahead.row_step;
    call->results_ahead.column_step = call->results_ahead.row_step;
}

static void slide_pieces(worker *w, const tile *t, held_rows leaving, held_rows entering, tr_placed_runs results)
{
    const tr_window_plan *plan = w->plan;
    const tr_series *s = &plan->series;
    const tr_ahead nothing = {.address = (uintptr_t)w};
    for (int64_t done = 0; done < t->pieces;) {
        const int64_t position = (t->piece + done) * plan->piece_rows;
        const int64_t pieces = t->pieces == 1 || plan->middle.pieces
                                   ? t->pieces
                                   : tr_min(t->pieces - done, pieces_alike(plan, t->piece + done));
        const int64_t rows = pieces * plan->piece_rows;
        tr_window_tile call = {
            .options = &plan->options,
            .leaving = present_rows(plan, leaving, position - plan->before, plan->leaving_rows),
            .entering = present_rows(plan, entering, position + plan->after, plan->piece_rows),
            .results = results.data + done * plan->piece_rows * results.stride,
            .result_stride = results.stride,
            .rows = (int)within(plan, position, plan->piece_rows).count,
            .width = t->lanes,
            .pieces = (int)pieces,
            .leaving_ahead = nothing,
            .entering_ahead = ahead_in(plan, t, &s->read, position + plan->after, rows),
            .results_ahead =
                w->ahead_bytes && is_regrouped(plan, t) ? nothing : ahead_in(plan, t, &s->written, position, rows),
        };
        if (plan->middle.pieces) {
            call.middles = tr_middles_add(&w->middles, call.entering, t->lanes, pieces, plan->piece_rows);
            call.leaving_ahead = ahead_in(plan, t, &s->read, position - plan->before, rows);
        }
        if (plan->is_direct && is_regrouped(plan, t) && t->lanes % plan->vector_lanes == 0)
            flatten(&call);
        (plan->is_direct ? plan->loops->slide_directly : plan->loops->slide)(&call);
        done += pieces;
    }
}

static void fill_with_nans(const tr_window_plan *plan, char *results, int64_t count)
{
    if (plan->series.written.element_bytes == 4)
        for (int64_t i = 0; i < count; i++)
            memcpy(results + 4 * i, &(uint32_t){TR_NAN_BITS_32}, 4);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(results + 8 * i, &(uint64_t){TR_NAN_BITS_64}, 8);
}

/* Blanks the results whose windows straddle two joined blocks. The tile's results are one dense range. */
static void blank_joints(const tr_window_plan *plan, const tile *t, char *results)
{
    const int64_t length = plan->joined_length;
    const ptrdiff_t row_bytes = plan->series.columns * plan->series.written.element_bytes;
    const int64_t rows = piece_after(plan, t) - t->piece;
    for (int64_t joint = -(t->piece % length); joint - plan->after < rows; joint += length) {
        const int64_t first = tr_max(0, joint - plan->after);
        const int64_t end = tr_min(rows, joint + plan->before);
        fill_with_nans(plan, results + first * row_bytes, (end - first) * plan->series.columns);
    }
}

/* Returns whether every window of a tile is cut so short by an end of its series that it has too few elements. */
static bool is_blank(const tr_window_plan *plan, const tile *t)
{
    const int64_t in_last = piece_after(plan, t) * plan->piece_rows + plan->after;
    const int64_t in_first = plan->series.length - t->piece * plan->piece_rows + plan->before;
    return (double)tr_min(in_last, in_first) < plan->options.least_count;
}

static void blank_tile(worker *w, const tile *t)
{
    const tr_window_plan *plan = w->plan;
    if (plan->middle.pieces)
        summarize_tile(w, t);
    const tr_runs runs = runs_of(plan, t, within(plan, t->piece * plan->piece_rows, t->pieces * plan->piece_rows));
    char *buffer = is_regrouped(plan, t) ? w->runs : w->results;
    const tr_placed_runs results = tr_place_runs(&w->access, &runs, buffer);
    for (int64_t run = 0; run < runs.count; run++)
        fill_with_nans(plan, results.data + run * results.stride, runs.length);
    tr_write_runs(&w->access, &runs, buffer);
}

static void slide_tile(worker *w, const tile *t)
{
    const tr_window_plan *plan = w->plan;
    const int64_t position = t->piece * plan->piece_rows;
    const int64_t rows = t->pieces * plan->piece_rows;

    if (plan->middle.pieces)
        prefetch_in_regroupings(w, t, &plan->series.written, position, position < plan->before ? 2 : 3);

    /* Without a middle, the leaving rows of each piece run on into its entering rows. */
    const int64_t lead = plan->middle.pieces ? 0 : plan->leaving_rows;
    const held_rows entering = read_rows(w, t, position + plan->after - lead, lead + rows, w->entering);
    const held_rows leaving = plan->middle.pieces ? read_rows(w, t, position - plan->before,
                                                              rows - plan->piece_rows + plan->leaving_rows, w->leaving)
                                                  : entering;

    const tr_range result_rows = within(plan, position, rows);
    const tr_runs runs = runs_of(plan, t, result_rows);
    char *buffer = is_regrouped(plan, t) ? w->runs : w->results;
    const tr_placed_runs results = tr_place_runs(&w->access, &runs, buffer);
    if (is_regrouped(plan, t)) {
        const tr_regrouping regrouping = regrouping_of(w, t, results, w->results, result_rows.count);
        slide_pieces(w, t, leaving, entering, (tr_placed_runs){w->results, regrouping.tile_stride});
        plan->series.isa->scan->scatter_groups(&regrouping);
    } else {
        slide_pieces(w, t, leaving, entering, results);
    }
    if (plan->joined_length)
        blank_joints(plan, t, results.data);
    tr_write_runs(&w->access, &runs, buffer);
}

/* Summarizes the pieces before `piece` that its middle has, from the first of those that has any element. */
static void start_middles(worker *w, strip s, int64_t piece)
{
    const tr_window_plan *plan = w->plan;
    tr_middle_shape shape = plan->middle;
    shape.width = s.blocks * s.columns;
    tr_middles_start(&w->middles, shape, w->middle_memory);
    for (int64_t next = tr_max(piece - shape.pieces, -tr_ceil_div(plan->after, plan->piece_rows)); next < piece;) {
        const tile t = next_tile(plan, s, next, piece);
        summarize_tile(w, &t);
        next = piece_after(plan, &t);
    }
}

static strip strip_at(const tr_window_plan *plan, int64_t index)
{
    const tr_series *s = &plan->series;
    const int64_t blocks = plan->arrangement == TR_BY_BLOCKS ? plan->groups : 1;
    const int64_t block = index / plan->strips_per_block * blocks;
    const tr_range columns =
        tr_strip_columns(s, plan->strip_columns, plan->vector_lanes, index % plan->strips_per_block);
    return (strip){block * s->length * s->columns + columns.first, columns.count, tr_min(blocks, s->blocks - block)};
}

static void slide_strip(worker *w, strip s, tr_range pieces, const tr_rescue *rescue)
{
    w->access.rescue = rescue;
    if (w->plan->middle.pieces)
        start_middles(w, s, pieces.first);
    const int64_t end = pieces.first + pieces.count;
    for (int64_t piece = pieces.first; piece < end;) {
        const tile t = next_tile(w->plan, s, piece, end);
        (is_blank(w->plan, &t) ? blank_tile : slide_tile)(w, &t);
        piece = piece_after(w->plan, &t);
    }
    w->access.rescue = NULL;
}

/* Repeats the work on smaller elements if anything overflowed, and on larger ones if a square underflowed. */
static void slide_and_rescue(worker *w, strip s, tr_range pieces)
{
    const tr_window_plan *plan = w->plan;
    const bool variance = plan->rescue_flags & TR_FP_UNDERFLOW;
    const bool squares = variance && !plan->options.roots;
    tr_fp_test_and_clear(plan->rescue_flags);
    slide_strip(w, s, pieces, NULL);
    const bool overflowed = tr_fp_take_flags(plan->rescue_flags & TR_FP_OVERFLOW);
    const bool underflowed = tr_fp_take_flags(plan->rescue_flags & TR_FP_UNDERFLOW);
    if (overflowed)
        slide_strip(w, s, pieces, &(tr_rescue){variance ? 0x1p-600 : 0x1p-64, 0, squares});
    if (underflowed)
        slide_strip(w, s, pieces, &(tr_rescue){0x1p600, squares ? 0x1p-800 : 0x1p-400, squares});
}

typedef struct job {
    tr_window_plan plan;
    char *workspace;
    ptrdiff_t worker_bytes;
} job;

static void run_task(void *context, int worker_index, int64_t task)
{
    const job *j = context;
    const tr_window_plan *plan = &j->plan;
    worker w;
    w.plan = plan;
    w.entering = j->workspace + worker_index * j->worker_bytes;
    w.leaving = w.entering + plan->tile_bytes;
    w.results = w.leaving + plan->tile_bytes;
    w.runs = w.results + plan->tile_bytes;
    w.middle_memory = w.runs + plan->runs_bytes;
    w.access = (tr_access){&plan->series, (tr_series_scratch *)(w.middle_memory + plan->middles_bytes), NULL};
    w.ahead = 0;
    w.ahead_bytes = 0;
    w.middles.loops = plan->loops;
    w.middles.options = &plan->options;

    const tr_fp_state caller = tr_fp_enter();
    const tr_range parts = tr_even_split(plan->strips * plan->cuts, plan->tasks, task);
    for (int64_t part = parts.first; part < parts.first + parts.count; part++)
        slide_and_rescue(&w, strip_at(plan, part / plan->cuts),
                         tr_even_split(plan->pieces, plan->cuts, part % plan->cuts));
    tr_fp_leave(caller);
}

tr_status tr_cpu_moving(const tr_scan_call *call, const tr_window *window)
{
    job j;
    const tr_window_plan *plan = &j.plan;
    const tr_fp_state caller = tr_fp_enter();
    tr_plan_windows(&j.plan, call, window);
    tr_fp_leave(caller);
    j.worker_bytes =
        3 * plan->tile_bytes + plan->runs_bytes + plan->middles_bytes + (ptrdiff_t)sizeof(tr_series_scratch);
    void *memory = NULL;
    TR_TRY(tr_scan_allocate(j.worker_bytes, plan->threads, &memory, &j.workspace));
    tr_pool_run(&(tr_job){.run = run_task,
                          .context = &j,
                          .tasks = plan->tasks,
                          .threads = plan->threads,
                          .schedule = call->machine.schedule,
                          .worth_waking = plan->worth_waking});
    free(memory);
    return TR_OK;
}
