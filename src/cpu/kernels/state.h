/* Moving states between memory and registers, for any family. */
#ifndef TR_CPU_KERNELS_STATE_H
#define TR_CPU_KERNELS_STATE_H

#include "cpu/kernels/algebra.h"

INLINE int lanes_of(const family *f)
{
    return VEC_BYTES / f->algebra->lane_bytes;
}

/* Rescues, and CPUs with none of our instruction sets, get only the loop that can do everything. */
INLINE bool is_compact(const family *f)
{
    return !VEC_NATIVE || f->algebra->traits & TR_RARE;
}

/* What one load reads. */
INLINE int load_bytes(const family *f)
{
    return lanes_of(f) * f->input_bytes;
}

INLINE state identity(const family *f)
{
    const vec v = vec_splat(f->algebra->identity, f->algebra->lane_bytes);
    return f->algebra->traits & TR_TWIN ? (state){{v, v}} : plain(v);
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
    if (f->algebra->planes > 3)
        s.plane[3] = vec_load(p + 3 * plane_stride);
    if (f->algebra->planes > 4)
        s.plane[4] = vec_load(p + 4 * plane_stride);
    return s;
}

/* Where input lies, and how to read it. */
typedef struct reader {
    const char *at;
    ptrdiff_t ahead;
    key key;
} reader;

INLINE reader reader_of(const family *f, const tr_source *source)
{
    const int bytes = f->algebra->lane_bytes;
    const tr_key *k = source->key;
    return (reader){source->data,
                    source->ahead,
                    {vec_splat(k->keep, bytes),
                     vec_splat(k->flip, bytes),
                     vec_splat(k->turn, bytes),
                     vec_splat(k->skip, bytes),
                     vec_splat(k->infinity, bytes),
                     {0},
                     source->plane_stride}};
}

/* Readies the reader for the input behind the states `offset` bytes into the target. */
INLINE void centre_on(const family *f, reader *r, const char *centres, ptrdiff_t offset)
{
    if (f->centred && centres)
        r->key.centre = vec_load(centres + offset);
}

/* Moves the rows that a state records on by `rows`. */
INLINE state numbered(const family *f, state s, int64_t rows)
{
    const int bytes = f->algebra->lane_bytes;
    if (f->algebra->traits & TR_POSITIONS)
        s.plane[1] = VEC_INT(s.plane[1], +, vec_splat((uint64_t)rows, bytes), bytes);
    return s;
}

/* Whether its input is states, with all their planes, and not elements. */
INLINE bool reads_states(const family *f)
{
    return !f->load && !(f->algebra->traits & (TR_KEYED | TR_POSITIONS));
}

INLINE state load_input(const family *f, const reader *r, ptrdiff_t offset)
{
    if (reads_states(f))
        return load_state(f, r->at + offset, r->key.plane_stride);
    return f->load ? f->load(r->at + offset, r->key) : plain((vec_load(r->at + offset) & r->key.keep) ^ r->key.flip);
}

INLINE void store_state(const family *f, char *p, ptrdiff_t plane_stride, state s)
{
    s = f->algebra->settle(s);
    vec_store(p, s.plane[0]);
    if (f->algebra->planes > 1)
        vec_store(p + plane_stride, s.plane[1]);
    if (f->algebra->planes > 2)
        vec_store(p + 2 * plane_stride, s.plane[2]);
    if (f->algebra->planes > 3)
        vec_store(p + 3 * plane_stride, s.plane[3]);
    if (f->algebra->planes > 4)
        vec_store(p + 4 * plane_stride, s.plane[4]);
}

/* The identity wherever `mask` is clear. */
INLINE state only(const family *f, vec mask, state s)
{
    const state none = identity(f);
    return (state){{vec_select(mask, s.plane[0], none.plane[0]), vec_select(mask, s.plane[1], none.plane[1]),
                    s.plane[2] & mask, s.plane[3] & mask, s.plane[4] & mask}};
}

INLINE void include(const family *f, const tr_source *values, tr_states states, int64_t count)
{
    const reader from = reader_of(f, values);
    const state value = load_input(f, &from, 0);
    for (int64_t i = 0; i < count; i += lanes_of(f)) {
        char *p = states.data + i * f->algebra->lane_bytes;
        store_state(f, p, states.plane_stride, merge(f, value, load_state(f, p, states.plane_stride)));
    }
}

#endif
