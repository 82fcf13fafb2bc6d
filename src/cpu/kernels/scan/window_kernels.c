/* The loops of moving statistics, written once over a statistic. Each lane of a vector is a series of its own, or a
 * part of one, so no loop depends on how many lanes a vector has. scan_loops.h has a drawing of a window. */
#include "core/arithmetic.h"
#include "cpu/kernels/scan/window_summaries.h"

/* The leaving rows are a piece less one row, and the remainder of the window's length, which is less than a piece. */
enum { MAX_LEAVING_ROWS = 2 * TR_MAX_PIECE_ROWS };

/* A state and its count. Only a statistic that skips NaNs keeps the count here, as it then differs from lane to lane.
 */
typedef struct tally {
    state state;
    vec count;
} tally;

/* For each result, the tally of the middle and of the leaving rows that are in its window. */
typedef struct suffixes {
    vec first_plane[MAX_LEAVING_ROWS], second_plane[MAX_LEAVING_ROWS], count[MAX_LEAVING_ROWS];
} suffixes;

INLINE vec splat_float(double x, int bytes)
{
    return bytes == 4 ? (vec)((f32v){0} + (float)x) : (vec)((f64v){0} + x);
}

INLINE options options_of(const statistic *f, const tr_window_options *given)
{
    const int bytes = lane_bytes_of(f);
    return (options){splat_float(given->least_count, bytes), splat_float(given->ddof, 8),
                     vec_splat((uint64_t)given->flips << (8 * bytes - 1), bytes), given->divides, given->roots};
}

INLINE vec load_row(const statistic *f, const tr_present_rows *rows, int row)
{
    return load_elements(rows->data + (row - rows->first) * rows->stride, f->element_bytes, lane_bytes_of(f));
}

INLINE tally with_element(const statistic *f, tally t, vec element, centre from, const options *o)
{
    const int bytes = lane_bytes_of(f);
    t.state = f->accumulator->merge(t.state, f->term(f, element, from, o));
    if (f->skips_nan)
        t.count = vec_count(t.count, lanes_of_numbers(element, bytes), bytes);
    return t;
}

/* The outcome of looking for a shift. */
typedef struct search {
    vec shift;
    vec missing; /* all ones in the lanes that have none yet */
    vec passed;  /* the number of rows that each lane has looked at in vain */
} search;

INLINE vec mask_of_lanes(lane_set lanes)
{
    return vec_blend(lanes, ~(vec){0}, (vec){0}, 8);
}

/* Gives each lane that is missing a shift the first element that counts, from the top of the rows or from the bottom.
 */
INLINE search find_shifts(const statistic *f, search s, const tr_present_rows *rows, bool upwards)
{
    for (int i = 0; i < rows->end - rows->first; i++) {
        const vec element = load_row(f, rows, upwards ? rows->end - 1 - i : rows->first + i);
        const vec taken = f->skips_nan ? s.missing & mask_of_lanes(lanes_of_numbers(element, 8)) : s.missing;
        s.shift = vec_select(taken, element, s.shift);
        s.missing &= ~taken;
        s.passed = VEC_INT(s.passed, -, s.missing, 8);
        if (!vec_any(s.missing))
            break;
    }
    return s;
}

INLINE void store_suffix(const statistic *f, suffixes *all, int row, tally t)
{
    all->first_plane[row] = t.state.plane[0];
    if (f->accumulator->planes > 1)
        all->second_plane[row] = t.state.plane[1];
    if (f->skips_nan)
        all->count[row] = t.count;
}

INLINE state suffix_state(const statistic *f, const suffixes *all, int row)
{
    return (state){{all->first_plane[row], f->accumulator->planes > 1 ? all->second_plane[row] : (vec){0}}};
}

/* One column of vectors of one piece. */
typedef struct column {
    tr_present_rows leaving, entering;
    char *results;
    uintptr_t leaving_ahead, entering_ahead, results_ahead;
} column;

INLINE void merge_suffixes(const statistic *f, const tr_window_tile *tile, const column *c, summary middle,
                           const options *o, suffixes *all)
{
    const vec count = middle.count | count_bias(lane_bytes_of(f));
    tally own = {empty_state(f), count};
    tally whole = {middle.state, count};
    int row = tile->rows - 1;
    NOT_UNROLLED
    for (; row >= c->leaving.end; row--)
        store_suffix(f, all, row, whole);
    uintptr_t ahead = c->leaving_ahead;
    NOT_UNROLLED
    for (row = c->leaving.end - 1; row >= c->leaving.first; row--, ahead += (uintptr_t)tile->leaving_ahead.row_step) {
        if (tile->middles.data)
            prefetch_address(ahead);
        own = with_element(f, own, load_row(f, &c->leaving, row), middle.centre, o);
        whole = (tally){tile->middles.data ? f->accumulator->merge(own.state, middle.state) : own.state, own.count};
        store_suffix(f, all, row, whole);
    }
    NOT_UNROLLED
    for (; row >= 0; row--)
        store_suffix(f, all, row, whole);
}

/* A window with no element in its middle or its entering rows does not hold the shift that the later ones use. Those
 * are the first `rows` results of each lane, and they are measured from the last leaving element instead. */
INLINE void remeasure_suffixes(const statistic *f, const column *c, vec rows, const options *o, suffixes *all)
{
    const vec wanting = mask_of_lanes(lanes_greater(rows, (vec){0}, 8));
    const search found = find_shifts(f, (search){.missing = wanting}, &c->leaving, true);
    if (!vec_any(wanting & ~found.missing))
        return;
    tally own = {empty_state(f), {0}};
    for (int row = c->leaving.end - 1; row >= 0; row--) {
        if (row >= c->leaving.first)
            own = with_element(f, own, load_row(f, &c->leaving, row), (centre){.shift = found.shift}, o);
        const lane_set early = lanes_greater(rows, vec_splat((uint64_t)row, 8), 8);
        all->first_plane[row] = vec_choose(early, own.state.plane[0], all->first_plane[row], 8);
        all->second_plane[row] = vec_choose(early, own.state.plane[1], all->second_plane[row], 8);
    }
}

/* Without NaNs to skip, the number of leaving and entering rows in each window is the same in every lane. `step` is 0
 * if it is also the same in every window. */
typedef struct row_counts {
    char floats[TR_MAX_PIECE_ROWS * sizeof(double)];
    ptrdiff_t step;
} row_counts;

INLINE void count_rows(const statistic *f, const tr_window_tile *tile, row_counts *counts)
{
    const int bytes = lane_bytes_of(f);
    const bool constant = tile->leaving.first == 0 && tile->leaving.end >= tile->rows - 1 && //
                          tile->entering.end >= tile->rows;
    counts->step = constant ? 0 : bytes;
    for (int row = 0; row < (constant ? 1 : tile->rows); row++) {
        const int count = (int)(tr_max(0, tile->leaving.end - tr_max(row, tile->leaving.first)) +
                                tr_min(row + 1, tile->entering.end));
        memcpy(counts->floats + row * bytes, bytes == 4 ? (void *)&(float){(float)count} : (void *)&(double){count},
               (size_t)bytes);
    }
}

INLINE void slide_column(const statistic *f, const tr_window_tile *tile, const column *c, summary middle,
                         const row_counts *counts, const options *o, suffixes *all)
{
    const int bytes = lane_bytes_of(f);
    search found = {middle.centre.shift, f->centred ? ~mask_of_lanes(lanes_with_elements(middle)) : (vec){0}, {0}};
    if (f->centred && vec_any(found.missing))
        found = find_shifts(f, found, &c->entering, false);
    middle.centre.shift = found.shift;
    merge_suffixes(f, tile, c, middle, o, all);
    if (f->centred && vec_any(found.passed | found.missing))
        remeasure_suffixes(f, c, vec_select(found.missing, vec_splat(MAX_LEAVING_ROWS, 8), found.passed), o, all);

    const vec middle_count = count_as_float(middle.count | count_bias(bytes), bytes);
    tally prefix = {empty_state(f), {0}};
    uintptr_t entering_ahead = c->entering_ahead;
    uintptr_t results_ahead = c->results_ahead;
    NOT_UNROLLED
    for (int row = 0; row < tile->rows; row++) {
        prefetch_address(entering_ahead);
        prefetch_address(results_ahead);
        entering_ahead += (uintptr_t)tile->entering_ahead.row_step;
        results_ahead += (uintptr_t)tile->results_ahead.row_step;
        if (!UNLIKELY(row >= c->entering.end))
            prefix = with_element(f, prefix, load_row(f, &c->entering, row), middle.centre, o);
        const vec count =
            f->skips_nan
                ? count_as_float(VEC_INT(all->count[row], +, prefix.count, bytes), bytes)
                : VEC_FLOAT(middle_count, +, vec_load_repeated(counts->floats + row * counts->step, bytes), bytes);
        const vec result = f->finalize(f, f->accumulator->merge(suffix_state(f, all, row), prefix.state), count, o);
        const lane_set defined = lanes_at_least(count, o->least_count, bytes) & lanes_of_numbers(result, bytes);
        store_elements(c->results + row * tile->result_stride, nan_unless(defined, result, bytes), f->element_bytes,
                       bytes);
    }
}

/* Returns the first lane of a column of vectors. The last column overlaps the one before. */
INLINE int64_t first_lane(int64_t index, int64_t lanes, int64_t width)
{
    return tr_max(0, tr_min(index * lanes, width - lanes));
}

INLINE uintptr_t ahead_of(tr_ahead ahead, int64_t index, int64_t row)
{
    return ahead.address + (uintptr_t)(index * ahead.column_step + row * ahead.row_step);
}

INLINE void slide_columns(const statistic *f, const tr_window_tile *tile)
{
    const options o = options_of(f, tile->options);
    const int64_t lanes = VEC_BYTES / lane_bytes_of(f);
    suffixes all;
    row_counts counts;
    if (!f->skips_nan)
        count_rows(f, tile, &counts);
    for (int64_t index = 0; index * lanes < tile->width; index++) {
        const int64_t lane = first_lane(index, lanes, tile->width);
        const ptrdiff_t offset = lane * f->element_bytes;
        const summary middle = tile->middles.data ? load_summary(f, tile->middles.data + lane * lane_bytes_of(f),
                                                                 tile->middles.plane_stride)
                                                  : (summary){.state = empty_state(f)};
        for (int64_t row = 0; row < tile->pieces * tile->rows; row += tile->rows) {
            column c = {tile->leaving,
                        tile->entering,
                        tile->results + offset + row * tile->result_stride,
                        ahead_of(tile->leaving_ahead, index, row),
                        ahead_of(tile->entering_ahead, index, row),
                        ahead_of(tile->results_ahead, index, row)};
            c.leaving.data += offset + row * c.leaving.stride;
            c.entering.data += offset + row * c.entering.stride;
            c.entering.first = 0;
            slide_column(f, tile, &c, middle, &counts, &o, &all);
        }
    }
}

/* Short windows get a copy of the loops in which the lack of middles is a constant. */
INLINE void slide(const statistic *f, const tr_window_tile *given)
{
    tr_window_tile tile = *given;
    if (VEC_NATIVE && !tile.middles.data) {
        tile.middles.data = NULL;
        slide_columns(f, &tile);
    } else {
        slide_columns(f, &tile);
    }
}

/* The even and the odd rows are added apart, so that neither waits for the other. */
INLINE void summarize(const statistic *f, const tr_window_options *given, tr_present_rows rows, int64_t width,
                      tr_states to)
{
    const options o = options_of(f, given);
    const int bytes = lane_bytes_of(f);
    const int64_t lanes = VEC_BYTES / bytes;
    const char *data = rows.data;
    for (int64_t index = 0; index * lanes < width; index++) {
        const int64_t lane = first_lane(index, lanes, width);
        rows.data = data + lane * f->element_bytes;
        const centre from = {.shift = f->centred ? find_shifts(f, (search){.missing = ~(vec){0}}, &rows, false).shift
                                                 : (vec){0}};
        tally even = {empty_state(f), {0}};
        tally odd = even;
        int row = rows.first;
        if (row % 2 && row < rows.end)
            odd = with_element(f, odd, load_row(f, &rows, row++), from, &o);
        for (; row + 1 < rows.end; row += 2) {
            even = with_element(f, even, load_row(f, &rows, row), from, &o);
            odd = with_element(f, odd, load_row(f, &rows, row + 1), from, &o);
        }
        if (row < rows.end)
            even = with_element(f, even, load_row(f, &rows, row), from, &o);
        const vec count = f->skips_nan ? VEC_INT(even.count, +, odd.count, bytes)
                                       : vec_splat((uint64_t)(rows.end - rows.first), bytes);
        const summary s = {f->accumulator->merge(even.state, odd.state), count, from};
        store_summary(f, to.data + lane * bytes, to.plane_stride, f->centred ? centred_on_mean(s) : s);
    }
}

INLINE void merge_arrays(const statistic *f, const tr_window_options *given, tr_states earlier, tr_states later,
                         tr_states to, int64_t count)
{
    const options o = options_of(f, given);
    for (ptrdiff_t at = 0; at < count * lane_bytes_of(f); at += VEC_BYTES)
        store_summary(f, to.data + at, to.plane_stride,
                      merge_summaries(f, load_summary(f, earlier.data + at, earlier.plane_stride),
                                      load_summary(f, later.data + at, later.plane_stride), &o));
}

/* X(name, kind, type, skips NaNs, accumulator, term and result, bytes in an element) */
#define FLOAT_STATISTICS(X, name, skips)                                                                               \
    X(name##_sum_f32, SUM, F32, skips, add_f64, sum, 4)                                                                \
    X(name##_sum_f64, SUM, F64, skips, add_f64, sum, 8)                                                                \
    X(name##_variance_f32, VARIANCE, F32, skips, add_pair_f64, variance, 4)                                            \
    X(name##_variance_f64, VARIANCE, F64, skips, add_pair_f64, variance, 8)                                            \
    X(name##_extreme_f32, EXTREME, F32, skips, min_f32, extreme, 4)                                                    \
    X(name##_extreme_f64, EXTREME, F64, skips, min_f64, extreme, 8)
#define STATISTICS(X)                                                                                                  \
    FLOAT_STATISTICS(X, moving, false)                                                                                 \
    FLOAT_STATISTICS(X, moving_nan, true)                                                                              \
    X(moving_sum_i64, SUM, I64, false, add_pair_f64, sum, 8)                                                           \
    X(moving_variance_i64, VARIANCE, I64, false, add_pair_f64, variance, 8)

#define IS_CENTRED(kind) (TR_WINDOW_##kind == TR_WINDOW_VARIANCE)

#define DEFINE_STATISTIC(name, kind, type, skips, accumulator_name, arithmetic, bytes)                                 \
    static const statistic name = {&accumulator_##accumulator_name,                                                    \
                                   arithmetic##_term,                                                                  \
                                   arithmetic##_result,                                                                \
                                   IS_CENTRED(kind),                                                                   \
                                   bytes,                                                                              \
                                   TR_SCAN_##type == TR_SCAN_I64,                                                      \
                                   skips};                                                                             \
    static void slide_##name(const tr_window_tile *tile)                                                               \
    {                                                                                                                  \
        slide(&(name), tile);                                                                                          \
    }                                                                                                                  \
    static void summarize_##name(const tr_window_options *o, const tr_present_rows *rows, int64_t width, tr_states to) \
    {                                                                                                                  \
        summarize(&(name), o, *rows, width, to);                                                                       \
    }                                                                                                                  \
    static void merge_##name(const tr_window_options *o, const tr_states *earlier, const tr_states *later,             \
                             const tr_states *to, int64_t count)                                                       \
    {                                                                                                                  \
        merge_arrays(&(name), o, *earlier, *later, *to, count);                                                        \
    }                                                                                                                  \
    static const tr_window_loops loops_##name = {LANE_BYTES_OF_##accumulator_name,                                     \
                                                 PLANES_OF_##accumulator_name + 1 + IS_CENTRED(kind), slide_##name,    \
                                                 summarize_##name, merge_##name};
STATISTICS(DEFINE_STATISTIC)

#define TABLE_ENTRY(name, kind, type, skips, ...) [TR_WINDOW_##kind][TR_SCAN_##type][skips] = &loops_##name,
tr_window_table ISA_NAME(tr_windows) = {STATISTICS(TABLE_ENTRY)};
