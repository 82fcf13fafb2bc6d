#include "plan.h"

#include <stdio.h>
#include <strings.h>

#include "plan_ascend.h"
#include "plan_cpu.h"
#include "support/options.h"
#include "support/parse.h"
#include "support/report.h"
#include "support/tensor.h"

static const char help[] = "Usage: tilereduce plan [OPERATOR] --chip CHIP --shape LIST [OPTION]...\n"
                           "\n"
                           "Explains how a reduction is tiled across a chip's cores. Needs no chip or data.\n"
                           "\n"
                           "Options:\n"
                           "      --chip CHIP      cpu, the Ascend chips a2, a3 and 950, or a model such as\n"
                           "                       910B4, which brings its own core count\n"
                           "      --shape LIST     such as 32,256,56,56\n"
                           "  -a, --axes LIST      axes to reduce, such as 0,2,3 (default: all)\n"
                           "      --op OPERATOR    sum by default; Ascend takes only\n"
                           "                       %s\n"
                           "      --dtype TYPE     float32 by default\n"
                           "      --cores N        plan for this many (default: this CPU's, or the chip's)\n"
                           "      --schedule S     block, cyclic, dynamic or steal (default: steal on the\n"
                           "                       CPU and block on Ascend, where only 950 has the last two)\n"
                           "      --json           print one flat object; with --compare, a list of them\n"
                           "  -h, --help           show this help\n"
                           "\n"
                           "For Ascend chips:\n"
                           "      --method M       balanced (default), binary or branch\n"
                           "      --compare        set the three methods side by side\n"
                           "      --combine C      flat (default) or tree: how cores merge partial results\n"
                           "      --trace FILE     save each core's modelled timeline, for Perfetto\n"
                           "      --svg FILE       save a picture of the plan\n"
                           "      --ub-bytes N     size of one core's Unified Buffer (default: the chip's)\n"
                           "      --block-bytes N  unit of alignment in that buffer (default: 32)\n"
                           "      --cache-line-bytes N\n"
                           "                       size of a cache line (default: the chip's)\n"
                           "      --buffers LIST   plan for a kernel of your own, with these counts of input,\n"
                           "                       partner and output buffers, such as 2,1,1\n"
                           "\n"
                           "Examples:\n"
                           "  tilereduce plan --chip 950 --dtype float16 --shape 32,256,56,56 --axes 0,2,3\n"
                           "  tilereduce plan --chip cpu --op var --shape 100000,100 --axes 0 --cores 16\n"
                           "\n"
                           "Exit status: 0 for success, 1 if the planner refuses, 2 for bad usage.\n";

static bool read_options(int argc, char **argv, plan_options *given)
{
    const cli_option options[] = {
        {"chip", 0, &given->chip, NULL},
        {"op", 0, &given->op, NULL},
        {"dtype", 0, &given->dtype, NULL},
        {"shape", 0, &given->shape, NULL},
        {"axes", 'a', &given->axes, NULL},
        {"axis", 0, &given->axes, NULL},
        {"dim", 0, &given->axes, NULL},
        {"method", 0, &given->method, NULL},
        {"cores", 0, &given->cores, NULL},
        {"threads", 'j', &given->cores, NULL},
        {"schedule", 0, &given->schedule, NULL},
        {"ub-bytes", 0, &given->ub_bytes, NULL},
        {"block-bytes", 0, &given->block_bytes, NULL},
        {"cache-line-bytes", 0, &given->cache_line_bytes, NULL},
        {"buffers", 0, &given->buffers, NULL},
        {"combine", 0, &given->combine, NULL},
        {"trace", 0, &given->trace, NULL},
        {"svg", 0, &given->svg, NULL},
        {"json", 0, NULL, &given->json},
        {"compare", 0, NULL, &given->compare},
        {"help", 'h', NULL, &given->help},
        {NULL, 0, NULL, NULL},
    };
    /* The operator may also stand alone, as it does for the other commands. */
    return cli_read_options(argc, argv, options, &given->op);
}

static bool read_request(const plan_options *options, cli_shape *shape, int axes[TR_MAX_RANK], tr_request *request)
{
    if (!options->chip)
        return CLI_FAIL("plan needs --chip: cpu, a2, a3 or 950");
    if (!options->shape)
        return CLI_FAIL("plan needs --shape, such as --shape 2048,128");
    if (!cli_parse_shape("--shape", options->shape, false, shape))
        return false;
    *request = (tr_request){.op = TR_SUM, .dtype = TR_FLOAT32, .rank = shape->rank, .shape = shape->sizes};
    return (!options->op || cli_parse_op("the operator", options->op, &request->op)) &&
           (!options->dtype || cli_parse_dtype("--dtype", options->dtype, &request->dtype, NULL)) &&
           (!options->axes || cli_parse_axes("--axes", options->axes, axes, request));
}

int cli_plan(int argc, char **argv)
{
    plan_options options = {0};
    if (!read_options(argc, argv, &options))
        return CLI_USAGE;
    if (options.help) {
        printf(help, cli_op_names(TR_ON_ASCEND).text);
        return CLI_OK;
    }
    cli_shape shape;
    int axes[TR_MAX_RANK];
    tr_request request;
    if (!read_request(&options, &shape, axes, &request))
        return CLI_USAGE;
    /* Bad axes are bad usage. Whether the operator suits the tensor is for the planner to say. */
    tr_request as_sum = request;
    as_sum.op = TR_SUM;
    cli_tensor result;
    const int status = cli_describe_result(&as_sum, false, &result);
    if (status != CLI_OK)
        return status;
    if (strcasecmp(options.chip, "cpu") == 0)
        return plan_for_cpu(&options, request);
    return plan_for_ascend(&options, &request);
}
