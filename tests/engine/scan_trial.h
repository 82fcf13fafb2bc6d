/* Checks one scan on guarded memory: against plain loops in long double, and for the same bytes on every instruction
 * set, thread count and layout. */
#ifndef TESTS_ENGINE_SCAN_TRIAL_H
#define TESTS_ENGINE_SCAN_TRIAL_H

#include <tilereduce/scan.h>

#include "trial.h"

/* The request must be valid. `window` is NULL for a running total. Strides that the request lacks are dense. */
void check_scan(const tr_request *request, const tr_window *window, filling kind, uint64_t seed);

#endif
