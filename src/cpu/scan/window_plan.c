#include "cpu/scan/window_plan.h"

#include "core/types.h"
#include "cpu/scan/tuning.h"
#include "runtime/fp_state.h"

/* The loops that compare float32 hold their counts in the 23 low bits of one. */
#define LONGEST_NARROW_WINDOW ((1 << 23) - 1)

static tr_window_kind kind_of(tr_op op)
{
    const tr_op plain = tr_ops[op].plain;
    return plain == TR_SUM || plain == TR_MEAN  ? TR_WINDOW_SUM
           : plain == TR_VAR || plain == TR_STD ? TR_WINDOW_VARIANCE
           : plain == TR_MAX || plain == TR_MIN ? TR_WINDOW_EXTREME
                                                : TR_WINDOW_KINDS;
}

bool tr_moves(tr_op op)
{
    return kind_of(op) != TR_WINDOW_KINDS;
}

/* Returns the count below which the result is NaN. Sums and variances of too few elements come out right unaided,
 * except that a nan form gives NaN where the plain one divides by 0. */
static double least_count(const tr_request *request, const tr_window *window)
{
    const double least = (double)(window->min_count_given ? window->min_count : window->length);
    const tr_window_kind kind = kind_of(request->op);
    if (kind == TR_WINDOW_VARIANCE && tr_ops[request->op].traits & TR_SKIPS_NAN)
        return isnan(request->ddof) ? (double)INFINITY : fmax(least, floor(request->ddof) + 1);
    return kind == TR_WINDOW_EXTREME ? fmax(least, 1) : least;
}

static void choose_loops(tr_window_plan *plan, const tr_scan_call *call, const tr_window *window)
{
    const tr_request *request = call->request;
    const tr_op_info *op = &tr_ops[request->op];
    const tr_dtype dtype = request->dtype;
    const tr_window_kind kind = kind_of(request->op);
    const bool extreme = kind == TR_WINDOW_EXTREME;
    const bool long_integers = !tr_is_float(dtype) && tr_dtypes[dtype].size == 8 && !extreme;
    const bool narrow =
        tr_is_float(dtype) && dtype != TR_FLOAT64 && !(extreme && plan->before + plan->after >= LONGEST_NARROW_WINDOW);
    const tr_dtype computed = narrow ? TR_FLOAT32 : TR_FLOAT64;
    tr_series_init(&plan->series, call, computed);
    tr_series_read_as(&plan->series, dtype, long_integers ? dtype : computed);

    plan->options = (tr_window_options){.least_count = least_count(request, window),
                                        .ddof = request->ddof,
                                        .full_count = plan->before + plan->after + 1,
                                        .divides = op->traits & TR_AVERAGES,
                                        .roots = op->traits & TR_ROOTS,
                                        .flips = long_integers ? !tr_is_unsigned(dtype) : op->plain == TR_MAX};

    /* If every element is needed, one NaN makes the result NaN either way, and the plain loops are quicker. */
    const bool skips_nan =
        op->traits & TR_SKIPS_NAN && tr_is_float(dtype) && plan->options.least_count < (double)window->length;
    const tr_scan_type type = long_integers ? TR_SCAN_I64 : narrow ? TR_SCAN_F32 : TR_SCAN_F64;
    plan->loops = (*call->machine.isa->scan->windows)[kind][type][skips_nan];
    plan->vector_lanes = plan->loops->column_lanes;
    plan->rescue_flags = dtype != TR_FLOAT64 || extreme ? 0
                         : kind == TR_WINDOW_SUM        ? TR_FP_OVERFLOW
                                                        : TR_FP_OVERFLOW | TR_FP_UNDERFLOW;
}

/* Returns the length of piece that costs a long window least for each result. Every piece adds again the rows that its
 * length leaves over, and has a middle to merge. */
static int best_piece_rows(int64_t window, int most)
{
    int best = 0;
    int64_t best_cost = 0;
    for (int rows = (int)tr_min(most, window / 2); rows >= TR_MIN_PIECE_ROWS; rows--) {
        const int64_t cost = window % rows + TR_ROWS_PER_MIDDLE;
        if (window % rows < TR_MIN_PIECE_ROWS && (!best || cost * best < best_cost * rows)) {
            best = rows;
            best_cost = cost;
        }
    }
    assert(best > 0);
    return best;
}

/* Returns whether direct windows may run on from each block into the next, as through one long block. The results that
 * straddle two must be NaN in any case. */
static bool can_join_blocks(const tr_window_plan *plan)
{
    const tr_series *s = &plan->series;
    return s->blocks > 1 && s->columns < TR_NARROW_DIRECT_COLUMNS &&
           s->length * s->columns >= TR_SHORTEST_JOINED_BLOCK && s->length > plan->before + plan->after &&
           plan->options.least_count >= (double)plan->options.full_count;
}

static void choose_direct(tr_window_plan *plan, tr_window_kind kind)
{
    tr_series *s = &plan->series;
    const bool is_flat = can_join_blocks(plan) ||
                         (s->columns < plan->vector_lanes && s->length * s->columns > TR_LONGEST_BUNDLED_SERIES);
    const int longest = kind == TR_WINDOW_EXTREME && is_flat ? TR_LONGEST_DIRECT_EXTREME : TR_LONGEST_DIRECT_WINDOW;
    plan->is_direct = plan->options.full_count <= longest && plan->loops->slide_directly;
    plan->joined_length = plan->is_direct && can_join_blocks(plan) ? s->length : 0;
    if (plan->joined_length) {
        s->length *= s->blocks;
        s->blocks = 1;
    }
}

static void cut_pieces(tr_window_plan *plan)
{
    const int64_t window = plan->options.full_count;
    const int most = TR_MAX_PIECE_BYTES / plan->series.read.element_bytes;
    plan->piece_rows = plan->is_direct ? 1 : window <= most ? (int)window : best_piece_rows(window, most);
    plan->middle.pieces = window <= most ? 0 : window / plan->piece_rows - 1;
    plan->leaving_rows = (int)(window - 1 - plan->middle.pieces * plan->piece_rows);
    plan->pieces = tr_ceil_div(plan->series.length, plan->piece_rows);
}

static void arrange_by_columns(tr_window_plan *plan)
{
    const tr_series *s = &plan->series;
    const int64_t size = s->read.element_bytes;
    const int64_t stride = s->columns * size;
    const int64_t fewest_rows = s->length < 2 * TR_FEWEST_TILE_ROWS ? s->length : TR_FEWEST_TILE_ROWS;
    const int64_t rows = plan->is_direct ? 1 : tr_max(plan->piece_rows, fewest_rows);
    const int64_t lines = plan->leaving_rows + 2 * tr_min(rows, s->length);
    plan->spreads = !plan->is_direct && stride % TR_L1_PERIOD_BYTES == 0 && lines > TR_MOST_CROWDED_LINES;
    const bool copies = plan->spreads || !s->read.in_place;

    int64_t strips = tr_ceil_div(stride, copies            ? TR_COPIED_STRIP_BYTES
                                         : plan->is_direct ? TR_DIRECT_STRIP_BYTES
                                                           : TR_STRIP_BYTES);
    /* Threads share out narrow strips only if cutting the series would repeat much of the work. */
    const bool cuts_cheaply = plan->pieces >= TR_WINDOWS_PER_TASK * plan->threads * plan->middle.pieces;
    if (s->blocks * strips < plan->threads * TR_SCAN_TASKS_PER_THREAD &&
        stride >= plan->threads * (cuts_cheaply ? TR_COPIED_STRIP_BYTES : TR_NARROWEST_STRIP_BYTES))
        strips = tr_round_up(strips, plan->threads);
    plan->strip_columns = tr_strip_width(s, strips);
    plan->strips_per_block = tr_ceil_div(s->columns, plan->strip_columns);
    plan->strips = s->blocks * plan->strips_per_block;
    plan->groups = 1;
    const int64_t elements = plan->middle.pieces || plan->is_direct ? TR_LONG_TILE_ELEMENTS : TR_REGROUPED_ELEMENTS;
    plan->tile_pieces = tr_ceil_div(tr_max(rows, elements / plan->strip_columns), plan->piece_rows);
    if (copies && !plan->middle.pieces)
        plan->tile_pieces =
            tr_max(plan->tile_pieces, tr_ceil_div(TR_COPIED_PIECES * plan->leaving_rows, plan->piece_rows));
}

static void arrange_in_groups(tr_window_plan *plan)
{
    const tr_series *s = &plan->series;
    const int64_t transposed = s->columns == 1 ? s->isa->vector_bytes / s->read.element_bytes : 1;
    const int64_t regrouped_at_once = tr_max(transposed, plan->vector_lanes / (s->columns & -s->columns));
    const int64_t elements = plan->middle.pieces ? TR_LONG_REGROUPED_BYTES / s->read.element_bytes
                             : plan->is_direct && plan->arrangement == TR_BY_SPANS ? TR_LONG_TILE_ELEMENTS
                                                                                   : TR_REGROUPED_ELEMENTS;
    const int64_t rows = tr_max(1, elements / (regrouped_at_once * s->columns));
    plan->tile_pieces =
        tr_ceil_div(tr_max(rows, plan->middle.pieces ? 0 : TR_COPIED_PIECES * plan->leaving_rows), plan->piece_rows);
    if (plan->arrangement == TR_BY_SPANS && (plan->middle.pieces || plan->is_direct))
        plan->tile_pieces = 1;
    const int64_t tile_rows = tr_min(s->length, plan->tile_pieces * plan->piece_rows);
    plan->groups = regrouped_at_once * tr_max(1, (rows + tile_rows / 2) / tile_rows);
    plan->groups = tr_min(plan->groups, plan->arrangement == TR_BY_BLOCKS ? s->blocks : plan->pieces);
    plan->strip_columns = s->columns;
    plan->strips_per_block = 1;
    plan->strips = plan->arrangement == TR_BY_BLOCKS ? tr_ceil_div(s->blocks, plan->groups) : s->blocks;
    plan->spreads = false;
}

/* Compares the rows that the loops would take. Blocks may be too few to fill a vector. Spans fill it, but the pieces at
 * the ends of each block then go alone, in tiles of their own. */
static bool bundling_pays(const tr_window_plan *plan)
{
    const tr_series *s = &plan->series;
    const int64_t lone_pieces = plan->middle.pieces ? 4 : 2;
    const int64_t by_spans =
        s->length * s->columns / plan->vector_lanes + lone_pieces * (plan->piece_rows + TR_ROWS_PER_TILE);
    return s->blocks * s->columns >= plan->vector_lanes || s->length <= s->blocks * by_spans;
}

static void arrange(tr_window_plan *plan)
{
    const tr_series *s = &plan->series;
    const int64_t elements = s->length * s->columns;

    /* Direct windows need no regrouping by spans, and then waste no lanes at the end of a row. */
    const bool is_wide =
        s->columns >= plan->vector_lanes &&
        !(plan->is_direct && s->columns < TR_NARROW_DIRECT_COLUMNS && elements > TR_LONGEST_BUNDLED_SERIES);
    if (!plan->joined_length && is_wide && (elements > TR_ALWAYS_BUNDLED_SERIES || s->blocks == 1))
        plan->arrangement = TR_BY_COLUMNS;
    else if (!plan->joined_length && elements <= TR_LONGEST_BUNDLED_SERIES && bundling_pays(plan))
        plan->arrangement = TR_BY_BLOCKS;
    else
        plan->arrangement = TR_BY_SPANS;
    if (plan->arrangement == TR_BY_COLUMNS)
        arrange_by_columns(plan);
    else
        arrange_in_groups(plan);
    plan->tile_pieces = tr_min(plan->tile_pieces, plan->pieces);
}

/* Cuts the strips if they are too few to share out evenly. */
static void cut_tasks(tr_window_plan *plan)
{
    const int64_t wanted = plan->threads == 1 ? 1 : plan->threads * TR_SCAN_TASKS_PER_THREAD;
    const int64_t tile_pieces = plan->tile_pieces * (plan->arrangement == TR_BY_SPANS ? plan->groups : 1);
    assert(tile_pieces > 0);
    const int64_t cheap = plan->pieces / (TR_WINDOWS_PER_TASK * tr_max(plan->middle.pieces, tile_pieces));
    int64_t cuts = tr_max(1, tr_min(tr_ceil_div(wanted, plan->strips), cheap));
    if (plan->strips * cuts < wanted && plan->strips % plan->threads)
        cuts = tr_round_up(cuts, plan->strips < plan->threads ? plan->threads / plan->strips : 1);
    if (plan->strips * cuts < 2 * plan->threads && plan->strips * cuts % plan->threads)
        cuts *= 2;
    plan->cuts = tr_min(cuts, plan->pieces);
    plan->tasks = tr_min(wanted, plan->strips * plan->cuts);
    plan->threads = (int)tr_min(plan->threads, plan->tasks);
}

static void size_buffers(tr_window_plan *plan)
{
    const int64_t lanes = plan->groups * plan->strip_columns;
    const int64_t rows = tr_min(plan->series.length, plan->leaving_rows + plan->tile_pieces * plan->piece_rows);
    const int64_t alignment = TR_CACHE_LINE_BYTES;
    plan->tile_bytes = tr_round_up(tr_runs_bytes(lanes, rows), alignment);
    plan->runs_bytes = plan->arrangement == TR_BY_COLUMNS
                           ? 0
                           : tr_round_up(tr_runs_bytes(rows * plan->strip_columns, plan->groups), alignment);
    plan->middle.width = plan->arrangement == TR_BY_SPANS ? plan->strip_columns : lanes;
    plan->middle.batch = lanes * plan->tile_pieces;
    plan->middles_bytes = plan->middle.pieces ? tr_middles_bytes(plan->loops, plan->middle) : 0;
}

void tr_plan_windows(tr_window_plan *plan, const tr_scan_call *call, const tr_window *window)
{
    /* No window reaches further than the other end of the series. */
    const int64_t after = window->center ? (window->length - 1) / 2 : 0;
    plan->before = tr_min(window->length - 1 - after, call->problem.reduced_count - 1);
    plan->after = tr_min(after, call->problem.reduced_count - 1);
    plan->threads = tr_scan_threads(call, TR_WINDOW_WORK_BYTES, &plan->worth_waking);
    choose_loops(plan, call, window);
    choose_direct(plan, kind_of(call->request->op));
    cut_pieces(plan);
    arrange(plan);
    cut_tasks(plan);
    size_buffers(plan);
}
