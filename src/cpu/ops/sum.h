/* What other operators take from sum.c. */
#ifndef TR_CPU_OPS_SUM_H
#define TR_CPU_OPS_SUM_H

#include "cpu/ops/parts.h"

/* Adds the passes of a mean, and returns the outlet that gives it. Where counts vary, these passes also find them. */
tr_outlet *tr_add_mean(tr_program *program, tr_spec spec);

/* Adds an outlet for the mean to a pass whose plane 0 is an exact sum of integers. */
tr_outlet *tr_add_integer_mean(tr_pass *pass, const tr_spec *spec);

/* Returns whether summing these integers in the float type `cast_to` can never round, so that an integer sum has the
 * same bits. */
bool tr_sums_exactly(const tr_spec *spec);

/* Stages the cast of a sum or product, unless its kernels would have the same effect. `nan_value` replaces the NaNs
 * that are left out before a cast to an integer type. */
void tr_stage_total_cast(tr_pass *pass, const tr_spec *spec, bool needed, double nan_value);

/* Returns the map that divides float sums of this size by the outlet's divisor. */
tr_map tr_dividing_map(const tr_pass *pass, const tr_outlet *outlet, size_t lane_bytes);

/* The finalizer of integer sums, counts and products. */
tr_finalizer tr_finalize_integers;

/* Keeps an integer sum or product as a partial state, and has the map `include` add the initial value, if there is one,
 * when the state is finalized. */
void tr_keep_integers(tr_program *program, const tr_spec *spec, tr_kernel accumulator, tr_map merge, tr_map include);

#endif
