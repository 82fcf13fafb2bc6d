/* Moving states between memory and registers, for any kernel. */
#ifndef TR_CPU_KERNELS_STATE_H
#define TR_CPU_KERNELS_STATE_H

#include "cpu/kernels/accumulators.h"

INLINE int lanes_of(const kernel *f)
{
    return VEC_BYTES / f->accumulator->lane_bytes;
}

/* Returns whether a kernel gets only the general columns loop, to save code. All do in the portable build. */
INLINE bool is_compact(const kernel *f)
{
    return !VEC_NATIVE || f->accumulator->traits & TR_RARE || f->traits & TR_SELDOM;
}

/* Returns whether a kernel only loads and merges. A branch for each vector would then show, so it gets more variants of
 * the loops. */
INLINE bool is_bare(const kernel *f)
{
    return !f->load && f->accumulator->planes == 1 && !is_compact(f);
}

/* Returns whether a kernel is bare, or nearly so and worth some of the same variants. */
INLINE bool is_light(const kernel *f)
{
    return is_bare(f) || (f->traits & TR_COMMON && !is_compact(f));
}

/* Returns the bytes of input that one load reads. */
INLINE int load_bytes(const kernel *f)
{
    return lanes_of(f) * f->input_bytes;
}

INLINE state identity(const kernel *f)
{
    const vec v = vec_splat(f->accumulator->identity, f->accumulator->lane_bytes);
    return f->accumulator->traits & TR_TWIN ? (state){{v, v}} : plain(v);
}

INLINE state merge(const kernel *f, state a, state b)
{
    return f->accumulator->merge(a, b);
}

INLINE state load_state(const kernel *f, const char *p, ptrdiff_t plane_stride)
{
    state s = plain(vec_load(p));
    if (f->accumulator->planes > 1)
        s.plane[1] = vec_load(p + plane_stride);
    if (f->accumulator->planes > 2)
        s.plane[2] = vec_load(p + 2 * plane_stride);
    if (f->accumulator->planes > 3)
        s.plane[3] = vec_load(p + 3 * plane_stride);
    if (f->accumulator->planes > 4)
        s.plane[4] = vec_load(p + 4 * plane_stride);
    if (f->accumulator->planes > 5)
        s.plane[5] = vec_load(p + 5 * plane_stride);
    return s;
}

/* Where input lies, and how to read it. */
typedef struct reader {
    const char *at;
    ptrdiff_t ahead;
    key key;
} reader;

INLINE reader reader_of(const kernel *f, const tr_source *source)
{
    const int bytes = f->accumulator->lane_bytes;
    const tr_key *k = source->key;
    return (reader){source->data,
                    source->ahead,
                    {vec_splat(k->keep, bytes),
                     vec_splat(k->flip, bytes),
                     vec_splat(k->turn, bytes),
                     vec_splat(k->skip, bytes),
                     vec_splat(k->infinity, bytes),
                     {0},
                     source->plane_stride,
                     source->mask_base,
                     NULL}};
}

/* Gives the reader the shifts of the states that lie `offset` bytes into the target. */
INLINE void shift_on(const kernel *f, reader *r, const char *shifts, ptrdiff_t offset)
{
    if (f->traits & TR_SHIFTED && shifts)
        r->key.shift = vec_load(shifts + offset);
}

/* Adds `rows` to the row numbers of a TR_POSITIONS state. */
INLINE state numbered(const kernel *f, state s, int64_t rows)
{
    const int bytes = f->accumulator->lane_bytes;
    if (f->accumulator->traits & TR_POSITIONS)
        s.plane[1] = VEC_INT(s.plane[1], +, vec_splat((uint64_t)rows, bytes), bytes);
    return s;
}

/* Returns whether a kernel's input is states, with all their planes, and not elements. */
INLINE bool reads_states(const kernel *f)
{
    return !f->load && !(f->accumulator->traits & (TR_KEYED | TR_POSITIONS));
}

/* A kernel as the helpers that are not inlined see it. With a pointer to the kernel itself, they would keep a copy of
 * each of its functions in the library. */
typedef struct kernel_sizes {
    uint8_t input_bytes, lane_bytes, load_bytes;
    uint8_t input_planes, planes;
    bool masked, ordered;
} kernel_sizes;

INLINE kernel_sizes sizes_of(const kernel *f)
{
    return (kernel_sizes){(uint8_t)f->input_bytes,
                          (uint8_t)f->accumulator->lane_bytes,
                          (uint8_t)load_bytes(f),
                          (uint8_t)(reads_states(f) ? f->accumulator->planes : f->input_planes),
                          (uint8_t)f->accumulator->planes,
                          f->traits & TR_MASKED,
                          f->accumulator->traits & TR_ORDERED};
}

INLINE state load_input(const kernel *f, const reader *r, ptrdiff_t offset)
{
    if (reads_states(f))
        return load_state(f, r->at + offset, r->key.plane_stride);
    /* The mask's address is worked out for `at` and then offset, so that a constant offset costs no instruction. */
    key k = r->key;
    if (f->traits & TR_MASKED)
        k.mask = mask_of(r->at, k.mask_base, f->input_bytes) + offset / f->input_bytes;
    return f->load ? f->load(r->at + offset, k) : plain((vec_load(r->at + offset) & r->key.keep) ^ r->key.flip);
}

INLINE void store_state(const kernel *f, char *p, ptrdiff_t plane_stride, state s)
{
    s = f->accumulator->settle(s);
    vec_store(p, s.plane[0]);
    if (f->accumulator->planes > 1)
        vec_store(p + plane_stride, s.plane[1]);
    if (f->accumulator->planes > 2)
        vec_store(p + 2 * plane_stride, s.plane[2]);
    if (f->accumulator->planes > 3)
        vec_store(p + 3 * plane_stride, s.plane[3]);
    if (f->accumulator->planes > 4)
        vec_store(p + 4 * plane_stride, s.plane[4]);
    if (f->accumulator->planes > 5)
        vec_store(p + 5 * plane_stride, s.plane[5]);
}

/* Returns `s`, but the identity in the lanes where `present` is clear. */
INLINE state only(const kernel *f, vec present, state s)
{
    const state none = identity(f);
    return (state){{vec_select(present, s.plane[0], none.plane[0]), vec_select(present, s.plane[1], none.plane[1]),
                    s.plane[2] & present, s.plane[3] & present, s.plane[4] & present, s.plane[5] & present}};
}

/* Does vec_transpose in every plane. */
INLINE state transposed(const kernel *f, state a, state b, int bytes, bool odd)
{
    UNROLLED
    for (int i = 0; i < f->accumulator->planes; i++)
        a.plane[i] = vec_transpose(a.plane[i], b.plane[i], bytes, odd);
    return a;
}

/* Cuts two vectors into 2^(round + 1) pieces each, and merges every even piece with the odd one after it. The even
 * pieces of the result come from `a` and the odd ones from `b`. Each lane already stands for 2^round rows. */
INLINE state halve(const kernel *f, state a, state b, int round)
{
    const int bytes = VEC_BYTES / 2 >> round;
    return merge(f, transposed(f, a, b, bytes, false), numbered(f, transposed(f, a, b, bytes, true), 1 << round));
}

INLINE void include(const kernel *f, const tr_source *values, tr_states states, int64_t count)
{
    const reader from = reader_of(f, values);
    const state value = load_input(f, &from, 0);
    for (int64_t i = 0; i < count; i += lanes_of(f)) {
        char *p = states.data + i * f->accumulator->lane_bytes;
        store_state(f, p, states.plane_stride, merge(f, value, load_state(f, p, states.plane_stride)));
    }
}

#endif
