/* Deciding whether to read an input in chunks, and their shape. A chunk is a box in the input.
 *
 * A chunk that has all of each axis that the job spans gives its own results, with the bits of one call on the whole
 * input. So such chunks are preferred. Other chunks go through partial states. */
#ifndef TR_CLI_CHUNK_PLAN_H
#define TR_CLI_CHUNK_PLAN_H

#include "job.h"
#include "support/input.h"

/* The input's shape. An open-ended one is given the longest that it could have. */
cli_tensor cli_longest_tensor(const cli_input *input);

/* Returns false if the input is better loaded whole. The job must be valid. A stream's chunks follow each other. */
bool cli_plan_chunks(const cli_job *job, const cli_input *input, cli_shape *chunk);

#endif
