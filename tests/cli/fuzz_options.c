/* Any text is refused, or gives a value within its limits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/options.h"
#include "support/parse.h"

enum { MAX_ARGUMENTS = 16 };

static void parse_as_everything(const char *text)
{
    int64_t number = 0;
    if ((cli_parse_integer("integer", text, -5, 1000, &number) || cli_parse_bytes("bytes", text, -5, 1000, &number)) &&
        (number < -5 || number > 1000))
        abort();
    cli_shape shape;
    int axes[TR_MAX_RANK];
    tr_request request = {0};
    if (cli_parse_shape("shape", text, false, &shape))
        for (int axis = 0; axis < shape.rank; axis++)
            if (shape.sizes[axis] < 0)
                abort();
    if (cli_parse_axes("axes", text, axes, &request) && request.axis_count > TR_MAX_RANK)
        abort();
    if (cli_parse_dtype("dtype", text, &request.dtype, &request.byte_swapped) && !tr_dtype_name(request.dtype))
        abort();
    if (cli_parse_real("ddof", text, &request.ddof) && !isfinite(request.ddof))
        abort();
    if (cli_parse_norm("ord", text, &request.norm) && request.norm > TR_NORM_MINUS_INF)
        abort();
    if (cli_parse_op("op", text, &request.op) && !tr_op_name(request.op))
        abort();
}

static void parse_as_command_line(char *text)
{
    char *argv[MAX_ARGUMENTS + 1] = {"sum"};
    int argc = 1;
    while (text && argc < MAX_ARGUMENTS)
        argv[argc++] = strsep(&text, "\n");
    const char *axes = NULL;
    const char *operand = NULL;
    bool keepdims = false;
    const cli_option options[] = {
        {"axes", 'a', &axes, NULL}, {"axis", 0, &axes, NULL}, {"keepdims", 'k', NULL, &keepdims}, {0}};
    cli_read_options(argc, argv, options, argc % 2 ? &operand : NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *const text = strndup((const char *)bytes, size);
    parse_as_everything(text);
    parse_as_command_line(text);
    free(text);
    return 0;
}
