/* The cost model's figures that all chips share. docs/ascend-tiling.md gives the source of each. */
#ifndef TR_ASCEND_FIGURES_H
#define TR_ASCEND_FIGURES_H

#include "ascend/job.h"

/* Rates are in bytes per nanosecond. These were published for A2 only, and stand in for 950 too. */
static const double core_read_rate = 265.4;
static const double core_write_rate = 30.3;
static const double store_ns = 58;
static const double repeats_per_lane = 1.0 / TR_ASCEND_REPEAT_LANES;
enum { CALL_CYCLES = 24 };

/* Assumed: no figure for SyncAll is published. */
static const double barrier_ns = 2000;

/* One call of Add, Max or Gather. */
static inline double combine_cycles(double lanes)
{
    return 2 * lanes * repeats_per_lane + CALL_CYCLES;
}

/* One call of Cast, Duplicate or Muls. */
static inline double move_cycles(double lanes)
{
    return lanes * repeats_per_lane + 26;
}

#endif
