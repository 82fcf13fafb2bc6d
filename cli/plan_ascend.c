#include "plan_ascend.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan_explain.h"
#include "plan_svg.h"
#include "plan_tables.h"
#include "plan_trace.h"
#include "support/ascend_options.h"
#include "support/output.h"
#include "support/parse.h"
#include "support/report.h"

/* Any number is let through: the library knows the limits, and names them. */
static bool read_platform(const plan_options *options, tr_ascend_platform *platform)
{
    int64_t cores = 0;
    if ((options->cores && !cli_parse_integer("--cores", options->cores, INT64_MIN, INT64_MAX, &cores)) ||
        !cli_parse_platform("--chip", options->chip, cores, platform))
        return false;
    const struct {
        const char *option, *text;
        bool (*parse)(const char *, const char *, int64_t, int64_t, int64_t *);
        int64_t *value;
    } overrides[] = {
        {"--cores", options->cores, cli_parse_integer, &platform->cores},
        {"--ub-bytes", options->ub_bytes, cli_parse_bytes, &platform->ub_bytes},
        {"--block-bytes", options->block_bytes, cli_parse_bytes, &platform->block_bytes},
        {"--cache-line-bytes", options->cache_line_bytes, cli_parse_bytes, &platform->cache_line_bytes},
    };
    for (size_t i = 0; i < sizeof overrides / sizeof *overrides; i++)
        if (overrides[i].text &&
            !overrides[i].parse(overrides[i].option, overrides[i].text, INT64_MIN, INT64_MAX, overrides[i].value))
            return false;
    return true;
}

static bool read_buffers(const char *text, tr_ascend_buffers *buffers)
{
    int64_t counts[TR_MAX_RANK];
    int count = 0;
    if (!cli_parse_list("--buffers", text, TR_MAX_RANK, counts, &count))
        return false;
    bool valid = count == 3;
    for (int i = 0; i < count; i++)
        valid = valid && counts[i] >= 1 && counts[i] <= INT_MAX;
    if (!valid)
        return CLI_FAIL("--buffers: '%s' is not three counts of 1 or more, such as 2,1,1", text);
    *buffers = (tr_ascend_buffers){(int)counts[0], (int)counts[1], (int)counts[2]};
    return true;
}

static bool read_job(const plan_options *options, const tr_request *request, plan_outcome *job)
{
    *job = (plan_outcome){.reduction = request,
                          .request = {.op = request->op,
                                      .dtype = request->dtype,
                                      .rank = request->rank,
                                      .shape = request->shape,
                                      .axes = request->axes,
                                      .axis_count = request->axis_count}};
    if (options->compare && options->method)
        return CLI_FAIL("--compare shows every method, so it cannot go with --method");
    return read_platform(options, &job->platform) &&
           (!options->method || cli_parse_method("--method", options->method, &job->request.method)) &&
           (!options->schedule || cli_parse_schedule("--schedule", options->schedule, &job->request.schedule)) &&
           (!options->combine || cli_parse_combine("--combine", options->combine, &job->request.combine)) &&
           (!options->buffers || read_buffers(options->buffers, &job->request.buffers));
}

static bool make_plan(plan_outcome *outcome)
{
    if (tr_ascend_make_plan(&outcome->platform, &outcome->request, &outcome->plan) == TR_OK &&
        tr_ascend_assess(&outcome->platform, &outcome->request, &outcome->plan, &outcome->assessment) == TR_OK)
        return true;
    cli_append(&outcome->refusal, "%s", tr_last_error());
    return false;
}

static void print_heading(const plan_outcome *job)
{
    plan_print_request(job->reduction);
    printf("chip %s: %" PRId64 " core%s with %" PRId64 " bytes of Unified Buffer (UB)\n\n",
           tr_ascend_chip_name(job->platform.chip), job->platform.cores, job->platform.cores == 1 ? "" : "s",
           job->platform.ub_bytes);
}

static int refuse(const plan_outcome *outcome)
{
    cli_report("%s", outcome->refusal.text);
    return CLI_FAILED;
}

static int show_all(const plan_outcome *job, bool json)
{
    plan_outcome outcomes[PLAN_METHODS];
    bool planned = false;
    for (int i = 0; i < PLAN_METHODS; i++) {
        outcomes[i] = *job;
        outcomes[i].request.method = (tr_ascend_method)i;
        planned |= make_plan(&outcomes[i]);
    }
    if (!planned)
        return refuse(&outcomes[TR_ASCEND_BALANCED]);
    if (!json) {
        print_heading(job);
        plan_compare(outcomes);
        return CLI_OK;
    }
    for (int i = 0; i < PLAN_METHODS; i++) {
        fputs(i ? ",\n " : "[", stdout);
        plan_print_json(&outcomes[i]);
    }
    puts("]");
    return CLI_OK;
}

static bool is_stdout(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

static bool check_files(const plan_options *options)
{
    if (options->compare && (options->trace || options->svg))
        return CLI_FAIL("--trace and --svg show one plan, so they cannot go with --compare");
    if (options->trace && options->svg && strcmp(options->trace, options->svg) == 0)
        return CLI_FAIL("--trace and --svg both name '%s'; choose another file", options->svg);
    return options->json + is_stdout(options->trace) + is_stdout(options->svg) < 2 ||
           CLI_FAIL("only one of --json, --trace and --svg can go to standard output");
}

/* Does nothing without a path. */
static bool save(const char *path, bool (*draw)(FILE *, const plan_outcome *), const plan_outcome *outcome)
{
    if (!path)
        return true;
    char *text = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&text, &size);
    if (!page)
        return CLI_FAIL("out of memory");
    const bool drawn = draw(page, outcome);
    const bool full = ferror(page);
    const bool whole = (fclose(page) == 0 && !full && text) || CLI_FAIL("out of memory");
    cli_output output;
    const bool saved = drawn && whole && cli_output_open(path, &output) &&
                       cli_output_finish(&output, cli_output_write(&output, text, size));
    free(text);
    return saved;
}

int plan_for_ascend(const plan_options *options, const tr_request *request)
{
    plan_outcome outcome;
    if (!check_files(options) || !read_job(options, request, &outcome))
        return CLI_USAGE;
    if (options->compare)
        return show_all(&outcome, options->json);
    if (!make_plan(&outcome))
        return refuse(&outcome);
    if (!save(options->trace, plan_write_trace, &outcome) || !save(options->svg, plan_write_svg, &outcome))
        return CLI_FAILED;
    if (options->json) {
        plan_print_json(&outcome);
        putchar('\n');
    } else if (!is_stdout(options->trace) && !is_stdout(options->svg)) {
        print_heading(&outcome);
        plan_explain(&outcome);
    }
    return CLI_OK;
}
