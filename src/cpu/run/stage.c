#include "cpu/run/stage.h"

#include <string.h>

#include "cpu/run/crossing.h"
#include "cpu/run/weights.h"

/* Returns a range of a tensor's elements side by side: where they lie if they already are, and otherwise in `room`. */
static const char *dense_range(const tr_layout *layout, const tr_isa *isa, const char *tensor, int64_t first,
                               int64_t count, char *room)
{
    if (layout->dense)
        return tensor + layout->origin + first * layout->element_bytes;
    tr_layout_gather(layout, isa, tensor, first, count, room);
    return room;
}

/* Returns the address of the first result's shift, even if this worker holds only the shifts of later results. */
static const char *known_shifts(const tr_worker *worker)
{
    return worker->shifts - worker->first_known * worker->planned->shifts.element_bytes;
}

/* Points `args` at the shifts of up to `count` elements, and returns how many. If many elements in a row have one
 * shift, or consecutive shifts, those are used where they lie. Otherwise each element gets a copy of its shift. */
static int64_t find_shifts(const tr_worker *worker, int64_t first, int64_t count, tr_map_args *args)
{
    const tr_layout *layout = &worker->planned->shifts;
    const tr_dim inner = layout->dims[0];
    const char *shifts = known_shifts(worker);
    if (inner.size < TR_MAP_LENGTH / 2) {
        args->one_shift = false;
        args->shifts = dense_range(layout, worker->plan->isa, shifts, first, count, tr_staging_of(worker)->arguments);
        return count;
    }
    args->one_shift = inner.stride == 0;
    args->shifts = shifts + tr_layout_offset(layout, first);
    return tr_min(count, inner.size - first % inner.size);
}

/* Points `args` at the weights of up to `count` elements, in the type of the pass, and returns how many. */
static int64_t find_weights(const tr_worker *worker, int64_t first, int64_t count, tr_map_args *args)
{
    const tr_planned_weights *planned = &worker->plan->weights;
    const tr_layout *layout = &planned->layout;
    const tr_chain *casts = &worker->planned->pass.weighing.casts;
    const bool needs_cast = casts->length > 0 && planned->prepared_count == 0;
    const tr_dim inner = layout->dims[0];
    const char *weights = tr_weight_notes_of(worker)->weights;
    tr_staging *room = tr_staging_of(worker);
    if (inner.stride == layout->element_bytes && !layout->swapped &&
        inner.size + planned->repeated >= tr_min(count, TR_MAP_LENGTH / 4)) {
        count = tr_min(count, inner.size + planned->repeated - first % inner.size);
        weights += tr_layout_offset(layout, first);
    } else {
        char *dense = needs_cast ? room->elements : room->arguments;
        tr_layout_gather(layout, worker->plan->isa, weights, first, count, dense);
        weights = dense;
    }
    if (needs_cast)
        tr_chain_run(casts, worker->plan->isa, room->arguments, weights, count, args, room->chain);
    args->weights.weights = needs_cast ? room->arguments : weights;
    return count;
}

void tr_stage(const tr_worker *worker, int64_t first, int64_t count, char *target)
{
    const tr_plan *plan = worker->plan;
    const tr_planned_pass *planned = worker->planned;
    const tr_pass *pass = &planned->pass;
    if (pass->reads == TR_MASK) {
        assert(pass->staging.length == 0);
        tr_gather_mask(worker, first, count, target);
        return;
    }
    if (pass->staging.length == 0) {
        tr_layout_gather(&planned->input, plan->isa, worker->input, first, count, target);
        return;
    }
    tr_staging *room = tr_staging_of(worker);
    tr_map_args args = pass->args;
    tr_chain staging = pass->staging;
    const bool weighs = tr_weighs(planned);
    if (weighs) {
        args.target_plane_stride = planned->levels->buffer_bytes;
        if (worker->tier > 0)
            staging.maps[staging.length - 1] = (uint8_t)pass->weighing.rescue_map;
        tr_begin_products();
    }
    for (int64_t n = 0; count > 0; first += n, count -= n, target += n * tr_kernels[pass->kernel].input_bytes) {
        n = tr_min(count, TR_MAP_LENGTH);
        if (pass->shifted && !tr_kernel_takes_shifts(planned))
            n = find_shifts(worker, first, n, &args);
        if (weighs)
            n = find_weights(worker, first, n, &args);
        if (tr_maps_take_mask(planned))
            args.input.mask = tr_stage_mask_bytes(worker, first, n);
        const char *elements = dense_range(&planned->input, plan->isa, worker->input, first, n, room->elements);
        tr_chain_run(&staging, plan->isa, target, elements, n, &args, room->chain);
    }
    if (weighs)
        tr_end_products(worker);
}

const char *tr_stage_shifts(const tr_worker *worker, int64_t first, int64_t count)
{
    const tr_layout *layout = &worker->planned->shifts;
    char *shifts = worker->scratch + worker->planned->side;
    tr_layout_gather(layout, worker->plan->isa, known_shifts(worker), first, count, shifts);
    memset(shifts + count * layout->element_bytes, 0, (size_t)2 * TR_MAX_VECTOR_BYTES);
    return shifts;
}

const char *tr_stage_mask_bytes(const tr_worker *worker, int64_t first, int64_t count)
{
    assert(count <= TR_MAP_LENGTH);
    if (worker->plan->mask.dense)
        return worker->mask + worker->plan->mask.origin + first;
    tr_gather_mask(worker, first, count, tr_staging_of(worker)->mask);
    return tr_staging_of(worker)->mask;
}
