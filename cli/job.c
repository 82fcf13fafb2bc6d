#include "job.h"

#include <stdlib.h>
#include <string.h>

#include <tilereduce/cuda.h>

#include "support/report.h"

/* The library's arguments for one part. The request and the groups point into this. */
typedef struct call {
    tr_request request;
    tr_groups groups;
    const void *weights;
    int64_t strides[TR_MAX_RANK];
    int64_t label_strides[TR_MAX_RANK];
} call;

cli_part cli_whole(const cli_tensor *tensor)
{
    static const int64_t zeros[TR_MAX_RANK];
    return (cli_part){tensor, zeros};
}

tr_request cli_job_request(const cli_job *job, const cli_tensor *tensor, int64_t strides[TR_MAX_RANK])
{
    tr_request request = job->request;
    cli_set_request_input(tensor, strides, &request);
    return request;
}

bool cli_job_spans(const cli_job *job, const cli_tensor *tensor, int axis)
{
    const tr_request request = {
        .rank = tensor->shape.rank, .axes = job->request.axes, .axis_count = job->request.axis_count};
    return cli_is_reduced(&request, axis);
}

static const void *operand_of(const cli_job *job, cli_part part)
{
    const char *first = job->operand.data;
    for (int axis = 0; first && axis < part.tensor->shape.rank; axis++)
        first += part.origin[axis] * job->operand.strides[axis];
    return first;
}

tr_groups cli_job_groups(const cli_job *job, cli_part part, int64_t strides[TR_MAX_RANK])
{
    tr_groups groups = job->groups;
    groups.labels = operand_of(job, part);
    groups.strides = strides;
    for (int axis = 0; axis < part.tensor->shape.rank; axis++)
        if (cli_job_spans(job, part.tensor, axis))
            *strides++ = job->operand.strides[axis];
    return groups;
}

static void prepare(const cli_job *job, cli_part part, call *c)
{
    c->request = cli_job_request(job, part.tensor, c->strides);
    c->groups = cli_job_groups(job, part, c->label_strides);
    c->weights = job->request.weight_dtype ? operand_of(job, part) : NULL;
}

static tr_status describe(const cli_job *job, const call *c, tr_result_info *info)
{
    switch (job->kind) {
    case CLI_QUANTILES:
        return tr_describe_quantiles(&c->request, &job->quantiles, info);
    case CLI_GROUPED:
        return tr_describe_grouped(&c->request, &c->groups, info);
    case CLI_GROUPED_QUANTILES:
        return tr_describe_grouped_quantiles(&c->request, &c->groups, &job->quantiles, info);
    case CLI_MOVING:
        return tr_describe_moving(&c->request, &job->window, info);
    case CLI_CUMSUM:
        return tr_describe_cumsum(&c->request, info);
    case CLI_REDUCTION:
        break;
    }
    return tr_describe_result(&c->request, info);
}

static int output_count(const cli_job *job)
{
    if (cli_finds_quantiles(job->kind))
        return job->quantiles.count;
    return tr_describe_op(job->request.op)->pair_names[0] ? 2 : 1;
}

bool cli_job_gives_fortran_order(const cli_job *job, const cli_tensor *tensor)
{
    return job->may_give_fortran_order && tensor->fortran_order && cli_is_scan(job->kind) && job->request.axes;
}

int cli_job_describe(const cli_job *job, const cli_tensor *tensor, cli_tensor *result)
{
    call c;
    prepare(job, cli_whole(tensor), &c);
    tr_result_info info;
    const int status = cli_check_request(describe(job, &c, &info));
    if (status != CLI_OK)
        return status;
    *result = (cli_tensor){.dtype = info.dtype, .shape.rank = info.rank};
    result->fortran_order = cli_job_gives_fortran_order(job, tensor);
    cli_shape *const shape = &result->shape;
    memcpy(shape->sizes, info.shape, (size_t)info.rank * sizeof *info.shape);
    if (job->keepdims)
        *shape = cli_reduced_shape(&c.request, true);
    if (job->kind == CLI_CUMSUM && !c.request.axes)
        *shape = (cli_shape){1, {info.count}};
    if (output_count(job) == 1 && !job->lists_quantiles)
        return CLI_OK;
    if (shape->rank == TR_MAX_RANK) {
        cli_report("%s needs one more axis, and its results already have %d",
                   job->lists_quantiles ? "a list of quantiles" : "a pair", TR_MAX_RANK);
        return CLI_USAGE;
    }
    memmove(shape->sizes + 1, shape->sizes, (size_t)shape->rank++ * sizeof *shape->sizes);
    shape->sizes[0] = output_count(job);
    return CLI_OK;
}

void cli_job_result_sizes(const cli_job *job, const cli_tensor *tensor, int64_t sizes[TR_MAX_RANK + 1])
{
    sizes[0] = output_count(job);
    bool awaits_groups = cli_has_groups(job->kind);
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        sizes[axis + 1] = tensor->shape.sizes[axis];
        if (cli_job_spans(job, tensor, axis) && !cli_is_scan(job->kind)) {
            sizes[axis + 1] = awaits_groups ? job->groups.count : 1;
            awaits_groups = false;
        }
    }
}

/* As in Python, only the nan form of a weighted mean may be left with no weight. */
static bool check_weights(const tr_request *request, int64_t fewest)
{
    return !request->weight_dtype || request->op != TR_MEAN || fewest > 0 ||
           CLI_FAIL("the weights of a slice add up to 0, so it has no average; nanaverage gives NaN there");
}

static bool reduce(const call *c, const void *input, void *output, tr_progress_fn *progress, void *context)
{
    int64_t fewest = 0;
    if (!progress) /* The library keeps this call's workspace for the next. */
        return cli_check(tr_reduce_weighted(&c->request, input, c->weights, NULL, output, &fewest)) &&
               check_weights(&c->request, fewest);
    tr_plan *plan = NULL;
    if (!cli_check(tr_plan_create(&c->request, &plan)))
        return false;
    const size_t bytes = tr_plan_workspace_bytes(plan);
    void *const workspace = malloc(bytes);
    const bool done = workspace ? cli_check(tr_plan_execute_weighted(plan, input, c->weights, NULL, output, &fewest,
                                                                     workspace, bytes, progress, context))
                                : CLI_FAIL("out of memory for a workspace of %zu bytes", bytes);
    free(workspace);
    tr_plan_free(plan);
    return done && check_weights(&c->request, fewest);
}

bool cli_job_run(const cli_job *job, cli_part part, void *output, tr_progress_fn *progress, void *context)
{
    call c;
    prepare(job, part, &c);
    int64_t output_strides[TR_MAX_RANK];
    if (cli_job_gives_fortran_order(job, part.tensor)) {
        cli_tensor layout;
        if (cli_job_describe(job, part.tensor, &layout) != CLI_OK)
            return false;
        cli_tensor_strides(&layout, output_strides);
        c.request.output_strides = output_strides;
    }
    const void *const input = part.tensor->data;
    switch (job->kind) {
    case CLI_QUANTILES:
        return cli_check(tr_quantile(&c.request, &job->quantiles, input, NULL, output, NULL));
    case CLI_GROUPED:
        return cli_check(tr_grouped(&c.request, &c.groups, input, NULL, output));
    case CLI_GROUPED_QUANTILES:
        return cli_check(tr_grouped_quantile(&c.request, &c.groups, &job->quantiles, input, NULL, output));
    case CLI_MOVING:
        return cli_check(tr_moving(&c.request, &job->window, input, output));
    case CLI_CUMSUM:
        return cli_check(tr_cumsum(&c.request, input, output));
    case CLI_REDUCTION:
        break;
    }
    return job->on_gpu ? cli_check(tr_cuda_reduce_from_host(&c.request, input, output))
                       : reduce(&c, input, output, progress, context);
}

bool cli_job_has_states(const cli_job *job)
{
    return job->kind == CLI_REDUCTION || job->kind == CLI_GROUPED;
}

static bool start(const cli_job *job, const call *c, cli_state *state)
{
    const bool grouped = job->kind == CLI_GROUPED;
    if (!cli_check(grouped ? tr_grouped_partial_size(&c->request, &c->groups, &state->size)
                           : tr_partial_size(&c->request, &state->size)))
        return false;
    state->bytes = malloc(state->size);
    if (!state->bytes)
        return CLI_FAIL("out of memory for partial results of %zu bytes", state->size);
    return cli_check(grouped ? tr_grouped_partial_start(&c->request, &c->groups, state->bytes, state->size)
                             : tr_partial_start(&c->request, state->bytes, state->size));
}

bool cli_job_update(const cli_job *job, cli_part part, const cli_shape *whole, cli_state *state)
{
    call c;
    prepare(job, part, &c);
    if (!state->bytes && !start(job, &c, state))
        return false;
    tr_chunk chunk = {.input = part.tensor->data, .weights = c.weights};
    /* Indices count in C order, so only parts in Fortran order need to be placed. */
    if (part.tensor->fortran_order && (tr_describe_op(c.request.op)->traits & TR_INDEXES)) {
        chunk.whole_shape = whole->sizes;
        chunk.origin = part.origin;
    }
    return cli_check(job->kind == CLI_GROUPED
                         ? tr_grouped_partial_update(&c.request, &c.groups, &chunk, state->bytes, state->size)
                         : tr_partial_update(&c.request, &chunk, state->bytes, state->size));
}

bool cli_job_finish(const cli_job *job, cli_part part, const cli_state *state, void *output)
{
    call c;
    prepare(job, part, &c);
    if (job->kind == CLI_GROUPED)
        return cli_check(tr_grouped_partial_result(&c.request, &c.groups, state->bytes, state->size, output));
    int64_t fewest = 0;
    return cli_check(tr_partial_result(&c.request, state->bytes, state->size, output, &fewest)) &&
           check_weights(&c.request, fewest);
}
