/* The loops of moving statistics, written once over a statistic. Each lane of a vector is a series of its own, or a
 * part of one, so no loop depends on how many lanes a vector has. scan_loops.h has a drawing of a window. */
#include "core/arithmetic.h"
#include "cpu/kernels/scan/window_summaries.h"

/* The leaving rows are a piece less one row, and what whole pieces leave over of the window. */
enum { MAX_LEAVING_ROWS = TR_MAX_PIECE_BYTES / 4 + TR_MIN_PIECE_ROWS };

/* The loops go down a column of one or two vectors. A second one fills the waits for the first, and shares the cost of
 * the loop. A variance gains nothing by it, as it waits for its divisions, and nor do vectors of a whole cache line. */
enum { MOST_VECTORS = 2 };
#define VECTORS(centred) ((centred) || !VEC_NATIVE || VEC_BYTES == TR_CACHE_LINE_BYTES ? 1 : MOST_VECTORS)
#define EACH_VECTOR(v)                                                                                                 \
    UNROLLED                                                                                                           \
    for (int v = 0; (v) < MOST_VECTORS; (v)++) /* NOLINT(bugprone-macro-parentheses): a declaration */                 \
        if ((v) < VECTORS(f->centred))

/* A value and its count. Only a statistic that skips NaNs keeps the count here, as it then differs from lane to lane.
 */
typedef struct tally {
    value value;
    vec count;
} tally;

/* For each result, the tallies of the middle and of the leaving rows that are in its window. Those of a row lie side by
 * side, without the planes that the statistic does not use. */
typedef struct suffixes {
    vec planes[MAX_LEAVING_ROWS * (VECTORS(false) == 1 ? 3 : 3 * MOST_VECTORS)];
} suffixes;

INLINE int tally_planes(const statistic *f)
{
    return f->accumulator->planes + f->skips_nan;
}

INLINE vec *suffix_at(const statistic *f, suffixes *all, int64_t row, int v)
{
    return all->planes + (row * VECTORS(f->centred) + v) * tally_planes(f);
}

INLINE void store_tally(const statistic *f, vec *p, tally t)
{
    p[0] = t.value.first;
    if (f->accumulator->planes > 1)
        p[1] = t.value.second;
    if (f->skips_nan)
        p[f->accumulator->planes] = t.count;
}

INLINE tally load_tally(const statistic *f, const vec *p)
{
    return (tally){{p[0], f->accumulator->planes > 1 ? p[1] : (vec){0}},
                   f->skips_nan ? p[f->accumulator->planes] : (vec){0}};
}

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

INLINE ptrdiff_t offset_of_vector(const statistic *f, int v)
{
    return v * (VEC_BYTES / lane_bytes_of(f)) * f->element_bytes;
}

INLINE vec load_vector(const statistic *f, const char *row, int v)
{
    return load_elements(row + offset_of_vector(f, v), f->element_bytes, lane_bytes_of(f));
}

INLINE const char *row_at(const tr_present_rows *rows, int64_t row)
{
    return rows->data + (row - rows->first) * rows->stride;
}

INLINE tally with_element(const statistic *f, tally t, vec element, centre from, const options *o)
{
    const int bytes = lane_bytes_of(f);
    t.value = merged(f, t.value, f->term(f, element, from, o));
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

INLINE search look_at(const statistic *f, search s, const char *row)
{
    const vec element = load_vector(f, row, 0);
    const vec still = f->skips_nan ? s.missing & ~mask_of_lanes(lanes_of_numbers(element, 8)) : (vec){0};
    return (search){vec_select(s.missing, element, s.shift), still, VEC_INT(s.passed, -, still, 8)};
}

/* Gives each lane that is missing a shift the first element that counts, from the top of the rows or from the bottom.
 */
INLINE search find_shifts(const statistic *f, search s, const tr_present_rows *rows, bool upwards)
{
    for (int i = 0; i < rows->end - rows->first && vec_any(s.missing); i++)
        s = look_at(f, s, row_at(rows, upwards ? rows->end - 1 - i : rows->first + i));
    return s;
}

/* One piece of a column of vectors. */
typedef struct column {
    tr_present_rows leaving, entering;
    char *results;
    size full; /* that of a window with all its elements */
    uintptr_t leaving_ahead, entering_ahead, results_ahead;
} column;

/* An extreme starts from the middle. A sum takes it last, since its small terms would each be rounded to that. */
INLINE void merge_suffixes(const statistic *f, const tr_window_tile *tile, column *c, const summary *middles,
                           bool is_whole, const options *o, suffixes *all)
{
    const bool is_exact = f->accumulator->traits & TR_FLOAT_EXTREME;
    tally own[MOST_VECTORS];
    EACH_VECTOR (v) {
        own[v] = (tally){middles[v].value, middles[v].count | count_bias(lane_bytes_of(f))};
        store_tally(f, suffix_at(f, all, c->leaving.end, v), own[v]);
        own[v].value = is_exact ? own[v].value : empty_value(f);
    }
    const size_t row_bytes = sizeof(vec) * (size_t)(VECTORS(f->centred) * tally_planes(f));
    for (int row = c->leaving.end + 1; !is_whole && row < tile->rows; row++)
        memcpy(suffix_at(f, all, row, 0), suffix_at(f, all, c->leaving.end, 0), row_bytes);
    NOT_UNROLLED
    for (int64_t row = c->leaving.end - 1; row >= c->leaving.first; row--) {
        prefetch_on(&c->leaving_ahead, tile->leaving_ahead.row_step);
        EACH_VECTOR (v) {
            own[v] = with_element(f, own[v], load_vector(f, row_at(&c->leaving, row), v), middles[v].centre, o);
            const value whole = is_exact ? own[v].value : merged(f, own[v].value, middles[v].value);
            store_tally(f, suffix_at(f, all, row, v), (tally){whole, own[v].count});
        }
    }
    for (int row = 0; !is_whole && row < c->leaving.first; row++)
        EACH_VECTOR (v) {
            store_tally(f, suffix_at(f, all, row, v), load_tally(f, suffix_at(f, all, c->leaving.first, v)));
        }
}

/* A window with no element in its middle or its entering rows does not hold the shift that the later ones use. Those
 * are the first `rows` results of each lane, and they are measured from the last leaving element instead. */
INLINE void remeasure_suffixes(const statistic *f, const column *c, vec rows, const options *o, suffixes *all)
{
    const vec wanting = mask_of_lanes(lanes_greater(rows, (vec){0}, 8));
    const search found = find_shifts(f, (search){.missing = wanting}, &c->leaving, true);
    if (!vec_any(wanting & ~found.missing))
        return;
    tally own = {empty_value(f), {0}};
    for (int row = c->leaving.end - 1; row >= 0; row--) {
        if (row >= c->leaving.first)
            own = with_element(f, own, load_vector(f, row_at(&c->leaving, row), 0), (centre){.shift = found.shift}, o);
        const lane_set early = lanes_greater(rows, vec_splat((uint64_t)row, 8), 8);
        vec *planes = suffix_at(f, all, row, 0);
        planes[0] = vec_choose(early, own.value.first, planes[0], 8);
        planes[1] = vec_choose(early, own.value.second, planes[1], 8);
    }
}

/* Returns how many leaving and entering rows are in the window of a result. */
INLINE int rows_in_window(const column *c, int row)
{
    return (int)(tr_max(0, c->leaving.end - tr_max(row, c->leaving.first)) + tr_min(row + 1, c->entering.end));
}

/* `count` has its bias. */
INLINE size size_of(const statistic *f, vec count, const options *o)
{
    const vec elements = count_as_float(count, lane_bytes_of(f));
    return (size){elements, f->divisor(f, elements, o), lanes_at_least(elements, o->least_count, lane_bytes_of(f))};
}

INLINE vec biased_count(const statistic *f, int64_t count)
{
    return count_bias(lane_bytes_of(f)) | vec_splat((uint64_t)count, lane_bytes_of(f));
}

INLINE void store_result(const statistic *f, char *row, int v, value whole, size n, const options *o)
{
    const int bytes = lane_bytes_of(f);
    const vec result = f->finalize(f, whole, n, o);
    const lane_set defined = n.suffices & lanes_of_numbers(result, bytes);
    store_elements(row + offset_of_vector(f, v), nan_unless(defined, result, bytes), f->element_bytes, bytes);
}

INLINE void write_results(const statistic *f, const tr_window_tile *tile, column *c, const summary *middles,
                          bool is_whole, const options *o, suffixes *all)
{
    const int bytes = lane_bytes_of(f);
    tally prefixes[MOST_VECTORS];
    EACH_VECTOR (v) {
        prefixes[v] = (tally){empty_value(f), {0}};
    }
    NOT_UNROLLED
    for (int64_t row = 0; row < tile->rows; row++) {
        prefetch_on(&c->entering_ahead, tile->entering_ahead.row_step);
        prefetch_on(&c->results_ahead, tile->results_ahead.row_step);
        const vec rows = vec_splat((uint64_t)rows_in_window(c, (int)row), bytes);
        EACH_VECTOR (v) {
            if (is_whole || row < c->entering.end)
                prefixes[v] =
                    with_element(f, prefixes[v], load_vector(f, row_at(&c->entering, row), v), middles[v].centre, o);
            const tally suffix = load_tally(f, suffix_at(f, all, row, v));
            const vec count = f->skips_nan ? VEC_INT(suffix.count, +, prefixes[v].count, bytes)
                                           : VEC_INT(middles[v].count | count_bias(bytes), +, rows, bytes);
            store_result(f, c->results + row * tile->result_stride, v, merged(f, suffix.value, prefixes[v].value),
                         is_whole && !f->skips_nan ? c->full : size_of(f, count, o), o);
        }
    }
}

/* The shift of a variance is that of its middle, or else its first entering element. */
INLINE void slide_piece(const statistic *f, const tr_window_tile *tile, column *c, const summary *given, bool is_whole,
                        const options *o, suffixes *all)
{
    if (!f->centred) {
        merge_suffixes(f, tile, c, given, is_whole, o, all);
        write_results(f, tile, c, given, is_whole, o, all);
        return;
    }
    const search start = {given->centre.shift, ~mask_of_lanes(lanes_with_elements(*given)), {0}};
    search found = is_whole || c->entering.end > 0 ? look_at(f, start, c->entering.data) : start;
    const bool is_late = (f->skips_nan || !is_whole) && vec_any(found.missing);
    if (UNLIKELY(is_late))
        found = find_shifts(f, start, &c->entering, false);
    const summary middle = {{given->value.first, {0}}, given->count, {found.shift, given->centre.offset}};
    merge_suffixes(f, tile, c, &middle, is_whole, o, all);
    if (UNLIKELY(is_late))
        remeasure_suffixes(f, c, vec_select(found.missing, vec_splat(MAX_LEAVING_ROWS, 8), found.passed), o, all);
    write_results(f, tile, c, &middle, is_whole, o, all);
}

INLINE int64_t lanes_in_column(const statistic *f)
{
    return VECTORS(f->centred) * VEC_BYTES / lane_bytes_of(f);
}

/* Returns the first lane of a column of vectors. The last column overlaps the one before. */
INLINE int64_t first_lane(const statistic *f, int64_t index, int64_t width)
{
    return tr_max(0, tr_min(index * lanes_in_column(f), width - lanes_in_column(f)));
}

INLINE uintptr_t ahead_of(tr_ahead ahead, int64_t index)
{
    return ahead.address + (uintptr_t)(index * ahead.column_step);
}

/* With `is_whole`, no window of the tile is cut short by an end of its series. */
INLINE void slide_columns(const statistic *f, const tr_window_tile tile, bool is_whole, suffixes *all)
{
    const options o = options_of(f, tile.options);
    const size full = size_of(f, biased_count(f, tile.options->full_count), &o);
    for (int64_t index = 0; index * lanes_in_column(f) < tile.width; index++) {
        const int64_t lane = first_lane(f, index, tile.width);
        summary middles[MOST_VECTORS] = {{.value = empty_value(f)}, {.value = empty_value(f)}};
        for (int64_t piece = 0, row = 0; piece < tile.pieces; piece++, row += tile.rows) {
            EACH_VECTOR (v) {
                const ptrdiff_t at = (piece * tile.width + lane) * lane_bytes_of(f) + v * VEC_BYTES;
                if (tile.middles.data)
                    middles[v] = load_summary(f, tile.middles.data + at, tile.middles.plane_stride);
            }
            const ptrdiff_t offset = lane * f->element_bytes;
            const ptrdiff_t input_offset = offset + row * tile.entering.stride;
            const ptrdiff_t leaving_offset = offset + row * tile.leaving.stride;
            column c = {{tile.leaving.data + leaving_offset, tile.leaving.stride, is_whole ? 0 : tile.leaving.first,
                         tile.leaving.end},
                        {tile.entering.data + input_offset, tile.entering.stride, 0, tile.entering.end},
                        tile.results + offset + row * tile.result_stride,
                        full,
                        ahead_of(tile.leaving_ahead, index) + (uintptr_t)(row * tile.leaving_ahead.row_step),
                        ahead_of(tile.entering_ahead, index) + (uintptr_t)(row * tile.entering_ahead.row_step),
                        ahead_of(tile.results_ahead, index) + (uintptr_t)(row * tile.results_ahead.row_step)};
            slide_piece(f, &tile, &c, middles, is_whole, &o, all);
        }
    }
}

INLINE void slide(const statistic *f, const tr_window_tile *tile)
{
    suffixes all;
    if (VEC_NATIVE && tile->leaving.first == 0 && tile->leaving.end >= tile->rows - 1 &&
        tile->entering.end >= tile->rows)
        slide_columns(f, *tile, true, &all);
    else
        slide_columns(f, *tile, false, &all);
}

INLINE void with_row(const statistic *f, tally *tallies, const char *row, centre from, const options *o)
{
    EACH_VECTOR (v) {
        tallies[v] = with_element(f, tallies[v], load_vector(f, row, v), from, o);
    }
}

/* Returns the address of the row that is `back` before the last of a direct window. */
INLINE const char *direct_row(const tr_window_tile *tile, int64_t piece, int back)
{
    const tr_present_rows *leaving = &tile->leaving;
    if (back == 0 && tile->entering.end > 0)
        return tile->entering.data + piece * tile->entering.stride;
    return row_at(leaving, piece + tr_max(leaving->first, leaving->end - 1 - back + tile->entering.end));
}

/* The shortest windows cost least if each is added up by itself, from its last element back. Each has an element. */
INLINE void slide_directly(const statistic *f, const tr_window_tile tile)
{
    const options o = options_of(f, tile.options);
    const int count = tile.leaving.end - tile.leaving.first + tile.entering.end;
    const tally none = {empty_value(f), biased_count(f, 0)};
    const size full = size_of(f, biased_count(f, count), &o);
    const int longest =
        f->accumulator->traits & TR_FLOAT_EXTREME ? TR_LONGEST_DIRECT_EXTREME : TR_LONGEST_DIRECT_WINDOW;
    const ptrdiff_t step = lanes_in_column(f) * f->element_bytes;
    const ptrdiff_t last = tr_max(0, tile.width * f->element_bytes - step);
    for (int64_t piece = 0; piece < tile.pieces; piece++) {
        const char *rows[TR_LONGEST_DIRECT_EXTREME];
        UNROLLED
        for (int back = 0; back < longest; back++)
            rows[back] = direct_row(&tile, piece, back);
        char *results = tile.results + piece * tile.result_stride;
        uintptr_t input_ahead = tile.entering_ahead.address + (uintptr_t)(piece * tile.entering_ahead.row_step);
        uintptr_t results_ahead = tile.results_ahead.address + (uintptr_t)(piece * tile.results_ahead.row_step);
        for (ptrdiff_t at = 0;; at = tr_min(at + step, last)) {
            prefetch_on(&input_ahead, tile.entering_ahead.column_step);
            prefetch_on(&results_ahead, tile.results_ahead.column_step);
            tally whole[MOST_VECTORS] = {none, none};
            UNROLLED
            for (int back = 0; back < longest; back++) {
                if (back > 0 && back >= count)
                    break;
                with_row(f, whole, rows[back] + at, (centre){.shift = {0}}, &o);
            }
            EACH_VECTOR (v) {
                store_result(f, results + at, v, whole[v].value, f->skips_nan ? size_of(f, whole[v].count, &o) : full,
                             &o);
            }
            if (at == last)
                break;
        }
    }
}

/* The even and the odd rows are added apart, so that neither waits for the other. */
INLINE void summarize(const statistic *f, const tr_window_options *given, tr_present_rows rows, int64_t width,
                      tr_states to)
{
    const options o = options_of(f, given);
    const int bytes = lane_bytes_of(f);
    const char *data = rows.data;
    for (int64_t index = 0; index * lanes_in_column(f) < width; index++) {
        const int64_t lane = first_lane(f, index, width);
        rows.data = data + lane * f->element_bytes;
        centre from = {.shift = {0}};
        if (f->centred) {
            const search found = find_shifts(f, (search){.missing = ~(vec){0}}, &rows, false);
            from.shift = found.shift & ~found.missing;
        }
        tally even[MOST_VECTORS];
        tally odd[MOST_VECTORS];
        EACH_VECTOR (v) {
            even[v] = odd[v] = (tally){empty_value(f), {0}};
        }
        int64_t row = rows.first;
        if (row % 2 && row < rows.end)
            with_row(f, odd, row_at(&rows, row++), from, &o);
        for (; row + 1 < rows.end; row += 2) {
            with_row(f, even, row_at(&rows, row), from, &o);
            with_row(f, odd, row_at(&rows, row + 1), from, &o);
        }
        if (row < rows.end)
            with_row(f, even, row_at(&rows, row), from, &o);
        EACH_VECTOR (v) {
            const vec count = f->skips_nan ? VEC_INT(even[v].count, +, odd[v].count, bytes)
                                           : vec_splat((uint64_t)(rows.end - rows.first), bytes);
            const summary s = {merged(f, even[v].value, odd[v].value), count, from};
            store_summary(f, to.data + lane * bytes + v * VEC_BYTES, to.plane_stride,
                          f->centred ? centred_on_mean(s) : s);
        }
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

/* X(name, kind, type, skips NaNs, accumulator, arithmetic, bytes in an element) */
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
                                   arithmetic##_divisor,                                                               \
                                   arithmetic##_result,                                                                \
                                   IS_CENTRED(kind),                                                                   \
                                   bytes,                                                                              \
                                   TR_SCAN_##type == TR_SCAN_I64,                                                      \
                                   skips};                                                                             \
    static void slide_##name(const tr_window_tile *tile)                                                               \
    {                                                                                                                  \
        slide(&(name), tile);                                                                                          \
    }                                                                                                                  \
    static void slide_directly_##name(const tr_window_tile *tile)                                                      \
    {                                                                                                                  \
        slide_directly(&(name), *tile);                                                                                \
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
                                                 VECTORS(IS_CENTRED(kind)) * VEC_BYTES /                               \
                                                     LANE_BYTES_OF_##accumulator_name,                                 \
                                                 PLANES_OF_##accumulator_name + 1 + IS_CENTRED(kind),                  \
                                                 slide_##name,                                                         \
                                                 IS_CENTRED(kind) ? NULL : slide_directly_##name,                      \
                                                 summarize_##name,                                                     \
                                                 merge_##name};
STATISTICS(DEFINE_STATISTIC)

#define TABLE_ENTRY(name, kind, type, skips, ...) [TR_WINDOW_##kind][TR_SCAN_##type][skips] = &loops_##name,
tr_window_table ISA_NAME(tr_windows) = {STATISTICS(TABLE_ENTRY)};
