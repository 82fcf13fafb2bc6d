/* The steps that reduce a tile in shared memory. */
#ifndef TR_CUDA_STEPS_H
#define TR_CUDA_STEPS_H

#include "cuda/tile.h"

static inline tr_cuda_divisor tr_cuda_divisor_of(int64_t value)
{
    return (tr_cuda_divisor){(uint32_t)value, (uint32_t)((INT32_MAX + value) / value)};
}

/* Lists the steps for the pass's tile, and adds their states to its shared memory. */
void tr_cuda_plan_steps(tr_cuda_pass *pass, const tr_cuda_view *view);

#endif
