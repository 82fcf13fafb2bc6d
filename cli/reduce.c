#include "reduce.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "compute.h"
#include "device.h"
#include "recording.h"
#include "result.h"
#include "support/input.h"
#include "support/options.h"
#include "support/parse.h"
#include "support/report.h"

typedef struct arguments {
    const char *input;
    const char *axes;
    const char *ddof;
    const char *ord;
    const char *cast;
    const char *threads;
    const char *schedule;
    const char *device;
    const char *output;
    const char *dtype;
    const char *shape;
    cli_recording recording;
    bool on_gpu;
    bool keepdims;
    bool full;
    bool help;
} arguments;

/* Follows `label` with the comma-separated `names`, in lines that fit the help. */
static cli_text wrapped_list(const char *label, cli_text names)
{
    enum { HELP_COLUMNS = 80 };
    cli_text lines = {""};
    cli_append(&lines, "%s", label);
    for (char *rest = NULL, *name = strtok_r(names.text, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        const char *const last_break = strrchr(lines.text, '\n');
        const bool fits = strlen(last_break ? last_break : lines.text) + strlen(name) < HELP_COLUMNS;
        cli_append(&lines, "%s %s", fits ? "" : "\n ", name);
    }
    return lines;
}

void cli_print_reduce_help(void)
{
    printf("Usage: tilereduce OPERATOR [FILE] [OPTION]...\n"
           "       tilereduce --version\n"
           "\n"
           "Reduces the tensor in a .npy or raw FILE over any of its axes. With no FILE, or\n"
           "with -, reads standard input. Files are mapped, so they may exceed memory.\n"
           "\n"
           "%s\n"
           "\n"
           "Options:\n"
           "  -a, --axes LIST    axes to reduce, such as 0,2 or -1 (default: all)\n"
           "  -k, --keepdims     keep the reduced axes, with size 1\n"
           "      --ddof N       a variance divides by the count less N (default: 0)\n"
           "      --ord P        vector_norm's order: 0, 1, 2 (default), inf or -inf\n"
           "      --cast TYPE    convert each element to TYPE first, and give a result of\n"
           "                     that type; for sums, products, means, variances and norms\n"
           "  -o, --output FILE  save the result (default: print): a table if FILE ends in\n"
           "                     .csv, .tsv or .txt, raw data if in .bin or .raw, and else\n"
           "                     .npy; - is standard output\n"
           "                     minmax and mean_var save a first axis of size 2\n"
           "      --full         print every value of a large result on a terminal too\n"
           "  -j, --threads N    use at most N threads (default: every core allowed)\n"
           "      --device NAME  cpu (default), or cuda to copy the tensor to a GPU\n"
           "      --schedule S   block, cyclic, dynamic or steal (default)\n"
           "      --timeline     draw what each thread did, on standard error\n"
           "      --trace FILE   save what each thread did, as JSON that Perfetto opens\n"
           "      --dtype TYPE   element type of a raw file, or bfloat16 for a .npy file\n"
           "                     that ml_dtypes saved\n"
           "      --shape LIST   shape of a raw file, such as 2x3; one size may be -1\n"
           "  -h, --help         show this help\n"
           "\n"
           "%s\n"
           "\n"
           "Examples:\n"
           "  tilereduce sum x.npy\n"
           "  tilereduce mean images.npy --axes 0,2,3 --keepdims -o means.npy\n"
           "  tilereduce max dump.bin --dtype fp16 --shape -1x4096 --axes -1\n"
           "  unzip -p arrays.npz x.npy | tilereduce min --axes 0\n"
           "\n"
           "Environment:\n"
           "  TILEREDUCE_NUM_THREADS  the default for --threads\n"
           "  OMP_NUM_THREADS         the same, if that is not set\n"
           "  TILEREDUCE_ISA          portable, avx2, avx512 or neon (default: the best)\n"
           "\n"
           "Exit status: 0 for success, 1 if a file or the work failed, 2 for bad usage.\n",
           wrapped_list("Operators:", cli_op_names(0)).text, wrapped_list("Types:", cli_dtype_names()).text);
}

static bool read_arguments(int argc, char **argv, arguments *given)
{
    const cli_option options[] = {
        {"axes", 'a', &given->axes, NULL},
        {"axis", 0, &given->axes, NULL},
        {"dim", 0, &given->axes, NULL},
        {"keepdims", 'k', NULL, &given->keepdims},
        {"keep-dims", 0, NULL, &given->keepdims},
        {"ddof", 0, &given->ddof, NULL},
        {"correction", 0, &given->ddof, NULL},
        {"ord", 0, &given->ord, NULL},
        {"cast", 0, &given->cast, NULL},
        {"output", 'o', &given->output, NULL},
        {"full", 0, NULL, &given->full},
        {"threads", 'j', &given->threads, NULL},
        {"dtype", 0, &given->dtype, NULL},
        {"shape", 0, &given->shape, NULL},
        {"schedule", 0, &given->schedule, NULL},
        {"device", 0, &given->device, NULL},
        {"trace", 0, &given->recording.path, NULL},
        {"timeline", 0, NULL, &given->recording.timeline},
        {"help", 'h', NULL, &given->help},
        {NULL, 0, NULL, NULL},
    };
    return cli_read_options(argc, argv, options, &given->input);
}

static bool check_terminals(const arguments *given)
{
    if (!given->input && isatty(STDIN_FILENO))
        return CLI_FAIL("no input: name a file, or pipe one in");
    if (given->output && strcmp(given->output, "-") == 0 && isatty(STDOUT_FILENO))
        return CLI_FAIL("a .npy file is not for a terminal; redirect it, or leave out -o to print the values");
    return true;
}

/* `value` is what was typed for `option`, or NULL. */
static bool check_option_suits(const char *option, const char *value, unsigned trait, tr_op op)
{
    return !value || (tr_describe_op(op)->traits & trait) ||
           CLI_FAIL("%s is for %s, not for %s", option, cli_op_names(trait).text, tr_op_name(op));
}

static bool parse_operator_options(const arguments *given, tr_request *request)
{
    return check_option_suits("--ddof", given->ddof, TR_TAKES_DDOF, request->op) &&
           check_option_suits("--ord", given->ord, TR_TAKES_NORM, request->op) &&
           (!given->ddof || cli_parse_real("--ddof", given->ddof, &request->ddof)) &&
           (!given->cast || cli_parse_dtype("--cast", given->cast, &request->cast_to, NULL)) &&
           (!given->ord || cli_parse_norm("--ord", given->ord, &request->norm));
}

static bool parse_request(const arguments *given, int axes[TR_MAX_RANK], tr_request *request)
{
    int64_t threads = 0;
    if (given->threads && !cli_parse_integer("--threads", given->threads, 1, TR_MAX_THREADS, &threads))
        return false;
    request->threads = (int)threads;
    return parse_operator_options(given, request) &&
           (!given->schedule || cli_parse_schedule("--schedule", given->schedule, &request->schedule)) &&
           (!given->axes || cli_parse_axes("--axes", given->axes, axes, request));
}

static int reduce_input(const arguments *given, tr_request request, const cli_input *input)
{
    int64_t strides[TR_MAX_RANK];
    cli_set_request_input(&input->tensor, strides, &request);
    cli_tensor layout;
    const int status = cli_describe_result(&request, given->keepdims, &layout);
    if (status != CLI_OK)
        return status;
    if (given->output && !cli_check_save(given->output, &layout.shape))
        return CLI_USAGE;
    cli_recording recording = given->recording;
    if (!cli_recording_start(&recording))
        return CLI_FAILED;
    cli_result result;
    const bool done = cli_result_open(&layout, request.op, given->output, given->full, &result) &&
                      cli_result_finish(&result, cli_compute(&request, given->on_gpu, input, &result));
    return cli_recording_finish(&recording, done) ? CLI_OK : CLI_FAILED;
}

int cli_reduce(tr_op op, int argc, char **argv)
{
    arguments given = {0};
    if (!read_arguments(argc, argv, &given))
        return CLI_USAGE;
    if (given.help) {
        cli_print_reduce_help();
        return CLI_OK;
    }
    int axes[TR_MAX_RANK];
    tr_request request = {.op = op};
    if (!parse_request(&given, axes, &request) || !check_terminals(&given) ||
        !cli_parse_device(given.device, &given.recording, &given.on_gpu) ||
        !cli_recording_check(&given.recording, given.input, given.output) ||
        (given.output && !cli_check_save(given.output, NULL)))
        return CLI_USAGE;
    cli_input input;
    int status = cli_open_input(given.input ? given.input : "-", given.dtype, given.shape, &input);
    if (status != CLI_OK)
        return status;
    status = reduce_input(&given, request, &input);
    cli_close_input(&input);
    return status;
}
