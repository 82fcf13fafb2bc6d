#include "cpu/scan/series.h"

#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "core/types.h"
#include "cpu/ops/casts.h"
#include "cpu/scan/tuning.h"
#include "runtime/pool.h"

static const tr_map_args no_arguments;

static bool is_broadcast(const tr_request *request)
{
    for (int axis = 0; request->strides && axis < request->rank; axis++)
        if (request->strides[axis] == 0 && request->shape[axis] > 1)
            return true;
    return false;
}

/* Visits every element, forwards along each axis. A series of several axes takes them in C order. A broadcast axis has
 * no place in the input's memory order, so then the output's decides. */
static void walk_series(tr_walk *walk, const tr_scan_call *call)
{
    const tr_request *request = call->request;
    const bool several_axes = call->problem.reduced & (call->problem.reduced - 1);
    tr_walk_init(walk, request, &(tr_problem){0}, TR_ORDERED, true);
    if (several_axes || is_broadcast(request))
        walk->count = tr_axes_in_memory_order(request->rank, request->shape,
                                              several_axes ? NULL : request->output_strides, walk->order);
}

static void finish_side(tr_side *side, const tr_isa *isa, tr_dtype in_loops)
{
    side->element_bytes = (int)tr_dtypes[in_loops].size;
    side->tensor_element_bytes = side->layout.element_bytes;
    side->in_place = side->layout.dense && side->casts.length == 0;
    if (!side->layout.dense)
        tr_layout_plan_packing(&side->layout, isa->vector_bytes);
}

void tr_series_init(tr_series *series, const tr_scan_call *call, tr_dtype written)
{
    const tr_problem *problem = &call->problem;
    series->isa = call->machine.isa;
    series->input = call->input;
    series->output = call->output;

    tr_walk walk;
    walk_series(&walk, call);
    series->length = problem->reduced_count;
    series->columns = 1;
    for (int i = walk.count - 1; i >= 0 && !tr_has_axis(problem->reduced, walk.order[i]); i--)
        series->columns *= walk.shape[walk.order[i]];
    series->blocks = problem->kept_count / series->columns;

    series->read.casts = series->written.casts = (tr_chain){0};
    tr_walk_input(&walk, &series->read.layout);
    tr_walk_output(&walk, (int)tr_dtypes[problem->result_dtype].size, &series->written.layout);
    tr_chain_add_cast(&series->written.casts, written, problem->result_dtype);
    finish_side(&series->written, series->isa, written);
    tr_layout_read_exactly(&series->written.layout); /* A rescue reads results while other threads write theirs. */
}

void tr_series_read_as(tr_series *series, tr_dtype reached, tr_dtype read)
{
    tr_chain_add_cast(&series->read.casts, reached, read);
    finish_side(&series->read, series->isa, read);
    const ptrdiff_t stride = series->read.layout.dims[0].stride;
    series->read.layout.ahead = stride < 0 ? -TR_FAR_AHEAD_BYTES : TR_FAR_AHEAD_BYTES;
}

void tr_series_items(const tr_scan_call *call, int item_bytes, tr_layout *layout)
{
    tr_request dense = *call->request;
    dense.output_strides = NULL;
    tr_walk walk;
    walk_series(&walk, call);
    walk.request = &dense;
    walk.reduced = call->problem.reduced;
    tr_walk_output(&walk, item_bytes, layout);
}

static void read_range(const tr_access *access, int64_t first, int64_t count, char *dense)
{
    const tr_series *s = access->series;
    const tr_side *side = &s->read;
    if (side->in_place)
        memcpy(dense, s->input + first * side->element_bytes, (size_t)(count * side->element_bytes));
    else if (side->casts.length == 0)
        tr_layout_gather(&side->layout, s->isa, s->input, first, count, dense);
    for (int64_t done = 0; side->casts.length > 0 && done < count; done += TR_MAP_LENGTH) {
        const int64_t part = tr_min(TR_MAP_LENGTH, count - done);
        const char *source = access->scratch->elements;
        if (side->layout.dense)
            source = s->input + (first + done) * side->tensor_element_bytes;
        else
            tr_layout_gather(&side->layout, s->isa, s->input, first + done, part, access->scratch->elements);
        tr_chain_run(&side->casts, s->isa, dense + done * side->element_bytes, source, part, &no_arguments,
                     access->scratch->chain);
    }
    for (int64_t i = 0; access->rescue && i < count; i++)
        ((double *)dense)[i] *= access->rescue->scale;
}

/* Leaves in `rescued` the results to keep, of those and the `first_attempts`. */
static void choose_results(const tr_rescue *rescue, const double *first_attempts, double *rescued, int64_t count)
{
    const double unit = 1 / rescue->scale;
    for (int64_t i = 0; i < count; i++) {
        const double result = rescued[i] * unit * (rescue->squares ? unit : 1);
        const double first = first_attempts[i];
        const bool is_lost = rescue->scale < 1 ? !isfinite(first) : !(first >= rescue->tiny);
        rescued[i] = is_lost && (isfinite(first) ? isfinite(result) : !isnan(result)) ? result : first;
    }
}

static void write_range(const tr_access *access, int64_t first, int64_t count, char *dense)
{
    const tr_series *s = access->series;
    const tr_side *side = &s->written;
    if (side->in_place && !access->rescue) {
        memcpy(s->output + first * side->element_bytes, dense, (size_t)(count * side->element_bytes));
        return;
    }
    char *elements = access->scratch->elements;
    for (int64_t done = 0; done < count; done += TR_MAP_LENGTH) {
        const int64_t part = tr_min(TR_MAP_LENGTH, count - done);
        char *results = dense + done * side->element_bytes;
        if (access->rescue) {
            tr_layout_gather(&side->layout, s->isa, s->output, first + done, part, elements);
            choose_results(access->rescue, (const double *)elements, (double *)results, part);
        }
        if (side->casts.length > 0) {
            char *target = side->layout.dense ? s->output + (first + done) * side->tensor_element_bytes : elements;
            tr_chain_run(&side->casts, s->isa, target, results, part, &no_arguments, access->scratch->chain);
            results = target;
        }
        if (side->casts.length == 0 || !side->layout.dense)
            tr_layout_scatter(&side->layout, s->isa, s->output, first + done, part, results);
    }
}

static bool are_in_place(const tr_access *access, const tr_side *side, const tr_runs *runs)
{
    return side->in_place && !access->rescue && runs->placement == TR_IN_PLACE;
}

static bool are_one_range(const tr_runs *runs)
{
    return runs->step <= runs->length && runs->placement != TR_SPREAD;
}

/* Runs that lie apart get an odd number of cache lines each. */
static ptrdiff_t stride_in_buffer(const tr_side *side, const tr_runs *runs)
{
    if (are_one_range(runs))
        return runs->step * side->element_bytes;
    return (tr_ceil_div(runs->length * side->element_bytes, TR_CACHE_LINE_BYTES) | 1) * TR_CACHE_LINE_BYTES;
}

typedef void range_fn(const tr_access *access, int64_t first, int64_t count, char *dense);

static void move_runs(range_fn *move, const tr_access *access, const tr_runs *runs, tr_placed_runs buffer)
{
    if (are_one_range(runs)) {
        move(access, runs->first, (runs->count - 1) * runs->step + runs->length, buffer.data);
        return;
    }
    for (int64_t run = 0; run < runs->count; run++)
        move(access, runs->first + run * runs->step, runs->length, buffer.data + run * buffer.stride);
}

static tr_placed_runs place(const tr_access *access, const tr_side *side, const char *tensor, const tr_runs *runs,
                            char *buffer)
{
    if (are_in_place(access, side, runs))
        return (tr_placed_runs){(char *)tensor + runs->first * side->element_bytes, runs->step * side->element_bytes};
    return (tr_placed_runs){buffer, stride_in_buffer(side, runs)};
}

tr_placed_runs tr_read_runs(const tr_access *access, const tr_runs *runs, char *buffer)
{
    const tr_placed_runs placed = place(access, &access->series->read, access->series->input, runs, buffer);
    if (placed.data == buffer)
        move_runs(read_range, access, runs, placed);
    return placed;
}

tr_placed_runs tr_place_runs(const tr_access *access, const tr_runs *runs, char *buffer)
{
    return place(access, &access->series->written, access->series->output, runs, buffer);
}

void tr_write_runs(const tr_access *access, const tr_runs *runs, char *buffer)
{
    const tr_placed_runs placed = tr_place_runs(access, runs, buffer);
    if (placed.data == buffer)
        move_runs(write_range, access, runs, placed);
}

tr_ahead tr_ahead_at(const tr_series *series, const tr_side *side, int64_t index, int64_t row, int64_t column)
{
    const tr_layout *layout = &side->layout;
    const uintptr_t tensor = (uintptr_t)(side == &series->read ? series->input : series->output);
    const ptrdiff_t stride = layout->dims[0].stride;
    if (layout->dense)
        return (tr_ahead){tensor + (uintptr_t)(index * stride), row * stride, column * stride};
    if (index < 0 || index + tr_max(row, column) >= series->blocks * series->length * series->columns)
        return (tr_ahead){tensor, 0, 0};
    const ptrdiff_t offset = tr_layout_offset(layout, index);
    const ptrdiff_t start = layout->origin;
    return (tr_ahead){tensor + (uintptr_t)offset, tr_layout_offset(layout, row) - start,
                      tr_layout_offset(layout, column) - start};
}

int tr_scan_threads(const tr_scan_call *call, int64_t work_bytes, bool *worth_waking)
{
    const int64_t work = call->problem.kept_count * call->problem.reduced_count * work_bytes;
    const int threads = (int)tr_max(1, tr_min(call->machine.threads, work / TR_BYTES_PER_THREAD));
    *worth_waking = work >= TR_BYTES_TO_WAKE;
    tr_pool_reserve(threads);
    return threads;
}

tr_status tr_scan_allocate(ptrdiff_t bytes, int count, void **memory, char **aligned)
{
    ptrdiff_t total = 0;
    const bool fits = !__builtin_mul_overflow(bytes, count, &total);
    *memory = fits ? malloc((size_t)total + TR_CACHE_LINE_BYTES) : NULL;
    if (!*memory)
        return TR_FAIL(TR_OUT_OF_MEMORY, "no memory for a workspace of %.0f bytes", (double)bytes * count);
    *aligned = (char *)*memory + -(uintptr_t)*memory % TR_CACHE_LINE_BYTES;
    return TR_OK;
}
