/* Completing a job once its input's shape is known: weights or labels from their file, and the fill value. */
#ifndef TR_CLI_OPERAND_H
#define TR_CLI_OPERAND_H

#include "arguments.h"

/* Opens the file of --weights or --labels, one of which was given. Returns the exit status, as cli_open_input does. */
int cli_open_operand(const cli_arguments *given, cli_input *operand);

/* `operand` is NULL if there is none, and else must stay open while the job is used. Returns the exit status. */
int cli_complete_job(const cli_arguments *given, const cli_tensor *input, const cli_input *operand, cli_job *job);

#endif
