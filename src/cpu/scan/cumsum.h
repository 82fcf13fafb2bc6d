/* Running totals: takes the series through the loops, and cuts long ones between threads. */
#ifndef TR_CPU_SCAN_CUMSUM_H
#define TR_CPU_SCAN_CUMSUM_H

#include <tilereduce/scan.h>

#include "cpu/scan/series.h"

/* The input must have elements. The call's output, `before` and `after` may each be NULL. Fails only for lack of
 * memory, before it writes anything. */
tr_status tr_cpu_cumsum(const tr_scan_call *call, const tr_carry *before, tr_carry *after);

#endif
