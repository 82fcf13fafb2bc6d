#include "ascend/job.h"

#include <stdio.h>

#include "core/request.h"
#include "core/status.h"
#include "core/types.h"

enum { MAX_BUFFERS = 64 };

static tr_status choose_buffers(tr_ascend_buffers given, tr_ascend_buffers *buffers)
{
    *buffers = given.pre || given.pre_ext || given.post ? given : (tr_ascend_buffers)TR_ASCEND_DEFAULT_BUFFERS;
    const int counts[] = {buffers->pre, buffers->pre_ext, buffers->post};
    for (int i = 0; i < 3; i++)
        if (counts[i] < 1 || counts[i] > MAX_BUFFERS)
            return TR_FAIL(TR_INVALID_ARGUMENT, "buffer counts are %d,%d,%d, but each must be between 1 and %d",
                           given.pre, given.pre_ext, given.post, MAX_BUFFERS);
    return TR_OK;
}

/* The merged axes start with A and have at least one R; axes of size 1 are put in front to make that so. */
static tr_status merge_axes(const tr_ascend_request *request, tr_axis_set reduced, tr_ascend_job *job)
{
    int order[TR_MAX_RANK];
    tr_pattern pattern;
    const int order_count = tr_axes_in_memory_order(request->rank, request->shape, NULL, order);
    tr_merge_axes(request->shape, reduced, order, order_count, false, &pattern);

    const int units = job->total[TR_SIDE_R] == 1 ? 2 : pattern.runs[0].reduced;
    job->axis_count = units + pattern.count;
    if (job->axis_count > TR_ASCEND_MAX_AXES)
        return TR_FAIL(TR_UNSUPPORTED, "the axes merge into %d runs of kept and reduced, and a tiling holds %d",
                       job->axis_count, TR_ASCEND_MAX_AXES);
    for (int i = 0; i < job->axis_count; i++)
        job->axes[i].size = i < units ? 1 : pattern.runs[i - units].size;
    return TR_OK;
}

static void measure_axes(tr_ascend_job *job)
{
    int64_t inner[2] = {1, 1};
    int64_t padded_inner[2] = {1, 1};
    for (int i = job->axis_count - 1; i >= 0; i--) {
        tr_ascend_axis *axis = &job->axes[i];
        const int side = i % 2;
        axis->stride = inner[TR_SIDE_A] * inner[TR_SIDE_R];
        axis->step = i == job->axis_count - 1 ? job->block_elements : 1;
        axis->inner = inner[side];
        axis->padded_inner = padded_inner[side];
        inner[side] *= axis->size;
        padded_inner[side] = tr_ascend_capped_product(padded_inner[side], tr_round_up(axis->size, axis->step));
        axis->outer = job->total[side] / inner[side];
    }
}

static tr_status refuse_operator(tr_op refused)
{
    char names[256] = "";
    size_t length = 0;
    for (tr_op op = TR_NO_OP + 1; tr_op_name(op) && length < sizeof names; op++)
        if (tr_ops[op].traits & TR_ON_ASCEND)
            length +=
                (size_t)snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "", tr_op_name(op));
    return TR_FAIL(TR_UNSUPPORTED, "%s is not supported on Ascend, which has only %s", tr_op_name(refused), names);
}

tr_status tr_ascend_prepare(const tr_ascend_platform *platform, const tr_ascend_request *request, tr_ascend_job *job)
{
    TR_TRY(tr_ascend_check_platform(platform));
    if (!request)
        return TR_FAIL(TR_INVALID_ARGUMENT, "the request is NULL");
    const tr_request dense = {.op = request->op,
                              .dtype = request->dtype,
                              .rank = request->rank,
                              .shape = request->shape,
                              .axes = request->axes,
                              .axis_count = request->axis_count};
    tr_problem problem;
    TR_TRY(tr_check_shape(&dense, &problem));
    if (!(tr_ops[request->op].traits & TR_ON_ASCEND))
        return refuse_operator(request->op);
    const int64_t element_bytes = (int64_t)tr_dtype_size(request->dtype);
    if (element_bytes > TR_ASCEND_LANE_BYTES)
        return TR_FAIL(TR_UNSUPPORTED, "%s is not supported on Ascend: it has %d bytes, and accumulators have %d",
                       tr_dtype_name(request->dtype), (int)element_bytes, TR_ASCEND_LANE_BYTES);
    *job = (tr_ascend_job){.platform = *platform,
                           .chip = tr_ascend_profile_of(platform->chip),
                           .op = request->op,
                           .element_bytes = element_bytes,
                           .block_elements = platform->block_bytes / element_bytes,
                           .total = {problem.kept_count, problem.reduced_count}};
    TR_TRY(choose_buffers(request->buffers, &job->buffers));
    if (problem.kept_count == 0 || problem.reduced_count == 0)
        return TR_OK;
    TR_TRY(merge_axes(request, problem.reduced, job));
    measure_axes(job);
    return TR_OK;
}
