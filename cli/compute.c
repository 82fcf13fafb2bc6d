#include "compute.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <tilereduce/cuda.h>

#include "pages.h"
#include "progress.h"
#include "support/report.h"

static bool execute(const tr_plan *plan, const tr_request *request, const cli_input *input, void *output)
{
    const size_t workspace_bytes = tr_plan_workspace_bytes(plan);
    void *const workspace = malloc(workspace_bytes);
    if (!workspace)
        return CLI_FAIL("out of memory for a workspace of %zu bytes", workspace_bytes);
    const int threads = request->threads ? request->threads : tr_get_num_threads();
    if (tr_describe_op(request->op)->result != TR_GIVES_BOOL) /* A test of truth often reads only the start. */
        cli_map_cached_pages(input, threads);
    cli_progress progress;
    tr_progress_fn *const report = cli_progress_start(&progress, cli_tensor_bytes(&input->tensor));
    const tr_status status = tr_plan_execute_with_progress(plan, input->tensor.data, NULL, output, workspace,
                                                           workspace_bytes, report, &progress);
    cli_progress_end(&progress);
    cli_drop_pages(input, threads);
    free(workspace);
    return cli_check(status);
}

static bool reduce_on_cpu(const tr_request *request, const cli_input *input, void *output)
{
    tr_plan *plan = NULL;
    const bool done = cli_check(tr_plan_create(request, &plan)) && execute(plan, request, input, output);
    tr_plan_free(plan);
    return done;
}

/* The library gives such a slice the index -1, which NumPy would take for the last element. */
static bool check_indices(tr_op op, const cli_tensor *result)
{
    const unsigned traits = tr_describe_op(op)->traits;
    if (!(traits & TR_INDEXES) || !(traits & TR_SKIPS_NAN))
        return true;
    const int64_t *const indices = result->data;
    const int64_t count = cli_tensor_bytes(result) / (int64_t)sizeof *indices;
    for (int64_t i = 0; i < count; i++)
        if (indices[i] < 0)
            return CLI_FAIL("slice %" PRId64 " holds only NaNs, so it has no %s", i, tr_op_name(op));
    return true;
}

/* float16 ends at 65504, which an ordinary total passes. Like progress, this is only for a person at a terminal. */
static void suggest_cast(const tr_request *request, const cli_tensor *result)
{
    enum { MAGNITUDE_BITS = 0x7fff, INFINITY_BITS = 0x7c00 };
    tr_request widened = *request;
    widened.cast_to = TR_FLOAT32;
    if (result->dtype != TR_FLOAT16 || request->cast_to || !isatty(STDERR_FILENO) ||
        tr_describe_result(&widened, &(tr_result_info){0}) != TR_OK)
        return;
    const uint16_t *const values = result->data;
    const int64_t count = cli_tensor_bytes(result) / (int64_t)sizeof *values;
    for (int64_t i = 0; i < count; i++) {
        if ((values[i] & MAGNITUDE_BITS) == INFINITY_BITS) {
            cli_report("note: a float16 result beyond 65504 is inf; --cast float32 widens it");
            return;
        }
    }
}

bool cli_compute(const tr_request *request, bool on_gpu, const cli_input *input, const cli_result *result)
{
    const bool done = on_gpu ? cli_check(tr_cuda_reduce_from_host(request, input->tensor.data, result->values))
                             : reduce_on_cpu(request, input, result->values);
    if (done)
        suggest_cast(request, &result->tensor);
    return done && cli_source_check_unchanged(&input->source) && check_indices(request->op, &result->tensor);
}
