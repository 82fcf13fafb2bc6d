#include "ascend/job.h"

#include <inttypes.h>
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

static tr_status check_types(const tr_ascend_job *job, tr_dtype dtype)
{
    const bool indexes = job->kernel.arithmetic == TR_ASCEND_INDEXED;
    const bool is_known = tr_ops[job->op].traits & TR_ON_ASCEND;
    const bool suits_vendor = is_known && !indexes && job->element_bytes <= TR_ASCEND_LANE_BYTES;
    if (job->own_kernel && is_known && !suits_vendor)
        return TR_FAIL(TR_UNSUPPORTED,
                       "%s is not supported with buffer counts: the vendor's templates keep one value of "
                       "%d bytes for each result",
                       indexes ? tr_op_name(job->op) : tr_dtype_name(dtype), TR_ASCEND_LANE_BYTES);
    if (!(job->own_kernel && suits_vendor) && tr_ascend_check_kernel(job->platform.chip, job->op, dtype) != TR_OK) {
        char reason[256];
        (void)snprintf(reason, sizeof reason, "%s", tr_last_error());
        return TR_FAIL(TR_UNSUPPORTED, "%s%s", reason,
                       suits_vendor ? "; to plan for a kernel of your own, give its buffer counts" : "");
    }
    const int64_t length = job->total[TR_SIDE_R];
    if (indexes && job->total[TR_SIDE_A] > 0 && (length < 1 || length > INT32_MAX))
        return TR_FAIL(length ? TR_TOO_LARGE : TR_INVALID_ARGUMENT,
                       "%s on Ascend takes 1 to %d elements for each result, not %" PRId64, tr_op_name(job->op),
                       INT32_MAX, length);
    return TR_OK;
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
    const int64_t element_bytes = (int64_t)tr_dtype_size(request->dtype);
    *job = (tr_ascend_job){.platform = *platform,
                           .chip = tr_ascend_profile_of(platform->chip),
                           .own_kernel = request->buffers.pre || request->buffers.pre_ext || request->buffers.post,
                           .op = request->op,
                           .kernel = tr_ascend_kernel_for(platform->chip, request->op, request->dtype),
                           .element_bytes = element_bytes,
                           .block_elements = platform->block_bytes / element_bytes,
                           .total = {problem.kept_count, problem.reduced_count}};
    TR_TRY(check_types(job, request->dtype));
    TR_TRY(choose_buffers(request->buffers, &job->buffers));
    /* GetCoreMemSize counts the reserve that the kernel's Select calls overwrite. */
    if (job->kernel.arithmetic == TR_ASCEND_INDEXED && job->chip->select_uses_ub)
        job->platform.ub_bytes = tr_min(platform->ub_bytes, job->chip->ub_bytes);
    if (problem.kept_count == 0 || problem.reduced_count == 0)
        return TR_OK;
    TR_TRY(merge_axes(request, problem.reduced, job));
    measure_axes(job);
    return TR_OK;
}
