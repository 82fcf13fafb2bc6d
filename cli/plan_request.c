#include "plan_request.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tilereduce/insight.h>

#include "support/report.h"
#include "support/tensor.h"

cli_text plan_request_text(const tr_request *request)
{
    char *text = NULL;
    if (!cli_check(tr_request_text(request, &text)))
        exit(CLI_FAILED);
    cli_text copy = {""};
    cli_append(&copy, "%s", text);
    free(text);
    return copy;
}

void plan_print_request(const tr_request *request)
{
    puts(plan_request_text(request).text);
}

void plan_print_request_fields(const tr_request *request)
{
    printf("\"op\": \"%s\", \"dtype\": \"%s\", \"shape\": [", tr_op_name(request->op), tr_dtype_name(request->dtype));
    for (int axis = 0; axis < request->rank; axis++)
        printf("%s%" PRId64, axis ? "," : "", request->shape[axis]);
    printf("], \"axes\": [");
    for (int axis = 0, count = 0; axis < request->rank; axis++)
        if (cli_is_reduced(request, axis))
            printf("%s%d", count++ ? "," : "", axis);
    putchar(']');
}
