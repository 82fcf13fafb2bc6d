#include "cuda/plan.h"

#include <inttypes.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/status.h"
#include "cuda/copy.h"
#include "cuda/recipe.h"
#include "cuda/tuning.h"

/* Partial results start on a cache line. */
enum { WORKSPACE_ALIGNMENT = 128 };

static const tr_cuda_axis *outermost(const tr_cuda_layout *layout)
{
    return &layout->axes[layout->rank - 1];
}

static void lay_out_densely(tr_cuda_layout *layout, int64_t count, int64_t size)
{
    layout->rank = 1;
    layout->dense = true;
    layout->axes[0] = (tr_cuda_axis){.size = count, .stride = size};
}

/* Lays out the axes in `order` that are not `absent`. `given` has a stride for each of the request's axes that is not
 * absent, or is NULL for C order. */
static tr_status lay_out(tr_cuda_layout *layout, const char *what, const tr_request *request, const int64_t *given,
                         tr_axis_set absent, int64_t size, const int *order, int order_count)
{
    int64_t strides[TR_MAX_RANK];
    int64_t dense = size;
    for (int axis = request->rank - 1, left = request->rank - __builtin_popcountll(absent); axis >= 0; axis--)
        if (!tr_has_axis(absent, axis)) {
            strides[axis] = given ? given[--left] : dense;
            dense *= request->shape[axis];
        }

    lay_out_densely(layout, 1, size);
    for (int i = order_count - 1; i >= 0; i--) {
        const int axis = order[i];
        if (tr_has_axis(absent, axis))
            continue;
        if (strides[axis] % size != 0)
            return TR_FAIL(TR_UNSUPPORTED,
                           "the GPU does not take unaligned elements: %s stride %" PRId64
                           " of axis %d is not a multiple of %" PRId64,
                           what, strides[axis], axis, size);
        tr_cuda_axis next = {.size = request->shape[axis], .stride = strides[axis]};
        const tr_cuda_axis inner = *outermost(layout);
        if (next.stride == inner.size * inner.stride)
            next = (tr_cuda_axis){.size = next.size * inner.size, .stride = inner.stride};
        else if (inner.size > 1 && layout->rank++ == TR_CUDA_MAX_AXES)
            return TR_FAIL(TR_UNSUPPORTED, "the GPU does not take an %s with over %d axes that cannot be merged", what,
                           TR_CUDA_MAX_AXES);
        next.reciprocal = UINT64_MAX / (uint64_t)next.size;
        layout->axes[layout->rank - 1] = next;
    }
    layout->dense = layout->rank == 1 && layout->axes[0].stride == size;
    return TR_OK;
}

/* In the mean over time of cropped maps (T, H, W), the columns are H by W and have no one stride. In the order (H, T,
 * W) each H is a slab, whose rows of W can be copied as they lie. This moves such kept axes outside the reduced run. */
static void make_columns_strided(const tr_request *request, const tr_pattern *pattern, int *order, int count)
{
    const int64_t size = (int64_t)tr_dtype_size(request->dtype);
    if (!request->strides || pattern->count < 2 || pattern->runs[pattern->count - 1].reduced)
        return;
    const int64_t columns = pattern->runs[pattern->count - 1].size;
    const int64_t rows = pattern->runs[pattern->count - 2].size;
    int inner = count - 1;
    int64_t covered = request->shape[order[inner]];
    for (; covered < columns && request->strides[order[inner - 1]] == covered * request->strides[order[count - 1]];
         inner--)
        covered *= request->shape[order[inner - 1]];
    if (covered * size < TR_CUDA_NARROW_STRIP_BYTES || rows * columns * size <= TR_CUDA_ORDERED_TILE_BYTES)
        return;

    int outer = inner;
    for (int64_t passed = covered; passed < rows * columns;)
        passed *= request->shape[order[--outer]];
    while (covered < columns) {
        const int axis = order[inner - 1];
        memmove(order + outer + 1, order + outer, (size_t)(inner - 1 - outer) * sizeof *order);
        order[outer] = axis;
        covered *= request->shape[axis];
    }
}

/* Misaligned rows can be copied as vectors only if each is a slab. Where order is free, a reduced run of such rows is
 * therefore reduced row by row first. That pays for elements too narrow to be copied alone without waiting. */
static void split_misaligned_rows(tr_cuda_plan *plan)
{
    const tr_cuda_axis *axes = plan->input.axes;
    const int64_t size = (int64_t)tr_dtype_size(plan->recipe.dtype);
    if (plan->recipe.ordered || size >= 4 || plan->input.rank != 2 || axes[0].stride != size ||
        plan->pattern.count != 1)
        return;
    const bool aligned = (axes[0].size * size | axes[1].stride) % TR_CUDA_VECTOR_BYTES == 0;
    if (plan->pattern.runs[0].reduced && !aligned && axes[0].size * size >= TR_CUDA_NARROW_STRIP_BYTES)
        plan->pattern = (tr_pattern){2, {{axes[1].size, true}, {axes[0].size, true}}};
}

tr_status tr_cuda_plan_init(tr_cuda_plan *plan, const tr_request *request)
{
    tr_problem problem;
    TR_TRY(tr_check_request(request, &problem));
    TR_TRY(tr_cuda_recipe_init(&plan->recipe, request, &problem));
    plan->results = problem.kept_count;
    plan->reduced_count = problem.reduced_count;
    if (plan->results == 0)
        return TR_OK;

    int order[TR_MAX_RANK];
    const int count = tr_axes_in_memory_order(request->rank, request->shape, request->strides, order);
    const bool empty = plan->reduced_count == 0;
    if (empty) {
        plan->pattern = (tr_pattern){2, {{0, true}, {plan->results, false}}};
    } else {
        tr_merge_axes(request->shape, problem.reduced, order, count, plan->recipe.ordered, &plan->pattern);
        make_columns_strided(request, &plan->pattern, order, count);
        tr_merge_axes(request->shape, problem.reduced, order, count, plan->recipe.ordered, &plan->pattern);
    }
    TR_TRY(lay_out(&plan->input, "input", request, request->strides, 0, (int64_t)tr_dtype_size(request->dtype), order,
                   empty ? 0 : count));
    split_misaligned_rows(plan);
    return lay_out(&plan->output, "output", request, request->output_strides, problem.reduced,
                   plan->recipe.result_bytes, order, count);
}

/* Takes the innermost run off the pattern if it is of this kind, and returns its size, or else 1. */
static int64_t take_run(tr_pattern *pattern, bool reduced)
{
    const bool matches = pattern->count > 0 && pattern->runs[pattern->count - 1].reduced == reduced;
    return matches ? pattern->runs[--pattern->count].size : 1;
}

static void put_run(tr_pattern *pattern, int64_t size, bool reduced)
{
    if (!reduced)
        size *= take_run(pattern, false);
    if (size > 1)
        pattern->runs[pattern->count++] = (tr_run){size, reduced};
}

/* Plans a pass over the innermost reduced run, or the two innermost, and leaves the pattern of what it writes. */
static bool plan_pass(tr_cuda_pass *pass, tr_pattern *pattern, bool with_cells, const tr_cuda_machine *machine)
{
    tr_pattern rest = *pattern;
    tr_cuda_view view = {.slabs = 1, .cell_rows = 1, .cell_columns = 1};
    if (with_cells) {
        view.cell_columns = take_run(&rest, false);
        view.cell_rows = take_run(&rest, true);
    }
    view.cells = take_run(&rest, false);
    view.rows = take_run(&rest, true);
    if (with_cells && (view.cell_rows > TR_CUDA_LANES || view.rows == 1))
        return false;
    for (int i = 0; i < rest.count; i++)
        view.slabs *= rest.runs[i].size;
    if (!tr_cuda_tile(pass, &view, machine))
        return false;

    put_run(&rest, (int64_t)pass->groups.value * pass->lanes, true);
    put_run(&rest, pass->row_results, false);
    pass->last = rest.count == 0 || (rest.count == 1 && !rest.runs[0].reduced);
    *pattern = rest;
    return true;
}

static bool has_short_results(const tr_cuda_pass *pass)
{
    const tr_cuda_step *step = &pass->final_step;
    return pass->last && pass->target_layout.dense && pass->rows > 0 && step->round_hops[0] == TR_CUDA_BEYOND &&
           step->lanes.value == 1 && step->items > TR_CUDA_THREADS;
}

/* With no `launch`, only measures the workspace. Each pass has its own part of that: they shrink geometrically. */
static tr_status walk(const tr_cuda_plan *plan, const tr_cuda_machine *machine, const tr_cuda_operands *operands,
                      tr_cuda_launch_fn *launch, size_t *bytes)
{
    *bytes = 0;
    if (plan->results == 0)
        return TR_OK;
    const int64_t state_bytes = plan->recipe.state_bytes;
    tr_pattern pattern = plan->pattern;
    tr_cuda_pass pass = {.recipe = plan->recipe, .first = true, .source_layout = plan->input};
    for (size_t used = 0;; pass.first = false) {
        pass.value_shift = tr_floor_log2(pass.first ? (int64_t)tr_dtype_size(plan->recipe.dtype) : state_bytes);
        if (!plan_pass(&pass, &pattern, true, machine) && !plan_pass(&pass, &pattern, false, machine))
            return TR_FAIL(TR_TOO_LARGE, "the GPU does not take %" PRId64 " elements: they need 2^31 blocks or more",
                           plan->results * plan->reduced_count);
        const int64_t states = pass.slabs * pass.groups.value * pass.lanes * pass.row_results;
        if (pass.last)
            pass.target_layout = plan->output;
        pass.has_short_results = has_short_results(&pass);
        if (launch) {
            const size_t skipped = -(uintptr_t)operands->workspace % WORKSPACE_ALIGNMENT;
            pass.source = pass.first ? operands->input : pass.target;
            pass.target = pass.last ? operands->output : operands->workspace + skipped + used;
            pass.copy.as_vectors = tr_cuda_can_copy_vectors(&pass);
            TR_TRY(launch(&pass, operands->stream));
        }
        if (pass.last)
            return TR_OK;
        lay_out_densely(&pass.source_layout, states, state_bytes);
        used += (size_t)tr_round_up(states * state_bytes, WORKSPACE_ALIGNMENT);
        *bytes = used + WORKSPACE_ALIGNMENT;
    }
}

tr_status tr_cuda_plan_workspace(const tr_cuda_plan *plan, const tr_cuda_machine *machine, size_t *bytes)
{
    return walk(plan, machine, NULL, NULL, bytes);
}

tr_status tr_cuda_plan_run(const tr_cuda_plan *plan, const tr_cuda_machine *machine, const tr_cuda_operands *operands,
                           tr_cuda_launch_fn *launch)
{
    size_t bytes = 0;
    return walk(plan, machine, operands, launch, &bytes);
}
