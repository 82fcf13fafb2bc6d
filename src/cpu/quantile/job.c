#include "cpu/quantile/job.h"

#include "core/arithmetic.h"
#include "core/types.h"
#include "cpu/ops/casts.h"
#include "cpu/quantile/tuning.h"

static uint64_t infinity_of(const tr_dtype_info *type)
{
    return (((uint64_t)1 << type->exponent_bits) - 1) << type->fraction_bits;
}

static tr_key_format key_format(tr_dtype dtype, bool for_stacks)
{
    const tr_dtype_info *type = &tr_dtypes[dtype];
    const int size = (int)type->size;
    const uint64_t ones = UINT64_MAX >> (64 - 8 * size);
    tr_key_format format = {.source = type->kind == TR_FLOATING  ? TR_FROM_FLOAT
                                      : type->kind == TR_BOOLEAN ? TR_FROM_BOOL
                                                                 : TR_FROM_INTEGER,
                            .element_bytes = size,
                            .key_bytes = (int)tr_max(size, for_stacks ? 2 : 4),
                            .as_float64 = for_stacks && dtype == TR_FLOAT64,
                            .keep = type->kind == TR_FLOATING ? ones >> 1 : UINT64_MAX,
                            .infinity = infinity_of(type),
                            .lowest = -(int64_t)(ones >> 1) - 1,
                            .highest = (int64_t)(ones >> 1)};
    if (format.as_float64)
        format.highest = (int64_t)format.infinity;
    if (type->kind == TR_UNSIGNED && size == format.key_bytes) {
        format.flip = ones ^ ones >> 1;
    } else if (type->kind == TR_UNSIGNED) {
        format.keep = ones;
        format.lowest = 0;
        format.highest = (int64_t)ones;
    }
    return format;
}

/* The order and direction in which the axes are visited. */
typedef struct visit {
    const tr_request *request;
    tr_axis_set reduced, backwards;
    int count;
    int order[TR_MAX_RANK]; /* Innermost first. */
} visit;

/* Axes are visited as they lie in memory, but those that the input is broadcast over come last. If positions have a
 * meaning, the reduced axes stay in C order. */
static void choose_order(visit *v, const int64_t *strides, bool numbered)
{
    const tr_request *request = v->request;
    const tr_axis_set fixed = numbered ? v->reduced : 0;
    int in_memory[TR_MAX_RANK];
    const int count = tr_axes_in_memory_order(request->rank, request->shape, strides, in_memory);
    for (int broadcast = 0; broadcast < 2; broadcast++) {
        for (int i = count - 1; i >= 0; i--) {
            const int axis = in_memory[i];
            if (tr_has_axis(fixed, axis) || (strides[axis] == 0) != broadcast)
                continue;
            v->order[v->count++] = axis;
            v->backwards |= (tr_axis_set)(strides[axis] < 0) << axis;
        }
    }
    for (int axis = request->rank - 1; axis >= 0; axis--)
        if (tr_has_axis(fixed, axis))
            v->order[v->count++] = axis;
}

static void wrap_axes(tr_layout *layout, const visit *v, const int64_t *strides, bool reduced)
{
    for (int i = 0; i < v->count; i++) {
        const int axis = v->order[i];
        if (tr_has_axis(v->reduced, axis) == reduced)
            tr_layout_wrap(layout, (tr_dim){v->request->shape[axis], strides[axis]}, tr_has_axis(v->backwards, axis));
    }
}

static void slice_operand(tr_sliced *operand, const visit *v, const void *base, const int64_t *strides, int size,
                          bool swapped, int vector_bytes)
{
    operand->base = base;
    if (!base)
        return;
    for (int reduced = 0; reduced < 2; reduced++) {
        tr_layout *layout = reduced ? &operand->reduced : &operand->kept;
        tr_layout_start(layout, size, swapped);
        wrap_axes(layout, v, strides, reduced);
        layout->packing.items = 0;
        if (!layout->dense)
            tr_layout_plan_packing(layout, vector_bytes);
    }
    operand->end = operand->base + (operand->kept.highest + operand->reduced.highest - size);
}

/* Gives the strides of C order along the axes that are not `absent`, and returns the bytes that they cover. */
static int64_t dense_strides(const tr_request *request, tr_axis_set absent, int64_t size, int64_t *strides)
{
    for (int axis = request->rank - 1; axis >= 0; axis--) {
        strides[axis] = size;
        size *= tr_has_axis(absent, axis) ? 1 : tr_max(request->shape[axis], 1);
    }
    return size;
}

static void lay_out_results(tr_quantile_job *job, const visit *v, int size)
{
    int64_t strides[TR_MAX_RANK];
    const int64_t dense_bytes = dense_strides(v->request, v->reduced, size, strides);
    const int64_t *given = v->request->output_strides;
    for (int axis = 0; given && axis < v->request->rank; axis++)
        if (!tr_has_axis(v->reduced, axis))
            strides[axis] = *given++;
    const tr_dim quantiles = {job->quantiles.count,
                              job->quantiles.output_stride ? job->quantiles.output_stride : dense_bytes};
    tr_layout_start(&job->by_result, size, false);
    tr_layout_start(&job->by_quantile, size, false);
    tr_layout_wrap(&job->by_result, quantiles, false);
    for (int i = 0; i < 2; i++) {
        tr_layout *layout = i ? &job->by_result : &job->by_quantile;
        wrap_axes(layout, v, strides, false);
        tr_layout_wrap(layout, (tr_dim){job->groups.count, job->groups.output_stride}, false);
    }
    tr_layout_wrap(&job->by_quantile, quantiles, false);
}

static void choose_casts(tr_quantile_job *job, tr_dtype from, tr_dtype to)
{
    job->to_result = job->to_float64 = job->from_float64 = (tr_chain){0};
    tr_chain_add_cast(&job->to_float64, from, TR_FLOAT64);
    tr_chain_add_cast(&job->from_float64, TR_FLOAT64, to);

    /* A 64-bit integer that needs no interpolation is rounded as it would be beside results that do. */
    const bool rounds_twice = tr_dtypes[from].size == 8 && !tr_quantile_method_selects(job->quantiles.method);
    if (rounds_twice)
        job->to_result = job->to_float64;
    tr_chain_add_cast(&job->to_result, rounds_twice ? TR_FLOAT64 : from, to);
    job->undefined =
        tr_is_float(to) ? infinity_of(&tr_dtypes[to]) | (uint64_t)1 << (tr_dtypes[to].fraction_bits - 1) : 0;
}

void tr_describe_job(tr_quantile_job *job, const tr_request *request, const tr_quantiles *quantiles,
                     const tr_problem *problem, const tr_machine *machine, const tr_quantile_groups *groups,
                     const void *input, const void *mask, void *output, int64_t whole[2])
{
    whole[0] = 0;
    whole[1] = problem->reduced_count;
    job->isa = machine->isa;
    job->loops = machine->isa->quantile;
    job->quantiles = *quantiles;
    job->groups = groups ? *groups : (tr_quantile_groups){.count = 1, .starts = whole};
    job->grouped = groups != NULL;
    job->slices = problem->kept_count;
    job->output = output;
    job->line_keys = key_format(request->dtype, false);
    job->stack_keys = key_format(request->dtype, true);
    choose_casts(job, request->dtype, problem->result_dtype);

    const int64_t members = job->groups.starts[job->groups.count] - job->groups.starts[0];
    job->work = job->slices * (members + job->groups.count * quantiles->count * TR_WORK_PER_RESULT);
    job->threads = (int)tr_max(1, tr_min(machine->threads, job->work / TR_WORK_PER_THREAD));
    job->schedule = machine->schedule;

    const int size = job->line_keys.element_bytes;
    const int vector_bytes = job->isa->vector_bytes;
    int64_t dense[TR_MAX_RANK];
    dense_strides(request, 0, size, dense);
    const int64_t *strides = request->strides ? request->strides : dense;
    visit v;
    v.request = request;
    v.reduced = problem->reduced;
    v.backwards = v.count = 0;
    choose_order(&v, strides, groups || quantiles->weights);
    const bool any = members > 0;
    slice_operand(&job->data, &v, any ? input : NULL, strides, size, request->byte_swapped, vector_bytes);
    slice_operand(&job->mask, &v, any ? mask : NULL, request->mask_strides, 1, false, vector_bytes);
    slice_operand(&job->weights, &v, any ? quantiles->weights : NULL, quantiles->weight_strides, 8, false,
                  vector_bytes);
    job->columns = any && tr_nearest_bytes(&job->data.kept) < tr_nearest_bytes(&job->data.reduced);
    lay_out_results(job, &v, (int)tr_dtypes[problem->result_dtype].size);
}
