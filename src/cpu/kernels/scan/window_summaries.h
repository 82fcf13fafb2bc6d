/* Summaries: the states of whole pieces, from which the middles of long windows are merged. */
#ifndef TR_CPU_KERNELS_SCAN_WINDOW_SUMMARIES_H
#define TR_CPU_KERNELS_SCAN_WINDOW_SUMMARIES_H

#include "cpu/kernels/scan/window_statistics.h"

/* The centre of a variance's summary is its mean, so the sum of its deviations is 0. In memory the offset takes the
 * plane of that sum, and the count and then the shift follow the accumulator's planes. */
typedef struct summary {
    value value;
    vec count; /* integers */
    centre centre;
} summary;

INLINE int lane_bytes_of(const statistic *f)
{
    return f->accumulator->lane_bytes;
}

/* A sum starts from +0, so that a window of -0 gives +0 as a plain sum does. */
INLINE value empty_value(const statistic *f)
{
    const accumulator *a = f->accumulator;
    return (value){.first = vec_splat(a->traits & TR_FLOAT_EXTREME ? a->identity : 0, a->lane_bytes)};
}

/* The bits of 2^23 or 2^52. A count that is added to them is then the low bits of a float. */
INLINE vec count_bias(int bytes)
{
    return vec_splat(bytes == 4 ? 0x4b000000 : 0x4330000000000000, bytes);
}

INLINE vec count_as_float(vec biased, int bytes)
{
    return VEC_FLOAT(biased, -, count_bias(bytes), bytes);
}

INLINE lane_set lanes_with_elements(summary s)
{
    return lanes_greater(s.count, (vec){0}, 8);
}

/* Plane 0 is stored with the bits of the empty state flipped, so that a summary of nothing is all zeros. */
INLINE summary load_summary(const statistic *f, const char *p, ptrdiff_t plane_stride)
{
    const int planes = f->accumulator->planes;
    summary s = {.value.first = vec_load(p) ^ empty_value(f).first, .count = vec_load(p + planes * plane_stride)};
    if (f->centred)
        s.centre = (centre){vec_load(p + (planes + 1) * plane_stride), vec_load(p + plane_stride)};
    else if (planes > 1)
        s.value.second = vec_load(p + plane_stride);
    return s;
}

INLINE void store_summary(const statistic *f, char *p, ptrdiff_t plane_stride, summary s)
{
    const int planes = f->accumulator->planes;
    vec_store(p, s.value.first ^ empty_value(f).first);
    if (planes > 1)
        vec_store(p + plane_stride, f->centred ? s.centre.offset : s.value.second);
    vec_store(p + planes * plane_stride, s.count);
    if (f->centred)
        vec_store(p + (planes + 1) * plane_stride, s.centre.shift);
}

/* Returns the count as a float, or 1 if it is 0. */
INLINE f64v divisor_of(vec count)
{
    const vec positive = vec_choose(lanes_greater(count, (vec){0}, 8), count, vec_splat(1, 8), 8);
    return (f64v)count_as_float(positive | count_bias(8), 8);
}

/* Moves the centre of a summary to its mean. */
INLINE summary centred_on_mean(summary s)
{
    s.centre.offset = (vec)((f64v)s.value.second / divisor_of(s.count));
    s.value = (value){.first = minus(s.value.first, VEC_FLOAT(s.value.second, *, s.centre.offset, 8))};
    return s;
}

/* A plain variance has one centre for all its elements, so its states merge by adding. No centre can serve every window
 * that a piece lies in, and so this is the one merge that windows add: groups of m and n elements, whose means are d
 * apart, have together the squares of both and d^2 m n / (m + n) more. */
INLINE summary merge_summaries(const statistic *f, summary a, summary b, const options *o)
{
    summary both = {.value = merged(f, a.value, b.value), .count = VEC_INT(a.count, +, b.count, lane_bytes_of(f))};
    if (!f->centred)
        return both;
    both.centre.shift = vec_choose(lanes_with_elements(a), a.centre.shift, b.centre.shift, 8);
    const vec b_shift = vec_choose(lanes_with_elements(b), b.centre.shift, both.centre.shift, 8);
    const vec b_mean = plus(distance(f, b_shift, both.centre.shift, o), b.centre.offset);
    const f64v apart = (f64v)minus(b_mean, a.centre.offset);
    const f64v moved = apart * ((f64v)count_as_float(b.count | count_bias(8), 8) / divisor_of(both.count));
    both.centre.offset = plus(a.centre.offset, (vec)moved);
    const f64v between = moved * (f64v)count_as_float(a.count | count_bias(8), 8) * apart;
    both.value.first = plus(both.value.first, (vec)between);
    return both;
}

#endif
