#ifndef TR_CLI_PRINT_H
#define TR_CLI_PRINT_H

#include "support/tensor.h"

/* Prints a tensor in C order and the machine's byte order as nested lists, one row to a line. On a terminal the columns
 * are aligned, long rows wrap and, unless `full`, a large tensor is cut to its edges. cli_finish reports failure. */
void cli_print_tensor(const cli_tensor *tensor, bool full);

#endif
