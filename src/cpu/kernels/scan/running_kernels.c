/* The loops of running totals. A series is cut into segments, those into stretches, and those into quads. A result is
 *
 *     carry + (earlier stretches of its segment + (earlier quads of its stretch + its quad so far))
 *
 * Each of those sums is exactly the last that the next parenthesis gave, so adding 0 never changes a result, and adding
 * more never lowers it. In float64 the first two each keep their rounding errors in a second number. Narrower floats
 * are added in float64, and like integers they need neither those errors nor stretches. */
#include "core/arithmetic.h"
#include "cpu/kernels/scan/scan_table.h"

#define LANES (VEC_BYTES / 8)

typedef struct adder {
    const accumulator *accumulator;
    int element_bytes;
    bool keeps_errors, skips_nan;
} adder;

/* A sum, and what was lost in rounding it. */
typedef struct pair {
    vec high, low;
} pair;

typedef struct running {
    pair carry, segment;
    vec stretch;
} running;

INLINE vec add(const adder *f, vec a, vec b)
{
    return f->accumulator->merge(plain(a), plain(b)).plane[0];
}

INLINE vec load_terms(const adder *f, const char *p)
{
    const vec v = load_elements(p, f->element_bytes, 8);
    return f->skips_nan ? counted(v, 8).plane[0] : v;
}

/* Adds a total to a pair. The error of the addition is found exactly, as Knuth showed; beside an infinity it is 0. */
INLINE pair advanced(const adder *f, pair p, vec total)
{
    if (!f->keeps_errors)
        return (pair){add(f, p.high, total), {0}};
    const f64v a = (f64v)p.high;
    const f64v b = (f64v)add(f, p.low, total);
    const f64v sum = a + b;
    const f64v b_taken = sum - a;
    return (pair){(vec)sum, counted((vec)((a - (sum - b_taken)) + (b - b_taken)), 8).plane[0]};
}

INLINE void end_stretch(const adder *f, running *r)
{
    if (!f->keeps_errors)
        return;
    r->segment = advanced(f, r->segment, r->stretch);
    r->stretch = (vec){0};
}

INLINE void end_segment(const adder *f, running *r)
{
    *r = (running){.carry = advanced(f, r->carry, f->keeps_errors ? r->segment.high : r->stretch)};
}

/* Returns the result whose innermost parenthesis is `inner`. */
INLINE vec result_of(const adder *f, const running *r, vec inner)
{
    if (f->keeps_errors)
        inner = add(f, r->carry.low, add(f, r->segment.high, add(f, r->segment.low, inner)));
    const vec sum = add(f, r->carry.high, inner);
    return f->accumulator->traits & TR_ORDERED ? nan_unless(lanes_of_numbers(sum, 8), sum, 8) : sum;
}

/* Where a loop reads and writes. A vector that would pass `end` or `output_end` goes through a copy. */
typedef struct cursor {
    const char *input, *end;
    char *output, *output_end;
} cursor;

INLINE vec load_terms_before(const adder *f, const char *p, const char *end)
{
    if (UNLIKELY(end - p < LANES * f->element_bytes)) {
        char padded[VEC_BYTES] = {0};
        memcpy(padded, p, (size_t)(end - p));
        return load_terms(f, padded);
    }
    return load_terms(f, p);
}

INLINE void store_results_before(const adder *f, char *p, const char *end, vec results)
{
    if (UNLIKELY(end - p < LANES * f->element_bytes)) {
        char padded[VEC_BYTES];
        store_elements(padded, results, f->element_bytes, 8);
        memcpy(p, padded, (size_t)(end - p));
        return;
    }
    store_elements(p, results, f->element_bytes, 8);
}

/* Along a series, a step is a quad or a vector, whichever is longer. */
enum { STEP_VECTORS = LANES < TR_QUAD_LENGTH ? TR_QUAD_LENGTH / LANES : 1, STEP = STEP_VECTORS * LANES };

/* Turns the terms of a step into their innermost parentheses. The quad a b c d gives a, a + b, (a + b) + c and
 * (a + b) + (c + d). Every lane of `stretch` is the same. */
INLINE void scan_step(const adder *f, vec *v, vec *stretch)
{
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++)
        v[i] = add(f, vec_raise_even_lanes(v[i]), v[i]);
#if VEC_BYTES == 16
    v[1] = add(f, vec_repeat_lane(v[0], 1), v[1]);
#else
    v[0] = add(f, vec_raise_second_lane(v[0]), v[0]);
#endif
    const vec middle = LANES > TR_QUAD_LENGTH ? add(f, *stretch, vec_repeat_lane(v[0], 3)) : *stretch;
    const vec before = LANES > TR_QUAD_LENGTH ? vec_select(vec_first_bytes(32), *stretch, middle) : *stretch;
    *stretch = add(f, middle, vec_repeat_lane(v[STEP_VECTORS - 1], LANES - 1));
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++)
        v[i] = add(f, before, v[i]);
}

/* Takes `count` elements from `at` on. If that is less than a step, the spare results fall on those of the next series,
 * which overwrites them. */
INLINE void take_step(const adder *f, const cursor *c, ptrdiff_t at, int64_t count, bool whole, running *r)
{
    const ptrdiff_t bytes = LANES * f->element_bytes;
    vec v[STEP_VECTORS] = {{0}};
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        if (whole)
            v[i] = load_terms(f, c->input + at + i * bytes);
        else if (count > i * LANES)
            v[i] = load_terms_before(f, c->input + at + i * bytes, c->end) &
                   vec_first_bytes(8 * tr_min(LANES, count - i * LANES));
    }
    scan_step(f, v, &r->stretch);
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        if (c->output && whole)
            store_elements(c->output + at + i * bytes, result_of(f, r, v[i]), f->element_bytes, 8);
        else if (c->output && count > i * LANES)
            store_results_before(f, c->output + at + i * bytes, c->output_end, result_of(f, r, v[i]));
    }
}

INLINE void prefetch_both(const cursor *c, const tr_running_tile *tile, ptrdiff_t input_offset, ptrdiff_t output_offset)
{
    prefetch_address((uintptr_t)c->input + (uintptr_t)(input_offset + tile->input_ahead));
    if (c->output)
        prefetch_address((uintptr_t)c->output + (uintptr_t)(output_offset + tile->output_ahead));
}

INLINE void along_series(const adder *f, const tr_running_tile *tile, const cursor *c, int64_t first, running *r)
{
    const ptrdiff_t size = f->element_bytes;
    int64_t done = 0;
    while (done + TR_STRETCH_LENGTH <= tile->rows) {
        const ptrdiff_t at = (first + done) * size;
        UNROLLED
        for (ptrdiff_t i = 0; i < TR_STRETCH_LENGTH * size; i += STEP * size) {
            if (i % TR_CACHE_LINE_BYTES == 0)
                prefetch_both(c, tile, at + i, at + i);
            take_step(f, c, at + i, STEP, true, r);
        }
        end_stretch(f, r);
        done += TR_STRETCH_LENGTH;
        if (done % TR_SEGMENT_LENGTH == 0)
            end_segment(f, r);
    }
    NOT_UNROLLED
    for (; done < tile->rows; done += STEP) {
        prefetch_both(c, tile, (first + done) * size, (first + done) * size);
        take_step(f, c, (first + done) * size, tile->rows - done, false, r);
    }
}

/* Ends the stretch and the segment that are still open after `length` elements. */
INLINE void end_series(const adder *f, running *r, int64_t length)
{
    if (length % TR_STRETCH_LENGTH)
        end_stretch(f, r);
    if (length % TR_SEGMENT_LENGTH)
        end_segment(f, r);
}

INLINE void along(const adder *f, tr_running_tile tile, bool writes)
{
    const ptrdiff_t bytes = tile.blocks * tile.rows * f->element_bytes;
    const cursor c = {tile.input, tile.input + bytes, writes ? tile.output : NULL, writes ? tile.output + bytes : NULL};
    for (int64_t series = 0; series < tile.blocks; series++) {
        running r = {.stretch = {0}};
        char *high = tile.states.data ? tile.states.data + 8 * series : NULL;
        if (high)
            r.carry = (pair){vec_load_repeated(high, 8), vec_load_repeated(high + tile.states.plane_stride, 8)};
        along_series(f, &tile, &c, series * tile.rows, &r);
        if (!high)
            continue;
        end_series(f, &r, tile.rows);
        memcpy(high, &(long long){r.carry.high[0]}, 8);
        memcpy(high + tile.states.plane_stride, &(long long){r.carry.low[0]}, 8);
    }
}

INLINE running load_running(const adder *f, tr_states states, int64_t column)
{
    running r = {.stretch = {0}};
    if (!states.data)
        return r;
    const char *p = states.data + 8 * column;
    r.carry.high = vec_load(p + TR_CARRY_HIGH * states.plane_stride);
    r.stretch = vec_load(p + TR_STRETCH_SUM * states.plane_stride);
    if (f->keeps_errors) {
        r.carry.low = vec_load(p + TR_CARRY_LOW * states.plane_stride);
        r.segment = (pair){vec_load(p + TR_SEGMENT_HIGH * states.plane_stride),
                           vec_load(p + TR_SEGMENT_LOW * states.plane_stride)};
    }
    return r;
}

INLINE void store_running(const adder *f, tr_states states, int64_t column, const running *r)
{
    char *p = states.data + 8 * column;
    vec_store(p + TR_CARRY_HIGH * states.plane_stride, r->carry.high);
    vec_store(p + TR_STRETCH_SUM * states.plane_stride, r->stretch);
    if (f->keeps_errors) {
        vec_store(p + TR_CARRY_LOW * states.plane_stride, r->carry.low);
        vec_store(p + TR_SEGMENT_HIGH * states.plane_stride, r->segment.high);
        vec_store(p + TR_SEGMENT_LOW * states.plane_stride, r->segment.low);
    }
}

/* Takes `count` rows from `row` on. In rows that are narrower than a vector, the spare results fall on those of later
 * rows, which overwrite them. */
INLINE void take_quad(const adder *f, const tr_running_tile *tile, const cursor *c, int64_t row, int64_t count,
                      bool whole, running *r)
{
    vec v[TR_QUAD_LENGTH] = {{0}};
    UNROLLED
    for (int i = 0; i < TR_QUAD_LENGTH; i++) {
        const ptrdiff_t at = (row + i) * tile->input_stride;
        if (i >= count)
            continue;
        prefetch_both(c, tile, at, (row + i) * tile->output_stride);
        v[i] = whole ? load_terms(f, c->input + at) : load_terms_before(f, c->input + at, c->end);
    }
    v[1] = add(f, v[0], v[1]);
    v[3] = add(f, v[1], add(f, v[2], v[3]));
    v[2] = add(f, v[1], v[2]);
    UNROLLED
    for (int i = 0; i < TR_QUAD_LENGTH; i++) {
        const ptrdiff_t at = (row + i) * tile->output_stride;
        v[i] = add(f, r->stretch, v[i]);
        if (c->output && whole)
            store_elements(c->output + at, result_of(f, r, v[i]), f->element_bytes, 8);
        else if (c->output && i < count)
            store_results_before(f, c->output + at, c->output_end, result_of(f, r, v[i]));
    }
    r->stretch = v[TR_QUAD_LENGTH - 1];
    const int64_t length = tile->position + row + count;
    if (length % TR_STRETCH_LENGTH == 0)
        end_stretch(f, r);
    if (length % TR_SEGMENT_LENGTH == 0)
        end_segment(f, r);
}

/* Takes one column of vectors down a block. A vector can be read from any of its first `safe_rows` rows. */
INLINE void down_column(const adder *f, const tr_running_tile *tile, cursor c, int64_t column, int64_t safe_rows,
                        running r)
{
    c.input += column * f->element_bytes;
    if (c.output)
        c.output += column * f->element_bytes;
    int64_t row = 0;
    for (; row + TR_QUAD_LENGTH <= safe_rows; row += TR_QUAD_LENGTH)
        take_quad(f, tile, &c, row, TR_QUAD_LENGTH, true, &r);
    for (; row < tile->rows; row += TR_QUAD_LENGTH)
        take_quad(f, tile, &c, row, tr_min(TR_QUAD_LENGTH, tile->rows - row), false, &r);
    if (!tile->states.data)
        return;
    if (tile->ends)
        end_series(f, &r, tile->position + tile->rows);
    store_running(f, tile->states, column, &r);
}

/* The last column of vectors overlaps the one before, so its states are read before that one changes them. */
INLINE void across(const adder *f, tr_running_tile tile, bool writes)
{
    const int64_t rows = tile.blocks * tile.rows;
    const ptrdiff_t row_bytes = tile.columns * f->element_bytes;
    const int64_t last = tr_max(0, tile.columns - LANES);
    const int64_t unsafe_rows = tile.columns < LANES ? (LANES - 1) / (int)tile.columns : 0;
    for (int64_t row = 0; row < rows; row += tile.rows) {
        const cursor c = {tile.input + row * tile.input_stride, tile.input + (rows - 1) * tile.input_stride + row_bytes,
                          writes ? tile.output + row * tile.output_stride : NULL,
                          writes ? tile.output + (rows - 1) * tile.output_stride + row_bytes : NULL};
        const int64_t safe_rows = tr_min(tile.rows, rows - row - unsafe_rows);
        const running final = load_running(f, tile.states, last);
        for (int64_t column = 0; column < tile.columns; column += LANES)
            down_column(f, &tile, c, tr_min(column, last), safe_rows,
                        column < last ? load_running(f, tile.states, column) : final);
    }
}

INLINE void advance(const adder *f, tr_states carries, tr_states totals, int64_t segments, int64_t count)
{
    for (ptrdiff_t at = 0; at < 8 * count; at += VEC_BYTES) {
        char *high = carries.data + at;
        pair p = {vec_load(high), vec_load(high + carries.plane_stride)};
        for (int64_t segment = 0; segment < segments; segment++)
            p = advanced(f, p, vec_load(totals.data + segment * totals.plane_stride + at));
        vec_store(high, p.high);
        vec_store(high + carries.plane_stride, p.low);
    }
}

/* X(name, type, skips NaNs, accumulator, bytes in an element) */
#define ADDERS(X)                                                                                                      \
    X(cumsum_f32, F32, false, add_f64, 4)                                                                              \
    X(cumsum_f64, F64, false, add_f64, 8)                                                                              \
    X(cumsum_i64, I64, false, add_i64, 8)                                                                              \
    X(nancumsum_f32, F32, true, add_f64, 4)                                                                            \
    X(nancumsum_f64, F64, true, add_f64, 8)

#define DEFINE_LOOP(loop, name)                                                                                        \
    static void loop##_##name(const tr_running_tile *tile)                                                             \
    {                                                                                                                  \
        if (tile->output)                                                                                              \
            loop(&(name), *tile, true);                                                                                \
        else                                                                                                           \
            loop(&(name), *tile, false);                                                                               \
    }

#define DEFINE_ADDER(name, type, skips, accumulator_name, bytes)                                                       \
    static const adder name = {&accumulator_##accumulator_name, bytes, TR_SCAN_##type == TR_SCAN_F64, skips};          \
    DEFINE_LOOP(along, name)                                                                                           \
    DEFINE_LOOP(across, name)                                                                                          \
    static void advance_##name(tr_states carries, tr_states totals, int64_t segments, int64_t count)                   \
    {                                                                                                                  \
        advance(&(name), carries, totals, segments, count);                                                            \
    }                                                                                                                  \
    static const tr_running_loops loops_##name = {along_##name, across_##name, advance_##name};
ADDERS(DEFINE_ADDER)

#define TABLE_ENTRY(name, type, skips, ...) [TR_SCAN_##type][skips] = &loops_##name,
tr_running_table ISA_NAME(tr_running) = {ADDERS(TABLE_ENTRY)};
