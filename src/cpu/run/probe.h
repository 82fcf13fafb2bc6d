/* A search may end within a few elements, long before another thread could start. So the calling thread first probes
 * the start of each row. */
#ifndef TR_CPU_RUN_PROBE_H
#define TR_CPU_RUN_PROBE_H

#include "cpu/run/call.h"

/* Returns whether every row's search ended there, in which case the output has been written. */
bool tr_probe(const tr_plan *plan, const tr_call *call, char *workspace);

#endif
