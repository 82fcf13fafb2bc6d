/* Moving statistics: takes the strips of a plan through its loops, a tile at a time. */
#ifndef TR_CPU_SCAN_MOVING_H
#define TR_CPU_SCAN_MOVING_H

#include "cpu/scan/window_plan.h"

/* The input must have elements. Fails only for lack of memory, before it writes anything. */
tr_status tr_cpu_moving(const tr_scan_call *call, const tr_window *window);

#endif
