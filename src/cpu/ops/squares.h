/* Float sums of squares, which the 2-norm and the variances share. */
#ifndef TR_CPU_OPS_SQUARES_H
#define TR_CPU_OPS_SQUARES_H

#include "cpu/ops/parts.h"

/* Starts a pass whose output is a sum of squares over the outlet's divisor, or with `root`, the root of that. */
tr_pass *tr_begin_squares(tr_program *program, const tr_spec *spec, bool root);

/* Makes the partial state the sum of the squares. With `with_mean` the mean follows it, and merging measures the
 * squares from the new mean. The caller then adds the outputs. */
void tr_keep_squares(tr_program *program, const tr_spec *spec, bool with_mean);

/* Adds an output of such a state: the squares over the divisor, or the root of that. */
tr_outlet *tr_end_squares(tr_program *program, const tr_spec *spec, bool root);

/* Adds an output of such a state: its mean. */
void tr_end_mean_of_squares(tr_program *program, const tr_spec *spec);

#endif
