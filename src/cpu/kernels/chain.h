/* Chains of maps, each of which reads what the one before it wrote. */
#ifndef TR_CPU_KERNELS_CHAIN_H
#define TR_CPU_KERNELS_CHAIN_H

#include <assert.h>

#include "cpu/kernels/kernels.h"

enum {
    TR_MAX_CHAIN = 16,
    TR_MAP_LENGTH = 1024, /* This many elements pass through all the maps of a chain at a time. */
    TR_MAP_BYTES = TR_MAP_LENGTH * 8 + TR_MAX_VECTOR_BYTES,
    TR_CHAIN_SCRATCH_BYTES = 2 * TR_MAP_BYTES
};

typedef struct tr_chain {
    uint8_t length;
    bool incomplete; /* Some map that the chain needs does not exist for the type at hand. */
    uint8_t maps[TR_MAX_CHAIN];
} tr_chain;
_Static_assert(TR_MAP_END <= UINT8_MAX, "a chain names each map in one byte");

static inline void tr_chain_add(tr_chain *chain, tr_map map)
{
    assert(chain->length < TR_MAX_CHAIN);
    chain->incomplete |= map == TR_NO_MAP;
    chain->maps[chain->length++] = (uint8_t)map;
}

/* A chain of several maps takes at most TR_MAP_LENGTH elements, and TR_CHAIN_SCRATCH_BYTES of scratch memory. */
static inline void tr_chain_run(const tr_chain *chain, const tr_isa *isa, char *target, const char *source,
                                int64_t count, const tr_map_args *args, char *scratch)
{
    assert(!chain->incomplete && (chain->length <= 1 || count <= TR_MAP_LENGTH));
    for (int i = 0; i < chain->length; i++) {
        char *next = i + 1 == chain->length ? target : scratch + (ptrdiff_t)(i % 2) * TR_MAP_BYTES;
        isa->maps[chain->maps[i]](next, source, count, args);
        source = next;
    }
}

#endif
