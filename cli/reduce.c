#include "reduce.h"

#include <string.h>

#include "arguments.h"
#include "chunk_plan.h"
#include "compute.h"
#include "help.h"
#include "operand.h"
#include "support/report.h"

/* `operand` is the file of weights or labels, or NULL. */
static int run_job(const cli_arguments *given, cli_job *job, cli_input *input, const cli_input *operand)
{
    /* An operand is checked against the input's shape, so that must be settled first. */
    if (operand && input->open_ended && !cli_load_input(input))
        return CLI_FAILED;
    cli_tensor layout;
    int status = cli_complete_job(given, &input->tensor, operand, job);
    if (status != CLI_OK || (status = cli_job_describe(job, &input->tensor, &layout)) != CLI_OK)
        return status;
    cli_shape chunk;
    const bool in_chunks = cli_plan_chunks(job, input, &chunk);
    if (!in_chunks && !input->tensor.data) {
        if (!cli_load_input(input))
            return CLI_FAILED;
        /* Loading may have settled an open-ended shape. */
        if ((status = cli_job_describe(job, &input->tensor, &layout)) != CLI_OK)
            return status;
    }
    if (given->output && !cli_check_save(given->output, &layout.shape))
        return CLI_USAGE;
    cli_recording recording = given->recording;
    if (!cli_recording_start(&recording))
        return CLI_FAILED;
    cli_result result;
    const bool done = cli_result_open(job->request.op, given->output, given->full, &result) &&
                      cli_result_finish(&result, cli_compute(job, input, in_chunks ? &chunk : NULL, &layout, &result) &&
                                                     (!operand || cli_source_check_unchanged(&operand->source)));
    return cli_recording_finish(&recording, done) ? CLI_OK : CLI_FAILED;
}

static int open_and_run(const cli_arguments *given, cli_job *job, const cli_input *operand)
{
    cli_input input;
    int status = cli_start_input(given->input ? given->input : "-", &given->format, &input);
    if (status != CLI_OK)
        return status;
    status = run_job(given, job, &input, operand);
    cli_close_input(&input);
    return status;
}

static bool asks_for_help(int argc, char **argv)
{
    return argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
}

int cli_reduce(int argc, char **argv)
{
    cli_function function;
    cli_arguments given = {.help = asks_for_help(argc, argv)};
    if (!given.help) {
        const int words = cli_read_function(argc, argv, &function);
        if (!words || !cli_read_arguments(argc - words + 1, argv + words - 1, &given))
            return CLI_USAGE;
    }
    if (given.help) {
        cli_print_reduce_help();
        return CLI_OK;
    }
    cli_job job;
    if (!cli_parse_job(&function, &given, &job))
        return CLI_USAGE;
    if (!given.weights && !given.labels)
        return open_and_run(&given, &job, NULL);
    cli_input operand;
    int status = cli_open_operand(&given, &operand);
    if (status != CLI_OK)
        return status;
    status = open_and_run(&given, &job, &operand);
    cli_close_input(&operand);
    return status;
}
