/* Computing a job while reading its input once, a chunk at a time. */
#ifndef TR_CLI_CHUNKS_H
#define TR_CLI_CHUNKS_H

#include "job.h"
#include "result.h"
#include "support/input.h"

/* `chunk` is from cli_plan_chunks, and `dtype` is the result's. Reserves the result's values and fills them. */
bool cli_compute_in_chunks(const cli_job *job, cli_input *input, const cli_shape *chunk, tr_dtype dtype,
                           cli_result *result);

#endif
