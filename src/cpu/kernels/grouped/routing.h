/* The loops that merge rows into a table of vectors, for any kernel. */
#ifndef TR_CPU_KERNELS_GROUPED_ROUTING_H
#define TR_CPU_KERNELS_GROUPED_ROUTING_H

#include "cpu/kernels/grouped/entries.h"

/* Merges the rows from `first` up to `end` into `count` adjacent entries of a slot, from vector number `vector` on. */
INLINE void take_rows(const kernel *f, const tr_routing *r, reader from, int64_t slot, int64_t first, int64_t end,
                      int64_t vector, int count)
{
    const int64_t index = slot * r->vectors + vector;
    const ptrdiff_t bytes = entry_bytes(f, false);
    char *entries = r->table + index * bytes;
    from.at += vector * load_bytes(f);
    reader next = from;
    shift_on(f, &from, r->source.shifts, index * VEC_BYTES);
    shift_on(f, &next, r->source.shifts, (index + count - 1) * VEC_BYTES);
    entry one = load_entry(f, entries, false);
    entry other = load_entry(f, entries + (count - 1) * bytes, false);
    NOT_UNROLLED
    for (int64_t row = first; row < end; row++) {
        __builtin_prefetch(from.at + r->offsets[row + TR_ROWS_AHEAD]);
        one = take(f, one, load_input(f, &from, r->offsets[row]));
        if (count == 2)
            other = take(f, other, load_input(f, &next, r->offsets[row] + load_bytes(f)));
    }
    store_entry(f, entries, one, false);
    if (count == 2)
        store_entry(f, entries + bytes, other, false);
}

INLINE void scatter_rows(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    const reader from = reader_of(f, &r.source);
    for (int64_t row = 0; row < r.count; row++) {
        int64_t vector = 0;
        do
            take_rows(f, &r, from, r.slots[row], row, row + 1, vector, 1);
        while (++vector < r.vectors);
    }
}

/* A run is read in bands of a few rows, as the hardware follows only so many streams. Two vectors at a time hide the
 * latency of the additions. */
INLINE void take_runs(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    const reader from = reader_of(f, &r.source);
    const bool takes_two = f->accumulator->planes <= 2 && !is_compact(f);
    const int64_t band = r.vectors > 2 ? TR_ROWS_AHEAD : INT32_MAX;
    for (int64_t run = 0, first = 0, end = 0; run < r.count; run += end == r.ends[run], first = end) {
        end = tr_min(first + band, r.ends[run]);
        int64_t vector = 0;
        for (; takes_two && vector + 2 <= r.vectors; vector += 2)
            take_rows(f, &r, from, r.slots[run], first, end, vector, 2);
        for (; vector < r.vectors; vector++)
            take_rows(f, &r, from, r.slots[run], first, end, vector, 1);
    }
}

/* Defines scatter_<name> and runs_<name>, for the constant kernel_<name>. */
#define DEFINE_ROUTING(name)                                                                                           \
    static void scatter_##name(const tr_routing *routing)                                                              \
    {                                                                                                                  \
        scatter_rows(&kernel_##name, routing);                                                                         \
    }                                                                                                                  \
    static void runs_##name(const tr_routing *routing)                                                                 \
    {                                                                                                                  \
        take_runs(&kernel_##name, routing);                                                                            \
    }

#endif
