#include "plan.h"

#include <stdio.h>
#include <string.h>

#include "support/options.h"
#include "support/parse.h"
#include "support/report.h"

static const char help[] =
    "usage: tilereduce plan --chip CHIP --shape SIZES [options]\n"
    "\n"
    "Explains how a reduction is tiled across a chip's cores. Needs no chip and no data.\n"
    "\n"
    "  --chip CHIP             a2, a3 or 950\n"
    "  --shape SIZES           such as 32,256,56,56\n"
    "  --axes AXES             the axes to reduce, such as 0,2,3 (default: all)\n"
    "  --op OP                 sum (default), mean, max, min, prod, any or all\n"
    "  --dtype TYPE            a type of 1, 2 or 4 bytes (default: float32)\n"
    "  --method METHOD         balanced (default), binary or branch\n"
    "  --compare               set the three methods side by side\n"
    "  --json                  print one flat object; with --compare, a list of them\n"
    "\n"
    "To override the chip's usual values:\n"
    "  --cores N               vector cores\n"
    "  --ub-bytes N            Unified Buffer of one core\n"
    "  --block-bytes N         unit of alignment in that buffer\n"
    "  --cache-line-bytes N\n"
    "  --buffers PRE,EXT,POST  your kernel's input, partner and output buffers (default: 2,1,1)\n"
    "\n"
    "Exits with 1 if the planner refuses, and 2 if the command line is wrong.\n"
    "\n"
    "example: tilereduce plan --chip 950 --dtype float16 --shape 32,256,56,56 --axes 0,2,3\n";

bool plan_is_reduced(const tr_request *request, int axis)
{
    for (int i = 0; i < request->axis_count; i++)
        if (request->axes[i] == axis || request->axes[i] == axis - request->rank)
            return true;
    return !request->axes;
}

void plan_print_request(const tr_request *request)
{
    cli_shape shape = {.rank = request->rank};
    memcpy(shape.sizes, request->shape, (size_t)request->rank * sizeof *shape.sizes);
    cli_text axes = {""};
    int count = 0;
    for (int axis = 0; axis < request->rank; axis++)
        if (plan_is_reduced(request, axis))
            cli_append(&axes, "%s%d", count++ ? ", " : " ", axis);
    printf("%s of %s %s over %s%s%s\n", tr_op_name(request->op), tr_dtype_name(request->dtype),
           cli_shape_text(&shape).text, count ? "" : "no ", count == 1 ? "axis" : "axes", axes.text);
}

static bool read_options(int argc, char **argv, plan_options *given)
{
    const cli_option options[] = {
        {"chip", 0, &given->chip, NULL},
        {"op", 0, &given->op, NULL},
        {"dtype", 0, &given->dtype, NULL},
        {"shape", 0, &given->shape, NULL},
        {"axes", 0, &given->axes, NULL},
        {"axis", 0, &given->axes, NULL},
        {"method", 0, &given->method, NULL},
        {"cores", 0, &given->cores, NULL},
        {"ub-bytes", 0, &given->ub_bytes, NULL},
        {"block-bytes", 0, &given->block_bytes, NULL},
        {"cache-line-bytes", 0, &given->cache_line_bytes, NULL},
        {"buffers", 0, &given->buffers, NULL},
        {"json", 0, NULL, &given->json},
        {"compare", 0, NULL, &given->compare},
        {"help", 'h', NULL, &given->help},
        {NULL, 0, NULL, NULL},
    };
    return cli_read_options(argc, argv, options, NULL);
}

static bool read_request(const plan_options *options, cli_shape *shape, int axes[TR_MAX_RANK], tr_request *request)
{
    if (!options->chip)
        return CLI_FAIL("plan needs --chip: a2, a3 or 950");
    if (!options->shape)
        return CLI_FAIL("plan needs --shape, such as --shape 2048,128");
    if (!cli_parse_shape("--shape", options->shape, false, shape))
        return false;
    *request = (tr_request){.op = TR_SUM, .dtype = TR_FLOAT32, .rank = shape->rank, .shape = shape->sizes};
    return (!options->op || cli_parse_op("--op", options->op, &request->op)) &&
           (!options->dtype || cli_parse_dtype("--dtype", options->dtype, &request->dtype, NULL)) &&
           (!options->axes || cli_parse_axes("--axes", options->axes, axes, request));
}

int cli_plan(int argc, char **argv)
{
    plan_options options = {0};
    if (!read_options(argc, argv, &options))
        return CLI_USAGE;
    if (options.help) {
        fputs(help, stdout);
        return CLI_OK;
    }
    cli_shape shape;
    int axes[TR_MAX_RANK];
    tr_request request;
    if (!read_request(&options, &shape, axes, &request))
        return CLI_USAGE;
    return plan_for_ascend(&options, &request);
}
