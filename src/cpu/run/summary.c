#include "cpu/run/summary.h"

void tr_place_indices(int64_t *indices, int64_t count, const tr_placement *placement)
{
    const tr_dim *outermost = &placement->dims[placement->rank - 1];
    if (placement->rank == 1 && outermost->stride == 1) {
        const int64_t first = placement->first;
        for (int64_t i = 0; i < count; i++)
            indices[i] += first & ~(indices[i] >> 63);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t rest = indices[i];
        int64_t placed = placement->first;
        for (const tr_dim *dim = placement->dims; dim < outermost; rest /= dim->size, dim++)
            placed += rest % dim->size * dim->stride;
        indices[i] = indices[i] < 0 ? -1 : placed + rest * outermost->stride;
    }
}

/* Copies one array of a batch between the caller's state and scratch memory. */
static void copy_array(const tr_plan *plan, tr_range batch, char *held, char *dense, int bytes, bool inward)
{
    tr_layout layout;
    tr_layout_resize(&layout, &plan->output, bytes);
    if (inward)
        tr_layout_gather(&layout, plan->isa, held, batch.first, batch.count, dense);
    else
        tr_layout_scatter(&layout, plan->isa, held, batch.first, batch.count, dense);
}

static void copy_arrays(const tr_plan *plan, tr_range batch, tr_partials held, tr_partials dense, bool inward)
{
    for (int plane = 0; plane < plan->format.planes; plane++)
        copy_array(plan, batch, held.planes.data + plane * held.planes.plane_stride,
                   dense.planes.data + plane * dense.planes.plane_stride, tr_plane_bytes(&plan->format, plane), inward);
    if (held.counts)
        copy_array(plan, batch, held.counts, dense.counts, sizeof(double), inward);
}

void tr_merge_summary(const tr_worker *worker, tr_range batch, const tr_update *update)
{
    const tr_plan *plan = worker->plan;
    const tr_partials held = update->held;
    tr_merging merging = {.format = &plan->format,
                          .held = held,
                          .later = {tr_summary_of(worker), (char *)tr_counts_of(worker, batch.first), update->elements},
                          .index_offset = update->placement ? 0 : held.elements};
    if (update->placement)
        tr_place_indices((int64_t *)merging.later.planes.data, batch.count, update->placement);
    if (plan->output.dense) {
        tr_merge_range(plan->isa, &merging, batch.first, 0, batch.count);
        return;
    }

    /* The plan visits the results in another order than the state's, so the merge works on a copy. */
    char *room = worker->scratch + plan->held;
    merging.held.planes = (tr_states){room, plan->states_bytes};
    merging.held.counts = held.counts ? room + plan->format.planes * plan->states_bytes : NULL;
    if (held.elements > 0)
        copy_arrays(plan, batch, held, merging.held, true);
    tr_merge_range(plan->isa, &merging, 0, 0, batch.count);
    copy_arrays(plan, batch, held, merging.held, false);
}
