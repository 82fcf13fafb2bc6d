/* The main command's options, and the job that they describe. */
#ifndef TR_CLI_ARGUMENTS_H
#define TR_CLI_ARGUMENTS_H

#include "job.h"
#include "recording.h"
#include "support/input.h"

/* Each text is as it was typed, or NULL. */
typedef struct cli_arguments {
    const char *input;
    cli_input_options format;
    const char *axes;
    const char *ddof;
    const char *ord;
    const char *cast;
    const char *q;
    const char *method;
    const char *weights;
    const char *labels;
    const char *groups;
    const char *fill_value;
    const char *window;
    const char *min_count;
    const char *threads;
    const char *schedule;
    const char *device;
    const char *output;
    cli_recording recording;
    bool center;
    bool keepdims;
    bool full;
    bool help;
} cli_arguments;

/* Reads argv[1] onwards. */
bool cli_read_arguments(int argc, char **argv, cli_arguments *given);

/* Makes as much of the job as needs no file. A failure is a usage error. */
bool cli_parse_job(const cli_function *function, const cli_arguments *given, cli_job *job);

#endif
