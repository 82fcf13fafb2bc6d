#include "cpu/stage.h"

#include <string.h>

/* Dense elements of a caller's tensor: in place if they already are, and otherwise in `room`. */
static const char *dense_range(const tr_layout *layout, const tr_isa *isa, const char *tensor, int64_t first,
                               int64_t count, char *room)
{
    if (layout->dense)
        return tensor + layout->origin + first * layout->element_bytes;
    tr_layout_gather(layout, isa, tensor, first, count, room);
    return room;
}

/* Where that of result 0 would be. */
static const char *known_centres(const tr_producer *p)
{
    return p->centres - p->first_known * p->pipeline->companion.element_bytes;
}

/* Points at the centres of up to `count` elements, and returns how many. A long stretch is not worth copying. */
static int64_t find_centres(const tr_producer *p, int64_t first, int64_t count, tr_step_args *args)
{
    const tr_layout *layout = &p->pipeline->companion;
    const tr_dim stretch = layout->dims[0];
    const char *centres = known_centres(p);
    if (stretch.size < TR_CHAIN_BLOCK / 2) {
        args->one_centre = false;
        args->centres = dense_range(layout, p->plan->isa, centres, first, count, tr_staging_of(p)->centres);
        return count;
    }
    args->one_centre = stretch.stride == 0;
    args->centres = centres + tr_layout_offset(layout, first);
    return tr_min(count, stretch.size - first % stretch.size);
}

void tr_stage(const tr_producer *producer, int64_t first, int64_t count, char *target)
{
    const tr_plan *plan = producer->plan;
    const tr_pipeline *pipeline = producer->pipeline;
    const tr_recipe *recipe = &pipeline->recipe;
    if (recipe->staging.length == 0) {
        tr_layout_gather(&pipeline->input, plan->isa, producer->input, first, count, target);
        return;
    }
    tr_staging *room = tr_staging_of(producer);
    tr_step_args args = recipe->args;
    for (int64_t n = 0; count > 0; first += n, count -= n, target += n * tr_families[recipe->family].input_bytes) {
        n = tr_min(count, TR_CHAIN_BLOCK);
        if (recipe->centred && !tr_kernel_takes_centres(pipeline))
            n = find_centres(producer, first, n, &args);
        if (recipe->masked)
            args.mask = dense_range(&plan->mask, plan->isa, producer->mask, first, n, room->mask);
        const char *elements = dense_range(&pipeline->input, plan->isa, producer->input, first, n, room->elements);
        tr_chain_run(&recipe->staging, plan->isa, target, elements, n, &args, room->chain);
    }
}

const char *tr_stage_centres(const tr_producer *producer, int64_t first, int64_t count)
{
    const tr_layout *layout = &producer->pipeline->companion;
    char *centres = producer->scratch + producer->pipeline->beside;
    tr_layout_gather(layout, producer->plan->isa, known_centres(producer), first, count, centres);
    memset(centres + count * layout->element_bytes, 0, (size_t)2 * TR_MAX_VECTOR_BYTES);
    return centres;
}

/* Origins repeat along an outermost axis that is kept, so those of one batch usually serve the next. */
static const int64_t *find_origins(tr_producer *p, int64_t first, int64_t count)
{
    const tr_pipeline *pipeline = p->pipeline;
    const int64_t outputs = pipeline->levels->outputs;
    const tr_dim outermost = pipeline->companion.dims[tr_max(pipeline->companion.rank - 1, 0)];
    const int64_t period = outermost.stride == 0 ? outputs / outermost.size : outputs;
    char *origins = p->scratch + pipeline->beside + 2 * pipeline->beside_bytes;
    first %= period;
    if (first < p->origins.first || first + count > p->origins.first + p->origins.count) {
        p->origins = period <= count ? (tr_range){0, tr_min(period + count, outputs)} : (tr_range){first, count};
        tr_layout_number(&pipeline->companion, p->plan->isa, p->origins.first, p->origins.count, origins);
    }
    return (const int64_t *)origins + (first - p->origins.first);
}

void tr_locate(tr_producer *producer, int64_t first, int64_t count, tr_states target)
{
    const tr_plan *plan = producer->plan;
    const tr_pipeline *pipeline = producer->pipeline;
    const char *keys = producer->scratch + pipeline->beside;
    tr_step_args args = pipeline->recipe.args;
    args.plane_stride = pipeline->beside_bytes;
    args.target_plane_stride = target.plane_stride;
    args.origins = find_origins(producer, first, count);
    if (pipeline->recipe.masked)
        args.mask = dense_range(&plan->mask, plan->isa, producer->mask, first, count, tr_staging_of(producer)->mask);
    plan->isa->steps[pipeline->recipe.locate](target.data, keys, count, &args);
}
