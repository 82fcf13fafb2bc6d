#include "cpu/plan/sample.h"

#include "core/arithmetic.h"

/* These numbers change the bits of results. A sample of 256 has a mean within a quarter of the spread of the true one,
 * but for one time in 15,000. */
enum { SAMPLED_COUNT = 4096, SAMPLED_AXIS = 128, THINNING = 16, PIECES = 16 };

static int choose_axis(const tr_request *request, tr_axis_set reduced)
{
    int order[TR_MAX_RANK];
    const int count = tr_axes_in_memory_order(request->rank, request->shape, request->strides, order);
    for (int i = 0; i < count; i++)
        if (tr_has_axis(reduced, order[i]) && request->shape[order[i]] >= SAMPLED_AXIS)
            return order[i];
    return -1;
}

int64_t tr_find_sample(tr_sample *sample, const tr_request *request, const tr_problem *problem)
{
    const bool is_possible = problem->reduced_count >= SAMPLED_COUNT && request->rank < TR_MAX_RANK;
    const int split = is_possible ? choose_axis(request, problem->reduced) : -1;
    if (split < 0)
        return 0;

    int64_t dense_stride = (int64_t)tr_dtype_size(request->dtype);
    for (int axis = request->rank - 1; axis >= 0; dense_stride *= request->shape[axis--]) {
        const int place = axis + (axis >= split);
        sample->shape[place] = request->shape[axis];
        sample->strides[place] = request->strides ? request->strides[axis] : dense_stride;
    }
    const int64_t length = request->shape[split];
    const int64_t piece = tr_max(1, length / THINNING / PIECES);
    const int64_t pieces = (length - piece) / (THINNING * piece) + 1;
    sample->shape[split] = pieces;
    sample->shape[split + 1] = piece;
    sample->strides[split] = sample->strides[split + 1] * THINNING * piece;

    const tr_axis_set before = ((tr_axis_set)1 << split) - 1;
    sample->problem = *problem;
    sample->problem.reduced = (problem->reduced & before) | (problem->reduced & ~before) << 1 | (before + 1);
    sample->problem.reduced_count = problem->reduced_count / length * pieces * piece;
    sample->request = (tr_request){.dtype = request->dtype,
                                   .byte_swapped = request->byte_swapped,
                                   .rank = request->rank + 1,
                                   .shape = sample->shape,
                                   .strides = sample->strides};
    return sample->problem.reduced_count;
}
