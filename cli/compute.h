/* Running a reduction, on the CPU or a GPU. */
#ifndef TR_CLI_COMPUTE_H
#define TR_CLI_COMPUTE_H

#include "result.h"
#include "support/input.h"

/* Fills the result's values, and returns whether they can be trusted. */
bool cli_compute(const tr_request *request, bool on_gpu, const cli_input *input, const cli_result *result);

#endif
