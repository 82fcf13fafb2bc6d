/* What the operators and the planner know of each kernel. */
#ifndef TR_CPU_OPS_KERNEL_FACTS_H
#define TR_CPU_OPS_KERNEL_FACTS_H

#include "cpu/kernels/kernels.h"

typedef struct tr_kernel_facts {
    const char *name;
    tr_kernel accumulator; /* The kernel that reads the states which this one leaves. */
    int input_bytes, lane_bytes, planes, traits;
} tr_kernel_facts;

extern const tr_kernel_facts tr_kernels[TR_KERNEL_END];

/* Returns whether an accumulator is one of those with the extra range that a rescue needs. */
static inline bool tr_is_rescue(tr_kernel accumulator)
{
    return tr_kernels[accumulator].traits & TR_RARE;
}

/* Returns the kernel, if there is one, that redoes this one's work when it raises a flag or proves inaccurate. */
tr_kernel tr_rescue_kernel(tr_kernel kernel);

/* Returns the kernel, if there is one, that reads the states of an integer sum into wider lanes. */
tr_kernel tr_wider_kernel(tr_kernel accumulator);

#endif
