#include "arguments.h"

#include <string.h>
#include <unistd.h>

#include "device.h"
#include "support/options.h"
#include "support/parse.h"
#include "support/report.h"
#include "support/save.h"

enum { MOST_QUANTILES = 10001 };

bool cli_read_arguments(int argc, char **argv, cli_arguments *given)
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
        {"q", 'q', &given->q, NULL},
        {"method", 0, &given->method, NULL},
        {"interpolation", 0, &given->method, NULL},
        {"weights", 0, &given->weights, NULL},
        {"labels", 0, &given->labels, NULL},
        {"by", 0, &given->labels, NULL},
        {"groups", 0, &given->groups, NULL},
        {"fill-value", 0, &given->fill_value, NULL},
        {"window", 0, &given->window, NULL},
        {"min-count", 0, &given->min_count, NULL},
        {"min-periods", 0, &given->min_count, NULL},
        {"center", 0, NULL, &given->center},
        {"centre", 0, NULL, &given->center},
        {"output", 'o', &given->output, NULL},
        {"full", 0, NULL, &given->full},
        {"threads", 'j', &given->threads, NULL},
        {"dtype", 0, &given->format.dtype, NULL},
        {"shape", 0, &given->format.shape, NULL},
        {"offset", 0, &given->format.offset, NULL},
        {"schedule", 0, &given->schedule, NULL},
        {"device", 0, &given->device, NULL},
        {"trace", 0, &given->recording.path, NULL},
        {"timeline", 0, NULL, &given->recording.timeline},
        {"help", 'h', NULL, &given->help},
        /* As Python spells them. */
        {"fill_value", 0, &given->fill_value, NULL},
        {"min_count", 0, &given->min_count, NULL},
        {"min_periods", 0, &given->min_count, NULL},
        {NULL, 0, NULL, NULL},
    };
    return cli_read_options(argc, argv, options, &given->input);
}

static bool has_trait(const cli_function *function, unsigned trait)
{
    return function->op && (tr_describe_op(function->op)->traits & trait);
}

static bool check_options_suit(const cli_function *function, const cli_arguments *given)
{
    const cli_kind kind = function->kind;
    const bool takes_q = cli_finds_quantiles(kind) && !function->is_median;
    const char *const quantiles = "quantile, percentile and their nan forms";
    const char *const grouped = "grouped OPERATOR";
    const char *const moving = "moving OPERATOR";
    const struct {
        const char *option;
        bool is_given, suits;
        const char *users; /* or NULL for the operators with the trait */
        unsigned trait;
        const char *example; /* of its value, if it must be given wherever it suits */
    } rules[] = {
        {"--ddof", given->ddof, has_trait(function, TR_TAKES_DDOF), NULL, TR_TAKES_DDOF, NULL},
        {"--ord", given->ord, has_trait(function, TR_TAKES_NORM), NULL, TR_TAKES_NORM, NULL},
        {"--cast", given->cast, function->op && kind != CLI_MOVING, "sums, products, means, variances and norms", 0,
         NULL},
        {"--keepdims", given->keepdims, kind == CLI_REDUCTION || kind == CLI_QUANTILES, "results that lose an axis", 0,
         NULL},
        {"-q", given->q, takes_q, quantiles, 0, function->takes_percent ? "90 or 10,50,90" : "0.9 or 0.1,0.5,0.9"},
        {"--method", given->method, cli_finds_quantiles(kind), "medians, quantiles and percentiles", 0, NULL},
        {"--weights", given->weights, kind == CLI_REDUCTION && has_trait(function, TR_TAKES_WEIGHTS),
         "average, mean, sum and their nan forms", 0, NULL},
        {"--labels", given->labels, cli_has_groups(kind), grouped, 0, "labels.npy"},
        {"--groups", given->groups, cli_has_groups(kind), grouped, 0, NULL},
        {"--fill-value", given->fill_value, cli_has_groups(kind) || has_trait(function, TR_TAKES_FILL_INDEX),
         "nanargmax, nanargmin and grouped OPERATOR", 0, NULL},
        {"--window", given->window, kind == CLI_MOVING, moving, 0, "30"},
        {"--min-count", given->min_count, kind == CLI_MOVING, moving, 0, NULL},
        {"--center", given->center, kind == CLI_MOVING, moving, 0, NULL},
    };
    const char *const prefix = cli_has_groups(kind) ? "grouped " : kind == CLI_MOVING ? "moving " : "";
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (rules[i].is_given && !rules[i].suits)
            return CLI_FAIL("%s is for %s, not for %s%s", rules[i].option,
                            rules[i].users ? rules[i].users : cli_op_names(rules[i].trait).text, prefix,
                            function->name);
        if (!rules[i].is_given && rules[i].suits && rules[i].example)
            return CLI_FAIL("%s%s needs %s, as in %s %s", prefix, function->name, rules[i].option, rules[i].option,
                            rules[i].example);
    }
    return true;
}

static bool parse_request(const cli_arguments *given, cli_job *job)
{
    tr_request *const request = &job->request;
    int64_t threads = 0;
    if (given->threads && !cli_parse_integer("--threads", given->threads, 1, TR_MAX_THREADS, &threads))
        return false;
    request->threads = (int)threads;
    const char *const axes = given->axes || job->kind != CLI_MOVING ? given->axes : "-1";
    return (!given->ddof || cli_parse_real("--ddof", given->ddof, &request->ddof)) &&
           (!given->cast || cli_parse_dtype("--cast", given->cast, &request->cast_to, NULL)) &&
           (!given->ord || cli_parse_norm("--ord", given->ord, &request->norm)) &&
           (!given->schedule || cli_parse_schedule("--schedule", given->schedule, &request->schedule)) &&
           (!axes || cli_parse_axes("--axes", axes, job->axes, request));
}

static bool parse_quantiles(const cli_function *function, const cli_arguments *given, cli_job *job)
{
    static double q[MOST_QUANTILES];
    tr_quantiles *const quantiles = &job->quantiles;
    *quantiles = (tr_quantiles){.q = q, .skip_nan = function->skips_nan};
    return cli_parse_quantiles("-q", function->is_median ? "0.5" : given->q, function->takes_percent, MOST_QUANTILES, q,
                               &quantiles->count, &job->lists_quantiles) &&
           (!given->method || cli_parse_quantile_method("--method", given->method, &quantiles->method));
}

static bool parse_window(const cli_arguments *given, tr_window *window)
{
    *window = (tr_window){.center = given->center, .min_count_given = given->min_count != NULL};
    return cli_parse_integer("--window", given->window, 1, PTRDIFF_MAX / 2, &window->length) &&
           (!given->min_count ||
            cli_parse_integer("--min-count", given->min_count, 0, window->length, &window->min_count));
}

static bool is_standard(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool check_files(const cli_arguments *given)
{
    if (!given->input && isatty(STDIN_FILENO))
        return CLI_FAIL("no input: name a file, or pipe one in");
    if (is_standard(given->output) && isatty(STDOUT_FILENO))
        return CLI_FAIL("a .npy file is not for a terminal; redirect it, or leave out -o to print the values");
    if ((!given->input || is_standard(given->input)) && (is_standard(given->weights) || is_standard(given->labels)))
        return CLI_FAIL("the input and %s cannot both be standard input", given->weights ? "--weights" : "--labels");
    return cli_recording_check_operand(&given->recording, "--weights", given->weights) &&
           cli_recording_check(&given->recording, given->input, given->output) &&
           (!given->output || cli_check_save(given->output, NULL));
}

bool cli_parse_job(const cli_function *function, const cli_arguments *given, cli_job *job)
{
    *job = (cli_job){.kind = function->kind, .request.op = function->op, .keepdims = given->keepdims};
    job->may_give_fortran_order = given->output && cli_saves_npy(given->output);
    if (!check_options_suit(function, given) || !parse_request(given, job) ||
        (cli_finds_quantiles(job->kind) && !parse_quantiles(function, given, job)) ||
        (job->kind == CLI_MOVING && !parse_window(given, &job->window)) ||
        (given->groups && !cli_parse_integer("--groups", given->groups, 0, TR_MAX_GROUPS, &job->groups.count)) ||
        !cli_parse_device(given->device, &given->recording, &job->on_gpu))
        return false;
    if (job->on_gpu && (job->kind != CLI_REDUCTION || given->weights))
        return CLI_FAIL("quantiles, weights, groups, windows and running totals are not on --device cuda");
    if (job->kind != CLI_REDUCTION && (given->recording.path || given->recording.timeline))
        return CLI_FAIL("%s cannot show quantiles, groups, windows or running totals",
                        given->recording.path ? "--trace" : "--timeline");
    return check_files(given);
}
