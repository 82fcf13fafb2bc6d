/* Any request, however large, is refused or has a CPU plan within the stated limits. */
#include <math.h>
#include <string.h>

#include <tilereduce/insight.h>

#include "requests.h"

enum { MAX_TASKS = (1 << 20) - 1 };

/* As docs/c-api.md states it. */
static size_t workspace_ceiling(const tr_request *r)
{
    double bytes = (double)tr_dtype_size(r->dtype);
    double span = bytes;
    for (int axis = 0; axis < r->rank; axis++) {
        bytes *= fmax((double)r->shape[axis], 1);
        span += r->strides ? fabs((double)r->strides[axis] * (double)(r->shape[axis] - 1)) : 0;
    }
    bytes = fmax(bytes, span);
    return (size_t)(bytes < 0x1p31 ? 48 : bytes < 0x1p40 ? 512 : 4096) << 20;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices c = {bytes, bytes + size};
    const tr_request r = choose_request(&c, 58);
    choose_isa(&c);
    tr_explanation figures;
    char *text = NULL;
    if (succeeded(tr_explain(&r, &figures, choose_below(&c, 4) ? NULL : &text))) {
        REQUIRE(figures.threads <= figures.cores && figures.threads <= figures.tasks);
        REQUIRE(figures.tasks >= 0 && figures.tasks <= MAX_TASKS);
        REQUIRE(figures.combine_tasks >= 0 && figures.combine_tasks <= MAX_TASKS);
        REQUIRE(figures.balance >= 0 && figures.balance <= 1.000001);
        REQUIRE(figures.shared_bytes <= figures.workspace_bytes);
        REQUIRE(figures.workspace_bytes / (size_t)figures.cores <= workspace_ceiling(&r));
        REQUIRE(!text || strstr(text, tr_op_name(r.op)));
    }
    free(text);
    free_request(&r);
    return 0;
}
