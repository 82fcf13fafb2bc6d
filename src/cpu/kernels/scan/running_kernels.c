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
    return add(f, r->carry.high, inner);
}

INLINE bool adds_floats(const adder *f)
{
    return f->accumulator->traits & TR_ORDERED;
}

INLINE vec tidied(const adder *f, vec results)
{
    return adds_floats(f) ? nan_unless(lanes_of_numbers(results, 8), results, 8) : results;
}

INLINE void prefetch_both(const tr_running_tile *tile, bool writes, int64_t row, int64_t column)
{
    const tr_ahead in = tile->input_ahead;
    const tr_ahead out = tile->output_ahead;
    prefetch_address(in.address + (uintptr_t)(row * in.row_step + column * in.column_step));
    if (writes)
        prefetch_address(out.address + (uintptr_t)(row * out.row_step + column * out.column_step));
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

/* Takes the step that starts at element `first`, as if all after the first `count` were 0. Returns its last vector. */
INLINE vec take_step(const adder *f, const tr_running_tile *tile, int64_t first, int64_t count, bool writes,
                     bool tidies, running *r)
{
    vec v[STEP_VECTORS];
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        v[i] = load_terms(f, tile->input + (first + i * LANES) * f->element_bytes);
        if (count < STEP)
            v[i] &= vec_first_bytes(8 * tr_max(0, tr_min(LANES, count - i * LANES)));
    }
    scan_step(f, v, &r->stretch);
    UNROLLED
    for (int i = 0; i < STEP_VECTORS; i++) {
        v[i] = result_of(f, r, v[i]);
        if (writes)
            store_elements(tile->output + (first + i * LANES) * f->element_bytes, tidies ? tidied(f, v[i]) : v[i],
                           f->element_bytes, 8);
    }
    return v[STEP_VECTORS - 1];
}

/* Once a total is NaN all the later ones are, so only a stretch that ends in one has any to tidy. */
INLINE void take_stretch(const adder *f, const tr_running_tile *tile, int64_t first, bool writes, running *r)
{
    vec last = {0};
    UNROLLED
    for (int i = 0; i < TR_STRETCH_LENGTH; i += STEP) {
        if (i * f->element_bytes % TR_CACHE_LINE_BYTES == 0)
            prefetch_both(tile, writes, first + i, 0);
        last = take_step(f, tile, first + i, STEP, writes, false, r);
    }
    end_stretch(f, r);
    if (!writes || !adds_floats(f) || !UNLIKELY(vec_any(VEC_FLOAT(last, !=, last, 8))))
        return;
    const int bytes = f->element_bytes;
    for (char *p = tile->output + first * bytes; p < tile->output + (first + TR_STRETCH_LENGTH) * bytes; p += VEC_BYTES)
        vec_store(p, nan_unless(lanes_of_numbers(vec_load(p), bytes), vec_load(p), bytes));
}

/* Takes the elements of a series from `done` on, which are fewer than a stretch. The spare results of the last step
 * fall on those of the next series, which overwrites them. Unless it `keeps_state`, that step also adds that series'
 * elements. */
INLINE void take_rest(const adder *f, const tr_running_tile *tile, int64_t first, int64_t done, bool writes,
                      bool keeps_state, running *r)
{
    NOT_UNROLLED
    for (; done < tile->rows; done += STEP) {
        prefetch_both(tile, writes, first + done, 0);
        take_step(f, tile, first + done, keeps_state ? tile->rows - done : STEP, writes, true, r);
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
    const int64_t count = tile.blocks * tile.rows;
    if (VEC_NATIVE && writes && !tile.states.data && tile.rows < TR_STRETCH_LENGTH) {
        for (int64_t first = 0; first < count; first += tile.rows)
            take_rest(f, &tile, first, 0, true, false, &(running){.stretch = {0}});
        return;
    }
    char *high = tile.states.data;
    for (int64_t first = 0; first < count; first += tile.rows) {
        running r = {.stretch = {0}};
        if (high)
            r.carry = (pair){vec_load_repeated(high, 8), vec_load_repeated(high + tile.states.plane_stride, 8)};
        int64_t done = 0;
        while (done + TR_STRETCH_LENGTH <= tile.rows) {
            take_stretch(f, &tile, first + done, writes, &r);
            done += TR_STRETCH_LENGTH;
            if (done % TR_SEGMENT_LENGTH == 0)
                end_segment(f, &r);
        }
        take_rest(f, &tile, first, done, writes, true, &r);
        if (!high)
            continue;
        end_series(f, &r, tile.rows);
        memcpy(high, &(long long){r.carry.high[0]}, 8);
        memcpy(high + tile.states.plane_stride, &(long long){r.carry.low[0]}, 8);
        high += 8;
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

/* Takes `count` rows from `row` on, of the vector at `column`. In rows that are narrower than a vector, the spare
 * results fall on those of later rows, which overwrite them. */
INLINE void take_quad(const adder *f, const tr_running_tile *tile, int64_t row, int64_t column, int64_t count,
                      bool writes, running *r)
{
    /* The vectors of a cache line take turns to prefetch its rows. */
    const int per_line = (int)tr_min(TR_QUAD_LENGTH, TR_CACHE_LINE_BYTES / (LANES * f->element_bytes));
    UNROLLED
    for (int i = 0; i < TR_QUAD_LENGTH; i += per_line)
        prefetch_both(tile, writes, row + i + (int64_t)((uint64_t)column / LANES % (unsigned)per_line), column);

    vec v[TR_QUAD_LENGTH] = {{0}};
    UNROLLED
    for (int i = 0; i < TR_QUAD_LENGTH; i++)
        if (i == 0 || i < count)
            v[i] = load_terms(f, tile->input + (row + i) * tile->input_stride + column * f->element_bytes);
    v[1] = add(f, v[0], v[1]);
    v[3] = add(f, v[1], add(f, v[2], v[3]));
    v[2] = add(f, v[1], v[2]);
    UNROLLED
    for (int i = 0; i < TR_QUAD_LENGTH; i++) {
        v[i] = add(f, r->stretch, v[i]);
        if (writes && (i == 0 || i < count))
            store_elements(tile->output + (row + i) * tile->output_stride + column * f->element_bytes,
                           tidied(f, result_of(f, r, v[i])), f->element_bytes, 8);
    }
    r->stretch = v[TR_QUAD_LENGTH - 1];
}

/* Ends the stretch, and the segment, if one ends after `length` elements. */
INLINE void pass_quad(const adder *f, running *r, int64_t length)
{
    if (!UNLIKELY(length % (f->keeps_errors ? TR_STRETCH_LENGTH : TR_SEGMENT_LENGTH) == 0))
        return;
    end_stretch(f, r);
    if (length % TR_SEGMENT_LENGTH == 0)
        end_segment(f, r);
}

/* Takes one column of vectors down the block that starts at row `first`. If it `is_short`, that is less than a stretch,
 * and has no states. */
INLINE void down_column(const adder *f, const tr_running_tile *tile, int64_t first, int64_t column, bool writes,
                        bool is_short, running r)
{
    int64_t row = 0;
    for (; row + TR_QUAD_LENGTH <= tile->rows; row += TR_QUAD_LENGTH) {
        take_quad(f, tile, first + row, column, TR_QUAD_LENGTH, writes, &r);
        if (!is_short)
            pass_quad(f, &r, tile->position + row + TR_QUAD_LENGTH);
    }
    if (row < tile->rows)
        take_quad(f, tile, first + row, column, tile->rows % TR_QUAD_LENGTH, writes, &r);
    if (is_short || !tile->states.data)
        return;
    if (tile->ends)
        end_series(f, &r, tile->position + tile->rows);
    store_running(f, tile->states, column, &r);
}

/* A wide tile is one quad. Unless that ends a stretch, only one plane of the states changes. */
INLINE void along_quad(const adder *f, const tr_running_tile *tile, int64_t columns, bool writes)
{
    for (int64_t column = 0; column < columns; column += LANES) {
        running r = load_running(f, tile->states, column);
        take_quad(f, tile, 0, column, TR_QUAD_LENGTH, writes, &r);
        vec_store(tile->states.data + TR_STRETCH_SUM * tile->states.plane_stride + 8 * column, r.stretch);
    }
}

/* The last column of vectors overlaps the one before, so its states are read before that one changes them. */
INLINE void across(const adder *f, tr_running_tile tile, bool writes)
{
    const int64_t rows = tile.blocks * tile.rows;
    const int64_t last = tr_max(0, tile.columns - LANES);
    if (VEC_NATIVE && writes && !tile.states.data && tile.rows < TR_STRETCH_LENGTH) {
        for (int64_t first = 0; first < rows; first += tile.rows)
            for (int64_t column = 0; column < tile.columns; column += LANES)
                down_column(f, &tile, first, tr_min(column, last), true, true, (running){.stretch = {0}});
        return;
    }
    const running final = load_running(f, tile.states, last);
    int64_t start = 0;
    if (VEC_NATIVE && rows == TR_QUAD_LENGTH && tile.states.data && !tile.ends &&
        (tile.position + rows) % (f->keeps_errors ? TR_STRETCH_LENGTH : TR_SEGMENT_LENGTH)) {
        start = last / LANES * LANES;
        along_quad(f, &tile, start, writes);
    }
    for (int64_t first = 0; first < rows; first += tile.rows)
        for (int64_t column = start; column < tile.columns; column += LANES)
            down_column(f, &tile, first, tr_min(column, last), writes, false,
                        column < last ? load_running(f, tile.states, column) : final);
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
