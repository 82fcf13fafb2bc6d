/* What each kind of moving statistic supplies to the loops of window_kernels.c: an accumulator of the plain reductions,
 * the state of one element, and the result of a state.
 *
 * A window is added one element after another, not as a tree. So sums and variances of float32 are taken in float64,
 * which also leaves them nothing to overflow. */
#ifndef TR_CPU_KERNELS_SCAN_WINDOW_STATISTICS_H
#define TR_CPU_KERNELS_SCAN_WINDOW_STATISTICS_H

#include "cpu/kernels/scan/scan_table.h"

/* A tr_window_options, in every lane. */
typedef struct options {
    vec least_count, ddof;
    vec flip; /* the sign bit, or 0 */
    bool divides, roots;
} options;

/* A variance measures its deviations from the point that is `offset` beyond the element `shift`. Both come from within
 * the window, so a large mean costs no digits, and a constant window has deviations of exactly 0. */
typedef struct centre {
    vec shift, offset;
} centre;

/* The planes of a state that a window uses. The compilers would not keep a whole `state` for each in registers. */
typedef struct value {
    vec first, second;
} value;

/* What a result needs to know of the number of elements in its window. Most windows of a tile share one. */
typedef struct size {
    vec count, divisor;
    lane_set suffices;
} size;

typedef struct statistic statistic;
struct statistic {
    const accumulator *accumulator;
    value (*term)(const statistic *f, vec element, centre from, const options *o);
    vec (*divisor)(const statistic *f, vec count, const options *o);
    vec (*finalize)(const statistic *f, value s, size n, const options *o);
    bool centred;
    int element_bytes;
    bool integers, skips_nan;
};

INLINE value merged(const statistic *f, value a, value b)
{
    const state both = f->accumulator->merge((state){{a.first, a.second}}, (state){{b.first, b.second}});
    return (value){both.plane[0], f->accumulator->planes > 1 ? both.plane[1] : (vec){0}};
}

INLINE vec minus(vec a, vec b)
{
    return VEC_FLOAT(a, -, b, 8);
}

INLINE vec plus(vec a, vec b)
{
    return VEC_FLOAT(a, +, b, 8);
}

/* A result that will be rounded to float32 has digits to spare, so its divisor is kept as a reciprocal. */
INLINE vec as_divisor(const statistic *f, vec x)
{
    return f->element_bytes == 4 ? (vec)(1 / (f64v)x) : x;
}

INLINE vec quotient(const statistic *f, vec x, vec divisor)
{
    return f->element_bytes == 4 ? VEC_FLOAT(x, *, divisor, 8) : VEC_FLOAT(x, /, divisor, 8);
}

/* Splits 64-bit integers, which float64 would round, into the nearest multiple of 2^32 and the rest. Each is put in the
 * low bits of a double, whose high bits are then subtracted. */
INLINE value halves(vec integers, const options *o)
{
    const u64v x = (u64v)(integers ^ o->flip);
    const u64v high = ((x >> 31) + 1) >> 1 | 0x4530000000000000;
    const u64v low = (x & UINT32_MAX) ^ 0x4330000080000000;
    const u64v bias = (u64v)o->flip >> 32 | 0x4530000000000000;
    return (value){minus((vec)high, (vec)bias), (vec)((f64v)low - (0x1p52 + 0x1p31))};
}

/* Returns how far element `a` is beyond element `b`, rounded once. */
INLINE vec distance(const statistic *f, vec a, vec b, const options *o)
{
    if (!f->integers)
        return minus(a, b);
    const value x = halves(a, o);
    const value y = halves(b, o);
    return plus(minus(x.first, y.first), minus(x.second, y.second));
}

/* Returns `v`, or 0 where the element is left out. */
INLINE vec if_counted(const statistic *f, vec element, vec v)
{
    return f->skips_nan ? vec_blend(lanes_of_numbers(element, 8), v, (vec){0}, 8) : v;
}

INLINE value sum_term(const statistic *f, vec element, centre from, const options *o)
{
    (void)from;
    return f->integers ? halves(element, o) : (value){.first = if_counted(f, element, element)};
}

INLINE vec sum_divisor(const statistic *f, vec count, const options *o)
{
    return o->divides ? as_divisor(f, count) : count;
}

INLINE vec sum_result(const statistic *f, value s, size n, const options *o)
{
    const vec sum = f->integers ? plus(s.first, s.second) : s.first;
    return o->divides ? quotient(f, sum, n.divisor) : sum;
}

INLINE value variance_term(const statistic *f, vec element, centre from, const options *o)
{
    const vec deviation = if_counted(f, element, minus(distance(f, element, from.shift, o), from.offset));
    return (value){square(deviation, 8), deviation};
}

INLINE vec variance_divisor(const statistic *f, vec count, const options *o)
{
    const vec freedom = vec_blend(lanes_at_least(count, o->ddof, 8), minus(count, o->ddof), (vec){0}, 8);
    return as_divisor(f, VEC_FLOAT(count, *, freedom, 8));
}

/* Takes out the squares that are there only because the centre is not the mean. Multiplying through by the count leaves
 * one division, and keeps the variances of small integers exact. */
INLINE vec variance_result(const statistic *f, value s, size n, const options *o)
{
    const f64v squares = (f64v)s.first * (f64v)n.count - (f64v)square(s.second, 8);
    const vec variance = quotient(f, (vec)squares, n.divisor);
    return o->roots ? vec_root_f64(variance) : variance;
}

/* A maximum is the minimum of the negated elements. */
INLINE value extreme_term(const statistic *f, vec element, centre from, const options *o)
{
    (void)from;
    const int bytes = f->accumulator->lane_bytes;
    const vec none = vec_splat(f->accumulator->identity, bytes);
    const vec v = element ^ o->flip;
    return (value){.first = f->skips_nan ? vec_choose(lanes_of_numbers(element, bytes), v, none, bytes) : v};
}

INLINE vec extreme_divisor(const statistic *f, vec count, const options *o)
{
    (void)f, (void)o;
    return count;
}

INLINE vec extreme_result(const statistic *f, value s, size n, const options *o)
{
    (void)f, (void)n;
    return s.first ^ o->flip;
}

#endif
