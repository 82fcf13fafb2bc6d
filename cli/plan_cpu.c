#include "plan_cpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tilereduce/insight.h>

#include "support/parse.h"
#include "support/report.h"

static bool read_machine(const plan_options *options, tr_request *request)
{
    const struct {
        const char *name;
        bool given;
    } foreign[] = {
        {"--method", options->method},
        {"--compare", options->compare},
        {"--buffers", options->buffers},
        {"--ub-bytes", options->ub_bytes},
        {"--block-bytes", options->block_bytes},
        {"--cache-line-bytes", options->cache_line_bytes},
        {"--combine", options->combine},
        {"--trace", options->trace},
        {"--svg", options->svg},
    };
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++)
        if (foreign[i].given)
            return CLI_FAIL("%s is for Ascend chips, so it cannot go with --chip cpu", foreign[i].name);
    int64_t cores = 0;
    if (options->cores && !cli_parse_integer("--cores", options->cores, 1, TR_MAX_THREADS, &cores))
        return false;
    request->threads = (int)cores;
    return !options->schedule || cli_parse_schedule("--schedule", options->schedule, &request->schedule);
}

static void print_json(const tr_request *request, const tr_explanation *figures)
{
    printf("{\"chip\": \"cpu\", ");
    plan_print_request_fields(request);
    printf(", \"cores\": %d, \"isa\": \"%s\", \"schedule\": \"%s\", \"kernel\": \"%s\", \"template\": \"%s\", "
           "\"threads\": %d, \"tasks\": %" PRId64 ", \"combine_tasks\": %" PRId64 ", \"combine_bytes\": %" PRId64
           ", \"balance\": %.6g, \"workspace_bytes\": %zu, \"shared_bytes\": %zu}\n",
           figures->cores, figures->isa, tr_schedule_name(figures->schedule), figures->kernel, figures->template_name,
           figures->threads, figures->tasks, figures->combine_tasks, figures->combine_bytes, figures->balance,
           figures->workspace_bytes, figures->shared_bytes);
}

int plan_for_cpu(const plan_options *options, tr_request request)
{
    if (!read_machine(options, &request))
        return CLI_USAGE;
    tr_explanation figures;
    char *text = NULL;
    if (tr_explain(&request, &figures, &text) != TR_OK) {
        cli_report("%s", tr_last_error());
        return CLI_FAILED;
    }
    if (options->json)
        print_json(&request, &figures);
    else
        fputs(text, stdout);
    free(text);
    return CLI_OK;
}
