#ifndef TR_CUDA_DIVISOR_H
#define TR_CUDA_DIVISOR_H

#include <assert.h>

#include "core/arithmetic.h"
#include "cuda/pass.h"

/* For values from 1 to 2^31. */
static inline tr_cuda_divisor tr_cuda_divisor_of(int64_t value)
{
    assert(value >= 1);
    const int shift = tr_ceil_log2(value);
    const int64_t multiplier =
        value == (int64_t)1 << shift ? (int64_t)1 << 31 : ((int64_t)1 << (31 + shift)) / value + 1;
    return (tr_cuda_divisor){(uint32_t)value, (uint32_t)multiplier, (uint32_t)shift};
}

#endif
