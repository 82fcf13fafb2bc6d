/* A second opinion on a plan, which shares no code with the verifier. It reads the tiling as a kernel would, and for a
 * small tensor walks every core's tiles to see that each element is read once and lands in the right result. */
#ifndef TR_TESTS_PLANNER_ORACLE_H
#define TR_TESTS_PLANNER_ORACLE_H

#include "support.h"

enum { ORACLE_WALK_LIMIT = 1 << 14 };

/* NULL if the trial's plan is safe. */
const char *oracle_fault(const trial *t);

#endif
