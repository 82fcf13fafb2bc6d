#include "reference.h"

#include <math.h>
#include <stdlib.h>

#include "slice.h"

static bool is_reduced(const tr_request *request, int axis)
{
    for (int i = 0; i < request->axis_count; i++)
        if (request->axes[i] == axis || request->axes[i] == axis - request->rank)
            return true;
    return false;
}

static void find_runs(slice *s)
{
    const tr_request *request = s->request;
    bool placed[TR_MAX_RANK] = {false};
    for (int outer = -1;;) {
        int next = -1;
        for (int axis = 0; axis < request->rank; axis++)
            if (!placed[axis] && request->shape[axis] != 1 &&
                (next < 0 || llabs(request->strides[axis]) > llabs(request->strides[next])))
                next = axis;
        if (next < 0)
            return;
        placed[next] = true;
        if (is_reduced(request, next)) {
            bool joins = outer >= 0 && is_reduced(request, outer);
            for (int axis = outer < next ? outer : next; joins && axis < (outer < next ? next : outer); axis++)
                joins = is_reduced(request, axis);
            if (!joins)
                s->runs[s->run_count++] = 1;
            s->runs[s->run_count - 1] *= request->shape[next];
            s->count *= request->shape[next];
            s->axes[s->axis_count++] = next;
        }
        outer = next;
    }
}

static void collect(slice *s, tr_op op, const char *input, const char *mask)
{
    const tr_request *request = s->request;
    s->input = input;
    s->included_count = 0;
    for (int64_t i = 0; i < s->count; i++) {
        int64_t offset = 0;
        int64_t mask_offset = 0;
        int64_t rest = i;
        s->indices[i] = 0;
        for (int k = s->axis_count - 1; k >= 0; rest /= request->shape[s->axes[k--]]) {
            const int64_t index = rest % request->shape[s->axes[k]];
            offset += index * request->strides[s->axes[k]];
            s->indices[i] += index * s->weights[s->axes[k]];
            mask_offset += mask ? index * request->mask_strides[s->axes[k]] : 0;
        }
        element bits = element_load(input + offset, tr_dtype_size(request->dtype), request->byte_swapped);
        s->included[i] = !mask || mask[mask_offset];
        if (s->skips_nan && isnan(element_to_double(request->dtype, bits))) {
            /* A sum or product takes it as the identity, and an extreme lets it lose. */
            if (op == TR_SUM || op == TR_PROD)
                bits = element_from_double(request->dtype, op == TR_PROD);
            else if (op != TR_MAX && op != TR_MIN)
                s->included[i] = false;
        }
        s->elements[i] = s->work == request->dtype ? bits : element_cast(request->dtype, s->work, bits);
        s->included_count += s->included[i];
    }
}

static tr_dtype result_dtype(const tr_request *request, tr_op op)
{
    if (op == TR_ANY || op == TR_ALL)
        return TR_BOOL;
    if (op == TR_ARGMAX || op == TR_ARGMIN || op == TR_COUNT_NONZERO || op == TR_NANCOUNT)
        return TR_INT64;
    if (op == TR_PTP && is_signed(request->dtype))
        return (tr_dtype)(request->dtype - TR_INT8 + TR_UINT8);
    if (request->cast_to)
        return request->cast_to;
    if (op == TR_MAX || op == TR_MIN || op == TR_MINMAX || op == TR_PTP || is_float(request->dtype))
        return request->dtype;
    return op != TR_SUM && op != TR_PROD                            ? TR_FLOAT64
           : tr_describe_dtype(request->dtype)->kind == TR_UNSIGNED ? TR_UINT64
                                                                    : TR_INT64;
}

static slice open_slice(const tr_request *request, tr_op op)
{
    slice s = {.request = request, .result = result_dtype(request, op), .count = 1, .multiplies = op == TR_PROD};
    s.work = request->cast_to ? request->cast_to : request->dtype;
    s.skips_nan = (op != request->op || op == TR_NANCOUNT) && is_float(request->dtype);
    find_runs(&s);
    int64_t weight = 1;
    for (int axis = request->rank - 1; axis >= 0; axis--) {
        s.weights[axis] = weight;
        weight *= is_reduced(request, axis) ? request->shape[axis] : 1;
    }
    s.elements = calloc((size_t)s.count + 1, sizeof *s.elements);
    s.included = calloc((size_t)s.count + 1, sizeof *s.included);
    s.indices = calloc((size_t)s.count + 1, sizeof *s.indices);
    s.pairs = calloc((size_t)s.count + 1, sizeof *s.pairs);
    return s;
}

static void close_slice(slice *s)
{
    free(s->elements);
    free(s->included);
    free(s->indices);
    free(s->pairs);
}

double mean_of_sample(const slice *s, double mean)
{
    tr_request request = *s->request;
    int place = 0;
    while (place < s->axis_count && request.shape[s->axes[place]] < 128)
        place++;
    if (s->count < 4096 || place == s->axis_count || request.mask_strides || request.rank == TR_MAX_RANK)
        return mean;
    const int split = s->axes[place];
    int64_t shape[TR_MAX_RANK];
    int64_t strides[TR_MAX_RANK];
    int axes[TR_MAX_RANK];
    request.rank++;
    request.axis_count = 0;
    for (int axis = 0; axis < request.rank; axis++) {
        shape[axis] = request.shape[axis - (axis > split)];
        strides[axis] = request.strides[axis - (axis > split)];
        if (is_reduced(s->request, axis - (axis > split)))
            axes[request.axis_count++] = axis;
    }
    const int64_t piece = shape[split] < 512 ? 1 : shape[split] / 256;
    shape[split] = (shape[split] - piece) / (16 * piece) + 1;
    shape[split + 1] = piece;
    strides[split] *= 16 * piece;
    request.shape = shape;
    request.strides = strides;
    request.axes = axes;

    slice sample = open_slice(&request, plain_op(request.op));
    collect(&sample, TR_VAR, s->input, NULL);
    mean = sample.included_count > 0 ? float_arithmetic(&sample, TR_MEAN, NULL) : 0;
    close_slice(&sample);
    return mean;
}

/* What to do with the slice behind result `index` of `count`. */
typedef void slice_fn(slice *s, const element *initial, int64_t index, int64_t count, void *context);

static void for_each_slice(const tr_request *request, const char *input, const char *mask, slice_fn *visit,
                           void *context)
{
    const tr_op op = plain_op(request->op);
    slice s = open_slice(request, op);
    const element initial = request->initial ? element_load(request->initial, tr_dtype_size(s.result), false) : 0;

    int64_t result_count = 1;
    int64_t kept_sizes[TR_MAX_RANK] = {0};
    for (int axis = 0; axis < request->rank; axis++)
        result_count *= kept_sizes[axis] = is_reduced(request, axis) ? 1 : request->shape[axis];
    for (int64_t i = 0; i < result_count; i++) {
        int64_t offset = 0;
        int64_t mask_offset = 0;
        int64_t rest = i;
        for (int axis = request->rank - 1; axis >= 0 && rest > 0 && s.count > 0; rest /= kept_sizes[axis--]) {
            offset += rest % kept_sizes[axis] * request->strides[axis];
            mask_offset += mask ? rest % kept_sizes[axis] * request->mask_strides[axis] : 0;
        }
        collect(&s, op, input + offset, mask ? mask + mask_offset : NULL);
        visit(&s, request->initial ? &initial : NULL, i, result_count, context);
    }
    close_slice(&s);
}

static void reduce_one(slice *s, const element *initial, int64_t index, int64_t count, void *context)
{
    const tr_op op = plain_op(s->request->op);
    element *results = context;
    element both[2] = {results[index]};
    if (op == TR_SUM || op == TR_MEAN || op == TR_PROD || op == TR_MAX || op == TR_MIN || op == TR_ANY || op == TR_ALL)
        both[0] = reduce_slice(s, op, initial);
    else
        describe_slice(s, op, both);
    results[index] = both[0];
    results[count + index] = both[1];
}

void reference_reduce(const tr_request *request, const char *input, const char *mask, element *results)
{
    for_each_slice(request, input, mask, reduce_one, results);
}

typedef struct bounding {
    const element *given_means;
    interval *intervals;
    int64_t fewest;
} bounding;

static void bound_one(slice *s, const element *initial, int64_t index, int64_t count, void *context)
{
    bounding *b = context;
    interval both[2];
    bound_slice(s, plain_op(s->request->op), initial, b->given_means[index], both);
    b->intervals[index] = both[0];
    b->intervals[count + index] = both[1];
    b->fewest = s->included_count < b->fewest ? s->included_count : b->fewest;
}

int64_t reference_bounds(const tr_request *request, const char *input, const char *mask, const element *given_means,
                         interval *intervals)
{
    bounding b = {given_means, intervals, INT64_MAX};
    for_each_slice(request, input, mask, bound_one, &b);
    return b.fewest;
}
