/* Moving states between memory and registers, for any family. */
#ifndef TR_CPU_KERNELS_STATE_H
#define TR_CPU_KERNELS_STATE_H

#include "cpu/kernels/algebra.h"

INLINE int lanes_of(const family *f)
{
    return VEC_BYTES / f->algebra->lane_bytes;
}

/* What one load reads. */
INLINE int load_bytes(const family *f)
{
    return lanes_of(f) * f->input_bytes;
}

INLINE state identity(const family *f)
{
    return plain(vec_splat(f->algebra->identity, f->algebra->lane_bytes));
}

INLINE state merge(const family *f, state a, state b)
{
    return f->algebra->merge(a, b);
}

INLINE state load_state(const family *f, const char *p, ptrdiff_t plane_stride)
{
    state s = plain(vec_load(p));
    if (f->algebra->planes > 1)
        s.plane[1] = vec_load(p + plane_stride);
    if (f->algebra->planes > 2)
        s.plane[2] = vec_load(p + 2 * plane_stride);
    return s;
}

INLINE state load_input(const family *f, const char *p, ptrdiff_t plane_stride)
{
    return f->load ? f->load(p) : load_state(f, p, plane_stride);
}

INLINE void store_state(const family *f, char *p, ptrdiff_t plane_stride, state s)
{
    s = f->algebra->settle(s);
    vec_store(p, s.plane[0]);
    if (f->algebra->planes > 1)
        vec_store(p + plane_stride, s.plane[1]);
    if (f->algebra->planes > 2)
        vec_store(p + 2 * plane_stride, s.plane[2]);
}

/* The identity wherever `mask` is clear. */
INLINE state only(const family *f, vec mask, state s)
{
    return (state){{vec_select(mask, s.plane[0], identity(f).plane[0]), s.plane[1] & mask, s.plane[2] & mask}};
}

INLINE void include(const family *f, const char *values, tr_states states, int64_t count)
{
    const state value = load_input(f, values, 0);
    for (int64_t i = 0; i < count; i += lanes_of(f)) {
        char *p = states.data + i * f->algebra->lane_bytes;
        store_state(f, p, states.plane_stride, merge(f, value, load_state(f, p, states.plane_stride)));
    }
}

#endif
