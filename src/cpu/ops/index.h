/* What the planner takes from index.c. */
#ifndef TR_CPU_OPS_INDEX_H
#define TR_CPU_OPS_INDEX_H

#include "cpu/ops/pass.h"

/* Makes a pass use its search kernel. `count` is the elements behind each result. */
void tr_choose_search(tr_pass *pass, int64_t count);

#endif
