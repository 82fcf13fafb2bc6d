#include "plan_request.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tilereduce/insight.h>

#include "support/report.h"
#include "support/tensor.h"

void plan_print_request(const tr_request *request)
{
    char *text = NULL;
    if (!cli_check(tr_request_text(request, &text)))
        exit(CLI_FAILED);
    puts(text);
    free(text);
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
