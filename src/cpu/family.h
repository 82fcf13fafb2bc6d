/* What the planner knows of each family of kernels. */
#ifndef TR_CPU_FAMILY_H
#define TR_CPU_FAMILY_H

#include "cpu/kernels/kernels.h"

typedef struct tr_family_facts {
    const char *name;
    tr_family algebra; /* the family that reads this one's states */
    int input_bytes, lane_bytes, planes, traits;
} tr_family_facts;

extern const tr_family_facts tr_families[TR_FAMILY_END];

/* The family that redoes the work of this one when it raises a floating-point flag or proves inaccurate, if any. */
tr_family tr_rescue_family(tr_family family);

/* For integer sums: the family that reads this algebra's states into wider lanes, if any. */
tr_family tr_wider_family(tr_family algebra);

#endif
