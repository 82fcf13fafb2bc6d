/* The check of the weights, which must come before any result is written. */
#ifndef TR_CPU_QUANTILE_WEIGHTED_H
#define TR_CPU_QUANTILE_WEIGHTED_H

#include "cpu/quantile/method.h"

/* Checks the weights of every slice. The arena is as large as tr_by_weights needs. */
tr_status tr_check_quantile_weights(const tr_group_plan *plan, tr_arena arena);

#endif
