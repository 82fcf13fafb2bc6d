/* The tables of every accumulator. */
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
    DEFINE_TABLE(name, scalars, true)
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
    [TR_KERNEL_##name] = {TABLE_LOOPS(name, traits, vectors, scatter_rows, take_runs),                                 \
                          TABLE_LOOPS(name, traits, scalars, scatter_scalars, take_scalar_runs)},
static const tr_table_loops tables[TR_KERNEL_END][2] = {TR_ACCUMULATORS(TABLES_ENTRY)};

extern const tr_routing_loops ISA_NAME(tr_fused_routing)[][2];
extern const tr_label_loops ISA_NAME(tr_labels);
extern const tr_grid_loops ISA_NAME(tr_grids);
const tr_grouped_loops ISA_NAME(tr_grouped) = {tables, ISA_NAME(tr_fused_routing), &ISA_NAME(tr_labels),
                                               &ISA_NAME(tr_grids)};
