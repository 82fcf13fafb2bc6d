/* The size of each level's tiles, and the place of its buffers in a worker's scratch memory. */
#ifndef TR_CPU_PLAN_BUFFERS_H
#define TR_CPU_PLAN_BUFFERS_H

#include "cpu/plan/planned_pass.h"

/* The buffers start at offset 0. Returns the bytes that they take. */
ptrdiff_t tr_place_buffers(tr_planned_pass *planned, tr_demand demand);

#endif
