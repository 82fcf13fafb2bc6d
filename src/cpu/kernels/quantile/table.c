/* Gathers the quantile loops of one instruction set. */
#include "cpu/kernels/quantile/parts.h"

#define ENTRY(name) .name = LOOP(name),
const tr_quantile_loops ISA_NAME(tr_quantile_loops) = {TR_QUANTILE_LOOPS(ENTRY)};
