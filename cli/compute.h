/* Running a job, and checking what it gave. */
#ifndef TR_CLI_COMPUTE_H
#define TR_CLI_COMPUTE_H

#include "job.h"
#include "result.h"
#include "support/input.h"

/* `chunk` is from cli_plan_chunks, or NULL if the input is loaded. `layout` is from cli_job_describe. Reserves the
 * result's values and fills them, and returns whether they can be trusted. */
bool cli_compute(const cli_job *job, cli_input *input, const cli_shape *chunk, const cli_tensor *layout,
                 cli_result *result);

#endif
