#include "compute.h"

#include <inttypes.h>
#include <unistd.h>

#include "chunks.h"
#include "pages.h"
#include "progress.h"
#include "support/report.h"

static unsigned traits_of(const cli_job *job)
{
    return job->request.op ? tr_describe_op(job->request.op)->traits : 0;
}

static bool compute_whole(const cli_job *job, const cli_input *input, void *output)
{
    if (job->on_gpu)
        return cli_job_run(job, cli_whole(&input->tensor), output, NULL, NULL);
    const int threads = job->request.threads ? job->request.threads : tr_get_num_threads();
    /* A test of truth often reads only the start. */
    if (job->kind != CLI_REDUCTION || tr_describe_op(job->request.op)->result != TR_GIVES_BOOL)
        cli_map_cached_pages(input, threads);
    cli_progress progress;
    tr_progress_fn *const report = cli_progress_start(&progress, cli_tensor_bytes(&input->tensor));
    const bool done = cli_job_run(job, cli_whole(&input->tensor), output, report, &progress);
    cli_progress_end(&progress);
    cli_drop_pages(input, threads);
    return done;
}

/* The library gives such a slice the index -1, which NumPy would take for the last element. */
static bool check_indices(const cli_job *job, const cli_tensor *result)
{
    if (!(traits_of(job) & TR_TAKES_FILL_INDEX) || job->request.fill_index || job->groups.fill_value)
        return true;
    const int64_t *const indices = result->data;
    const int64_t count = cli_tensor_bytes(result) / (int64_t)sizeof *indices;
    for (int64_t i = 0; i < count; i++)
        if (indices[i] < 0)
            return CLI_FAIL("slice %" PRId64 " holds only NaNs, so it has no %s; --fill-value gives it one", i,
                            tr_op_name(job->request.op));
    return true;
}

/* float16 ends at 65504, which an ordinary total passes. Like progress, this is only for a person at a terminal. */
static void suggest_cast(const cli_job *job, const cli_tensor *result)
{
    enum { MAGNITUDE_BITS = 0x7fff, INFINITY_BITS = 0x7c00 };
    const bool takes_cast = (traits_of(job) & TR_TAKES_CAST) && job->kind != CLI_MOVING;
    if (result->dtype != TR_FLOAT16 || !takes_cast || job->request.cast_to || !isatty(STDERR_FILENO))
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

bool cli_compute(const cli_job *job, cli_input *input, const cli_shape *chunk, const cli_tensor *layout,
                 cli_result *result)
{
    const bool done = chunk ? cli_compute_in_chunks(job, input, chunk, layout->dtype, result)
                            : cli_result_reserve(result, layout) && compute_whole(job, input, result->values);
    if (done)
        suggest_cast(job, &result->tensor);
    return done && cli_source_check_unchanged(&input->source) && check_indices(job, &result->tensor);
}
