/* Chains of element-wise steps. */
#ifndef TR_CPU_CHAIN_H
#define TR_CPU_CHAIN_H

#include <tilereduce/tilereduce.h>

#include "cpu/kernels/kernels.h"

enum {
    TR_MAX_CHAIN = 12,
    TR_CHAIN_BLOCK = 1024, /* elements that pass through all the steps at a time */
    TR_CHAIN_BLOCK_BYTES = TR_CHAIN_BLOCK * 8 + TR_MAX_VECTOR_BYTES,
    TR_CHAIN_SCRATCH_BYTES = 2 * TR_CHAIN_BLOCK_BYTES
};

typedef struct tr_chain {
    uint8_t length;
    uint8_t steps[TR_MAX_CHAIN];
} tr_chain;

static inline void tr_chain_add(tr_chain *chain, tr_step step)
{
    chain->steps[chain->length++] = (uint8_t)step;
}

/* One of four steps that differ in size, or of two that differ in float type. */
static inline void tr_chain_add_sized(tr_chain *chain, tr_step step_8, size_t bytes)
{
    tr_chain_add(chain, (tr_step)(step_8 + __builtin_ctzl(bytes)));
}

static inline void tr_chain_add_float(tr_chain *chain, tr_step step_f32, tr_dtype dtype)
{
    tr_chain_add(chain, (tr_step)(step_f32 + (dtype == TR_FLOAT64)));
}

/* Casts as NumPy's astype does. A float that an integer cannot hold goes through INT64_MIN. */
void tr_chain_add_cast(tr_chain *chain, tr_dtype from, tr_dtype to);

/* Runs one or more steps on at most TR_CHAIN_BLOCK elements. */
void tr_chain_run(const tr_chain *chain, const tr_isa *isa, char *target, const char *source, int64_t count,
                  const tr_step_args *args, char *scratch);

#endif
