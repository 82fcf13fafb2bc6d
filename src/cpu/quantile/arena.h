/* Hands out the parts of one block of scratch memory. With no block, it only measures what they would take. */
#ifndef TR_CPU_QUANTILE_ARENA_H
#define TR_CPU_QUANTILE_ARENA_H

#include <assert.h>

#include "cpu/kernels/quantile/loops.h"

typedef struct tr_arena {
    char *block; /* NULL, or aligned for any vector. */
    int64_t used;
} tr_arena;

/* Returns the bytes that an array takes, with room for a loop to overrun it. Arrays so spaced share no cache line. */
static inline int64_t tr_padded_bytes(int64_t count, int64_t size)
{
    return (count * size + TR_KEY_PADDING_BYTES + TR_MAX_VECTOR_BYTES - 1) & -(int64_t)TR_MAX_VECTOR_BYTES;
}

static inline void *tr_take(tr_arena *arena, int64_t count, int64_t size)
{
    char *part = arena->block ? arena->block + arena->used : NULL;
    arena->used += tr_padded_bytes(count, size);
    return part;
}

/* Takes `count` arenas, each of which will hand out what `each` has measured. */
typedef struct tr_arenas {
    char *first;
    int64_t bytes;
} tr_arenas;

static inline tr_arenas tr_take_arenas(tr_arena *arena, int64_t count, tr_arena each)
{
    return (tr_arenas){tr_take(arena, count, each.used), each.used};
}

static inline tr_arena tr_arena_at(tr_arenas arenas, int64_t index)
{
    assert(arenas.first);
    return (tr_arena){arenas.first + index * arenas.bytes, 0};
}

#endif
