/* Any text is refused, or gives a value within its limits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choices.h"
#include "plan.h"
#include "support/ascend_options.h"
#include "support/options.h"
#include "support/parse.h"
#include "support/report.h"

enum { MAX_ARGUMENTS = 24 };

static void parse_as_everything(const char *text)
{
    int64_t number = 0;
    if (cli_parse_integer("integer", text, -5, 1000, &number) || cli_parse_bytes("bytes", text, -5, 1000, &number))
        REQUIRE(number >= -5 && number <= 1000);
    cli_shape shape;
    if (cli_parse_shape("shape", text, false, &shape))
        for (int axis = 0; axis < shape.rank; axis++)
            REQUIRE(shape.sizes[axis] >= 0);
    int axes[TR_MAX_RANK];
    tr_request r = {0};
    REQUIRE(!cli_parse_axes("axes", text, axes, &r) || r.axis_count <= TR_MAX_RANK);
    REQUIRE(!cli_parse_dtype("dtype", text, &r.dtype, &r.byte_swapped) || tr_dtype_name(r.dtype));
    REQUIRE(!cli_parse_real("ddof", text, &r.ddof) || isfinite(r.ddof));
    REQUIRE(!cli_parse_norm("ord", text, &r.norm) || r.norm <= TR_NORM_MINUS_INF);
    REQUIRE(!cli_parse_op("op", text, &r.op) || tr_op_name(r.op));
    REQUIRE(!cli_parse_schedule("schedule", text, &r.schedule) || r.schedule <= TR_STEAL);
    double q[4];
    int count = 0;
    if (cli_parse_quantiles("q", text, false, 4, q, &count, &(bool){false}))
        for (int i = 0; i < count; i++)
            REQUIRE(q[i] >= 0 && q[i] <= 1);
    tr_quantile_method quantile_method = TR_QUANTILE_LINEAR;
    REQUIRE(!cli_parse_quantile_method("method", text, &quantile_method) || tr_quantile_method_name(quantile_method));
    cli_number value;
    REQUIRE(!cli_parse_value("value", text, TR_INT8, &value) || value.integer == (int8_t)value.integer);
    tr_ascend_platform platform = {0};
    REQUIRE(!cli_parse_platform("chip", text, 0, &platform) || tr_ascend_chip_name(platform.chip));
    tr_ascend_method method = TR_ASCEND_BALANCED;
    REQUIRE(!cli_parse_method("method", text, &method) || tr_ascend_method_name(method));
}

/* A line is an argument. Of the subcommands, only `plan` touches no file, and so can be run whole. */
static void parse_as_command_line(char *text)
{
    char *argv[MAX_ARGUMENTS + 1] = {"plan"};
    int argc = 1;
    while (text && argc < MAX_ARGUMENTS)
        argv[argc++] = strsep(&text, "\n");
    const char *axes = NULL;
    const char *operand = NULL;
    bool keepdims = false;
    const cli_option options[] = {
        {"axes", 'a', &axes, NULL}, {"axis", 0, &axes, NULL}, {"keepdims", 'k', NULL, &keepdims}, {0}};
    cli_read_options(argc, argv, options, &operand);
    REQUIRE(cli_plan(argc, argv) <= CLI_USAGE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *const text = strndup((const char *)bytes, size);
    parse_as_everything(text);
    parse_as_command_line(text);
    free(text);
    return 0;
}
