/* Gathers the scan loops of one instruction set. */
#include "cpu/kernels/scan/scan_table.h"

const tr_scan_loops ISA_NAME(tr_scan) = {&ISA_NAME(tr_windows), &ISA_NAME(tr_running), ISA_NAME(tr_gather_groups),
                                         ISA_NAME(tr_scatter_groups)};
