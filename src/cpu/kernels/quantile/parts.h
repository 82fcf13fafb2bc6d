/* The entries of one instruction set's tr_quantile_loops, and what their files share. */
#ifndef TR_CPU_KERNELS_QUANTILE_PARTS_H
#define TR_CPU_KERNELS_QUANTILE_PARTS_H

#include "core/arithmetic.h"
#include "cpu/kernels/quantile/loops.h"
#include "cpu/simd/simd.h"

#define TR_QUANTILE_LOOPS(X)                                                                                           \
    X(transpose)                                                                                                       \
    X(load_line) X(load_stacks) X(pad) X(sort) X(take_row) X(select) X(sift) X(unkey) X(fill) X(interpolate)

#define LOOP(name) ISA_NAME(tr_quantile_##name)
#define DECLARE_LOOP(name) extern __typeof__(*((tr_quantile_loops *)0)->name) LOOP(name);
TR_QUANTILE_LOOPS(DECLARE_LOOP)

/* A loop whose stores go to addresses that depend on its data loads this many vectors before it stores any. Otherwise a
 * CPU may hold each load back until it knows the address of the store before it. */
enum { VECTORS_AT_ONCE = 4 };

/* Adds up lanes of 4 or 8 bytes, whose sum must fit in 32 bits. */
INLINE int64_t sum_of_lanes(vec counts, int bytes)
{
    uint64_t sum = 0;
    UNROLLED
    for (int i = 0; i < VEC_BYTES / 8; i++)
        sum += (uint64_t)counts[i];
    return (uint32_t)(bytes == 4 ? sum + (sum >> 32) : sum);
}

#endif
