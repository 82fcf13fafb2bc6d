/* What other operators take from extreme.c. */
#ifndef TR_CPU_OPS_EXTREME_H
#define TR_CPU_OPS_EXTREME_H

#include "cpu/ops/parts.h"

/* Each returns the key under which the largest element wins, or without `larger` the smallest. */
tr_key tr_integer_key(tr_dtype dtype, bool larger);
tr_key tr_float_key(tr_dtype dtype, bool larger);

/* Makes a pass find whether any of its staged elements is true, or with `all`, whether all are. */
void tr_test_truth(tr_pass *pass, const tr_spec *spec, bool all);
tr_finalizer tr_finalize_truth;

/* Makes the partial state the keys that the last pass leaves. Every chunk includes the initial value, as a second copy
 * of it changes nothing. */
void tr_keep_keys(tr_program *program);

#endif
