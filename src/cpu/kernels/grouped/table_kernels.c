/* The tables of every accumulator, and the loops that merge single states into scalar tables. */
#include "cpu/kernels/grouped/routing.h"

INLINE void clear_entries(const kernel *f, char *table, int64_t count, bool scalar)
{
    const entry none = entry_of(f, identity(f));
    for (int64_t i = 0; i < count; i++)
        store_entry(f, table + i * entry_bytes(f, scalar), none, scalar);
}

INLINE void join_entries(const kernel *f, char *table, const char *later, int64_t count, bool scalar)
{
    const ptrdiff_t bytes = entry_bytes(f, scalar);
    for (ptrdiff_t at = 0; at < count * bytes; at += bytes)
        store_entry(f, table + at, join(f, load_entry(f, table + at, scalar), load_entry(f, later + at, scalar), false),
                    scalar);
}

INLINE void settle_entries(const kernel *f, const char *table, int64_t count, tr_states target, bool scalar)
{
    const int bytes = scalar ? f->accumulator->lane_bytes : VEC_BYTES;
    for (int64_t i = 0; i < count; i++) {
        const state s = state_of(f, load_entry(f, table + i * entry_bytes(f, scalar), scalar));
        UNROLLED
        for (int plane = 0; plane < f->accumulator->planes; plane++)
            store_part(target.data + plane * target.plane_stride + i * bytes, s.plane[plane], bytes);
    }
}

/* Scalar tables */

INLINE state load_scalar(const kernel *f, const tr_source *source, int64_t row)
{
    const int bytes = f->accumulator->lane_bytes;
    state s = plain((vec){0});
    UNROLLED
    for (int plane = 0; plane < f->accumulator->planes; plane++)
        s.plane[plane] = vec_load_repeated(source->data + plane * source->plane_stride + row * bytes, bytes);
    return s;
}

/* Once for every HINTED_ROWS rows is enough, as a label or an element has at most 8 bytes. */
enum { HINTED_ROWS = TR_CACHE_LINE_BYTES / 8 };

INLINE void follow_hints(const tr_routing *r, int64_t row)
{
    __builtin_prefetch(r->hints[0].data + row * r->hints[0].step);
    __builtin_prefetch(r->hints[1].data + row * r->hints[1].step);
}

INLINE void scatter_scalar(const kernel *f, const tr_routing *r, int64_t row)
{
    char *p = r->table + (ptrdiff_t)r->slots[row] * entry_bytes(f, true);
    store_entry(f, p, take(f, load_entry(f, p, true), load_scalar(f, &r->source, row)), true);
}

INLINE bool is_unrolled(const kernel *f)
{
    return !is_compact(f) && f->accumulator->planes <= 2 && f->accumulator->lane_bytes >= 4;
}

INLINE void scatter_scalars(const kernel *f, const tr_routing *routing)
{
    const tr_routing r = *routing;
    int64_t row = 0;
    for (; is_unrolled(f) && row + HINTED_ROWS <= r.count; row += HINTED_ROWS) {
        follow_hints(&r, row);
        UNROLLED
        for (int i = 0; i < HINTED_ROWS; i++)
            scatter_scalar(f, &r, row + i);
    }
    for (; row < r.count; row++)
        scatter_scalar(f, &r, row);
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
    const bool by_vectors = !(f->accumulator->traits & TR_ORDERED) && !is_compact(f);
    for (int64_t run = 0, row = 0; run < r.count; run++) {
        char *p = r.table + (ptrdiff_t)r.slots[run] * entry_bytes(f, true);
        const int64_t end = r.ends[run];
        entry e = load_entry(f, p, true);
        if (by_vectors && row + lanes_of(f) <= end) {
            state s = identity(f);
            for (; row + lanes_of(f) <= end; row += lanes_of(f)) {
                follow_hints(&r, row);
                s = merge(f, s, load_state(f, r.source.data + row * f->input_bytes, r.source.plane_stride));
            }
            e = take(f, e, merge_lanes(f, s));
        }
        for (; row < end; row++) {
            follow_hints(&r, row);
            e = take(f, e, load_scalar(f, &r.source, row));
        }
        store_entry(f, p, e, true);
    }
}

#define DEFINE_TABLE(name, kind, scalar)                                                                               \
    static int kind##_bytes_##name(void)                                                                               \
    {                                                                                                                  \
        return entry_bytes(&kernel_##name, scalar);                                                                    \
    }                                                                                                                  \
    static void clear_##kind##_##name(char *table, int64_t count)                                                      \
    {                                                                                                                  \
        clear_entries(&kernel_##name, table, count, scalar);                                                           \
    }                                                                                                                  \
    static void join_##kind##_##name(char *table, const char *later, int64_t count)                                    \
    {                                                                                                                  \
        join_entries(&kernel_##name, table, later, count, scalar);                                                     \
    }                                                                                                                  \
    static void settle_##kind##_##name(const char *table, int64_t count, tr_states target)                             \
    {                                                                                                                  \
        settle_entries(&kernel_##name, table, count, target, scalar);                                                  \
    }

#define DEFINE_TABLES(name, lane_bytes, ...)                                                                           \
    static const kernel kernel_##name = {                                                                              \
        .accumulator = &accumulator_##name, .input_bytes = lane_bytes, .input_planes = 1};                             \
    DEFINE_ROUTING(name)                                                                                               \
    DEFINE_TABLE(name, vectors, false)                                                                                 \
    DEFINE_TABLE(name, scalars, true)                                                                                  \
    static void scatter_scalars_##name(const tr_routing *routing)                                                      \
    {                                                                                                                  \
        scatter_scalars(&kernel_##name, routing);                                                                      \
    }                                                                                                                  \
    static void scalar_runs_##name(const tr_routing *routing)                                                          \
    {                                                                                                                  \
        take_scalar_runs(&kernel_##name, routing);                                                                     \
    }
TR_ACCUMULATORS(DEFINE_TABLES)

/* The states of a TR_POSITIONS accumulator are located before they reach a table, so it needs none. */
#define USED(traits, loop) ((traits)&TR_POSITIONS ? NULL : (loop))
#define TABLE_LOOPS(name, traits, kind, scatter, runs)                                                                 \
    {                                                                                                                  \
        USED(traits, kind##_bytes_##name), USED(traits, clear_##kind##_##name), USED(traits, join_##kind##_##name),    \
            USED(traits, settle_##kind##_##name),                                                                      \
        {                                                                                                              \
            USED(traits, scatter##_##name), USED(traits, runs##_##name)                                                \
        }                                                                                                              \
    }
#define TABLES_ENTRY(name, lane_bytes, planes, identity, traits)                                                       \
    [TR_KERNEL_##name] = {TABLE_LOOPS(name, traits, vectors, scatter, runs),                                           \
                          TABLE_LOOPS(name, traits, scalars, scatter_scalars, scalar_runs)},
static const tr_table_loops tables[TR_KERNEL_END][2] = {TR_ACCUMULATORS(TABLES_ENTRY)};

extern const tr_routing_loops ISA_NAME(tr_fused_routing)[];
extern const tr_label_loops ISA_NAME(tr_labels);
extern const tr_grid_loops ISA_NAME(tr_grids);
const tr_grouped_loops ISA_NAME(tr_grouped) = {tables, ISA_NAME(tr_fused_routing), &ISA_NAME(tr_labels),
                                               &ISA_NAME(tr_grids)};
