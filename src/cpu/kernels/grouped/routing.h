/* The loops that merge rows into a table, for any kernel. */
#ifndef TR_CPU_KERNELS_GROUPED_ROUTING_H
#define TR_CPU_KERNELS_GROUPED_ROUTING_H

#include "cpu/kernels/grouped/entries.h"

/* Returns whether a kernel gets the larger, quicker loops. */
INLINE bool is_common(const kernel *f)
{
    const int planes = f->accumulator->planes;
    return !is_compact(f) && f->accumulator->lane_bytes >= 4 && planes <= 2 && !(f->accumulator->traits & TR_TWIN);
}

/* Tables of vectors */

/* Merges the rows from `first` up to `end` into `count` adjacent entries of a slot, from vector number `vector` on. */
INLINE void take_rows(const kernel *f, const tr_routing *r, reader from, int64_t slot, int64_t first, int64_t end,
                      int64_t vector, int count)
{
    const int64_t index = slot * r->vectors + vector;
    const ptrdiff_t bytes = entry_bytes(f, false);
    char *entries = r->table + index * bytes;
    from.at += vector * load_bytes(f);
    reader next = from;
    next.at += (ptrdiff_t)(count - 1) * load_bytes(f);
    shift_on(f, &from, r->source.shifts, index * VEC_BYTES);
    shift_on(f, &next, r->source.shifts, (index + count - 1) * VEC_BYTES);
    entry one = load_entry(f, entries, false);
    entry other = load_entry(f, entries + (count - 1) * bytes, false);
    int64_t row = first;

    /* An extreme is slow to merge, but takes its rows in any order, so it need wait only for every second one. */
    const bool in_twos = f->accumulator->traits & (TR_FLOAT_EXTREME | TR_KEYED) && is_common(f);
    for (; in_twos && row + 2 <= end; row += 2) {
        __builtin_prefetch(from.at + r->offsets[row + TR_ROWS_AHEAD]);
        __builtin_prefetch(from.at + r->offsets[row + 1 + TR_ROWS_AHEAD]);
        const ptrdiff_t upper = r->offsets[row];
        const ptrdiff_t lower = r->offsets[row + 1];
        one = take(f, one, merge(f, load_input(f, &from, upper), load_input(f, &from, lower)));
        if (count == 2)
            other = take(f, other, merge(f, load_input(f, &next, upper), load_input(f, &next, lower)));
    }
    NOT_UNROLLED
    for (; row < end; row++) {
        __builtin_prefetch(from.at + r->offsets[row + TR_ROWS_AHEAD]);
        one = take(f, one, load_input(f, &from, r->offsets[row]));
        if (count == 2)
            other = take(f, other, load_input(f, &next, r->offsets[row]));
    }
    store_entry(f, entries, one, false);
    if (count == 2)
        store_entry(f, entries + bytes, other, false);
}

INLINE void scatter_rows(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    const ptrdiff_t bytes = entry_bytes(f, false);
    reader from = reader_of(f, &r.source);
    for (int64_t row = 0; row < r.count; row++) {
        int64_t index = r.slots[row] * r.vectors;
        char *entries = r.table + index * bytes;
        const char *end = entries + r.vectors * bytes;
        const ptrdiff_t ahead = r.offsets[row + TR_ROWS_AHEAD] - r.offsets[row];
        from.at = r.source.data + r.offsets[row];
        do {
            __builtin_prefetch(from.at + ahead);
            shift_on(f, &from, r.source.shifts, index++ * VEC_BYTES);
            store_entry(f, entries, take(f, load_entry(f, entries, false), load_input(f, &from, 0)), false);
            from.at += load_bytes(f);
            entries += bytes;
        } while (entries < end);
    }
}

/* A run is read in bands of a few rows, as the hardware follows only so many streams. Two vectors at a time hide the
 * latency of the additions. */
INLINE void take_runs(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    const reader from = reader_of(f, &r.source);
    const int64_t band = r.vectors > 2 ? TR_ROWS_AHEAD : INT32_MAX;
    for (int64_t run = 0, first = 0, end = 0; run < r.count; run += end == r.ends[run], first = end) {
        end = tr_min(first + band, r.ends[run]);
        int64_t vector = 0;
        for (; is_common(f) && vector + 2 <= r.vectors; vector += 2)
            take_rows(f, &r, from, r.slots[run], first, end, vector, 2);
        for (; vector < r.vectors; vector++)
            take_rows(f, &r, from, r.slots[run], first, end, vector, 1);
    }
}

/* Scalar tables */

/* A load reads a vector from memory, so it is shown one that has the element in every lane. */
INLINE state load_scalar(const kernel *f, reader from, const char *shifts, int64_t slot, int64_t row)
{
    const int bytes = f->accumulator->lane_bytes;
    const vec element = vec_load_repeated(from.at + row * f->input_bytes, f->input_bytes);
    state s = plain(element);
    const int planes = reads_states(f) ? f->accumulator->planes : 1;
    UNROLLED
    for (int plane = 1; plane < planes; plane++)
        s.plane[plane] = vec_load_repeated(from.at + plane * from.key.plane_stride + row * bytes, bytes);
    if (f->traits & TR_SHIFTED)
        from.key.shift = vec_load_repeated(shifts + slot * bytes, bytes);
    from.at = (const char *)&element;
    return reads_states(f) ? s : load_input(f, &from, 0);
}

/* Once for every HINTED_ROWS rows is enough, as a label or an element has at most 8 bytes. */
enum { HINTED_ROWS = TR_CACHE_LINE_BYTES / 8 };

INLINE void follow_hints(const tr_routing *r, int64_t row)
{
    __builtin_prefetch(r->hints[0].data + row * r->hints[0].step);
    __builtin_prefetch(r->hints[1].data + row * r->hints[1].step);
}

/* Takes two planes of sums as two lanes of one, which halves the loads, additions and stores. */
INLINE void take_pair(const kernel *f, char *p, state s)
{
    const int bytes = f->accumulator->lane_bytes;
    const kernel sum = {.accumulator = bytes == 4 ? &accumulator_add_f32 : &accumulator_add_f64};
    char *errors = bytes == 8 ? p + part_offset(f, 0, true, true) : p;
    const entry held = {plain(vec_load_pair(p)), plain(vec_load_pair(errors))};
    const entry e = take(&sum, held, plain(vec_transpose(s.plane[0], s.plane[1], bytes, false)));
    vec_store_pair(p, e.first.plane[0]);
    if (bytes == 8)
        vec_store_pair(errors, e.second.plane[0]);
}

INLINE void scatter_scalar(const kernel *f, const tr_routing *r, reader from, int64_t row)
{
    const ptrdiff_t slot = r->slots[row];
    char *p = r->table + slot * entry_bytes(f, true);
    const state s = load_scalar(f, from, r->source.shifts, slot, row);
    if (f->accumulator->planes == 2 && adds_floats(f, 0) && adds_floats(f, 1))
        take_pair(f, p, s);
    else
        store_entry(f, p, take(f, load_entry(f, p, true), s), true);
}

INLINE void scatter_scalars(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    const reader from = reader_of(f, &r.source);
    int64_t row = 0;
    for (; is_common(f) && row + HINTED_ROWS <= r.count; row += HINTED_ROWS) {
        follow_hints(&r, row);
        UNROLLED
        for (int i = 0; i < HINTED_ROWS; i++)
            scatter_scalar(f, &r, from, row + i);
    }
    for (; row < r.count; row++)
        scatter_scalar(f, &r, from, row);
}

/* Merges the lanes of a state, in no particular order, into lane 0. */
INLINE state merge_lanes(const kernel *f, state s)
{
    UNROLLED
    for (int bytes = VEC_BYTES / 2; bytes >= 1; bytes /= 2)
        if (bytes >= f->accumulator->lane_bytes)
            s = merge(f, s, transposed(f, s, s, bytes, true));
    return s;
}

/* An accumulator that does not round takes a run a vector at a time. */
INLINE void take_scalar_runs(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    const reader from = reader_of(f, &r.source);
    const bool by_vectors = !(f->accumulator->traits & TR_ORDERED) && !is_compact(f);
    for (int64_t run = 0, row = 0; run < r.count; run++) {
        const ptrdiff_t slot = r.slots[run];
        char *p = r.table + slot * entry_bytes(f, true);
        const int64_t end = r.ends[run];
        entry e = load_entry(f, p, true);
        if (by_vectors && row + lanes_of(f) <= end) {
            state s = identity(f);
            for (; row + lanes_of(f) <= end; row += lanes_of(f)) {
                follow_hints(&r, row);
                s = merge(f, s, load_input(f, &from, row * f->input_bytes));
            }
            e = take(f, e, merge_lanes(f, s));
        }
        for (; !by_vectors && is_common(f) && row + HINTED_ROWS / 2 <= end; row += HINTED_ROWS / 2) {
            follow_hints(&r, row);
            UNROLLED
            for (int i = 0; i < HINTED_ROWS / 2; i++)
                e = take(f, e, load_scalar(f, from, r.source.shifts, slot, row + i));
        }
        for (; row < end; row++)
            e = take(f, e, load_scalar(f, from, r.source.shifts, slot, row));
        store_entry(f, p, e, true);
    }
}

#define DEFINE_ROUTING_LOOP(loop, name)                                                                                \
    static void loop##_##name(const tr_routing *routing)                                                               \
    {                                                                                                                  \
        loop(&kernel_##name, routing);                                                                                 \
    }

/* Defines all four loops for the constant kernel_<name>. Each is named <loop>_<name>. */
#define DEFINE_ROUTING(name)                                                                                           \
    DEFINE_ROUTING_LOOP(scatter_rows, name)                                                                            \
    DEFINE_ROUTING_LOOP(take_runs, name)                                                                               \
    DEFINE_ROUTING_LOOP(scatter_scalars, name)                                                                         \
    DEFINE_ROUTING_LOOP(take_scalar_runs, name)

#endif
